"""A value as it was, to compare with what it becomes.

A *baseline* is a value's outline, with each part replaced by its own baseline. Its *sensors* each read one place
in the original, so that finding no change costs a call for each place and no second copy.
"""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache, partial
from operator import attrgetter, is_
from types import GetSetDescriptorType, MemberDescriptorType, MethodType
from typing import Any

import numpy as np

from debugserver.inspection.diff.comparing import Trail
from debugserver.inspection.diff.outlines import Fields, are_flat, outline_of, unreadable
from debugserver.inspection.slicing import yield_to_game
from tecs import Packed
from tecs.introspect import PLAIN_TYPES, Kind, Model, Models, class_attribute

# What costs as much to read as one sensor.
_ITEMS_PER_SENSOR = 4
_BYTES_PER_SENSOR = 800

Steps = tuple[str, ...]
"""The names of the fields that lead from a value to one of its parts."""


class TooLargeError(Exception):
    pass


class Sensor:
    """If it reads a field, `copy[name]` is that field's baseline. Any other only tells that something moved."""

    __slots__ = ("copy", "name", "of", "owner", "path", "read", "reading")

    def __init__(self, read: Callable[[], Any], copy: Fields | None, name: str, of: Trail) -> None:
        self.read = read
        self.reading = read()
        self.copy = copy
        self.name = name
        self.of = of
        self.path = ""
        """Spelt out when the field first changes."""
        self.owner: Any = None
        """For whoever reads the sensors of many baselines at once."""

    @property
    def trail(self) -> Trail:
        return self.of, self.name, 0


