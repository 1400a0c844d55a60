"""Paths, checked against a world.

A misspelt field must be an error and not an empty list. Annotations settle most steps. Where they say
nothing, the entities that exist now are asked.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from types import NoneType
from typing import Any, is_typeddict

from debugserver.protocol.paths import Path, Step, no_such_step
from debugserver.query.columns import follow
from debugserver.query.names import component_named
from debugserver.values.hints import class_of, hint_text, item_hint, sole
from debugserver.values.records import MISSING, declares_fields, hints_of, record_of
from debugserver.values.shapes import Shape, Shapes
from tecs import Packed, Tag

_MOST_SAMPLES = 20


@dataclass(frozen=True)
class ComponentPath:
    """A path that starts at a component type and is known to lead somewhere."""

    cls: type
    path: Path
    hint: Any


def rooted(path: Path, names: Collection[str]) -> Path:
    """A type may be registered under a dotted name, which the parser takes for a name and steps."""
    for taken in range(len(path.steps), 0, -1):
        if (name := str(Path(path.name, path.steps[:taken]))) in names:
            return Path(name, path.steps[taken:])
    return path


def check_path(shapes: Shapes, path: Path) -> ComponentPath:
    """Refuse a path that no entity could have, as `unknown_component` or `bad_filter`."""
    path = rooted(path, shapes.view.types())
    cls = component_named(shapes.view, path.name)
    hint: Any = cls
    for taken, step in enumerate(path.steps):
        if is_typeddict(typed := class_of(sole(hint))) and step not in (keys := hints_of(typed)):
            raise no_such_step("bad_filter", Path(path.name, path.steps[:taken]), step, keys, "an empty TypedDict")
        declared = step_hint(shapes, hint, step)
        if declared is MISSING:
            _check_against_entities(shapes, cls, Path(path.name, path.steps[:taken]), hint, step)
        hint = Any if declared is MISSING else declared
    return ComponentPath(cls, path, hint)


def declared_fields(shapes: Shapes, hint: Any) -> dict[str, Any]:
    """The fields that a hint promises, with their own hints."""
    cls = class_of(sole(hint))
    if cls is None:
        return {}
    if codec := shapes.codec(cls):
        return dict(codec.fields)
    return record_of(cls).hints if shapes.of(cls) is Shape.RECORD else {}


def step_hint(shapes: Shapes, hint: Any, step: Step) -> Any:
    """The hint of what a step leads to, or `MISSING` if the annotations do not promise the step."""
    cls = class_of(sole(hint))
    if cls is not None and _holds_items(shapes.of(cls), step):
        return item_hint(sole(hint), step)
    return declared_fields(shapes, hint).get(step, MISSING) if isinstance(step, str) else MISSING


def samples(shapes: Shapes, cls: type, steps: Sequence[Step], count: int) -> list[Any]:
    """What a path leads to in the first few entities that have an object component, None left out."""
    components = list(islice(chain.from_iterable(_object_columns(shapes, cls)), count))
    values, _ = follow(shapes, components, cls, steps)
    return [value for value in values if value is not MISSING and value is not None]


def _holds_items(shape: Shape, step: Step) -> bool:
    """Keys and indexes are data: that nothing has one now does not make it a mistake."""
    return shape is Shape.MAPPING or (shape is Shape.SEQUENCE and isinstance(step, int))


def _object_columns(shapes: Shapes, cls: type) -> Iterator[list[Any]]:
    if not issubclass(cls, Tag | Packed):
        yield from (table.column(cls) for table in shapes.view.tables() if cls in table.types)


def _check_against_entities(shapes: Shapes, cls: type, parent: Path, hint: Any, step: Step) -> None:
    few = samples(shapes, cls, parent.steps, _MOST_SAMPLES)
    if any(shapes.child(value, step) is not MISSING for value in few):
        return
    # A single entity may be the only one with the field, so all are asked before it is called a mistake.
    held: set[type] = set()
    for column in _object_columns(shapes, cls):
        held |= follow(shapes, column, cls, parent.steps)[1] - {NoneType, type(MISSING)}
        if any(_holds_items(shapes.of(kind), step) for kind in held):
            return
        if follow(shapes, column, cls, (*parent.steps, step))[1] != {type(MISSING)}:
            return
    if held or str(step).startswith("_") or _is_fully_declared(shapes, hint):
        fields = [*declared_fields(shapes, hint), *(name for value in few for name in shapes.members(value))]
        holds = " | ".join(sorted(kind.__name__ for kind in held)) or hint_text(hint)
        raise no_such_step("bad_filter", parent, step, dict.fromkeys(fields), f"of type {holds}")


def _is_fully_declared(shapes: Shapes, hint: Any) -> bool:
    cls = class_of(sole(hint))
    if cls is None or cls.__module__ == "collections.abc":
        return False
    if codec := shapes.codec(cls):
        return bool(codec.fields)
    return shapes.of(cls) is not Shape.RECORD or declares_fields(cls)
