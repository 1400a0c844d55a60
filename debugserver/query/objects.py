"""Comparing the game's objects as they are shown, with none of their own operators run.

A list, a tuple, an array and a vector are equal if their items are. An enum member equals its name and its
value. An object that is only named, such as a `Surface`, equals itself alone.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from debugserver.query.arrays import are_equal, has_item, is_numeric_array
from debugserver.slicing import pause
from debugserver.values.chunks import paced
from debugserver.values.keys import entries
from debugserver.values.steps import INDEXED, opened
from tecs.introspect import MISSING, PLAIN_TYPES, Kind, Model, Models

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

_Pairs = Iterator[tuple[Any, Any]]
_LARGEST_EXPONENT = 400
_NARROW = (np.float16, np.float32)


def holds(left: object, symbol: str, right: object) -> bool:
    """Python's answer for built-in values. Where it would raise, as for `None < 3`, the comparison is false."""
    try:
        return bool(OPERATORS[symbol](left, right))
    except TypeError:
        return False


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
    exact = Fraction(number)
    if exact.denominator == 1:
        return exact.numerator
    return float(exact) if abs(exact) < 2**53 and Fraction(repr(float(exact))) == exact else exact


class Comparer:
    """Compares values of one moment. It remembers its answers, so that a shared object is entered once."""

    def __init__(self, models: Models) -> None:
        self._models = models
        # Each entry holds its objects, so that their ids are not used again.
        self._equalities: dict[tuple[int, int], tuple[bool, object, object]] = {}
        self._encoded: dict[int, tuple[object, Any]] = {}
        self._indexed: tuple[object, set[Any], list[Any]] = (MISSING, set(), [])

    def holds(self, left: Any, symbol: str, right: Any) -> bool:
        (model, a), (other, b) = self._open(left), self._open(right)
        if a is MISSING or b is MISSING:
            return False
        if symbol in MEMBERSHIPS and other.kind not in SIMPLE:
            return other.kind is not Kind.OPAQUE and self._contains(other, b, a) is (symbol == "in")
        if model.kind in SIMPLE and other.kind in SIMPLE:
            return self._simple(model, a, symbol, other, b)
        if symbol in ORDERINGS:
            return self._ordered(self._as_list(model, a), symbol, self._as_list(other, b))
        if symbol in ("==", "!="):
            return self._equal(a, b) is (symbol == "==")
        return symbol == "is not"

    def is_true(self, value: Any) -> bool:
        model, form = self._open(value)
        if model.kind in SIMPLE:
            return bool(plain(self._models, form))
        return form is not MISSING if model.kind in (Kind.RECORD, Kind.OPAQUE) else model.length(form) > 0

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
        if self._indexed[0] is not container:
            self._indexed = (container, *_split(self._candidates(model, container)))
        _, inert, others = self._indexed
        key = _inert(item) if simple is MISSING else simple
        if key is not MISSING and key in inert:
            return True
        return any(self._equal(each, item) for each in paced(chain(others, inert if key is MISSING else ())))

    def _candidates(self, model: Model, container: Any) -> Iterable[Any]:
        """What `in` looks through: a mapping's real keys, and a record's names."""
        if model.kind is Kind.RECORD:
            return [*model.fields(container), *(self._as_list(model, container) or ())]
        return model.keys(container) if model.kind is Kind.MAPPING else model.items(container)

    def _equal(self, left: Any, right: Any) -> bool:
        """Depth first, with a stack of its own, since a chain of objects may be of any length."""
        known = self._equalities
        stack: list[tuple[Any, Any, _Pairs]] = [(None, None, iter([(left, right)]))]
        entered: list[tuple[int, int]] = []
        open_now: set[tuple[int, int]] = set()
        has_cycle = False
        while stack:
            for a, b in stack[-1][2]:
                key = id(a), id(b)
                if len(stack) > 1 and a is b and type(a) is not np.ndarray and type(a) is not float:
                    continue
                has_cycle |= key in open_now
                parts = known[key][0] if key in known else self._parts(a, b)
                if parts is False:
                    # Within a cycle, what seemed equal did so on the assumption that has just failed.
                    for doubtful in entered if has_cycle else ():
                        del known[doubtful]
                    known.update({(id(x), id(y)): (False, x, y) for x, y, _ in stack[1:]})
                    return False
                if parts is not True:
                    known[key] = True, a, b
                    entered.append(key)
                    open_now.add(key)
                    stack.append((a, b, parts))
                    break
            else:
                a, b, _ = stack.pop()
                open_now.discard((id(a), id(b)))
        return True

    def _parts(self, left: Any, right: Any) -> bool | _Pairs:
        """Whether two values are equal, or the pairs of their parts that decide it."""
        if type(left) in PLAIN_TYPES and type(right) in PLAIN_TYPES:
            return bool(left == right)
        pause()
        (model, a), (other, b) = self._open(left), self._open(right)
        kinds = model.kind, other.kind
        if model.kind in SIMPLE and other.kind in SIMPLE:
            return self._simple(model, a, "==", other, b)
        if model.kind in SIMPLE or other.kind in SIMPLE or Kind.OPAQUE in kinds:
            return a is b
        if is_numeric_array(a) and is_numeric_array(b):
            return iter([(True, are_equal(a, b))])  # As a pair, so that the answer is remembered.
        if Kind.SET in kinds:
            return iter([(True, self._have_same_members(model, a, other, b))])
        first, second = self._as_list(model, a), self._as_list(other, b)
        if first is not None and second is not None:
            return _length(model, a) == _length(other, b) and iter(paced(zip(first, second, strict=False)))
        if model.kind in INDEXED or other.kind in INDEXED:
            return False
        if kinds == (Kind.MAPPING, Kind.MAPPING) and model.length(a) != other.length(b):
            return False
        named, others = self._named(model, a), self._named(other, b)
        return len(named) == len(others) and (
            (value, others.get(name, MISSING)) for name, value in paced(named.items())
        )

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
