"""The half of `World` that works on entities.

It is a base class, and not a delegate, because one more call would make `spawn` and `get` a third slower.
"""

import enum
import numbers
from collections.abc import Iterable
from typing import Any, Literal, TypeVar

import numpy as np

from tecs.builtins import Disabled, EntityKey, Name, Paused
from tecs.components import Registry, StateTag, Tag, TagType, as_kind, kind_of
from tecs.errors import ArgumentError, HierarchyError, MissingComponentError, namesake
from tecs.events import Events
from tecs.monitor import Monitors
from tecs.packed import Packed, packed_fields
from tecs.states import StateStack
from tecs.storage.archetype import ID
from tecs.storage.caches import MAX_STAND_INS
from tecs.storage.index import ID_LIMIT, NOWHERE, SLOT_MASK, SMALL, IdArray, Place, as_id, unknown_entity
from tecs.storage.keys import Keys
from tecs.storage.moving import REMOVED
from tecs.storage.spawning import archetype_for, bulk_columns, learn_shape
from tecs.storage.staging import Staging
from tecs.storage.store import Store
from tecs.storage.table import StoredTable
from tecs.storage.views import view_maker
from tecs.timers import Timers

T = TypeVar("T")

AnyId = int | np.integer[Any]


class _Default(enum.Enum):
    TOP = "the top state"


_TOP: Literal[_Default.TOP] = _Default.TOP


