"""How long each frame and each system took.

It runs from the server's start, with or without a client, so a frame only files what the world hands over. The
sums are made when someone asks.
"""

import struct
from collections import deque
from collections.abc import Sequence
from itertools import islice
from operator import itemgetter
from time import perf_counter

import msgspec
import numpy as np

from debugserver.core.declare import Part
from debugserver.core.options import Options
from debugserver.inspection.mirrored import SearchedWorld
from debugserver.live.pacing import Pacing
from debugserver.live.profiling.collector import CollectorTimer
from debugserver.protocol.limits import FRAMES_KEPT
from tecs import World
from tecs.introspect import Monitor, System

_RUNS_KEPT = 120
_FRAMES_IN_MEAN = 60
_MOST_NAMED = 3
# Of a frame with more runs than this, only the longest are kept for long.
_MOST_RUNS_OF_A_FRAME = 64
_LONGEST_RUNS = 16
_MOST_ORDERS = 64
_MOST_SYSTEMS = 2_000

Order = tuple[System, ...]
"""The systems that ran, once for each run."""


class FrameTime(msgspec.Struct):
    """In seconds. `outside` and `collector` begin at the end of the update before."""

    frame: int
    inside: float
    outside: float
    collector: float
    debugger: float
    order: Order
    runs: bytes

    def slowest(self) -> list[tuple[str, float]]:
        runs = _unpacked(self.runs)
        totals = dict(zip(self.order, runs, strict=True))
        if len(totals) < len(self.order):  # Fixed steps.
            totals = dict.fromkeys(totals, 0.0)
            for system, seconds in zip(self.order, runs, strict=True):
                totals[system] += seconds
        longest = sorted(totals, key=totals.__getitem__, reverse=True)[:_MOST_NAMED]
        return [(system.name, totals[system]) for system in longest]


class _Rows:
    """The latest times of one order. Each row is packed, which is small and gives the garbage collector no work."""

    def __init__(self, systems: list[System]) -> None:
        self.systems, self.order = list(systems), tuple(systems)
        self.pack = struct.Struct(f"{len(systems)}f").pack
        self.packed: deque[bytes] = deque(maxlen=_RUNS_KEPT)


def _unpacked(runs: bytes) -> Sequence[float]:
    return memoryview(runs).cast("f")


