"""Checksums of a world, the same in any process, on any platform and under any version of Python.

Each update has one. It covers the state of `random`, the stack, variables, and all of a world that fits its budget.
A larger world's rows take turns, until a *sweep* has covered them all. The items of long containers take turns too,
until a *round* of sweeps has covered everything. A *full* checksum has no budget.

Those of a mirrored world read the other library's own rows, since the mirror may be empty.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Literal

from debugserver.core.cpython import position_of
from debugserver.core.scopes import Modules
from debugserver.inspection.mirrored import MirroredWorld, SearchedWorld
from debugserver.recording.checksums.flattening import Walker, digest
from debugserver.recording.checksums.portable import Paths
from debugserver.recording.checksums.variables import VariableRoots
from tecs import Packed, Tag, World
from tecs.introspect import Table, View

WorldPart = Literal["random", "entities", "resources", "variables"]

# In values, where an object counts as one too. It takes about a third of a millisecond.
_BUDGET = 2050
# For the variables of a game that keeps its state in a world, and of a plain one.
_BESIDE_A_WORLD, _WITHOUT_A_WORLD = 200, 450
_FEWEST_ROOTS, _FEWEST_ITEMS = 32, 16
_PER_TABLE, _PACKED_ROWS_PER_ROOT = 8, 16
# A large world's tables also take turns, or the player's would wait for a sweep of a million bullets.
_EXTRA_ROWS = 8
_BITS: dict[WorldPart, tuple[int, int]] = {
    "random": (0, 12),
    "resources": (12, 20),
    "entities": (32, 20),
    "variables": (52, 11),
}
_PLAIN = (bool, int, float, str)
_GLOBAL = vars(random)["_inst"]

Columns = list[Sequence[Any]]


@dataclass
class _Round:
    began: int
    first_sweep: int
    updates: int = 1
    sweeps: int = 1
    """It must last at least so many of each."""


class Checksums:
    """Those of one world, which must be taken at the same moments in a run and in its replay."""

    def __init__(
        self,
        world: World,
        paths: Paths | None = None,
        left_out: Callable[[], frozenset[str]] = frozenset,
        modules: Modules | None = None,
    ) -> None:
        """`left_out` gives the names of what other threads write. With `modules`, variables are covered too."""
        self._is_plain = isinstance(world, SearchedWorld)
        self._variables = None if modules is None else VariableRoots(modules)
        self._world, self._view = world, View(world)
        self._paths, self._left_out = paths or Paths(), left_out
        self._walker, self._walker_leaves_out = Walker(self._view, self._paths), frozenset[str]()
        self._generators = [_GLOBAL] + ([] if self._view.host else [world.random])
        self._described: dict[frozenset[type], tuple[int, list[type]]] = {}
        self._roots, self._widest = _BUDGET // 2, _WITHOUT_A_WORLD
        self._table = self._row = self._sweeps = self._for_entities = 0
        self._round: _Round | None = None
        self.covered = -1
        """The update at which the last whole round began. If all checksums since then match, so did that update."""
        self._variables_round: _Round | None = None
        self.variables_covered = -1
        """The same for variables, which have rounds of their own."""

    def take(self, update: int, with_variables: bool = True) -> int:
        walker, resources, entities, variables = self._current_walker(), [update], self._outline(), [update]
        current = self._round = self._round or _Round(update, self._sweeps)
        if with_variables:
            self._walk_variables(update, variables)
            current.updates = max(current.updates, walker.period if self._is_plain else 1)
        if not self._is_plain:
            self._walk_world(update, current, resources, entities)
        if not (self._table or self._row):
            self._sweeps += 1
            if self._sweeps - current.first_sweep >= current.sweeps and update + 1 - current.began >= current.updates:
                self.covered, self._round = current.began, None
        digests = {
            "random": digest(
                [update, *[position_of(each) for each in self._generators if type(each) is random.Random]]
            ),
            "resources": digest(resources),
            "entities": digest(entities),
            "variables": digest(variables),
        }
        return sum((digests[part] & (1 << bits) - 1) << shift for part, (shift, bits) in _BITS.items())

    def _walk_variables(self, update: int, flat: list[Any]) -> None:
        walker, room = self._walker, _WITHOUT_A_WORLD if self._is_plain else _BESIDE_A_WORLD
        walker.walk(self._variables_at(update), flat, room, update, self._widest)
        self._widest = max(_FEWEST_ITEMS, min(room, self._widest * room // max(1, walker.wanted)))
        current = self._variables_round = self._variables_round or _Round(update, 0)
        current.updates = max(current.updates, walker.period)
        if update + 1 - current.began >= current.updates:
            self.variables_covered, self._variables_round = current.began, None

    def _walk_world(self, update: int, current: _Round, resources: list[Any], entities: list[Any]) -> None:
        walker = self._walker
        walker.walk(self._resources(), resources, max(_BUDGET // 2, _BUDGET - self._for_entities), update)
        budget = max(_BUDGET // 2, _BUDGET - walker.wanted)
        current.updates = max(current.updates, walker.period)
        columns, roots = self._next_rows(entities, update)
        walker.walk(columns, entities, budget, self._sweeps)
        self._for_entities, current.sweeps = walker.wanted, max(current.sweeps, walker.period)
        self._roots = max(_FEWEST_ROOTS, min(budget, roots * budget // max(1, walker.wanted)))

    def full(self, with_variables: bool = False) -> int:
        """A plain game has nothing but its variables, so they always count."""
        flat, world = self._outline(), self._world
        if with_variables or self._is_plain:
            self._current_walker().walk(self._variables_at(-1), flat)
        if isinstance(world, MirroredWorld):
            columns = self._mirrored_rows(world, 0, len(world.originals), flat)
        else:
            columns = [column for table in self._tables() for column in self._rows(table, slice(None), flat)]
        self._current_walker().walk([*columns, *self._resources(), *([each] for each in self._generators)], flat)
        return digest(flat)

    @staticmethod
    def differing_part(one: int, other: int) -> WorldPart:
        """Which part of the world two unequal checksums disagree on. Randomness comes first, as the likeliest cause."""
        parts = (part for part, (shift, bits) in _BITS.items() if (one ^ other) >> shift & (1 << bits) - 1)
        return next(parts, "entities")

    def _current_walker(self) -> Walker:
        if (left_out := self._left_out()) != self._walker_leaves_out:
            self._walker, self._walker_leaves_out = Walker(self._view, self._paths, left_out), left_out
        return self._walker

    def _variables_at(self, turn: int) -> Columns:
        return [] if self._variables is None else [[self._variables.values(turn, self._left_out())]]

    def _tables(self) -> list[Table]:
        """What a plain game's world holds depends on who has looked."""
        return [] if self._is_plain else self._view.tables()

    def _outline(self) -> list[Any]:
        world = self._world
        if isinstance(world, MirroredWorld):
            return [world.frame, len(world.originals)]
        return [world.frame] if self._is_plain else [world.frame, len(world), *world.list_states()]

    def _resources(self) -> Columns:
        world = self._world
        if isinstance(world, MirroredWorld):
            return []
        data = [world.state_data(name) for name in world.list_states()]
        return [*([world.resources[kind]] for kind in world.resources), [data]]

    def _next_rows(self, flat: list[Any], update: int) -> tuple[Columns, int]:
        """The next stretch of the sweep, and what it counts as."""
        if isinstance(world := self._world, MirroredWorld):
            sample = [*map(len, islice(world.originals.values(), _FEWEST_ROOTS))]
            count = max(1, self._roots * len(sample) // max(1, sum(sample)))
            columns = self._mirrored_rows(world, self._row, self._row + count, flat)
            self._row = self._row + count if self._row + count < len(world.originals) else 0
            return columns, max(_FEWEST_ROOTS, sum(map(len, columns)))
        tables, columns, left = self._tables(), [], self._roots
        is_whole = not (self._table or self._row)
        while self._table < len(tables) and left > 0:
            table = tables[self._table]
            each = self._roots_per_row(table)
            stop = min(len(table), self._row + math.ceil(left / each))
            columns += self._rows(table, slice(self._row, stop), flat)
            left -= int(max(0, stop - self._row) * each)
            self._table, self._row = (self._table + 1, 0) if stop == len(table) else (self._table, stop)
            left -= _PER_TABLE if len(tables) > _FEWEST_ROOTS else 0
        if self._table >= len(tables):
            self._table = self._row = 0
        if tables and (self._table or self._row or not is_whole):
            turn, index = divmod(update, len(tables))
            start = turn * _EXTRA_ROWS % max(1, len(tables[index]))
            columns += self._rows(tables[index], slice(start, start + _EXTRA_ROWS), flat)
        return columns, max(_FEWEST_ROOTS, self._roots - left)

    def _roots_per_row(self, table: Table) -> float:
        kinds = (self._described.get(table.types) or self._describe(table))[1]
        return sum(not issubclass(kind, Packed) for kind in kinds) or 1 / _PACKED_ROWS_PER_ROOT

    def _rows(self, table: Table, rows: slice, flat: list[Any]) -> Columns:
        names, kinds = self._described.get(table.types) or self._describe(table)
        flat += (names, len(table), table.ids[rows].tobytes())
        columns: Columns = []
        for kind in kinds:
            if type(column := table.column(kind)) is dict:
                flat += [self._walker.array(array[rows]) for array in column.values()]
            else:
                columns.append(column[rows])
        return columns

    def _describe(self, table: Table) -> tuple[int, list[type]]:
        if len(self._described) > _BUDGET:
            self._described.clear()
        kinds = sorted((kind for kind in table.types if not issubclass(kind, Tag)), key=self._view.name_of)
        return self._described.setdefault(table.types, (digest(sorted(kind.__name__ for kind in table.types)), kinds))

    @staticmethod
    def _mirrored_rows(world: MirroredWorld, start: int, stop: int, flat: list[Any]) -> Columns:
        rows = dict([*islice(world.originals.items(), start, stop)])  # At once, as another thread may add one.
        flat += map(len, rows.values())
        by_class: dict[type, list[Any]] = {}
        for each in [*chain.from_iterable(map(dict.values, rows.values()))]:
            (by_class.get(type(each)) or by_class.setdefault(type(each), [])).append(each)
        return [[list(rows)], *([group] if kind in _PLAIN else group for kind, group in by_class.items())]
