"""The game's side of a Python stack: where it was, and what its variables held."""

import inspect
import os
import sys
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import Any

from debugserver.access.values import MAX_STRING, show, show_text
from tecs.introspect import View

_LOCALS_BUDGET = 20_000
_LONGEST_PART = 2_000
_MOST_FRAMES = 30
_FRAMES_WITH_LOCALS = 4
_LIBRARIES = frozenset({"numpy", "msgspec", "pygame", *sys.stdlib_module_names})
_OWN = ("tecs.", "debugserver.monitors.", "debugserver.commands.", "debugserver.server.")


def calling_frames() -> list[FrameType]:
    """The game's frames that lead to this call, innermost first, up to the `update` or command they are in."""
    return _stretch_of_game(frame for frame, _ in traceback.walk_stack(inspect.currentframe()))


def raising_frames(error: BaseException) -> list[FrameType]:
    """The game's frames that an exception came through, innermost first."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return [frame for frame in reversed(frames) if _is_games(frame)]


def format_error(error: BaseException) -> str:
    """An exception's traceback, from the first of the game's frames on."""
    start = error.__traceback__
    while start is not None and start.tb_next is not None and not _is_games(start.tb_frame):
        start = start.tb_next
    parts = traceback.format_exception(type(error), error, start)
    text = "".join(part if len(part) <= _LONGEST_PART else part[:_LONGEST_PART] + "…\n" for part in parts)
    return show_text(text if len(text) <= MAX_STRING else "…" + text[1 - MAX_STRING :])


def raising_line(error: BaseException) -> str:
    """Words to append, such as ` at game.py:42`, that say where in the game an exception was raised."""
    lines = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if _is_games(frame)]
    return "".join(f" at {os.path.basename(frame.f_code.co_filename)}:{line}" for frame, line in lines[-1:])


def format_frames(frames: list[FrameType]) -> str | None:
    places = [(frame, frame.f_lineno) for frame in reversed(frames[:_MOST_FRAMES])]
    return show_text("".join(traceback.StackSummary.extract(places).format())) or None


def show_locals(view: View, frames: list[FrameType]) -> dict[str, Any]:
    """The innermost function's variables, then those of its callers as `function.variable`."""
    variables: dict[str, object] = {}
    for depth, frame in enumerate(frames[:_FRAMES_WITH_LOCALS]):
        if frame.f_code.co_name != "<module>":
            prefix = f"{frame.f_code.co_name}." if depth else ""
            for name, value in frame.f_locals.items():
                if name.isidentifier():
                    variables.setdefault(prefix + name, value)
    shown: dict[str, Any] = show(view, variables, _LOCALS_BUDGET)
    return shown


def _stretch_of_game(frames: Iterable[FrameType]) -> list[FrameType]:
    found = []
    for frame in frames:
        if _module(frame).startswith(("tecs.loop", "debugserver.server.")):
            break
        if _is_games(frame):
            found.append(frame)
    return found


def _is_games(frame: FrameType) -> bool:
    module = _module(frame)
    return not module.startswith(_OWN) and module.partition(".")[0] not in _LIBRARIES


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
