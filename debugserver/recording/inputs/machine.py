"""What the game learns of its machine: the environment, its pid, the platform and the time zone.

Also the ways of reading the outside that cannot be recorded, whose use is noted.
"""

import ctypes
import os
import re
import sys
import time
from types import FrameType, ModuleType
from typing import Any

from debugserver.core.ownership import CodeOwner, owner_of
from debugserver.recording.inputs import privacy
from debugserver.recording.inputs.plain import freeze, thaw, thaw_text
from debugserver.recording.inputs.tape import Input, InputCall, Secret, also_run, run_anyway
from debugserver.recording.patching.callers import is_tools

_ZONE = re.compile(r"(?!.*\.\.)[\w<][\w<>+\-:,./]*")


def _variable(name: str, call: InputCall) -> str | None:
    is_text = call.args[0] is os.environ and isinstance(call.args[1], str)
    return ascii(f"{name.rpartition('.')[2].strip('_')} ${call.args[1]}")[1:-1] if is_text else None


def _if_credential(call: InputCall, plain: Any) -> Secret | None:
    name, value = call.args[1], thaw_text(plain)
    if not value or not privacy.is_credential(name, value):
        return None
    return Secret(f"the environment variable {name}", privacy.PLACEHOLDER, [value])


def _machine(owner: str, names: str, **how: Any) -> Input:
    return Input(owner, names, **{"since": 3, "varies": True, "on_threads": True, **how})


def _unsupported(owner: str, names: str, what: str) -> Input:
    return Input(owner, names, since=3, unsupported=what, applies_to=lambda frame: not is_tools(frame))


INPUTS = [
    _machine("os:_Environ", "__getitem__", key=_variable, stand_in=run_anyway, secret=_if_credential),
    _machine("os:_Environ", "__delitem__", key=_variable, replay=also_run, stand_in=run_anyway),
    _machine(
        "os:_Environ",
        "__iter__",
        record=lambda call, names: freeze(list(call.run())),
        replay=lambda call, plain: iter(thaw(plain)),
        stand_in=run_anyway,
    ),
    _machine("os", "getpid getppid getlogin getuid geteuid cpu_count process_cpu_count"),
    _machine(
        "os",
        "get_terminal_size",
        record=lambda call, size: [*size],
        replay=lambda call, plain: os.terminal_size(plain),
        stand_in=run_anyway,
    ),
    _machine("platform", "machine node platform processor python_version release system version"),
    _machine("getpass", "getuser"),
    _machine("socket", "gethostname"),
    _machine("uuid", "getnode"),
    _machine("locale", "getdefaultlocale getlocale getpreferredencoding"),
    _unsupported("socket:socket", "accept connect connect_ex recvfrom", "a socket"),
    _unsupported("subprocess:Popen", "__init__", "another program"),
    _unsupported("multiprocessing.process:BaseProcess", "start", "another process"),
    _unsupported("curses", "initscr", "curses"),
    _unsupported("msvcrt", "getch getwch kbhit", "msvcrt"),
    _unsupported("tcod.event", "get wait", "tcod's events"),
    _unsupported("pyglet.app", "run", "pyglet's events"),
    _unsupported("arcade", "run", "arcade's events"),
    _unsupported("tkinter:Misc", "mainloop update", "Tk's events"),
    Input("ctypes:CDLL", "__init__", since=3, unsupported="a library in C, through ctypes"),
]


def time_zone() -> str:
    """This machine's, as a value for `TZ`. Where it has no name, only today's offset is known."""
    name = os.environ.get("TZ", "").lstrip(":") or os.path.realpath("/etc/localtime").partition("zoneinfo/")[2]
    if name and sys.platform != "win32" and _ZONE.fullmatch(name):
        return name
    minutes = time.localtime().tm_gmtoff // 60
    east, west = ("+", "-") if minutes >= 0 else ("-", "+")
    return f"<{east}{abs(minutes) // 60:02}{abs(minutes) % 60:02}>{west}{abs(minutes) // 60}:{abs(minutes) % 60:02}"


def pretend(platform: str, zone: str) -> None:
    """In a replay, give the game the recorded machine's time zone and platform."""
    if sys.platform != "win32" and _ZONE.fullmatch(zone):
        os.putenv("TZ", zone)
        time.tzset()
    if platform != sys.platform:
        _show_game(sys, "platform", platform)
        _show_game(os, "name", "nt" if platform == "win32" else "posix")
        if platform == "win32":
            vars(ctypes)["windll"] = _Absent()


def _show_game(module: ModuleType, name: str, value: str) -> None:
    """Only the game's own lines see the value. A library must go on knowing where it really is."""

    def get(module: ModuleType) -> Any:
        caller: FrameType = sys._getframe(1)
        return value if owner_of(caller.f_code.co_filename) is CodeOwner.GAME else vars(module)[name]

    module.__class__ = type(
        "module", (ModuleType,), {name: property(get, lambda module, new: vars(module).update({name: new}))}
    )


class _Absent:
    """Windows's libraries, on another system. Games call them to set up their window."""

    def __getattr__(self, name: str) -> "_Absent":
        return self

    def __call__(self, *args: object) -> int:
        return 0
