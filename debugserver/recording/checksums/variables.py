"""Which of the game's variables a checksum reads. It must be quick, and needs no source, which a build may lack.

A *constant* is a global in capitals that holds a number, a text or a path. A module may have hundreds, and some differ
from machine to machine, so one is read only from when it is seen to have changed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from debugserver.core import cpython, scopes
from tecs.introspect import PLAIN_TYPES


@dataclass
class _Module:
    size: int = -1
    read: dict[str, None] = field(default_factory=dict)
    constants: dict[str, Any] = field(default_factory=dict)


class VariableRoots:
    def __init__(self, modules: scopes.Modules) -> None:
        self._modules = modules
        self._known: dict[str, _Module] = {}

    def values(self, turn: int, left_out: frozenset[str]) -> list[Any]:
        """A turn of -1 is outside the usual order, and must not change what later ones read."""
        modules, values = self._modules(), list[Any]()
        for index, (scope, names) in enumerate(modules.items()):
            module = self._known.get(scope) or self._known.setdefault(scope, _Module())
            if module.size != len(names):
                module = module if turn >= 0 else _Module(-1, dict(module.read), dict(module.constants))
                _sort(module, names)
            if turn >= 0 and index == turn % len(modules) and not module.constants.items() <= names.items():
                changed = [name for name, value in module.constants.items() if (name, value) not in names.items()]
                for name in changed:
                    del module.constants[name]
                    module.read[name] = None
            values += map(names.get, _without(module.read, left_out))
        for frame in scopes.loop_frames():
            names = cpython.locals_of(frame)
            values += map(names.get, _without(sorted(names), left_out))
        return values


def _without(names: Any, left_out: frozenset[str]) -> Iterator[str]:
    return (name for name in names if name not in left_out) if left_out else names


def _sort(module: _Module, names: dict[str, Any]) -> None:
    module.size = len(names)
    for name, value in [*names.items()]:
        if name in module.read or name in module.constants or not scopes.is_data(name, value):
            continue
        is_plain = type(value) in PLAIN_TYPES or issubclass(type(value), PurePath)
        if scopes.is_provided(name, value) and (name.isupper() or name.startswith("K_") or not is_plain):
            continue
        if is_plain and name.isupper():
            module.constants[name] = value
        else:
            module.read[name] = None
