"""The paths that a component offers, for completion and for choosing a position.

They come from annotations, and from a few living instances where those say nothing.
"""

from collections import defaultdict
from decimal import Decimal
from fractions import Fraction
from itertools import chain, islice
from types import NoneType
from typing import Any

import numpy as np

from debugserver.inspection.query.paths import declared_fields
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.hints import class_of, options
from debugserver.inspection.values.steps import members
from debugserver.protocol.paths import Path
from tecs import Packed, Tag
from tecs.introspect import PLAIN_TYPES, Table, View

_SAMPLES = 4
_MOST_STEPS = 4
_MOST_PATHS = 200
_NUMBERS = (int, float, Decimal, Fraction, np.integer, np.floating)


def tables_by_type(view: View) -> dict[type, list[Table]]:
    """The tables of each component type, which is none for a type that no entity has."""
    tables = defaultdict(list)
    for table in paced(view.tables()):
        for cls in table.types:
            tables[cls].append(table)
    return tables


def outline(view: View, name: str, cls: type, tables: list[Table]) -> dict[Path, Any]:
    """Each path into a component with its hint, the shortest first."""
    columns = () if issubclass(cls, Tag | Packed) else (table.column(cls) for table in tables)
    found: dict[Path, Any] = {}
    queue: list[tuple[Path, Any, list[Any]]] = [(Path(name), cls, list(islice(chain.from_iterable(columns), _SAMPLES)))]
    for parent, hint, instances in queue:
        yield_to_game()
        held = [members(view.models, instance) for instance in instances]
        declared = declared_fields(view.models, hint)
        for field in declared | {field: Any for each in held for field in islice(each, _MOST_PATHS)}:
            values = [each[field] for each in held if each.get(field) is not None]
            field_hint = declared.get(field, Any)
            if values and options(field_hint) == [Any]:
                field_hint = type(values[0])
            found[parent.child(field)] = field_hint
            if len(found) == _MOST_PATHS:
                return found
            if len(parent.steps) + 1 < _MOST_STEPS and not _is_plain(field_hint, values):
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


def _is_plain(hint: Any, values: list[Any]) -> bool:
    """Most fields are, and have nothing inside to look for."""
    return type(hint) is type and PLAIN_TYPES.issuperset([hint, *map(type, values)])
