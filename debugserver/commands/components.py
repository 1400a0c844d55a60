"""The world's component types, and the tables that hold them."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from debugserver.core.declare import command
from debugserver.query.outline import outline, positions
from debugserver.query.rows import components_of
from debugserver.values.hints import hint_text
from debugserver.values.records import record_of
from debugserver.values.shapes import Shape, Shapes
from tecs import Packed, Tag
from tecs.introspect import View


class ComponentField(Struct):
    """`required` says that `spawn` and `add` need it, and `frozen` that `set` refuses it."""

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


class ComponentTypes(Struct):
    components: list[ComponentType]


class Archetype(Struct):
    entities: int
    states: list[str]
    components: list[str]


class Archetypes(Struct):
    archetypes: list[Archetype]


@command("read")
def components(view: View) -> ComponentTypes:
    """Every component type that the world knows, with its fields and how many entities have it."""
    counts: Counter[type] = Counter()
    for table in view.tables():
        counts.update(dict.fromkeys(table.types, len(table)))
    shapes = Shapes(view)
    return ComponentTypes([_describe(shapes, name, cls, counts[cls]) for name, cls in sorted(view.types().items())])


@command("read")
def archetypes(view: View) -> Archetypes:
    """The tables that entities are stored in, the largest first."""
    tables = sorted(view.tables(), key=len, reverse=True)
    return Archetypes([Archetype(len(table), table.states, list(components_of(view, table))) for table in tables])


def _describe(shapes: Shapes, name: str, cls: type, entities: int) -> ComponentType:
    paths = outline(shapes, name, cls)
    record = record_of(cls) if shapes.of(cls) is Shape.RECORD else None
    optional = {field for field, (_, required) in record.arguments.items() if not required} if record else set()
    fields = []
    for path, hint in paths.items():
        if len(path.steps) == 1:
            field = str(path.steps[0])
            required = record is None or (field in record.arguments and field not in optional)
            fields.append(ComponentField(field, hint_text(hint), required, bool(record and record.is_frozen(field))))
    return ComponentType(
        name,
        "tag" if issubclass(cls, Tag) else "packed" if issubclass(cls, Packed) else "object",
        entities,
        fields,
        {str(path): hint_text(hint) for path, hint in paths.items()},
        list(map(str, positions(paths))),
    )
