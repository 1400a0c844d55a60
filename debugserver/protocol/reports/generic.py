"""The report for any result: plain fields become labelled lines, and lists of objects become tables."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import PureWindowsPath
from typing import Any

from debugserver.protocol.display import block, is_tagged, pairs, show_cell, show_change, show_value, table
from debugserver.protocol.ids import format_id
from debugserver.protocol.text import printable

Result = Mapping[str, Any]
Lines = list[str]
Report = Callable[[Result, int], Lines]

_TALLIES = ("alive", "hits", "untraced", "large")


def anything(value: Any, width: int) -> Lines:
    if isinstance(value, str):
        return block(value)
    if _is_rows(value):
        return table(value, width)
    if not is_object(value):
        return [show_value(value)]
    large = {name: item for name, item in value.items() if _is_rows(item) or is_object(item) or _is_long(item)}
    plain = [(name, show_cell(item) or "none") for name, item in value.items() if name not in large]
    if len(large) == 1 and _is_rows(rows := next(iter(large.values()))):
        return joined(table(rows, width), pairs(plain, width))
    sections = [section(name, anything(item, width - 2)) for name, item in large.items()]
    return joined(pairs(plain, width), *sections)


def is_object(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and not is_tagged(value)


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(is_object, value))


def _is_long(value: Any) -> bool:
    return isinstance(value, str) and "\n" in value


def joined(*sections: Iterable[str]) -> Lines:
    """The sections that are not empty, with blank lines between them."""
    lines: Lines = []
    for part in map(list, sections):
        lines += ["", *part] if lines and part else part
    return lines


def section(title: str, lines: Lines) -> Lines:
    """Lines under a title, or nothing if there are none."""
    return [f"{printable(title)}:", *(f"  {line}".rstrip() for line in lines)] if lines else []


def facts(values: Result, width: int) -> Lines:
    """Labelled lines, for the values that say something."""
    return pairs([(name, text) for name, value in values.items() if (text := show_cell(value))], width)


def entity(id: int | None) -> int | str | None:
    """An id as a cell. It stays a number where it reads as one, so that its column lines up. 0 is no entity."""
    return None if not id else id if (text := format_id(id)).isdigit() else text


def place(result: Result) -> str:
    """`game.py:12`, from `file` and `line`, whichever system the game runs on."""
    return f"{printable(PureWindowsPath(result['file']).name)}:{result['line']}" if result["file"] else ""


def old_to_new(change: Result) -> str:
    return " → ".join(show_change(change["old"], change["new"]))


def paced(monitor: Result) -> str:
    """How seldom a monitor checks, if it cannot afford to be exact."""
    pace = monitor.get("pace")
    if not pace:
        return ""
    how_often = "a frame" if pace["every"] == 1 else f"in {pace['every']:,} frames"
    return f"once {how_often}, at {pace['cost_ms']:g} ms"


def monitor_row(monitor: Result) -> Result:
    row = {name: value for name, value in monitor.items() if name not in ("pace", *_TALLIES)}
    if isinstance(row.get("entity"), int):
        row["entity"] = entity(row["entity"])
    return {**row, **{name: monitor.get(name) for name in _TALLIES}, "checks only": paced(monitor)}


def listing(field: str, nothing: str, row: Callable[[Result], Result] = dict) -> Report:
    """For a result that is one list, which may say how many older rows it has `dropped`."""

    def show(result: Result, width: int) -> Lines:
        dropped = [f"{result['dropped']:,} older ones were dropped."] if result.get("dropped") else []
        return joined(table(list(map(row, result[field])), width) if result[field] else [nothing], dropped)

    return show
