"""The game's variables, as places where a path may start.

A *scope* is one of the game's modules, such as `fx`, or a function that its loop is running in, such as `main.play`.
A variable stands in a path as a resource does, so each has a class of its own, of which there is never an instance.
"""

import functools
from collections.abc import Collection, Iterable
from typing import Any, ClassVar, NamedTuple

from debugserver.protocol.errors import CommandError, quoted
from debugserver.protocol.paths import Path
from tecs.introspect import MISSING

Holders = dict[str, list[tuple[str, int]]]
"""For each name, the scopes that hold it, each with a number that is the same for the same object."""


class Meanings(NamedTuple):
    """What names mean at one moment of a run."""

    holders: Holders
    types: Collection[str] = ()
    """The names of the components and resources, which hide variables."""
    tags: Collection[str] = ()
    """Those that have no fields, and so hide only a bare name."""


class Scopes:
    """Where variables are found. This one has none, as a game with only a `DebugServer` offers none."""

    refusal: CommandError | None = None
    """Why they cannot be shown."""
    pinned: Meanings | None = None
    """While the past is searched, what names mean where the user stands."""

    def listed(self) -> Iterable[tuple[str, str, object]]:
        """Each variable's scope, name and value. A name's likeliest owner comes first."""
        return ()

    def read(self, scope: str, name: str) -> Any:
        return MISSING

    def write(self, scope: str, name: str, value: object) -> None:
        raise NotImplementedError

    def is_function(self, scope: str) -> bool:
        return False


scopes = Scopes()
"""The process's. It is replaced, so read it as `variables.scopes`."""


class Variable:
    scope: ClassVar[str]
    name: ClassVar[str]


@functools.cache
def _variable(scope: str, name: str) -> type[Variable]:
    return type(f"{scope}.{name}", (Variable,), {"scope": scope, "name": name})


def holders() -> Holders:
    if scopes.pinned is not None:
        return scopes.pinned.holders
    found: Holders = {}
    objects: dict[int, object] = {}  # Kept, so that no id is used twice.
    for scope, name, value in scopes.listed():
        objects[id(value)] = value
        found.setdefault(name, []).append((scope, id(value)))
    return found


def find_variable(path: Path, may_be_hidden: bool = False) -> tuple[type[Variable], Path] | None:
    """The variable at which a path starts, and the path with all of that variable's name as its first part."""
    known, parts = holders(), [path.name, *path.steps]
    pinned = scopes.pinned
    if (
        may_be_hidden
        and pinned is not None
        and path.name in pinned.types
        and not (path.steps and path.name in pinned.tags)
    ):
        return None
    for count in range(len(parts), 0, -1):
        *prefix, name = words = ".".join(map(str, parts[:count])).split(".")
        if not all(isinstance(part, str) for part in parts[:count]):
            continue
        if found := [each for each in known.get(name, ()) if _is_called(each[0], prefix)]:
            exact = [each for each in found if each[0].split(".") == prefix]
            if not exact and len({number for _, number in found}) > 1:
                names = [f"{scope}.{name}" for scope, _ in found]
                message = f"{quoted('.'.join(words))} could mean {' or '.join(names)}. Give the full name."
                raise CommandError("ambiguous_variable", message, names=names)
            check_is_true()
            return _variable((exact or found)[0][0], name), Path(".".join(words), path.steps[count - 1 :])
    return None


def check_is_true() -> None:
    if scopes.refusal is not None:
        raise CommandError.from_wire(scopes.refusal.to_wire())


def _is_called(scope: str, words: list[str]) -> bool:
    """Words may be left out, such as a package's name or a class's, but not the last."""
    parts = scope.split(".")
    remaining = iter(parts)
    return not words or (words[-1] == parts[-1] and all(word in remaining for word in words))
