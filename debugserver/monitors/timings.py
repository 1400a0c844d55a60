"""How long each system takes, and whether it ran.

Timing starts with the server, so that the first request has an answer. It costs about half a microsecond for
each system, so a game with many systems has only some frames timed while nobody is asking.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from time import perf_counter

from debugserver.core.declare import Part
from tecs import World
from tecs.introspect import Monitor, System

_RUNS_KEPT = 120
_FEW_SYSTEMS = 20
_SAMPLE_EVERY = 15
_INTEREST_SECONDS = 60.0
_MOST_SYSTEMS = 1_000


@dataclass(slots=True)
class _Timing:
    seconds: deque[float] = field(default_factory=lambda: deque(maxlen=_RUNS_KEPT))
    last_turn: int = -1


class _Stopwatch(Monitor):
    """The world times its systems for as long as this is among its monitors."""

    def __init__(self) -> None:
        self.timings: dict[System, _Timing] = {}
        self.turn = 0
        """Counts the timed frames. `world.frame` would not do, since a load may set it back."""

    def system_finished(self, system: System, seconds: float) -> None:
        timing = self.timings.get(system) or self._add(system)
        timing.seconds.append(seconds)
        timing.last_turn = self.turn

    def _add(self, system: System) -> _Timing:
        if len(self.timings) >= _MOST_SYSTEMS:  # A game that keeps adding and removing systems.
            self.timings = {key: each for key, each in self.timings.items() if each.last_turn >= self.turn - 1}
        timing = self.timings[system] = _Timing()
        return timing


class Timings(Part, Monitor):
    def __init__(self, world: World) -> None:
        self._world = world
        self._stopwatch = _Stopwatch()
        self._is_timing = True
        self._frames = 0
        self._wanted_until = -math.inf
        self.frame: int | None = None
        """The latest frame that was timed."""
        world.add_monitor(self)
        world.add_monitor(self._stopwatch)

    def close(self) -> None:
        self._world.remove_monitor(self)
        self._world.remove_monitor(self._stopwatch)

    def frame_started(self) -> None:
        self._frames += 1
        should_time = (
            len(self._stopwatch.timings) <= _FEW_SYSTEMS
            or self._frames <= _RUNS_KEPT
            or self._frames % _SAMPLE_EVERY == 0
            or self._world.frozen
            or perf_counter() < self._wanted_until
        )
        if should_time != self._is_timing:
            self._is_timing = should_time
            (self._world.add_monitor if should_time else self._world.remove_monitor)(self._stopwatch)
        if should_time:
            self._stopwatch.turn += 1
            self.frame = self._world.frame

    def want(self) -> None:
        """Time every frame for a while, since someone is looking."""
        self._wanted_until = perf_counter() + _INTEREST_SECONDS

    def ran(self, system: System) -> bool:
        """Whether the system ran in the latest timed frame, or right after it while frozen."""
        return self._stopwatch.timings.get(system, _Timing()).last_turn == self._stopwatch.turn

    def seconds(self, system: System) -> list[float]:
        """How long its latest timed runs took, each with the barrier after it."""
        return list(self._stopwatch.timings.get(system, _Timing()).seconds)
