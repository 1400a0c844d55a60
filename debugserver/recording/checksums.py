"""Checksums of a world, the same in any process, on any platform and under any version of Python.

A *cheap* one takes the same time in a world of any size. It covers the state of `random`, the resources, and a few
rows, which move on with each update until a *sweep* has covered them all. A *full* one covers everything.
Neither covers what is not data (a `Surface`, a file), or text that is an absolute path, which differs by machine.
"""

import marshal
import random
from collections.abc import Callable, Iterable
from hashlib import blake2b
from itertools import chain, islice
from operator import attrgetter
from types import NoneType
from typing import Any, Literal, NamedTuple

import numpy as np

from tecs import Packed, Tag, World
from tecs.introspect import Kind, Model, Table, View

Part = Literal["chance", "entities", "resources"]
Parts = Callable[[Any], Iterable[Any]]

_SWEPT_ROWS = 24
# These go to each table in turn, so that the player's does not wait for a sweep of a million bullets.
_EXTRA_ROWS = 4
_RESOURCES = 6
_ARRAY_ITEMS = 256
_NUMBERS = frozenset({NoneType, bool, int, float})
_MASKS: dict[Part, int] = {"chance": 0xFF000000, "resources": 0x00FFF000, "entities": 0x00000FFF}
_MOST_CACHED = 10_000


class _Limits(NamedTuple):
    depth: int
    items: int | None
    """Of one container."""
    text: int | None
    atoms: float
    """After this many from one column or resource, no further object is entered."""


_CHEAP, _FULL = _Limits(4, 16, 256, 160), _Limits(16, None, None, float("inf"))


def _digest(atoms: list[Any]) -> int:
    # Version 2 is the last in which equal values always give equal bytes.
    return int.from_bytes(blake2b(marshal.dumps(atoms, 2), digest_size=8).digest())


class _Walker:
    """Turns a world's values into a list of numbers, text and bytes."""

    def __init__(self, view: View, limits: _Limits) -> None:
        self._view = view
        self._limits = limits
        self._parts: dict[type, Parts] = {}
        self._columns: dict[frozenset[type], tuple[int, list[type]]] = {}
        self._seen: dict[int, object] | None = {} if limits is _FULL else None
        self.turn = 0
        """Chooses which items stand for a long container."""

    def rows(self, table: Table, rows: slice, atoms: list[Any]) -> None:
        names, columns = self._columns.get(table.types) or self._describe(table)
        atoms += (names, len(table), table.ids[rows].tobytes())
        for kind in columns:
            column = table.column(kind)
            if type(column) is dict:
                atoms += [self._array(array[rows], None) for array in column.values()]
            else:
                self.add(column[rows], atoms)

    def add(self, values: Iterable[Any], atoms: list[Any]) -> None:
        self._add(values, atoms, self._limits.depth, len(atoms) + self._limits.atoms)

    def _add(self, values: Iterable[Any], atoms: list[Any], depth: int, most: float, is_top: bool = True) -> None:
        seen = self._seen
        for value in values:
            kind = type(value)
            if kind in _NUMBERS:
                atoms.append(value)
            elif kind is str:
                is_path = len(value) > 3 and (value[0] in "/\\" or value[1:3] in (":\\", ":/"))
                atoms.append("/" if is_path else value[: self._limits.text].replace("\\", "/"))
            elif kind is bytes:
                atoms.append(value[: self._limits.text])
            elif depth and (is_top or len(atoms) < most):
                if seen is not None and not issubclass(kind, tuple | frozenset):
                    if id(value) in seen:
                        continue
                    seen[id(value)] = value
                try:
                    parts = (self._parts.get(kind) or self._learn(kind))(value)
                    self._add(parts, atoms, depth - 1, most, False)
                except Exception:  # It is half made, or its codec raised.
                    atoms.append(None)

    def _describe(self, table: Table) -> tuple[int, list[type]]:
        kinds = sorted((kind for kind in table.types if not issubclass(kind, Tag)), key=self._view.name_of)
        if len(self._columns) > _MOST_CACHED:
            self._columns.clear()
        return self._columns.setdefault(table.types, (_digest(sorted(kind.__name__ for kind in table.types)), kinds))

    def _learn(self, kind: type) -> Parts:
        if len(self._parts) > _MOST_CACHED:
            self._parts.clear()
        return self._parts.setdefault(kind, self._parts_of(self._view.models.of(kind)))

    def _parts_of(self, model: Model) -> Parts:
        kind, cls = model.kind, model.cls
        if cls.__name__ == "ScancodeWrapper" or cls.__module__.startswith(
            ("debugserver.patches", "debugserver.window")
        ):
            return lambda value: ()  # Which key is where depends on the keyboard.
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
            return _fields_of(model)
        if cls is random.Random:
            return _state_of
        return lambda value: ()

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
                atoms: list[Any] = []
                self._add((item,), atoms, 1, 0)
                total += _digest(atoms)
        finally:
            self._seen = seen
        return (length, total)

    def _array(self, array: Any, most: int | None) -> Any:
        if array.dtype.hasobject:
            return array.size
        if most is not None and array.size > _ARRAY_ITEMS:
            start = self.turn * _ARRAY_ITEMS % array.size
            return _digest([array.shape, array.flat[start : start + _ARRAY_ITEMS].tobytes()])
        return _digest([array.shape, array.tobytes()])


