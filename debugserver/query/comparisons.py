"""Comparing the values of many entities at once, with the result that Python gives for each.

Where Python would raise, as for `None < 3`, the comparison is false.
"""

import operator
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from debugserver.query.columns import Cells
from debugserver.query.syntax import Constant
from debugserver.values.shapes import LARGEST_EXACT_INT

Mask = bool | NDArray[np.bool_]
"""Which rows match: one answer for all of them, or one each."""

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda item, container: item in container,
    "not in": lambda item, container: item not in container,
    "is": operator.is_,
    "is not": operator.is_not,
}
ORDERINGS = frozenset({"<", "<=", ">", ">="})
MEMBERSHIPS = frozenset({"in", "not in"})
_ARITHMETIC = ORDERINGS | {"==", "!="}


def compare(left: Cells | Constant, symbol: str, right: Cells | Constant) -> Mask:
    """Compare row by row. A row where either side has no value does not match."""
    if isinstance(left, Constant) and isinstance(right, Constant):
        return holds(left.value, symbol, right.value)
    mask = _vectorised(left, symbol, right)
    if mask is None:
        mask = _one_by_one(left, symbol, right)
    for side in (left, right):
        if isinstance(side, Cells) and side.present is not None:
            mask = mask & side.present
    return mask


def holds(left: object, symbol: str, right: object) -> bool:
    try:
        return bool(OPERATORS[symbol](left, right))
    except TypeError:
        return False


def truth(cells: Cells) -> Mask:
    """The rows whose value Python counts as true."""
    if isinstance(cells.values, np.ndarray):
        return cells.values.astype(np.bool_)
    mask = _to_mask(map(bool, cells.values))
    return mask if cells.present is None else mask & cells.present


def _vectorised(left: Cells | Constant, symbol: str, right: Cells | Constant) -> Mask | None:
    """NumPy's answer, or None if a side is neither an array of numbers nor a constant."""
    a: Any = left.value if isinstance(left, Constant) else left.values
    b: Any = right.value if isinstance(right, Constant) else right.values
    if symbol in _ARITHMETIC and _are_alike(a, b):  # The usual case, and breakpoints meet it after every system.
        return cast("Mask", OPERATORS[symbol](a, b))
    if any(isinstance(side, Cells) and isinstance(side.values, list) for side in (left, right)):
        return None
    if symbol in MEMBERSHIPS and isinstance(b, list):
        found = np.zeros(len(a), np.bool_)
        for item in b:
            found |= compare(left, "==", Constant(item))
        return found if symbol == "in" else ~found
    if symbol in _ARITHMETIC and all(isinstance(each, np.ndarray | int | float) for each in (a, b)):
        a, b = _widened(a), _widened(b)
        if _is_float(a) == _is_float(b) or (_fits_a_float(a) and _fits_a_float(b)):
            return cast("Mask", OPERATORS[symbol](a, b))
        return None
    column, other = (a, b) if isinstance(a, np.ndarray) else (b, a)
    if column.dtype == np.bool_ and isinstance(other, bool) and symbol in ("is", "is not"):
        return compare(left, "==" if symbol == "is" else "!=", right)
    # Every number gives the same answer here, as in `x is None` and `x == "a"`.
    return holds(0, symbol, b) if column is a and not isinstance(b, np.ndarray) else holds(other, symbol, 0)


def _are_alike(column: Any, other: Any) -> bool:
    """Whether NumPy compares the two exactly as they are."""
    if type(column) is not np.ndarray:
        return False
    if type(other) is np.ndarray:
        return bool(column.dtype == other.dtype)
    if column.dtype.char == "d":
        return type(other) is float or (type(other) is int and abs(other) <= LARGEST_EXACT_INT)
    return column.dtype.kind in "iu" and type(other) is int


def _widened(numbers: Any) -> Any:
    """NumPy would round a constant to a float32 column's precision, and has no room in a bool for 2**70."""
    if isinstance(numbers, np.ndarray) and numbers.dtype.kind in "fb":
        return numbers.astype(np.float64 if numbers.dtype.kind == "f" else np.int8, copy=False)
    return numbers


def _is_float(numbers: Any) -> bool:
    return numbers.dtype.kind == "f" if isinstance(numbers, np.ndarray) else isinstance(numbers, float)


def _fits_a_float(numbers: Any) -> bool:
    if _is_float(numbers):
        return True
    low, high = (numbers.min(), numbers.max()) if isinstance(numbers, np.ndarray) else (numbers, numbers)
    return bool(low >= -LARGEST_EXACT_INT and high <= LARGEST_EXACT_INT)


def _one_by_one(left: Cells | Constant, symbol: str, right: Cells | Constant) -> Mask:
    lefts, rights = (repeat(side.value) if isinstance(side, Constant) else side.tolist() for side in (left, right))
    try:
        if symbol in MEMBERSHIPS:
            found = _to_mask(map(operator.contains, rights, lefts))
            return found if symbol == "in" else ~found
        return _to_mask(map(OPERATORS[symbol], lefts, rights))
    except TypeError:
        return _to_mask(map(holds, lefts, repeat(symbol), rights))


def _to_mask(answers: Iterable[bool]) -> NDArray[np.bool_]:
    # Twice as fast as np.fromiter.
    return np.frombuffer(bytearray(answers), np.bool_)
