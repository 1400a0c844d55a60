"""Where entities are, counted on a grid so that any number of them can be drawn."""

from collections import defaultdict
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from debugserver.core.declare import command
from debugserver.inspection.query.columns import Ids, Matches
from debugserver.inspection.query.outline import is_numeric
from debugserver.inspection.query.paths import CheckedPath, check_path
from debugserver.inspection.query.positions import coordinates, likeliest_position
from debugserver.inspection.query.reading import Reading
from debugserver.inspection.query.rows import select
from debugserver.inspection.query.syntax import parse_path
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.fitting import Omitted, fitting
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_MAP_CELLS
from debugserver.protocol.paths import Path, format_step
from debugserver.protocol.roles import Filter, role
from tecs import INACTIVE
from tecs.introspect import View

Columns = Annotated[int, Meta(ge=1, description="The number of columns.")]
Lines = Annotated[int, Meta(ge=1, description="The number of rows.")]
Position = Annotated[str, role("path", "What has the `x` and `y`, such as `Position` or `Body.pos`.")]
Numbers = NDArray[np.float64]

_FEW_CELLS = 10_000  # They fit in a reply without being measured.


class Bounds(Struct):
    min_x: float
    min_y: float
    max_x: float
    max_y: float


class Cell(Struct, gc=False):
    """The entities of one state in one cell. Column `x` and row `y` count from `min_x` and `min_y`.

    `paused` counts those among them that are paused or disabled, and `entity` is one of them.
    """

    x: int
    y: int
    state: str | None
    count: int
    paused: int
    entity: int


class Map(Struct, omit_defaults=True):
    """`total` counts the entities in the cells, and `unplaced` those whose position is no finite number.

    `position` is null if the world has nothing with an `x` and a `y`, and `bounds` if no entity is placed. In a plain
    game it may be like `*.rect`, for that field of every class that has it.
    """

    position: str | None
    width: int
    height: int
    bounds: Bounds | None
    total: int
    unplaced: int
    cells: list[Cell]
    omitted: Omitted = 0


class _Points(NamedTuple):
    state: str | None
    is_paused: bool
    ids: Ids
    x: Numbers
    y: Numbers


@command("read", "map")
def draw_map(
    view: View, width: Columns, height: Lines, where: Filter | None = None, position: Position | None = None
) -> Map:
    """Count entities by cell and state, on a grid that spans them all.

    Without `position`, it picks the component or field with a numeric `x` and `y` that most entities have. One that
    is the same for all of them, or is named like a velocity or a size, comes last.
    """
    if width * height > MAX_MAP_CELLS:
        raise CommandError("limit", f"A map has a limit of {MAX_MAP_CELLS:,} cells. Ask for a smaller one.")
    selection = select(view, where)
    paths = likeliest_position(view) if position is None else [parse_path(position, "bad_filter")]
    if not paths:
        return Map(None, width, height, None, 0, 0, [])
    path = str(paths[0]) if len(paths) == 1 else "*" + "".join(map(format_step, paths[0].steps))
    axes = [(_axis(view, each, "x"), _axis(view, each, "y")) for each in paths]
    placed = [(part, *found) for part in paced(selection) if (found := _axes_of(part, axes))]
    reading = Reading(view)
    groups = [points for each in paced(placed) if len((points := _points(reading, *each)).ids)]
    total = sum(len(points.ids) for points in groups)
    bounds = _bounds(groups) if groups else None
    cells = _cells(groups, bounds, width, height) if bounds else []
    kept = cells if len(cells) <= _FEW_CELLS else fitting(cells, beside=path)
    unplaced = sum(len(part) for part, *_ in placed) - total
    return Map(path, width, height, bounds, total, unplaced, kept, len(cells) - len(kept))


def _axis(view: View, path: Path, name: str) -> CheckedPath:
    axis = check_path(view, path.child(name), "entity")
    if not is_numeric(axis.hint, if_unknown=True):
        raise CommandError("bad_filter", f"{path} is no position: {axis.path} is not a number.")
    return axis


def _axes_of(part: Matches, axes: list[tuple[CheckedPath, CheckedPath]]) -> tuple[CheckedPath, CheckedPath] | None:
    return next(((x, y) for x, y in axes if x.start != "component" or x.cls in part.table.types), None)


def _points(reading: Reading, part: Matches, *axes: CheckedPath) -> _Points:
    x, y = (coordinates(reading, part, axis) for axis in axes)
    ids, is_finite = part.ids, np.isfinite(x) & np.isfinite(y)
    if not is_finite.all():
        ids, x, y = ids[is_finite], x[is_finite], y[is_finite]
    state = next(iter(part.table.states), None)
    return _Points(state, not part.table.types.isdisjoint(INACTIVE), ids, x, y)


def _bounds(groups: list[_Points]) -> Bounds:
    return Bounds(
        min_x=float(min(points.x.min() for points in groups)),
        min_y=float(min(points.y.min() for points in groups)),
        max_x=float(max(points.x.max() for points in groups)),
        max_y=float(max(points.y.max() for points in groups)),
    )


def _cells(groups: list[_Points], bounds: Bounds, width: int, height: int) -> list[Cell]:
    by_state = defaultdict(list)
    for points in groups:
        by_state[points.state].append(points)
    cells: list[Cell] = []
    for state, members in sorted(by_state.items(), key=lambda item: item[0] or ""):
        yield_to_game()
        places = _places(_joined([points.y for points in members]), bounds.min_y, bounds.max_y, height)
        places *= width
        places += _places(_joined([points.x for points in members]), bounds.min_x, bounds.max_x, width)
        is_paused = np.repeat([points.is_paused for points in members], [len(points.ids) for points in members])
        counts, paused = (np.bincount(each, minlength=width * height) for each in (places, places[is_paused]))
        entities = np.zeros(width * height, np.int64)
        entities[places] = _joined([points.ids for points in members])
        used = np.flatnonzero(counts)
        x, y, *rest = (
            each.tolist() for each in (used % width, used // width, counts[used], paused[used], entities[used])
        )
        cells += map(Cell, paced(x), y, [state] * len(used), *rest)
    return cells


def _joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _places(values: Numbers, low: float, high: float, size: int) -> NDArray[np.intp]:
    """Which of `size` equal parts each value lies in. If all are the same, they lie in the middle."""
    half_span = high / 2 - low / 2  # The whole span may be more than a float holds.
    if half_span == 0:
        return np.full(len(values), size // 2)
    with np.errstate(all="ignore"):
        scaled = values * 0.5
        scaled -= low / 2
        scaled /= half_span
        scaled *= size
    places = scaled.astype(np.intp)
    return np.minimum(places, size - 1, out=places)
