"""A table: the rows of one archetype, as a list per object component and an array per packed field."""

from itertools import compress
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs.cpython import getrefcount
from tecs.storage.archetype import ID, Archetype, Columns, Key
from tecs.storage.index import SLOT_MASK, SMALL, IdArray, Ids, Index

Rows = list[int] | NDArray[np.int32]

FEW = 6
"""Up to this many rows, moving each by itself is quickest."""

_MEMORYVIEW_FORMATS = "?bBhHiIlLqQfd"


class StoredTable:
    """Rows are dense: a hole is filled from the end. The table keeps the index up to date as rows move."""

    __slots__ = ("_id_list", "_index", "archetype", "arrays", "cells", "chunks", "lists", "loops", "number", "size")

    def __init__(self, index: Index, archetype: Archetype, columns: Columns | None = None) -> None:
        """Make an empty table, or one that takes `columns` as its own without copying them."""
        self._index = index
        self.archetype = archetype
        self.number = index.open(self)
        self._id_list: list[int] = []
        self.chunks: dict[object, tuple[Any, ...]] = {}
        """What each query's `chunks()` yields for this table, until its rows change."""
        self.loops: dict[tuple[type, ...], tuple[list[Any], ...]] = {}
        """What `loop_columns` gave, which changes along with the rows. `_id_list` is kept only for these."""
        if columns is None:
            columns = {ID: np.empty(8, np.int64)}
            columns.update({field: np.empty(8, field.dtype) for field in archetype.fields})
            columns.update({kind: [] for kind in archetype.objects})
            self.size = 0
        else:
            self.size = len(columns[ID])
            index.settle(columns[ID], self.number, 0)
        self.lists: dict[Key, list[Any]] = {kind: columns[kind] for kind in archetype.objects}
        self._use({ID: columns[ID], **{field: columns[field] for field in archetype.fields}})

    def _use(self, arrays: dict[Key, NDArray[Any]]) -> None:
        self.arrays = arrays
        """Longer than `size` where there is room to grow."""
        self.cells: Columns = {
            key: array.data if array.dtype.char in _MEMORYVIEW_FORMATS else array for key, array in arrays.items()
        }
        self.cells.update(self.lists)

    def _reallocate(self, capacity: int) -> None:
        arrays = {key: np.empty(capacity, array.dtype) for key, array in self.arrays.items()}
        for key, array in arrays.items():
            array[: self.size] = self.arrays[key][: self.size]
        self._use(arrays)

    @property
    def ids(self) -> IdArray:
        return self.arrays[ID][: self.size]

    def loop_columns(self, kinds: tuple[type, ...]) -> tuple[list[Any], ...]:
        """The ids and some object columns. The ids are kept as Python ints from now on, so a loop makes none."""
        if not self.loops:
            self._id_list = self.ids.tolist()
        columns = self.loops[kinds] = (self._id_list, *[self.lists[kind] for kind in kinds])
        return columns

    def columns(self) -> Columns:
        """Every row, not copied."""
        return {**{key: array[: self.size] for key, array in self.arrays.items()}, **self.lists}

    def gather(self, rows: list[int], target: Archetype, columns: Columns) -> Columns:
        """Add to `columns` a copy of some rows, for the rest of another archetype's columns."""
        pick = itemgetter(*rows)
        columns.update({kind: pick(self.lists[kind]) for kind in target.objects if kind not in columns})
        if target.fields:
            picked = np.array(rows)
            columns.update({field: self.arrays[field][picked] for field in target.fields if field not in columns})
        return columns

    def hand_over(self, entity: int, other: "StoredTable", added: Columns) -> None:
        """Move one entity to the end of another table. `added` has the cells that it lacks."""
        index, slot, cells = self._index, entity & SLOT_MASK, self.cells
        row, end = index.rows[slot], other.size
        other._make_room(1)
        for key, column in other.lists.items():
            column.append(added[key] if key in added else cells[key][row])
        other.cells[ID][end] = entity
        for key in other.archetype.fields:
            other.cells[key][end] = added[key] if key in added else cells[key][row]
        if other.loops:
            other._id_list.append(entity)
        other.size = end + 1
        index.homes[slot], index.rows[slot] = other.number, end
        self.delete_row(row)

    def _make_room(self, count: int) -> None:
        if self.size + count > len(self.arrays[ID]):
            self._reallocate(max(self.size + count, self.size * 5 // 4 + 16))
        if self.chunks:
            self.chunks.clear()
        if self.loops and getrefcount(self._id_list) > 2 + len(self.loops):
            # A loop still holds the list. If that grew, the loop might never end and raise.
            self._id_list, self.loops = [], {}

    def extend(self, columns: Columns) -> None:
        """Append rows. Columns that this table lacks are ignored."""
        ids: Ids = columns[ID]
        start, end = self.size, self.size + len(ids)
        self._make_room(len(ids))
        for key, array in self.arrays.items():
            array[start:end] = columns[key]
        for key, column in self.lists.items():
            column += columns[key]
        self._index.settle(ids if len(ids) <= SMALL else self.arrays[ID][start:end], self.number, start)
        self.size = end
        if self.loops:
            self._id_list += ids if isinstance(ids, list) else ids.tolist()

    def delete_row(self, row: int) -> None:
        last = self.size = self.size - 1
        if row == last:
            for column in self.lists.values():
                column.pop()
            if self.loops:
                self._id_list.pop()
        else:
            cells = self.cells
            for column in self.lists.values():
                column[row] = column.pop()
            for key in self.arrays:
                cells[key][row] = cells[key][last]
            self._index.rows[cells[ID][row] & SLOT_MASK] = row
            if self.loops:
                self._id_list[row] = self._id_list.pop()
        if self.chunks:
            self.chunks.clear()

    def delete(self, rows: Rows) -> None:
        if len(rows) <= SMALL:
            # From the end, so that no row that is still to go fills a hole.
            for row in sorted(map(int, rows), reverse=True):
                self.delete_row(row)
            return
        going = np.asarray(rows, np.int64)
        size = self.size - len(going)
        holes = going[going < size]
        stays = np.ones(len(going), np.bool_)
        stays[going[going >= size] - size] = False
        fillers = np.flatnonzero(stays) + size
        for array in self.arrays.values():
            array[holes] = array[fillers]
        hole_list, staying = holes.tolist(), stays.tobytes()
        for column in [*self.lists.values(), self._id_list] if self.loops else self.lists.values():
            for hole, filler in zip(hole_list, compress(column[size:], staying), strict=True):
                column[hole] = filler
            del column[size:]
        self._index.row_array[self.arrays[ID][holes] & SLOT_MASK] = holes
        self.size = size
        self.chunks.clear()
        if 0 < size < len(self.arrays[ID]) // 4:
            self._reallocate(size * 2)

    def close(self) -> None:
        """Let go of the rows now, since an idle query may refer to this table for a long time."""
        self.size, self._id_list = 0, []
        self.arrays, self.lists, self.cells, self.chunks, self.loops = {}, {}, {}, {}, {}