class Timings(Part, Monitor):
    """Time is the game's *inside* a frame, and *outside* while its own loop runs. All the rest is the debugger's.

    The game's time is `perf_counter` less `Pacing.seconds`, since a check may come in the midst of either.
    """

    def __init__(self, world: World, collector: CollectorTimer, pacing: Pacing, options: Options) -> None:
        self._is_replay = options.replaying
        self._world = world
        self._collector = collector
        self._pacing = pacing
        self._unsorted: dict[Order, _Rows] = {}
        self._rows = self._rows_of([])
        self._by_system: dict[System, deque[float]] = {}
        self._order: Order = ()
        self._runs = b""
        self._ran: Order = ()
        self._ran_frozen: Order = ()
        self._in_update = self._in_frame = False
        self._left_at: float | None = None
        """While the game's own loop runs, since when."""
        self._counted_to = perf_counter()
        """The time from here on belongs to the next frame."""
        self._began = self._outside = self._collected = 0.0
        self.frames: deque[FrameTime] = deque(maxlen=FRAMES_KEPT)
        self.frame: int | None = None
        """The latest frame that ran."""
        world.add_monitor(self)

    def close(self) -> None:
        self._world.remove_monitor(self)

    def between_frames(self) -> None:
        if self._left_at is not None:
            self._outside += perf_counter() - self._pacing.seconds - self._left_at
            self._left_at = None
        elif self._in_frame or not self._in_update:  # The last frame raised, or there has been none.
            self._count_from(perf_counter())
        self._in_update, self._in_frame = True, False

    def frame_started(self) -> None:
        now = perf_counter()
        if self._left_at is not None and isinstance(self._world, SearchedWorld):
            now = self._left_at + self._pacing.seconds  # A plain game's frame began as it read its input.
        self._began = now - self._pacing.seconds
        if self._left_at is not None:  # A host's frame, or the game's own `step`.
            self._outside += self._began - self._left_at
            self._left_at = None
        elif self._in_frame or not self._in_update:
            self._count_from(now)
        if self._is_replay or self._world.frozen:  # Nobody was waiting for this frame.
            self._count_from(now)
        self._in_frame = True
        self.frame = self._world.frame

    def skip_wait(self) -> None:
        """The time since the last update is no part of the next frame."""
        self._count_from(perf_counter())

    def _count_from(self, now: float) -> None:
        self._counted_to, self._outside = now, 0.0

    def systems_timed(self, systems: list[System], seconds: list[float]) -> None:
        rows = self._rows
        if systems != rows.systems:
            rows = self._rows = self._rows_of(systems)
        rows.packed.append(runs := rows.pack(*seconds))
        if not self._in_frame:
            self._ran_frozen = rows.order
            return
        self._ran = self._order = rows.order
        self._ran_frozen, self._runs = (), runs
        if len(seconds) > _MOST_RUNS_OF_A_FRAME:
            times = np.frombuffer(runs, np.float32)
            longest = np.argpartition(times, -_LONGEST_RUNS)[-_LONGEST_RUNS:]
            self._order, self._runs = itemgetter(*longest.tolist())(rows.order), times[longest].tobytes()

    def _rows_of(self, systems: list[System]) -> _Rows:
        if (rows := self._unsorted.get(order := tuple(systems))) is None:
            if len(self._unsorted) >= _MOST_ORDERS:
                self._sort()
                self._unsorted.clear()
            rows = self._unsorted[order] = _Rows(systems)
        return rows

    def frame_finished(self) -> None:
        if not self._in_frame or self.frame is None:
            return
        now, collected = perf_counter(), self._collector.seconds
        played = now - self._pacing.seconds
        inside, outside = played - self._began, self._outside
        debugger = now - self._counted_to - inside - outside
        self.frames.append(
            FrameTime(self.frame, inside, outside, collected - self._collected, debugger, self._order, self._runs)
        )
        self._counted_to, self._collected = now, collected
        self._outside, self._in_frame = 0.0, False
        if not self._in_update:
            self._left_at = played

    def update_finished(self) -> None:
        now = perf_counter()
        if self._world.frozen:
            self._outside, self._collected = 0.0, self._collector.seconds
        elif self.frames:  # The other monitors' ends of the frame, and a host's commands.
            self.frames[-1].debugger += now - self._counted_to - self._outside
        self._counted_to = now - self._outside
        self._left_at, self._in_update = now - self._pacing.seconds, False

    def mean_frame_seconds(self) -> float:
        recent = [each.inside for each in islice(reversed(self.frames), _FRAMES_IN_MEAN)]
        return max(0.0, sum(recent) / len(recent)) if recent else 0.0

    def ran(self) -> set[System]:
        """The systems that ran in the latest frame, or after it while frozen."""
        return {*self._ran, *self._ran_frozen}

    def seconds(self, system: System) -> Sequence[float]:
        """How long its latest runs took, each with the barrier after it."""
        self._sort()
        return self._by_system.get(system, ())

    def _sort(self) -> None:
        if len(self._by_system) > _MOST_SYSTEMS:  # A game that keeps adding and removing systems.
            self._by_system = {each: self._by_system[each] for each in self.ran() & self._by_system.keys()}
        for order, rows in self._unsorted.items():
            times = _unpacked(b"".join(rows.packed))
            for position, system in enumerate(order if rows.packed else ()):
                if system not in self._by_system:
                    self._by_system[system] = deque(maxlen=_RUNS_KEPT)
                self._by_system[system] += times[position :: len(order)]
            rows.packed.clear()