class Baseline:
    def __init__(
        self,
        models: Models,
        value: object,
        name: str,
        apart: Collection[Steps] = (),
        stops: Collection[int] = (),
        most: float = math.inf,
        large: Collection[int] = (),
    ) -> None:
        """It leaves out the fields in `apart`, and does not enter the records whose ids are in `stops`.

        It raises `TooLargeError` once it weighs more than `most`. An object whose id is in `large` weighs more than
        anything, and is not entered either.
        """
        self.by_identity: list[Sensor] = []
        """Sensors that read the game's own objects, whose `==` must not run."""
        self.by_equality: list[Sensor] = []
        """Sensors that make a new number or list with each reading."""
        self.weight = 0.0
        """What reading the sensors costs, as a number of simple ones."""
        self._models, self._stops, self._most, self._large = models, stops, most, large
        # Each original is kept beside its copy, so that no other object can take its id.
        self._copies: dict[int, tuple[object, Any]] = {}
        self._unfilled: deque[tuple[Any, Trail, Collection[Steps]]] = deque()
        self.value = self.add(value, name, apart)

    def add(self, value: object, trail: Trail, apart: Collection[Steps] = ()) -> Any:
        """The baseline of a value, which shares what it can with those added before."""
        root = self._begin(value, trail, apart)
        # A list of work in place of recursion, since a value may be nested to any depth.
        while self._unfilled:
            copy, trail, apart = self._unfilled.popleft()
            left_out = copy.apart if type(copy) is Fields else ()
            for position, (step, item) in enumerate(copy.items() if isinstance(copy, dict) else enumerate(copy)):
                if type(item) not in PLAIN_TYPES and step not in left_out:
                    yield_to_game()
                    inner = apart and [steps[1:] for steps in apart if steps[0] == step]
                    copy[step] = self._begin(item, (trail, step, position), inner)
        return root

    def of(self, key: int) -> Any:
        """The baseline of the part with this id, or None."""
        return self._copies.get(key, (None, None))[1]

    def has_moved(self) -> bool:
        """Whether the original may differ from it by now."""
        try:
            moved = any(sensor.read() is not sensor.reading for sensor in self.by_identity)
            return moved or any(sensor.read() != sensor.reading for sensor in self.by_equality)
        except Exception:  # A field was deleted.
            return True

    def sense(
        self, group: list[Sensor], read: Callable[[], Any], copy: Fields | None = None, name: str = "", of: Trail = ""
    ) -> None:
        self._weigh(1)
        group.append(Sensor(read, copy, name, of))

    def _weigh(self, weight: float) -> None:
        self.weight += weight
        if self.weight > self._most:
            raise TooLargeError

    def _begin(self, value: Any, trail: Trail, apart: Collection[Steps]) -> Any:
        """A value's baseline, whose parts are still the original's until it is filled."""
        if id(value) in self._copies:
            return self._copies[id(value)][1]
        if id(value) in self._stops:
            return value
        if id(value) in self._large and not apart:
            self._weigh(math.inf)
            return value
        try:
            copy = self._outline(value, trail, apart)
        except TooLargeError:
            raise
        except Exception as error:  # A codec failed, or another thread changed a container.
            self._sense_always()
            copy = unreadable(error)
        self._copies[id(value)] = value, copy
        return copy

    def _outline(self, value: Any, trail: Trail, apart: Collection[Steps]) -> Any:
        model, opened = self._models.open(value)
        if opened is not value and self._models.of(type(value)).kind not in (Kind.SCALAR, Kind.ENUM):
            self._sense_always()
        if type(opened) is bytearray:
            self._weigh(len(opened) / _BYTES_PER_SENSOR)
            self.sense(self.by_equality, opened.copy)
            return bytearray(opened)
        if model.kind is Kind.ARRAY and not opened.dtype.hasobject:
            self._weigh(opened.nbytes / _BYTES_PER_SENSOR)
            self.sense(self.by_equality, np.asarray(opened).tobytes)
            return np.array(opened)
        # A set has no places to compare, so each change to one costs a comparison of the whole.
        self._weigh(model.length(opened) / (1 if model.kind is Kind.SET else _ITEMS_PER_SENSOR))
        if model.kind is not Kind.RECORD and model.base is not None:
            self._sense_container(model, opened)  # First, since outlining a mapping may let the game run.
        copy = outline_of(self._models, model, opened)
        if model.kind is Kind.RECORD:
            copy.apart = tuple(steps[0] for steps in apart if len(steps) == 1)
            self._sense_fields(model, opened, copy, trail)
            self._unfilled.append((copy, trail, [steps for steps in apart if len(steps) > 1]))
        elif model.base is not None and not are_flat(copy.values() if model.kind is Kind.MAPPING else copy):
            self._unfilled.append((copy, trail, ()))
        return copy

    def _sense_always(self) -> None:
        """For a value whose changes only a new baseline can show: no two readings are the same object."""
        self.sense(self.by_identity, object)

    def _sense_fields(self, model: Model, value: object, copy: Fields, trail: Trail) -> None:
        is_packed = issubclass(model.cls, Packed)
        for name in {**model.hints, **copy}:
            if name in copy.apart:
                continue
            is_direct = name in copy and name not in model.float32_fields and (is_packed or model.is_direct(name))
            read = MethodType(_getter(name), value) if is_direct else partial(model.get, value, name)
            if not model.is_computed(name):
                self.sense(self.by_equality if is_packed else self.by_identity, read, copy, name, trail)
            elif name in model.positions:
                self.sense(self.by_equality, read, copy, name, trail)
            else:
                self.sense(self.by_identity, _Steady(partial(model.get, value, name)), copy, name, trail)
        own: Any = class_attribute(model.cls, "__dict__")
        if not is_packed and type(own) in (GetSetDescriptorType, MemberDescriptorType):
            self.sense(self.by_equality, own.__get__(value).__len__)  # An attribute may be added.

    def _sense_container(self, model: Model, value: Any) -> None:
        if model.kind is Kind.MAPPING:
            self._sense_items(partial(model.keys, value))
        if model.kind is Kind.SEQUENCE and hasattr(model.base, "tobytes"):  # Its items are made as they are read.
            self.sense(self.by_equality, partial(model.base.tobytes, value))
        elif model.kind is Kind.ARRAY:
            self._sense_items(lambda: iter(np.asarray(value).flat))
        elif model.base is not tuple and model.base is not frozenset:
            self._sense_items(partial(model.items, value))

    def _sense_items(self, iterate: Callable[[], Iterator[Any]]) -> None:
        held = list(iterate())
        self.sense(self.by_identity, lambda: _are_the_same(list(iterate()), held) or object())


class _Steady:
    """Reads a property, but gives the same object as before for as long as the new one is just like it."""

    def __init__(self, read: Callable[[], Any]) -> None:
        self._read = read
        self._last = read()

    def __call__(self) -> Any:
        if not _is_just_like(reading := self._read(), self._last):
            self._last = reading
        return self._last


@lru_cache(maxsize=1024)
def _getter(name: str) -> Callable[[Any], Any]:
    """Bound to a record, it is one object for the garbage collector to visit, where a `partial` is two."""
    return (lambda record: getattr(record, name)) if "." in name else attrgetter(name)


def _is_just_like(new: Any, old: Any) -> bool:
    if new is old or type(new) is not type(old):
        return new is old
    if isinstance(new, tuple):
        return len(new) == len(old) and all(map(_is_just_like, tuple.__iter__(new), tuple.__iter__(old)))
    if isinstance(new, np.number | np.bool_):
        return bool(new == old)
    if type(new) is np.ndarray:  # A new view of the same memory, which has a sensor of its own.
        return bool(new.__array_interface__ == old.__array_interface__)
    return type(new) in PLAIN_TYPES and bool(new == old)


def _are_the_same(these: Collection[Any], those: Collection[Any]) -> bool:
    return len(these) == len(those) and all(map(is_, these, those))
