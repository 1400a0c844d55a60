"""Flattens a world's values into a list of numbers and bytes, the same in any process and on any platform.

It goes down a level at a time, so that most of the work is done in C. A walk may have a *budget*, counted in values.
What does not fit is cut into windows, and the walk's *turn* chooses one, so every value is read sooner or later.
Nothing is held from one walk to the next.

Left out are what is not data (a `Surface`, a file), the insides of a library's objects, and the attributes that
another thread writes.
"""

import datetime
import marshal
import math
import random
import sys
import uuid
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from pathlib import PurePath
from types import FunctionType, MemberDescriptorType, MethodType, NoneType
from typing import Any, NamedTuple

import numpy as np

from debugserver.core import ownership
from debugserver.core.ownership import CodeOwner
from debugserver.recording.checksums.portable import Paths
from debugserver.recording.patching.hashes import address_of
from tecs import Packed
from tecs.introspect import Kind, Model, View, fields_of

_NUMBERS = frozenset({NoneType, bool, int, float})
_AS_TEXT = (PurePath, datetime.date, datetime.time, datetime.timedelta, uuid.UUID, complex, range, bytes, bytearray)
_PLAIN_MODULES = ("types", "collections")
_BASES_WITH_NO_SAY = ("abc", "typing", "tecs.components")
_values: Callable[[Any], Any] = dict.values
_HEAP_TYPE = 1 << 9
_BYTES_PER_VALUE = 128
_LEAST_PER_LEVEL, _LEAST_PER_CONTAINER = 32, 16
_LEVELS = 16
_LONGEST_RECORD = 64
_LARGEST_SMALL_SET = 200
_MOST_CACHED = 10_000


def digest(flat: list[Any]) -> int:
    """32 bits, of which any few are as good a hash as any others."""
    # Version 2 is the last in which equal values always give equal bytes.
    return zlib.crc32(marshal.dumps(flat, 2)) * 0x9E3779B97F4A7C15 >> 32 & 0xFFFFFFFF


class Reader(NamedTuple):
    """How to read the instances of one class."""

    parts: Callable[[Any], Sequence[Any] | Any] | None
    """Gives something with a length, to iterate over. None for a class that is left out."""
    name: str = ""
    is_shared: bool = True
    """Whether one that is met twice is entered once. Python itself shares tuples, as it sees fit."""
    in_bulk: Callable[[list[Any]], list[Any]] | None = None
    """A quicker `parts`, for many at once. It may raise."""


