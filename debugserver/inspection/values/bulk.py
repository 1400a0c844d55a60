"""Converting the items of a long list together, so that setting it does not hold up the game.

Items that are alike form a *group*. Its first is converted in full, and shows what the others become: their parts
are then converted a column at a time.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import repeat
from types import NoneType
from typing import Any

import numpy as np

from debugserver.inspection.values.hints import Entity, class_of, input_hint, item_hint, options
from debugserver.inspection.values.scalars import as_exact_number
from debugserver.inspection.values.showing import LARGEST_EXACT_INT
from debugserver.inspection.values.steps import getter
from tecs.introspect import MISSING, PLAIN_TYPES, Kind, Model, Models, Untyped

Convert = Callable[[Any, Any, str, Any], Any]
"""Converts one item, given its hint, its path and the current value."""

_BUILT_IN = (list, tuple, set, frozenset)
_MADE_FROM_WORDS = (Kind.SCALAR, Kind.NUMBER, Kind.ENUM, Kind.CODED)


def in_bulk(models: Models, convert: Convert, data: list[Any], hint: Any, currents: list[Any]) -> list[Any]:
    """What `convert` gives for each item. It raises anything at all if one does not fit."""
    kinds, choices = set(map(type, data)), [int if option is Entity else option for option in options(hint)]
    if kinds <= PLAIN_TYPES:
        is_free = Any in choices and hint is not Untyped and not _may_keep_type(models, set(map(type, currents)))
        if is_free or all(kind in choices for kind in kinds):
            return data
    groups = defaultdict(list)
    for index, (item, current) in enumerate(zip(data, currents, strict=True)):
        cls = type(item)
        groups[len(item) if cls is list else tuple(item) if cls is dict else cls, type(current)].append(index)
    values: list[Any] = [None] * len(data)
    for indexes in groups.values():
        items, olds = [data[index] for index in indexes], [currents[index] for index in indexes]
        for index, value in zip(indexes, _group(models, convert, items, hint, olds), strict=True):
            values[index] = value
    return values


def _may_keep_type(models: Models, classes: set[type]) -> bool:
    """Whether a number or a word may stand for an instance of one of these, as it does for an enum's member."""
    return any(models.of(cls).kind in _MADE_FROM_WORDS for cls in classes - PLAIN_TYPES)


def _group(models: Models, convert: Convert, data: list[Any], hint: Any, currents: list[Any]) -> list[Any]:
    first, rest, olds = convert(data[0], hint, "", currents[0]), data[1:], currents[1:]
    model, choices = models.of(type(first)), [option for option in options(hint) if option is not NoneType]
    choices = [model.cls] if model.cls in choices and PLAIN_TYPES.issuperset(map(class_of, choices)) else choices
    made = None
    # A field that may hold anything keeps its type item by item, so a first that did not says nothing of the rest.
    is_telling = choices != [Any] or type(currents[0]) in (model.cls, type(MISSING), *PLAIN_TYPES)
    if rest and len(choices) == 1 and is_telling:
        if type(data[0]) in (list, dict) and model.kind is not Kind.NUMBER:
            made = _composites(models, convert, first, rest, choices[0], olds)
        else:
            made = _simples(model, rest, choices[0])
    if made is None and model.kind in (Kind.SCALAR, Kind.ENUM) and type(data[0]) in (int, str, bool, NoneType):
        distinct = {item: convert(item, hint, "", currents[0]) for item in dict.fromkeys(rest)}
        made = [distinct[item] for item in rest]
    return [first, *(map(convert, rest, repeat(hint), repeat(""), olds) if made is None else made)]


def _simples(model: Model, data: list[Any], option: Any) -> list[Any] | None:
    """Numbers and text whose class has been seen to suit the field. None where their values must be looked at."""
    if model.kind is Kind.NUMBER:
        return [as_exact_number(item, model.cls) for item in data]
    if model.kind is not Kind.SCALAR or model.cls is NoneType or option not in (Any, model.cls):
        return None
    if model.cls is float and type(data[0]) is int and max(map(abs, data)) > LARGEST_EXACT_INT:
        return None
    with np.errstate(over="raise"):
        return list(map(model.cls, data))


def _composites(
    models: Models, convert: Convert, first: Any, data: list[Any], hint: Any, currents: list[Any]
) -> list[Any] | None:
    model, shape = models.of(type(first)), data[0]
    steps: list[Any] = list(shape) if type(shape) is dict else list(model.positions or range(len(shape)))
    is_dict = model.cls is dict and list(first) == steps
    if len(steps) > len(data) or not (model.kind is Kind.RECORD or model.cls in _BUILT_IN or is_dict):
        return None
    columns = []
    for step, column in zip(
        steps, zip(*(map(dict.values, data) if type(shape) is dict else data), strict=True), strict=True
    ):
        part = input_hint(model, step) if model.kind is Kind.RECORD else item_hint(hint, step)
        olds = list(map(getter(models, type(currents[0]), step), currents))
        columns.append(in_bulk(models, convert, list(column), part, olds))
    rows = zip(*columns, strict=True) if steps else repeat((), len(data))
    if model.cls in _BUILT_IN:
        return list(map(model.cls, rows))
    named = [dict(zip(steps, row, strict=True)) for row in rows]
    return named if is_dict else list(map(model.make, named, repeat(MISSING) if model.is_closed else currents))
