"""Where entities are, counted on a grid so that any number of them can be drawn."""

import math
from collections import defaultdict
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from debugserver.core.declare import command
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_MAP_CELLS
from debugserver.protocol.paths import Path
from debugserver.protocol.roles import Filter, role
from debugserver.query.columns import Cells, Ids, Matches, read
from debugserver.query.outline import is_numeric, outline, positions
from debugserver.query.paths import ComponentPath, check_path
from debugserver.query.rows import select
from debugserver.query.syntax import parse_path
from debugserver.values.shapes import Shapes
from tecs import INACTIVE
from tecs.introspect import View

Columns = Annotated[int, Meta(ge=1, description="The number of columns.")]
Lines = Annotated[int, Meta(ge=1, description="The number of rows.")]
Position = Annotated[str, role("path", "What has the `x` and `y`, such as `Position` or `Body.pos`.")]
Numbers = NDArray[np.float64]

_LIKELY_NAMES = ("position", "pos", "transform", "location", "translation", "rect", "body")
_UNLIKELY_NAMES = ("vel", "speed", "accel", "force", "dir", "scale", "size")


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


class Map(Struct):
    """`total` counts the entities in the cells, and `unplaced` those whose position is no finite number.

    `position` is null if the world has nothing with an `x` and a `y`, and `bounds` if no entity is placed.
    """

    position: str | None
    width: int
    height: int
    bounds: Bounds | None
    total: int
    unplaced: int
    cells: list[Cell]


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

    Without `position`, it picks the likeliest component or field that has a numeric `x` and `y`.
    """
    if width * height > MAX_MAP_CELLS:
        raise CommandError("limit", f"A map has a limit of {MAX_MAP_CELLS:,} cells. Ask for a smaller one.")
    shapes = Shapes(view)
    selection = select(view, where)
    path = _likeliest_position(shapes) if position is None else parse_path(position, "bad_filter")
    if path is None:
        return Map(None, width, height, None, 0, 0, [])
    x, y = _axis(shapes, path, "x"), _axis(shapes, path, "y")
    selection = [part for part in selection if x.cls in part.table.types]
    groups = [points for part in selection if len((points := _points(shapes, part, x, y)).ids)]
    total = sum(len(points.ids) for points in groups)
    bounds = _bounds(groups) if groups else None
    cells = _cells(groups, bounds, width, height) if bounds else []
    return Map(str(path), width, height, bounds, total, sum(map(len, selection)) - total, cells)


def _likeliest_position(shapes: Shapes) -> Path | None:
    tables = shapes.view.tables()
    ranks = {}
    for name, cls in shapes.view.types().items():
        for path in positions(outline(shapes, name, cls)):
            count = sum(len(table) for table in tables if cls in table.types)
            word = str((name, *path.steps)[-1]).lower()
            likelihood = any(each in word for each in _LIKELY_NAMES) - 2 * word.startswith(_UNLIKELY_NAMES)
            ranks[path] = (count > 0, likelihood, count, -len(str(path)))
    return max(ranks, key=ranks.__getitem__, default=None)


def _axis(shapes: Shapes, path: Path, name: str) -> ComponentPath:
    axis = check_path(shapes, path.child(name))
    if not is_numeric(axis.hint, if_unknown=True):
        raise CommandError("bad_filter", f"{path} is no position: {axis.path} is not a number.")
    return axis


def _points(shapes: Shapes, part: Matches, *axes: ComponentPath) -> _Points:
    x, y = (_numbers(read(shapes, part, axis.cls, axis.path.steps)) for axis in axes)
    ids, is_finite = part.ids, np.isfinite(x) & np.isfinite(y)
    if not is_finite.all():
        ids, x, y = ids[is_finite], x[is_finite], y[is_finite]
    state = next(iter(part.table.states), None)
    return _Points(state, not part.table.types.isdisjoint(INACTIVE), ids, x, y)


def _numbers(cells: Cells) -> Numbers:
    if isinstance(cells.values, np.ndarray):
        return cells.values.astype(np.float64, copy=False)
    return np.array([value if _fits_a_float(value) else math.nan for value in cells.values], np.float64)


def _fits_a_float(value: Any) -> bool:
    return type(value) is float or (type(value) is int and value.bit_length() < 1024)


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
        counts, paused, entities = np.zeros((3, width * height), np.int64)
        for points in members:
            places = _places(points.y, bounds.min_y, bounds.max_y, height)
            places *= width
            places += _places(points.x, bounds.min_x, bounds.max_x, width)
            found = np.bincount(places, minlength=width * height)
            counts += found
            if points.is_paused:
                paused += found
            entities[places] = points.ids
        used = np.flatnonzero(counts)
        x, y, *rest = (
            each.tolist() for each in (used % width, used // width, counts[used], paused[used], entities[used])
        )
        cells += map(Cell, x, y, [state] * len(used), *rest)
    return cells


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
