"""Comparing the game's objects as they are shown, with none of their own operators run.

A list, a tuple, an array and a vector are equal if their items are. An enum member equals its name and its
value. An object that is only named, such as a `Surface`, equals itself alone, unless it is one of the standard
library's values, such as a date.
"""

import datetime
import math
import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import chain, islice, repeat, zip_longest
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np

from debugserver.inspection.query.arrays import are_comparable, are_equal, has_item, is_numeric_array
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.keys import entries
from debugserver.inspection.values.showing import MAX_DEPTH
from debugserver.inspection.values.steps import INDEXED, opened
from tecs.introspect import MISSING, PLAIN_TYPES, Kind, Model, Models, class_attribute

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
SIMPLE = (Kind.SCALAR, Kind.ENUM, Kind.NUMBER)
CONTAINERS = frozenset({list, tuple, set, frozenset, dict})

_STANDARD_VALUES = frozenset(
    {bytes, bytearray, complex, range, UUID, datetime.date, datetime.time, datetime.datetime, datetime.timedelta}
)
_WRAPPED = ("sprites", "data")  # What a pygame Group, a UserList and a UserDict stand for.
_ANY_WORLDS = Models()
_MOST_NESTED_RECORDS = 3
_LONGEST_SCANNED = 1_000
_SHORTEST_INDEXED = 8
_LARGEST_EXPONENT = 400
_NARROW = (np.float16, np.float32)


def holds(left: object, symbol: str, right: object) -> bool:
    """Python's answer for built-in values. Where it would raise, as for `None < 3`, the comparison is false."""
    try:
        return bool(OPERATORS[symbol](left, right))
    except TypeError:
        return False


def is_short_and_plain(value: Any) -> bool:
    """Whether it is a built-in container that Python's own `in` can search quickly, and with no game code run."""
    return type(value) in CONTAINERS and len(value) <= _LONGEST_SCANNED and PLAIN_TYPES.issuperset(map(type, value))


def plain(models: Models, value: object) -> Any:
    """The None, bool, number or text that a value is shown as, or else `MISSING`.

    A Decimal or Fraction becomes the float that has the same digits, so that it equals the 0.1 of a filter.
    With no such float it is a Fraction.
    """
    if type(value) in PLAIN_TYPES:
        return value
    form = opened(models, value)
    model = models.of(type(form))
    if model.kind is not Kind.NUMBER:
        return form if model.kind is Kind.SCALAR else MISSING
    number = model.plain(form)
    if isinstance(number, Decimal) and not (number.is_finite() and abs(number.adjusted()) < _LARGEST_EXPONENT):
        return math.nan if number.is_nan() else float(number)
    numerator, denominator = number.as_integer_ratio()
    if denominator == 1:
        return numerator
    near = numerator / denominator if abs(numerator) < denominator << 53 else 0.0
    is_same = Decimal(repr(near)).as_integer_ratio() == (numerator, denominator)
    return near if is_same else Fraction(numerator, denominator)


