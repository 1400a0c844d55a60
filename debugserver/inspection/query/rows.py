"""Entities as rows: who they are, what they have and, on request, their values."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import chain, compress, islice, repeat
from types import SimpleNamespace
from typing import Any

import numpy as np
from msgspec import UNSET, Struct, UnsetType

from debugserver.inspection.mirrored import PLAIN
from debugserver.inspection.query.columns import Matches, matches_of
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.names import check_state, component_named
from debugserver.inspection.query.paths import CheckedPath, check_path
from debugserver.inspection.query.reading import Reading
from debugserver.inspection.query.references import ReferenceFinder
from debugserver.inspection.query.syntax import parse_path
from debugserver.inspection.query.targets import root_of
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.foreign import describe
from debugserver.inspection.values.keys import MAX_ITEMS
from debugserver.inspection.values.showing import LARGEST_EXACT_INT, show_all, show_number, show_text
from debugserver.inspection.values.steps import members
from tecs import EntityKey, Name, Packed, Tag
from tecs.introspect import Table, View

_LONGEST_LABEL = 500
_LABEL_FIELDS = ("value", "name", "text")
_MOST_LINKS = 5_000


class Link(Struct):
    """A reference in a value: `entity` is what `path` refers to, and `name` that entity's."""

    path: str
    entity: int
    name: str | None
    alive: bool


class EntityRow(Struct):
    """`children` is their number. `links` are the references in `values`. Only a tree's rows have a `depth`."""

    id: int
    name: str | None
    key: str | None
    states: list[str]
    components: list[str]
    values: dict[str, Any]
    parent: int | None
    children: int
    links: list[Link]
    depth: int | UnsetType = UNSET


def select(view: View, where: str | None = None, state: str | None = None) -> list[Matches]:
    """The entities that match a filter and have a state's tag, table by table."""
    tables = view.tables()
    if state is not None:
        check_state(view, state)
        tables = [table for table in tables if state in table.states]
    return list(map(Matches, tables)) if where is None else EntityFilter(view, where).select(tables)


def components_of(view: View, table: Table, with_bases: bool = False) -> dict[str, type]:
    """A table's component types in the order of their names, state tags left out.

    In a plain game an object is stored under its base classes too, and those would only repeat it.
    """
    states = view.states()
    types = table.types - {states[name].tag for name in table.states}
    if view.host == PLAIN and not with_bases:
        types -= {base for cls in types for base in cls.__mro__[1:]}
    return dict(sorted((view.name_of(cls), cls) for cls in types))


def entity_row(view: View, entity: int) -> EntityRow:
    """One published entity with all of its values."""
    [table] = view.locate_all([entity])
    return entity_rows(view, [entity], set(components_of(view, table).values()))[0]


def entity_rows(view: View, entities: Sequence[int], filled: Collection[type]) -> list[EntityRow]:
    """The rows of published entities, with values for the `filled` components. They share one budget."""
    linker = Linker(view, len(entities))
    found: dict[int, tuple[EntityRow, _RowReader]] = {}
    for table, places in paced(view.locate_all(entities).items()):
        reader = _RowReader(view, table, filled, linker)
        found.update(zip(places, zip(reader.rows(places), repeat(reader)), strict=True))
    rows = []
    unwalked: list[tuple[dict[str, Any], str]] = []
    for row, reader in paced(list(map(found.__getitem__, entities))):
        rows.append(row)
        if reader.linked:
            row.links = linker.links(row.id, reader.linked)
        for name in reader.to_walk:
            unwalked.append((row.values, name))
    shown = show_all(view, [values[name] for values, name in unwalked])
    for (values, name), value in zip(unwalked, shown, strict=True):
        values[name] = value
    if view.has_children:
        for row in rows:
            row.parent, row.children = view.world.parent(row.id), view.child_count(row.id)
    return rows


def check_values_entry(view: View, text: str) -> type | CheckedPath:
    """What one of `values` names: a whole component, or a path."""
    if text in view.types() or not ("." in text or "[" in text):
        return component_named(view, text)
    return check_path(view, parse_path(text, "bad_filter"), "entity")


def fill_paths(view: View, rows: list[EntityRow], paths: dict[str, CheckedPath]) -> None:
    """Add to each row's values what the paths lead to, under their text. A row that lacks one is left without."""
    if not paths:
        return
    reading, by_id = Reading(view), {row.id: row for row in rows}
    found: list[tuple[int, str, object]] = []
    for text, path in paths.items():
        for part in paced(matches_of(view, np.array(list(by_id), np.int64))):
            if (cells := reading.cells(part, path)) is not None:
                present = repeat(True) if cells.present is None else cells.present
                found += compress(zip(part.ids.tolist(), repeat(text), cells.tolist()), present)
    for (entity, text, _), value in zip(found, show_all(view, [value for *_, value in found]), strict=True):
        by_id[entity].values[text] = value


