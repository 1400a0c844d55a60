"""Makes sets of the game's objects keep the same order in every run.

An object hashes by its address, which differs from run to run. Instances of the game's classes hash instead by a
*serial number*, given out when each is first hashed. It is kept beside the object, and the hook is in `object` itself,
so the game's objects and classes stay as it wrote them. Only a class that is made after the hook looks for it there.
"""

import atexit
import builtins
import functools
import inspect
import sys
import weakref
from collections.abc import Callable
from itertools import compress
from typing import Any

from debugserver.core.cpython import put, unshared
from debugserver.recording.formats import CURRENT, Format
from debugserver.recording.inputs import tape
from debugserver.recording.patching.callers import Role, roles, steers_game
from debugserver.recording.patching.wrapping import Layer, wrap

_FEWEST_TO_SWEEP = 1024

address_of: Callable[[Any], int] = object.__hash__
"""Like `id`, which a replay's audit hook would hear of."""
_format = CURRENT
_count = 0
_spare = 0
"""Numbers what the debugger hashes first, such as its copies, so that the game's own count does not depend on it."""
_serials: dict[int, int] = {}
_watchers: dict[tuple[int, int], object] = {}
_games_classes = {("pygame.sprite", "Sprite")}
"""By module and name, since a decorator may make a class again."""
_is_numbered: dict[int, bool] = {}
_held: list[object] = []
_sweep_at = _FEWEST_TO_SWEEP


def install(format: Format) -> None:
    global _format
    _format = format
    if not format.hashes_in_classes:
        _games_classes.add(("pygame.sprite", "AbstractGroup"))
    serial_of, is_games, address, number = _serials.get, _is_numbered.get, address_of, _number

    @functools.lru_cache(0)  # It caches nothing. This makes it a method written in C, as the original is.
    @functools.wraps(address_of)
    def serial_hash(self: object) -> int:
        key = address(self)
        return serial_of(key) or (key if is_games(address(type(self))) is False else number(self, key))

    put(object, "__hash__", serial_hash)
    wrap(builtins, "__build_class__", Layer.BLACK_BOX, _building)
    atexit.register(_held.clear)


def align() -> None:
    """Call it before the debugger does something that a replay will repeat, so that both number its objects alike."""
    global _spare
    _spare = _count


def is_numbered(instance: object) -> bool:
    return address_of(instance) in _serials


def _building(inner: Callable[..., Any]) -> Callable[..., Any]:
    def build_class(body: Any, /, *args: Any, **kwargs: Any) -> Any:
        cls = inner(body, *args, **kwargs)
        if roles[body.__code__.co_filename] is Role.GAME and issubclass(type(cls), type):
            _games_classes.add(_name_of(cls))
            if _format.hashes_in_classes and vars(cls).get("_is_protocol") and "__hash__" not in vars(cls):
                cls.__hash__ = object.__hash__
        return cls

    return build_class


def _name_of(cls: type) -> tuple[str, str]:
    module = type.__dict__["__dict__"].__get__(cls).get("__module__")
    return module if type(module) is str else "", type.__dict__["__qualname__"].__get__(cls)


def _number(instance: object, key: int) -> int:
    global _count, _spare
    cls = type(instance)
    if (is_numbered := _is_numbered.get(address_of(cls))) is None:
        is_numbered = _learn(cls)
    if not is_numbered:
        return key
    if (tape.current is None or tape.current.is_active) and steers_game(sys._getframe(1)):
        serial = _count = _count + 1
    else:
        serial = _spare = _spare + 1
    if not _forget_at_death(instance, _serials) and _format.holds_slotted:
        _hold(instance)
    return _serials.setdefault(key, serial)


def _learn(cls: type) -> bool:
    bases = cls.__mro__[:-1]
    is_numbered = not _games_classes.isdisjoint(map(_name_of, bases))
    if _format.hashes_in_classes:  # A class's own `__hash__` could only reach the address.
        is_numbered &= not any("__hash__" in vars(base) and not vars(base).get("_is_protocol") for base in bases)
    if is_numbered and not cls.__weakrefoffset__ and not _format.holds_slotted:
        _add_finalizer(cls)
    _forget_at_death(cls, _is_numbered)
    return _is_numbered.setdefault(address_of(cls), is_numbered)


def _forget_at_death(value: object, table: dict[int, Any]) -> bool:
    key, watchers = (address_of(value), id(table)), _watchers
    try:
        watchers[key] = weakref.ref(value, lambda _: (table.pop(key[0], None), watchers.pop(key, None)))
    except TypeError:
        return False
    return True


def _add_finalizer(cls: type) -> None:
    """An instance that allows no weak reference can only tell of its death through `__del__`."""
    own, serials = inspect.getattr_static(cls, "__del__", None), _serials
    count, frame, address = sys.getrefcount, sys._getframe, address_of

    def __del__(self: object) -> None:
        references, caller = count(self), frame().f_back
        # It is not if the game has called this by name, or a subclass has.
        is_dying = type(self) is cls and (caller is None or "__del__" not in caller.f_code.co_names)
        try:
            if own is not None:
                own.__get__(self, cls)()
        finally:
            if is_dying and count(self) <= references:  # Or the game's own has brought it back.
                serials.pop(address(self), None)

    vars(__del__)["wraps"] = own  # For `has_finalizer`.
    type.__setattr__(cls, "__del__", __del__)


def _hold(instance: object) -> None:
    """Format 2 kept such an instance alive instead, so that no other took its address."""
    global _sweep_at
    if len(_held) >= _sweep_at:
        for each in list(compress(_held, unshared(_held))):
            _serials.pop(address_of(each), None)
        _held[:] = [each for each in _held if address_of(each) in _serials]
        _sweep_at = max(_FEWEST_TO_SWEEP, 2 * len(_held))
    _held.append(instance)
