"""The walk that finds where two values differ.

A *pair* is a part of the old value and the part in the same place in the new. A small value is compared by
itself. The walks through large ones share their work, so that a pair which many of them reach is compared once,
and what differs in it is found by the first. There, a place that has *moved* to another record, one that the old
value had too, is one difference: comparing a tile with its neighbour would find the whole map changed.
"""

import re
import sys
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, partial
from itertools import compress
from operator import is_not, itemgetter
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debugserver.inspection.diff.outlines import Fields, Keyed, SetOutline, are_flat, columns_of, outline
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.foreign import describe
from debugserver.inspection.values.keys import entries
from tecs.introspect import MISSING, PLAIN_TYPES, Kind, Models

MOST_LISTED = 100
"""The most differences listed for one value. One more then stands for the rest."""
_SMALL = 200
"""In parts. A pair that has moved, or that a large walk has entered, counts for a quarter of it."""
_ITEMS_AT_ONCE = 5_000
_ADDRESS = re.compile(r" at 0x\w+")

Trail = tuple["Trail", Any, int] | str
"""A path as a chain of steps back to its name, each with its position: cheap to extend however deep it goes."""
Found = tuple[Trail, Any, Any]
_Part = tuple[Any, int, Any, Any]
"""A step, its position, and the pair that it leads to."""
WHOLE = object()
"""The step of a part that has no path of its own, as a set's member has none."""


