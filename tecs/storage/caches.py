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
    fetch: tuple[type, ...]
    starts: dict[StoredTable, int]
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
        self.exposed: set[type] = set()
        """The kinds whose columns the game has been given and may write into, which are never cached."""

    def replaced(self, entity: int, kind: type, table: Any, row: int) -> None:
        if kind in self.found:
            self.found[kind].pop(entity, None)
        for fetch, starts, rows, _, _ in self.ready.values():
            if kind in fetch and table in starts:  # In place, since a loop may be on its way to this row.
                rows[starts[table] + row] = (entity, *[table.lists[each][row] for each in fetch])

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
