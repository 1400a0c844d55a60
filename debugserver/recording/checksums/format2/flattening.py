"""Flattens a world's values into a list of numbers, text and bytes, the same in any process and on any platform.

What is not data (a `Surface`, a file) gives none. Nor does text that is an absolute path, which differs by machine.
"""

import marshal
import random
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from itertools import chain, islice
from operator import attrgetter, iadd
from types import NoneType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tecs import Packed, Tag
from tecs.introspect import Kind, Model, Table, View

T = TypeVar("T")
Parts = Callable[[Any], Iterable[Any]]

_NUMBERS = frozenset({NoneType, bool, int, float})
_ARRAY_ITEMS = 256
_MOST_FIELDS = 32
_MOST_CACHED = 10_000
_GOLDEN_RATIO = 1.618033988749895  # Its multiples fall evenly, in no rhythm that a sweep could share.


class Limits(NamedTuple):
    depth: int
    items: int | None
    """Of one container."""
    text: int | None
    length: float
    """After this many from one column or resource, nothing further is entered."""


SOME, ALL = Limits(3, 16, 256, 96), Limits(16, None, None, float("inf"))


def digest(flat: list[Any]) -> int:
    """32 bits, of which any few are as good a hash as any others."""
    return digest_bytes(marshal.dumps(flat, 2))  # Version 2 is the last in which equal values always give equal bytes.


def digest_bytes(data: bytes | memoryview, seed: int = 0) -> int:
    return zlib.crc32(data, seed) * 0x9E3779B97F4A7C15 >> 32 & 0xFFFFFFFF


class _Plan(NamedTuple):
    """How to read many instances of a class at once: the fields that held numbers in the first, and the others."""

    numbers: Parts | None
    others: Parts | None
    fields: list[Callable[[Any], Any]]
    """All of them, one by one."""


