"""Reading and writing an object's raw state, its `__dict__` and slots, without running any of its code."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from operator import attrgetter
from types import MemberDescriptorType
from typing import Any

from tecs.fields import per_class
from tecs.values.model import MISSING

HEAP_TYPE = 1 << 9

Key = MemberDescriptorType | str
"""A slot, or a name in a `__dict__`."""


def class_attribute(cls: type, name: str) -> Any:
    """What a class or its bases store under a name, with no descriptor triggered; or `MISSING`."""
    for base in cls.__mro__:
        if name in (stored := base.__dict__):
            return stored[name]
    return MISSING


@per_class
def slots_of(cls: type) -> tuple[MemberDescriptorType, ...]:
    """The descriptors of every slot that a class or its Python bases declare."""
    owners = [owner for owner in cls.__mro__ if "__slots__" in vars(owner)]
    return tuple(value for owner in owners for value in vars(owner).values() if type(value) is MemberDescriptorType)


def has_finalizer(cls: type) -> bool:
    """Whether a class has a `__del__`. A tool that adds one, only to hear of deaths, gives it `wraps = None`."""
    finalizer = getattr(cls, "__del__", None)
    while hasattr(finalizer, "wraps"):
        finalizer = finalizer.wraps  # type: ignore[union-attr]
    return finalizer is not None


@per_class
def is_plain_class(cls: type) -> bool:
    """Whether all the state of an instance is in its `__dict__` and slots, and none in an extension type."""
    if not all(owner.__flags__ & HEAP_TYPE for owner in cls.__mro__[:-1]) or cls is object:
        return False
    if has_finalizer(cls):
        return False  # It owns something outside the world, which a discarded copy would close.
    try:
        object.__new__(cls)
    except TypeError:
        return False
    return True


def has_dict(cls: type) -> bool:
    return bool(cls.__dictoffset__)


def own_dict(instance: Any) -> dict[str, Any]:
    found: dict[str, Any] = object.__getattribute__(instance, "__dict__")
    return found


def attributes_of(instance: Any) -> dict[Key, Any]:
    """All of an object's attributes, private ones too."""
    cls = type(instance)
    found: dict[Any, Any] = own_dict(instance).copy() if cls.__dictoffset__ else {}
    for slot in slots_of(cls):
        try:  # noqa: SIM105, since `suppress` would take most of a copy's time.
            found[slot] = slot.__get__(instance)
        except AttributeError:
            pass
    return found


def set_attributes(instance: Any, attributes: Iterable[tuple[Key, Any]]) -> None:
    own: dict[Any, Any] = own_dict(instance) if type(instance).__dictoffset__ else {}
    for key, value in attributes:
        if type(key) is MemberDescriptorType:
            key.__set__(instance, value)
        else:
            own[key] = value


def clear_attributes(instance: Any) -> None:
    if has_dict(type(instance)):
        own_dict(instance).clear()
    for slot in slots_of(type(instance)):
        with contextlib.suppress(AttributeError):
            slot.__delete__(instance)


def key_name(key: Key) -> str:
    return key.__name__ if type(key) is MemberDescriptorType else str(key)


# Many objects of one class at a time, with the loops in C.


def blanks(cls: type, count: int, used: Sequence[Any] = ()) -> list[Any]:
    """Objects that are about to get all their attributes: the used ones, emptied, and a new one for each None."""
    if not used:
        return list(map(object.__new__, repeat(cls, count)))
    instances = [object.__new__(cls) if each is None else each for each in used]
    if has_dict(cls):
        apply_each(dict.clear, _own_dicts(cls, instances))
    return instances


def read_attributes(cls: type, instances: Sequence[Any]) -> dict[Key, list[Any]] | None:
    """A column for each attribute, or None unless all the objects have the same ones."""
    dicts = _own_dicts(cls, instances) if has_dict(cls) else [{}]
    try:
        columns: dict[Key, list[Any]] = {slot: _read_slot(cls, slot, instances) for slot in slots_of(cls)}
        columns.update({name: [each[name] for each in dicts] for name in dicts[0]})
    except (AttributeError, KeyError):
        return None
    return columns if len(set(map(len, dicts))) == 1 else None


def _own_dicts(cls: type, instances: Sequence[Any]) -> list[dict[str, Any]]:
    if class_attribute(cls, "__getattribute__") is object.__getattribute__:
        return [each.__dict__ for each in instances]
    return list(map(own_dict, instances))


def _read_slot(cls: type, slot: MemberDescriptorType, instances: Sequence[Any]) -> list[Any]:
    # Ordinary access is twice as quick as calling the descriptor, and the same unless the class intercepts it.
    direct = _is_direct(cls, slot, "__getattribute__") and not hasattr(cls, "__getattr__")
    return list(map(attrgetter(slot.__name__) if direct else slot.__get__, instances))


def write_attribute(cls: type, instances: Sequence[Any], key: Key, values: Iterable[Any]) -> None:
    if isinstance(key, MemberDescriptorType):
        if _is_direct(cls, key, "__setattr__"):
            apply_each(setattr, instances, repeat(key.__name__), values)
        else:
            apply_each(key.__set__, instances, values)
    elif type(key) is not str or hasattr(type(class_attribute(cls, key)), "__set__"):
        apply_each(dict.__setitem__, map(own_dict, instances), repeat(key), values)
    else:
        apply_each(object.__setattr__, instances, repeat(key), values)  # Spares each object a real dict.


def _is_direct(cls: type, slot: MemberDescriptorType, method: str) -> bool:
    return getattr(cls, method) is getattr(object, method) and getattr(cls, slot.__name__, None) is slot


def apply_each(function: Callable[..., object], *columns: Iterable[Any]) -> None:
    """A loop that runs in C."""
    deque(map(function, *columns), maxlen=0)
