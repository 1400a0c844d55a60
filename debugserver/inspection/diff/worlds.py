"""Where two whole worlds differ.

Entities that share a table on each side are compared a column at a time, and values that are not flat one by one.
"""

from collections.abc import Iterator, Sequence
from itertools import compress, islice, repeat
from operator import is_not, itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debugserver.inspection.diff.comparing import DirectComparison, same_scalar, unequal_items
from debugserver.inspection.diff.differences import Difference, difference, listed
from debugserver.inspection.diff.outlines import columns_of
from debugserver.inspection.diff.traced import state_value
from debugserver.inspection.query.columns import Ids, Matches, join_ids
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.rows import components_of
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from debugserver.protocol.paths import format_step
from tecs import Packed, Tag
from tecs.introspect import MISSING, PLAIN_TYPES, View

# Deeper than this, records are compared one by one, which is safe from cycles.
_COLUMN_DEPTH = 3
_ROWS_AT_ONCE = 2_000
_FEW_ROWS = 3


class _Side:
    """The entities of one world in the order of their ids, with the table and row of each."""

    def __init__(self, view: View, chosen: Ids | None) -> None:
        self.tables = view.tables()
        ids = join_ids(table.ids for table in self.tables)
        homes = np.repeat(np.arange(len(self.tables)), np.array(list(map(len, self.tables)), np.intp))
        rows = join_ids(np.arange(len(table), dtype=np.int64) for table in self.tables)
        order = np.argsort(ids)
        if chosen is not None:
            order = order[np.isin(ids[order], chosen)]
        self.ids, self.homes, self.rows = ids[order], homes[order], rows[order]

    def part(self, places: NDArray[np.intp]) -> Matches:
        """Some entities that are all in one table."""
        return Matches(self.tables[self.homes[places[0]]], self.rows[places])

    def parts(self, mask: NDArray[np.bool_]) -> list[Matches]:
        places = np.flatnonzero(mask)
        return [self.part(places[group]) for group in _groups(self.homes[places])]


