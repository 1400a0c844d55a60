"""Wire values and tables as plain text for people. All that comes out is safe to print."""

import itertools
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from debugserver.protocol.text import printable, printable_lines

_GAP = "  "
_NARROWEST_COLUMN = 12


def show_value(value: Any, exact: bool = False) -> str:
    """A value on one line, with its tags spelt out. Strings are quoted, so `"3"` differs from `3`.

    Floats are rounded to about six digits, unless `exact`.
    """
    match value:
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case float():
            return repr(value) if exact else _show_float(value)
        case str():
            return '"' + printable(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'
        case list():
            return f"[{', '.join(show_value(item, exact) for item in value)}]"
        case {"$repr": str(head), "$more": int(count)}:
            return f"{printable(head)}… {count:,} more"
        case {"$float": str(text)} | {"$int": str(text)} | {"$repr": str(text)}:
            return printable(text)
        case {"$cycle": True}:
            return "<cycle>"
        case {"$more": int(count)} if len(value) == 1:
            return f"… {count:,} more"
        case dict():
            return f"{{{show_fields(value, exact)}}}"
    return str(value)


def show_fields(fields: Mapping[str, Any], exact: bool = False) -> str:
    """An object's fields on one line: `x: 1.5, y: 2.0`."""
    return ", ".join(_show_field(name, value, exact) for name, value in fields.items())


def show_cell(value: Any) -> str:
    """A value under a heading that says what it is, so it needs no quotes or brackets."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case str():
            return printable(value)
        case list() if all(isinstance(item, str | int) for item in value):
            return ", ".join(map(show_cell, value))
        case dict() if not is_tagged(value):
            return show_fields(value)
    return show_value(value)


def is_tagged(value: Mapping[str, Any]) -> bool:
    """Whether an object stands for one value that JSON cannot hold."""
    return bool(value) and all(name.startswith("$") for name in value)


def table(rows: Sequence[Mapping[str, Any]], width: int) -> list[str]:
    """Rows under their keys as headings. Empty columns are left out, and wide cells wrap."""
    headings = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [show_cell(row.get(name)) for row in rows] for name in headings}
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    numeric = [all(row.get(name) is None or type(row[name]) in (int, float) for row in rows) for name in columns]
    for name in itertools.compress(columns, numeric):
        columns[name] = _align_points(columns[name])
    grid = list(zip(*([printable(name), *cells] for name, cells in columns.items()), strict=True))
    widths = _fit(grid, width)
    grid.insert(1, tuple("─" * each for each in widths))
    return [line for cells in grid for line in _lay_out(cells, widths, numeric)]


def pairs(items: Iterable[tuple[str, str]], width: int) -> list[str]:
    """Labels with their texts beside them."""
    grid = [(printable(label), text) for label, text in items]
    widths = _fit(grid, width)
    return [line for cells in grid for line in _lay_out(cells, widths, [False, False])]


def block(text: str) -> list[str]:
    """Text of several lines, such as a traceback."""
    return printable_lines(text.rstrip()).split("\n")


def _show_field(name: str, value: Any, exact: bool) -> str:
    if name == "$more" and isinstance(value, int):
        return show_value({name: value})
    return f"{printable(name)}: {show_value(value, exact)}"


def _show_float(value: float) -> str:
    return repr(float(f"{value:.6g}") if abs(value) < 1_000 else round(value, 3))


def _align_points(numbers: list[str]) -> list[str]:
    """Pad numbers on the right, so that their decimal points line up."""
    fractions = [len(number) - len(number.partition(".")[0]) for number in numbers]
    longest = max(fractions)
    return [number + " " * (longest - fraction) for number, fraction in zip(numbers, fractions, strict=True)]


def _fit(grid: Sequence[Sequence[str]], width: int) -> list[int]:
    """Each column's width. The widest give way until the whole fits."""
    natural = [max(map(_columns_taken, cells)) for cells in zip(*grid, strict=True)]
    room = width - len(_GAP) * (len(natural) - 1)
    widest = max(width, _NARROWEST_COLUMN)
    while widest > _NARROWEST_COLUMN and sum(min(each, widest) for each in natural) > room:
        widest -= 1
    return [min(each, widest) for each in natural]


def _lay_out(cells: Sequence[str], widths: Sequence[int], to_right: Sequence[bool]) -> list[str]:
    wrapped = [
        [cell] if _columns_taken(cell) <= width else textwrap.wrap(cell, width, break_on_hyphens=False)
        for cell, width in zip(cells, widths, strict=True)
    ]
    lines = []
    for index in range(max(map(len, wrapped), default=0)):
        parts = []
        for cell, width, right in zip(wrapped, widths, to_right, strict=True):
            text = cell[index] if index < len(cell) else ""
            padding = " " * (width - _columns_taken(text))
            parts.append(padding + text if right else text + padding)
        lines.append(_GAP.join(parts).rstrip())
    return lines


def _columns_taken(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (each for each in text if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in visible)


def show_change(old: Any, new: Any) -> tuple[str, str]:
    """Floats are rounded, unless that would hide the change."""
    exact = show_value(old) == show_value(new)
    return show_value(old, exact), show_value(new, exact)
