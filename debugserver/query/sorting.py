"""A page of entities in the order of a path.

Numbers come first, then strings. Entities with nothing to sort by (no such component, None, NaN) come last in
either direction. Ties keep the world's stable order.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debugserver.protocol.errors import CommandError
from debugserver.query.columns import Cells, Ids, Matches, join_ids, read
from debugserver.query.paths import check_path, declared_fields
from debugserver.query.syntax import ID, STATE, parse_path
from debugserver.values.hints import class_of, hint_text, sole
from debugserver.values.shapes import Shape, Shapes
from tecs.introspect import View


def sorted_page(view: View, selection: Sequence[Matches], sort: str, start: int, stop: int) -> list[int]:
    """The entities from place `start` up to place `stop`, sorted by a path such as `-Health.hp`."""
    text = sort.strip()
    descending = text.startswith("-")
    keys = _keys(Shapes(view), selection, text.removeprefix("-" if descending else "+"))
    keyed = [(part.ids, cells) for part, cells in zip(selection, keys, strict=True) if cells is not None]
    unkeyed = [part.ids for part, cells in zip(selection, keys, strict=True) if cells is None]
    ids = join_ids(ids for ids, _ in keyed)
    arrays = [cells.values for _, cells in keyed if isinstance(cells.values, np.ndarray)]
    if len(arrays) == len(keyed) and len({array.dtype for array in arrays}) == 1:
        page, rest = _page_of_numbers(view, ids, np.concatenate(arrays), descending, start, stop)
    else:
        values = list(chain.from_iterable(cells.tolist() for _, cells in keyed))
        page, rest = _page_of_values(view, ids, values, descending, start, stop)
    ranked = len(ids) - len(rest)
    if stop > ranked:
        page += view.page([rest, *unkeyed], max(0, start - ranked), stop - max(start, ranked))
    return page


def _keys(shapes: Shapes, selection: Sequence[Matches], text: str) -> list[Cells | None]:
    path = parse_path(text, "bad_filter")
    if path == ID:
        return [Cells(part.ids) for part in selection]
    if path == STATE:
        names = sorted(shapes.view.states())
        return [
            Cells(np.full(len(part), names.index(states[0]))) if (states := part.table.states) else None
            for part in selection
        ]
    checked = check_path(shapes, path)
    cls = class_of(sole(checked.hint))
    fields = declared_fields(shapes, checked.hint)
    if cls is not None and (fields or shapes.of(cls) not in (Shape.SCALAR, Shape.CODED)):
        advice = f" Try {path.child(next(iter(fields)))}." if fields else ""
        message = f"Only numbers and text can be sorted, and {path} is {hint_text(checked.hint)}.{advice}"
        raise CommandError("bad_filter", message)
    return [
        read(shapes, part, checked.cls, checked.path.steps) if checked.cls in part.table.types else None
        for part in selection
    ]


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
    texts = [index for index in stable if type(values[index]) is str]
    numbers = [] if len(texts) == len(values) else [index for index in stable if _is_number(values[index])]
    for group in (numbers, texts):
        group.sort(key=values.__getitem__, reverse=descending)
    order = numbers + texts
    return ids[order[start:stop]].tolist(), ids[:0] if len(order) == len(ids) else np.delete(ids, order)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float, bool) and value == value