class BaselineComparison:
    """Compares baselines."""

    def __init__(self, models: Models, earlier: Callable[[int], Any] = lambda key: None) -> None:
        """`earlier` gives the old side's form of a record on the new side, by its id, or None."""
        self._models = models
        self._earlier = earlier
        # Each holds its pairs, so that no other objects can take their ids.
        self._entered: dict[tuple[int, int], object] = {}
        self._settled: dict[tuple[int, int], object] = {}
        self._answers: dict[tuple[int, int], tuple[list[Found], object]] = {}
        self._signatures: dict[tuple[int, int], tuple[Hashable, object]] = {}

    def find(self, old: Any, new: Any) -> list[Found]:
        """The innermost places that differ, in order, up to one more than is listed. Trails start from ""."""
        key = id(old), id(new)
        if key not in self._answers:
            seen: dict[tuple[int, int], object] = {}
            found = self._walk(old, new, seen)
            if found is None:
                found = self._walk(old, new, self._entered) or []
            elif not found:
                self._settled |= seen
            self._answers[key] = sorted(found, key=lambda each: _positions(each[0])), (old, new)
        return self._answers[key][0]

    def _walk(self, old: Any, new: Any, seen: dict[tuple[int, int], object]) -> list[Found] | None:
        """Nearest first, for the shortest paths. None if the value is large, and `seen` is not the shared one."""
        is_shared, size = seen is self._entered, 0
        found: list[Found] = []
        pending: deque[Found] = deque([("", old, new)])
        while pending and len(found) <= MOST_LISTED:
            trail, old, new = pending.popleft()
            if type(old) in PLAIN_TYPES and type(new) in PLAIN_TYPES:
                if not same_scalar(old, new):
                    found.append((trail, old, new))
                continue
            key = id(old), id(new)
            if (old is new and not self._may_differ(old)) or key in self._settled or (trail and key in seen):
                continue
            same = self.moved_from(old, new)
            if is_shared and same is not None:
                found.append((trail, old, new))
                if (id(same), id(new)) not in seen and not self._is_compared_elsewhere(same, new):
                    pending.appendleft((trail, same, new))
                continue
            if is_shared and trail and self._is_compared_elsewhere(old, new):
                continue
            yield_to_game()
            seen[key] = old, new
            before, after = self._outlines(old, new)
            size += _SMALL // 4 * (key in self._entered or same is not None) + _size(before)
            if size > _SMALL and not is_shared:
                return None
            parts = self._parts(before, after)
            if parts is not None:
                pending += (((trail, step, position), a, b) for step, position, a, b in parts)
            elif not self._same_whole(before, after):
                found.append((trail, old, new))
            if parts is None and _size(before) <= _SMALL:
                del seen[key]  # A leaf, such as an enum member, differs in each place that it is in.
        return found

    def moved_from(self, old: Any, new: Any) -> Any:
        """If `new` is a record that was somewhere else on the old side, what it was there."""
        record = _original(new)
        same = self._earlier(id(record)) if self._models.of(type(record)).kind is Kind.RECORD else None
        return None if same is old else same

    def _outlines(self, old: Any, new: Any) -> tuple[Any, Any]:
        return self._outline(old, 0), self._outline(new, 1)

    def _outline(self, value: Any, side: int) -> Any:
        return list(value) if type(value) is tuple else value

    def _may_differ(self, value: Any) -> bool:
        """Whether an object that is on both sides may read differently on each."""
        return False

    def _is_compared_elsewhere(self, old: Any, new: Any) -> bool:
        return False

    def _unsettled(self, old: list[Any], new: list[Any]) -> Iterable[int]:
        """The places where two lists of one length may differ."""
        return compress(range(len(old)), map(is_not, old, new))

    def _parts(self, old: Any, new: Any) -> Iterable[_Part] | None:
        """The parts of two outlines side by side, or None if they are better compared whole."""
        cls = type(old)
        if {cls, type(new)} == {dict, Keyed}:
            old, new = (entries(self._models, each) if type(each) is Keyed else each for each in (old, new))
        elif cls is not type(new):
            return None
        if cls is Fields and type(old.original) is not type(new.original):
            return None
        if cls in (dict, Keyed, Fields):
            apart = {*old.apart, *new.apart} if cls is Fields else ()
            if not apart and list(old) == list(new):
                return self._side_by_side(list(old), list(old.values()), list(new.values()))
            keys = [key for key in {**old, **new} if key not in apart or (key in old) != (key in new)]
            return self._side_by_side(keys, *([each.get(key, MISSING) for key in keys] for each in (old, new)))
        # A short list that grew reads best whole. In a long one, the change would be beyond the cut.
        if cls is list and (len(old) == len(new) or min(len(old), len(new)) > MOST_LISTED):
            size = max(len(old), len(new))
            return self._side_by_side(range(size), *(each + [MISSING] * (size - len(each)) for each in (old, new)))
        if cls is np.ndarray and (old.shape, old.dtype) == (new.shape, new.dtype):
            return _unequal_elements(old, new)
        return self._members(old, new) if cls is SetOutline else None

    def _side_by_side(self, steps: Sequence[Any], old: list[Any], new: list[Any]) -> Iterable[_Part]:
        for start in range(0, len(old), _ITEMS_AT_ONCE):
            yield_to_game()
            for at in self._unsettled(old[start : start + _ITEMS_AT_ONCE], new[start : start + _ITEMS_AT_ONCE]):
                yield steps[start + at], start + at, old[start + at], new[start + at]

    def _members(self, old: SetOutline, new: SetOutline) -> Iterable[_Part] | None:
        if are_flat(old) and are_flat(new):
            before, after = set(old), set(new)
            if before != after and min(len(old), len(new)) <= MOST_LISTED:
                return None
            return _gone_and_come(*(sorted(each, key=repr) for each in (before - after, after - before)))
        partners: dict[Any, Any] = {id(_original(each)): each for each in old}
        if partners.keys() == {id(_original(each)) for each in new}:
            return [(at, at, partners[id(_original(each))], each) for at, each in enumerate(new)]
        # Copies of objects can be told apart only by what they hold.
        signed = [
            [(self._signature(each, side, 2), each) for each in members] for side, members in enumerate((old, new))
        ]
        counts = [Counter(map(itemgetter(0), each)) for each in signed]
        gone, come = ([each for sign, each in signed[side] if sign not in counts[1 - side]] for side in (0, 1))
        if counts[0] != counts[1] and (min(len(old), len(new)) <= MOST_LISTED or not (gone or come)):
            return None
        partners = {sign: each for sign, each in signed[0] if counts[0][sign] == counts[1][sign] == 1}
        stayed = [(at, at, partners[sign], each) for at, (sign, each) in enumerate(signed[1]) if sign in partners]
        return _gone_and_come(gone, come) + stayed

    def _signature(self, value: Any, side: int, depth: int) -> Hashable:
        if type(value) in PLAIN_TYPES:
            return value if value == value else MISSING
        key = id(value), 2 * depth + side
        if key not in self._signatures:
            yield_to_game()
            self._signatures[key] = self._sign(self._outline(value, side), side, depth), value
        return self._signatures[key][0]

    def _sign(self, level: Any, side: int, depth: int) -> Hashable:
        if type(level) in PLAIN_TYPES:
            return self._signature(level, side, 0)
        if type(level) in (Fields, list) and depth and len(level) <= _SMALL:
            parts = level.items() if type(level) is Fields else enumerate(level)
            return id(type(_original(level))), frozenset(
                (step, self._signature(part, side, depth - 1)) for step, part in parts
            )
        return len(level) if isinstance(level, list | dict | np.ndarray) else _text(level)

    def _same_whole(self, old: Any, new: Any) -> bool:
        cls = type(old)
        if cls in PLAIN_TYPES and type(new) in PLAIN_TYPES:
            return same_scalar(old, new)
        if old is new or (Fields in (cls, type(new)) and _original(old) is _original(new)):
            return True
        if self._models.of(cls).is_pointer and self._models.of(type(new)).is_pointer:
            return True  # Each copy of its holder has its own.
        if cls is not type(new) or cls in (list, Fields, SetOutline, np.ndarray, FunctionType):
            return False
        if cls in (bytes, bytearray):
            return bool(old == new)
        # A date, or a copy of an iterator, is its text. A Surface is itself, and another of the same size is a change.
        model, package = self._models.of(cls), str(cls.__module__).partition(".")[0]
        is_text = package == "numpy" or package in sys.stdlib_module_names or model.is_copied
        return is_text and model.kind is not Kind.RECORD and _text(old) == _text(new)