class WorldDifference:
    """Where two worlds differ.

    It counts every change, and keeps the first `limit` in the order of the entities' ids.
    """

    def __init__(self, old: View, new: View, where: EntityFilter | None, limit: int) -> None:
        self._old, self._new, self._limit = old, new, limit
        self._comparison = DirectComparison(old.models, new.models, self._has_own_row)
        self._components: dict[type, set[tuple[int, int]]] = {}
        self.changed: list[tuple[int, Difference]] = []
        self.changes = 0
        self._last_kept = np.iinfo(np.int64).max if limit else -1
        chosen = None if where is None else np.union1d(where.ids(old), where.ids(new))
        before, after = _Side(old, chosen), _Side(new, chosen)
        stayed, were_there = np.isin(before.ids, after.ids), np.isin(after.ids, before.ids)
        self.despawned, self.spawned = before.parts(~stayed), after.parts(~were_there)
        sources, targets = np.flatnonzero(stayed), np.flatnonzero(were_there)
        self._compare_parents(after.ids[targets])
        self._pairs = [
            (before.part(sources[rows]), after.part(targets[rows]))
            for group in paced(_groups(before.homes[sources] * len(after.tables) + after.homes[targets]))
            for rows in np.split(group, range(_ROWS_AT_ONCE, len(group), _ROWS_AT_ONCE))
        ]
        self._types = {cls for table in after.tables for cls in table.types}
        for pair in self._pairs:
            self._compare_tables(*pair)
        self._keep_first()

    def resources(self) -> list[Difference]:
        """How the resources that a checkpoint holds differ, and the data of the states that are on both stacks."""
        old, new = _persistent(self._old), _persistent(self._new)
        values = [(cls.__name__, old.get(cls, MISSING), new.get(cls, MISSING)) for cls in old | new]
        before, after = (dict(zip(v.world.list_states(), v.state_data(), strict=True)) for v in (self._old, self._new))
        values += [(f"state_data({state!r})", before[state], data) for state, data in after.items() if state in before]
        found = []
        for name, then, now in values:
            found += listed(self._new, name, then, now, self._comparison.find(then, now), self._old)
        return found[: self._limit]

    def _compare_parents(self, ids: Ids) -> None:
        old, new = self._old.parents(ids), self._new.parents(ids)
        rows = np.flatnonzero(old != new)
        before, after = ({row: int(side[row]) or None for row in rows[: self._limit]} for side in (old, new))
        self._note_scalars("parent", ids, before, after, rows)

    def _compare_tables(self, old: Matches, new: Matches) -> None:
        ids = new.ids
        if old.table.states != new.table.states:
            moved = difference(self._new, "state", state_value(old.table.states), state_value(new.table.states))
            self._note(len(ids), ((entity, moved) for entity in ids.tolist()))
        classes = components_of(self._old, old.table) | components_of(self._new, new.table)
        for name, cls in sorted(classes.items()):
            yield_to_game()
            if cls not in old.table.types or cls not in new.table.types:
                self._note(len(ids), self._added_or_removed(name, cls, old, new))
            elif issubclass(cls, Packed):
                for field, array in new.table.column(cls).items():
                    before, after = old.table.column(cls)[field][old.rows], array[new.rows]
                    rows = np.flatnonzero(unequal_items(before, after))
                    self._note_scalars(name + format_step(field), ids, before, after, rows)
            elif not issubclass(cls, Tag) and not self._new.is_transient(cls):  # No checkpoint knows what that held.
                self._compare_columns(name, ids, list(_components(old, cls)), list(_components(new, cls)))

    def _added_or_removed(self, name: str, cls: type, old: Matches, new: Matches) -> Iterator[tuple[int, Difference]]:
        for entity, before, after in zip(new.ids.tolist(), _components(old, cls), _components(new, cls), strict=True):
            yield entity, difference(self._new, name, before, after, self._old)

    def _compare_columns(self, path: str, ids: Ids, old: list[Any], new: list[Any], depth: int = 0) -> None:
        yield_to_game()
        if PLAIN_TYPES.issuperset(map(type, old + new)):
            rows = compress(range(len(old)), map(is_not, old, new))
            self._note_scalars(path, ids, old, new, [row for row in rows if not same_scalar(old[row], new[row])])
        elif fields := self._fields(old, new, depth):
            for name, sides in fields.items():
                self._compare_columns(path + format_step(name), ids, *sides, depth + 1)
        else:
            for entity, before, after in paced(zip(ids.tolist(), old, new, strict=True)):
                if found := self._comparison.find(before, after):
                    self.changes += len(found)
                    if entity <= self._last_kept:
                        shown = listed(self._new, path, before, after, found, self._old)
                        self._note(0, ((entity, each) for each in shown))

    def _fields(self, old: list[Any], new: list[Any], depth: int) -> dict[str, tuple[list[Any], list[Any]]]:
        """A column on each side for each field, if these are like records. Those that may be shared are not split."""
        is_shared = depth > 0 and (len(new) <= _FEW_ROWS or len(set(map(id, new))) < len(new))
        if is_shared or depth == _COLUMN_DEPTH or type(old[0]) is not type(new[0]):
            return {}
        if depth and any(each is not None for each in map(self._comparison.moved_from, old, new)):
            return {}
        before = columns_of(self._old.models, old) or {}
        after = (before and columns_of(self._new.models, new)) or {}
        return {name: (before[name], after[name]) for name in before} if before.keys() == after.keys() else {}

    def _has_own_row(self, old: Any, new: Any) -> bool:
        """Whether two objects are one entity's component, or one resource, and so are compared under that name."""
        cls = type(new)
        if cls not in self._types:
            resources = self._new.world.resources
            return resources.get(cls) is new and self._old.world.resources.get(cls) is old and resources.persists(cls)
        if cls not in self._components:
            self._components[cls] = {
                pair
                for sides in paced(self._pairs)
                if cls in sides[1].table.types
                for pair in paced(zip(*(map(id, _components(side, cls)) for side in sides), strict=True))
            }
        return (id(old), id(new)) in self._components[cls]

    def _note_scalars(self, path: str, ids: Ids, old: Any, new: Any, rows: Any) -> None:
        self._note(len(rows), ((int(ids[row]), difference(self._new, path, old[row], new[row])) for row in rows))

    def _note(self, count: int, found: Iterator[tuple[int, Difference]]) -> None:
        """Count some changes, which come in the order of their ids, and show only those that may be kept."""
        self.changes += count
        for each in islice(found, self._limit):
            if each[0] > self._last_kept:
                break
            yield_to_game()
            self.changed.append(each)
        if len(self.changed) >= 2 * self._limit:
            self._keep_first()

    def _keep_first(self) -> None:
        self.changed = sorted(self.changed, key=itemgetter(0))[: self._limit]
        if self.changed and len(self.changed) == self._limit:
            self._last_kept = self.changed[-1][0]


def _persistent(view: View) -> dict[type, Any]:
    resources = view.world.resources
    return {cls: resources[cls] for cls in resources if resources.persists(cls)}


def _groups(labels: NDArray[Any]) -> Sequence[NDArray[np.intp]]:
    """The positions of each distinct label, in their order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def _components(part: Matches, cls: type) -> Iterator[Any]:
    assert part.rows is not None
    if cls not in part.table.types or issubclass(cls, Tag):
        return repeat({} if cls in part.table.types else MISSING, len(part))
    column = part.table.column(cls)
    if isinstance(column, dict):
        return ({name: array[row] for name, array in column.items()} for row in part.rows.tolist())
    return map(column.__getitem__, part.rows.tolist())
