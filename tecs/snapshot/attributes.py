"""Reading and writing an object's own state without running any of its code."""

import contextlib
import enum
import gc
import random
from array import array
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from operator import attrgetter
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

import msgspec
import numpy as np

from tecs.fields import is_frozen, per_class
from tecs.snapshot.codecs import pygame_base

_HEAP_TYPE = 1 << 9
_CONTAINERS: tuple[type, ...] = (OrderedDict, defaultdict, dict, list, set, deque, bytearray, array)


@per_class
def slots_of(kind: type) -> tuple[MemberDescriptorType, ...]:
    """The descriptors of every slot that a class or its Python bases declare."""
    owners = [owner for owner in kind.__mro__ if "__slots__" in vars(owner)]
    return tuple(value for owner in owners for value in vars(owner).values() if type(value) is MemberDescriptorType)


@per_class
def is_plain_class(kind: type) -> bool:
    """Whether all the state of an instance is in its `__dict__` and slots, and none in an extension type."""
    if not all(owner.__flags__ & _HEAP_TYPE for owner in kind.__mro__[:-1]) or kind is object:
        return False
    if hasattr(kind, "__del__"):
        return False  # It owns something outside the world, which a discarded copy would close.
    try:
        object.__new__(kind)
    except TypeError:
        return False
    return True


def has_dict(kind: type) -> bool:
    return bool(kind.__dictoffset__)


def own_dict(instance: Any) -> dict[str, Any]:
    found: dict[str, Any] = object.__getattribute__(instance, "__dict__")
    return found


def blanks(kind: type, count: int) -> list[Any]:
    return list(map(object.__new__, repeat(kind, count)))


def read_slot(kind: type, slot: MemberDescriptorType, instances: Sequence[Any]) -> list[Any]:
    # Ordinary access is twice as quick as calling the descriptor, and the same unless the class intercepts it.
    direct = _is_direct(kind, slot, "__getattribute__") and not hasattr(kind, "__getattr__")
    return list(map(attrgetter(slot.__name__) if direct else slot.__get__, instances))


def write_slot(kind: type, slot: MemberDescriptorType, instances: list[Any], values: Sequence[Any]) -> None:
    if _is_direct(kind, slot, "__setattr__"):
        apply_each(setattr, instances, repeat(slot.__name__), values)
    else:
        apply_each(slot.__set__, instances, values)


def _is_direct(kind: type, slot: MemberDescriptorType, method: str) -> bool:
    return getattr(kind, method) is getattr(object, method) and getattr(kind, slot.__name__, None) is slot


def apply_each(function: Callable[..., object], *columns: Iterable[Any]) -> None:
    """A loop that runs in C."""
    deque(map(function, *columns), maxlen=0)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Making many objects that all survive would start one fruitless garbage collection after another."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def container_base(kind: type) -> Any:
    """The built-in container that a class derives from. Its methods mean what they should; a subclass's may not."""
    return next((base for base in _CONTAINERS if issubclass(kind, base)), None)


def can_overwrite(target: Any, source: Any) -> bool:
    kind = type(target)
    if issubclass(kind, enum.Enum) or is_frozen(kind):
        return False  # It may be one of the game's constants.
    if isinstance(target, np.ndarray):
        return target.flags.writeable and (target.shape, target.dtype) == (source.shape, source.dtype)
    others = (random.Random, np.random.Generator, SimpleNamespace, msgspec.Struct)
    return issubclass(kind, _CONTAINERS + others) or is_plain_class(kind) or pygame_base(kind) is not None


def overwrite(target: Any, source: Any) -> bool:
    """Give `target` the contents of `source`, which is of the same type. False if that type cannot change."""
    if not can_overwrite(target, source):
        return False
    base = container_base(type(target)) or pygame_base(type(target))
    if isinstance(target, np.ndarray):
        target[...] = source
    elif isinstance(target, dict):
        base.clear(target)
        apply_each(base.__setitem__, repeat(target), base.keys(source), base.values(source))
    elif isinstance(target, deque):
        deque.__init__(target, source, source.maxlen)
    elif isinstance(target, array):
        target[:] = source
    elif base is not None:
        base.__init__(target, source)
    elif isinstance(target, random.Random):
        target.setstate(source.getstate())
    elif isinstance(target, np.random.Generator):
        target.bit_generator.state = source.bit_generator.state
    if has_dict(type(target)):
        own_dict(target).clear()
        own_dict(target).update(own_dict(source))
    for slot in slots_of(type(target)):
        try:
            slot.__set__(target, slot.__get__(source))
        except AttributeError:  # The slot is empty in the source.
            with contextlib.suppress(AttributeError):
                slot.__delete__(target)
    return True