class Walker:
    def __init__(self, view: View, paths: Paths, left_out: frozenset[str] = frozenset()) -> None:
        """`left_out` names attributes."""
        self._models = view.models
        self._paths = paths
        self._left_out = left_out
        self._readers: dict[type, Reader] = {}
        self._root_types: set[type] = set()
        self._turn, self._stride = 0, 1
        self._left = self._widest = math.inf
        self.wanted = 0
        """How many values the last walk came upon, counting only a fair share of each large container."""
        self.is_whole = True
        """Whether the last walk left nothing for another turn."""
        self.period = 1
        """How many turns it takes walks like the last to cover all that they may."""

    def walk(
        self,
        columns: Iterable[Sequence[Any]],
        flat: list[Any],
        budget: float = math.inf,
        turn: int = 0,
        widest: float = math.inf,
    ) -> None:
        """Add some components or resources. Those in one column are of one class.

        A long container inside them gives at most `widest` items, which leaves room for what those hold.
        """
        self._turn, self._stride, self._left, self._widest = turn, 1, budget, math.inf
        self.wanted, self.is_whole, self.period = 0, True, 1
        groups = [list(column) for column in columns if len(column)]
        self._root_types = {type(group[0]) for group in groups}
        seen: dict[int, int] = {}
        kept: list[object] = []  # Or what a codec made could pass its address on.
        # A long chain is followed further and further, ever more seldom.
        levels = math.inf if budget == math.inf else _LEVELS << 2 * ((turn & -turn).bit_length() - 1) // 3 * bool(turn)
        while groups and levels:
            kept.append(values := self._open(groups, flat))
            groups, levels, self._widest = self._sort(values, flat, seen), levels - 1, widest
        self.is_whole &= not groups

    def array(self, array: Any, most: float = math.inf) -> int:
        items = max(1, most * _BYTES_PER_VALUE // max(1, array.itemsize)) if most < math.inf else most
        if array.size > items:
            start = self._start(array.size, int(items))
            array = array.flat[start : start + int(items)]
        self._left -= array.nbytes // _BYTES_PER_VALUE
        return zlib.crc32(array.tobytes())

    def _open(self, groups: list[list[Any]], flat: list[Any]) -> list[Any]:
        """The parts of these objects, or as many as there is room for."""
        count = sum(map(len, groups))
        self._left -= count + 4 * len(groups)
        opened: list[Any] = []
        for group in groups:
            kind = type(group[0])
            reader = self._readers.get(kind) or self._learn(kind)
            flat.append(reader.name)
            if reader.parts is not None:
                opened += self._parts_of(group, reader)
        flat += (lengths := [*map(len, opened)])
        room = max(self._left, _LEAST_PER_LEVEL)
        share = _fair_share(lengths, room * 3 // 4) if sum(lengths) > room else math.inf
        if self._widest < share and max(lengths, default=0) > max(_LONGEST_RECORD, self._widest):
            share = self._widest
        if share < math.inf:
            size = int(max(_LEAST_PER_CONTAINER, share))
            opened = [each if len(each) <= size else self._window(each, size) for each in opened]
            self._take_turns(max(lengths), size)
        values = [*chain.from_iterable(opened)]
        self.wanted += count + len(values) + 4 * len(groups)
        if len(values) > room:
            length, values = len(values), self._window(values, int(room))
            self._take_turns(length, int(room))
        self._left -= len(values)
        return values

    def _parts_of(self, group: list[Any], reader: Reader) -> list[Any]:
        assert reader.parts is not None
        try:
            return reader.in_bulk(group) if reader.in_bulk else [*map(reader.parts, group)]
        except Exception:  # One is half made, or its codec raised.
            return [_or_nothing(reader.parts, each) for each in group]

    def _window(self, items: Any, size: int) -> list[Any]:
        start = self._start(len(items), size)
        return [*(items[start : start + size] if type(items) in (list, tuple) else islice(items, start, start + size))]

    def _take_turns(self, length: int, size: int) -> None:
        """Deeper windows move on only once this level's have all had a turn."""
        windows = max(1, -(-length // size))
        self._turn //= windows
        self._stride *= windows

    def _start(self, length: int, size: int) -> int:
        windows = -(-length // size)
        self.is_whole, self.period = False, max(self.period, self._stride * windows)
        return self._turn % windows * size

    def _sort(self, values: list[Any], flat: list[Any], seen: dict[int, int]) -> list[list[Any]]:
        """Add the numbers and text. Give the objects that are yet to be opened, by class."""
        if _NUMBERS.issuperset(map(type, values)):
            flat += values
            return []
        flat += [each if type(each) in _NUMBERS else ... for each in values]
        by_class: dict[type, list[Any]] = {}
        for each in values:
            if (kind := type(each)) not in _NUMBERS:
                (by_class.get(kind) or by_class.setdefault(kind, [])).append(each)
        if texts := by_class.pop(str, None):
            text = self._paths("\0".join(texts) + "\0")
            self._left -= len(text) // _BYTES_PER_VALUE
            flat.append(zlib.crc32(text.encode(errors="surrogatepass")))
        groups = []
        for kind, group in by_class.items():
            reader = self._readers.get(kind) or self._learn(kind)
            if reader.parts is not None and reader.is_shared:
                group = _unseen(group, flat, seen)
            if group and reader.parts is not None:
                groups.append(group)
        return groups

    # Classes

    def _learn(self, kind: type) -> Reader:
        if len(self._readers) > _MOST_CACHED:  # A game that keeps making classes must not keep them all.
            self._readers.clear()
        return self._readers.setdefault(kind, self.reader_for(self._models.of(kind)))

    def reader_for(self, model: Model) -> Reader:
        kind, cls = model.kind, model.cls
        if (
            cls.__name__ == "ScancodeWrapper"
            or issubclass(cls, Packed)
            or cls.__module__.startswith("debugserver.recording")
        ):
            return Reader(None)  # Which key is where depends on the keyboard.
        if cls in (list, tuple):
            return Reader(_itself, cls.__name__, cls is list, list)
        if kind is Kind.SCALAR or kind is Kind.ENUM:
            return Reader(lambda value: (model.plain(value),), is_shared=False)
        if kind is Kind.CODED:
            return Reader(lambda value: (model.encode(value),))
        if kind is Kind.NUMBER or issubclass(cls, _AS_TEXT):
            return Reader(self._as_text, is_shared=False)
        if kind is Kind.ARRAY:
            return Reader(self._array_parts)
        if kind is Kind.SEQUENCE:
            return Reader(
                lambda value: _Lazy(model.length(value), lambda: model.items(value)), "", model.base is not tuple
            )
        if kind is Kind.MAPPING:
            return Reader(partial(_keys_and_values, model))
        if kind is Kind.SET:
            return Reader(lambda value: self._in_order(model, value), "", model.base is not frozenset)
        if kind is Kind.RECORD:
            return self._record_reader(model)
        if issubclass(cls, FunctionType | MethodType | type):  # A state machine may hold one.
            return Reader(lambda value: (value.__name__,), is_shared=False)
        if issubclass(cls, random.Random) and not issubclass(cls, random.SystemRandom):
            return Reader(lambda value: (hash(random.Random.getstate(value)[1]) & 0xFFFFFFFF,))
        if cls.__name__ == "Generator" and cls.__module__.startswith("numpy"):
            return Reader(lambda value: (value.bit_generator.state,))
        return Reader(None)

    def _record_reader(self, model: Model) -> Reader:
        cls, left_out = model.cls, self._left_out
        bases = [base for base in cls.__mro__[:-1] if base.__module__ not in _BASES_WITH_NO_SAY]
        is_shared = not issubclass(cls, tuple)
        if model.positions and cls.__module__.startswith("pygame"):
            return Reader(attrgetter(*model.positions), is_shared=False)
        if "sprites" in model.hints and cls.__module__ == "pygame.sprite":  # Listing a group would copy it.
            return Reader(lambda group: vars(group).get("spritedict") or model.get(group, "sprites"), cls.__name__)
        if not (
            cls in self._root_types
            or _is_games(cls)
            or _is_sprite(cls)
            or fields_of(cls) is not None
            or cls.__module__ in _PLAIN_MODULES
        ):
            names = [name for name in model.hints if name not in vars(cls).get("__slots__", ()) and hasattr(cls, name)]
            return Reader((lambda value: [model.get(value, name) for name in names]) if names else None)

        def fields(value: object) -> list[Any]:
            return [part for name, part in model.fields(value).items() if name not in left_out]

        is_open = all(_is_games(base) or _is_sprite(base) for base in bases)
        if not is_open or any("__getattribute__" in vars(base) for base in bases):
            return Reader(fields, cls.__name__, is_shared)
        # All of it is the game's, private attributes too, and none of the game's code need run to read it.
        slots = [
            slot.__get__
            for base in bases
            for name, slot in vars(base).items()
            if type(slot) is MemberDescriptorType and name not in left_out
        ]
        has_dict = cls.__dictoffset__ != 0

        def attributes(value: object) -> list[Any]:
            own = [part for name, part in vars(value).items() if name not in left_out] if has_dict else []
            return [*(_or_nothing(get, value) for get in slots), *own]

        def in_bulk(group: list[Any]) -> list[Any]:
            if slots:
                return [*zip(*[map(get, group) for get in slots], strict=True)]
            return [*map(_values, map(vars, group))]

        is_simple = not slots and not left_out if has_dict else bool(slots)
        return Reader(attributes, cls.__name__, is_shared, in_bulk if is_simple else None)

    def _as_text(self, value: Any) -> Any:
        if isinstance(value, bytes | bytearray):
            return self._array_parts(np.frombuffer(value, np.uint8))
        return (str(value),)

    def _array_parts(self, value: Any) -> Any:
        array = np.asarray(value)
        if array.dtype.hasobject:
            return _Lazy(array.size, lambda: array.flat)
        return array.size, self.array(array, max(_LEAST_PER_CONTAINER, self._left / 2))

    def _in_order(self, model: Model, value: object) -> Sequence[Any]:
        """A set's own order may depend on addresses, so it is sorted. A large one waits for its turn."""
        length = model.length(value)
        if self._left < math.inf and length > _LARGEST_SMALL_SET and self._start(length, _LARGEST_SMALL_SET):
            return (length,)
        items = [*model.items(value)]
        self._left -= length
        return sorted(items) if {*map(type, items)} <= {int} else sorted(items, key=self._rank)

    def _rank(self, item: Any, depth: int = 3) -> bytes:
        kind = type(item)
        if kind in _NUMBERS or kind is str:
            return marshal.dumps(self._paths(item) if isinstance(item, str) else item, 2)
        reader = self._readers.get(kind) or self._learn(kind)
        if reader.parts is None or not depth or self._models.of(kind).kind in (Kind.ARRAY, Kind.SET):
            return b""
        parts = islice(_or_nothing(reader.parts, item), _LEAST_PER_CONTAINER)
        return reader.name.encode() + b"".join([self._rank(each, depth - 1) for each in parts])


class _Lazy:
    """A container's parts, which are not copied unless they are wanted."""

    __slots__ = ("_items", "_length")

    def __init__(self, length: int, items: Callable[[], Iterable[Any]]) -> None:
        self._length, self._items = length, items

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Any:
        return iter(self._items())


def _keys_and_values(model: Model, value: Any) -> Any:
    if type(value) is dict and len(value) <= _LEAST_PER_CONTAINER:  # Every sprite has one.
        return [*value, *value.values()]
    return _Lazy(2 * model.length(value), lambda: chain.from_iterable(model.pairs(value)))


def _itself(value: Any) -> Any:
    return value


def _or_nothing(read: Callable[[Any], Any], value: object) -> Any:
    try:
        return read(value)
    except Exception:
        return ()


def _unseen(group: list[Any], flat: list[Any], seen: dict[int, int]) -> list[Any]:
    """Number each object as it is first met. Which of them a field refers to is data too."""
    before, addresses = len(seen), [*map(address_of, group)]
    numbers = [seen.setdefault(each, len(seen)) for each in addresses]
    if len(seen) - before == len(group):
        return group
    flat += numbers
    return [*{number: each for number, each in zip(numbers, group, strict=True) if number >= before}.values()]


def _fair_share(lengths: list[int], room: float) -> float:
    """The most that one container may give, if the small ones are to be whole."""
    for index, length in enumerate(ordered := sorted(lengths)):
        if length * (len(ordered) - index) > room:
            return room // (len(ordered) - index)
        room -= length
    return max(lengths)


def _is_sprite(cls: type) -> bool:
    """It keeps nothing of its own but its groups, and the game's image and rectangle."""
    return cls.__name__ in ("Sprite", "DirtySprite") and cls.__module__ == "pygame.sprite"


def _is_games(cls: type) -> bool:
    if cls.__module__ in ("__main__", "pgzero.builtins"):  # Pygame Zero overwrites the script's name and file.
        return True
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if isinstance(file, str):
        return ownership.owner_of(file) in (CodeOwner.GAME, CodeOwner.WORLD)
    return cls.__module__.partition(".")[0] not in sys.stdlib_module_names and bool(cls.__flags__ & _HEAP_TYPE)