class DirectComparison(BaselineComparison):
    """Compares the values of two worlds as they are, with no baselines."""

    def __init__(self, old: Models, new: Models, is_compared_elsewhere: Callable[[Any, Any], bool]) -> None:
        counterparts = cache(partial(old.counterparts, new))
        super().__init__(new, lambda key: counterparts().get(key))
        self._sides = old, new
        self._elsewhere = is_compared_elsewhere

    def _outline(self, value: Any, side: int) -> Any:
        return outline(self._sides[side], value)

    def _may_differ(self, value: Any) -> bool:
        model = self._sides[0].of(type(value))
        return id(value) in model.noted or (model.base is tuple and not are_flat(list(tuple.__iter__(value))))

    def _is_compared_elsewhere(self, old: Any, new: Any) -> bool:
        return self._elsewhere(old, new)

    def _unsettled(self, old: list[Any], new: list[Any], depth: int = 2) -> Iterable[int]:
        if are_flat(old) and are_flat(new):
            return super()._unsettled(old, new)
        if depth and len(old) > 8 and type(old[0]) is type(new[0]):
            before = columns_of(self._sides[0], old)
            after = before and columns_of(self._sides[1], new)
            if before and after and before.keys() == after.keys():
                return sorted({at for name in before for at in self._unsettled(before[name], after[name], depth - 1)})
        return [at for at, (a, b) in enumerate(zip(old, new, strict=True)) if a is not b or type(a) not in PLAIN_TYPES]


def same_scalar(old: Any, new: Any) -> bool:
    """A NaN that stays NaN is no change, and neither is 3 becoming 3.0. 1 becoming True is one."""
    if old == new:
        return (type(old) is bool) == (type(new) is bool)
    return bool(old != old and new != new)


def unequal_items(old: NDArray[Any], new: NDArray[Any]) -> NDArray[np.bool_]:
    """Where two arrays of one shape and type differ."""
    unequal: NDArray[np.bool_] = (old != new) & ((old == old) | (new == new))
    return unequal


def _unequal_elements(old: NDArray[Any], new: NDArray[Any]) -> Iterable[_Part]:
    rows, found = max(1, 200 * _ITEMS_AT_ONCE * len(old) // max(1, old.size)), 0
    for start in range(0, len(old), rows):
        yield_to_game()
        unequal = unequal_items(old[start : start + rows], new[start : start + rows])
        for at in np.flatnonzero(unequal)[: MOST_LISTED + 1 - found].tolist():
            first, *rest = map(int, np.unravel_index(at, unequal.shape))
            place, found = ArrayIndex((start + first, *rest)), found + 1
            yield place, found, _element(old[place]), _element(new[place])


def _element(value: Any) -> Any:
    """The baseline of an array's element."""
    if type(value) is np.void and value.dtype.names:
        return Keyed({name: _element(value[name]) for name in value.dtype.names})
    return value if type(value) is np.ndarray or value.dtype.kind == "f" else value.item()


class ArrayIndex(tuple[int, ...]):
    """The steps to an element of an array."""


def _gone_and_come(gone: list[Any], come: list[Any]) -> list[_Part]:
    return [(WHOLE, 0, each, MISSING) for each in gone] + [(WHOLE, 0, MISSING, each) for each in come]


def _size(level: Any) -> int:
    return level.size // _SMALL if type(level) is np.ndarray else len(level) if isinstance(level, list | dict) else 0


def _original(level: Any) -> Any:
    """A baseline holds a record that it did not enter as that record itself."""
    return level.original if type(level) is Fields else level


def _text(value: Any) -> str:
    return _ADDRESS.sub("", describe(value))


def _positions(trail: Trail) -> list[int]:
    positions = []
    while not isinstance(trail, str):
        trail, _, position = trail
        positions.append(position)
    return positions[::-1]
