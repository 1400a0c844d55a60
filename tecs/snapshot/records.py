"""Taking records apart and making them again as they were: no converter or `__post_init__` changes a value.

An *extra* is an attribute that the class does not declare as a field. A column of extras has `(value,)` for
each record that has it, and `()` for the others.
"""

import contextlib
import enum
import functools
from collections.abc import Callable
from itertools import chain, repeat
from types import MemberDescriptorType
from typing import Any

import msgspec

from tecs.errors import SnapshotError
from tecs.fields import Field, fields_of
from tecs.values import Codec, Kind, Models
from tecs.values.attributes import (
    HEAP_TYPE,
    apply_each,
    attributes_of,
    blanks,
    has_dict,
    has_finalizer,
    is_plain_class,
    key_name,
    own_dict,
    slots_of,
    write_attribute,
)
from tecs.values.model import plain

Attributes = dict[str, list[Any]]

_SUBCLASSED: dict[type, Callable[[Any], Any]] = {
    **dict.fromkeys((int, float, str), plain),
    **{base: base.copy for base in (list, set)},
    dict: lambda value: dict(dict.items(value)),
    tuple: lambda value: tuple(tuple.__iter__(value)),
}
_ATTRS_HASH = "_attrs_cached_hash"  # Only true in the process that computed it.


def can_share(kind: Any) -> bool:
    """Whether a column may list one object of this type twice. Hashing nested repeats takes exponential time."""
    return kind.__hash__ in (None, object.__hash__) and kind is not type(None)


def is_plain_record(models: Models, kind: type) -> bool:
    """Whether a class that declares no fields is all in its attributes, which are then saved as extras."""
    model = models.of(kind)
    return model.kind in (Kind.RECORD, Kind.CODED) and model.is_copied and is_plain_class(kind)


def subclass_codec(kind: Any) -> Codec | None:
    """For the game's subclass of a built-in type: its value as that type, and its attributes."""
    base: Any = next(base for base in kind.__mro__ if not base.__flags__ & HEAP_TYPE)
    if base not in _SUBCLASSED or has_finalizer(kind) or issubclass(kind, enum.Enum):
        return None

    def encode(value: Any) -> Any:
        return _SUBCLASSED[base](value), {key_name(key): part for key, part in attributes_of(value).items()}

    def decode(data: Any) -> Any:
        content, attributes = data
        if type(content) is not base:
            raise TypeError(f"it holds no {base.__name__}")
        value = base.__new__(kind, content)
        if base.__hash__ is None:  # A mutable one is filled in a second step.
            base.__init__(value, content)
        assign_extras(kind, [value], {name: [(part,)] for name, part in attributes.items()})
        return value

    return Codec(encode, decode)


def _post_init_of(kind: type) -> Any:
    function = getattr(kind, "__post_init__", None) or getattr(kind, "__attrs_post_init__", None)
    return function if function and function.__code__.co_argcount == 1 else None


def is_derived(kind: type, name: str) -> bool:
    """Whether `__post_init__` itself sets this attribute, and so can make it again."""
    function = _post_init_of(kind)
    return function is not None and name in (*function.__code__.co_names, *function.__code__.co_consts)


def _is_managed(kind: type, name: str) -> bool:
    """Whether a property or another descriptor stands between this name and where its value is kept."""
    found = next((vars(owner)[name] for owner in kind.__mro__ if name in vars(owner)), None)
    return hasattr(type(found), "__set__") and type(found) is not MemberDescriptorType


def extras_of(kind: type, records: list[Any]) -> Attributes:
    declared = {field.name for field in fields_of(kind) or () if not _is_managed(kind, field.name)}
    extras: Attributes = {}
    for slot in slots_of(kind):
        if slot.__name__ not in declared:
            extras[slot.__name__] = [_slot_value(slot, record) for record in records]
    if has_dict(kind):
        dicts = list(map(own_dict, records))
        for name in dict.fromkeys(chain.from_iterable(dicts)):
            cached = name == "__orig_class__" or isinstance(getattr(kind, name, None), functools.cached_property)
            if name not in declared and not cached:
                extras[name] = [(each[name],) if name in each else () for each in dicts]
    if _ATTRS_HASH in extras:
        extras[_ATTRS_HASH] = [(None,)] * len(records)
    return extras


def _slot_value(slot: MemberDescriptorType, record: Any) -> tuple[Any, ...]:
    try:
        return (slot.__get__(record),)
    except AttributeError:
        return ()


def build(
    kind: type, path: str, count: int, columns: Attributes, derived: list[str], copy: Callable[[list[Any]], list[Any]]
) -> list[Any]:
    """Make `count` records from their fields. `__post_init__` runs only if it must, and then on copies."""
    fields = fields_of(kind) or ()
    for field in fields:
        if field.name not in columns:
            if field.default is None and field.init is None and is_derived(kind, field.name):
                derived = [*derived, field.name]
            else:
                columns[field.name] = [default_of(field, path) for _ in range(count)]
    if issubclass(kind, tuple):
        return [tuple.__new__(kind, [columns[field.name][row] for field in fields]) for row in range(count)]
    post_init = _post_init_of(kind)
    if issubclass(kind, msgspec.Struct):  # Only its constructor can make one.
        given = {name: copy(column) for name, column in columns.items()} if post_init else columns
        records = [kind(**{name: column[row] for name, column in given.items()}) for row in range(count)]
    else:
        records = blanks(kind, count)
        if derived and post_init:
            _assign(kind, records, {name: copy(column) for name, column in columns.items()})
            apply_each(post_init, records)
    _assign(kind, records, columns)
    return records


def default_of(field: Field, path: str) -> Any:
    if field.default is None:
        raise SnapshotError(
            f"cannot load: the save has no {path}.{field.name}. Give that field a default that needs no instance."
        )
    return field.default()


def _assign(kind: type, records: list[Any], columns: Attributes) -> None:
    for name, column in columns.items():
        slot = getattr(kind, name, None)
        if type(slot) is MemberDescriptorType:
            write_attribute(kind, records, slot, column)
        else:
            with contextlib.suppress(AttributeError):  # A read-only property gets its value from the extras.
                apply_each(object.__setattr__, records, repeat(name), column)


def assign_extras(kind: type, records: list[Any], extras: Attributes) -> None:
    slots = {slot.__name__: slot for slot in slots_of(kind)}
    for name, column in extras.items():
        for record, found in zip(records, column, strict=True):
            for value in found[:1]:
                if name in slots:
                    slots[name].__set__(record, value)
                elif has_dict(kind):
                    own_dict(record)[name] = value
