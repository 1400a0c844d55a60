"""Numbers over frames, drawn in text. A column spans all the values in its frames, so a spike is never lost."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from debugserver.protocol.display import show_value

_BARS = "▁▂▃▄▅▆▇█"
_ROWS = 8
_WIDEST = 100
_WIDEST_FRAME = 4

Span = tuple[float, float]


def sparkline(frames: Sequence[int], values: Sequence[Any], width: int) -> str:
    """One line. Of a column's lowest and highest value it shows the one further from the median."""
    if not (points := _finite(frames, values)):
        return ""
    ordered = sorted(value for _, value in points)
    low, median, high = ordered[0], ordered[len(ordered) // 2], ordered[-1]
    extremes = [span and max(span, key=lambda value: abs(value - median)) for span in _columns(points, width)]
    return "".join(" " if value is None else _BARS[_level(value, low, high, len(_BARS))] for value in extremes)


def chart(frames: Sequence[int], values: Sequence[Any], width: int) -> list[str]:
    """Several lines, with the range of values on the left and of frames below."""
    if not (points := _finite(frames, values)):
        return []
    low, high = (pick(value for _, value in points) for pick in (min, max))
    rows = _ROWS if low < high else 1
    labels = {rows - 1: show_value(high), 0: show_value(low)}
    margin = max(map(len, labels.values()))
    # Each row has an upper and a lower half.
    room = min(width - margin - 2, _WIDEST)
    spans = _connected(_columns(points, room))
    halves = [
        range(_level(span[0], low, high, 2 * rows), _level(span[1], low, high, 2 * rows) + 1) if span else range(0)
        for span in spans
        for _ in range(max(1, min(room // len(spans), _WIDEST_FRAME)))
    ]
    lines = [
        f"{labels.get(row, ''):>{margin}} {'┤' if row in labels else '│'}"
        + "".join(" ▄▀█"[(2 * row in column) + 2 * (2 * row + 1 in column)] for column in halves).rstrip()
        for row in reversed(range(rows))
    ]
    first, last = f"frame {points[0][0]:,}", f"{points[-1][0]:,}"
    axis = first + f" to {last}".rjust(len(halves) - len(first))
    return [*lines, f"{'':{margin}} └{'─' * len(halves)}", f"{'':{margin}}  {axis}"]


def extremes(frames: Sequence[int], values: Sequence[Any]) -> str:
    """What a picture cannot say exactly."""
    facts = []
    if points := _finite(frames, values):
        for name, pick in (("lowest", min), ("highest", max)):
            frame, value = pick(points, key=lambda point: point[1])
            facts.append(f"{name} {show_value(value)} in frame {frame:,}")
    if odd := [(frame, value) for frame, value in zip(frames, values, strict=True) if _number(value) is None]:
        facts.append(f"{len(odd):,} not finite, from {show_value(odd[0][1])} in frame {odd[0][0]:,}")
    return ", ".join([*facts, f"last {show_value(values[-1])}"])


def _number(value: Any) -> float | None:
    if isinstance(value, dict) and len(value.get("$int", "x" * 300)) < 300:
        return int(value["$int"])
    return value + 0 if isinstance(value, int | float) and math.isfinite(value) else None


def _finite(frames: Sequence[int], values: Sequence[Any]) -> list[tuple[int, float]]:
    numbers = zip(frames, map(_number, values), strict=True)
    return [(frame, number) for frame, number in numbers if number is not None]


def _columns(points: Sequence[tuple[int, float]], width: int) -> list[Span | None]:
    """None where no frame has a value."""
    first, last = (pick(frame for frame, _ in points) for pick in (min, max))
    frames = last - first + 1
    spans: list[Span | None] = [None] * max(1, min(frames, width, _WIDEST))
    for frame, value in points:
        column = (frame - first) * len(spans) // frames
        low, high = spans[column] or (value, value)
        spans[column] = min(low, value), max(high, value)
    return spans


def _connected(spans: list[Span | None]) -> list[Span | None]:
    """Each column reaches to the one before it, so that a jump reads as a line and not as two dots."""
    return [
        (min(span[0], before[1]), max(span[1], before[0])) if span and before else span
        for before, span in pairwise([None, *spans])
    ]


def _level(value: float, low: float, high: float, levels: int) -> int:
    # Halved, since the distance between two floats may be too great for one.
    return round((value / 2 - low / 2) / (high / 2 - low / 2) * (levels - 1)) if high / 2 > low / 2 else 0
