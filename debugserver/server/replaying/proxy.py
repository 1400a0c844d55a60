"""The proxy: an ordinary server whose commands are answered by the current worker, or from the recording.

Requests go through one queue, in order. A seek keeps its place at the head until it has arrived, so that what was
sent after it sees the new frame.
"""

import contextlib
import inspect
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, fields, replace
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

import msgspec

from debugserver.commands.builtin import built_in_commands
from debugserver.core.caller import Caller
from debugserver.core.declare import Access, Command, Resume, Running
from debugserver.core.registry import CommandRegistry
from debugserver.protocol.catalog import BUILT_IN_PREFIX
from debugserver.protocol.errors import CommandError
from debugserver.protocol.messages import Params
from debugserver.replay.workers import Past, Replays
from debugserver.replay.workers.run import Run
from debugserver.replay.workers.work import Progress, Work, in_background
from debugserver.server.replaying import remote
from debugserver.server.replaying.commands import ReplayCommands
from debugserver.server.replaying.current import CurrentWorker
from debugserver.server.service import Service
from tecs import World
from tecs.introspect import View

T = TypeVar("T")

_REPLACED = (
    "info",
    "freeze",
    "unfreeze",
    "speed",
    "step",
    "seek",
    "rewind",
    "diff",
    "profile",
    "stack",
    "snapshot.save",
    "eval",
)
_MOVES = ("seek", "rewind")
_ABOUT_THE_CONNECTION = ("watch", "unwatch")
_AT_ONCE = ("ping", "rpc.cancel")
_PLAYING_SECONDS = 1 / 120
_IDLE_SECONDS = 0.05
# A worker that is nearer than this could not draw the picture of the frame before.
_STEP_BACK_UPDATES = 6


@dataclass(frozen=True)
class _Forwarding(Command):
    """A command for the current worker, which gets its params as they came."""

    def bind(self, given: Params) -> dict[str, Any]:
        if self.is_built_in:
            super().bind(given)
        return {"params": given}


class _NoWorld(World):
    """Watch updates and `ping` give its frame."""

    def __init__(self, frame: Callable[[], int]) -> None:
        super().__init__()
        self._frame_shown = frame

    @property
    def frame(self) -> int:
        return self._frame_shown()


class _RecordedPast(Past):
    def __init__(self, view: View, caller: Caller, run: Run, current: CurrentWorker) -> None:
        super().__init__(view, caller)
        self._whole = run
        self._current = current

    @property
    def file(self) -> str:
        return str(self._whole.summary.path)

    def look(self, function: Callable[[View], T]) -> T:
        self._current.check()
        result: T = self._current.call(remote.look, function)
        return result

    def ask(self, label: str, question: Callable[[Replays], T]) -> Future[T]:
        self._current.check()
        now, names = self._current.update, self._current.call(remote.variable_names)
        return self.study(label, lambda run, work: question(Replays(run, now, work, names)))

    def study(self, label: str, function: Callable[[Run, Work], T]) -> Future[T]:
        return in_background(partial(function, self._whole), self._progress())


