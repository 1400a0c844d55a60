"""A path, read for many entities of one table at once."""

import enum
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, repeat
from operator import is_not
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debugserver.protocol.paths import Step
from debugserver.values.records import MISSING, record_of
from debugserver.values.shapes import LARGEST_EXACT_INT, PLAIN_TYPES, Shape, Shapes, base_of, entries, items, length
from tecs.introspect import Table

Ids = NDArray[np.int64]
Rows = NDArray[np.intp] | None
"""Some rows of a table in rising order, or None for all of them."""

_Found = tuple[list[Any], set[type]]
"""Values, and their classes. Knowing those is what makes it safe to treat the values in bulk."""


class Matches:
    """Some entities of one table. Like the table, it is valid until the next barrier."""

    def __init__(self, table: Table, rows: Rows = None) -> None:
        self.table = table
        self.rows = rows

    @property
    def ids(self) -> Ids:
        return self.table.ids if self.rows is None else self.table.ids[self.rows]

    def __len__(self) -> int:
        return len(self.table if self.rows is None else self.rows)


def join_ids(parts: Iterable[Ids]) -> Ids:
    """The ids of several tables as one new array."""
    return np.concatenate([np.empty(0, np.int64), *parts])


@dataclass(slots=True)
class Cells:
    """One value for each row: an array if they are all numbers, or else a list."""

    values: NDArray[Any] | list[Any]
    present: NDArray[np.bool_] | None = None
    """The rows that have a value, if some do not."""

    def tolist(self) -> list[Any]:
        return self.values if isinstance(self.values, list) else self.values.tolist()


@dataclass(frozen=True, slots=True, eq=False)
class _Opaque:
    """Stands in for an object that a comparison need not enter, and keeps its operators from running."""

    value: object
    is_true: bool = True

    def __eq__(self, other: object) -> bool:
        return type(other) is _Opaque and other.value is self.value

    def __bool__(self) -> bool:
        return self.is_true


@dataclass(frozen=True, slots=True, eq=False)
class _Member:
    """An enum member inside a container, which a filter may give by its name or its value."""

    name: str
    value: object

    def __eq__(self, other: object) -> bool:
        if type(other) is _Member:
            return other.name == self.name
        return other == self.name or (type(self.value) in PLAIN_TYPES and other == self.value)


@dataclass(frozen=True, slots=True, eq=False)
class _Named:
    """A dict or a record. `in` looks at its real keys, and not at the text that shows them."""

    values: dict[str, Any]
    keys: list[Any]
    is_ordered: bool
    """Whether it also equals the list of its values, as a `Vector2` or a named tuple does."""

    def __eq__(self, other: object) -> bool:
        if type(other) is _Named:
            return other.values == self.values
        return self.is_ordered and other == list(self.values.values())

    def __contains__(self, key: object) -> bool:
        return key in self.keys

    def __bool__(self) -> bool:
        return bool(self.values)


def read(shapes: Shapes, part: Matches, cls: type, steps: Sequence[Step], depth: int = 0) -> Cells:
    """Follow a path from a component that the table has. Containers are entered `depth` levels deep."""
    column, rows = part.table.column(cls), part.rows
    if isinstance(column, dict):
        array = column[steps[0]] if rows is None else column[steps[0]][rows]
        return Cells(array) if array.dtype.kind != "c" else _cells(shapes, array.tolist(), {complex}, depth)
    values, kinds = follow(shapes, column if rows is None else _Picked(column, rows), cls, steps)
    return _cells(shapes, values, kinds, depth)


def follow(shapes: Shapes, objects: Iterable[Any], cls: type, steps: Sequence[Step]) -> _Found:
    """What the steps lead to from each instance of a class, with `MISSING` where they lead nowhere.

    `objects` must not be an iterator: it is read a second time if one of them lacks the attribute.
    """
    kinds = {cls}
    for step in steps:
        objects, kinds = _take_step(shapes, objects, kinds, step)
    return objects if isinstance(objects, list) else list(objects), kinds


@dataclass(slots=True)
class _Picked:
    """Some rows of a column. Reading through it fetches each object from memory once, where a list takes three."""

    column: list[Any]
    rows: NDArray[np.intp]

    def __iter__(self) -> Iterator[Any]:
        if len(self.rows) * 8 < len(self.column):
            return map(self.column.__getitem__, self.rows.tolist())
        # Passing over every object in order is quicker than jumping between many of them.
        wanted = np.zeros(len(self.column), np.bool_)
        wanted[self.rows] = True
        return compress(self.column, wanted.tobytes())


