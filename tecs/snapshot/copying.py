"""The deep copy behind checkpoints.

Unlike `copy.deepcopy`, it leaves alone what is not game data (a Surface, a lock, a logger), follows chains
of any length, and copies a column of like objects field by field, with the loops in C.
"""

import copy
import enum
import logging
import random
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import compress
from operator import is_, not_
from sys import getrefcount, getsizeof
from types import BuiltinMethodType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import msgspec
import numpy as np

from tecs.entities import Entities
from tecs.events import Observer
from tecs.query import Query
from tecs.resources import Resources
from tecs.snapshot.attributes import (
    apply_each,
    blanks,
    container_base,
    has_dict,
    is_plain_class,
    own_dict,
    slots_of,
)
from tecs.snapshot.codecs import Codecs, pygame_base
from tecs.snapshot.folding import Attributes, Folded, read_attributes, write_attribute
from tecs.storage.views import PackedView

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_KEPT = (type, enum.Enum, ModuleType, logging.Logger, logging.LoggerAdapter, logging.Handler)
_KEPT_OF_WORLD = (Entities, Query, Observer, Resources, PackedView)
# Their Python classes wrap threads, locks and sockets, so a copy would be a broken twin.
_KEPT_MODULES = frozenset({"asyncio", "concurrent", "multiprocessing", "threading", "typing", "weakref", "_weakrefset"})
_MAX_DEPTH = 40
_FEW = 3
_DICT_BYTES = getsizeof({"x": 0})
_OWN_REFERENCES = max(map(getrefcount, [object()])) - 1  # What asking for the count adds to it.
_FLOAT_BYTES = getsizeof(0.0)

Strategy = Callable[[Any], Any]


