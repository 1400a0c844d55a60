"""Numbers as bars and curves. A braille character holds *dots*, two across and four down."""

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from textual.content import Content

Cell = tuple[str, str]
"""A character and its style."""

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_STEPS_IN_A_GAP = 5
_BRAILLE = 0x2800
_DOT_BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))


def joined(cells: Iterable[Cell]) -> Content:
    runs = groupby(cells, lambda cell: cell[1])
    return Content.assemble(*(("".join(text for text, _ in run), style) for style, run in runs))


def column_of(position: float, first: float, last: float, width: int) -> int:
    """Which of that many columns a position falls in, on an axis from `first` to `last`."""
    return max(0, min(width - 1, round((position - first) / (last - first or 1) * (width - 1))))


def stretched(values: Sequence[float], width: int) -> list[float]:
    """As many values as columns. Where several share one, the largest stands."""
    edges = [index * len(values) // width for index in range(width + 1)] if values and width > 0 else []
    return [max(values[start : max(end, start + 1)]) for start, end in pairwise(edges)]


def bars(values: Sequence[float], full: float, height: int = 1) -> list[str]:
    """A bar for each value, as lines from the top down. Even the least shows."""
    eighths = [max(1, round(value / (full or 1) * height * 8)) for value in values]
    return ["".join(_EIGHTHS[max(0, min(8, each - 8 * row))] for each in eighths) for row in reversed(range(height))]


def gauge(share: float, width: int) -> str:
    """A bar that lies on its side."""
    whole, half = divmod(round(2 * max(0, width) * min(1, share)), 2)
    return "━" * whole + "╸" * half


def curve(
    points: Sequence[tuple[float, float]], xs: tuple[float, float], ys: tuple[float, float], width: int, height: int
) -> list[str]:
    """A line through the points, which come in order of x, as lines from the top down. It breaks at a gap."""
    widest_step = _STEPS_IN_A_GAP * (points[-1][0] - points[0][0]) / len(points)
    columns: dict[int, list[float]] = {}
    breaks, before = set(), points[0][0]
    for at, value in points:
        column = column_of(at, *xs, width * 2)
        columns.setdefault(column, []).append(value)
        if at - before > widest_step:
            breaks.add(column)
        before = at

    def row_of(y: float) -> int:
        # Halving first keeps the difference of two huge values finite.
        return height * 2 if ys[0] == ys[1] else column_of(-y / 2, -ys[1] / 2, -ys[0] / 2, height * 4)

    grid = [[0] * width for _ in range(height)]
    left = 0
    held: int | None = None
    for right, values in columns.items():
        held = None if right in breaks else held
        rows = [row_of(min(values)), row_of(max(values)), *([] if held is None else [held])]
        dots = [] if held is None else [(x, held) for x in range(left, right)]
        for x, y in [*dots, *((right, y) for y in range(min(rows), max(rows) + 1))]:
            grid[y // 4][x // 2] |= _DOT_BITS[x % 2][y % 4]
        left, held = right + 1, row_of(values[-1])
    return ["".join(chr(_BRAILLE + bits) if bits else " " for bits in row) for row in grid]
