"""Comparing arrays of numbers with NumPy, where its answer is the one that the numbers as shown would give."""

from collections.abc import Callable, Iterator
from operator import eq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debugserver.inspection.query.columns import as_shown, is_narrow
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.showing import LARGEST_EXACT_INT

_ITEMS_AT_ONCE = 1 << 18


def is_numeric_array(value: object) -> bool:
    return issubclass(type(value), np.ndarray) and np.asarray(value).dtype.kind in "biuf"


def are_comparable(a: Any, b: Any) -> bool:
    """Whether `are_equal` can take two arrays: of any numbers, or of one type that holds no objects."""
    first, second = np.asarray(a).dtype, np.asarray(b).dtype
    return {first.kind, second.kind} <= set("biuf") or (first == second and not first.hasobject)


def compare_numbers(a: Any, operator: Callable[[Any, Any], Any], b: Any) -> NDArray[np.bool_]:
    """Compare a flat array with a number, or with another of its length. Either may come first."""
    if not (_are_alike(a, b) or _are_alike(b, a)):
        a, b = _widened(a, b), _widened(b, a)
        if _is_float(a) != _is_float(b) and not (_fits_a_float(a) and _fits_a_float(b)):
            pairs = zip(*(side.tolist() for side in np.broadcast_arrays(_exact(a), _exact(b))), strict=True)
            return np.array([operator(x, y) for x, y in paced(pairs)], np.bool_)
    return operator(a, b)  # type: ignore[no-any-return]


def are_equal(a: Any, b: Any) -> bool:
    """Whether two arrays have one shape and equal items. As ever, NaN equals nothing."""
    a, b = np.asarray(a), np.asarray(b)
    return a.shape == b.shape and all(compare_numbers(x, eq, y).all() for x, y in zip(_flat(a), _flat(b), strict=True))


def has_item(array: Any, number: float) -> bool:
    return any(compare_numbers(chunk, eq, number).any() for chunk in _flat(np.asarray(array)))


def _flat(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """An array's items in order, a chunk at a time."""
    flat: Any = array.reshape(-1) if array.flags.c_contiguous or array.size <= _ITEMS_AT_ONCE else array.flat
    for start in range(0, array.size, _ITEMS_AT_ONCE):
        yield_to_game()
        yield flat[start : start + _ITEMS_AT_ONCE]


def _are_alike(column: Any, other: Any) -> bool:
    """Whether NumPy compares the two exactly as they are."""
    if type(column) is not np.ndarray:
        return False
    if type(other) is np.ndarray:
        return bool(column.dtype == other.dtype)
    if column.dtype.char == "d":
        return type(other) is float or (type(other) is int and abs(other) <= LARGEST_EXACT_INT)
    return column.dtype.kind in "iu" and type(other) is int


def _widened(numbers: Any, other: Any) -> Any:
    """NumPy would round a constant to a float32 column's precision, and has no room in a bool for 2**70."""
    if not isinstance(numbers, np.ndarray) or numbers.dtype.kind not in "fb":
        return numbers
    wide = numbers.astype(np.float64 if numbers.dtype.kind == "f" else np.int8, copy=False)
    if is_narrow(numbers) and _is_float(other):
        # Being shown with fewer digits changes an answer only where the other number rounds to this one.
        with np.errstate(all="ignore"):
            is_near = (np.asarray(other).astype(numbers.dtype) == numbers) & (wide != other)
        if is_near.any():
            wide[is_near] = as_shown(numbers[is_near])
    return wide


def _exact(numbers: Any) -> NDArray[Any]:
    return numbers if isinstance(numbers, np.ndarray) else np.array(numbers, object)


def _is_float(numbers: Any) -> bool:
    return numbers.dtype.kind == "f" if isinstance(numbers, np.ndarray) else isinstance(numbers, float)


def _fits_a_float(numbers: Any) -> bool:
    if _is_float(numbers):
        return True
    low, high = (numbers.min(), numbers.max()) if isinstance(numbers, np.ndarray) else (numbers, numbers)
    return bool(low >= -LARGEST_EXACT_INT and high <= LARGEST_EXACT_INT)
