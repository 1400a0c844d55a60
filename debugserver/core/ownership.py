"""Whose code a file is. Everything that needs to know asks here, and `judge` also says why."""

import contextlib
import enum
import functools
import io
import json
import os
import stat
import sys
import sysconfig
from types import FrameType
from typing import Any, NamedTuple

BUNDLE_MANIFEST = "tecs-sources.json"
"""Lists the game's files in a PyInstaller build, which has no source. Our PyInstaller hook writes it."""

# A game is written on these, so a line in one never stands for the game's.
FOUNDATIONS = frozenset({"attr", "attrs", "esper", "msgspec", "numpy", "pgzero", "pgzrun", "pygame", "PyInstaller"})
_START_UP_MODULES = ("sitecustomize.py", "usercustomize.py")
_INSTALL_FOLDERS = ("site-packages", "dist-packages")


class CodeOwner(enum.Enum):
    GAME = enum.auto()
    VENDORED = enum.auto()
    """A library that lies among the game's files. It is recorded with them, and its lines are not the game's."""
    LIBRARY = enum.auto()
    """Python's own, an installed package, or generated code."""
    WORLD = enum.auto()
    """The package `tecs`."""
    DEBUGGER = enum.auto()


class Judgement(NamedTuple):
    owner: CodeOwner
    reason: str
    module: str = ""
    """For a library or for our own code, the file's path from where it is installed, such as `pygame/sysfont`."""


def _spellings(path: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(os.path.normcase(each) for each in (os.path.abspath(path), _resolved(path))))


_resolved_folder = functools.cache(os.path.realpath)


def _resolved(path: str) -> str:
    """`realpath`, which looks at each folder once for all the files in it."""
    folder, name = os.path.split(path)
    with contextlib.suppress(OSError):
        if os.name == "posix" and os.path.isabs(folder) and stat.S_ISREG(os.lstat(path).st_mode):
            return os.path.join(_resolved_folder(folder), name)
    return os.path.realpath(path)


def _folders(*paths: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(os.path.join(each, "") for path in paths for each in _spellings(path)))


_BUNDLE: str | None = getattr(sys, "_MEIPASS", None)
_PARENTS = _folders(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))
_STANDARD = _folders(
    sysconfig.get_path("stdlib"),
    os.path.dirname(getattr(os, "__file__", sysconfig.get_path("stdlib"))),
    *(each for each in sys.path if os.path.basename(each) == "python{}{}.zip".format(*sys.version_info)),
)
_LAUNCHERS = _folders(sysconfig.get_path("scripts"))

_claimed: dict[str, Judgement] = {}
_judged: dict[str, Judgement] = {}
caches: list[dict[str, Any]] = []
"""What others have derived from judgements. Each is emptied when one may have changed."""


def judge(file: str) -> Judgement:
    """`file` is a `co_filename` or a `__file__`, however it is spelt."""
    return _judged.get(file) or _judged.setdefault(file, _judge(file))


def owner_of(file: str) -> CodeOwner:
    return judge(file).owner


def is_recorded(file: str) -> bool:
    """Whether a recording names a file as its source, so that a replay runs it as it was."""
    return owner_of(file) in (CodeOwner.GAME, CodeOwner.VENDORED)


def claim(path: str, owner: CodeOwner, reason: str) -> None:
    """Overrule the judgement of a file, or of all in a folder."""
    _claimed.update(dict.fromkeys(_folders(path), Judgement(owner, reason)))
    _judged.clear()
    for cache in caches:
        cache.clear()
    _judge_the_judge()


def is_ours(frame: FrameType) -> bool:
    return owner_of(frame.f_code.co_filename) in (CodeOwner.WORLD, CodeOwner.DEBUGGER)


def is_debuggers(file: str) -> bool:
    return owner_of(file) is CodeOwner.DEBUGGER


def is_games(frame: FrameType) -> bool:
    """Whether what happens in a frame is reported at its line.

    An installed package counts where no line of the game's called it: it is a plugin, or the game itself.
    """
    owner = _owner_of_frame(frame)
    if owner is not CodeOwner.LIBRARY:
        return owner is CodeOwner.GAME
    package = judge(frame.f_code.co_filename).module.partition("/")[0]
    if not package or package in sys.stdlib_module_names or package in FOUNDATIONS:
        return False
    caller = frame.f_back
    while caller is not None and (owner := _owner_of_frame(caller)) is not CodeOwner.GAME:
        if owner is CodeOwner.WORLD or judge(caller.f_code.co_filename).module == "debugserver/core/declare":
            return True
        caller = caller.f_back
    return caller is None


def _owner_of_frame(frame: FrameType) -> CodeOwner:
    """Code with no file, as under `python -c`, goes with its module. What dataclasses and attrs write does not."""
    code = frame.f_code
    if not code.co_filename.startswith("<") or code.co_filename.startswith(("<frozen ", "<attrs ")):
        return owner_of(code.co_filename)
    file, name = frame.f_globals.get("__file__"), str(frame.f_globals.get("__name__"))
    if code.co_qualname.startswith("__create_fn__") or name.startswith("namedtuple_"):
        return CodeOwner.LIBRARY
    return owner_of(file) if isinstance(file, str) and not file.startswith("<") else CodeOwner.GAME


