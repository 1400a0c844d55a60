"""Systems, and the order in which they run."""

import enum
import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from tecs.errors import ArgumentError, ScheduleError, check_function, function_name, suggest

if TYPE_CHECKING:
    from tecs.world import World

SystemFunction = Callable[[float, "World"], object]
Predicate = Callable[[float, "World"], object]
Names = Iterable[str] | str


class Phase(enum.IntEnum):
    """When a system runs. FIRST to LAST make a frame."""

    STARTUP = enum.auto()
    FIRST = enum.auto()
    PRE_UPDATE = enum.auto()
    FIXED_UPDATE = enum.auto()
    UPDATE = enum.auto()
    POST_UPDATE = enum.auto()
    RENDER = enum.auto()
    LAST = enum.auto()
    SHUTDOWN = enum.auto()


def _never(dt: float, world: "World") -> bool:
    return False


class System:
    """A function with its place in the schedule. A tool may read all of it, and set `enabled`."""

    __slots__ = (
        "_gate",
        "after",
        "before",
        "failed",
        "function",
        "name",
        "phase",
        "run_if",
        "skipped_in",
        "while_frozen",
    )

    def __init__(
        self,
        function: SystemFunction,
        phase: Phase,
        name: str,
        run_if: Predicate | None = None,
        before: Names = (),
        after: Names = (),
        while_frozen: bool = False,
    ) -> None:
        if run_if is not None:
            check_function(run_if, f"run_if of system {name!r}", "dt", "world")
        if not isinstance(phase, Phase):
            raise ArgumentError(f"phase must be a tecs.Phase, not {phase!r}.{suggest(phase, Phase.__members__)}")
        if not isinstance(name, str) or not name:
            raise ArgumentError(f"a system's name is a non-empty string, not {name!r}.")
        self.function = function
        self.phase = phase
        self.name = name
        self.run_if = run_if
        self.before = _as_names("before", before)
        self.after = _as_names("after", after)
        self.while_frozen = while_frozen
        self.failed = False
        """Whether a monitor caught its last error, so that it is skipped while the world is frozen."""
        self.skipped_in: int | None = None
        """The last frame in which it was disabled, or its `run_if` said no."""
        self._gate = run_if  # One test per frame covers both `run_if` and `enabled`.

    @property
    def enabled(self) -> bool:
        return self._gate is not _never

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        self._gate = self.run_if if enabled else _never

    def __repr__(self) -> str:
        return f"<system {self.name!r} in {self.phase.name}>"


def _as_names(role: str, names: Names) -> tuple[str, ...]:
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else (names,)
    if not all(isinstance(name, str) for name in listed):
        raise ArgumentError(f"{role} takes the names of systems, not {names!r}.")
    return listed


class Plan(NamedTuple):
    """The systems in run order, cut into the stretches that the loop runs."""

    startup: list[System]
    early: list[System]
    fixed: list[System]
    late: list[System]
    frozen: list[System]
    shutdown: list[System]


