"""The value walk: any Python value as strict JSON, quickly and within a budget.

What JSON cannot hold becomes a *tag*, an object whose keys start with `$`:

    {"$float": "nan"}                  also "inf" and "-inf"
    {"$int": "1180591620717411303424"} beyond ±2**53
    {"$type": "Lock", "$repr": "…"}    a foreign object, or one that could not be read
    {"$cycle": true}                   an object inside itself
    {"$more": 12}                      this many items were cut

The *budget* is roughly a count of characters. Siblings get equal shares of what is left, so a huge
field is cut and the small one after it is not.

A graph too large to show has more ways through it than any budget could pay for. So deep inside a value, a record
that has already been shown in part is entered again only where there is more depth left for it.
"""

import math
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.foreign import describe, type_name
from debugserver.inspection.values.keys import MAX_ITEMS, entries
from tecs.introspect import Kind, Model, Models, View

LARGEST_EXACT_INT = 2**53
"""Beyond this, floats and so most JSON readers skip some whole numbers."""
REPLY_BUDGET = 1_000_000
MAX_DEPTH = 24
MAX_STRING = 10_000

_ITEM_COST = 16
_SHORT_STRING = 80
_ALWAYS_ENTERED_LEVELS = 5
_MOST_INT_BITS = 2_000  # Any more digits than this might be more than Python agrees to print.


def show(view: View, value: object, budget: int = REPLY_BUDGET) -> Any:
    """One value as strict JSON. The result shares nothing with the game."""
    return show_all(view, [value], budget)[0]


def show_all(view: View, values: Sequence[object], budget: int = REPLY_BUDGET) -> list[Any]:
    """All the values of one reply as strict JSON. They share its budget."""
    return _Walk(view.models).siblings(values, budget, depth=0)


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


def is_shown_as(data: Any, shown: Any) -> bool:
    """Whether JSON from a client is just what the walk gave for a value, with nothing cut."""
    if type(data) in (int, float):
        data = show_number(data)
    if type(data) is not type(shown):
        return False
    if type(data) is list:
        return len(data) == len(shown) and all(map(is_shown_as, data, shown))
    if type(data) is dict:
        return (
            "$more" not in shown and list(data) == list(shown) and all(map(is_shown_as, data.values(), shown.values()))
        )
    return repr(data) == repr(shown)  # Which tells -0.0 from 0.0.


class _Walk:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._spent = 0
        self._ancestors: set[int] = set()
        self._cuts = 0
        self._partly_shown: dict[int, tuple[object, int]] = {}
        """The records of the present value that had something cut, each with its depth."""
        self._encoded: dict[int, tuple[object, Model, Any]] = {}
        self._sorted: dict[int, tuple[object, list[Any]]] = {}

    def siblings(self, values: Collection[Any], allowance: int, depth: int) -> list[Any]:
        end = self._spent + allowance
        self._spent += _ITEM_COST * len(values)
        shown = list(values)
        large = []
        for index, value in enumerate(values):
            cls = type(value)
            if cls is float or cls is int:
                if not -LARGEST_EXACT_INT <= value <= LARGEST_EXACT_INT:
                    shown[index] = show_number(value)
            elif cls is str and len(value) <= _SHORT_STRING and value.isascii():
                self._spent += len(value)
            elif cls is not bool and value is not None:
                large.append(index)
        for done, index in enumerate(large):
            shown[index] = self._value(shown[index], (end - self._spent) // (len(large) - done), depth)
        return shown

    def _value(self, value: object, allowance: int, depth: int) -> Any:
        if id(value) in self._ancestors:
            return {"$cycle": True}
        yield_to_game()
        if not depth:
            self._partly_shown.clear()
        self._ancestors.add(id(value))
        try:
            return self._by_kind(value, allowance, depth)
        except Exception as error:  # A codec failed, or another thread changed a container.
            return {"$type": type_name(value), "$repr": f"<could not be read: {type_name(error)}>"}
        finally:
            self._ancestors.discard(id(value))

    def _by_kind(self, value: object, allowance: int, depth: int) -> Any:
        model, opened = self._open(value)
        kind = model.kind
        if kind is Kind.RECORD:
            return self._record(model, opened, allowance, depth)
        if kind is Kind.SCALAR or kind is Kind.ENUM:
            if isinstance(opened, str):
                return self._string(opened, allowance)
            return opened if opened is None else show_number(opened)
        if kind is Kind.NUMBER:
            return self._foreign(model.plain(opened)) | {"$type": type_name(opened)}
        if kind is Kind.OPAQUE:
            return self._foreign(opened)
        total = model.length(opened)
        if total and depth >= MAX_DEPTH:
            return self._more(total)
        room = min(MAX_ITEMS, max(0, allowance // _ITEM_COST))
        if kind is Kind.MAPPING:
            return self._object(entries(self._models, opened, room), total, allowance, depth)
        items = self._in_order(model, opened) if kind is Kind.SET and total <= MAX_ITEMS else model.items(opened)
        shown = self.siblings(list(islice(items, room)), allowance, depth + 1)
        return shown if len(shown) == total else [*shown, self._more(total - len(shown))]

    def _open(self, value: object) -> tuple[Model, Any]:
        """A codec runs once for an object, however many hold it. The entry keeps its id from being used again."""
        model = self._models.of(type(value))
        if model.kind is not Kind.CODED:
            return (model, value) if model.kind is Kind.RECORD else self._models.open(value)
        if id(value) not in self._encoded:
            self._encoded[id(value)] = (value, *self._models.open(value))
        return self._encoded[id(value)][1:]

    def _in_order(self, model: Model, members: object) -> list[Any]:
        """A set of strings or of numbers is sorted."""
        if id(members) not in self._sorted:
            found = list(model.items(members))
            kinds = set(map(type, found))
            self._sorted[id(members)] = members, sorted(found) if kinds == {str} or kinds <= {int, float} else found
        return self._sorted[id(members)][1]

    def _record(self, model: Model, instance: object, allowance: int, depth: int) -> Any:
        fields = model.fields(instance)
        if not fields and depth and not model.is_closed:
            return self._foreign(instance)
        # A component's own fields are what was asked for, so the budget never cuts them.
        if fields and depth and (allowance <= 0 or depth >= self._partly_shown.get(id(instance), (None, MAX_DEPTH))[1]):
            return self._more(len(fields))
        is_usual = len(fields) <= MAX_ITEMS and all(map(str.isidentifier, fields))
        named = fields if is_usual else entries(self._models, fields, MAX_ITEMS)
        cuts = self._cuts
        shown = self._object(named, len(fields), allowance, depth)
        if self._cuts > cuts:
            self._partly_shown[id(instance)] = instance, max(depth, _ALWAYS_ENTERED_LEVELS)
        return shown

    def _more(self, count: int) -> dict[str, int]:
        self._cuts += 1
        return {"$more": count}

    def _object(self, fields: dict[str, Any], total: int, allowance: int, depth: int) -> dict[str, Any]:
        names = sum(map(len, fields))
        self._spent += names
        shown = dict(zip(fields, self.siblings(fields.values(), allowance - names, depth + 1), strict=False))
        if len(shown) < total:
            shown |= self._more(total - len(shown))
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
