"""Commands that say what the game is and how it is doing."""

import os

import msgspec

from debugserver.core.declare import Part, command
from debugserver.core.openrpc import OpenRpc
from debugserver.core.options import Options
from debugserver.core.registry import CommandRegistry
from debugserver.live.checkpoints import CheckpointStore
from debugserver.live.control import Control, Stop
from debugserver.live.heartbeat import Heartbeat
from debugserver.live.profiling.timings import Timings
from debugserver.protocol.limits import PROTOCOL_VERSION
from debugserver.recording import hooks
from debugserver.replay.workers import Replay
from tecs.introspect import View


class Pong(msgspec.Struct):
    frame: int
    idle_s: float
    busy: str | None = None


class Stack(msgspec.Struct):
    stack: str


class Info(msgspec.Struct):
    """`engine` is "tecs", "esper" or "pygame". `recording` is about checkpoints, and `black_box` is the run's file.

    After a rewind, `not_rewound` has the paths of what may have changed and could not be put back.
    """

    name: str
    pid: int
    protocol: int
    frame: int
    frozen: bool
    stopped: Stop | None
    speed: float
    read_only: bool
    entities: int
    fps: float
    frame_ms: float
    recording: bool
    not_rewound: list[str] = []
    engine: str = "tecs"
    black_box: str | None = None
    replay: Replay | None = None


class Status(Part):
    """Gives the `info` result, to any command that answers with it."""

    def __init__(
        self,
        view: View,
        options: Options,
        control: Control,
        heartbeat: Heartbeat,
        timings: Timings,
        recorder: CheckpointStore,
    ) -> None:
        self._view = view
        self._world = view.world
        self._timings = timings
        self._options = options
        self._control = control
        self._heartbeat = heartbeat
        self._recorder = recorder

    def info(self) -> Info:
        # A test asks this just before it kills a frozen game, and then needs the whole file.
        path = hooks.box.flush() if self._world.frozen else hooks.box.path
        return Info(
            name=self._options.name,
            pid=os.getpid(),
            protocol=PROTOCOL_VERSION,
            frame=self._world.frame,
            frozen=self._control.frozen,
            stopped=self._control.stopped,
            speed=float(self._world.speed),
            read_only=bool(self._options.read_only),
            entities=len(self._world),
            fps=round(self._heartbeat.fps(), 1),
            frame_ms=round(self._timings.mean_frame_seconds() * 1000, 3),
            recording=self._recorder.recording,
            not_rewound=self._control.not_rewound,
            engine=self._view.host or "tecs",
            black_box=str(path) if path else None,
        )


@command("read", immediate=True)
def ping(heartbeat: Heartbeat) -> Pong:
    """Check that the server answers, even while the game is stuck.

    `idle_s` is the time since the game last updated its world or served commands. `busy` names the command that
    holds the game's thread, if one does.
    """
    return Pong(heartbeat.frame, round(heartbeat.idle_seconds(), 3), heartbeat.busy)


@command("read", immediate=True)
def stack(heartbeat: Heartbeat) -> Stack:
    """Show where the game's thread is now, even while it is stuck."""
    return Stack(heartbeat.stack())


@command("read", "rpc.discover", immediate=True)
def discover(catalog: CommandRegistry, options: Options) -> OpenRpc:
    """Describe every command, the game's own too, as an OpenRPC document."""
    return catalog.document(options.name)


@command("read")
def info(status: Status) -> Info:
    """Show the game's name, frame, size and pace, and whether it is frozen.

    `stopped` says which breakpoint froze it, if one did. `frame_ms` is the mean time that the systems
    of a recent frame took.
    """
    return status.info()
