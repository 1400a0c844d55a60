"""Who is changing the world right now, in words."""

import inspect
import os
from types import FrameType

from debugserver.server.caller import Caller
from tecs.introspect import View


def current_cause(view: View, caller: Caller) -> str:
    """The running system or else the client, and the line of the game that called the world, if one did.

    Call it from a monitor: `system input at game.py:42`, `client 3`, `game.py:7`.
    """
    system = view.running_system
    who = f"system {system.name}" if system else caller.client
    return " at ".join(filter(None, (who, _calling_line()))) or "unknown"


def _calling_line() -> str | None:
    frame = inspect.currentframe()
    while frame is not None and _module(frame).startswith(("tecs.", "debugserver.monitors.")):
        frame = frame.f_back
    if frame is None or _module(frame).startswith(("debugserver.commands.", "debugserver.server.")):
        return None
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