def _fields_of(model: Model) -> Parts:
    names = tuple(model.hints)
    is_pygames = model.cls.__module__.startswith("pygame") and bool(model.positions)
    if is_pygames or (model.is_closed and names and all(map(model.is_direct, names))):
        names = model.positions if is_pygames else names
        get = attrgetter(*names)
        return get if len(names) > 1 else lambda value: (get(value),)
    return lambda value: model.fields(value).values()


def _state_of(generator: Any) -> Iterable[Any]:
    words = generator.getstate()[1]
    return words[0], words[1], words[-1]


def _chance(view: View) -> list[Any]:
    # A host's world is made by the debugger, and the game never sees its generator.
    return [*_state_of(random), *(() if view.host else _state_of(view.world.random))]


def _outline(world: World) -> list[Any]:
    return [world.frame, len(world), *world.list_states()]


class Checksums:
    """The cheap checksums of one world, which must be taken at the same moments in a run and in its replay."""

    def __init__(self, world: World) -> None:
        self._view = View(world)
        self._walker = _Walker(self._view, _CHEAP)
        self._table = self._row = 0
        self._sweep_began: int | None = None
        self.covered = -1
        """The update at which the last whole sweep began. If all checksums since then match, so did that update."""

    def take(self, update: int) -> int:
        world, walker = self._view.world, self._walker
        walker.turn = update
        entities, resources = _outline(world), [update]
        tables = self._view.tables()
        self._sweep(update, tables, entities)
        if len(world) > _SWEPT_ROWS and tables:
            turn, index = divmod(update, len(tables))
            start = turn * _EXTRA_ROWS % len(tables[index])
            walker.rows(tables[index], slice(start, start + _EXTRA_ROWS), entities)
        kinds = list(world.resources)
        start = update * _RESOURCES % len(kinds) if len(kinds) > _RESOURCES else 0
        for kind in (kinds[start:] + kinds[:start])[:_RESOURCES]:
            walker.add((world.resources[kind],), resources)
        return (
            _digest([update, *_chance(self._view)]) & _MASKS["chance"]
            | _digest(resources) & _MASKS["resources"]
            | _digest(entities) & _MASKS["entities"]
        )

    def _sweep(self, update: int, tables: list[Table], atoms: list[Any]) -> None:
        if self._sweep_began is None:
            self._sweep_began, self._table, self._row = update, 0, 0
        left = _SWEPT_ROWS
        while left > 0 and self._table < len(tables):
            table = tables[self._table]
            stop = min(len(table), self._row + left)
            if stop > self._row:
                self._walker.rows(table, slice(self._row, stop), atoms)
                left -= stop - self._row
            self._table, self._row = (self._table + 1, 0) if stop == len(table) else (self._table, stop)
        if self._table >= len(tables):
            self.covered, self._sweep_began = self._sweep_began, None


def differing_part(one: int, other: int) -> Part:
    """Which part of the world two unequal cheap checksums disagree on. Chance comes first, as the likeliest cause."""
    return next((part for part, mask in _MASKS.items() if (one ^ other) & mask), "entities")


def full_checksum(world: World) -> int:
    view = View(world)
    walker, atoms = _Walker(view, _FULL), _outline(world) + _chance(view)
    for table in view.tables():
        walker.rows(table, slice(None), atoms)
        atoms = [_digest(atoms)]
    walker.add([world.resources[kind] for kind in world.resources], atoms)
    walker.add(map(world.state_data, world.list_states()), atoms)
    return _digest(atoms) >> 1
