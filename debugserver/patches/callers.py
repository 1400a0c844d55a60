"""Whose a call is. The stack is read outwards, through libraries, to the first frame that says."""

import enum
import os
import sysconfig
from collections.abc import Callable
from types import FrameType
from typing import TypeVar

T = TypeVar("T")


class Role(enum.Enum):
    GAME = enum.auto()
    TOOL = enum.auto()
    LIBRARY = enum.auto()
    """It acts for whoever called it."""
    MACHINERY = enum.auto()
    """A library whose readings of clocks and files vary from run to run, and do not steer the game."""
    LOADER = enum.auto()
    """The debugger's command that loads a save into the game, which must be read as the game's files are."""


def _folder(*parts: str) -> str:
    return os.path.normcase(os.path.join(os.path.abspath(os.path.join(*parts)), ""))


_DEBUGGER = _folder(__file__, "..", "..")
_STANDARD = _folder(sysconfig.get_path("stdlib"))
_SAVES = os.path.join(_DEBUGGER, "commands", "snapshots.py")
_FOLDERS = {
    _folder(_DEBUGGER, "demo"): Role.GAME,
    _folder(_DEBUGGER, "patches"): Role.LIBRARY,
    _DEBUGGER: Role.TOOL,
    _folder(_DEBUGGER, "..", "tecs"): Role.LIBRARY,
}
_MACHINERY = frozenset(
    """_strptime asyncio concurrent ctypes gettext importlib inspect linecache locale logging mimetypes multiprocessing
    pkgutil platform queue selectors site socket subprocess sysconfig tempfile threading tokenize traceback warnings
    zipimport zoneinfo pygame/pkgdata pygame/sysfont""".split()  # noqa: SIM905
)
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")


class _Roles(dict[str, Role]):
    def __missing__(self, file: str) -> Role:
        return self.setdefault(file, _role(file))


roles = _Roles()
"""The role of the code in each file, by its `co_filename`."""


def claim(folder: str) -> None:
    """Count a package as the game's, though it may be installed among the libraries."""
    _FOLDERS.setdefault(_folder(folder), Role.GAME)
    roles.clear()


def _role(file: str) -> Role:
    if file.startswith("<"):
        return _library(file.removeprefix("<frozen ").removesuffix(">").split("."))
    path = os.path.normcase(os.path.abspath(file))
    if path == _SAVES:
        return Role.LOADER
    for folder, role in _FOLDERS.items():
        if path.startswith(folder):
            return role
    for marker in (*_INSTALLED, _STANDARD):
        if marker in path:
            return _library(path.rpartition(marker)[2].removesuffix(".py").split(os.sep))
    return Role.GAME


def _library(module: list[str]) -> Role:
    return Role.LIBRARY if _MACHINERY.isdisjoint((module[0], "/".join(module))) else Role.MACHINERY


_GAME, _LIBRARY, _LOADER = Role.GAME, Role.LIBRARY, Role.LOADER


def steers_game(frame: FrameType | None) -> bool:
    """Whether what this frame reads goes to the game."""
    while frame is not None:
        role = roles[frame.f_code.co_filename]
        if role is not _LIBRARY:
            return role is _GAME or role is _LOADER
        frame = frame.f_back
    return False


def as_game(function: Callable[..., T], *args: object) -> T:
    """Call a function on the game's behalf, so that the sandbox applies to it."""
    return function(*args)


def is_tools(frame: FrameType | None) -> bool:
    """Whether this frame acts for the debugger."""
    while frame is not None and frame.f_code is not as_game.__code__:
        role = roles[frame.f_code.co_filename]
        if role is not _LIBRARY and role is not Role.MACHINERY:
            return role is not _GAME
        frame = frame.f_back
    return False


def games_line(frame: FrameType | None) -> str:
    """The game's line that leads to this frame, as `game.py:42`."""
    while frame is not None and roles[frame.f_code.co_filename] is not _GAME:
        frame = frame.f_back
    return "an unknown line" if frame is None else f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"