class Proxy:
    """Serves one run on the thread that calls `serve`. The caller closes the run."""

    def __init__(
        self, run: Run, update: int | None, announce: bool, allow_eval: bool, owner_token: str | None = None
    ) -> None:
        """With no update, the game is not run, and only what the file says can be asked."""
        self._run = run
        self._current = current = CurrentWorker(run, self._wake)
        self._queue: deque[Progress] = deque()
        self._own: set[str] = set()
        self._document: msgspec.Raw | None = None
        self._is_stopped = False
        self.on_progress: Progress = lambda *_: None
        """Hears how far the opening is."""
        self._own_move: Running[None] | None = None
        if update is not None:
            self._start_own_move(current.open(update, self._tell_queue), lambda *progress: self.on_progress(*progress))

        built_in = built_in_commands()
        self._described = CommandRegistry(built_in)
        self._catalog, self._watchable = (
            CommandRegistry(map(self._in_queue, built_in)),
            CommandRegistry(map(self._watched, built_in)),
        )
        world = _NoWorld(lambda: run.frame_at(current.update if current.is_open else update or 0))
        options = replace(
            remote.replay_options(run.summary.header.name), allow_eval=allow_eval, owner_token=owner_token
        )
        self._service = service = Service(world, options, self._catalog, lambda: None, announce)
        self.url = service.url

        # No command gets out of the queue before `serve`, and by then these are in place.
        self._parts = parts = service.parts.by_class
        self._caller: Caller = parts[Caller]  # type: ignore[assignment]
        self._commands = ReplayCommands(run, current, self._caller, options)
        parts[Past] = _RecordedPast(service.view, self._caller, run, current)
        parts[CommandRegistry] = self._watchable

    def close(self) -> None:
        self._service.close()
        if self._own_move is not None:
            with contextlib.suppress(CommandError):
                self._own_move.close()
        self._current.close()

    def stop(self) -> None:
        """End `serve`. Safe on any thread."""
        self._is_stopped = True
        self._wake()

    def serve(self, on_open: Callable[[CommandError | None], None], idle: float | None = None) -> None:
        """`on_open` hears when the replay stands where it was asked to, or why it cannot.

        `idle` is for a replay that is moved about in. It ends after so many seconds with no client.
        """
        is_opening = True
        while not self._is_stopped and (idle is None or perf_counter() - self._service.parts.past.attended_at < idle):
            if idle is not None and self._current.is_open and not self._queue:
                self._run.pool.stay_behind(max(0, self._current.update - _STEP_BACK_UPDATES))
            refusal = self._do_own_move()
            if is_opening and self._own_move is None:
                is_opening = False
                self._current.refusal = refusal or self._current.refusal
                on_open(refusal)
            try:
                self._commands.play()
            except CommandError:  # The current worker has died, as the next command will say.
                self._commands.interrupt()
            if self._current.has_diverged and not (self._queue or self._current.refusal):
                self._start_own_move(self._current.move(self._current.update, self._tell_queue), lambda *_: None)
            is_busy = self._commands.is_playing or self._own_move is not None
            self._service.scheduler.poll(_PLAYING_SECONDS if is_busy else _IDLE_SECONDS)

    def describe(self) -> str:
        """Where it stands, in a sentence."""
        if self._current.refusal is not None:
            return str(self._current.refusal)
        info = self._commands.info()
        crash = f", at the crash: {info.stopped.error} ({info.stopped.cause})" if info.stopped else ""
        return f"Standing at frame {info.frame:,} of {self._run.frame_at(self._run.updates):,}{crash}."

    def _wake(self) -> None:
        self._service.scheduler.ring()

    def _start_own_move(self, move: Running[None], progress: Progress) -> None:
        """A move that no client asked for. The queue is empty, so it is at the head."""
        self._queue.append(progress)
        self._own_move = move

    def _do_own_move(self) -> CommandError | None:
        if self._own_move is None:
            return None
        refusal = None
        try:
            if next(self._own_move, None) is not None:
                return None
        except CommandError as error:
            refusal = error
        self._own_move = None
        self._queue.popleft()
        self._learn_commands()
        return refusal

    def _tell_queue(self, done: int, total: int, text: str) -> None:
        for progress in self._queue.copy():
            progress(done, total, text)

    def _learn_commands(self) -> None:
        """Offer the commands that the game has added by now."""
        with contextlib.suppress(CommandError):
            new = [each for each in self._current.call(remote.own_commands) if each.name not in self._own]
            if new:
                self._document = msgspec.Raw(self._current.call(remote.describe_commands))
            for name, access in new:
                self._own.add(name)
                self._catalog.add(self._in_queue(_own_command(name, access)))
                self._watchable.add(self._watched(_own_command(name, access)))

    def _discover(self) -> object:
        return self._document or self._described.document(self._run.summary.header.name)

    def _in_queue(self, command: Command) -> Command:
        """The command as a client calls it."""
        if command.name in _AT_ONCE:
            return command
        if command.name == "overview" and command.is_built_in:  # It is read from the file, so need not wait.
            return command
        if command.name == "rpc.discover":
            return replace(command, function=self._discover, injected={})
        command = self._routed(command, lambda name, params: self._current.command(name, params, self._caller))

        def take_turn(**arguments: Any) -> Running[object]:
            self._queue.append(place := self._caller.progress())
            try:
                while self._queue[0] is not place:
                    yield Resume.ON_CHANGE
                self._current.is_set_up |= command.access != "read" and command.name not in ("verify", "eval")
                outcome = command.run(self._parts, arguments)
                if command.name in _MOVES:
                    outcome = yield from outcome
                    self._learn_commands()
            finally:
                self._queue.remove(place)
            return (yield from outcome) if inspect.isgenerator(outcome) else outcome

        return replace(command, function=take_turn, injected={}, long_running=True, immediate=False)

    def _watched(self, command: Command) -> Command:
        """The command as a watch runs it: at once, wherever the current worker is."""
        return self._routed(command, self._current.read)

    def _routed(self, command: Command, pass_on: Callable[[str, Params], object]) -> Command:
        name = command.name
        if command.is_built_in and name in _REPLACED:
            method = name.replace(".", "_")
            return replace(command, function=lambda **given: getattr(self._commands, method)(**given), injected={})
        if command.is_built_in and (name in _ABOUT_THE_CONNECTION or Past in command.injected.values()):
            return command
        if command.access == "write" and command.changes_world:
            function: Callable[..., object] = partial(_refuse_edit, name)
        else:
            function = partial(pass_on, BUILT_IN_PREFIX + name if command.is_built_in else name)
        forwarding = _Forwarding(**{field.name: getattr(command, field.name) for field in fields(command)})
        return replace(forwarding, function=function, injected={})


def _own_command(name: str, access: Access) -> Command:
    """Only the current worker knows its params, and `_routed` gives it its function."""
    return Command(name, _refuse_edit, access, "", {}, {}, Any, long_running=False, immediate=False, is_built_in=False)


def _refuse_edit(name: str, params: Params) -> None:
    raise CommandError("read_only", f"{name} would change the game, and a replay shows only what happened.")
