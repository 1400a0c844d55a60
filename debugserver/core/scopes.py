"""Finds the game's variables: the globals of its modules, and the locals of the functions that its loop runs in."""

import atexit
import functools
import os
import symtable
import sys
import warnings
from collections.abc import Iterable, Iterator
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from greenlet import getcurrent

from debugserver.core import cpython, ownership, source_files
from debugserver.inspection.query import variables
from tecs.introspect import MISSING

Names = dict[str, Any]

_resolved = functools.cache(os.path.realpath)

_CODE = (ModuleType, FunctionType, BuiltinFunctionType, MethodType, type)
_CODE_MODULES = ("typing", "__future__", "functools", "debugserver.recording.patching.wrapping")
_IS_FUNCTION = 1  # CO_OPTIMIZED
# They give a module hundreds of names, by `import *` or as Pygame Zero does.
_PROVIDERS = ("pygame", "pygame.locals", "pgzero.builtins", "math")

_on_stack: dict[str, bool] = {}
"""Whether each file is the game's. Every update's checksum asks, for all of the stack."""
ownership.caches.append(_on_stack)

last_frames: list[FrameType] = []
"""In a replay, those of the last update, which still have their locals once the game has ended."""


class Modules:
    """The game's modules. The script's is named by its file."""

    def __init__(self, script: str) -> None:
        self._script = script
        self._count = 0
        self._found: dict[str, Names] = {}

    def __call__(self) -> dict[str, Names]:
        """The globals of each, the script's first."""
        if self._count != len(sys.modules):
            self._count, found = len(sys.modules), {}
            for name, module in [*sys.modules.items()]:
                if issubclass(type(module), ModuleType) and name not in ("__main__", "__mp_main__"):
                    names = object.__getattribute__(module, "__dict__")  # Any ordinary look would load a lazy one.
                    if isinstance(file := names.get("__file__"), str) and _is_source_of_games(file):
                        found[name] = names
            main = "__main__" if self._script in found else self._script
            self._found = {main: vars(sys.modules["__main__"]), **dict(sorted(found.items()))}
        return self._found


def is_games_module(module: object) -> bool:
    return isinstance(file := vars(module).get("__file__"), str) and _is_source_of_games(file)


def _is_source_of_games(file: str) -> bool:
    """Not that of a launcher or an IDE, which a replay will lack."""
    if ownership.owner_of(file) is not ownership.CodeOwner.GAME:
        return False
    running = source_files.running
    return file in running or ownership.bundled_sources() is not None or _resolved(file) in running


def is_data(name: object, value: object) -> bool:
    """Whether a variable is no module, function or class, nor one of Python's own."""
    kind = type(value)
    is_code = issubclass(kind, _CODE) or kind.__module__ in _CODE_MODULES
    return type(name) is str and name.isidentifier() and not name.startswith("__") and not is_code


def is_provided(name: str, value: object) -> bool:
    return any(getattr(sys.modules.get(each), "__dict__", {}).get(name, MISSING) is value for each in _PROVIDERS)


def loop_frames() -> list[FrameType]:
    """The game's functions that are running, outermost first."""
    current = getcurrent()
    frame = sys._getframe() if current.parent is None else current.parent.gr_frame  # A sliced read has its own stack.
    frames = []
    while frame is not None:
        code = frame.f_code
        if (is_games := _on_stack.get(file := code.co_filename)) is None:
            is_games = _on_stack[file] = _is_source_of_games(file)
        if is_games and code.co_flags & _IS_FUNCTION:
            frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


class GameScopes(variables.Scopes):
    def __init__(self, modules: Modules) -> None:
        self._modules = modules

    def listed(self) -> Iterable[tuple[str, str, object]]:
        modules = self._modules()
        assigned = {scope: _assigned_in(names) for scope, names in modules.items()}
        for scope, names in modules.items():
            for name, value in [*names.items()]:
                if name in assigned[scope]:
                    is_own = True
                elif is_provided(name, value) or name.startswith("_"):
                    continue
                else:  # It was imported. A copy that has fallen behind its original is a classic bug, and is shown.
                    origins = [
                        each[name] for other, each in modules.items() if name in assigned[other] and name in each
                    ]
                    is_own = all(each is not value for each in origins)
                if is_own and is_data(name, value):
                    yield scope, name, value
        for scope, frame in self._functions().items():
            yield from ((scope, *each) for each in cpython.locals_of(frame).items() if is_data(*each))

    def read(self, scope: str, name: str) -> Any:
        if (names := self._modules().get(scope)) is not None:
            return names.get(name, MISSING)
        frame = self._functions().get(scope)
        return MISSING if frame is None else cpython.locals_of(frame).get(name, MISSING)

    def write(self, scope: str, name: str, value: object) -> None:
        if (names := self._modules().get(scope)) is not None:
            names[name] = value
        else:
            cpython.set_local(self._functions()[scope], name, value)

    def is_function(self, scope: str) -> bool:
        return scope not in self._modules()

    def _functions(self) -> dict[str, FrameType]:
        """Of a function that has called itself, the innermost call."""
        return {self.scope_of(frame): frame for frame in loop_frames() or last_frames}

    def scope_of(self, frame: FrameType, is_global: bool = False) -> str:
        module = next((scope for scope, names in self._modules().items() if names is frame.f_globals), None) or _stem(
            frame
        )
        is_function = frame.f_code.co_flags & _IS_FUNCTION and not is_global
        return f"{module}.{frame.f_code.co_qualname.replace('.<locals>', '')}" if is_function else module


def offer(modules: Modules) -> None:
    """Let clients see this process's variables."""
    variables.scopes = GameScopes(modules)
    atexit.register(setattr, variables, "scopes", variables.Scopes())  # Or they would outlive Python's clean-up.


def _stem(frame: FrameType) -> str:
    return os.path.splitext(os.path.basename(frame.f_code.co_filename))[0]


def _assigned_in(names: Names) -> frozenset[str]:
    """The globals to which a module's own code assigns, other than by importing them."""
    source = source_files.running.get(names.get("__file__", ""))
    if source is None and names is vars(sys.modules["__main__"]):  # Pygame Zero overwrites its `__file__`.
        source = next(iter(source_files.running.values()), None)
    return frozenset(() if source is None else _assigned(source))


@functools.lru_cache(1000)
def _assigned(source: bytes) -> frozenset[str]:
    def tables(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
        yield table
        for inner in table.get_children():
            yield from tables(inner)

    with warnings.catch_warnings(action="ignore"):  # The game has had them once.
        top = symtable.symtable("\n".join(source_files.lines_of(source)), "", "exec")
    symbols = (
        each for table in tables(top) for each in table.get_symbols() if table is top or each.is_declared_global()
    )
    return frozenset(each.get_name() for each in symbols if each.is_assigned())
