"""Which attributes and variables another thread writes. A replay times it otherwise, so checksums leave those out.

The answer comes from reading the thread's code as it starts, and that of the game's functions which it names.
"""

import dis
import functools
import sys
from collections import deque
from itertools import pairwise
from types import BuiltinMethodType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from debugserver.core import ownership
from debugserver.core.cpython import locals_of

_CHANGING = frozenset("add append appendleft clear discard extend insert pop popleft remove setdefault update".split())  # noqa: SIM905
_MOST_FUNCTIONS = 200


def attributes_written_by(target: object, *arguments: object) -> frozenset[str]:
    written: set[str] = set()
    visited: set[CodeType] = set()
    pending = [(target, arguments)]
    while pending and len(visited) < _MOST_FUNCTIONS:
        function, around = pending.pop()
        if type(function) is functools.partial:
            pending.append((function.func, (*around, *function.args)))
        elif type(function) is MethodType:
            pending.append((function.__func__, (*around, function.__self__)))
        elif type(function) is FunctionType and (code := function.__code__) not in visited:
            visited.add(code)
            stored, named = _read(code) if ownership.is_recorded(code.co_filename) else (frozenset(), frozenset())
            written |= stored
            pending += [(each, around) for each in _named_functions(function, named, around) if named]
    return frozenset(written)


def names_of_containers(target: object, *arguments: object) -> frozenset[str]:
    """The starting function's names for the lists and the like that a thread is given, and may fill."""
    given = (getattr(target, "__self__", None) if type(target) is BuiltinMethodType else None, *arguments)
    containers = {id(each) for each in given if type(each) in (list, dict, set, deque, bytearray)}
    frame: FrameType | None = sys._getframe()
    while containers and frame is not None and not ownership.is_games(frame):
        frame = frame.f_back
    names = frame.f_globals | locals_of(frame) if containers and frame is not None else {}
    return frozenset(name for name, value in names.items() if id(value) in containers)


def _named_functions(function: FunctionType, names: frozenset[str], around: tuple[object, ...]) -> list[Any]:
    """What it may call: globals, what it encloses, and the methods of those. A constructor writes only a new object."""
    near: list[Any] = [*around, *(function.__globals__[name] for name in names if name in function.__globals__)]
    for cell in function.__closure__ or ():
        try:
            near.append(cell.cell_contents)
        except ValueError:
            continue
    spaces: list[Any] = [vars(each) for each in near if type(each) is ModuleType]
    spaces += [vars(base) for each in near for base in type(each).__mro__]
    return [*near, *(space[name] for space in spaces for name in names - {"__init__"} if name in space)]


@functools.lru_cache(1000)
def _read(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The attributes and outer variables that some code assigns or changes in place, and all the names that it uses."""
    steps = list(dis.get_instructions(code))
    stored = {step.argval for step in steps if step.opname in ("STORE_ATTR", "STORE_GLOBAL", "STORE_DEREF")}
    for index, (step, following) in enumerate(pairwise(steps)):
        is_changed = following.opname in ("LOAD_ATTR", "LOAD_METHOD") and following.argval in _CHANGING
        is_indexed = any(each.opname == "STORE_SUBSCR" for each in steps[index + 2 : index + 3])
        if step.opname in ("LOAD_ATTR", "LOAD_GLOBAL", "LOAD_DEREF") and (is_changed or is_indexed):
            stored.add(step.argval)
    names = set(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            stored |= _read(inner)[0]
            names |= _read(inner)[1]
    return frozenset(stored), frozenset(names)