def _take_step(shapes: Shapes, values: Iterable[Any], kinds: set[type], step: Step) -> _Found:
    if kinds and all(shapes.is_direct(kind, step) for kind in kinds):
        try:
            return _attribute_reader(step)(values)
        except AttributeError:
            pass
    getters = {kind: shapes.getter(kind, step) for kind in kinds}
    found = [getters[type(value)](value) for value in values]
    return found, set(map(type, found))


def _read_attribute(objects: Iterable[Any]) -> _Found:
    values, kinds, last = [], set(), None
    for each in objects:
        value = each.ATTRIBUTE
        if type(value) is not last:
            kinds.add(last := type(value))
        values.append(value)
    return values, kinds


@lru_cache(maxsize=256)
def _attribute_reader(name: str) -> Callable[[Iterable[Any]], _Found]:
    """`_read_attribute` for one name.

    The interpreter specialises `each.name`, which makes it twice as fast as `attrgetter`. Only an entry of
    the function's table of names is swapped, so the name is never treated as code.
    """
    code = _read_attribute.__code__
    names = tuple(name if each == "ATTRIBUTE" else each for each in code.co_names)
    return FunctionType(code.replace(co_names=names), globals())


def _as_array(values: list[Any], kinds: set[type]) -> NDArray[Any] | None:
    """The values as an array, if they are numbers and it holds every one exactly."""
    if not (kinds <= {int, float} or kinds == {bool}):
        return None
    code = "d" if float in kinds else "q" if int in kinds else "?"
    try:
        # Twice as fast as np.fromiter.
        array: NDArray[Any] = np.frombuffer(struct.pack(f"{len(values)}{code}", *values), code)
    except (struct.error, OverflowError):
        return None
    return None if len(kinds) > 1 and (np.abs(array) >= LARGEST_EXACT_INT).any() else array


def _cells(shapes: Shapes, values: list[Any], kinds: set[type], depth: int) -> Cells:
    if kinds <= PLAIN_TYPES:
        array = _as_array(values, kinds)
        return Cells(values if array is None else array)
    if all(issubclass(kind, enum.Enum) and shapes.of(kind) is Shape.SCALAR for kind in kinds):
        # There are few members, however many rows there are.
        members = {id(value): value for value in values}
        names = {key: _comparable(shapes, member, depth) for key, member in members.items()}
        return Cells([names[id(value)] for value in values])
    plain = [_comparable(shapes, value, depth) for value in values]
    return Cells(plain, np.frombuffer(bytearray(map(is_not, plain, repeat(MISSING))), np.bool_))


def _comparable(shapes: Shapes, value: Any, depth: int) -> Any:
    """A value as it is shown, made only of built-in types whose operators run no game code."""
    cls = type(value)
    if cls in PLAIN_TYPES or value is MISSING:
        return value
    if depth and (cls is list or cls is tuple) and PLAIN_TYPES.issuperset(map(type, value)):
        return list(value)
    try:
        shape, opened = shapes.open(value)
    except Exception:
        return MISSING
    if shape is Shape.SCALAR:
        return opened
    if shape is Shape.FOREIGN or not depth:
        return _Opaque(value, shape in (Shape.FOREIGN, Shape.RECORD) or length(opened) > 0)
    if shape in (Shape.SEQUENCE, Shape.SET):
        return [_item(shapes, item, depth - 1) for item in items(opened)]
    named = entries(opened) if shape is Shape.MAPPING else record_of(type(opened)).fields(opened)
    values = {name: _comparable(shapes, item, depth - 1) for name, item in named.items()}
    keys = [_item(shapes, key, depth) for key in base_of(opened).keys(opened)] if shape is Shape.MAPPING else [*named]
    codec = shapes.codec(cls)
    return _Named(values, keys, is_ordered=issubclass(cls, tuple) or bool(codec and codec.fields))


def _item(shapes: Shapes, value: Any, depth: int) -> Any:
    """Like `_comparable`, for what a container holds."""
    plain = _comparable(shapes, value, depth)
    return _Member(plain, value._value_) if issubclass(type(value), enum.Enum) and type(plain) is str else plain
