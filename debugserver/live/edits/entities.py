"""Changes that give or take a whole component, an entity or a parent."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import filterfalse, repeat
from types import SimpleNamespace
from typing import Any

import numpy as np

from debugserver.inspection.query import variables
from debugserver.inspection.query.columns import Ids, Matches, join_ids, matches_of
from debugserver.inspection.query.filters import WORLD
from debugserver.inspection.query.names import check_has_ecs
from debugserver.inspection.query.targets import root_of
from debugserver.live.edits.changes import GoneError, Operation, weigh
from debugserver.protocol.errors import CommandError, quoted
from debugserver.protocol.ids import format_id
from tecs import ComponentError, Disabled, DuplicateKeyError, EntityKey, HierarchyError, Packed, Paused, Tag, World
from tecs.introspect import MISSING, Effect, Host, Models, View

# For each policy but "despawn": the tag, and whether entities have it afterwards.
_TAGGING = {
    "pause": (Paused, True),
    "resume": (Paused, False),
    "disable": (Disabled, True),
    "enable": (Disabled, False),
}
_BYTES_OF_AN_ID = 100

_Places = list[tuple[int, int]]
"""Some of a parent's children, each after its place among them all, in rising order."""


def check_alive(view: View, entity: int) -> None:
    if not view.world.is_alive(entity):
        raise GoneError("unknown_entity", f"Entity {format_id(entity)} has been despawned.")


@contextmanager
def as_refusals() -> Iterator[None]:
    """The world makes these checks before it changes anything."""
    try:
        yield
    except DuplicateKeyError as error:
        raise CommandError("duplicate_key", str(error)) from None
    except (ComponentError, HierarchyError) as error:
        raise CommandError("bad_value", str(error)) from None


def put(view: View, entity: int, cls: type, value: Any) -> None:
    """Replace a resource, or set a variable or a component."""
    world = view.world
    if issubclass(cls, variables.Variable):
        variables.scopes.write(cls.scope, cls.name, value)
    elif entity == WORLD:
        world.resources.add(value, persist=world.resources.persists(cls))
    else:
        check_has_ecs(view, "Replacing a whole object")
        with as_refusals():
            Host(world).put(entity, cls, value)


@dataclass
class PutComponent(Operation):
    entity: int
    cls: type
    component: Any
    """`MISSING` removes it."""

    def apply(self, view: View) -> Operation:
        check_alive(view, self.entity)
        old = root_of(view, self.entity, self.cls)
        old = copy.copy(old) if old is not MISSING and issubclass(self.cls, Packed) else old  # It was a live view.
        if self.component is MISSING:
            view.world.remove(self.entity, self.cls)
        else:
            put(view, self.entity, self.cls, self.component)
        return PutComponent(self.entity, self.cls, old)

    def weight(self, models: Models) -> int:
        return weigh(models, self.component)


@dataclass
class Reparent(Operation):
    child: int
    parent: int | None
    place: int | None = None
    """Its place among the parent's children, if not the last."""

    def apply(self, view: View) -> Operation:
        world = view.world
        for entity in filter(None, (self.child, self.parent)):
            check_alive(view, entity)
        old = world.parent(self.child)
        inverse = Reparent(self.child, old, None if old is None else world.children(old).index(self.child))
        with as_refusals():
            world.set_parent(self.child, self.parent)
        if self.parent is not None and self.place is not None:
            world.set_parent(self.child, None)
            _attach(world, self.parent, [(self.place, self.child)])
        return inverse


@dataclass
class Despawn(Operation):
    ids: Ids

    def apply(self, view: View) -> "Revive":
        world, ids = view.world, self.ids
        parts = matches_of(view, view.trees(ids))
        if not parts:
            raise GoneError("unknown_entity", f"Entity {format_id(int(ids[0]))} has been despawned.")
        tables = [
            _Remains(part.ids.copy(), part.table.states, {cls: _column(part, cls) for cls in part.table.types})
            for part in parts
        ]
        doomed = join_ids(table.ids for table in tables)
        revive = Revive(ids, tables, _families(view, doomed))
        Host(world).reserve(doomed)
        world.despawn_many(ids)
        return revive

    def weight(self, models: Models) -> int:
        return self.ids.nbytes


