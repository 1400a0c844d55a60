"""Runs commands: checks a request, puts barriers around it, and turns any failure into an outcome."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

from debugserver.core.caller import Caller
from debugserver.core.declare import Command, Part, Read, Resume, Running
from debugserver.core.jobs import Invocation, Job, JobCall
from debugserver.core.options import Options
from debugserver.core.registry import CommandRegistry
from debugserver.inspection.mirrored import fill
from debugserver.live.blame import Blame
from debugserver.live.heartbeat import Heartbeat
from debugserver.protocol.errors import CommandError, failure
from debugserver.protocol.messages import Malformed, Request
from debugserver.recording import hooks
from debugserver.server.dispatch.reading import SharedCapture
from tecs import World
from tecs.introspect import View

logger = logging.getLogger("debugserver")

# Unlike a refusal, these may come after the world has changed.
_FAILURES = ("hook_failed", "command_failed")


class Executor(Part):
    def __init__(
        self,
        world: World,
        parts: Mapping[type, object],
        catalog: CommandRegistry,
        options: Options,
        caller: Caller,
        heartbeat: Heartbeat,
        blame: Blame,
    ) -> None:
        self._world = world
        self._parts = parts
        self._catalog = catalog
        self._read_only = options.read_only
        self._caller = caller
        self._heartbeat = heartbeat
        self._blame = blame
        self.writes = 0
        """Counts the times that a command changed the world."""
        self.edits = 0
        """The same, without those that ran frames."""
        self._closed = False
        self._moment: SharedCapture | None = None

    def close(self) -> None:
        self._closed = True

    def prepare(self, request: Request | Malformed) -> JobCall:
        """Find a request's command and check its params. Safe on the server's thread."""
        if isinstance(request, Malformed):
            return JobCall(request.id, request.error)
        return JobCall(request.id, _contained(request.method, self._invocation, request))

    def run_immediate(self, work: Invocation) -> object:
        """Run a command that needs no world. Safe on the server's thread."""
        return _contained(work.command.name, self._invoke, work)

    def run(self, work: Invocation) -> object:
        """Run a command that does not yield, on nobody's behalf. It may give a future."""
        try:
            return self._between_barriers(work, self._invoke, work)
        finally:
            self._moment = None

    def resume(self, work: Invocation, running: Running[object]) -> object:
        """Give a turn to a long-running command that `run` began."""
        return self._between_barriers(work, _go_on, running)

    def advance(self, job: Job) -> Resume | None:
        """Run a job's calls in order, until one yields. None means that all have their outcomes."""
        self._caller.job = job
        try:
            for _, work in job.calls[len(job.outcomes) :]:
                if self._closed:  # In the middle of a batch, whose rest could freeze the game for good.
                    job.outcomes = job.cut_short(CommandError("interrupted", "The server has closed."))
                    break
                if isinstance(work, CommandError):
                    job.outcomes.append(work)
                    continue
                outcome = self._between_barriers(work, self._take_turn, job, work)
                if isinstance(outcome, Resume):
                    return outcome
                job.running = None
                job.outcomes.append(outcome)
        finally:
            self._caller.job = self._moment = None
        return None

    def _invocation(self, request: Request) -> Invocation:
        command = self._catalog.find(request.method)
        if self._read_only and command.access == "write":
            message = f"{command.name} can change the game, and its server was started with read_only=True."
            raise CommandError("read_only", message)
        return Invocation(command, command.bind(request.params), request.params)

    def _invoke(self, work: Invocation) -> Any:
        command, arguments, _ = work
        if command.only_reads_world:
            return self._read(Read(lambda view: command.run({View: view, World: view.world}, arguments)))
        result = command.run(self._parts, arguments)
        return self._read(result) if isinstance(result, Read) else result

    def _read(self, work: Read[object]) -> object:
        if self._moment is None:
            job = self._caller.job
            idle_until = self._heartbeat.polling_until
            self._moment = SharedCapture(
                View(self._world), idle_until, lambda: job is not None and job.session.connected
            )
        return self._moment.read(work)

    def _take_turn(self, job: Job, work: Invocation) -> object:
        if not work.command.long_running:
            return self._invoke(work)
        job.running = job.running or self._invoke(work)
        return _go_on(job.running)

    def _between_barriers(self, work: Invocation, action: Callable[..., object], *arguments: Any) -> object:
        name = work.command.name
        fill(self._world)
        if error := self._barrier():
            # What the game had staged is not this command's doing.
            logger.error("An observer raised at the barrier before %s.", name, exc_info=error)
        self._heartbeat.busy = name
        try:
            with hooks.box.command(work.command, work.params):
                if work.command.access == "write":
                    outcome = self._write(work.command, action, *arguments)
                else:
                    outcome = self._then_barrier(name, action, *arguments)
        finally:
            self._heartbeat.busy = None
        self._heartbeat.beat()
        return outcome

    def _write(self, command: Command, action: Callable[..., object], *arguments: Any) -> object:
        self._blame.command_started(command.name)
        try:
            outcome = self._then_barrier(command.name, action, *arguments)
        finally:
            self._blame.command_finished()
            self._moment = None
        if command.changes_world and (not isinstance(outcome, CommandError) or outcome.kind in _FAILURES):
            self.writes += 1
            self.edits += not command.long_running
        return outcome

    def _then_barrier(self, name: str, action: Callable[..., object], *arguments: Any) -> object:
        outcome = _contained(name, action, *arguments)
        if error := self._barrier():
            if not isinstance(outcome, CommandError):
                return failure("hook_failed", f"{name} happened, but then an observer raised", error)
            logger.error("An observer raised at the barrier after %s.", name, exc_info=error)
        return outcome

    def _barrier(self) -> BaseException | None:
        try:
            self._world.commit()
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:
            return error
        return None


def _go_on(running: Running[object]) -> object:
    try:
        return next(running)
    except StopIteration as end:
        return end.value


def _contained(name: str, action: Callable[..., Any], *arguments: Any) -> Any:
    """The action's result, or its failure as a `CommandError`. Only a wish to exit gets past."""
    try:
        return action(*arguments)
    except CommandError as error:
        return error.with_traceback(None)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        return failure("command_failed", f"{name} failed", error)
