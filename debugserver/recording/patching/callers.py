"""Whose a call is. The stack is read outwards, through libraries, to the first frame that says."""

import enum
import os
import threading
from types import FrameType

from debugserver.core import ownership
from debugserver.core.ownership import CodeOwner


class Role(enum.Enum):
    GAME = enum.auto()
    TOOL = enum.auto()
    LIBRARY = enum.auto()
    """It acts for whoever called it."""
    MACHINERY = enum.auto()
    """A library whose readings of clocks and files vary from run to run, and do not steer the game."""
    LOADER = enum.auto()
    """The debugger's command that loads a save into the game, which must be read as the game's files are."""


PATCHES = tuple(f"debugserver/recording/{folder}/" for folder in ("inputs", "patching", "sandbox"))
"""These only pass on the game's own calls."""
_MACHINERY = frozenset(
    """_strptime asyncio concurrent ctypes gettext importlib inspect linecache locale logging mimetypes multiprocessing
    pkgutil platform queue selectors site socket subprocess sysconfig tempfile threading tokenize traceback warnings
    zipimport zoneinfo pygame/pkgdata pygame/sysfont""".split()  # noqa: SIM905
)


class _Roles(dict[str, Role]):
    def __missing__(self, file: str) -> Role:
        return self.setdefault(file, _role(file))


roles = _Roles()
"""The role of the code in each file, by its `co_filename`."""
ownership.caches.append(roles)


def _role(file: str) -> Role:
    owner, _, module = ownership.judge(file)
    if owner is CodeOwner.DEBUGGER and not module.startswith(PATCHES):
        return Role.LOADER if module == "debugserver/commands/snapshots" else Role.TOOL
    if ownership.is_recorded(file):
        return Role.GAME
    return Role.LIBRARY if _MACHINERY.isdisjoint((module.partition("/")[0], module)) else Role.MACHINERY


_GAME, _LIBRARY, _LOADER = Role.GAME, Role.LIBRARY, Role.LOADER


def steers_game(frame: FrameType | None) -> bool:
    """Whether what this frame reads goes to the game."""
    while frame is not None:
        role = roles[frame.f_code.co_filename]
        if role is not _LIBRARY:
            return role is _GAME or role is _LOADER
        frame = frame.f_back
    return False


def steers_game_through_recorder(frame: FrameType | None) -> bool:
    """Like `steers_game`, for a layer beneath the recorder, which passes on the game's calls."""
    while frame is not None:
        role = roles[frame.f_code.co_filename]
        if role is not _LIBRARY and not frame.f_code.co_qualname.endswith(("Session.read", "Session.read_on_thread")):
            return role is _GAME or role is _LOADER
        frame = frame.f_back
    return False


def is_games_thread(frame: FrameType | None) -> bool:
    """Like `steers_game`, on a thread of the game's, which may run a library's function directly."""
    while frame is not None and roles[frame.f_code.co_filename] is _LIBRARY:
        frame = frame.f_back
    if frame is not None and frame.f_code.co_qualname in ("Thread.run", "_WorkItem.run", "WorkerContext.run"):
        return not is_tools(frame) and not threading.current_thread().name.startswith("tecs ")
    return steers_game(frame)


def is_tools(frame: FrameType | None) -> bool:
    """Whether this frame acts for the debugger."""
    while frame is not None:
        role = roles[frame.f_code.co_filename]
        if role is not _LIBRARY and role is not Role.MACHINERY:
            return role is not _GAME
        frame = frame.f_back
    return False


def games_line(frame: FrameType | None) -> str:
    """The game's line that leads to this frame, as `game.py:42`."""
    while frame is not None and not ownership.is_games(frame):
        frame = frame.f_back
    return "an unknown line" if frame is None else f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"
