"""The published entities: every table, and the changes of structure that a barrier makes to them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tecs.components import Registry
from tecs.storage.archetype import ID, Archetype, Archetypes, Columns
from tecs.storage.caches import Caches
from tecs.storage.index import SLOT_MASK, SMALL, IdArray, Ids, Index
from tecs.storage.table import Rows, StoredTable

Tables = dict[StoredTable, None]

_SPARE_ROWS = 64
"""An emptied table is kept for its archetype's next entity, unless it has room for more rows than this."""


class Store:
    """An archetype has at most one table, and no table is empty.

    So a long game does not fragment, and the order of `tables`, which is the order of iteration, depends
    on nothing that a save leaves out.
    """

    def __init__(self, registry: Registry) -> None:
        self.index = Index()
        self.archetypes = Archetypes(registry)
        self.tables: Tables = {}
        self._table_of: dict[Archetype, StoredTable] = {}
        self._spares: dict[Archetype, StoredTable] = {}
        self._selections: list[tuple[Callable[[Archetype], bool], Tables]] = []
        self._selecting: dict[Archetype, list[Tables]] = {}
        """For each archetype that has had a table, the selections that it belongs in."""
        self.version = 0
        """Changes whenever rows do."""
        self.labels = 0
        """Changes whenever a table is relabelled."""
        self.caches = Caches()

    def select(self, matches: Callable[[Archetype], bool]) -> Tables:
        """An empty selection, which matching tables will join and leave as they come and go.

        The caller fills it, and does so again whenever `labels` changes.
        """
        selection: Tables = {}
        self._selections.append((matches, selection))
        for archetype, selections in self._selecting.items():
            if matches(archetype):
                selections.append(selection)
        return selection

    def tagged(self, tag: type) -> list[StoredTable]:
        return [table for table in self.tables if tag in table.archetype.kinds]

    def append(self, archetype: Archetype, columns: Columns) -> None:
        (self._table_of.get(archetype) or self._open(archetype)).extend(columns)
        self._changed()

    def _open(self, archetype: Archetype) -> StoredTable:
        if table := self._spares.pop(archetype, None):
            table.number = self.index.open(table)
        else:
            table = StoredTable(self.index, archetype)
        self._add(table)
        return table

    def adopt(self, table: StoredTable) -> None:
        """Publish a table that was built aside."""
        if table.archetype in self._table_of:
            self.append(table.archetype, table.columns())
            self.index.close(table.number)
            table.close()
        else:
            self._add(table)
            self._changed()

    def toggle(self, table: StoredTable, tag: type) -> None:
        """Add a tag to a whole table, or take it away."""
        # Relabelling the table keeps a pause independent of the number of entities.
        archetype = self.archetypes.toggled(table.archetype, tag)
        self.caches.found.pop(tag, None)
        twin = self._table_of.get(archetype)
        if twin is not None:
            # Only the smaller side moves, so a few stragglers never make a large table copy itself.
            larger, smaller = (twin, table) if twin.size >= table.size else (table, twin)
            larger.extend(smaller.columns())
            self._drop(smaller)
            table = larger
        del self._table_of[table.archetype]
        table.archetype = archetype
        self._add(table)
        self._changed()
        self.labels += 1

    def move_one(self, table: StoredTable, target: Archetype, entity: int, added: Columns) -> None:
        """Move an entity to another archetype. `added` has the cells that it lacks."""
        table.hand_over(entity, self._table_of.get(target) or self._open(target), added)
        if not table.size:
            self._drop(table)
        self._changed()

    def move(self, table: StoredTable, target: Archetype, entities: list[int], added: Columns) -> None:
        """Move entities of one table to another archetype. `added` has the columns that they lack."""
        row_of = self.index.rows
        rows = [row_of[entity & SLOT_MASK] for entity in entities]
        added[ID] = entities
        columns = table.gather(rows, target, added)
        self._delete(table, rows)
        self.append(target, columns)

    def despawn(self, ids: Ids) -> None:
        """Remove entities that are published, each listed once."""
        index = self.index
        self.caches.lose(ids, self.caches.found)
        if isinstance(ids, list) and len(ids) <= SMALL:
            for entity in ids:
                slot = entity & SLOT_MASK
                table: Any = index.places[index.homes[slot]]
                table.delete_row(index.rows[slot])
                index.release(entity)
                if not table.size:
                    self._drop(table)
            self._changed()
            return
        going: IdArray = np.asarray(ids, np.int64)
        slots = going & SLOT_MASK
        homes = index.home_array[slots]
        groups = [slots]
        if (homes != homes[0]).any():
            order = np.argsort(homes, kind="stable")
            groups = np.split(slots[order], np.flatnonzero(np.diff(homes[order])) + 1)
        for group in groups:
            table = index.places[index.homes[group[0]]]
            self._delete(table, index.row_array[group])
        index.release_many(going)

    def despawn_table(self, table: StoredTable) -> None:
        self.caches.lose(table.ids, self.caches.found)
        self.index.release_many(table.ids)
        self._drop(table)
        self._changed()

    def clear(self) -> None:
        """Forget every table. The caller resets the index."""
        for table in list(self.tables):
            self._drop(table)
        self.caches.clear()
        self._changed()

    def _changed(self) -> None:
        self.version += 1
        if self.caches.ready:
            self.caches.outdate()

    def _delete(self, table: StoredTable, rows: Rows) -> None:
        if len(rows) == table.size:
            self._drop(table)
        else:
            table.delete(rows)
        self._changed()

    def _add(self, table: StoredTable) -> None:
        archetype = table.archetype
        self.tables[table] = None  # A relabelled table keeps its position, so a pause keeps the draw order.
        self._table_of[archetype] = table
        if archetype not in self._selecting:
            self._selecting[archetype] = [selection for matches, selection in self._selections if matches(archetype)]
        for selection in self._selecting[archetype]:
            selection[table] = None

    def _drop(self, table: StoredTable) -> None:
        archetype = table.archetype
        del self.tables[table], self._table_of[archetype]
        for selection in self._selecting[archetype]:
            selection.pop(table, None)
        self.index.close(table.number)
        if table.size or len(table.cells[ID]) > _SPARE_ROWS:
            table.close()
        else:
            self._spares[archetype] = table
