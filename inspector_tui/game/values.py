"""Wire values as the inspector shows and edits them. A *leaf* is a value that gets a line of its own."""

import json
from collections.abc import Container, Iterator, Mapping
from typing import Any

from debugserver.protocol.display import is_tagged, show_value
from debugserver.protocol.paths import format_step
from debugserver.protocol.text import printable

_MOST_ITEMS_ON_A_LINE = 6
_PYTHON_WORDS = {
    "True": "true",
    "False": "false",
    "None": "null",
    "nan": "NaN",
    "inf": "Infinity",
    "-inf": "-Infinity",
}


def leaves(values: Mapping[str, Any], apart: Container[str] = ()) -> dict[str, Any]:
    """Each leaf of some components or resources, by its path. The paths in `apart` never share a line."""

    def is_leaf(path: str, value: Any) -> bool:
        return _is_short_list(value) and not any(f"{path}[{index}]" in apart for index in range(len(value)))

    return {path: leaf for name, value in values.items() for path, leaf in _walk(name, value, is_leaf)}


def variables_by_path(result: Mapping[str, Any] | None) -> dict[str, Any]:
    """The values in a result of `variables`. Constants come last, since a game may have hundreds."""
    rows = sorted(result["variables"] if result else [], key=lambda row: row["name"].isupper())
    return {f"{row['scope']}.{row['name']}": row["value"] for row in rows}


def value_at(values: Mapping[str, Any], wanted: str) -> str:
    """What a path leads to, as text. Empty if it leads nowhere."""
    for name, value in values.items():
        for path, found in _walk(name, value, lambda path, _: not is_inside(wanted, path) or path == wanted):
            if path == wanted:
                return show_value(found)
    return ""


def is_inside(path: str, outer: str) -> bool:
    """Whether a path is another, or leads on from it."""
    return path.startswith(outer) and path[len(outer) : len(outer) + 1] in ("", ".", "[")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, dict) and bool(value.keys() & {"$float", "$int"}))


def is_editable(value: Any) -> bool:
    """Whether all of the value was sent, so that it can be sent back."""
    if isinstance(value, list):
        return all(map(is_editable, value))
    return not (isinstance(value, dict) and value.keys() & {"$repr", "$more", "$cycle"})


def to_text(value: Any) -> str:
    """A value for the user to edit, with no digit lost."""
    if _is_plain_text(value):
        return str(value)
    if isinstance(value, dict) and is_tagged(value):
        return show_value(value)
    text = json.dumps(value, ensure_ascii=False)
    return text if printable(text) == text else json.dumps(value)


def from_text(text: str, old: Any = None) -> Any:
    """What edited text stands for. Text stays text, and what is no JSON is left for the game to judge."""
    if _is_plain_text(old):
        return text
    for read in (json.loads, int, float):
        try:
            return read(_PYTHON_WORDS.get(text.strip(), text))
        except (ValueError, RecursionError):
            continue
    return text


def _is_plain_text(value: Any) -> bool:
    return isinstance(value, str) and printable(value) == value


def _is_short_list(value: Any) -> bool:
    if not isinstance(value, list):
        return False
    is_flat = not any(isinstance(item, list) or (isinstance(item, dict) and not is_tagged(item)) for item in value)
    return is_flat and len(value) <= _MOST_ITEMS_ON_A_LINE


def _walk(path: str, value: Any, stops: Any) -> Iterator[tuple[str, Any]]:
    is_container = isinstance(value, list) or (isinstance(value, dict) and not is_tagged(value))
    if not is_container or not value or stops(path, value):
        yield path, value
        return
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        if step == "$more":
            yield f"{path}.…", {"$more": item}
        else:
            yield from _walk(path + format_step(step), item, stops)
