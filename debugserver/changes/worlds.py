"""Where two whole worlds differ.

Entities that share a table on each side are compared a column at a time. Only values that are not flat
get baselines one by one.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, repeat
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debugserver.changes.baselines import Baseline
from debugserver.changes.differences import Difference, difference, differences, same_scalar, unequal_items
from debugserver.changes.traced import state_value
from debugserver.protocol.paths import format_step
from debugserver.query.columns import Ids, Matches, join_ids
from debugserver.query.filters import EntityFilter
from debugserver.query.rows import components_of
from debugserver.values.records import MISSING, record_of
from debugserver.values.shapes import PLAIN_TYPES, Shape, Shapes
from tecs import Packed, Tag
from tecs.introspect import View

# Deeper than this, records get baselines, which is safe from cycles.
_COLUMN_DEPTH = 3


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
    """It counts every change, and keeps the first `limit` in the order of the entities' ids."""

    def __init__(self, old: View, new: View, where: EntityFilter | None, limit: int) -> None:
        self._old, self._new, self._limit = old, new, limit
        self._shapes = Shapes(new)
        self.changed: list[tuple[int, Difference]] = []
        self.changes = 0
        chosen = None if where is None else np.union1d(where.ids(old), where.ids(new))
        before, after = _Side(old, chosen), _Side(new, chosen)
        stayed, were_there = np.isin(before.ids, after.ids), np.isin(after.ids, before.ids)
        self.despawned, self.spawned = before.parts(~stayed), after.parts(~were_there)
        sources, targets = np.flatnonzero(stayed), np.flatnonzero(were_there)
        for group in _groups(before.homes[sources] * len(after.tables) + after.homes[targets]):
            self._compare_tables(before.part(sources[group]), after.part(targets[group]))
        self._keep_first()

    def resources(self) -> list[Difference]:
        """How the resources that a checkpoint holds differ."""
        old, new = _persistent(self._old), _persistent(self._new)
        found = []
        for cls in old | new:
            found += self._differences(cls.__name__, old.get(cls, MISSING), new.get(cls, MISSING))
        return found[: self._limit]

    def _compare_tables(self, old: Matches, new: Matches) -> None:
        ids = new.ids
        if old.table.states != new.table.states:
            moved = difference(self._new, "state", state_value(old.table.states), state_value(new.table.states))
            self._note(len(ids), ((entity, moved) for entity in ids.tolist()))
        classes = components_of(self._old, old.table) | components_of(self._new, new.table)
        for name, cls in sorted(classes.items()):
            if cls not in old.table.types or cls not in new.table.types:
                self._note(len(ids), self._added_or_removed(name, cls, old, new))
            elif issubclass(cls, Packed):
                for field, array in new.table.column(cls).items():
                    before, after = old.table.column(cls)[field][old.rows], array[new.rows]
                    self._note_scalars(name + format_step(field), ids, before, after, unequal_items(before, after))
            elif not issubclass(cls, Tag):
                self._compare_columns(name, ids, list(_components(old, cls)), list(_components(new, cls)))

    def _added_or_removed(self, name: str, cls: type, old: Matches, new: Matches) -> Iterator[tuple[int, Difference]]:
        for entity, before, after in zip(new.ids.tolist(), _components(old, cls), _components(new, cls), strict=True):
            yield entity, difference(self._new, name, before, after)

    def _compare_columns(self, path: str, ids: Ids, old: list[Any], new: list[Any], depth: int = 0) -> None:
        classes = set(map(type, old)) | set(map(type, new))
        if classes <= PLAIN_TYPES:
            unequal = [a is not b and not same_scalar(a, b) for a, b in zip(old, new, strict=True)]
            self._note_scalars(path, ids, old, new, np.array(unequal))
        elif len(classes) == 1 and depth < _COLUMN_DEPTH and (fields := self._fields(classes.pop(), old + new)):
            for name, both in fields.items():
                self._compare_columns(path + format_step(name), ids, both[: len(old)], both[len(old) :], depth + 1)
        else:
            for entity, before, after in zip(ids.tolist(), old, new, strict=True):
                found = self._differences(path, before, after)
                self._note(len(found), ((entity, each) for each in found))

    def _fields(self, cls: type, values: list[Any]) -> dict[str, list[Any]]:
        """A column for each field, if all these instances have the same fields."""
        codec = self._shapes.codec(cls)
        if not codec and self._shapes.of(cls) is not Shape.RECORD:
            return {}
        names = list(codec.fields if codec else record_of(cls).fields(values[0]))
        expected = names if codec or cls.__dictoffset__ else list(record_of(cls).hints)
        if names != expected or not all(self._shapes.is_direct(cls, name) for name in names):
            return {}
        if names and not codec and cls.__dictoffset__ and any(vars(each).keys() != set(names) for each in values):
            return {}
        try:
            return {name: list(map(attrgetter(name), values)) for name in names}
        except AttributeError:
            return {}

    def _differences(self, path: str, old: Any, new: Any) -> list[Difference]:
        if old is new:
            return []
        old, new = (each if each is MISSING else Baseline(self._shapes, each, path).value for each in (old, new))
        return differences(self._new, path, old, new)

    def _note_scalars(self, path: str, ids: Ids, old: Any, new: Any, unequal: NDArray[np.bool_]) -> None:
        rows = np.flatnonzero(unequal)
        self._note(len(rows), ((int(ids[row]), difference(self._new, path, old[row], new[row])) for row in rows))

    def _note(self, count: int, found: Iterator[tuple[int, Difference]]) -> None:
        """Count some changes, which come in the order of their ids, and show only those that may be kept."""
        self.changes += count
        self.changed += islice(found, self._limit)
        if len(self.changed) > 4 * self._limit:
            self._keep_first()

    def _keep_first(self) -> None:
        self.changed = sorted(self.changed, key=itemgetter(0))[: self._limit]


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
        return ({name: array.item(row) for name, array in column.items()} for row in part.rows.tolist())
    return map(column.__getitem__, part.rows.tolist())