class Comparer:
    """Compares values of one moment. It remembers its answers, so that a shared object is entered once."""

    def __init__(self, models: Models) -> None:
        self._models = models
        # Each entry holds its objects, so that their ids are not used again.
        self._equalities: dict[tuple[int, int, int], tuple[bool, object, object]] = {}
        self._unsettled: dict[tuple[int, int, int], bool] = {}
        """The pairs that are being compared, and whether each has been taken for equal meanwhile."""
        self._encoded: dict[int, tuple[object, Any]] = {}
        self._indexes: dict[int, tuple[object, set[Any], list[Any]]] = {}

    def holds(self, left: Any, symbol: str, right: Any) -> bool:
        if symbol in MEMBERSHIPS and type(left) in PLAIN_TYPES and is_short_and_plain(right):
            return (left in right) is (symbol == "in")
        (model, a), (other, b) = self._open(left), self._open(right)
        if a is MISSING or b is MISSING:
            return False
        if symbol in MEMBERSHIPS and other.kind not in SIMPLE:
            other, b = self._unwrapped(other, b)
            return other.kind is not Kind.OPAQUE and self._contains(other, b, a) is (symbol == "in")
        if model.kind in SIMPLE and other.kind in SIMPLE:
            return self._simple(model, a, symbol, other, b)
        if symbol in ORDERINGS and _is_standard(a) and _is_standard(b):
            return holds(a, symbol, b)
        if symbol in ORDERINGS:
            return self._ordered(self._as_list(model, a), symbol, self._as_list(other, b))
        if symbol in ("==", "!="):
            return self._equal(a, b) is (symbol == "==")
        return symbol == "is not"

    def is_true(self, value: Any) -> bool:
        model, form = self._unwrapped(*self._open(value))
        if model.kind in SIMPLE:
            return bool(plain(self._models, form))
        if model.kind in (Kind.RECORD, Kind.OPAQUE):
            return bool(form) if _is_standard(form) else form is not MISSING
        return model.length(form) > 0

    def _unwrapped(self, model: Model, value: Any) -> tuple[Model, Any]:
        """A record that acts as a container stands for the one that it holds."""
        if model.kind is Kind.RECORD and class_attribute(model.cls, "__contains__") is not MISSING:
            for name in _WRAPPED:
                inner, held = self._open(model.get(value, name))
                if inner.kind in (*INDEXED, Kind.SET, Kind.MAPPING):
                    return inner, held
        return model, value

    def _open(self, value: Any) -> tuple[Model, Any]:
        model = self._models.of(type(value))
        if model.kind is Kind.CODED or (model.kind is Kind.ARRAY and not np.asarray(value).ndim):
            if id(value) not in self._encoded:
                self._encoded[id(value)] = value, opened(self._models, value)
            value = self._encoded[id(value)][1]
            return self._models.of(type(value)), value
        return model, value

    def _simple(self, model: Model, a: Any, symbol: str, other: Model, b: Any) -> bool:
        x, y = plain(self._models, a), plain(self._models, b)
        if Kind.ENUM in (model.kind, other.kind) and symbol not in MEMBERSHIPS and None not in (x, y):
            if model.kind is other.kind and symbol not in ORDERINGS:
                return holds(x, symbol, y)
            if symbol in ORDERINGS or x != y:
                x, y = self._worth(model, a, other), self._worth(other, b, model)
        elif type(a) in _NARROW and y == float(a):  # It also equals the longer number that it is exactly.
            x = y
        return holds(x, symbol, y)

    def _worth(self, model: Model, value: Any, other: Model) -> Any:
        """What is compared where there is an enum: a member's value, also of one that is given by its name."""
        if other.kind is Kind.ENUM and type(value) is str and value in other.cls.__members__:  # type: ignore[attr-defined]
            model, value = other, other.cls.__members__[value]  # type: ignore[attr-defined]
        if model.kind is not Kind.ENUM:
            return plain(self._models, value)
        worth = plain(self._models, value._value_)
        return model.plain(value) if worth is MISSING else worth

    def _ordered(self, left: Iterable[Any] | None, symbol: str, right: Iterable[Any] | None) -> bool:
        if left is None or right is None:
            return False
        for a, b in paced(zip_longest(left, right, fillvalue=MISSING)):
            if a is MISSING or b is MISSING:
                return holds(a is not MISSING, symbol, b is not MISSING)
            if not self._equal(a, b):
                is_flat = all(self._open(each)[0].kind in SIMPLE for each in (a, b))
                return is_flat and self.holds(a, symbol, b)
        return symbol in ("<=", ">=")

    def _contains(self, model: Model, container: Any, item: Any) -> bool:
        simple: Any = plain(self._models, item) if self._models.of(type(item)).kind is not Kind.ENUM else MISSING
        if type(simple) in (int, float, bool) and is_numeric_array(container):
            return has_item(container, simple)
        index = self._indexes.get(id(container))
        if index is None:
            index = (container, *_split(self._candidates(model, container)))
            if model.length(container) > _SHORTEST_INDEXED:
                self._indexes[id(container)] = index
        _, inert, others = index
        key = _inert(item) if simple is MISSING else simple
        if key is not MISSING and key in inert:
            return True
        return any(self._equal(each, item) for each in paced(chain(others, inert if key is MISSING else ())))

    def _candidates(self, model: Model, container: Any) -> Iterable[Any]:
        """What `in` looks through: a mapping's real keys, and a record's names."""
        if model.kind is Kind.RECORD:
            return [*model.fields(container), *(self._as_list(model, container) or ())]
        return model.keys(container) if model.kind is Kind.MAPPING else model.items(container)

    def _equal(self, left: Any, right: Any, depth: int = 0, records: int = 0) -> bool:
        """`depth` counts the holders on the way here, and `records` those of them that are records."""
        if type(left) in PLAIN_TYPES and type(right) in PLAIN_TYPES:
            return bool(left == right)
        (model, a), (other, b) = self._open(left), self._open(right)
        kinds = model.kind, other.kind
        if model.kind in SIMPLE and other.kind in SIMPLE:
            return self._simple(model, a, "==", other, b)
        if model.kind in SIMPLE or other.kind in SIMPLE or Kind.OPAQUE in kinds or depth > MAX_DEPTH:
            return a is b or (_is_standard(a) and _is_standard(b) and bool(a == b))
        if model.positions or other.positions:  # A few numbers, so there is nothing to remember.
            return self._parts_are_equal(model, a, other, b, depth + 1, records)
        if a is b and Kind.RECORD in kinds and records == _MOST_NESTED_RECORDS:
            return True  # The search for a NaN, which alone could say otherwise, would spread over the whole game.
        key = id(a), id(b), records
        if key in self._unsettled:  # It has turned up inside itself.
            self._unsettled[key] = True
            return True
        if key not in self._equalities:
            yield_to_game()
            self._unsettled[key], settled = False, len(self._equalities)
            records = min(records + (Kind.RECORD in kinds), _MOST_NESTED_RECORDS)
            answer = self._parts_are_equal(model, a, other, b, depth + 1, records)
            if self._unsettled.pop(key) and not answer:
                while len(self._equalities) > settled:  # These answers rest on a wrong guess.
                    self._equalities.popitem()
            self._equalities[key] = answer, a, b
        return self._equalities[key][0]

    def _parts_are_equal(self, model: Model, a: Any, other: Model, b: Any, depth: int, records: int) -> bool:
        if model.kind is other.kind is Kind.ARRAY and are_comparable(a, b):
            return are_equal(a, b)
        if Kind.SET in (model.kind, other.kind):
            return self._have_same_members(model, a, other, b)
        first, second = self._as_list(model, a), self._as_list(other, b)
        if first is not None and second is not None:
            return _length(model, a) == _length(other, b) and self._all_equal(iter(first), iter(second), depth, records)
        if model.kind in INDEXED or other.kind in INDEXED:
            return False
        if model.kind is other.kind is Kind.MAPPING and model.length(a) != other.length(b):
            return False
        named, others = self._named(model, a), self._named(other, b)
        # Plain values first, since they most often tell two records apart, and at no cost.
        names = sorted(named, key=lambda name: type(named[name]) not in PLAIN_TYPES) if len(named) < 100 else named
        counterparts = map(others.get, names, repeat(MISSING))
        return len(named) == len(others) and self._all_equal(map(named.get, names), counterparts, depth, records)

    def _all_equal(self, first: Iterator[Any], second: Iterator[Any], depth: int, records: int) -> bool:
        while some := list(islice(first, _LONGEST_SCANNED)):
            yield_to_game()
            others = list(islice(second, _LONGEST_SCANNED))
            is_plain = PLAIN_TYPES.issuperset(map(type, some + others))
            if not all(
                map(operator.eq if is_plain else partial(self._equal, depth=depth, records=records), some, others)
            ):
                return False
        return True

    def _have_same_members(self, model: Model, a: Any, other: Model, b: Any) -> bool:
        if not {model.kind, other.kind} <= {Kind.SET, *INDEXED} or model.length(a) != other.length(b):
            return False
        sides = ((model, a, other, b), (other, b, model, a))
        return a is b or all(self._contains(m, x, item) for m, x, n, y in sides for item in paced(n.items(y)))

    def _as_list(self, model: Model, value: Any) -> Iterable[Any] | None:
        if model.kind is Kind.RECORD and model.positions:
            return [model.get(value, name) for name in model.positions]
        return model.items(value) if model.kind in INDEXED else None

    def _named(self, model: Model, value: Any) -> dict[str, Any]:
        return model.fields(value) if model.kind is Kind.RECORD else entries(self._models, value)


