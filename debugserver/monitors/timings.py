"""How long each frame and each system took.

It runs from the server's start, with or without a client, so a frame only files what the world hands over. The
sums are made when someone asks.
"""

from array import array
from collections import deque
from collections.abc import Sequence
from itertools import islice
from operator import itemgetter
from time import perf_counter

import msgspec
import numpy as np

from debugserver.core.declare import Part
from debugserver.core.options import Options
from debugserver.monitors.collector import CollectorTimer
from debugserver.monitors.pacing import Pacing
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
    runs: Sequence[float]

    def slowest(self) -> list[tuple[str, float]]:
        totals = dict(zip(self.order, self.runs, strict=True))
        if len(totals) < len(self.order):  # Fixed steps.
            totals = dict.fromkeys(totals, 0.0)
            for system, seconds in zip(self.order, self.runs, strict=True):
                totals[system] += seconds
        longest = sorted(totals, key=totals.__getitem__, reverse=True)[:_MOST_NAMED]
        return [(system.name, totals[system]) for system in longest]


class Timings(Part, Monitor):
    def __init__(self, world: World, collector: CollectorTimer, pacing: Pacing, options: Options) -> None:
        self._is_replay = options.replaying
        self._world = world
        self._collector = collector
        self._pacing = pacing
        self._unsorted: dict[Order, deque[Sequence[float]]] = {}
        self._by_system: dict[System, deque[float]] = {}
        self._order: Order = ()
        self._runs: Sequence[float] = ()
        self._ran: Order = ()
        self._ran_frozen: Order = ()
        self._in_frame = False
        self._left_at: float | None = None
        self._marked_at = self._began = perf_counter()
        self._outside = self._debugger = self._collected = self._checked = 0.0
        self.frames: deque[FrameTime] = deque(maxlen=FRAMES_KEPT)
        self.frame: int | None = None
        """The latest frame that ran."""
        world.add_monitor(self)

    def close(self) -> None:
        self._world.remove_monitor(self)

    def between_frames(self) -> None:
        self._marked_at = now = perf_counter()
        self._outside = 0.0 if self._left_at is None else now - self._left_at
        self._left_at, self._in_frame = None, False

    def frame_started(self) -> None:
        self._began = now = perf_counter()
        self._debugger = now - self._marked_at
        if self._is_replay or self._world.frozen:  # Nobody was waiting for this frame.
            self._debugger = self._outside = 0.0
        self._checked, self._in_frame, self._order, self._runs = self._pacing.seconds, True, (), ()
        self.frame = self._world.frame

    def systems_timed(self, systems: list[System], seconds: list[float]) -> None:
        order, runs = tuple(systems), array("f", seconds)
        if order == self._ran:
            order = self._ran  # Thousands of frames then share one tuple.
        if (rows := self._unsorted.get(order)) is None:
            if len(self._unsorted) >= _MOST_ORDERS:
                self._sort()
            rows = self._unsorted[order] = deque(maxlen=_RUNS_KEPT)
        rows.append(runs)
        if not self._in_frame:
            self._ran_frozen = order
            return
        self._ran, self._ran_frozen, self._order, self._runs = order, (), order, runs
        if len(runs) > _MOST_RUNS_OF_A_FRAME:
            longest = np.argpartition(np.frombuffer(runs, np.float32), -_LONGEST_RUNS)[-_LONGEST_RUNS:]
            pick = itemgetter(*longest.tolist())
            self._order, self._runs = pick(order), array("f", pick(runs))

    def frame_finished(self) -> None:
        if not self._in_frame or self.frame is None:
            return
        self._marked_at = now = perf_counter()
        checks, collected = self._pacing.seconds - self._checked, self._collector.seconds
        self.frames.append(
            FrameTime(
                self.frame,
                max(0.0, now - self._began - checks),
                self._outside,
                collected - self._collected,
                self._debugger + checks,
                self._order,
                self._runs,
            )
        )
        self._outside, self._collected, self._in_frame = 0.0, collected, False

    def update_finished(self) -> None:
        self._left_at = now = perf_counter()
        if self._world.frozen:
            self._collected = self._collector.seconds
        elif self.frames:
            self.frames[-1].debugger += now - self._marked_at  # The other monitors' ends of the frame.

    def mean_frame_seconds(self) -> float:
        recent = [each.inside for each in islice(reversed(self.frames), _FRAMES_IN_MEAN)]
        return sum(recent) / len(recent) if recent else 0.0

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
            for system, runs in zip(order, zip(*rows, strict=True), strict=True):
                if system not in self._by_system:
                    self._by_system[system] = deque(maxlen=_RUNS_KEPT)
                self._by_system[system] += runs
        self._unsorted.clear()
