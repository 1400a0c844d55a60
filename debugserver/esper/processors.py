"""esper's processors as the mirror's systems."""

from collections.abc import Callable, Iterator
from typing import Any

from tecs.introspect import Host, System


class Processors:
    """It holds none of them, or one that the game had removed would go on hearing events."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._classes: list[type] = []
        self._systems: list[System] = []

    def follow(self, processors: list[Any]) -> None:
        classes = list(map(type, processors))
        if classes != self._classes:
            functions: dict[str, Callable[..., object]] = {}
            for kind in classes:
                name, count = kind.__name__, 1
                while name in functions:
                    count += 1
                    name = f"{kind.__name__}_{count}"
                functions[name] = getattr(kind, "process", kind)
            self._classes, self._systems = classes, self._host.set_systems(functions)

    def stand_in(self, owner: Any) -> "StandIn":
        """Make the owner's next loop over its processors run each as a system."""
        self.follow(owner._processors)
        owner._processors = stand_in = StandIn(owner, self._run_each)
        return stand_in

    def _run_each(self, processors: list[Any]) -> Iterator[Any]:
        """Yield to esper's own loop each processor that is enabled, between the beginning and end of its system."""
        host = self._host
        for position, processor in enumerate(processors):
            if position >= len(self._classes) or self._classes[position] is not type(processor):
                self.follow(processors)  # One has come or gone in this frame.
            if (system := self._systems[position]).enabled:
                host.begin_system(system)
                yield processor
                host.end_system(system)


class StandIn(list[Any]):
    """Takes the place of esper's list of processors until its loop begins, so no class of the game's is patched."""

    def __init__(self, owner: Any, run_each: Callable[[list[Any]], Iterator[Any]]) -> None:
        super().__init__(owner._processors)
        self._owner, self._real, self._run_each = owner, owner._processors, run_each

    def __iter__(self) -> Iterator[Any]:
        self.withdraw()
        return self._run_each(self._real)

    def withdraw(self) -> None:
        if self._owner._processors is self:
            self._real[:] = self[:]
            self._owner._processors = self._real
            self.clear()