class Linker:
    """Finds the links of one reply, whose rows have equal shares of a limit."""

    def __init__(self, view: View, rows: int) -> None:
        self._view = view
        self._most = _MOST_LINKS // max(rows, 1)
        self._finder = ReferenceFinder(view.models, most_items=MAX_ITEMS)

    def may_have_links(self, cls: type) -> bool:
        return bool(self._finder.fields(cls)) or not self._view.is_uniform(cls)

    def links(self, entity: int, types: Iterable[tuple[str, type]]) -> list[Link]:
        view = self._view
        found = chain.from_iterable(self._finder.paths(name, root_of(view, entity, cls)) for name, cls in types)
        return [
            Link(str(path), target, self._name(target), view.world.is_alive(target))
            for path, target in paced(islice(found, self._most))
        ]

    def _name(self, entity: int) -> str | None:
        place = self._view.locate(entity)
        cls = None if place is None else _name_type(self._view, place[0])
        return None if cls is None else _label(self._view, root_of(self._view, entity, cls))


class _RowReader:
    """What the rows of one table have in common."""

    def __init__(self, view: View, table: Table, filled: Collection[type], linker: Linker) -> None:
        components = components_of(view, table, with_bases=True)
        self._view = view
        self._states = table.states
        self._components = list(components)
        labels = (_name_type(view, table), EntityKey)
        self._names, self._keys = (table.column(cls) if cls and cls in table.types else None for cls in labels)
        shown = {name: cls for name, cls in components.items() if cls in filled}
        # A tag's column would be as long as the table, and holds nothing.
        self._columns: dict[str, Any] = {
            name: {} if issubclass(cls, Tag) else table.column(cls) for name, cls in shown.items()
        }
        self.linked = [(name, cls) for name, cls in shown.items() if linker.may_have_links(cls)]
        self.to_walk = dict.fromkeys(name for name, column in self._columns.items() if not _is_plain(column))

    def rows(self, places: dict[int, int]) -> list[EntityRow]:
        """Rows with no family and no links, in which the components `to_walk` are still the game's own objects."""
        indexes = list(places.values())
        names, keys = (
            [_label(self._view, column[index]) for index in paced(indexes)] if column else repeat(None)
            for column in (self._names, self._keys)
        )
        rows = [
            EntityRow(entity, name, key, self._states, self._components, {}, None, 0, [])
            for entity, name, key in zip(places, names, keys, strict=False)
        ]
        for name, column in paced(self._columns.items()):
            values = map(partial(_component, column), indexes) if name in self.to_walk else _numbers(column, indexes)
            for row, value in zip(rows, values, strict=False):
                row.values[name] = value
        return rows


def _is_plain(column: Any) -> bool:
    """Whether it is packed and all ordinary numbers, which need no walk. That halves the cost of a page."""
    return isinstance(column, dict) and all(
        (array.dtype.kind in "biu" or array.dtype == np.float64) and not name.startswith("_")
        for name, array in column.items()
    )


def _numbers(column: dict[str, Any], indexes: list[int]) -> list[dict[str, Any]]:
    shown: list[dict[str, Any]] = [{} for _ in indexes]
    for name, array in paced(column.items()):
        for each, number in zip(shown, array[indexes].tolist(), strict=True):
            each[name] = number if abs(number) <= LARGEST_EXACT_INT else show_number(number)
    return shown


def _component(column: Any, index: int) -> object:
    if isinstance(column, dict):
        return SimpleNamespace(**{name: array[index] for name, array in column.items()})
    return column[index]


def _name_type(view: View, table: Table) -> type | None:
    """The component that labels a table's entities: the world's `Name`, or else one of the game's that is so called."""
    if Name in table.types:
        return Name
    named = [cls for cls in table.types if "Name" in (cls.__name__, view.name_of(cls))]
    return min((cls for cls in named if not issubclass(cls, Tag | Packed)), key=view.name_of, default=None)


def _label(view: View, component: Any) -> str | None:
    if type(component) in (Name, EntityKey):
        text = getattr(component, "value", "")
        if not issubclass(type(text), str):
            return describe(text)
    else:
        fields = members(view.models, component)
        candidates = [component, *map(fields.get, _LABEL_FIELDS), *fields.values()]
        text = next((each for each in candidates if issubclass(type(each), str)), None)
    return None if text is None else show_text(str.__str__(text), _LONGEST_LABEL)
