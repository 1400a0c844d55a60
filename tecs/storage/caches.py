"""Second references to object components, kept so that `get` and the loops of a small world take fewer steps."""

from typing import Any, NamedTuple

from tecs.storage.index import Ids
from tecs.storage.table import Table

MAX_ROWS = 4096
"""Beyond this, a query's ready-made rows would cost more memory than their speed is worth."""


class ReadyRows(NamedTuple):
    fetch: tuple[type, ...]
    starts: dict[Table, int]
    rows: list[tuple[Any, ...]]


class Caches:
    def __init__(self) -> None:
        self.found: dict[type, dict[int, Any]] = {}
        """By kind and entity, what `get` has found."""
        self.ready: dict[object, ReadyRows] = {}
        """By query, its rows, until any table's change."""
        self.exposed: set[type] = set()
        """The kinds whose columns the game has been given and may write into, which are never cached."""

    def replaced(self, entity: int, kind: type, table: Any, row: int) -> None:
        if kind in self.found:
            self.found[kind].pop(entity, None)
        for fetch, starts, rows in self.ready.values():
            if kind in fetch and table in starts:  # In place, since a loop may be on its way to this row.
                rows[starts[table] + row] = (entity, *[table.lists[each][row] for each in fetch])

    def lose(self, kind: type, ids: Ids) -> None:
        if found := self.found.get(kind):
            if len(ids) > len(found):
                found.clear()
            else:
                for entity in ids if isinstance(ids, list) else ids.tolist():
                    found.pop(entity, None)

    def expose(self, kind: type) -> None:
        if kind not in self.exposed:
            self.exposed.add(kind)
            self.clear()

    def clear(self) -> None:
        self.found.clear()
        self.ready.clear()
