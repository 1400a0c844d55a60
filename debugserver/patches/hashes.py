"""Makes sets of the game's objects keep the same order in every run.

An object hashes by its address, which differs from run to run. Instances of the game's classes hash instead by a
*serial number*, given out when each is first hashed. It is kept beside the object, whose attributes stay its own.
"""

import atexit
import builtins
import dataclasses
import sys
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any

from debugserver.patches import tape
from debugserver.patches.callers import Role, roles, steers_game
from debugserver.patches.wrapping import Layer, when_imported, wrap

_FEWEST_TO_SWEEP = 1024

_count = 0
_spare = 0
"""Numbers what the debugger hashes first, such as its copies, so that the game's own count does not depend on it."""
_serials: dict[int, int] = {}
_watchers: dict[int, object] = {}
_held: list[object] = []
"""Objects that allow no weak reference. They are kept alive, so that no other takes the address of one."""
_sweep_at = _FEWEST_TO_SWEEP
_given: "weakref.WeakSet[type]" = weakref.WeakSet()
"""The classes whose `__hash__` was put there by this module."""


def _serial_hash(self: object) -> int:
    try:
        return _serials[id(self)]
    except KeyError:
        return _number(self)


def _number(instance: object) -> int:
    global _count, _spare
    if tape.current is not None and tape.current.is_active and steers_game(sys._getframe(1)):
        serial = _count = _count + 1
    else:
        serial = _spare = _spare + 1
    key, serials, watchers = id(instance), _serials, _watchers
    try:
        watchers[key] = weakref.ref(instance, lambda _: (serials.pop(key, None), watchers.pop(key, None)))
    except TypeError:
        _hold(instance)
    return serials.setdefault(key, serial)


def align() -> None:
    """Call it before the debugger does something that a replay will repeat, so that both number its objects alike."""
    global _spare
    _spare = _count


def _hold(instance: object) -> None:
    global _sweep_at
    if len(_held) >= _sweep_at:
        _held.append(object())  # It shows what the count of references is when only this list has one.
        counts = [*map(sys.getrefcount, _held)]
        for each, references in zip(_held, counts, strict=True):
            if references == counts[-1]:
                _serials.pop(id(each), None)
        _held[:] = [each for each in _held if id(each) in _serials]
        _sweep_at = max(_FEWEST_TO_SWEEP, 2 * len(_held))
    _held.append(instance)


def _give(cls: Any) -> Any:
    """Give a class serial hashes if Python would hash it by address."""
    if isinstance(cls, type) and "__hash__" not in vars(cls):
        own = next(vars(base)["__hash__"] for base in cls.__mro__ if "__hash__" in vars(base) and base not in _given)
        # A mixin that was given them must not hide the hash of a base that comes after it.
        wanted = _serial_hash if own is object.__hash__ else own
        if cls.__hash__ is not wanted:
            type.__setattr__(cls, "__hash__", wanted)
            _given.add(cls)
    return cls


def _take_back(cls: Any) -> None:
    if cls in _given:
        _given.discard(cls)
        type.__delattr__(cls, "__hash__")


def _building(inner: Callable[..., Any]) -> Callable[..., Any]:
    def build_class(body: Any, /, *args: Any, **kwargs: Any) -> Any:
        cls = inner(body, *args, **kwargs)
        return _give(cls) if roles[body.__code__.co_filename] is Role.GAME else cls

    return build_class


def _decorating(inner: Callable[..., Any]) -> Callable[..., Any]:
    """A decorator that writes `__eq__` and `__hash__` must see the class as the game wrote it."""

    def process(cls: Any, *args: Any, **kwargs: Any) -> Any:
        if cls not in _given:
            return inner(cls, *args, **kwargs)
        _take_back(cls)
        return _give(inner(cls, *args, **kwargs))

    return process


def _patch_attrs(make: ModuleType) -> None:
    def wrapper(inner: Callable[..., bool]) -> Callable[..., bool]:
        return lambda cls, name: inner(cls, name) and not (name == "__hash__" and cls in _given)

    wrap(make, "_has_own_attribute", Layer.BLACK_BOX, wrapper)


def _patch_sprites(sprite: ModuleType) -> None:
    _give(sprite.Sprite)


def install() -> None:
    atexit.register(_held.clear)
    wrap(builtins, "__build_class__", Layer.BLACK_BOX, _building)
    wrap(dataclasses, "_process_class", Layer.BLACK_BOX, _decorating)
    when_imported("attr._make", _patch_attrs)
    when_imported("pygame.sprite", _patch_sprites)
