"""A game's program, and running it as `python` would."""

import builtins
import importlib.util
import os
import pkgutil
import re
import runpy
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder, SourceFileLoader, SourcelessFileLoader
from types import ModuleType, TracebackType
from typing import Any, NamedTuple

from debugserver.core import ownership
from debugserver.core.cpython import stack_depth
from debugserver.core.ownership import CodeOwner
from debugserver.recording.inputs.privacy import hide_home
from debugserver.recording.patching import recursion

# Python has loaded these before a script starts, so no module of a game's can take the place of one.
_BEFORE_ANY_SCRIPT = frozenset(
    {"__main__", "abc", "codecs", "debugserver", "encodings", "io", "os", "site", "stat", "tecs"}
)
_UNCACHED = {"__cached__": None} if sys.version_info < (3, 15) else {}
_HIDDEN = "debugserver/recording/"

_tools_main: list[ModuleType] = []


class Program(NamedTuple):
    home: str
    """The folder of the script, or the one that holds the module's top package."""
    name: str
    """The script's name in `home`, or the module's."""
    is_module: bool
    arguments: list[str]
    script: str | None = None
    """What `python` was given, from `home`, if that was a link to the script, or its folder."""
    typed: str | None = None
    """The script's path as the user gave it."""

    @classmethod
    def of_script(cls, path: str, arguments: list[str]) -> "Program":
        file = os.path.realpath(os.path.join(path, "__main__.py") if os.path.isdir(path) else path)
        program = cls(*os.path.split(file), False, arguments, typed=path)
        return program if os.path.abspath(path) == file else program._replace(script=program.relative(path))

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

    @property
    def scope(self) -> str:
        """What its own module is called, among the game's variables."""
        return re.sub(r"\W", "_", self.title if self.is_module else os.path.splitext(self.name)[0])

    def relative(self, file: str, resolves: bool = False) -> str:
        """A file's path as a recording has it."""
        file = os.path.realpath(file) if resolves else os.path.abspath(file)
        if hide_home(file).startswith("~") and not hide_home(self.home).startswith("~"):
            return hide_home(file).replace(os.sep, "/")
        try:
            return os.path.relpath(file, self.home).replace(os.sep, "/")
        except ValueError:  # It is on another drive.
            return file.replace(os.sep, "/")

    def absolute(self, path: str) -> str:
        if path.startswith("~/"):
            return os.path.normpath(os.path.expanduser(path))
        # A stranger's file must not name a network share, which Windows would log in to.
        return os.path.normpath(os.path.join(self.home, path.lstrip("/\\")))

    def claim(self) -> None:
        """Count its code as the game's, wherever it is installed."""
        if self.is_module and not self.name.startswith("debugserver."):
            # One of pygame's examples does not make all of pygame the game.
            parts = self.name.split(".")
            top = os.path.join(self.home, *(parts if parts[0] in ownership.FOUNDATIONS else parts[:1]))
            for path in (top, top + ".py"):
                ownership.claim(path, CodeOwner.GAME, "it is the program that was started")
        elif not self.is_module and ownership.owner_of(self.absolute(self.name)) is CodeOwner.LIBRARY:
            ownership.claim(self.home, CodeOwner.GAME, "it is beside the script that was started")

    def run(self, source_of: Callable[[str, str], bytes]) -> None:
        """Run it as `__main__`. `source_of(module, file)` gives a script's text."""
        main, file = _new_main(), self.absolute(self.name)
        given = self._given(file)
        is_container = not self.is_module and (os.path.isdir(given) or pkgutil.get_importer(given) is not None)
        first = os.getcwd() if self.is_module else given if is_container else self.home
        is_left_out = os.environ.get("PYTHONSAFEPATH") and not is_container
        sys.path[: 0 if sys.flags.safe_path else 1] = [] if is_left_out else [first]
        _make_way(first)
        recursion.install()
        recursion.allow_for(stack_depth() + (sys.version_info < (3, 12) and not (self.is_module or is_container)))
        sys.argv = ["-m" if self.is_module else self.typed or _from_here(given), *self.arguments]
        if self.is_module:
            if self.home not in sys.path and importlib.util.find_spec(self.name.partition(".")[0]) is None:
                sys.path.append(self.home)
            runpy._run_module_as_main(self.name)  # type: ignore[attr-defined]
        elif is_container:  # A folder or a zip archive, with a `__main__.py` in it.
            runpy._run_module_as_main("__main__", alter_argv=False)  # type: ignore[attr-defined]
        elif file.endswith(".pyc"):
            vars(main).update(_UNCACHED, __file__=given, __loader__=SourcelessFileLoader("__main__", given))
            exec(main.__loader__.get_code("__main__"), vars(main))
        else:
            vars(main).update(_UNCACHED, __file__=given, __loader__=SourceFileLoader("__main__", given))
            exec(compile(source_of("__main__", given), given, "exec", dont_inherit=True), vars(main))

    def _given(self, file: str) -> str:
        """The path that `python` was given, with its links, if that still leads to the script."""
        if self.typed is not None:
            is_tidied = self.typed == "." or os.name == "nt"
            return (
                os.path.abspath(self.typed) + os.sep * (self.typed[-1] in "/\\")
                if is_tidied
                else os.path.join(os.getcwd(), self.typed)
            )
        given = self.absolute(self.script or self.name)
        script = os.path.join(given, "__main__.py") if os.path.isdir(given) else given
        return given if os.path.realpath(script) == os.path.realpath(file) else file


def _new_main() -> Any:
    main, ours = ModuleType("__main__"), sys.modules["__main__"]
    vars(main).update({"__annotations__": {}} if sys.version_info < (3, 14) else {}, __builtins__=builtins)
    _tools_main.append(ours)  # Its code is still running.
    # `multiprocessing` has a second name for it, by which a worker's results are unpickled.
    sys.modules.update({name: main for name in ("__main__", "__mp_main__") if sys.modules.get(name) is ours})
    return main


def _from_here(file: str) -> str:
    return file.removeprefix(os.path.join(os.getcwd(), ""))


def _make_way(folder: str) -> None:
    """A game's `platform.py` or `select.py` must not be hidden by a module that only the debugger has imported."""
    names = {module.name for module in pkgutil.iter_modules([folder])}
    for name in (names & sys.modules.keys()) - _BEFORE_ANY_SCRIPT - set(sys.builtin_module_names):
        if not str(getattr(sys.modules[name], "__file__", "")).startswith(os.path.join(folder, name)):
            for each in [each for each in sys.modules if each.partition(".")[0] == name]:
                del sys.modules[each]


def without_tools(traceback: TracebackType | None) -> TracebackType | None:
    """A traceback as it would be under plain `python`."""
    places = []
    while traceback is not None:
        places.append(traceback)
        traceback = traceback.tb_next
    ours = [index for index, each in enumerate(places) if each.tb_frame.f_code is Program.run.__code__]
    for each in reversed(places[ours[0] + 1 if ours else 0 :]):
        if not ownership.judge(each.tb_frame.f_code.co_filename).module.startswith(_HIDDEN):
            traceback = TracebackType(traceback, each.tb_frame, each.tb_lasti, each.tb_lineno)
    return traceback
