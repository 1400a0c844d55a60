"""A game's program, and running it as `python` would."""

import builtins
import importlib.util
import os
import runpy
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder, SourceFileLoader
from types import ModuleType, TracebackType
from typing import Any, NamedTuple

from debugserver.patches import callers

# Python has loaded these before a script starts, so no module of a game's can take the place of one.
_BEFORE_ANY_SCRIPT = frozenset(
    {"__main__", "abc", "codecs", "debugserver", "encodings", "io", "os", "site", "stat", "tecs"}
)

_tools_main: list[ModuleType] = []


class Program(NamedTuple):
    home: str
    """The folder of the script, or the one that holds the module's top package."""
    name: str
    """The script's name in `home`, or the module's."""
    is_module: bool
    arguments: list[str]
    typed: str | None = None
    """The script's path as the user gave it."""

    @classmethod
    def of_script(cls, path: str, arguments: list[str]) -> "Program":
        file = os.path.realpath(os.path.join(path, "__main__.py") if os.path.isdir(path) else path)
        return cls(*os.path.split(file), False, arguments, path)

    @classmethod
    def of_module(cls, name: str, arguments: list[str]) -> "Program":
        top = name.partition(".")[0]
        spec = PathFinder.find_spec(top, [os.getcwd()]) or (importlib.util.find_spec(top) if top else None)
        place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
        return cls(os.path.dirname(place) if place else os.getcwd(), name, True, arguments)

    @classmethod
    def running(cls) -> "Program | None":
        """This process's own, if it has a file."""
        main = sys.modules["__main__"]
        if main.__spec__ is not None and main.__spec__.name != "__main__":
            return cls.of_module(main.__spec__.name.removesuffix(".__main__"), sys.argv[1:])
        file = getattr(main, "__file__", "<none>")
        return None if file.startswith("<") else cls.of_script(file, sys.argv[1:])

    @property
    def title(self) -> str:
        """What the game is called, unless it is given a name."""
        if self.is_module:
            return self.name.removesuffix(".__main__").rpartition(".")[2]
        stem = os.path.splitext(self.name)[0]
        return (os.path.basename(self.home) if stem == "__main__" else stem) or "game"

    def relative(self, file: str) -> str:
        """A file's path as a recording has it."""
        try:
            return os.path.relpath(file, self.home).replace(os.sep, "/")
        except ValueError:  # It is on another drive.
            return file.replace(os.sep, "/")

    def absolute(self, path: str) -> str:
        # A stranger's file must not name a network share, which Windows would log in to.
        return os.path.normpath(os.path.join(self.home, path.lstrip("/\\")))

    def claim(self) -> None:
        """Count its code as the game's, wherever it is installed."""
        if self.is_module and not self.name.startswith("debugserver."):
            callers.claim(os.path.join(self.home, self.name.partition(".")[0]))

    def run(self, source_of: Callable[[str, str], bytes]) -> None:
        """Run it as `__main__`. `source_of(module, file)` gives a script's text."""
        main: Any = ModuleType("__main__")
        main.__builtins__ = builtins
        _tools_main.append(sys.modules["__main__"])  # Its code is still running.
        sys.modules["__main__"] = main
        first = os.getcwd() if self.is_module else self.home
        sys.path[: 0 if sys.flags.safe_path else 1] = [] if os.environ.get("PYTHONSAFEPATH") else [first]
        _make_way(first)
        if self.is_module:
            if self.home not in sys.path and importlib.util.find_spec(self.name.partition(".")[0]) is None:
                sys.path.append(self.home)
            sys.argv = ["-m", *self.arguments]
            runpy._run_module_as_main(self.name)  # type: ignore[attr-defined]
        else:
            file = self.absolute(self.name)
            sys.argv = [self.typed or _from_here(file), *self.arguments]
            main.__file__, main.__cached__, main.__loader__ = file, None, SourceFileLoader("__main__", file)
            exec(compile(source_of("__main__", file), file, "exec", dont_inherit=True), vars(main))


def _from_here(file: str) -> str:
    return file.removeprefix(os.path.join(os.getcwd(), ""))


def _make_way(folder: str) -> None:
    """A game's `platform.py` or `select.py` must not be hidden by a module that only the debugger has imported."""
    names = {entry.removesuffix(".py") for entry in os.listdir(folder) if _is_module(os.path.join(folder, entry))}
    for name in (names & sys.modules.keys()) - _BEFORE_ANY_SCRIPT - set(sys.builtin_module_names):
        if not str(getattr(sys.modules[name], "__file__", "")).startswith(os.path.join(folder, name)):
            del sys.modules[name]


def _is_module(path: str) -> bool:
    return path.endswith(".py") or os.path.isfile(os.path.join(path, "__init__.py"))


def without_tools(traceback: TracebackType | None) -> TracebackType | None:
    """A traceback as it would be under plain `python`."""
    places = []
    while traceback is not None:
        places.append(traceback)
        traceback = traceback.tb_next
    ours = [index for index, each in enumerate(places) if each.tb_frame.f_code is Program.run.__code__]
    for each in reversed(places[ours[0] + 1 if ours else 0 :]):
        if not str(each.tb_frame.f_globals.get("__name__")).startswith(("debugserver.patches", __package__)):
            traceback = TracebackType(traceback, each.tb_frame, each.tb_lasti, each.tb_lineno)
    return traceback
