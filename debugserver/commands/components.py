"""The world's component types, and the tables that hold them."""

from itertools import islice
from typing import Literal

from msgspec import Struct

from debugserver.core.declare import command
from debugserver.inspection.query.outline import outline, positions, tables_by_type
from debugserver.inspection.query.rows import components_of
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.fitting import Omitted, fitting
from debugserver.inspection.values.hints import hint_text
from tecs import Packed, Tag
from tecs.introspect import Kind, Table, View


class ComponentField(Struct):
    """`required` says that `spawn` and `add` need it, and `frozen` that it cannot change in place."""

    name: str
    type: str
    required: bool
    frozen: bool


class ComponentType(Struct):
    """`paths` maps each path, nested ones too, to its type. `positions` are those that `map` can plot."""

    name: str
    kind: Literal["object", "packed", "tag"]
    entities: int
    fields: list[ComponentField]
    paths: dict[str, str]
    positions: list[str]


class ComponentTypes(Struct, omit_defaults=True):
    """Where a reply cannot hold everything, the nested paths go first. `omitted_paths` counts them."""

    components: list[ComponentType]
    omitted: Omitted = 0
    omitted_paths: int = 0


class ArchetypeRow(Struct):
    entities: int
    states: list[str]
    components: list[str]


class ArchetypeList(Struct, omit_defaults=True):
    archetypes: list[ArchetypeRow]
    omitted: Omitted = 0


@command("read")
def components(view: View) -> ComponentTypes:
    """Every component type that the world knows, with its fields and how many entities have it."""
    tables = tables_by_type(view)
    types = [_describe(view, name, cls, tables[cls]) for name, cls in sorted(view.types().items())]
    if len(fitting(types)) == len(types):
        return ComponentTypes(types)
    paths = sum(len(each.paths) for each in types)
    for each in paced(types):
        each.paths = dict(islice(each.paths.items(), len(each.fields)))
    kept = fitting(types)
    return ComponentTypes(kept, len(types) - len(kept), paths - sum(len(each.paths) for each in types))


@command("read")
def archetypes(view: View) -> ArchetypeList:
    """The tables that entities are stored in, the largest first."""
    tables = sorted(view.tables(), key=len, reverse=True)
    kept = fitting(
        [
            ArchetypeRow(len(table), table.states, list(components_of(view, table, with_bases=True)))
            for table in paced(tables)
        ]
    )
    return ArchetypeList(kept, len(tables) - len(kept))


def _describe(view: View, name: str, cls: type, tables: list[Table]) -> ComponentType:
    yield_to_game()
    paths, model = outline(view, name, cls, tables), view.models.of(cls)
    fields = []
    for path, hint in paths.items():
        if len(path.steps) == 1:
            field = str(path.steps[0])
            required = model.kind is not Kind.RECORD or model.arguments.get(field, (hint, False))[1]
            fields.append(ComponentField(field, hint_text(hint), required, model.is_frozen(field)))
    return ComponentType(
        name,
        "tag" if issubclass(cls, Tag) else "packed" if issubclass(cls, Packed) else "object",
        sum(map(len, tables)),
        fields,
        {str(path): hint_text(hint) for path, hint in paths.items()},
        list(map(str, positions(paths))),
    )