def _is_standard(value: Any) -> bool:
    """Whether it is a value of the standard library's that is shown by its text, and whose operators are safe."""
    cls = type(value)
    if cls in (datetime.datetime, datetime.time):  # A zone may be the game's own class.
        return value.tzinfo is None or type(value.tzinfo).__module__ in ("datetime", "zoneinfo")
    return cls in _STANDARD_VALUES or (issubclass(cls, PurePath) and cls.__module__.startswith("pathlib"))


def _length(model: Model, value: Any) -> int:
    return len(model.positions) if model.kind is Kind.RECORD else model.length(value)


def _inert(value: Any) -> Any:
    """A value in a form that a set can look up with no game code run, or `MISSING`."""
    if type(value) in PLAIN_TYPES:
        return value
    return tuple(value) if type(value) in (tuple, list) and PLAIN_TYPES.issuperset(map(type, value)) else MISSING


def _split(items: Iterable[Any]) -> tuple[set[Any], list[Any]]:
    """The items that are inert, and the others."""
    inert, others = set(), []
    for item in paced(items):
        if (key := _inert(item)) is MISSING:
            others.append(item)
        else:
            inert.add(key)
    return inert, others


def length_of(value: Any) -> int | None:
    """As the built-in class gives it, since a subclass's own `__len__` would be the game's code."""
    for kind in (list, dict, str, tuple, set, frozenset, deque, bytes, bytearray, np.ndarray):
        if issubclass(type(value), kind):
            return None if kind is np.ndarray and not value.ndim else int(kind.__len__(value))
    if any((base.__module__, base.__name__) == ("pygame.sprite", "AbstractGroup") for base in type(value).__mro__):
        return len(_ANY_WORLDS.of(type(value)).get(value, "sprites"))
    return None
