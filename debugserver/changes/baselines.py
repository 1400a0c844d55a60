"""A value as it was, to compare with what it becomes.

A *baseline* is a copy of all that the value walk could show, never cut, made only of scalars, lists, dicts,
arrays and foreign objects. Its *sensors* each read one place in the original, so that finding no change
costs a call for each place and no second copy. No code of the game runs, except a codec's `encode`.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from operator import is_
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

import numpy as np

from debugserver.protocol.paths import Step, format_step
from debugserver.values.records import class_attribute, record_of
from debugserver.values.shapes import PLAIN_TYPES, Shape, Shapes, base_of, entries, items
from debugserver.values.showing import show, show_text
from tecs import Packed, Tag

_LONGEST_PATH = 500
# About 0.1 ms of reading, and what costs as much as one sensor.
_MOST_SENSORS = 2_000
_ITEMS_PER_SENSOR = 4
_BYTES_PER_ITEM = 200

Trail = tuple["Trail", Step] | str
"""A path as a chain of steps back to its name, which is cheap to extend however deep it goes."""


def path_of(trail: Trail) -> str:
    steps = []
    while not isinstance(trail, str):
        trail, step = trail
        steps.append(format_step(step))
    return show_text(trail + "".join(reversed(steps)), _LONGEST_PATH)


class Fields(dict[str, Any]):
    """The baseline of a record, which remembers its class."""

    __slots__ = ("cls",)
    cls: type


class Members(list[Any]):
    """The baseline of a set. Two are equal if their `identity` is, whatever their order."""

    __slots__ = ("identity",)
    identity: Hashable


class Sensor:
    """If it reads a field, `copy[name]` is that field's baseline. Any other only tells that something moved."""

    __slots__ = ("baseline", "copy", "name", "path", "read", "reading", "trail")

    def __init__(
        self, baseline: "Baseline", read: Callable[[], Any], copy: Fields | None, name: str, trail: Trail
    ) -> None:
        self.baseline = baseline
        self.read = read
        self.reading = read()
        self.copy = copy
        self.name = name
        self.trail = trail
        self.path = ""
        """Spelt out when the field first changes."""


class Baseline:
    def __init__(self, shapes: Shapes, value: object, name: str) -> None:
        self.name = name
        self.by_identity: list[Sensor] = []
        """Sensors that read the game's own objects, whose `==` must not run."""
        self.by_equality: list[Sensor] = []
        """Sensors that make a new number or list with each reading."""
        self._items_read = 0
        self._shapes = shapes
        # Each original is kept beside its copy, so that no other object can take its id.
        self._copies: dict[int, tuple[object, Any]] = {}
        self._unfilled: list[tuple[Any, Trail]] = []
        self.value = self._begin(value, name)
        # A list of work in place of recursion, since a value may be nested to any depth.
        while self._unfilled:
            copy, trail = self._unfilled.pop()
            for step, item in copy.items() if isinstance(copy, dict) else enumerate(copy):
                if type(item) not in PLAIN_TYPES:
                    copy[step] = self._begin(item, (trail, step))

    @property
    def is_large(self) -> bool:
        """Whether reading it after every system would slow the game."""
        return len(self.by_identity) + len(self.by_equality) + self._items_read // _ITEMS_PER_SENSOR > _MOST_SENSORS

    def sense(
        self, group: list[Sensor], read: Callable[[], Any], copy: Fields | None = None, name: str = "", of: Trail = ""
    ) -> None:
        group.append(Sensor(self, read, copy, name, (of, name)))

    def _begin(self, value: Any, trail: Trail) -> Any:
        """A value's baseline, whose items are still the original's until it is filled."""
        if id(value) in self._copies:
            return self._copies[id(value)][1]
        try:
            copy = self._outline(value, trail)
        except Exception as error:  # A codec failed, or another thread changed a container.
            self._sense_always()
            copy = f"<could not be read: {type(error).__name__}>"
        self._copies[id(value)] = value, copy
        return copy

    def _outline(self, value: Any, trail: Trail) -> Any:
        shape, opened = self._shapes.open(value)
        if opened is not value and self._shapes.of(type(value)) is not Shape.SCALAR:
            codec = self._shapes.codec(type(value))
            if codec and codec.fields:
                return self._native(value, opened, trail)
            self._sense_always()
        if shape is Shape.SCALAR:
            return opened
        if shape is Shape.FOREIGN:
            return self._buffer(opened, bytearray) if type(opened) is bytearray else opened
        if isinstance(opened, np.ndarray) and not np.asarray(opened).dtype.hasobject:
            return self._buffer(np.asarray(opened), np.array)
        copy = self._record(opened, trail) if shape is Shape.RECORD else self._container(shape, opened)
        self._unfilled.append((copy, trail))
        return copy

    def _sense_always(self) -> None:
        """For a value whose changes only a new baseline can show: no two readings are the same object."""
        self.sense(self.by_identity, object)

    def _native(self, value: object, fields: dict[str, Any], trail: Trail) -> Fields:
        copy = _fields(type(value), fields)
        for name in copy:
            self.sense(self.by_equality, partial(getattr, value, name), copy, name, trail)
        return copy

    def _buffer(self, value: Any, duplicate: Callable[[Any], Any]) -> Any:
        self.sense(self.by_equality, value.tobytes if isinstance(value, np.ndarray) else value.copy)
        self._items_read += (value.nbytes if isinstance(value, np.ndarray) else len(value)) // _BYTES_PER_ITEM
        return duplicate(value)

    def _record(self, value: object, trail: Trail) -> Fields:
        cls = type(value)
        record = record_of(cls)
        copy = _fields(cls, record.fields(value))
        if issubclass(cls, Packed | Tag):
            for name in copy:
                self.sense(self.by_equality, partial(getattr, value, name), copy, name, trail)
            return copy
        for name in {**record.hints, **copy}:
            read = getattr if name in copy and record.is_direct(name) else record.get
            self.sense(self.by_identity, partial(read, value, name), copy, name, trail)
        own = class_attribute(cls, "__dict__")
        if type(own) in (GetSetDescriptorType, MemberDescriptorType):
            self.sense(self.by_equality, own.__get__(value).__len__)  # An attribute may be added.
        return copy

    def _container(self, shape: Shape, value: Any) -> Any:
        base = base_of(value)
        if shape is Shape.MAPPING:
            self._sense_items(partial(base.keys, value))
            self._sense_items(partial(base.values, value))
            return entries(value)
        if base is not tuple and base is not frozenset:
            self._sense_items(partial(base.__iter__, value))
        if shape is not Shape.SET:
            return items(value)
        members = Members(items(value))
        is_plain = PLAIN_TYPES.issuperset(map(type, members))
        shown = members if is_plain else sorted(repr(show(self._shapes.view, member)) for member in members)
        members.identity = frozenset(shown) if is_plain else tuple(shown)
        return members

    def _sense_items(self, iterate: Callable[[], Iterable[Any]]) -> None:
        held = list(iterate())
        self._items_read += len(held)
        self.sense(self.by_identity, lambda: _are_the_same(list(iterate()), held) or object())


def _fields(cls: type, fields: dict[str, Any]) -> Fields:
    copy = Fields(fields)
    copy.cls = cls
    return copy


def _are_the_same(these: list[Any], those: list[Any]) -> bool:
    return len(these) == len(those) and all(map(is_, these, those))
