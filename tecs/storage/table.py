"""A table: the rows of one archetype, as a list per object component and an array per packed field."""

from sys import getrefcount
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs.storage.archetype import ID, Archetype, Columns, Key
from tecs.storage.index import SLOT_MASK, SMALL, IdArray, Ids, Index

Rows = list[int] | NDArray[np.int32]

_MEMORYVIEW_FORMATS = "?bBhHiIlLqQfd"


class Table:
    """Rows are dense: a hole is filled from the end. The table keeps the index up to date as rows move."""

    __slots__ = ("_id_list", "_index", "archetype", "arrays", "cells", "chunks", "lists", "number", "size")

    def __init__(self, index: Index, archetype: Archetype, columns: Columns | None = None) -> None:
        """Make an empty table, or one that takes `columns` as its own without copying them."""
        self._index = index
        self.archetype = archetype
        self.number = index.open(self)
        self._id_list: list[int] = []
        self.chunks: dict[object, tuple[Any, ...]] = {}
        """What each query's `chunks()` yields for this table, until its rows change."""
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

    def id_list(self) -> list[int]:
        """The ids as Python ints, kept from the first row loop on, so that a loop makes no object per row."""
        if not self._id_list:
            self._id_list = self.ids.tolist()
        return self._id_list

    def _lists(self) -> list[list[Any]]:
        return [*self.lists.values(), self._id_list] if self._id_list else [*self.lists.values()]

    def columns(self) -> Columns:
        """Every row, not copied."""
        return {**{key: array[: self.size] for key, array in self.arrays.items()}, **self.lists}

    def gather(self, rows: list[int]) -> Columns:
        """A copy of some rows."""
        if len(rows) <= SMALL:
            return {key: [column[row] for row in rows] for key, column in self.cells.items()}
        picked = np.array(rows)
        columns: Columns = {key: array[picked] for key, array in self.arrays.items()}
        columns.update({key: [column[row] for row in rows] for key, column in self.lists.items()})
        return columns

    def extend(self, columns: Columns) -> None:
        """Append rows. Columns that this table lacks are ignored."""
        ids: Ids = columns[ID]
        start, end = self.size, self.size + len(ids)
        if end > len(self.arrays[ID]):
            self._reallocate(max(end, start * 5 // 4 + 16))
        for key, array in self.arrays.items():
            array[start:end] = columns[key]
        for key, column in self.lists.items():
            column += columns[key]
        self._index.settle(ids if len(ids) <= SMALL else self.arrays[ID][start:end], self.number, start)
        self.size = end
        self.chunks.clear()
        if getrefcount(self._id_list) > 2:
            self._id_list = []  # A loop still holds the list. If that grew, the loop might never end and raise.
        elif self._id_list:
            self._id_list += ids if isinstance(ids, list) else ids.tolist()

    def delete_row(self, row: int) -> None:
        last = self.size = self.size - 1
        if row != last:
            for column in self.cells.values():
                column[row] = column[last]
            moved = self.cells[ID][row]
            self._index.rows[moved & SLOT_MASK] = row
            if self._id_list:
                self._id_list[row] = moved
        for column in self._lists():
            column.pop()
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
        for column in self._lists():
            for hole, filler in zip(holes.tolist(), fillers.tolist(), strict=True):
                column[hole] = column[filler]
            del column[size:]
        self._index.row_array[self.arrays[ID][holes] & SLOT_MASK] = holes
        self.size = size
        self.chunks.clear()
        if 0 < size < len(self.arrays[ID]) // 4:
            self._reallocate(size * 2)

    def close(self) -> None:
        """Let go of the rows now, since an idle query may refer to this table for a long time."""
        self._index.close(self.number)
        self.size, self._id_list = 0, []
        self.arrays, self.lists, self.cells, self.chunks = {}, {}, {}, {}
