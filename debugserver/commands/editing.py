"""Making, changing and removing entities. Each of these edits can be undone."""

from typing import Annotated, Any

import numpy as np
from msgspec import UNSET, Struct, UnsetType

from debugserver.core.declare import command
from debugserver.core.registry import CommandRegistry
from debugserver.inspection.query.filters import WORLD, EntityFilter
from debugserver.inspection.query.names import check_has_ecs, check_is_tecs, check_state, component_named, find_entity
from debugserver.inspection.query.rows import EntityRow, entity_row
from debugserver.inspection.query.syntax import parse_path
from debugserver.inspection.values.showing import show
from debugserver.live.edits.entities import Despawn, PutComponent, Reparent, as_refusals
from debugserver.live.edits.fields import inputs_of, locate, plan
from debugserver.live.edits.many import plan_for_all
from debugserver.live.edits.script import ScriptLine, Who, Word, data_word, where_word
from debugserver.live.edits.undo_stack import UndoStack
from debugserver.protocol.catalog import BUILT_IN_PREFIX
from debugserver.protocol.errors import invalid_param
from debugserver.protocol.paths import Path
from debugserver.protocol.roles import ComponentName, EntityRef, FieldPath, Filter, StateName, about, role
from tecs import EntityKey
from tecs.introspect import MISSING, Kind, View

Fields = Annotated[dict[str, Any], about('Field values, such as `{"hp": 3}`. The rest take their defaults.')]
Components = Annotated[dict[str, Any], about('Such as `{"Health": {"hp": 3}, "Enemy": {}}`.')]
NewValue = Annotated[Any, about("The new value, in the form in which it is shown.")]
Parent = Annotated[int | str, role("entity", "The parent's id or key.")]


class Spawned(Struct):
    id: int


class Despawned(Struct, omit_defaults=True):
    """`descendants` counts those that went with them, if any did."""

    despawned: int
    descendants: int = 0


class Previous(Struct):
    previous: Any


class Written(Struct):
    """For one entity, the value that was there. With `where`, how many entities were changed."""

    previous: Any = UNSET
    changed: int | UnsetType = UNSET


@command("write")
def spawn(
    view: View,
    journal: UndoStack,
    components: Components,
    state: StateName | UnsetType | None = UNSET,
    parent: Parent | None = None,
) -> Spawned:
    """Create an entity from component types that the world knows.

    It belongs to its parent's state, or else the top one, unless `state` names another or is null.
    """
    check_has_ecs(view, "spawn")
    words: list[Word] = []
    options: dict[str, Any] = {}
    if state is not UNSET:
        if state is not None:
            check_state(view, state)
        options["state"] = state
        words.append(f"state={'null' if state is None else state}")
    if parent is not None:
        check_is_tecs(view, "children")
        options["parent"] = find_entity(view, parent)
        words.append(Who.of(view, options["parent"], "parent="))
    made = [_make(view, name, fields) for name, fields in components.items()]
    words = ["spawn", data_word(view, components, {name: component_named(view, name) for name in components}), *words]
    with as_refusals():
        entity = view.world.spawn(*made, **options)
    keyless = None if view.world.has(entity, EntityKey) else entity
    journal.record(ScriptLine(words, spawned=keyless), Despawn(np.array([entity])))
    return Spawned(entity)


@command("write")
def despawn(view: View, journal: UndoStack, entity: EntityRef | None = None, where: Filter | None = None) -> Despawned:
    """Despawn one entity, or all that match a filter. Their descendants go too."""
    check_has_ecs(view, "despawn")
    word: Word
    if entity is not None and where is None:
        ids = np.array([find_entity(view, entity)])
        word = Who.of(view, int(ids[0]))
    elif where is not None and entity is None:
        ids, word = EntityFilter(view, where).ids(), where_word(where)
    else:
        raise invalid_param("entity", "despawn takes exactly one of the params 'entity' and 'where'.")
    if not len(ids):
        return Despawned(0)
    revive = Despawn(ids).apply(view)
    journal.record(ScriptLine(["despawn", word]), revive)
    return Despawned(len(ids), len(revive.ids) - len(ids))