class Copier:
    """Copies values, keeping shared references shared across all its calls. Call `finish` after the last."""

    def __init__(self, codecs: Codecs, transient: Collection[type] = (), early: Collection[int] = ()) -> None:
        self._codecs = codecs
        self._transient = transient
        self.early = early
        self._passed: set[int] = set()
        self.memo: dict[int, Any] = {}
        """From the id of an original to its copy."""
        self.nbytes = 0
        """The memory that the copies hold, counting numbers and strings as their own."""
        self._strategies: dict[type, Strategy] = {}
        self._depth = 0
        self._postponed: list[tuple[Callable[[Any, Any], None], Any, Any]] = []
        self._temporaries: list[Any] = []  # Kept alive, so that their ids in the memo are not used again.

    def value(self, value: Any) -> Any:
        kind = type(value)
        if kind in _ATOMS:
            self.nbytes += getsizeof(value)
            return value
        known = self.memo.get(id(value))
        return self._strategy(kind)(value) if known is None else known

    def column(self, values: Sequence[Any], holders: int = 2) -> list[Any]:
        """Copy a list's items into a new list. Each has `holders` known references: this list and its owner."""
        kinds = set(map(type, values))
        if kinds <= _ATOMS:
            self.nbytes += _FLOAT_BYTES * len(values) if kinds == {float} else sum(map(getsizeof, values))
            return list(values)
        if len(kinds) == 1 and len(values) > _FEW and self._depth < _MAX_DEPTH:
            kind = kinds.pop()
            strategy = self._strategy(kind)
            if strategy in (self._instance, self._by_attributes):
                twins = self._all_at_once(kind, values, holders, plain=strategy == self._instance)
                if twins is not None:
                    return twins
        return list(map(self.value, values))

    def contents(self, value: Any) -> Any:
        """Copy a value that the memo already redirects, so that cycles through it reach the memo's entry."""
        return self._strategy(type(value))(value)

    def fold(self, values: list[Any]) -> Folded | list[Any]:
        """Copy a table's column, as attributes alone if its objects allow."""
        kind = type(values[0])
        if self._strategy(kind) == self._instance:
            referred = _referred(values, holders=1)
            loose = list(compress(values, map(not_, referred)))
            if len(loose) > _FEW and (attributes := read_attributes(kind, loose)) is not None:
                whole = {row: self.value(values[row]) for row in compress(range(len(values)), referred)}
                copies: Attributes = {key: tuple(self.column(each)) for key, each in attributes.items()}
                self.nbytes += sum(map(getsizeof, copies.values())) + getsizeof(whole)
                return Folded(kind, len(values), copies, whole)
            del loose
        return self.column(values, holders=1)

    def follow(self, function: Any) -> Any:
        """A method or partial, bound to the copies of its objects. What is not part of the world stays."""
        if isinstance(function, partial):
            before = (function.func, *function.args, *function.keywords.values())
            after, positional = list(map(self.follow, before)), 1 + len(function.args)
            keywords = dict(zip(function.keywords, after[positional:], strict=True))
            return function if all(map(is_, before, after)) else partial(after[0], *after[1:positional], **keywords)
        if isinstance(function, MethodType | BuiltinMethodType):
            owner = self.follow(function.__self__)
            if owner is function.__self__:
                return function
            if isinstance(function, MethodType):
                return MethodType(function.__func__, owner)
            return getattr(owner, function.__name__)
        if id(function) in self.memo or id(function) in self.early:
            return self.value(function)
        self._passed.add(id(function))
        return function

    def passed_too_soon(self) -> set[int]:
        """The objects that `follow` left alone and that were copied later. Copy again with these as `early`."""
        return self._passed & self.memo.keys()

    def finish(self) -> None:
        while self._postponed:
            fill, twin, original = self._postponed.pop()
            fill(twin, original)

    def _strategy(self, kind: type) -> Strategy:
        strategy = self._strategies.get(kind)
        if strategy is None:
            strategy = self._strategies[kind] = self._choose(kind)
        return strategy

    def _choose(self, kind: type) -> Strategy:
        if kind in self._transient:
            return _keep
        if codec := self._codecs.find(kind):
            return self._by_attributes if codec.fields else self._by_codec
        if pygame_base(kind):
            return self._native_subclass
        if issubclass(kind, _KEPT + _KEPT_OF_WORLD) or kind.__module__.partition(".")[0] in _KEPT_MODULES:
            return _keep
        if hasattr(kind, "__deepcopy__") and is_plain_class(kind):
            return self._by_own_method
        for bases, strategy in (
            ((MethodType, BuiltinMethodType, partial), self.follow),
            ((tuple, frozenset), self._immutable),
            ((list, dict, set, deque), self._container),
            (np.ndarray, self._array),
            ((msgspec.Struct, SimpleNamespace, bytearray, array), self._by_shallow_copy),
            (random.SystemRandom, _keep),
            ((random.Random, np.random.Generator, np.random.RandomState), self._generator),
        ):
            if issubclass(kind, bases):
                return strategy
        return self._instance if is_plain_class(kind) else _keep

    def _made(self, twin: Any, original: Any, fill: Callable[[Any, Any], None] | None = None) -> Any:
        """Record a copy, then fill it: now, or later if the Python stack has grown deep."""
        self.memo.setdefault(id(original), twin)
        self.nbytes += getsizeof(original)
        if fill is not None:
            if self._depth < _MAX_DEPTH:
                self._depth += 1
                fill(twin, original)
                self._depth -= 1
            else:
                self._postponed.append((fill, twin, original))
        return twin

    def _all_at_once(self, kind: type, values: Sequence[Any], holders: int, plain: bool) -> list[Any] | None:
        """Copy objects of one class with the loops in C. None if they are shared, or not alike."""
        referred = _referred(values, holders)
        ids = list(map(id, compress(values, referred)))
        attributes = read_attributes(kind, values) if plain else {}
        if attributes is None or len(set(ids)) < len(ids) or not self.memo.keys().isdisjoint(ids):
            return None
        twins = blanks(kind, len(values)) if plain else list(map(kind, values))
        self.memo.update(zip(ids, compress(twins, referred), strict=True))
        self.nbytes += (getsizeof(twins[0]) + _DICT_BYTES * has_dict(kind)) * len(twins)
        if ids:  # As in `_instance`, for the sake of cycles.
            for key, column in attributes.items():
                write_attribute(kind, twins, key, column)
        self._depth += 1
        for key, column in attributes.items():
            write_attribute(kind, twins, key, self.column(column))
        self._depth -= 1
        return twins

    def _instance(self, value: Any) -> Any:
        twin = object.__new__(type(value))
        # The original's attributes stand in until they are copied, so that it can be hashed inside a cycle.
        self._fill_attributes(twin, value, _keep)
        return self._made(twin, value, self._fill_attributes)

    def _fill_attributes(self, twin: Any, original: Any, convert: Strategy | None = None) -> None:
        convert = convert or self.value
        if has_dict(type(original)):
            attributes = own_dict(original)
            self.nbytes += 0 if convert is _keep else getsizeof(attributes)
            own_dict(twin).update({name: convert(item) for name, item in attributes.items()})
        for slot in slots_of(type(original)):
            try:
                item = slot.__get__(original)
            except AttributeError:
                continue
            slot.__set__(twin, convert(item))

    def _container(self, value: Any) -> Any:
        kind = type(value)
        twin = container_base(kind).__new__(kind)
        if isinstance(value, deque):
            deque.__init__(twin, (), value.maxlen)
        elif isinstance(value, defaultdict):
            twin.default_factory = self.value(value.default_factory)
        return self._made(twin, value, self._fill_container)

    def _fill_container(self, twin: Any, original: Any) -> None:
        base = container_base(type(original))
        if isinstance(original, dict):
            keys, items = self._items(base.keys(original)), self._items(base.values(original))
            apply_each(base.__setitem__, [twin] * len(keys), keys, items)
        else:
            (base.update if base is set else base.extend)(twin, self._items(base.__iter__(original)))
        self._fill_attributes(twin, original)

    def _items(self, items: Iterable[Any]) -> list[Any]:
        return self.column(list(items))

    def _immutable(self, value: Any) -> Any:
        # Innermost first and without recursion, since a tuple cannot be made now and filled later.
        pending = [value]
        while pending:
            top = pending[-1]
            if inner := [item for item in top if type(item) is tuple and id(item) not in self.memo]:
                pending += inner
                continue
            pending.pop()
            items = self._items(top)
            if id(top) not in self.memo:  # A cycle through one of its items may have copied it meanwhile.
                base: Any = tuple if isinstance(top, tuple) else frozenset
                same = not has_dict(type(top)) and all(map(is_, items, top))
                self._made(top if same else base.__new__(type(top), items), top, self._fill_attributes)
        return self.memo[id(value)]

    def _array(self, value: Any) -> Any:
        twin = value.copy(order="K")
        self.nbytes += 0 if value.flags.owndata else value.nbytes
        return self._made(twin, value, self._fill_array if value.dtype == object else None)

    def _fill_array(self, twin: Any, original: Any) -> None:
        for position, item in np.ndenumerate(original):
            twin[position] = self.value(item)

    def _by_shallow_copy(self, value: Any) -> Any:
        return self._made(copy.copy(value), value, self._fill_attributes)

    def _by_own_method(self, value: Any) -> Any:
        return self._made(value.__deepcopy__(self.memo), value)

    def _generator(self, value: Any) -> Any:
        return self._made(copy.deepcopy(value), value)

    def _native_subclass(self, value: Any) -> Any:
        base: Any = pygame_base(type(value))
        twin = base.__new__(type(value))
        base.__init__(twin, value)
        return self._made(twin, value, self._fill_attributes)

    def _by_attributes(self, value: Any) -> Any:
        return self._made(type(value)(value), value)  # pygame's types copy themselves.

    def _by_codec(self, value: Any) -> Any:
        codec = self._codecs.find(type(value))
        assert codec
        data = codec.encode(value)
        self._temporaries.append(data)
        depth, self._depth = self._depth, 0  # The decoder needs its data whole, not postponed.
        twin = codec.decode(self.value(data))
        self._depth = depth
        return self._made(twin, value)


def _referred(values: Sequence[Any], holders: int) -> list[bool]:
    """Which have references beyond their known holders. The rest cannot be met again, so they skip the memo."""
    return [count > holders + _OWN_REFERENCES for count in map(getrefcount, values)]


def _keep(value: Any) -> Any:
    return value
