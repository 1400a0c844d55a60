"""esper's processors as the mirror's systems."""

from collections.abc import Callable, Iterator
from typing import Any

from tecs.introspect import Host, System


class Processors:
    """Runs esper's processors as systems.

    It holds none of them, or one that the game had removed would go on hearing events.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._classes: list[type] = []
        self._systems: list[System] = []
        self._owner: Any = None
        self._real: list[Any] = []
        self._stand_in: list[Any] = type("StandIn", (list,), {"__iter__": self._run_each})()
        """Takes the place of esper's list of processors until its loop begins, so no class of the game's is patched."""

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

    def stand_in(self, owner: Any) -> None:
        """Make the owner's next loop over its processors run each as a system. Call `withdraw` if there is none."""
        if isinstance(real := owner._processors, list):
            self._owner, self._real = owner, real
            self._stand_in += real
            owner._processors = self._stand_in

    def withdraw(self) -> None:
        """Give the owner its own list back, with any change that was made meanwhile."""
        if (owner := self._owner) is not None:
            if owner._processors is self._stand_in:
                self._real[:] = self._stand_in[:]
                owner._processors = self._real
            self._owner, self._real = None, []
            self._stand_in.clear()

    def _run_each(self) -> Iterator[Any]:
        """Yield to esper's own loop each processor that is enabled, between the beginning and end of its system."""
        host, processors = self._host, self._real
        self.withdraw()
        for position, processor in enumerate(processors):
            if position >= len(self._classes) or self._classes[position] is not type(processor):
                self.follow(processors)  # One has come or gone.
            if (system := self._systems[position]).enabled:
                host.begin_system(system)
                yield processor
                host.end_system(system)