@command("write", "set")
def set_field(
    view: View,
    journal: UndoStack,
    *,
    entity: EntityRef | None = None,
    path: FieldPath,
    value: NewValue,
    where: Filter | None = None,
) -> Written:
    """Change one field of a component, in one entity or in all that match a filter.

    The value must be of the field's type. With `where` it is all or nothing, and one edit.
    """
    if entity is not None and where is None:
        return Written(previous=set_one(view, journal, find_entity(view, entity), path, value))
    if entity is not None or where is None:
        message = "set takes exactly one of the params 'entity' and 'where'. For a resource, use resource.set."
        raise invalid_param("entity", message)
    parsed = parse_path(path, "bad_value")
    selection = EntityFilter(view, where).select(view.tables())
    change = plan_for_all(view, selection, parsed, value)
    if selection:
        # A filter that reads what is set may pick other entities next time.
        is_read = str(Path(parsed.name, parsed.steps[:1])) in where
        place = () if is_read else (where_word(where), parsed.name, *parsed.steps)
        hint = locate(view, int(selection[0].ids[0]), parsed)[2].hint
        words = ["set", where_word(where), f"path={parsed}", data_word(view, value, hint, "value=")]
        journal.record(ScriptLine(words, place), change.apply(view))
    return Written(changed=sum(map(len, selection)))


def set_one(view: View, journal: UndoStack, entity: int, path: str, value: Any) -> Any:
    """Set a field of an entity or a resource, and give what was there, as it is shown."""
    entity, cls, writer = locate(view, entity, parse_path(path, "bad_value"))
    previous = show(view, writer.value)
    change = plan(view, entity, cls, writer, value, previous)
    head: list[Word] = ["resource.set"] if entity == WORLD else ["set", Who.of(view, entity)]
    place = _place(view, entity, cls, writer.path.name, *writer.path.steps)
    journal.record(
        ScriptLine([*head, str(writer.path), data_word(view, value, writer.hint)], place), change.apply(view)
    )
    return previous


@command("write")
def add(
    view: View, journal: UndoStack, entity: EntityRef, component: ComponentName, fields: Fields | None = None
) -> EntityRow:
    """Give an entity a component, or replace the one that it has."""
    check_has_ecs(view, "add")
    target, cls = find_entity(view, entity), component_named(view, component)
    change = PutComponent(target, cls, _make(view, component, fields or {}))
    words = ["add", Who.of(view, target), component, *([data_word(view, fields, cls)] if fields else [])]
    journal.record(ScriptLine(words, _place(view, target, cls, component)), change.apply(view))
    return _row_afterwards(view, target)


@command("write")
def remove(view: View, journal: UndoStack, entity: EntityRef, component: ComponentName) -> EntityRow:
    """Take a component from an entity, if it has one."""
    check_has_ecs(view, "remove")
    target, cls = find_entity(view, entity), component_named(view, component)
    if view.world.has(target, cls):
        line = ScriptLine(["remove", Who.of(view, target), component], _place(view, target, cls, component))
        journal.record(line, PutComponent(target, cls, MISSING).apply(view))
    return _row_afterwards(view, target)


@command("write")
def reparent(
    view: View, journal: UndoStack, catalog: CommandRegistry, entity: EntityRef, parent: Parent | None = None
) -> EntityRow:
    """Make an entity the last child of another. With no `parent`, detach it."""
    check_is_tecs(view, "children")
    family = [find_entity(view, each) for each in (entity, parent) if each is not None]
    name = "reparent" if catalog.find("reparent").is_built_in else f"{BUILT_IN_PREFIX}reparent"
    line = ScriptLine([name, *(Who.of(view, each) for each in family)])
    journal.record(line, Reparent(family[0], None if parent is None else family[1]).apply(view))
    return _row_afterwards(view, family[0])


def _make(view: View, name: str, fields: Any) -> object:
    cls = component_named(view, name)
    empties: dict[Kind, object] = {Kind.SEQUENCE: [], Kind.SET: [], Kind.SCALAR: "" if issubclass(cls, str) else 0}
    return inputs_of(view).convert(empties.get(view.models.of(cls).kind, {}) if fields == {} else fields, cls, name)


def _place(view: View, entity: int, cls: type, *path: object) -> tuple[object, ...]:
    """Later lines name an entity by its new key, so no change of a key is ever superseded."""
    return () if cls is EntityKey else (Who.of(view, entity).word, *path)


def _row_afterwards(view: View, entity: int) -> EntityRow:
    view.world.commit()
    return entity_row(view, entity)
