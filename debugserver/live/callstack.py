"""The game's side of a Python stack: where it was, and what its variables held."""

import inspect
import os
import traceback
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from types import FrameType, ModuleType
from typing import Any

import tecs
from debugserver.core.caller import Caller
from debugserver.core.declare import Command
from debugserver.core.ownership import CodeOwner, is_games, owner_of
from debugserver.inspection.values.showing import MAX_STRING, show, show_text
from debugserver.protocol.errors import without_our_loop
from debugserver.recording.program import without_tools
from tecs.introspect import View

_LOCALS_BUDGET = 20_000
_LONGEST_PART = 2_000
_MOST_FRAMES = 30
_FRAMES_WITH_LOCALS = 4
_ENTRIES = {inspect.unwrap(each).__code__ for each in (tecs.World.update, tecs.World.step, Command.run)}


def current_cause(view: View, caller: Caller) -> str:
    """The running system or else the client, and the line of the game that called the world, if one did.

    Call it from a monitor: `system input at game.py:42`, `client 3`, `game.py:7`.
    """
    system = view.running_system
    who = f"system {system.name}" if system else caller.client
    frame = next(filter(is_games, _callers()), None)
    line = frame and f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"
    return " at ".join(filter(None, (who, line))) or "unknown"


def calling_frames() -> list[FrameType]:
    """The game's frames that lead to this call, innermost first, up to the `update` or command they are in."""
    return list(filter(is_games, _callers()))


def raising_frames(error: BaseException) -> list[FrameType]:
    """The game's frames that an exception came through, innermost first."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return [frame for frame in reversed(frames) if is_games(frame)]


def format_error(error: BaseException) -> str:
    """An exception's traceback, from the first of the game's frames on."""
    start = without_tools(error.__traceback__)
    while start is not None and start.tb_next is not None and not is_games(start.tb_frame):
        start = start.tb_next
    parts = without_our_loop(traceback.TracebackException(type(error), error, start)).format()
    text = "".join(part if len(part) <= _LONGEST_PART else part[:_LONGEST_PART] + "…\n" for part in parts)
    return show_text(text if len(text) <= MAX_STRING else "…" + text[1 - MAX_STRING :])


def raising_line(error: BaseException) -> str:
    """Words to append, such as ` at game.py:42`, that say where in the game an exception was raised."""
    lines = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if is_games(frame)]
    return "".join(f" at {os.path.basename(frame.f_code.co_filename)}:{line}" for frame, line in lines[-1:])


def format_frames(frames: list[FrameType]) -> str | None:
    places = [(frame, frame.f_lineno) for frame in reversed(frames[:_MOST_FRAMES])]
    return show_text("".join(traceback.StackSummary.extract(places).format())) or None


def show_locals(view: View, frames: list[FrameType]) -> dict[str, Any]:
    return show_variables(view, variables_of(frames))


def ids_among(view: View, shown: dict[str, Any]) -> list[str]:
    """The names of the variables that people should read as `7v3`."""
    return [name for name, value in shown.items() if view.is_reused_id(value)]


def show_variables(view: View, variables: dict[str, object]) -> dict[str, Any]:
    shown: dict[str, Any] = show(view, variables, _LOCALS_BUDGET)
    return shown


def variables_of(frames: list[FrameType]) -> dict[str, object]:
    """The innermost function's variables, then those of its callers as `function.variable`."""
    variables: dict[str, object] = {}
    for depth, frame in enumerate(frames[:_FRAMES_WITH_LOCALS]):
        prefix = f"{frame.f_code.co_name}." if depth else ""
        if frame.f_code.co_name != "<module>":
            found = list(frame.f_locals.items())
        else:  # A loop at the top of a script keeps its variables among its functions and imports.
            found = [] if depth else [pair for pair in [*frame.f_locals.items()][::-1] if _is_data(*pair)]
        for name, value in found:
            if name.isidentifier():
                variables.setdefault(prefix + name, value)
    return variables


def _is_data(name: str, value: object) -> bool:
    return not (name.startswith("__") or callable(value) or issubclass(type(value), ModuleType))


def _callers() -> Iterator[FrameType]:
    """The frames that called the world, innermost first, up to the `update` or command that they are in."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    from_world = dropwhile(lambda frame: owner_of(frame.f_code.co_filename) is not CodeOwner.WORLD, frames)
    return takewhile(lambda frame: frame.f_code not in _ENTRIES, from_world)
