"""The published entities: every table, and the changes of structure that a barrier makes to them."""

from collections import defaultdict
from typing import Any, Final

import numpy as np

from tecs.components import Registry
from tecs.packed import packed_fields
from tecs.storage.archetype import Archetype, Archetypes, Columns
from tecs.storage.index import NOWHERE, SLOT_MASK, SMALL, IdArray, Ids, Index
from tecs.storage.table import Rows, Table

REMOVED: Final = object()

Edit = dict[type, Any]
"""Changes to one entity. For each kind: REMOVED, an object, a packed component's values, or None for a tag."""


class Store:
    """An archetype has at most one table, and no table is empty.

    So a long game does not fragment, and the order of `tables`, which is the order of iteration, depends
    on nothing that a save leaves out.
    """

    def __init__(self, registry: Registry) -> None:
        self.index = Index()
        self.archetypes = Archetypes(registry)
        self.tables: dict[Table, None] = {}
        self._table_of: dict[Archetype, Table] = {}
        self.version = 0
        """Changes whenever rows do."""
        self.layout = 0
        """Changes whenever a table comes, goes or is relabelled."""

    def tagged(self, tag: type) -> list[Table]:
        return [table for table in self.tables if tag in table.archetype.kinds]

    def append(self, archetype: Archetype, columns: Columns) -> None:
        table = self._table_of.get(archetype)
        if table is None:
            table = Table(self.index, archetype)
            self._add(table)
        table.extend(columns)
        self.version += 1

    def adopt(self, table: Table) -> None:
        """Publish a table that was built aside."""
        if table.archetype in self._table_of:
            self.append(table.archetype, table.columns())
            table.close()
        else:
            self._add(table)

    def toggle(self, table: Table, tag: type) -> None:
        """Add a tag to a whole table, or take it away."""
        # Relabelling the table keeps a pause independent of the number of entities.
        archetype = self.archetypes.toggled(table.archetype, tag)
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

    def edit(self, edits: dict[int, Edit]) -> None:
        """Add and remove components, moving entities that go the same way together."""
        index, toggled = self.index, self.archetypes.toggled
        moves: defaultdict[tuple[Any, Archetype], list[int]] = defaultdict(list)
        for entity, edit in edits.items():
            source = index.place_of(entity)
            target = source.archetype
            if source is not NOWHERE:
                for kind, value in edit.items():
                    if (value is REMOVED) is (kind in target.kinds):
                        target = toggled(target, kind)
            if target is not source.archetype:
                moves[source, target].append(entity)
        for (table, target), entities in moves.items():
            self._move(table, target, entities, edits)

    def _move(self, table: Table, target: Archetype, entities: list[int], edits: dict[int, Edit]) -> None:
        row_of = self.index.rows
        rows = [row_of[entity & SLOT_MASK] for entity in entities]
        columns = table.gather(rows)
        for kind in target.kinds - table.archetype.kinds:
            columns[kind] = added = [edits[entity][kind] for entity in entities]
            for position, field in enumerate(packed_fields(kind)):
                columns[field] = [values[position] for values in added]
        self._delete(table, rows)
        self.append(target, columns)

    def despawn(self, ids: Ids) -> None:
        """Remove entities that are published, each listed once."""
        index = self.index
        if isinstance(ids, list) and len(ids) <= SMALL:
            for entity in ids:
                slot = entity & SLOT_MASK
                table: Any = index.places[index.homes[slot]]
                table.delete_row(index.rows[slot])
                index.release(entity)
                if not table.size:
                    self._drop(table)
            self.version += 1
            return
        going: IdArray = np.asarray(ids, np.int64)
        slots = going & SLOT_MASK
        homes = index.home_array[slots]
        order = np.argsort(homes, kind="stable")
        for group in np.split(slots[order], np.flatnonzero(np.diff(homes[order])) + 1):
            table = index.places[index.homes[group[0]]]
            self._delete(table, index.row_array[group])
        index.release_many(going)

    def despawn_table(self, table: Table) -> None:
        self.index.release_many(table.ids)
        self._drop(table)

    def clear(self) -> None:
        """Forget every table. The caller resets the index."""
        for table in list(self.tables):
            self._drop(table)
        self.version += 1

    def _delete(self, table: Table, rows: Rows) -> None:
        if len(rows) == table.size:
            self._drop(table)
        else:
            table.delete(rows)
            self.version += 1

    def _add(self, table: Table) -> None:
        self.tables[table] = None  # A relabelled table keeps its position, so a pause keeps the draw order.
        self._table_of[table.archetype] = table
        self.version += 1
        self.layout += 1

    def _drop(self, table: Table) -> None:
        del self.tables[table], self._table_of[table.archetype]
        table.close()
        self.version += 1
        self.layout += 1
