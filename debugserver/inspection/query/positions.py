"""Reading positions, and guessing which of a game's many `x` and `y` are where its entities are."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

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


def likeliest_position(view: View) -> Path | None:
    tables = tables_by_type(view)
    ranks = {}
    for name, cls in view.types().items():
        for path in positions(outline(view, name, cls, tables[cls])):
            count = sum(map(len, tables[cls]))
            word = str((name, *path.steps)[-1]).lower()
            is_possible, is_likely = not word.startswith(_UNLIKELY_NAMES), any(each in word for each in _LIKELY_NAMES)
            varies = _varies(view, cls, path, tables[cls])
            ranks[path] = (count > 0, is_possible, varies, is_likely, count, -len(str(path)))
    return max(ranks, key=ranks.__getitem__, default=None)


def _varies(view: View, cls: type, position: Path, tables: list[Table]) -> bool:
    """Whether a sample of the entities are in more than one place."""
    reading = Reading(view)
    sample = [
        Matches(table, np.arange(0, len(table), 1 + len(table) // _MOST_COMPARED)) for table in tables[:_MOST_COMPARED]
    ]
    for path in map(position.child, "xy") if sum(map(len, sample)) > 1 else ():
        axis = CheckedPath(path, "component", cls, path.steps, Any)
        numbers = np.concatenate([coordinates(reading, part, axis) for part in paced(sample)])
        if np.fmin.reduce(numbers) < np.fmax.reduce(numbers):
            return True
    return False
