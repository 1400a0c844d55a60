"""Comparing the values of many entities at once, with the result that Python gives for each as it is shown."""

import operator
from collections.abc import Iterable
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debugserver.inspection.query.arrays import compare_numbers
from debugserver.inspection.query.columns import Cells
from debugserver.inspection.query.objects import (
    CONTAINERS,
    MEMBERSHIPS,
    OPERATORS,
    ORDERINGS,
    Comparer,
    holds,
    is_short_and_plain,
)
from debugserver.inspection.query.syntax import Constant
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from tecs.introspect import PLAIN_TYPES

Mask = bool | NDArray[np.bool_]
"""Which rows match: one answer for all of them, or one each."""
Side = Cells | Constant

_ARITHMETIC = ORDERINGS | {"==", "!="}
_LARGEST_SMALL = 32
_NUMBERS = (int, float, bool)
_NUMERIC: dict[type, tuple[type, ...]] = {Cells: (np.ndarray,), Constant: _NUMBERS}


def compare(comparer: Comparer, left: Side, symbol: str, right: Side) -> Mask:
    """Compare row by row. A row where either side has no value does not match."""
    if isinstance(left, Constant) and isinstance(right, Constant):
        return comparer.holds(left.value, symbol, right.value)
    a: Any = left.value if isinstance(left, Constant) else left.values
    b: Any = right.value if isinstance(right, Constant) else right.values
    mask: Mask
    if symbol in _ARITHMETIC and type(a) in _NUMERIC[type(left)] and type(b) in _NUMERIC[type(right)]:
        mask = compare_numbers(a, OPERATORS[symbol], b)
    elif symbol in MEMBERSHIPS and type(a) in PLAIN_TYPES and isinstance(right, Cells) and _are_small(b):
        mask = _one_by_one(left, symbol, right)
    elif not (_is_plain(left) and _is_plain(right)):
        mask = _once_each(comparer, left, symbol, right)
    elif type(a) is np.ndarray and isinstance(right, Constant):
        mask = _numbers_with_other(a, symbol, b)
    else:
        mask = _one_by_one(left, symbol, right)
    for side in (left, right):
        if isinstance(side, Cells) and side.present is not None:
            mask = mask & side.present
    return mask


def truth(comparer: Comparer, side: Side) -> Mask:
    """The rows whose value Python counts as true."""
    if isinstance(side, Constant):
        return comparer.is_true(side.value)
    if isinstance(side.values, np.ndarray):
        mask = side.values.astype(np.bool_)
    else:
        mask = _to_mask(map(bool if side.is_plain else comparer.is_true, paced(side.values)))
    return mask if side.present is None else mask & side.present


def _is_plain(side: Side) -> bool:
    """Whether Python's own operators may have it. A resource's value is a constant too."""
    if isinstance(side, Cells):
        return side.is_plain
    return type(side.value) in PLAIN_TYPES or (type(side.value) is list and is_short_and_plain(side.value))


def _are_small(values: Any) -> bool:
    """Whether each is a built-in container of a few plain values, where looking for shared ones would not pay."""
    return (
        CONTAINERS.issuperset(map(type, paced(values)))
        and max(map(len, paced(values)), default=0) <= _LARGEST_SMALL
        and PLAIN_TYPES.issuperset(map(type, paced(chain.from_iterable(values))))
    )


def _numbers_with_other(column: NDArray[Any], symbol: str, other: Any) -> Mask:
    if symbol in MEMBERSHIPS and isinstance(other, list):
        found = np.zeros(len(column), np.bool_)
        for item in other:
            yield_to_game()
            if type(item) in _NUMBERS:
                found |= compare_numbers(column, operator.eq, item)
        return found if symbol == "in" else ~found
    if column.dtype == np.bool_ and isinstance(other, bool) and symbol in ("is", "is not"):
        return column == (other if symbol == "is" else not other)  # type: ignore[no-any-return]
    # Every number gives the same answer here, as in `x is None` and `x == "a"`.
    return holds(0, symbol, other)


def _one_by_one(left: Side, symbol: str, right: Side) -> Mask:
    try:
        if symbol in MEMBERSHIPS:
            found = _to_mask(map(operator.contains, _each(right), _each(left)))
            return found if symbol == "in" else ~found
        return _to_mask(map(OPERATORS[symbol], _each(left), _each(right)))
    except TypeError:
        return _to_mask(map(holds, _each(left), repeat(symbol), _each(right)))


def _once_each(comparer: Comparer, left: Side, symbol: str, right: Side) -> Mask:
    """Rows that share their objects, or an enum's members, share the answer."""
    if isinstance(left, Constant) or isinstance(right, Constant):
        values = (right if isinstance(left, Constant) else left).tolist()  # type: ignore[union-attr]
        distinct = {id(value): value for value in paced(values)}
        sides = (repeat(side.value) if isinstance(side, Constant) else distinct.values() for side in (left, right))
        known = dict(zip(paced(distinct), map(comparer.holds, next(sides), repeat(symbol), next(sides)), strict=False))
        return _to_mask(map(known.__getitem__, map(id, paced(values))))
    answers: dict[int, bool] = {}
    found = bytearray()
    for a, b in zip(_each(left), _each(right), strict=False):
        key = id(a) << 64 | id(b)
        if key not in answers:
            answers[key] = comparer.holds(a, symbol, b)
        found.append(answers[key])
    return np.frombuffer(found, np.bool_)


def _each(side: Side) -> Iterable[Any]:
    return repeat(side.value) if isinstance(side, Constant) else paced(side.tolist())


def _to_mask(answers: Iterable[bool]) -> NDArray[np.bool_]:
    # Twice as fast as np.fromiter.
    return np.frombuffer(bytearray(answers), np.bool_)
