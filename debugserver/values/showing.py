"""The value walk: any Python value as strict JSON, quickly and within a budget.

What JSON cannot hold becomes a *tag*, an object whose keys start with `$`:

    {"$float": "nan"}                  also "inf" and "-inf"
    {"$int": "1180591620717411303424"} beyond ±2**53
    {"$type": "Lock", "$repr": "…"}    a foreign object, or one that could not be read
    {"$cycle": true}                   an object inside itself
    {"$more": 12}                      this many items were cut

The *budget* is roughly a count of characters. Siblings get equal shares of what is left, so a huge
field is cut and the small one after it is not.
"""

import math
from collections.abc import Sequence
from typing import Any

from debugserver.values.foreign import describe, type_name
from debugserver.values.records import declares_fields, record_of
from debugserver.values.shapes import LARGEST_EXACT_INT, MAX_ITEMS, Shape, Shapes, entries, items, length
from tecs.introspect import View

REPLY_BUDGET = 1_000_000
MAX_DEPTH = 24
MAX_STRING = 10_000

_ITEM_COST = 16
_SHORT_STRING = 80
_MOST_INT_BITS = 2_000  # Any more digits than this might be more than Python agrees to print.


def show(view: View, value: object, budget: int = REPLY_BUDGET) -> Any:
    """One value as strict JSON. The result shares nothing with the game."""
    return show_all(view, [value], budget)[0]


def show_all(view: View, values: Sequence[object], budget: int = REPLY_BUDGET) -> list[Any]:
    """All the values of one reply as strict JSON. They share its budget."""
    return _Walk(Shapes(view)).siblings(values, budget, depth=0)


def show_number(number: int | float) -> Any:
    """A number as itself, or as its tag."""
    if isinstance(number, float):
        return number if math.isfinite(number) else {"$float": repr(number)}
    if abs(number) <= LARGEST_EXACT_INT:
        return number
    if number.bit_length() > _MOST_INT_BITS:
        return {"$type": "int", "$repr": f"<int of {number.bit_length():,} bits>"}
    return {"$int": str(number)}


def show_text(text: str, limit: int = MAX_STRING) -> str:
    """Game text for a result field that is always a string: cut to a limit, lone surrogates escaped."""
    cut = text if len(text) <= limit else text[: limit - 1] + "…"
    return cut.encode(errors="backslashreplace").decode()


class _Walk:
    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._spent = 0
        self._ancestors: set[int] = set()

    def siblings(self, values: Sequence[Any], allowance: int, depth: int) -> list[Any]:
        end = self._spent + allowance
        self._spent += _ITEM_COST * len(values)
        shown = list(values)
        large = []
        for index, value in enumerate(values):
            cls = type(value)
            if cls is float or cls is int:
                shown[index] = show_number(value)
            elif cls is str and len(value) <= _SHORT_STRING and value.isascii():
                self._spent += len(value)
            elif cls is not bool and value is not None:
                large.append(index)
        for done, index in enumerate(large):
            shown[index] = self._value(values[index], (end - self._spent) // (len(large) - done), depth)
        return shown

    def _value(self, value: object, allowance: int, depth: int) -> Any:
        if id(value) in self._ancestors:
            return {"$cycle": True}
        self._ancestors.add(id(value))
        try:
            return self._by_shape(value, allowance, depth)
        except Exception as error:  # A codec failed, or another thread changed a container.
            return {"$type": type_name(value), "$repr": f"<could not be read: {type_name(error)}>"}
        finally:
            self._ancestors.discard(id(value))

    def _by_shape(self, value: object, allowance: int, depth: int) -> Any:
        shape, opened = self._shapes.open(value)
        if shape is Shape.SCALAR:
            if isinstance(opened, str):
                return self._string(opened, allowance)
            return opened if opened is None else show_number(opened)
        if shape is Shape.FOREIGN:
            return self._foreign(opened)
        if shape is Shape.RECORD:
            return self._record(opened, allowance, depth)
        total = length(opened)
        if total and depth >= MAX_DEPTH:
            return {"$more": total}
        room = min(MAX_ITEMS, max(0, allowance // _ITEM_COST))
        if shape is Shape.MAPPING:
            return self._object(entries(opened, room), total, allowance, depth)
        shown = self.siblings(items(opened, room), allowance, depth + 1)
        return shown if len(shown) == total else [*shown, {"$more": total - len(shown)}]

    def _record(self, instance: object, allowance: int, depth: int) -> Any:
        fields = record_of(type(instance)).fields(instance)
        if not fields and depth and not declares_fields(type(instance)):
            return self._foreign(instance)
        # A component's own fields are what was asked for, so the budget never cuts them.
        if fields and depth and (allowance <= 0 or depth >= MAX_DEPTH):
            return {"$more": len(fields)}
        is_usual = len(fields) <= MAX_ITEMS and all(map(str.isidentifier, fields))
        return self._object(fields if is_usual else entries(fields, MAX_ITEMS), len(fields), allowance, depth)

    def _object(self, fields: dict[str, Any], total: int, allowance: int, depth: int) -> dict[str, Any]:
        names = sum(map(len, fields))
        self._spent += names
        values = self.siblings(list(fields.values()), allowance - names, depth + 1)
        shown = dict(zip(fields, values, strict=True))
        if len(shown) < total:
            shown["$more"] = total - len(shown)
        return shown

    def _string(self, text: str, allowance: int) -> Any:
        head = text[: min(MAX_STRING, max(_SHORT_STRING, allowance))]
        shown = show_text(head, limit=len(head))
        self._spent += len(shown)
        if len(head) < len(text):
            return {"$type": "str", "$repr": shown, "$more": len(text) - len(head)}
        return shown if shown == text else {"$type": "str", "$repr": shown}

    def _foreign(self, value: object) -> dict[str, str]:
        text = show_text(describe(value))
        self._spent += len(text)
        return {"$type": type_name(value), "$repr": text}