class Entities:
    def __init__(self) -> None:
        self._registry = Registry()
        self._registry.register((Paused, Disabled, Name, EntityKey), None, False)
        self._events = Events()
        self._monitors = Monitors()
        self._store = Store(self._registry)
        self._index = self._store.index
        self._caches = self._store.caches
        self._found = self._caches.found
        self._staging = Staging(self._index)
        self._family = self._staging.family
        self._keys = Keys(self._index, self._staging)
        self._timers = Timers()
        self._states = StateStack(self._registry, self._staging, self._events, self._monitors, self._timers)
        self._shapes: dict[Any, Any] = {}
        self._plain: dict[Any, bool] = {}
        """The kinds that `set` has met and that need no checks, and whether each is a tag."""

    def spawn(self, *components: object, state: str | _Default | None = _TOP, parent: AnyId | None = None) -> int:
        """Create an entity. It is readable at once, and queries see it after the next barrier.

        It gets the tag of `state`, or none for `state=None`. By default it gets its parent's, or the top state's.
        """
        if parent is not None:
            if type(parent) is not int or (place := self._index.place_of(parent)) is NOWHERE:
                place = self._index.place_of(parent := self._living(parent))
            if state is _TOP:
                components += self._staging.state_tags(parent, place)
                state = None
        tag = self._states.top_tag if state is _TOP else None if state is None else self._state_tag(state)
        try:
            # Nested dicts find the shape without building a key.
            node = self._shapes[tag]
            for component in components:
                node = node[component if type(component) is TagType else type(component)]
            shape = node[None]
        except KeyError:
            shape = None
        if shape is None:
            shape = learn_shape(self._shapes, self._store.archetypes, tag, components)
        row: Any = components
        key = None
        if not shape.plain:
            row = shape.flatten(components)
            if shape.key_position is not None:
                key = components[shape.key_position]
                self._keys.check(key)
        index = self._index
        if index.free:
            entity: int = index.free.pop()
            slot = entity & SLOT_MASK
        else:
            entity = slot = index.used
            if entity == index.capacity:
                index.grow(entity + 1)
            index.used = entity + 1
        segment = self._staging.open
        nursery = segment.nurseries.get(shape) or self._staging.nursery(shape)
        index.homes[slot] = nursery.number
        index.rows[slot] = len(nursery.ids)
        nursery.ids.append(entity)
        nursery.values += row
        segment.log.append(entity)
        if key is not None:
            self._keys.holders[key.value] = entity
        if parent is not None:
            self._family.attach(entity, parent)
            if index.dooming or len(self._staging.segments) > 1:
                self._staging.adopted([entity], parent)
        return entity

    def spawn_many(
        self, count: int, *components: object, state: str | _Default | None = _TOP, parent: AnyId | None = None
    ) -> IdArray:
        """Create `count` entities, and return their ids.

        Each field of a packed component is one value or an array of `count`. An object component is a list
        of `count` instances.
        """
        if not isinstance(count, numbers.Integral) or isinstance(count, bool) or count < 0:
            raise ArgumentError(f"count must be a whole number that is not negative, not {count!r:.80}.")
        count = int(count)
        self._index.check_room(count)
        if parent is not None:
            parent = self._living(parent)
            if state is _TOP:
                components, state = (*components, *self._staging.state_tags(parent, self._index.place_of(parent))), None
        tag = self._state_tag(state)
        kinds, columns = bulk_columns(count, components)
        archetype = archetype_for(self._store.archetypes, kinds, tag)
        keys = columns.get(EntityKey, ())
        self._keys.check_many(keys)
        ids = columns[ID] = self._index.take(count)
        if count:
            self._staging.add_table(StoredTable(self._index, archetype, columns))
        if keys:
            self._keys.holders.update(zip([key.value for key in keys], ids.tolist(), strict=True))
        if count and parent is not None:
            self._family.attach_many(ids, parent)
            self._staging.adopted(ids, parent)
        return ids.copy()

    def despawn(self, entity: AnyId) -> bool:
        """Remove an entity and its descendants at the next barrier. False if it is dead, or was despawned by id."""
        return self._staging.despawn(as_id(entity))

    def despawn_many(self, ids: Iterable[AnyId]) -> None:
        """Remove these entities at the next barrier, skipping those that are dead."""
        if not np.iterable(ids):
            raise ArgumentError(f"despawn_many takes a list or array of ids, not {ids!r:.80}.")
        if isinstance(ids, np.ndarray) and ids.ndim == 1 and ids.dtype.kind in "iu" and len(ids) > SMALL:
            self._staging.despawn_many(ids.astype(np.int64))
            return
        checked = list(map(as_id, ids))
        if len(checked) > SMALL and max(map(abs, checked)) < ID_LIMIT:
            self._staging.despawn_many(np.array(checked, np.int64))
            return
        for entity in checked:
            self._staging.despawn(entity)

    def set(self, entity: AnyId, component: object) -> None:
        """Replace a component at once, or add it at the next barrier."""
        given: Any = component if type(component) is TagType else type(component)
        is_tag, index = self._plain.get(given), self._index
        if is_tag is not None and type(entity) is int and (slot := entity & SLOT_MASK) < index.used:
            # Index.place_of and Staging.edit, inlined: the calls would triple the cost of adding.
            home = index.homes[slot]
            if home and index.ids[slot] == entity:
                place, staging = index.places[home], self._staging
                if not is_tag and (given in place.cells or len(staging.segments) > 1 or index.doomed[slot]):
                    return self._put(entity, place, given, component)
                if is_tag and index.doomed[slot]:
                    return None
                edits = staging.open.edits
                if given not in edits:
                    edits[given], staging.dirty = {}, True
                edits[given][entity] = None if is_tag else component
                return None
        return self._check_and_set(self._living(entity), component)

    def _check_and_set(self, entity: int, component: object) -> None:
        kind = kind_of(component)
        if kind not in self._registry.names:
            self._registry.meet(kind)
        if isinstance(kind, TagType):
            self._plain[kind] = True
            self._staging.edit(entity, kind, None)
        elif issubclass(kind, Packed):
            values = [field.scalar(getattr(component, field.name)) for field in kind.__packed_fields__]
            self._put(entity, self._index.place_of(entity), kind, tuple(values))
        else:
            if type(component) is EntityKey:
                self._keys.reassign(entity, component)
            elif type(component) is kind:
                self._plain[kind] = False
            self._put(entity, self._index.place_of(entity), kind, component)

    def _put(self, entity: int, place: Place, kind: type, value: Any) -> None:
        """Write an object, or a packed component's values, if the entity has this kind. Otherwise stage it."""
        if self._staging.dirty:
            self._staging.forget_edits(entity, kind)
        row, cells = self._index.rows[entity & SLOT_MASK], place.cells
        if kind in cells:
            cells[kind][row] = value
        elif kind in place.archetype.kinds:
            for field, cell in zip(packed_fields(kind), value, strict=True):
                cells[field][row] = cell
        else:
            self._staging.edit(entity, kind, value)
            return
        caches = self._caches
        caches.replacements += 1
        if kind in caches.found:
            caches.found[kind].pop(entity, None)
        if kind in caches.copies:
            caches.patch(kind, value, place, row)
        for notify in self._monitors.replaced:
            notify(entity, kind)

    def remove(self, entity: AnyId, kind: type) -> None:
        """Remove a component at the next barrier. Does nothing if it is absent or the entity is dead."""
        if type(kind) is not type:
            kind = as_kind(kind)
        if type(entity) is not int:
            entity = as_id(entity)
        index, slot = self._index, entity & SLOT_MASK
        # Index.place_of and Staging.edit, inlined.
        if slot < index.used and index.ids[slot] == entity and index.homes[slot] and not index.doomed[slot]:
            edits = self._staging.open.edits
            if kind not in edits:
                edits[kind], self._staging.dirty = {}, True
            edits[kind][entity] = REMOVED

    def set_state(self, entity: AnyId, name: str | None) -> None:
        """Replace the entity's state tag at the next barrier. Call it before the transition to outlive."""
        entity = self._living(entity)
        tag = self._state_tag(name)
        for kind in self._staging.foresee(entity) or ():
            if issubclass(kind, StateTag):
                self._staging.edit(entity, kind, REMOVED)
        if tag is not None:
            self._staging.edit(entity, tag, None)

    def set_parent(self, child: AnyId, parent: AnyId | None) -> None:
        """Make an entity the last child of another, at once, or with None detach it. Its state stays."""
        child = self._living(child)
        if parent is not None:
            parent = self._living(parent)
            if self._family.contains(child, parent):
                how = "itself" if parent == child else f"entity {parent}, which descends from it"
                raise HierarchyError(f"entity {child} cannot be a child of {how}.")
        self._family.detach(child)
        if parent is not None:
            self._family.attach(child, parent)
            self._staging.adopted([child], parent)

    def parent(self, entity: AnyId) -> int | None:
        """The entity's parent, or None if it has none or is dead."""
        return self._family.parent(as_id(entity)) if self.is_alive(entity) else None

    def children(self, entity: AnyId) -> list[int]:
        """The entity's children in the order of attaching, as a list that later changes leave alone."""
        return list(self._family.children(as_id(entity))) if self.is_alive(entity) else []

    def get(self, entity: AnyId, kind: type[T]) -> T | None:
        """The component, or None if it is absent or the entity is dead. A packed one is a live view."""
        try:
            return self._found[kind][entity]  # type: ignore[no-any-return, index]
        except (KeyError, TypeError):
            pass
        entity = as_id(entity)
        place = self._index.place_of(entity)
        column, found = place.cells.get(kind), None
        if column is not None:
            found = column[self._index.rows[entity & SLOT_MASK]]
        elif kind in place.archetype.kinds:
            found = as_kind(kind)() if isinstance(kind, TagType | Tag) else view_maker(kind)(self._index, entity)
        if place is not NOWHERE and kind not in self._caches.exposed:
            known = self._found.setdefault(kind, {})
            if column is not None or len(known) < MAX_STAND_INS:
                known[entity] = found
        return found

    def require(self, entity: AnyId, kind: type[T]) -> T:
        """The component, or an error that names the entity and the type."""
        component = self.get(entity, kind)
        if component is None:
            name = as_kind(kind).__name__
            place = self._index.place_of(as_id(entity))
            if place is NOWHERE:
                raise unknown_entity(entity, f", so it has no {name}")
            others = ", ".join(sorted(map(self._registry.name_of, place.archetype.kinds))) or "nothing"
            twin = namesake(as_kind(kind), place.archetype.kinds)
            raise MissingComponentError(f"entity {entity} has no {name}. It has {others}.{twin}")
        return component

    def has(self, entity: AnyId, kind: type) -> bool:
        return kind in self._index.place_of(entity if type(entity) is int else as_id(entity)).archetype.kinds

    def is_alive(self, entity: AnyId) -> bool:
        """True from `spawn` until the barrier that removes the entity."""
        return self._index.place_of(entity if type(entity) is int else as_id(entity)) is not NOWHERE

    def by_key(self, key: str) -> int | None:
        """The entity with `EntityKey(key)`. While one is replacing another, it is the new one."""
        return self._keys.find(key)

    def register(self, *types: type, name: str | None = None, transient: bool = False) -> None:
        """Make component types known before loading a save, give one another name, or keep them out of saves."""
        self._registry.register(types, name, transient)

    def __len__(self) -> int:
        """The number of published entities."""
        return sum([table.size for table in self._store.tables])

    def __bool__(self) -> bool:
        return True  # Otherwise `world or World()` would replace an empty one.

    def _living(self, entity: AnyId) -> int:
        checked = as_id(entity)
        if self._index.place_of(checked) is NOWHERE:
            raise unknown_entity(checked)
        return checked

    def _state_tag(self, state: str | _Default | None) -> type[StateTag] | None:
        if state is _TOP:
            return self._states.top_tag
        return None if state is None else self._states.find(state).tag