@functools.cache
def bundled_sources() -> dict[str, list[str]] | None:
    """In a PyInstaller build, the fields of each of the game's files as a recording has them, by its `co_filename`."""
    text = _BUNDLE and _read(os.path.join(_BUNDLE, BUNDLE_MANIFEST))
    return json.loads(text) if text else None


def _judge(file: str) -> Judgement:
    if file.startswith("<frozen "):
        return Judgement(CodeOwner.LIBRARY, "it is built into Python", file[8:-1].replace(".", "/"))
    if file.startswith("<"):
        return Judgement(CodeOwner.LIBRARY, "it is generated code")
    if _BUNDLE is not None and (not os.path.isabs(file) or file.startswith(os.path.join(_BUNDLE, ""))):
        return _judge_bundled(file.removeprefix(os.path.join(_BUNDLE, "")).replace(os.sep, "/"))
    paths = _spellings(file)
    for rule in (_if_ours, _if_claimed, _if_installed, _if_copied):
        if judgement := next(filter(None, map(rule, paths)), None):
            return judgement
    return Judgement(CodeOwner.GAME, "it belongs to no library")


def _judge_bundled(path: str) -> Judgement:
    module, sources = os.path.splitext(path)[0], bundled_sources()
    if judgement := _if_our_module(module):
        return judgement
    package = module.partition("/")[0]
    is_known = package in sys.stdlib_module_names or package in FOUNDATIONS or package.startswith("pyi")
    is_listed = sources is not None and path.endswith((".py", ".pyc"))
    if f"{module}.py" not in (sources or ()) if is_listed else is_known:
        return Judgement(CodeOwner.LIBRARY, "it was bundled from a library", module)
    if module.removesuffix("/__init__").rpartition("/")[2] == "esper":
        return Judgement(CodeOwner.VENDORED, "it is a copy of esper", "esper")
    return Judgement(CodeOwner.GAME, "it was bundled from the game's source")


def _if_ours(path: str) -> Judgement | None:
    return next((_if_our_module(_module(path, each)) for each in _PARENTS if path.startswith(each)), None)


def _if_our_module(module: str) -> Judgement | None:
    if module.startswith("debugserver/demo/"):
        return Judgement(CodeOwner.GAME, "it is the demo game")
    if module.startswith("debugserver/"):
        return Judgement(CodeOwner.DEBUGGER, "it is part of the debugger", module)
    return Judgement(CodeOwner.WORLD, "it is part of tecs", module) if module.startswith("tecs/") else None


def _if_claimed(path: str) -> Judgement | None:
    return next((each for start, each in _claimed.items() if (path + os.sep).startswith(start)), None)


def _if_installed(path: str) -> Judgement | None:
    parent, _, name = path.rpartition(os.sep)
    for folder, reason in _installations_around(parent):
        if reason or path.removeprefix(folder).replace(os.sep, "/") in _installed_in(folder):
            return Judgement(CodeOwner.LIBRARY, reason or f"pip installed it in {folder}", _module(path, folder))
    return Judgement(CodeOwner.LIBRARY, "Python runs it as it starts", "site") if name in _START_UP_MODULES else None


@functools.cache
def _installations_around(parent: str) -> list[tuple[str, str]]:
    """The folders that hold libraries, from this one outwards. With each is why all in it counts, if it does."""
    parts, found = parent.split(os.sep), list[tuple[str, str]]()
    for count in range(len(parts), 0, -1):
        folder = os.sep.join(parts[:count]) + os.sep
        if parts[count - 1] in _INSTALL_FOLDERS:
            return [*found, (folder, f"it is installed in {folder}")]
        if folder in _STANDARD:
            return [*found, (folder, "it is in Python's standard library")]
        if _installed_in(folder):
            found.append((folder, ""))
    return found


def _if_copied(path: str) -> Judgement | None:
    if path.endswith((f"{os.sep}esper.py", f"{os.sep}esper{os.sep}__init__.py")) and b"class Processor" in _read(path):
        return Judgement(CodeOwner.VENDORED, "it is a copy of esper", "esper")
    if path[: path.rfind(os.sep) + 1] in _LAUNCHERS and b"sys.exit(" in _read(path) and "." not in path[-4:]:
        return Judgement(CodeOwner.VENDORED, "it is a launcher that pip wrote")
    return None


@functools.cache
def _installed_in(folder: str) -> frozenset[str]:
    """The files that `pip install --target` has put in a folder."""
    try:
        names = [name for name in os.listdir(folder) if name.endswith(".dist-info")]
    except (OSError, ValueError):
        return frozenset()
    lines = (line for name in names for line in _read(os.path.join(folder, name, "RECORD")).splitlines())
    return frozenset(os.path.normcase(os.fsdecode(line.partition(b",")[0])).replace(os.sep, "/") for line in lines)


def _module(path: str, folder: str) -> str:
    return os.path.splitext(path.removeprefix(folder))[0].replace(os.sep, "/")


def _read(path: str) -> bytes:
    try:
        with io.FileIO(path) as file:
            return file.readall()
    except OSError:
        return b""


def _judge_the_judge() -> None:
    """Judging calls patched functions, which ask whose these two files are."""
    _judged[judge.__code__.co_filename] = Judgement(CodeOwner.DEBUGGER, "it is part of the debugger", __name__)
    _judged[os.path.realpath.__code__.co_filename] = Judgement(CodeOwner.LIBRARY, "it is Python's own", "posixpath")


_judge_the_judge()
