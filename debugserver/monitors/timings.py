"""How long each system takes, and whether it ran."""

from collections import deque
from dataclasses import dataclass, field

from debugserver.commands.declare import Part
from tecs import World
from tecs.introspect import Monitor, System

RUNS_KEPT = 120
_MOST_SYSTEMS = 1_000


@dataclass(slots=True)
class _Timing:
    seconds: deque[float] = field(default_factory=lambda: deque(maxlen=RUNS_KEPT))
    last_frame: int = -1


class Timings(Part, Monitor):
    """Always on, so that the first request has an answer. It does as little as it can for each run."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._timings: dict[System, _Timing] = {}
        # Its own count, since a load may set `world.frame` back.
        self._frame = 0
        world.add_monitor(self)

    def close(self) -> None:
        self._world.remove_monitor(self)

    def frame_started(self) -> None:
        self._frame += 1

    def system_finished(self, system: System, seconds: float) -> None:
        timing = self._timings.get(system) or self._add(system)
        timing.seconds.append(seconds)
        timing.last_frame = self._frame

    def ran(self, system: System) -> bool:
        """Whether the system ran in the latest frame, or since then while frozen."""
        return self._timings.get(system, _Timing()).last_frame == self._frame

    def seconds(self, system: System) -> list[float]:
        """How long its latest runs took, each with the barrier after it."""
        return list(self._timings.get(system, _Timing()).seconds)

    def _add(self, system: System) -> _Timing:
        if len(self._timings) >= _MOST_SYSTEMS:  # A game that keeps adding and removing systems.
            self._timings = {key: each for key, each in self._timings.items() if each.last_frame >= self._frame - 1}
        timing = self._timings[system] = _Timing()
        return timing
