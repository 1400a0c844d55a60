"""An *outline* is one level of a value, never cut: what it would be shown as, with its parts left as they are.

It is a scalar, a list, a dict, an array, an opaque object or one of the classes here. No code of the game runs,
except a codec's `encode` and the properties that it has named as safe.
"""

from collections.abc import Collection
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from debugserver.inspection.values.keys import MAX_ITEMS, entries
from tecs.introspect import PLAIN_TYPES, Kind, Model, Models


class Fields(dict[str, Any]):
    """The outline of a record. Comparisons pass over the fields named in `apart`."""

    __slots__ = ("apart", "original")
    apart: Collection[str]
    original: Any


class Keyed(dict[Any, Any]):
    """The outline of a mapping whose keys are safe to hash, and unlike in text. Any other's has their text as keys."""

    __slots__ = ()


class SetOutline(list[Any]):
    """The outline of a set."""

    __slots__ = ()


def outline(models: Models, value: Any) -> Any:
    if type(value) in PLAIN_TYPES:
        return value
    try:
        return outline_of(models, *models.open(value))
    except Exception as error:  # A codec failed, or another thread changed a container.
        return unreadable(error)


def unreadable(error: Exception) -> str:
    return f"<could not be read: {type(error).__name__}>"


def outline_of(models: Models, model: Model, opened: Any) -> Any:
    kind = model.kind
    if kind is Kind.RECORD:
        fields = Fields(model.fields(opened))
        fields.original, fields.apart = opened, ()
        return fields
    if kind is Kind.ARRAY and not opened.dtype.hasobject:
        return np.asarray(opened)
    if kind is Kind.SEQUENCE or kind is Kind.ARRAY:
        return list(model.items(opened))
    if kind is Kind.SET:
        members = SetOutline(model.items(opened))
        if len(members) <= MAX_ITEMS and ((kinds := set(map(type, members))) == {str} or kinds <= {int, float}):
            members.sort()
        return members
    if kind is Kind.MAPPING:
        keys = list(model.keys(opened))
        is_simple = len(set(map(type, keys))) <= 1 and are_flat(keys)
        return Keyed(model.pairs(opened)) if is_simple else entries(models, opened)
    return model.plain(opened) if kind is Kind.NUMBER else opened


def are_flat(values: Collection[Any]) -> bool:
    """Whether they are all plain values, or tuples of those: things that cannot change, and are safe to compare."""
    kinds = set(map(type, values))
    if tuple not in kinds:
        return kinds <= PLAIN_TYPES
    tuples = values if len(kinds) == 1 else [each for each in values if type(each) is tuple]
    return kinds - PLAIN_TYPES == {tuple} and PLAIN_TYPES.issuperset(map(type, chain.from_iterable(tuples)))


def columns_of(models: Models, records: list[Any]) -> dict[str, list[Any]] | None:
    """A column for each field, read with the loops in C; or None unless they are records with the same fields."""
    model = models.of(type(records[0]))
    if model.kind is not Kind.RECORD or len(set(map(type, records))) > 1:
        return None
    names = list(model.fields(records[0]))
    if not names or model.hints.keys() - names or model.float32_fields or not all(map(model.is_direct, names)):
        return None
    try:
        if model.cls.__dictoffset__:
            dicts = [each.__dict__ for each in records]
            sizes = set(map(len, dicts))
            if sizes == {len(names)} and dicts[0].keys() == set(names):
                return {name: [each[name] for each in dicts] for name in names}
            if sizes != {len(set().union(*dicts))}:
                return None
        return {name: list(map(attrgetter(name), records)) for name in names}
    except (AttributeError, KeyError):
        return None