@dataclass
class _Remains:
    """The despawned entities of one table."""

    ids: Ids
    states: list[str]
    columns: dict[type, Any]
    """As a table gives them, with None for a tag."""

    def components(self) -> Iterator[tuple[int, dict[type, object]]]:
        columns = [_components(cls, column) for cls, column in self.columns.items()]
        for entity, *row in zip(self.ids.tolist(), *columns, strict=False):
            yield entity, dict(zip(self.columns, row, strict=True))


class Revive(Operation):
    """Brings despawned entities back, under the ids that are reserved for them."""

    def __init__(self, named: Ids, tables: list[_Remains], families: dict[int, _Places]) -> None:
        self._named = named
        self._tables = tables
        self._families = families
        self._ended_state: str | None = None
        self.ids = join_ids(table.ids for table in tables)

    def apply(self, view: View) -> Operation:
        world, host = view.world, Host(view.world)
        self._check(view)
        for table in self._tables:
            for entity, components in table.components():
                host.spawn_as(entity, components)
        for parent, places in self._families.items():
            _attach(world, parent, places)
        return Despawn(self._named)

    def follow(self, effect: Effect) -> None:
        """They come back as the rest of their state now is: paused, or no longer."""
        for table in self._tables:
            if effect.state in table.states and effect.action == "despawn":
                self._ended_state = effect.state
            elif effect.state in table.states and effect.action:
                tag, is_wanted = _TAGGING[effect.action]
                table.columns.pop(tag, None)
                table.columns |= {tag: None} if is_wanted else {}

    def weight(self, models: Models) -> int:
        seen: set[int] = set()
        columns = (column for table in self._tables for column in table.columns.values())
        return _BYTES_OF_AN_ID * len(self.ids) + sum(weigh(models, column, seen) for column in columns)

    def discard(self, view: View) -> None:
        Host(view.world).release(self.ids)

    def _check(self, view: View) -> None:
        world, ids = view.world, self.ids.tolist()
        if self._ended_state is not None:
            message = f"The state {quoted(self._ended_state)} has since despawned its entities."
            raise CommandError("unknown_state", message)
        for entity in filterfalse(Host(world).can_spawn_as, ids):
            raise CommandError("unknown_entity", f"The game has given the id {format_id(entity)} to another entity.")
        for key in (key.value for table in self._tables for key in table.columns.get(EntityKey, ())):
            if (holder := world.by_key(key)) is not None:
                raise CommandError("duplicate_key", f"The key {quoted(key)} now belongs to entity {format_id(holder)}.")
        for parent in filterfalse(world.is_alive, sorted(self._families.keys() - ids)):
            raise CommandError("unknown_entity", f"The parent, entity {format_id(parent)}, has been despawned.")


def _column(part: Matches, cls: type) -> Any:
    return None if issubclass(cls, Tag) else part.column(cls)


def _components(cls: type, column: Any) -> Iterable[object]:
    if isinstance(column, dict):
        # Carriers, made without the game's constructor.
        rows = zip(*(array.tolist() for array in column.values()), strict=True)
        return (SimpleNamespace(**dict(zip(column, row, strict=True))) for row in rows) if column else repeat(None)
    return repeat(None) if column is None else column


def _families(view: View, ids: Ids) -> dict[int, _Places]:
    """Where each of these entities is among its parent's children."""
    if not view.has_children:
        return {}
    doomed = set(ids.tolist())
    return {
        parent: [(place, child) for place, child in enumerate(view.world.children(parent)) if child in doomed]
        for parent in np.unique(view.parents(ids)).tolist()
        if parent
    }


def _attach(world: World, parent: int, places: _Places) -> None:
    """Attaching puts a child last, so those that should follow it are attached again."""
    children = world.children(parent)
    first = min(places[0][0], len(children))
    for place, child in places:
        children.insert(place, child)
    for child in children[first:]:
        world.set_parent(child, parent)
