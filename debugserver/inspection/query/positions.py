"""Reading positions, and guessing which of a game's many `x` and `y` are where its entities are."""

import math
from collections import defaultdict
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debugserver.inspection.mirrored import PLAIN
from debugserver.inspection.query.columns import Matches
from debugserver.inspection.query.objects import plain
from debugserver.inspection.query.outline import outline, positions, tables_by_type
from debugserver.inspection.query.paths import CheckedPath
from debugserver.inspection.query.reading import Reading
from debugserver.inspection.values.chunks import paced
from debugserver.protocol.paths import Path
from tecs.introspect import Table, View

_LIKELY_NAMES = ("position", "pos", "transform", "location", "translation", "rect", "body")
_UNLIKELY_NAMES = ("vel", "speed", "accel", "force", "dir", "scale", "size", "anchor", "origin", "pivot", "offset")
_MOST_COMPARED = 64


def coordinates(reading: Reading, part: Matches, axis: CheckedPath) -> NDArray[np.float64]:
    """A number for each row, which is NaN where there is none."""
    cells = reading.cells(part, axis)
    if cells is None:
        return np.full(len(part), math.nan)
    if isinstance(cells.values, np.ndarray):
        numbers = cells.values.astype(np.float64, copy=False)
    else:
        models = reading.view.models
        numbers = np.fromiter((_as_float(plain(models, value)) for value in paced(cells.values)), np.float64)
    return numbers if cells.present is None else np.where(cells.present, numbers, math.nan)


def _as_float(value: Any) -> float:
    return (
        float(value) if type(value) is float or (type(value) in (int, Fraction) and abs(value) < 2**1023) else math.nan
    )


def likeliest_position(view: View) -> list[Path]:
    """One path, or none. In a plain game each sprite has its `rect` under its own class, so there is one a class."""
    tables = tables_by_type(view)
    alike: dict[object, dict[Path, type]] = defaultdict(dict)
    for name, cls in view.types().items():
        for path in positions(outline(view, name, cls, tables[cls])):
            alike[path.steps if view.host == PLAIN else path][path] = cls

    def rank(paths: dict[Path, type]) -> tuple[bool, bool, bool, int, bool, int]:
        first = next(iter(paths))
        word = str((first.name, *first.steps)[-1]).lower()
        is_possible, is_likely = not word.startswith(_UNLIKELY_NAMES), any(each in word for each in _LIKELY_NAMES)
        held = {id(table): (table, path, cls) for path, cls in paths.items() for table in tables[cls] if len(table)}
        count, varies = _survey(view, [*held.values()]) if held else (0, False)
        return bool(held), is_possible, varies, count, is_likely, -len(str(first))

    return [*max(alike.values(), key=rank)] if alike else []


def _survey(view: View, held: list[tuple[Table, Path, type]]) -> tuple[int, bool]:
    """About how many entities have a position, and whether they are in more than one place, going by a sample.

    Having the component is not enough, as its field may be missing or None.
    """
    reading, placed, seen = Reading(view), 0.0, 0
    xs, ys = [], []
    for table, position, cls in paced(sorted(held, key=lambda each: -len(each[0]))[:_MOST_COMPARED]):
        part = Matches(table, np.arange(0, len(table), 1 + len(table) // _MOST_COMPARED))
        axes = (CheckedPath(path, "component", cls, path.steps, Any) for path in map(position.child, "xy"))
        x, y = (coordinates(reading, part, axis) for axis in axes)
        xs.append(x)
        ys.append(y)
        placed, seen = placed + len(table) * float(np.isfinite(x).mean()), seen + len(table)
    varies = any(np.fmin.reduce(numbers) < np.fmax.reduce(numbers) for numbers in map(np.concatenate, (xs, ys)))
    return round(placed / seen * sum(len(table) for table, *_ in held)), varies
