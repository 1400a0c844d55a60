"""A running server: every part of it, built by hand in order, and closed in reverse."""

import contextlib
import logging
import os
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from debugserver.commands.evaluation import EvalNames
from debugserver.commands.snapshots import SnapshotFolder
from debugserver.commands.status import Status
from debugserver.commands.systems import Switches
from debugserver.core.budget import Budget, Clock
from debugserver.core.caller import Caller
from debugserver.core.declare import Part
from debugserver.core.jobs import Invocation
from debugserver.core.options import Options
from debugserver.core.registry import CommandRegistry
from debugserver.core.watching import WatchList
from debugserver.inspection.mirrored import fill
from debugserver.live.blame import Blame
from debugserver.live.breakpoints.checking import Breakpoints
from debugserver.live.checkpoints import CheckpointStore
from debugserver.live.control import Control
from debugserver.live.edits.undo_stack import UndoStack
from debugserver.live.heartbeat import Heartbeat
from debugserver.live.history import History
from debugserver.live.logs import LogCapture
from debugserver.live.loop import GameLoop
from debugserver.live.pacing import Pacing
from debugserver.live.profiling.collector import CollectorTimer
from debugserver.live.profiling.plots import Plots
from debugserver.live.profiling.profiler import Profiler
from debugserver.live.profiling.timings import Timings
from debugserver.live.reload.file_watcher import Imports
from debugserver.live.traces.subjects import Traces
from debugserver.live.window.controls import Controls
from debugserver.live.window.screen import Screen
from debugserver.protocol.discovery import RunningGame, RuntimeFile
from debugserver.protocol.messages import Params, Request
from debugserver.replay.workers import Past
from debugserver.server.dispatch.executor import Executor
from debugserver.server.dispatch.mailbox import Mailbox, Outbox
from debugserver.server.dispatch.scheduler import Scheduler
from debugserver.server.dispatch.throttle import Throttle
from debugserver.server.dispatch.watches import Watches
from debugserver.server.transport.handshake import bind, url_of
from debugserver.server.transport.listener import Listener
from debugserver.server.transport.thread import ServerThread
from tecs import World
from tecs.introspect import View

logger = logging.getLogger("debugserver")

P = TypeVar("P", bound=Part)


class Parts:
    """All of a server that runs on the game's thread. It opens no socket, and starts no thread."""

    def __init__(self, world: World, options: Options, catalog: CommandRegistry, clock: Clock | None = None) -> None:
        self.view = View(world)
        self.by_class: dict[type, object] = {World: world, View: self.view, Options: options, CommandRegistry: catalog}
        """What a command may ask for by annotation."""
        try:
            self._build(world, self.view, options, catalog, clock or Clock())
        except BaseException:
            self.close()
            raise

    def _build(self, world: World, view: View, options: Options, catalog: CommandRegistry, clock: Clock) -> None:
        """The world calls its monitors in this order too."""
        add = self._add
        if options.on_error == "freeze":  # A stop says which entities the failing line was working on.
            fill(world)
        budget = add(Budget(clock))
        self.mailbox, self.outbox = mailbox, outbox = add(Mailbox(options)), add(Outbox())
        caller = add(Caller(budget, outbox.post_now))
        self.heartbeat = heartbeat = add(Heartbeat(world, budget))
        collector = add(CollectorTimer())
        pacing = add(Pacing(world, budget, collector, options))

        # What follows the world.
        control = add(Control(world, options))
        history = add(History(view, caller))
        recorder = add(CheckpointStore(world, history, pacing))
        timings = add(Timings(world, collector, pacing, options))
        self.loop = loop = add(GameLoop(view, control, timings))
        profiler = add(Profiler(world))
        add(Plots(view, pacing))
        add(LogCapture(world, options))
        add(Imports(world))
        blame = add(Blame(view, caller, pacing, profiler))
        add(Breakpoints(view, control, blame, pacing, timings, caller, options))
        add(Traces(view, blame, pacing, options))

        # What commands keep from one call to the next.
        self.past = add(Past(view, caller))
        add(Status(view, options, control, heartbeat, timings, recorder))
        add(Switches(view))
        add(SnapshotFolder(options))
        add(EvalNames())
        add(UndoStack(view, caller))
        add(Controls(view))
        add(Screen(view, options))

        # What runs them.
        self.executor = executor = add(Executor(world, self.by_class, catalog, options, caller, heartbeat, blame))
        self.throttle = add(Throttle(budget, heartbeat))
        watches = add(Watches(executor, outbox, heartbeat, budget), WatchList)
        self.scheduler = add(
            Scheduler(world, executor, mailbox, outbox, watches, self.throttle, heartbeat, pacing, loop)
        )

    def _add(self, part: P, known_as: type | None = None) -> P:
        self.by_class[known_as or type(part)] = part
        return part

    def close(self) -> None:
        """One part that fails to close does not stop the rest."""
        for part in reversed(self.by_class.values()):
            if isinstance(part, Part):
                try:
                    part.close()
                except Exception:
                    logger.exception("%s did not close cleanly.", type(part).__name__)


class Service:
    """The parts, and the thread that brings them their clients."""

    def __init__(
        self,
        world: World,
        options: Options,
        catalog: CommandRegistry,
        on_work: Callable[[], None],
        announce: bool = True,
    ) -> None:
        with contextlib.ExitStack() as undo:
            # First, so that a busy port leaves the world untouched.
            listening = undo.enter_context(bind(options))
            self.url = url_of(listening, options)
            self.parts = parts = Parts(world, options, catalog)
            undo.callback(parts.close)
            self.view, self.heartbeat, self.scheduler = parts.view, parts.heartbeat, parts.scheduler
            listener = Listener(
                options, parts.executor, parts.scheduler, parts.mailbox, parts.outbox, parts.throttle, parts.heartbeat
            )
            listener.on_work, listener.on_tick = on_work, parts.past.attend
            self._thread = ServerThread(listening, listener)
            parts.outbox.wake = partial(self._thread.call, listener.deliver)
            self._thread.start()
            undo.pop_all()
        self._runtime_file = _announce(options.name, self.url) if announce else None

    def close(self) -> None:
        if self._runtime_file is not None:
            self._runtime_file.remove()
        self.scheduler.stop()
        self.parts.close()
        self._thread.stop()

    def run(self, name: str, params: Params) -> object:
        """Run a command on nobody's behalf, between two frames, and give its outcome."""
        work = self.parts.executor.prepare(Request(None, name, params)).work
        return self.parts.executor.run(work) if isinstance(work, Invocation) else work

    def disown(self) -> None:
        """In a forked child, let go of what is the parent's. It takes no lock: a lost thread may hold it."""
        if self._runtime_file is not None:
            self._runtime_file.release()
        self._thread.close_sockets()
        self.parts.close()


def _announce(name: str, url: str) -> RuntimeFile | None:
    try:
        return RuntimeFile(RunningGame(name, os.getpid(), url, os.environ.get("TECS_LAUNCH")))
    except OSError as error:
        logger.warning("Clients will need this game's URL, as its runtime file cannot be written: %s", error)
        return None
