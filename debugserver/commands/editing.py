"""Making, changing and removing entities."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from msgspec import UNSET, Struct, UnsetType

from debugserver.core.declare import command
from debugserver.protocol.errors import CommandError, invalid_param
from debugserver.protocol.roles import ComponentName, EntityRef, FieldPath, Filter, StateName, about
from debugserver.query.filters import EntityFilter
from debugserver.query.names import check_state, component_named, find_entity
from debugserver.query.paths import rooted
from debugserver.query.rows import EntityRow, entity_row
from debugserver.query.syntax import parse_path
from debugserver.values.edits import Edit
from debugserver.values.inputs import convert
from debugserver.values.shapes import Shapes
from tecs import ComponentError, DuplicateKeyError
from tecs.introspect import View

Fields = Annotated[dict[str, Any], about('Field values, such as `{"hp": 3}`. The rest take their defaults.')]
Components = Annotated[dict[str, dict[str, Any]], about('Such as `{"Health": {"hp": 3}, "Enemy": {}}`.')]
NewValue = Annotated[Any, about("The new value, in the form in which it is shown.")]


class Spawned(Struct):
    id: int


class Despawned(Struct):
    despawned: int


class Previous(Struct):
    previous: Any


@command("write")
def spawn(view: View, components: Components, state: StateName | UnsetType | None = UNSET) -> Spawned:
    """Create an entity from component types that the world knows.

    It belongs to the top state, unless `state` names another or is null.
    """
    if state is UNSET:
        state = view.world.peek_state()
    if state is not None:
        check_state(view, state)
    made = [_make(view, name, fields) for name, fields in components.items()]
    with _as_refusals():
        return Spawned(view.world.spawn(*made, state=state))


@command("write")
def despawn(view: View, entity: EntityRef | None = None, where: Filter | None = None) -> Despawned:
    """Despawn one entity, or all that match a filter."""
    if entity is not None and where is None:
        return Despawned(int(view.world.despawn(find_entity(view, entity))))
    if where is not None and entity is None:
        ids = EntityFilter(view, where).ids()
        view.world.despawn_many(ids)
        return Despawned(len(ids))
    raise invalid_param("entity", "despawn takes exactly one of the params 'entity' and 'where'.")


@command("write", "set")
def set_field(view: View, entity: EntityRef, path: FieldPath, value: NewValue) -> Previous:
    """Change one field of a component. The value must be of the field's type."""
    target = find_entity(view, entity)
    parsed = rooted(parse_path(path, "bad_value"), view.types())
    cls = component_named(view, parsed.name)
    if not view.world.has(target, cls):
        raise CommandError("unknown_component", f"Entity {target} has no {parsed.name}. Use add to give it one.")
    component: object = view.world.get(target, cls)
    edit = Edit(Shapes(view), parsed, value)
    if (edited := edit.apply(component)) is not component:
        view.world.set(target, edited)
    return Previous(edit.previous)


@command("write")
def add(view: View, entity: EntityRef, component: ComponentName, fields: Fields | None = None) -> EntityRow:
    """Give an entity a component, or replace the one that it has."""
    target = find_entity(view, entity)
    made = _make(view, component, fields or {})
    with _as_refusals():
        view.world.set(target, made)
    view.world.commit()
    return entity_row(view, target)


@command("write")
def remove(view: View, entity: EntityRef, component: ComponentName) -> EntityRow:
    """Take a component from an entity, if it has one."""
    target = find_entity(view, entity)
    view.world.remove(target, component_named(view, component))
    view.world.commit()
    return entity_row(view, target)


def _make(view: View, name: str, fields: dict[str, Any]) -> object:
    return convert(Shapes(view), fields, component_named(view, name), name)


@contextmanager
def _as_refusals() -> Iterator[None]:
    """The world makes these checks before it changes anything."""
    try:
        yield
    except DuplicateKeyError as error:
        raise CommandError("duplicate_key", str(error)) from None
    except ComponentError as error:
        raise CommandError("bad_value", str(error)) from None
