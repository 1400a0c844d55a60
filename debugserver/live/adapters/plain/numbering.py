"""Gives each of a plain game's objects an id that is the same in the live game and in every replay.

From the first frame on, an object is numbered as its `__init__` is looked up, or as it is copied or unpickled.
`__new__` would show in signatures, and pygame's own classes crash on one. The rest are numbered by a *census*: a search
of the heap at the first frame, and after a new class or another thread has made some. The debugger's copies get none.
"""

import builtins
import copy
import pickle
import threading
import weakref
from collections.abc import Callable, Iterable
from functools import partial
from types import FunctionType, MethodType
from typing import Any, cast

from debugserver.core.cpython import is_written_in_c, put
from debugserver.live.adapters.plain.heap import Heap
from debugserver.recording.inputs.tape import Tape
from debugserver.recording.patching.callers import Role, roles
from debugserver.recording.patching.hashes import address_of
from debugserver.recording.patching.passing import followed_by
from debugserver.recording.patching.wrapping import Layer, wrap
from tecs.introspect import GENERATION

# A world keeps 17 bytes for each slot. Past this many, ids go round again in a new generation, shown as `7v1`.
_SLOTS = 2**22


class _Reference(weakref.ref[Any]):
    """A class of its own, so that it is never the one that the game gets."""

    __slots__ = ()


class Numbering:
    def __init__(self, heap: Heap, tape: Tape, on_class: Callable[[type], object]) -> None:
        self._heap, self._tape, self._on_class = heap, tape, on_class
        self._ids: dict[int, tuple[_Reference | None, int]] = {}
        """By address. An entry outlives its object until the address is used again."""
        self._hooked: weakref.WeakSet[type] = weakref.WeakSet()
        self.last = 0
        self._kept_slots = 0
        """Those of the first frame's objects, which tend to last, are not used again."""
        self.has_new_classes = True
        self.has_strays = False
        """Whether another thread has made an object since the last census."""
        self.awaited: tuple[int, Callable[[object], None]] | None = None
        """An id, and who wants its object at once."""

    def install(self) -> None:
        def built(cls: object, body: FunctionType, *_: object, **__: object) -> None:
            self.has_new_classes |= roles[body.__code__.co_filename] is Role.GAME and self._is_games_turn()

        def copied(made: object, *_: object, **__: object) -> None:
            if type(made) in self._hooked:
                self.number(made)

        def loaded(made: object, *_: object, **__: object) -> None:
            if self._is_games_turn():
                self._number_all([made], are_new=True)

        wrap(builtins, "__build_class__", Layer.LOOP, partial(followed_by, action=built))
        wrap(copy, "_reconstruct", Layer.LOOP, partial(followed_by, action=copied))
        for name in ("load", "loads"):
            wrap(pickle, name, Layer.LOOP, partial(followed_by, action=loaded))

    def census(self) -> None:
        is_first, awaited = not self._hooked, self.awaited
        for cls in self._heap.classes() if self.has_new_classes else ():
            if cls not in self._hooked:
                self._hooked.add(cls)
                self._on_class(cls)
                self._hook(cls)
        # What is found here was made earlier, so the line that is running must not be taken for its maker.
        self.has_new_classes, self.has_strays, self.awaited = False, False, None
        self._number_all((value for _, value in self._heap.roots()), was_looked_at=not is_first)
        self.awaited = awaited
        if is_first:
            self._kept_slots = min(self.last, _SLOTS // 2)

    def _number_all(self, roots: Iterable[object], was_looked_at: bool = False, are_new: bool = False) -> None:
        found = self._heap.reachable(roots, was_looked_at)
        # The rarest first, so that the player has a short id and the tiles have long ones.
        for objects in sorted((each for cls, each in found.items() if cls in self._hooked), key=len):
            for each in objects:
                if are_new or self.id_of(each) is None:  # One with slots may have a dead one's address.
                    self.number(each)

    def id_of(self, instance: object) -> int | None:
        reference, entity = self._ids.get(address_of(instance), (None, None))
        return entity if reference is None or reference() is instance else None

    def number(self, instance: object) -> None:
        tape, address = self._tape, address_of(instance)
        if not tape.is_active and tape.thread is not None:
            self.has_strays |= threading.get_ident() != tape.thread
            return
        if (known := self._ids.get(address)) is not None and known[0] is not None and known[0]() is instance:
            return  # By a subclass's `__init__`, or the game has called it again.
        self.last = entity = self.last + 1 if (self.last + 1) % _SLOTS else self._next_generation()
        self._ids[address] = _Reference(instance) if type(instance).__weakrefoffset__ else None, entity
        if self.awaited is not None and self.awaited[0] == entity:
            self.awaited[1](instance)

    def _next_generation(self) -> int:
        return (self.last // GENERATION + 1) * GENERATION + self._kept_slots + 1

    def _is_games_turn(self) -> bool:
        return self._tape.is_active or self._tape.thread is None

    def _hook(self, cls: type) -> None:
        inits = [vars(base)["__init__"] for base in cls.__mro__ if "__init__" in vars(base)]
        # A protocol's replaces itself with the next that it finds.
        is_protocols = getattr(inits[0], "__name__", "") == "_no_init_or_replace_init"
        if not (is_written_in_c(cls) or is_protocols or type(inits[0]) is _Init):
            own = vars(cls).get("__init__")
            if own is None or type(own) is FunctionType:
                put(cls, "__init__", _Init(cls, own, self.number))


class _Init:
    """Stands for a class's `__init__`, and gives the real one, so that no traceback or signature shows it."""

    def __init__(self, cls: type, own: FunctionType | None, number: Callable[[object], None]) -> None:
        self._cls, self.__func__, self._number = cls, own, number

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`inspect` asks whether an inherited one is written in Python."""
        return _Init if self.__func__ else type(self.__get__(None, self._cls))

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self.__func__ or super(self._cls, owner).__init__  # type: ignore[arg-type]
        if issubclass(type(instance), self._cls):
            self._number(instance)
        elif self.__func__ is None:  # `inspect` binds it to the class.
            return MethodType(self.__get__(None, self._cls), instance)
        if self.__func__ is not None:
            return MethodType(self.__func__, instance)
        inherited = super(self._cls, instance).__init__  # type: ignore[arg-type]
        # `object.__init__` lets arguments pass only while it is the class's own, and `__new__` has taken them.
        is_objects = getattr(inherited, "__objclass__", None) is object
        return _take_any if is_objects and cast(Any, type(instance)).__new__ is not object.__new__ else inherited


def _take_any(*args: object, **kwargs: object) -> None:
    pass
