"""What a `Stop` says of the line at which it happened: its text, its variables, and whose those are."""

import linecache
import os
import traceback
from collections.abc import Iterator
from itertools import compress
from types import FrameType
from typing import Any

from debugserver.core.ownership import is_games
from debugserver.inspection.values.showing import show_text
from debugserver.live.callstack import format_error, ids_among, show_locals, variables_of
from debugserver.live.control import Owner
from debugserver.live.reload.versions import locate
from tecs import Packed, Tag
from tecs.introspect import View

_LONGEST_SUMMARY = 500


def describe_error(view: View, error: BaseException) -> dict[str, Any]:
    """The fields of a `Stop` for an exception."""
    places = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if is_games(frame)]
    summary = show_text(traceback.format_exception_only(error)[0].strip(), _LONGEST_SUMMARY)
    return {"error": summary, "traceback": format_error(error), **describe_place(view, places[::-1])}


def describe_place(view: View, places: list[tuple[FrameType, int]]) -> dict[str, Any]:
    """The fields of a `Stop` for the game's frames and their lines, innermost first."""
    variables = show_locals(view, [frame for frame, _ in places])
    if not places:
        return {"locals": variables}
    frame = places[0][0]
    line, text = locate(frame.f_code, places[0][1])  # The game's loop may have outlasted a reload.
    file = frame.f_code.co_filename
    values = {name: value for name, value in variables_of([frame for frame, _ in places]).items() if name in variables}
    return {
        "locals": variables,
        "ids": ids_among(view, variables),
        "file": file if file.startswith("<") else os.path.abspath(file),
        "line": line,
        "code": show_text((text or linecache.getline(file, line)).strip(), _LONGEST_SUMMARY),
        "owners": owners_of(view, values),
    }


def owners_of(view: View, variables: dict[str, object]) -> dict[str, Owner]:
    # Equal numbers and strings are often one object, so their identity says nothing.
    wanted = {id(value) for value in variables.values() if not isinstance(value, int | float | str | None)}
    found: dict[int, Owner] = {}
    for value, owner in _held(view, wanted, set(map(type, variables.values()))):
        found.setdefault(id(value), owner)
    return {name: found[id(value)] for name, value in variables.items() if id(value) in found}


def _held(view: View, wanted: set[int], classes: set[type]) -> Iterator[tuple[object, Owner]]:
    resources = view.world.resources
    for cls in resources:
        if id(resources[cls]) in wanted:
            yield resources[cls], Owner(None, cls.__name__)
    for table in view.tables():
        for cls in table.types & classes:
            if not issubclass(cls, Tag | Packed):
                column = table.column(cls)
                for row in compress(range(len(column)), map(wanted.__contains__, map(id, column))):
                    yield column[row], Owner(int(table.ids[row]), view.name_of(cls))