class SamplingWalker:
    def __init__(self, view: View, limits: Limits) -> None:
        self._view = view
        self._limits = limits
        self._parts: dict[type, Parts] = {}
        self._opaque: set[type] = set()
        self._plans: dict[type, _Plan | None] = {}
        self._columns: dict[frozenset[type], tuple[int, list[type]]] = {}
        self._seen: dict[int, object] | None = {} if limits is ALL else None
        self.turn = 0
        """Chooses which items stand for a long container or column."""

    def rows(self, table: Table, rows: slice, flat: list[Any]) -> None:
        names, columns = self._columns.get(table.types) or self._describe(table)
        flat += (names, len(table), table.ids[rows].tobytes())
        for kind in columns:
            column = table.column(kind)
            if type(column) is dict:
                flat += [self._array(array[rows], None) for array in column.values()]
            else:
                self.alike(kind, column[rows], flat)

    def entities(self, components_of: Mapping[Any, dict[Any, Any]], ids: list[Any], flat: list[Any]) -> None:
        """Add some of another library's entities. Those that have gone since they were listed give only an id."""
        rows = [*filter(None, map(components_of.get, ids))]
        flat += map(len, rows)
        by_class: defaultdict[type, list[Any]] = defaultdict(list)
        for component in [*chain.from_iterable(map(dict.values, rows))]:  # At once, as another thread may add one.
            by_class[type(component)].append(component)
        for kind, values in [(int, ids), *by_class.items()]:
            flat.append(kind.__name__)
            try:
                rest = self._add_numbers(kind, values, flat)
            except Exception:  # One is not made as the first was.
                rest = values
            self._add_in_turn(rest, flat)

    def _add_numbers(self, kind: type, values: list[Any], flat: list[Any]) -> list[Any]:
        """Add the fields that hold only numbers, and give the other data. For hundreds, it is quicker than `alike`."""
        plan = self._plans[kind] if kind in self._plans else self._plan(kind, values[0])
        others = []
        for column in [[*map(get, values)] for get in plan.fields] if plan else [values]:
            kinds = set(map(type, column))
            if kinds <= _NUMBERS:
                flat += column
            elif any(map(self._is_data, kinds)):
                others.append(column)
        return [*chain.from_iterable(zip(*others, strict=True))]

    def _is_data(self, kind: type) -> bool:
        return kind is bytes or (self._parts.get(kind) or self._learn(kind)) is not _no_parts

    def alike(self, kind: type, values: list[Any], flat: list[Any]) -> None:
        """Add values that are expected to be of one class."""
        plan = self._plans[kind] if kind in self._plans else self._plan(kind, values[0])
        if plan is not None:
            try:
                # Quicker than `chain`, which makes an iterator for each.
                numbers: list[Any] = reduce(iadd, map(plan.numbers, values), []) if plan.numbers else []
                others: list[Any] = reduce(iadd, map(plan.others, values), []) if plan.others else []
            except Exception:  # One is not made as the first was.
                pass
            else:
                if _NUMBERS.issuperset(map(type, numbers)):
                    flat += numbers
                    values = others
                else:
                    values = numbers + others
        if self._seen is None and self._opaque.issuperset(map(type, values)):  # As `add` would, and sooner.
            flat += [None] * int(min(len(values), self._limits.length))
        elif values:
            self._add_in_turn(values, flat)

    def _add_in_turn(self, values: list[Any], flat: list[Any]) -> None:
        """Start at another each time, or those past the limit would never be entered."""
        start = int(self.turn * _GOLDEN_RATIO % 1 * len(values))
        self.add(values[start:] + values[:start], flat)

    def add(self, values: Iterable[Any], flat: list[Any]) -> None:
        self._add(values, flat, self._limits.depth, len(flat) + self._limits.length)

    def _add(self, values: Iterable[Any], flat: list[Any], depth: int, most: float) -> None:
        seen, longest = self._seen, self._limits.text
        for value in values:
            kind = type(value)
            if kind in _NUMBERS:
                flat.append(value)
            elif kind is str:
                text = value[:longest]
                flat.append(_portable(text) if "/" in text or "\\" in text else text)
            elif kind is tuple and len(value) <= 4 and _NUMBERS.issuperset(map(type, value)):
                flat.append(value)
            elif kind is bytes:
                flat.append(value[:longest])
            elif depth and len(flat) < most:
                if seen is not None and not issubclass(kind, tuple | frozenset):
                    if id(value) in seen:
                        continue
                    seen[id(value)] = value
                try:
                    self._add((self._parts.get(kind) or self._learn(kind))(value), flat, depth - 1, most)
                except Exception:  # It is half made, or its codec raised.
                    flat.append("?")
                flat.append(None)

    def _describe(self, table: Table) -> tuple[int, list[type]]:
        kinds = sorted((kind for kind in table.types if not issubclass(kind, Tag)), key=self._view.name_of)
        return _cached(self._columns, table.types, (digest(sorted(kind.__name__ for kind in table.types)), kinds))

    def _plan(self, kind: type, first: Any) -> _Plan | None:
        fields = dict(self._fields(first, "", 2)) if type(first) is kind else {}
        is_whole = self._limits is SOME or self._view.models.of(kind).is_closed
        plan = None
        if 0 < len(fields) <= _MOST_FIELDS and "" not in fields and is_whole:
            numbers = [path for path, value in fields.items() if type(value) in _NUMBERS and value is not None]
            others = [path for path in fields if path not in numbers]
            plan = _Plan(_getter(numbers), _getter(others), [*map(attrgetter, fields)])
        return _cached(self._plans, kind, plan)

    def _fields(self, value: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
        """The ends of the paths that can be followed from a value with no Python code run."""
        model = self._view.models.of(type(value))
        is_fixed = model.kind is Kind.RECORD and (model.is_closed or _is_pygames(model) or not path)
        fields = model.fields(value) if depth and is_fixed else {}
        if fields and all(_is_direct(model, name) for name in fields):
            for name, part in fields.items():
                yield from self._fields(part, f"{path}.{name}" if path else name, depth - 1)
        else:
            yield path, value

    def _learn(self, kind: type) -> Parts:
        parts = self._parts_of(self._view.models.of(kind))
        if parts is _no_parts and len(self._opaque) < _MOST_CACHED:
            self._opaque.add(kind)
        return _cached(self._parts, kind, parts)

    def _parts_of(self, model: Model) -> Parts:
        kind, cls = model.kind, model.cls
        if cls.__name__ == "ScancodeWrapper" or cls.__module__.startswith("debugserver.recording"):
            return _no_parts  # Which key is where depends on the keyboard.
        if kind is Kind.SCALAR or kind is Kind.ENUM:
            return lambda value: (model.plain(value),)
        if kind is Kind.NUMBER:
            return lambda value: (str(model.plain(value)),)
        if kind is Kind.CODED:
            return lambda value: (model.encode(value),)
        if kind is Kind.ARRAY:
            return lambda value: (self._array(np.asarray(value), self._limits.items),)
        if kind is Kind.SEQUENCE:
            return lambda value: self._some(model.length(value), model.items(value))
        if kind is Kind.MAPPING:
            return lambda value: self._some(2 * model.length(value), chain.from_iterable(model.pairs(value)))
        if kind is Kind.SET:
            return lambda value: self._set(model.length(value), model.items(value))
        if kind is Kind.RECORD and not issubclass(cls, Packed):
            names = _stored_fields(model)
            is_direct = (model.is_closed or _is_pygames(model)) and all(_is_direct(model, name) for name in names)
            return (is_direct and _getter(names)) or (lambda value: model.fields(value).values())
        if cls is random.Random and self._limits is ALL:
            return lambda value: value.getstate()[1]
        return _no_parts

    def _some(self, length: int, items: Iterable[Any]) -> Iterable[Any]:
        most = self._limits.items
        if most is None or length <= most:
            return (length, *items)
        # Skipping costs time too, so only the start of a very long one is ever seen.
        start = self.turn * most % min(length, 64 * most)
        return (length, *islice(items, start, start + most))

    def _set(self, length: int, items: Iterable[Any]) -> Iterable[int]:
        if self._limits.items is not None and length > self._limits.items:
            return (length,)
        seen, self._seen, total = self._seen, None, 0
        try:
            for item in items:
                flat: list[Any] = []
                self._add((item,), flat, 1, 1)
                total += digest(flat)
        finally:
            self._seen = seen
        return (length, total)

    def _array(self, array: Any, most: int | None) -> Any:
        if array.dtype.hasobject:
            return array.size
        if most is not None and array.size > _ARRAY_ITEMS:
            start = self.turn * _ARRAY_ITEMS % array.size
            array = array.flat[start : start + _ARRAY_ITEMS]
        return zlib.crc32(array.tobytes())


def _no_parts(value: object) -> Iterable[Any]:
    return ()


def _is_pygames(model: Model) -> bool:
    return bool(model.positions) and model.cls.__module__.startswith("pygame")


def _stored_fields(model: Model) -> list[str]:
    return list(model.positions if _is_pygames(model) else model.hints)


def _is_direct(model: Model, name: str) -> bool:
    return _is_pygames(model) or ("." not in name and model.is_direct(name))


def _getter(paths: list[str]) -> Parts | None:
    """Always of a tuple, which is why a lone path is read twice."""
    return attrgetter(*paths * (2 if len(paths) == 1 else 1)) if paths else None


def _portable(text: str) -> str:
    is_absolute = len(text) > 3 and (text[0] in "/\\" or text[1:3] in (":\\", ":/"))
    return "/" if is_absolute else text.replace("\\", "/")


def _cached(cache: dict[Any, T], key: object, value: T) -> T:
    if len(cache) > _MOST_CACHED:  # A game that keeps making classes must not keep them all.
        cache.clear()
    cache[key] = value
    return value
