"""The paths that a component offers, for completion and for choosing a position.

They come from annotations, and from a few living instances where those say nothing.
"""

from types import NoneType
from typing import Any

import numpy as np

from debugserver.protocol.paths import Path
from debugserver.query.paths import declared_fields, samples
from debugserver.values.hints import class_of, options
from debugserver.values.shapes import Shapes

_SAMPLES = 4
_MOST_STEPS = 4
_MOST_PATHS = 200
_NUMBERS = (int, float, np.integer, np.floating)


def outline(shapes: Shapes, name: str, cls: type) -> dict[Path, Any]:
    """Each path into a component with its hint, the shortest first."""
    found: dict[Path, Any] = {}
    queue: list[tuple[Path, Any, list[Any]]] = [(Path(name), cls, samples(shapes, cls, (), _SAMPLES))]
    for parent, hint, instances in queue:
        members = [shapes.members(instance) for instance in instances]
        declared = declared_fields(shapes, hint)
        for field in declared | {field: Any for each in members for field in each}:
            values = [each[field] for each in members if each.get(field) is not None]
            field_hint = declared.get(field, Any)
            if values and options(field_hint) == [Any]:
                field_hint = type(values[0])
            found[parent.child(field)] = field_hint
            if len(found) == _MOST_PATHS:
                return found
            if len(parent.steps) + 1 < _MOST_STEPS:
                queue.append((parent.child(field), field_hint, values))
    return found


def positions(paths: dict[Path, Any]) -> list[Path]:
    """The components and fields in an outline that have a numeric `x` and `y`."""
    parents = [Path(path.name, path.steps[:-1]) for path in paths if path.steps[-1] == "x"]
    return [each for each in parents if all(is_numeric(paths.get(each.child(axis), Any)) for axis in "xy")]


def is_numeric(hint: Any, if_unknown: bool = False) -> bool:
    """Whether a hint allows numbers, and nothing else but None."""
    classes = [class_of(option) for option in options(hint) if option is not NoneType]
    return bool(classes) and all(if_unknown if cls is None else issubclass(cls, _NUMBERS) for cls in classes)
