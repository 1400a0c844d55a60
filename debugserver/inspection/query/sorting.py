"""A page of entities in the order of a path.

Numbers come first, then strings. Entities with nothing to sort by (no such component, None, NaN) come last in
either direction. Ties keep the world's stable order.
"""

import heapq
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, compress, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debugserver.inspection.query.columns import Cells, Ids, Matches, join_cells, join_ids
from debugserver.inspection.query.objects import SIMPLE, plain
from debugserver.inspection.query.paths import check_path, declared_fields
from debugserver.inspection.query.reading import Reading
from debugserver.inspection.query.syntax import STATE, parse_path
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.hints import class_of, hint_text, sole
from debugserver.protocol.errors import CommandError
from tecs.introspect import Kind, View

_SORTED_AT_ONCE = 4_096


def sorted_page(view: View, selection: Sequence[Matches], sort: str, start: int, stop: int) -> list[int]:
    """The entities from place `start` up to place `stop`, sorted by a path such as `-Health.hp`."""
    text = sort.strip()
    descending = text.startswith("-")
    keys = _keys(view, selection, text.removeprefix("-" if descending else "+"))
    keyed = [(part.ids, cells) for part, cells in zip(selection, keys, strict=True) if cells is not None]
    unkeyed = [part.ids for part, cells in zip(selection, keys, strict=True) if cells is None]
    ids, cells = join_ids(ids for ids, _ in keyed), join_cells([cells for _, cells in keyed])
    if cells.present is not None:
        unkeyed.append(ids[~cells.present])
        values = cells.values
        kept = (
            values[cells.present] if isinstance(values, np.ndarray) else list(compress(values, cells.present.tolist()))
        )
        ids, cells = ids[cells.present], Cells(kept, cells.is_plain)
    if isinstance(cells.values, np.ndarray):
        page, rest = _page_of_numbers(view, ids, cells.values, descending, start, stop)
    else:
        page, rest = _page_of_values(view, ids, _shown(view, cells), descending, start, stop)
    ranked = len(ids) - len(rest)
    if stop > ranked:
        page += view.page([rest, *unkeyed], max(0, start - ranked), stop - max(start, ranked))
    return page


def _keys(view: View, selection: Sequence[Matches], text: str) -> list[Cells | None]:
    path = parse_path(text, "bad_filter")
    if path == STATE:
        places = {name: place for place, name in enumerate(sorted(view.states()))}
        return [
            Cells(np.full(len(part), places[states[0]])) if (states := part.table.states) else None
            for part in paced(selection)
        ]
    checked = check_path(view, path, "entity")
    cls = class_of(sole(checked.hint))
    if cls is not None and view.models.of(cls).kind not in (*SIMPLE, Kind.CODED) and view.is_uniform(cls):
        fields = declared_fields(view.models, cls)
        advice = f" Try {path.child(next(iter(fields)))}." if fields else ""
        message = f"Only numbers and text can be sorted, and {path} is {hint_text(checked.hint)}.{advice}"
        raise CommandError("bad_filter", message)
    reading = Reading(view)
    return [reading.cells(part, checked) for part in paced(selection)]


def _shown(view: View, cells: Cells) -> list[Any]:
    values = cells.tolist()
    if cells.is_plain:
        return values
    distinct = {id(value): value for value in paced(values)}
    shown = {key: plain(view.models, value) for key, value in paced(distinct.items())}
    return [shown[id(value)] for value in paced(values)]


def _page_of_numbers(
    view: View, ids: Ids, keys: NDArray[Any], descending: bool, start: int, stop: int
) -> tuple[list[int], Ids]:
    """The page, and the entities that have no place in the order."""
    rest = ids[:0]
    if keys.dtype.kind == "f" and (is_nan := np.isnan(keys)).any():
        rest, ids, keys = ids[is_nan], ids[~is_nan], keys[~is_nan]
    stop = min(stop, len(ids))
    if start >= stop:
        return [], rest
    if descending:
        keys = -keys if keys.dtype.kind == "f" else ~keys  # Negating the lowest int would overflow.
    # Sorting the keys alone is many times faster than sorting ids by them, and tells which ids matter.
    in_order = np.sort(keys)
    low, high = in_order[start], in_order[stop - 1]
    page = view.page([ids[keys == low]], start - int(np.searchsorted(in_order, low)), stop - start)
    if high != low:
        between = np.flatnonzero((keys > low) & (keys < high))
        page += ids[between[np.lexsort((view.rank(ids[between]), keys[between]))]].tolist()
        page += view.page([ids[keys == high]], 0, stop - start - len(page))
    return page, rest


def _page_of_values(
    view: View, ids: Ids, values: list[Any], descending: bool, start: int, stop: int
) -> tuple[list[int], Ids]:
    stable = np.argsort(view.rank(ids)).tolist()
    texts = [index for index in paced(stable) if type(values[index]) is str]
    numbers = [] if len(texts) == len(values) else [index for index in paced(stable) if _is_number(values[index])]
    order = chain(_in_order(numbers, values, descending), _in_order(texts, values, descending))
    page = ids[list(islice(paced(islice(order, stop)), start, None))].tolist()
    return page, ids[:0] if len(numbers) + len(texts) == len(ids) else np.delete(ids, numbers + texts)


def _in_order(indexes: list[int], values: list[Any], descending: bool) -> Iterator[int]:
    """A stable sort that can pause, and that does only as much merging as is asked for."""
    runs = []
    for first in range(0, len(indexes), _SORTED_AT_ONCE):
        yield_to_game()
        runs.append(sorted(indexes[first : first + _SORTED_AT_ONCE], key=values.__getitem__, reverse=descending))
    yield from heapq.merge(*runs, key=values.__getitem__, reverse=descending)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float, bool, Fraction) and value == value