class Schedule:
    def __init__(self) -> None:
        self.systems: dict[str, System] = {}
        self._ahead_of: defaultdict[str, set[str]] = defaultdict(set)
        """For a name, the systems that have it in `before`."""
        self._behind: defaultdict[str, set[str]] = defaultdict(set)
        """For a name, the systems that have it in `after`."""
        self._removed: set[str] = set()
        self._counts: dict[str, int] = {}
        """For a function's name, the number up to which `free_name` found every name taken."""
        self._order: list[System] | None = None
        self._plan: Plan | None = None

    def free_name(self, function: object) -> str:
        base = function_name(function)
        count = self._counts.get(base, 1)
        while (name := base if count == 1 else f"{base}_{count}") in self.systems:
            count += 1
        self._counts[base] = count
        return name

    def add(self, system: System) -> None:
        systems = self.systems
        if system.name in systems:
            raise ScheduleError(f"there is already a system named {system.name!r}.")
        name = system.name
        earlier = [other for other in (*system.after, *self._ahead_of.get(name, ())) if other in systems]
        later = [other for other in (*system.before, *self._behind.get(name, ())) if other in systems]
        # A cycle is refused here, while the line that closed it is in the traceback. Most systems can close none.
        if (
            (earlier and later)
            or name in (*system.before, *system.after)
            or any(systems[other].phase > system.phase for other in earlier)
            or any(systems[other].phase < system.phase for other in later)
        ):
            _order({**systems, name: system})
        systems[name] = system
        for mentions in self._mentions(system):
            mentions.add(name)
        self._order = self._plan = None

    def remove(self, name: str) -> None:
        if name not in self.systems:
            raise ScheduleError(f"no system named {name!r}.{suggest(name, self.systems)}")
        system = self.systems.pop(name)
        system.enabled = False  # The frame in progress still lists it.
        for mentions in self._mentions(system):
            mentions.discard(name)
        if self._ahead_of.get(name) or self._behind.get(name):
            self._removed.add(name)
        self._counts.clear()
        self._order = self._plan = None

    def replace(self, systems: list[System]) -> None:
        self.systems = {system.name: system for system in systems}
        self._order = self._plan = None

    def ordered(self) -> list[System]:
        if self._order is None:
            self._order = _order(self.systems)
        return self._order

    def plan(self) -> Plan:
        if self._plan is None:
            self._check_names()
            order = self.ordered()

            def between(first: Phase, last: Phase) -> list[System]:
                return [system for system in order if first <= system.phase <= last]

            self._plan = Plan(
                startup=between(Phase.STARTUP, Phase.STARTUP),
                early=between(Phase.FIRST, Phase.PRE_UPDATE),
                fixed=between(Phase.FIXED_UPDATE, Phase.FIXED_UPDATE),
                late=between(Phase.UPDATE, Phase.LAST),
                frozen=[s for s in between(Phase.FIRST, Phase.LAST) if s.while_frozen or s.phase is Phase.RENDER],
                shutdown=between(Phase.SHUTDOWN, Phase.SHUTDOWN),
            )
        return self._plan

    def _mentions(self, system: System) -> list[set[str]]:
        return [self._ahead_of[name] for name in system.before] + [self._behind[name] for name in system.after]

    def _check_names(self) -> None:
        """Not done in `add`, since a system may name one that is added later."""
        for system in self.systems.values():
            for name in (*system.before, *system.after):
                if name not in self.systems and name not in self._removed:
                    raise ScheduleError(
                        f"system {system.name!r} is ordered against {name!r}, but no system has that name."
                        + suggest(name, self.systems)
                    )


def _order(systems: dict[str, System]) -> list[System]:
    """Sort by phase, then by `before` and `after`, then by registration."""
    waits_for: dict[str, set[str]] = {name: set() for name in systems}
    followers: dict[str, set[str]] = {name: set() for name in systems}
    for name, system in systems.items():
        for first, second in [(name, other) for other in system.before] + [(other, name) for other in system.after]:
            if first in systems and second in systems:
                if systems[first].phase > systems[second].phase:
                    raise ScheduleError(f"{systems[first]!r} cannot run before {systems[second]!r}.")
                waits_for[second].add(first)
                followers[first].add(second)
    rank = {name: (system.phase, position, name) for position, (name, system) in enumerate(systems.items())}
    ready = sorted(rank[name] for name in systems if not waits_for[name])
    order = []
    while ready:
        name = heapq.heappop(ready)[-1]
        order.append(systems[name])
        for follower in followers[name]:
            waits_for[follower].remove(name)
            if not waits_for[follower]:
                heapq.heappush(ready, rank[follower])
    if stuck := [repr(name) for name, others in waits_for.items() if others]:
        raise ScheduleError(f"before and after form a cycle, which holds up {', '.join(stuck)}.")
    return order
