"""Second references to components, kept so that `get` and the loops of a small world take fewer steps."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from tecs.storage.index import Ids
from tecs.storage.table import StoredTable

MAX_ROWS = 4096
"""Beyond this, a query's ready-made rows would cost more memory than their speed is worth."""
MAX_STAND_INS = 2048
"""For one kind, how many views, tags and absences `get` remembers."""
_MAX_KINDS = 128


class ReadyRows(NamedTuple):
    rows: list[tuple[Any, ...]]
    parts: list[Iterable[Any]]
    """What a loop goes through: `rows`, and once they are out of date, `alarm` too."""
    alarm: Iterable[Any]


class Caches:
    def __init__(self) -> None:
        self.found: dict[type, dict[int, Any]] = {}
        """By kind and entity, what `get` has given for the living, None included."""
        self.ready: dict[object, ReadyRows] = {}
        """By query, its rows, until any table's change."""
        self.copies: dict[type, list[tuple[dict[StoredTable, int], list[tuple[Any, ...]], int]]] = {}
        """By kind, the ready rows that hold it: where each table starts, the rows, and its position in a row."""
        self.replacements = 0
        """Counts the components that `set` has replaced."""
        self.exposed: set[type] = set()
        """The kinds whose columns the game has been given and may write into, which are never cached."""

    def keep(self, query: object, fetch: tuple[type, ...], starts: dict[StoredTable, int], ready: ReadyRows) -> None:
        self.ready[query] = ready
        for position, kind in enumerate(fetch, 1):
            self.copies.setdefault(kind, []).append((starts, ready.rows, position))

    def patch(self, kind: type, component: object, table: Any, row: int) -> None:
        """Put a component into the ready rows that hold the one that it has replaced."""
        for starts, rows, position in self.copies[kind]:
            if table in starts:  # In place, since a loop may be on its way to this row.
                row_at = starts[table] + row
                cells = [*rows[row_at]]
                cells[position] = component
                rows[row_at] = tuple(cells)

    def lose(self, ids: Ids, kinds: Collection[type]) -> None:
        """Forget what `get` gave for these entities and kinds, or all of it where that is less work."""
        if len(kinds) > _MAX_KINDS:
            self.found.clear()
        for found in filter(None, map(self.found.get, kinds)):
            if len(ids) > len(found):
                found.clear()
                continue
            ids = ids if isinstance(ids, list) else ids.tolist()
            for entity in ids:
                found.pop(entity, None)

    def expose(self, kind: type) -> None:
        if kind not in self.exposed:
            self.exposed.add(kind)
            self.clear()

    def clear(self) -> None:
        self.found.clear()
        self.outdate()

    def outdate(self) -> None:
        for ready in self.ready.values():
            ready.parts.append(ready.alarm)
        self.ready.clear()
        self.copies.clear()
