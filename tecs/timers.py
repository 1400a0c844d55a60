"""The clocks behind `runif.every` and `runif.after`."""

from collections.abc import Hashable

NO_SYSTEM = ""


def state_label(state: str | None) -> str:
    """How the label of a timer that belongs to a state ends."""
    return "" if state is None else f", state={state!r}"


class Timers:
    """Elapsed times live in the world, not in the predicates, under names that another process gives too.

    A name is the system's, the timer's own label, and a count that tells equal timers of one system apart.
    """

    def __init__(self) -> None:
        self.elapsed: dict[str, float] = {}
        self._names: dict[str, dict[Hashable, str]] = {}

    def name(self, system: str, timer: Hashable) -> str:
        names = self._names.setdefault(system, {})
        if timer not in names:
            equals = sum(repr(other) == repr(timer) for other in names)
            names[timer] = f"{system}/{timer!r}/{equals}"
        return names[timer]

    def restart(self, state: str) -> None:
        """Set back the timers of a state. They are found by name, since a load may bring one not yet evaluated."""
        for name in [name for name in self.elapsed if f"{state_label(state)})/" in name]:
            del self.elapsed[name]

    def forget(self, system: str) -> None:
        for name in self._names.pop(system, {}).values():
            self.elapsed.pop(name, None)
