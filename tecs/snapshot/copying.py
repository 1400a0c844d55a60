"""The deep copy behind checkpoints.

Unlike `copy.deepcopy`, it leaves alone what is not game data (a Surface, a lock, a logger), follows chains
of any length, and copies a column of like objects field by field, with the loops in C.
"""

import copy
import enum
import logging
import random
from array import array
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable
from itertools import compress
from sys import getrefcount, getsizeof
from types import BuiltinMethodType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import msgspec
import numpy as np

from tecs.entities import Entities
from tecs.events import Observer
from tecs.query import Query
from tecs.resources import Resources
from tecs.snapshot.attributes import apply_each, blanks, has_dict, is_plain_class, own_dict, read_slot, slots_of, write_slot
from tecs.snapshot.codecs import Codecs
from tecs.storage.views import PackedView

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_KEPT = (type, enum.Enum, ModuleType, logging.Logger, logging.LoggerAdapter, logging.Handler)
_KEPT_OF_WORLD = (Entities, Query, Observer, Resources, PackedView)
# Their Python classes wrap threads, locks and sockets, so a copy would be a broken twin.
_KEPT_MODULES = frozenset({"asyncio", "concurrent", "multiprocessing", "queue", "threading", "typing", "weakref"})
_MAX_DEPTH = 40
_OWN_REFERENCES = max(map(getrefcount, [object()])) - 1  # What asking for the count adds to it.
_FLOAT_BYTES = getsizeof(0.0)

Strategy = Callable[[Any], Any]


class Copier:
    """Copies values, keeping shared references shared across all its calls. Call `finish` after the last."""

    def __init__(self, codecs: Codecs, transient: Collection[type]) -> None:
        self._codecs = codecs
        self._transient = transient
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

    def column(self, values: list[Any], holders: int = 2) -> list[Any]:
        """Copy a list's items into a new list. Each has `holders` known references: this list and its owner."""
        kinds = set(map(type, values))
        if kinds <= _ATOMS:
            self.nbytes += _FLOAT_BYTES * len(values) if kinds == {float} else sum(map(getsizeof, values))
            return values.copy()
        if len(kinds) == 1 and len(values) > 3 and self._depth < _MAX_DEPTH:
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

    def follow(self, function: Any) -> Any:
        """Bind a method to the copy of its object, if that object has been copied."""
        if isinstance(function, MethodType | BuiltinMethodType) and id(function.__self__) in self.memo:
            owner = self.memo[id(function.__self__)]
            if isinstance(function, MethodType):
                return MethodType(function.__func__, owner)
            return getattr(owner, function.__name__)
        return function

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
        if issubclass(kind, _KEPT + _KEPT_OF_WORLD) or kind.__module__.partition(".")[0] in _KEPT_MODULES:
            return _keep
        if hasattr(kind, "__deepcopy__") and is_plain_class(kind):
            return self._by_own_method
        for bases, strategy in (
            (MethodType, self._method),
            (BuiltinMethodType, self.follow),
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

    def _all_at_once(self, kind: type, values: list[Any], holders: int, plain: bool) -> list[Any] | None:
        """Copy objects of one class with the loops in C. None if some of them are shared."""
        twins = blanks(kind, len(values)) if plain else list(map(kind, values))
        # What nothing else refers to cannot be met again, so it skips the memo, a third of the work.
        referred = [count > holders + _OWN_REFERENCES for count in map(getrefcount, values)]
        entries = dict(zip(map(id, compress(values, referred)), compress(twins, referred), strict=True))
        if len(entries) < sum(referred) or not self.memo.keys().isdisjoint(entries):
            return None
        self.memo.update(entries)
        self.nbytes += getsizeof(twins[0]) * len(twins)
        if plain:
            self._depth += 1
            self._fill_columns(kind, twins, values)
            self._depth -= 1
        return twins

    def _fill_columns(self, kind: type, twins: list[Any], values: list[Any]) -> None:
        dicts = list(map(own_dict, values)) if has_dict(kind) else [{}]
        try:
            slots = [(slot, read_slot(kind, slot, values)) for slot in slots_of(kind)]
            fields = [(name, [each[name] for each in dicts]) for name in dicts[0]]
        except (AttributeError, KeyError):
            uniform = False
        else:
            uniform = len(set(map(len, dicts))) == 1
        if not uniform:
            apply_each(self._fill_attributes, twins, values)
            return
        for slot, column in slots:
            write_slot(kind, slot, twins, self.column(column))
        if fields:
            self.nbytes += getsizeof(dicts[0]) * len(dicts)
            targets = list(map(own_dict, twins))
            apply_each(dict.update, targets, dicts)
            for name, column in fields:
                apply_each(dict.__setitem__, targets, [name] * len(column), self.column(column))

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
        twin = next(base for base in (OrderedDict, defaultdict, dict, list, set, deque) if issubclass(kind, base))
        twin = twin.__new__(kind)
        if isinstance(value, deque):
            deque.__init__(twin, (), value.maxlen)
        elif isinstance(value, defaultdict):
            twin.default_factory = self.value(value.default_factory)
        return self._made(twin, value, self._fill_container)

    def _fill_container(self, twin: Any, original: Any) -> None:
        # The base type's own methods, since a subclass may have given them another meaning.
        if isinstance(original, dict):
            base: Any = OrderedDict if isinstance(original, OrderedDict) else dict
            keys, items = self._items(base.keys(original)), self._items(base.values(original))
            apply_each(base.__setitem__, [twin] * len(keys), keys, items)
        elif isinstance(original, set):
            set.update(twin, self._items(set.__iter__(original)))
        else:
            base = list if isinstance(original, list) else deque
            base.extend(twin, self._items(base.__iter__(original)))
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
                same = not has_dict(type(top)) and all(a is b for a, b in zip(items, top, strict=True))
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

    def _method(self, value: MethodType) -> Any:
        return MethodType(value.__func__, self.value(value.__self__))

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


def _keep(value: Any) -> Any:
    return value
