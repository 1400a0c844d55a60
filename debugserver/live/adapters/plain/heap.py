"""Finds the objects that the game's variables lead to, a level at a time, so that most of the work is done in C."""

import enum
import gc
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, compress
from types import CellType, MethodType, SimpleNamespace
from typing import Any

from debugserver.core import cpython, scopes
from debugserver.recording.patching.hashes import address_of

_CONTAINERS = (list, tuple, dict, set, frozenset, deque, defaultdict, OrderedDict, SimpleNamespace, CellType, partial)
# Their instances are values, and no things in the game.
_VALUES = (enum.Enum, tuple, int, float, str, BaseException, type)
_LIBRARY_ENTITIES = {("pygame.sprite", "Sprite"), ("pgzero.actor", "Actor")}
_LIBRARY_VALUES = {("pygame.math", "Vector2"), ("pygame.math", "Vector3"), ("pygame.color", "Color")}
_GROUP = ("pygame.sprite", "AbstractGroup")


def _names_of(cls: type) -> set[tuple[str, str]]:
    return {(str(base.__module__), base.__name__) for base in cls.__mro__}


def is_group(cls: type) -> bool:
    return _GROUP in _names_of(cls)


class Heap:
    def __init__(self, modules: scopes.Modules) -> None:
        self._modules = modules
        self._is_entered: dict[type, bool] = dict.fromkeys((*_CONTAINERS, MethodType), True)

    def is_games(self, cls: type) -> bool:
        """Pygame Zero changes the name of the script's module, after which its classes claim to be built-ins."""
        return cls.__module__ in ("__main__", "pgzero.builtins") or cls.__module__ in self._modules()

    def is_entity(self, cls: type) -> bool:
        names = _names_of(cls)
        if issubclass(cls, _VALUES) or not names.isdisjoint(_LIBRARY_VALUES):
            return False
        return self.is_games(cls) or not names.isdisjoint(_LIBRARY_ENTITIES)

    def classes(self) -> list[type]:
        """All whose instances are entities, each after its bases."""
        found: dict[type, None] = {object: None}
        for cls in (queue := [object]):
            new = [each for each in type.__subclasses__(cls) if each not in found]
            found.update(dict.fromkeys(new))
            queue += new
        return sorted(
            filter(self.is_entity, found), key=lambda cls: (len(cls.__mro__), cls.__module__, cls.__qualname__)
        )

    def roots(self) -> Iterator[tuple[str, object]]:
        """Each variable's name and value, and each attribute of the game's classes."""
        spaces = [*self._modules().values(), *map(cpython.locals_of, scopes.loop_frames() or scopes.last_frames)]
        variables = [each for names in spaces for each in [*names.items()] if type(each[1]) is not int]
        classes = {id(value): value for _, value in variables if issubclass(type(value), type) and self.is_games(value)}
        attributes = [each for cls in classes.values() for each in vars(cls).items()]
        return (each for each in (*variables, *attributes) if not str(each[0]).startswith("__"))

    def reachable(self, roots: Iterable[object], was_looked_at: bool = False) -> dict[type, list[Any]]:
        """By class, in an order that is the same in every run. A library's objects are not entered, but for sprites.

        An object gets a real `__dict__`, and its fields lie a level deeper, once anybody asks for that. If the debugger
        may have, all are given one, or the order would depend on who had looked.
        """
        seen: dict[int, object] = {}
        found: dict[type, list[Any]] = defaultdict(list)
        level = [*roots]
        while level:
            kinds = [*map(type, level)]
            for cls in {*kinds} - self._is_entered.keys():
                self._is_entered[cls] = self._enters(cls)
            entered = [*compress(level, map(self._is_entered.__getitem__, kinds))]
            new = dict(zip(map(address_of, entered), entered, strict=True))
            for address in new.keys() & seen.keys():
                del new[address]
            seen |= new
            lists, others = [], []
            for each in new.values():
                if type(each) is list:
                    lists.append(each)
                else:
                    others.append(each)
                    if type(each) is not dict:
                        found[type(each)].append(each)
            for each in others if was_looked_at else ():
                if type(each).__dictoffset__:
                    object.__getattribute__(each, "__dict__")
            level = [*chain.from_iterable(lists), *gc.get_referents(*others)]  # That would go through a list backwards.
        return found

    def _enters(self, cls: type) -> bool:
        if issubclass(cls, type):
            return False
        is_games = any(map(self.is_games, cls.__mro__))
        return is_games or self.is_entity(cls) or is_group(cls)
