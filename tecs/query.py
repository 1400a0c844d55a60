"""Queries: live selections of entities by their components."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, repeat
from typing import Any, Generic, TypeVarTuple

from tecs.components import Tag, as_kind
from tecs.errors import QueryError
from tecs.packed import Packed, packed_fields
from tecs.storage.archetype import ID, Archetype
from tecs.storage.caches import MAX_ROWS, ReadyRows
from tecs.storage.store import Store, Tables
from tecs.storage.table import StoredTable
from tecs.storage.views import PackedColumn, view_maker

Fetched = TypeVarTuple("Fetched")

Kinds = Iterable[type] | type

# After this many, the rows are likely to stay long enough to repay making them once.
_REPEATS = 3
# Replacing a component in a ready row costs what the loop saves on this many.
_PATCH_COST = 16

_flatten = chain.from_iterable


def as_kinds(kinds: Kinds) -> tuple[type, ...]:
    listed = kinds if isinstance(kinds, Iterable) and not isinstance(kinds, type) else (kinds,)
    return tuple(map(as_kind, listed))


class Query(Generic[*Fetched]):
    """The entities that match, now and later. Make one with `World.query`.

    Iterating yields `(entity, *fetched)`. The loop may spawn, despawn, add, remove, push and pop freely,
    since those wait for the barrier.
    """

    def __init__(
        self,
        store: Store,
        fetch: tuple[type, ...],
        include: tuple[type, ...],
        exclude: tuple[type, ...],
        any_of: tuple[type, ...],
    ) -> None:
        self._store = store
        self._ready = store.caches.ready
        self._fetch = fetch
        self._required = frozenset(fetch + include)
        self._excluded = frozenset(exclude)
        self._any_of = frozenset(any_of)
        self._only_objects = bool(fetch) and not any(issubclass(kind, Tag | Packed) for kind in fetch)
        self._matches: dict[Archetype, bool] = {}
        self._tables = store.select(self._match)
        self._labels = self._version = -1
        self._repeats = 0
        """How many loops in a row have found the world's structure as the one before did."""
        self._replacements = 0
        """How many components the world had replaced by the first of those loops."""

    def __iter__(self) -> Iterator[tuple[int, *Fetched]]:
        if self in self._ready:
            return _flatten(self._ready[self].parts)
        store, fetch = self._store, self._fetch
        # Each table is a zip of its columns, and the zips are chained in C: no Python runs per row.
        parts: list[Iterable[Any]] = []
        for table in self._current():
            parts.append(zip(*(table.loops.get(fetch) or self._row_columns(table))))  # noqa: B905 (twice the cost)
        if self._version == store.version and self._repeats < _REPEATS:
            self._repeats += 1
        else:
            self._version, self._repeats, self._replacements = store.version, 0, store.caches.replacements
        if self._repeats == _REPEATS and self._only_objects and store.caches.exposed.isdisjoint(fetch):
            sizes = [table.size for table in self._tables]
            patches = (store.caches.replacements - self._replacements) // _REPEATS
            if patches * _PATCH_COST <= sum(sizes) <= MAX_ROWS:
                parts = [rows := list(chain(*parts))]
                starts = dict(zip(self._tables, accumulate(sizes, initial=0), strict=False))
                store.caches.keep(self, fetch, starts, ReadyRows(rows, [rows], _Alarm(self, store.version)))
        return chain(*parts, self._unchanged(store.version))

    def chunks(self) -> Iterator[tuple[Any, ...]]:
        """Yield `(ids, *columns)` for each table, valid until the next barrier.

        A packed column has one writable array per field. An object column is a sequence.
        """
        store = self._store
        version = store.version
        for table in self._current():
            yield table.chunks.get(self) or self._chunk(table)
            if store.version != version:
                raise self._changed()

    def entities(self) -> list[int]:
        """The matching ids, as a list that later changes leave alone."""
        return list(chain.from_iterable(table.ids.tolist() for table in self._current()))

    def single(self) -> tuple[int, *Fetched]:
        """The one matching row. Raises QueryError if there are none or several."""
        if (count := len(self)) != 1:
            raise QueryError(f"{self!r} matches {count} entities, but single() needs exactly one.")
        return next(iter(self))

    def __len__(self) -> int:
        return sum([table.size for table in self._current()])

    def __repr__(self) -> str:
        parts = [kind.__name__ for kind in self._fetch]
        included = self._required.difference(self._fetch)
        for label, kinds in (("include", included), ("exclude", self._excluded), ("any_of", self._any_of)):
            if kinds:
                parts.append(f"{label}=[{', '.join(sorted(kind.__name__ for kind in kinds))}]")
        return f"query({', '.join(parts)})"

    def _current(self) -> Tables:
        store = self._store
        if self._labels != store.labels:
            self._labels = store.labels
            known = self._matches
            self._tables.clear()
            for table in store.tables:
                if known[table.archetype] if table.archetype in known else self._match(table.archetype):
                    self._tables[table] = None
        return self._tables

    def _match(self, archetype: Archetype) -> bool:
        kinds = archetype.kinds
        matches = self._matches[archetype] = (
            self._required <= kinds
            and self._excluded.isdisjoint(kinds)
            and not (self._any_of and self._any_of.isdisjoint(kinds))
        )
        return matches

    def _row_columns(self, table: StoredTable) -> tuple[Iterable[Any], ...]:
        if self._only_objects:
            return table.loop_columns(self._fetch)
        ids = table.cells[ID][: table.size]
        return ids, *[self._row_column(table, kind, ids) for kind in self._fetch]

    def _row_column(self, table: StoredTable, kind: type, ids: Iterable[int]) -> Iterable[Any]:
        if issubclass(kind, Packed):
            make: Callable[..., Any] = view_maker(kind)
            return map(make, repeat(self._store.index), ids)
        return repeat(kind()) if issubclass(kind, Tag) else table.lists[kind]

    def _chunk(self, table: StoredTable) -> tuple[Any, ...]:
        ids = table.ids
        ids.flags.writeable = False
        table.chunks[self] = chunk = (ids, *[self._chunk_column(table, kind) for kind in self._fetch])
        return chunk

    def _chunk_column(self, table: StoredTable, kind: type) -> Any:
        if issubclass(kind, Packed):
            arrays = {field.name: table.arrays[field][: table.size] for field in packed_fields(kind)}
            return PackedColumn(kind, table.size, arrays)
        if issubclass(kind, Tag):
            return (kind(),) * table.size
        self._store.caches.expose(kind)
        return table.lists[kind]

    def _unchanged(self, version: int) -> Iterator[Any]:
        """An empty tail for a loop, which checks once at the end what would be slow to check on each row."""
        if self._store.version != version:
            raise self._changed()
        yield from ()

    def _changed(self) -> QueryError:
        return QueryError(
            f"a commit, save or load changed the world's structure during a loop over {self!r}. Move it after"
            " the loop, pass it to world.defer, or loop over query.entities()."
        )


class _Alarm:
    """The tail of any number of loops over ready rows."""

    def __init__(self, query: Any, version: int) -> None:
        self._query, self._version = query, version

    def __iter__(self) -> Iterator[Any]:
        yield from self._query._unchanged(self._version)
