"""One of esper's worlds, whichever version keeps it. All that is known of esper's private names is here."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

Components = dict[Any, Any]


def is_understood(owner: Any) -> bool:
    """False for a copy of esper that has been rewritten, which is then left alone."""
    try:
        counts = hasattr(owner, "_entity_count") or isinstance(owner._next_entity_id, int)
        tables = isinstance(owner._entities, dict) and isinstance(owner._components, dict)
        return counts and tables and isinstance(owner._dead_entities, set) and isinstance(owner._processors, list)
    except AttributeError:
        return False


class Database:
    """`owner` is a `World` in esper 1 and 2. In esper 3 it is the module, and this is the world that is current."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        self.entities: dict[Any, Components] = owner._entities
        self.context: str | None = _context_of(owner)
        self._dead: set[Any] = owner._dead_entities

    @property
    def is_current(self) -> bool:
        return self.owner._entities is self.entities

    @property
    def is_lost(self) -> bool:
        """Whether the game has deleted this world, or put other dicts into it, as loading its own save may."""
        if self.is_current or self.context is None:
            return not self.is_current
        return not any(part is self.entities for part in self.owner._context_map.get(self.context, ()))

    @property
    def dead(self) -> set[Any]:
        """The entities that were deleted, and linger until the next `process`."""
        if self.is_current:
            self._dead = self.owner._dead_entities
        return self._dead

    def living(self) -> dict[Any, Components]:
        dead = self.dead
        return {entity: components for entity, components in self.entities.items() if entity not in dead}

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        """Make the module's functions work on this world for a moment, if the game has switched away."""
        other = _context_of(self.owner)
        if self.is_current or other is None:
            yield
            return
        self.owner.switch_world(self.context)
        try:
            yield
        finally:
            self.owner.switch_world(other)

    # These need the world to be current.

    @property
    def next_id(self) -> int:
        if hasattr(self.owner, "_entity_count"):
            return int(repr(self.owner._entity_count).removeprefix("count(").removesuffix(")"))
        return int(self.owner._next_entity_id) + 1

    @next_id.setter
    def next_id(self, entity: int) -> None:
        owner = self.owner
        if not hasattr(owner, "_entity_count"):
            owner._next_entity_id = entity - 1
        elif entity != self.next_id:
            owner._entity_count = itertools.count(entity)
            if self.context is not None:  # Before 3.8, `switch_world` reads this, and never writes it.
                owner._context_map[self.context] = (owner._entity_count, *owner._context_map[self.context][1:])

    def write(self, entity: Any, wanted: Mapping[Any, Any] | None) -> None:
        """Give an entity exactly these components, or with None delete it at once. Call `clear_cache` afterwards."""
        holders, has = self.owner._components, self.entities.setdefault(entity, {})
        for kind in [kind for kind in has if wanted is None or kind not in wanted]:
            del has[kind]
            holders.get(kind, set()).discard(entity)
            if not holders.get(kind):
                holders.pop(kind, None)
        for kind, component in (wanted or {}).items():
            has[kind] = component
            holders.setdefault(kind, set()).add(entity)
        self.dead.discard(entity)
        if wanted is None:
            del self.entities[entity]

    def clear_cache(self) -> None:
        if hasattr(self.owner, "clear_cache"):
            self.owner.clear_cache()


def _context_of(owner: Any) -> str | None:
    if not isinstance(owner, ModuleType):
        return None
    names = vars(owner)  # Each of these is the name in some release.
    return next((names[name] for name in ("_current_world", "_current_context", "current_world") if name in names), "")
