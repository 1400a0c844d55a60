"""Making records from saved columns, as they were: no converter or `__post_init__` changes a field again."""

from collections.abc import Callable
from itertools import repeat
from types import MemberDescriptorType
from typing import Any

import msgspec

from tecs.errors import SnapshotError
from tecs.fields import Field, fields_of
from tecs.snapshot.attributes import apply_each, blanks, own_dict, write_slot


def can_share(kind: Any) -> bool:
    """Whether a column may list one object of this type twice. Hashing nested repeats takes exponential time."""
    return kind.__hash__ in (None, object.__hash__) and kind is not type(None)


def post_init_of(kind: type) -> Callable[[Any], object] | None:
    function = getattr(kind, "__post_init__", None) or getattr(kind, "__attrs_post_init__", None)
    return function if function and function.__code__.co_argcount == 1 else None


def build(kind: type, path: str, count: int, columns: dict[str, list[Any]], undeclared: list[Any] | None) -> list[Any]:
    """Make `count` records. `undeclared` has, for each, its other attributes, or None if they must be derived."""
    fields, post_init = fields_of(kind) or (), post_init_of(kind)
    derive = undeclared is not None and any(extras is None for extras in undeclared)
    for field in fields:
        if field.name not in columns:
            if field.default is None and field.init is None and post_init:
                derive = True
            else:
                columns[field.name] = [default_of(field, path) for _ in range(count)]
    if issubclass(kind, tuple):
        return [tuple.__new__(kind, [columns[field.name][row] for field in fields]) for row in range(count)]
    if issubclass(kind, msgspec.Struct):
        records = [kind(**{name: column[row] for name, column in columns.items()}) for row in range(count)]
    else:
        records = blanks(kind, count)
        if derive and post_init:
            _assign(kind, records, columns)
            apply_each(post_init, records)
    _assign(kind, records, columns)
    for record, extras in zip(records, undeclared or (), strict=False):
        if extras and type(extras) is tuple and hasattr(record, "__dict__"):
            own_dict(record).update({name: value for name, value in extras if name not in columns})
    return records


def default_of(field: Field, path: str) -> Any:
    if field.default is None:
        raise SnapshotError(f"cannot load: the save has no {path}.{field.name}. Give that field a default.")
    return field.default()


def _assign(kind: type, records: list[Any], columns: dict[str, list[Any]]) -> None:
    for name, column in columns.items():
        slot = getattr(kind, name, None)
        if type(slot) is MemberDescriptorType:
            write_slot(kind, slot, records, column)
        else:
            apply_each(object.__setattr__, records, repeat(name), column)
