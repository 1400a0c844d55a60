"""Entities as rows: who they are, what they have and, on request, their values."""

from collections.abc import Collection, Sequence
from types import SimpleNamespace
from typing import Any

from msgspec import Struct

from debugserver.query.columns import Matches
from debugserver.query.filters import EntityFilter
from debugserver.query.names import check_state
from debugserver.values.foreign import describe
from debugserver.values.showing import show_all, show_number, show_text
from tecs import EntityKey, Name, Tag
from tecs.introspect import Table, View

_LONGEST_LABEL = 500


class EntityRow(Struct):
    id: int
    name: str | None
    key: str | None
    states: list[str]
    components: list[str]
    values: dict[str, Any]


def select(view: View, where: str | None = None, state: str | None = None) -> list[Matches]:
    """The entities that match a filter and have a state's tag, table by table."""
    tables = view.tables()
    if state is not None:
        check_state(view, state)
        tables = [table for table in tables if state in table.states]
    return list(map(Matches, tables)) if where is None else EntityFilter(view, where).select(tables)


def components_of(view: View, table: Table) -> dict[str, type]:
    """A table's component types in the order of their names, state tags left out."""
    return dict(sorted((name, cls) for name, cls in view.types().items() if cls in table.types))


def entity_row(view: View, entity: int) -> EntityRow:
    """One published entity with all of its values."""
    return entity_rows(view, [entity], view.types().values())[0]


def entity_rows(view: View, entities: Sequence[int], filled: Collection[type]) -> list[EntityRow]:
    """The rows of published entities, with values for the `filled` components. They share one budget."""
    readers: dict[Table, _RowReader] = {}
    rows = []
    unwalked: list[tuple[dict[str, Any], str]] = []
    for entity in entities:
        place = view.locate(entity)
        assert place is not None, "Commands run after a barrier, when every living entity has a table."
        table, index = place
        reader = readers.get(table)
        if reader is None:
            reader = readers[table] = _RowReader(view, table, filled)
        rows.append(reader.row(entity, index))
        unwalked += [(rows[-1].values, name) for name in reader.to_walk]
    shown = show_all(view, [values[name] for values, name in unwalked])
    for (values, name), value in zip(unwalked, shown, strict=True):
        values[name] = value
    return rows


class _RowReader:
    """What the rows of one table have in common."""

    def __init__(self, view: View, table: Table, filled: Collection[type]) -> None:
        components = components_of(view, table)
        self._states = table.states
        self._components = list(components)
        self._names, self._keys = (table.column(cls) if cls in table.types else None for cls in (Name, EntityKey))
        # A tag's column would be as long as the table, and holds nothing.
        self._columns: dict[str, Any] = {
            name: {} if issubclass(cls, Tag) else table.column(cls) for name, cls in components.items() if cls in filled
        }
        self.to_walk = [name for name, column in self._columns.items() if not _is_plain(column)]

    def row(self, entity: int, index: int) -> EntityRow:
        """A row in which the components `to_walk` are still the game's own objects."""
        name = _label(self._names[index]) if self._names else None
        key = _label(self._keys[index]) if self._keys else None
        values = {
            name: _component(column, index) if name in self.to_walk else _numbers(column, index)
            for name, column in self._columns.items()
        }
        return EntityRow(entity, name, key, self._states, self._components, values)


def _is_plain(column: Any) -> bool:
    """Whether it is packed and all ordinary numbers, which need no walk. That halves the cost of a page."""
    return isinstance(column, dict) and all(
        array.dtype.kind in "biuf" and array.itemsize <= 8 and not name.startswith("_")
        for name, array in column.items()
    )


def _numbers(column: dict[str, Any], index: int) -> dict[str, Any]:
    return {name: show_number(array.item(index)) for name, array in column.items()}


def _component(column: Any, index: int) -> object:
    if isinstance(column, dict):
        return SimpleNamespace(**{name: array.item(index) for name, array in column.items()})
    return column[index]


def _label(component: Name | EntityKey) -> str:
    value = getattr(component, "value", "")
    return show_text(str.__str__(value), _LONGEST_LABEL) if issubclass(type(value), str) else describe(value)
