"""What runs inside a worker.

A worker is sent functions, and calls each with its scene. One that is a generator lets the game run to its next
update at each `yield`.
"""

from collections.abc import Callable, Generator, Mapping
from time import perf_counter
from types import FrameType
from typing import Any, Generic, NamedTuple, TypeVar, cast

from debugserver.inspection.query import variables
from debugserver.live.control import Stop
from debugserver.recording.checksums.per_update import Checksums
from debugserver.recording.replay_session import Doubt, Mismatch, ReplaySession
from debugserver.recording.session import AnyChecksums
from debugserver.replay.workers.drawing import Drawing
from tecs import World
from tecs.introspect import View

R = TypeVar("R")
P = TypeVar("P")

Playing = Generator[None, None, R]


class RunPosition(NamedTuple):
    """Where a worker stands. It comes with every answer."""

    update: int = -1
    ended: bool = False
    verified: int = -1
    crash: Stop | None = None
    mismatch: Mismatch | None = None
    cost: float = 0.0
    """The CPU time that the game took to get here."""
    can_fork: bool = False
    crash_update: int = -1
    """The update in which `crash` was raised."""
    has_picture: bool = True
    """False if it has skipped drawing, and has not drawn a whole picture since."""
    variables_mismatch: Mismatch | None = None
    doubt: Doubt | None = None


class ReplayedGame:
    """The replayed game, where it stands."""

    def __init__(self, playback: ReplaySession, stand: Callable[[], None]) -> None:
        self.playback = playback
        self.stand = stand
        """Ends the `yield` of whoever let the game run, as the entry to an update does, and answers calls from here."""
        self.drawing = Drawing(playback)
        self.parts: Mapping[type, object] = {}
        """Empty until the game has a world."""
        self.update = -1
        self.ended = False
        self.crash: Stop | None = None
        """The error that ended the game, or that froze it and has had no frame after it."""
        self.crash_frames: list[FrameType] = []
        """The game's frames that the error came through, outermost first."""
        self.halts_at_mismatch = True
        self.probe: Probe[Any] | None = None
        self.stopping = False
        self._checksums: tuple[World, AnyChecksums] | None = None

    @property
    def has_world(self) -> bool:
        return bool(self.parts)

    @property
    def world(self) -> World:
        return self.part(World)

    @property
    def view(self) -> View:
        return self.part(View)

    @property
    def diverged_at(self) -> int | None:
        mismatch = self.playback.mismatch
        return None if mismatch is None else mismatch.update

    def checksum(self, with_variables: bool = False) -> int:
        """A full one, of the world as it is."""
        if self._checksums is None or self._checksums[0] is not self.world:
            self._checksums = self.world, self.playback.checksums_of(self.world)
        with self.playback.pause():
            if isinstance(checksums := self._checksums[1], Checksums):
                return checksums.full(with_variables)
            return checksums.full()

    def part(self, kind: type[P]) -> P:
        return cast(P, self.parts[kind])

    def stop(self) -> None:
        """End the probe here, or at the next entry to an update."""
        self.stopping = True

    def is_short_of(self, stop: int) -> bool:
        """Whether the game can go on, and has yet to reach an update."""
        is_halted = self.ended or self.stopping or (self.halts_at_mismatch and self.playback.mismatch is not None)
        return self.update < stop and not is_halted


class Probe(Generic[R]):
    """Code that runs in a worker and brings back an answer.

    It is pickled into a worker, and its result is pickled back. Each method runs on the game's own stack.
    """

    needs_picture = False
    """Whether it may look at what the game draws."""
    runs_code = False
    """Whether it runs the user's, which may never end, or may change the game."""

    def begin(self, scene: ReplayedGame) -> None:
        """The worker stands at the first update."""

    def following(self, scene: ReplayedGame) -> None:
        """The game has made its world, or has moved on to another."""

    def entering(self, scene: ReplayedGame) -> None:
        """The worker stands at a later update, short of the last."""

    def end(self, scene: ReplayedGame) -> R:
        """The worker stands at the last update or at the end of the run, or was told to stop."""
        raise NotImplementedError


def play(scene: ReplayedGame, stop: int, seconds: float, draws: bool = True) -> Playing[bool]:
    """Play towards an update for about so long, and say whether there is more to play."""
    scene.playback.summary.refresh()
    deadline = perf_counter() + seconds
    while scene.is_short_of(stop) and perf_counter() < deadline:
        scene.drawing.skip(not draws)
        yield
        if scene.probe is not None and scene.is_short_of(stop):
            scene.probe.entering(scene)
    return scene.is_short_of(stop)


def overlook_mismatches(scene: ReplayedGame) -> None:
    scene.halts_at_mismatch = False


def doubt_variables(scene: ReplayedGame, doubt: Doubt) -> None:
    scene.playback.doubt_variables(doubt)


def set_free(scene: ReplayedGame) -> None:
    """Let the game take a course of its own."""
    scene.halts_at_mismatch = scene.playback.strict = False


def begin_probe(scene: ReplayedGame, probe: Probe[Any], names: variables.Meanings | None) -> None:
    scene.probe, variables.scopes.pinned = probe, names
    probe.begin(scene)


def end_probe(scene: ReplayedGame) -> Any:
    assert scene.probe is not None
    return scene.probe.end(scene)
