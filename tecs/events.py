"""Events and their observers. An *address* is an entity, or 0 for the world."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

WORLD = 0


@dataclass(frozen=True, slots=True)
class OnSpawn:
    """A barrier has published `entity`."""

    entity: int


@dataclass(frozen=True, slots=True)
class OnDespawn:
    """A barrier is about to remove `entity`, which is still readable."""

    entity: int
    state: str | None = None
    """The state whose policy did it, or None if it was despawned by id."""


@dataclass(frozen=True, slots=True)
class StateEnter:
    state: str


@dataclass(frozen=True, slots=True)
class StateExit:
    state: str


@dataclass(frozen=True, slots=True)
class StateBlur:
    """`state` is about to be covered by `pushed`."""

    state: str
    pushed: str


@dataclass(frozen=True, slots=True)
class StateFocus:
    """`state` is on top again, because `popped` has left."""

    state: str
    popped: str
    result: Any = field(default=None, hash=False)
    """What `pop_state` was given."""


@dataclass(frozen=True, slots=True)
class SnapshotLoaded:
    """A save was loaded or a checkpoint restored. Look up ids and components again."""


class Observer:
    """The handle that `World.observe` returns."""

    __slots__ = ("_address", "_callback", "_cancelled", "_events", "_kind")

    def __init__(self, events: "Events", address: int, kind: type, callback: Callable[[Any], object]) -> None:
        self._events = events
        self._address = address
        self._kind = kind
        self._callback = callback
        self._cancelled = False

    def cancel(self) -> None:
        """Stop observing, even in the middle of an event. Cancelling twice does nothing."""
        self._cancelled = True
        self._events.discard(self)

    def __call__(self, event: object) -> None:
        if not self._cancelled:
            self._callback(event)


Subscription = tuple[Observer, Callable[[Any], object]]
"""An entity's observer with its callback, which a checkpoint may bind to a copy of its object."""

_ByKind = dict[type, dict[Observer, None]]
"""The observers of one address, in the order in which they registered."""


class Events:
    def __init__(self) -> None:
        self.world: _ByKind = {}
        self.entities: dict[int, _ByKind] = {}
        self.shelved: dict[int, _ByKind] = {}
        """Those of dead entities that may be revived."""

    def observe(self, address: int, kind: type, callback: Callable[[Any], object]) -> Observer:
        observer = Observer(self, address, kind, callback)
        self._add(observer)
        return observer

    def observers(self, address: int, kind: type) -> tuple[Observer, ...]:
        """A copy, so that an observer may observe or cancel while an event is being delivered."""
        by_kind = self.world if address == WORLD else self.entities.get(address)
        return tuple(by_kind[kind]) if by_kind and kind in by_kind else ()

    def discard(self, observer: Observer) -> None:
        by_kind = self.world if observer._address == WORLD else self.entities.get(observer._address, {})
        group = by_kind.get(observer._kind, {})
        group.pop(observer, None)
        if not group:
            by_kind.pop(observer._kind, None)
        if not by_kind:
            self.entities.pop(observer._address, None)

    def subscriptions(self) -> list[Subscription]:
        groups = (group for by_kind in self.entities.values() for group in by_kind.values())
        return [(observer, observer._callback) for group in groups for observer in group]

    def resubscribe(self, subscriptions: list[Subscription]) -> None:
        """Make these the entities' only observers."""
        self.entities.clear()
        self.shelved.clear()
        for observer, callback in subscriptions:
            if observer._events is self:
                observer._callback, observer._cancelled = callback, False
                self._add(observer)
            else:
                self.observe(observer._address, observer._kind, callback)

    def _add(self, observer: Observer) -> None:
        address = observer._address
        by_kind = self.world if address == WORLD else self.entities.setdefault(address, {})
        by_kind.setdefault(observer._kind, {})[observer] = None
