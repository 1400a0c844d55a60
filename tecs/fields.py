"""The declared fields of a *record*: a dataclass, attrs class, Struct, named tuple or Packed class."""

import atexit
import dataclasses
import functools
import inspect
import sys
import typing
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import msgspec

T = TypeVar("T")


class Field(NamedTuple):
    name: str
    type: Any
    """The resolved annotation, or its text where it names something out of reach."""
    default: Callable[[], Any] | None
    """Makes the default value, if there is one that does not depend on the instance."""
    init: str | None
    """The constructor's parameter for this field, if it has one."""


def per_class(function: Callable[[type], T]) -> Callable[[type], T]:
    """Remember a function's answer for each class."""
    cached = functools.lru_cache(maxsize=4096)(function)
    atexit.register(cached.cache_clear)  # A class leads to the game's globals, which Python must be free to clean up.
    return cached


@per_class
def fields_of(cls: type) -> tuple[Field, ...] | None:
    """Return the fields of a record class in order, or None for any other class."""
    if dataclasses.is_dataclass(cls):
        found = [
            (f.name, _maker(f.default, f.default_factory, dataclasses.MISSING), f.name if f.init else None)
            for f in dataclasses.fields(cls)
        ]
    elif issubclass(cls, msgspec.Struct):
        found = _struct_fields(cls)
    elif hasattr(cls, "__attrs_attrs__"):
        found = [(a.name, _attrs_default(a.default), a.alias if a.init else None) for a in cls.__attrs_attrs__]
    elif issubclass(cls, tuple) and hasattr(cls, "_field_defaults"):
        named: Any = cls
        defaults = named._field_defaults
        found = [(name, _constant(defaults[name]) if name in defaults else None, name) for name in named._fields]
    else:
        return None
    return tuple(Field(name, annotation_of(cls, name), default, init) for name, default, init in found)


def is_frozen(cls: type) -> bool:
    """Whether instances of a record class refuse assignment."""
    if issubclass(cls, msgspec.Struct):
        return cls.__struct_config__.frozen
    if dataclasses.is_dataclass(cls):
        return bool(cls.__dataclass_params__.frozen)  # type: ignore[attr-defined]
    return issubclass(cls, tuple) or cls.__setattr__.__name__ == "_frozen_setattrs"


def annotations_of(cls: type, extras: bool = False) -> dict[str, Any]:
    """Every annotation of a class and its bases, each resolved as far as it can be."""
    return {
        name: annotation_of(cls, name, extras)
        for owner in reversed(cls.__mro__)
        for name in _written_annotations(owner)
    }


def annotation_of(cls: type, name: str, extras: bool = False) -> Any:
    """Resolve one annotation alone, so that a name imported only for type checking spoils no other.

    Gives the annotation's text if it cannot be resolved, and `Any` if there is none. `extras` keeps `Annotated`.
    """
    for owner in cls.__mro__:
        written = _written_annotations(owner)
        if name in written:
            holder = type("Holder", (), {"__annotations__": {name: written[name]}})
            nested = {key: value for key, value in vars(owner).items() if isinstance(value, type)}
            module = getattr(sys.modules.get(owner.__module__), "__dict__", {})
            try:
                return typing.get_type_hints(holder, module, {owner.__name__: owner, **nested}, extras)[name]
            except (NameError, AttributeError, TypeError, SyntaxError):
                return str(getattr(written[name], "__forward_arg__", written[name]))
    return Any


def _written_annotations(cls: type) -> dict[str, Any]:
    if sys.version_info >= (3, 14):
        import annotationlib

        return annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF)
    return inspect.get_annotations(cls)


def _struct_fields(cls: type[msgspec.Struct]) -> list[tuple[str, Callable[[], Any] | None, str | None]]:
    # msgspec.structs.fields would resolve every annotation, and fail if one is out of reach.
    names, defaults = cls.__struct_fields__, cls.__struct_defaults__
    padded = (msgspec.NODEFAULT,) * (len(names) - len(defaults)) + defaults
    return [
        (name, _maker(default, getattr(default, "factory", msgspec.NODEFAULT), msgspec.NODEFAULT), name)
        for name, default in zip(names, padded, strict=True)
    ]


def _attrs_default(default: Any) -> Callable[[], Any] | None:
    attr = sys.modules["attr"]  # Loaded, since it made the class.
    if isinstance(default, attr.Factory):
        return None if default.takes_self else default.factory
    return None if default is attr.NOTHING else _constant(default)


def _maker(default: Any, factory: Any, missing: object) -> Callable[[], Any] | None:
    if factory is not missing:
        return typing.cast("Callable[[], Any]", factory)
    return None if default is missing else _constant(default)


def _constant(value: Any) -> Callable[[], Any]:
    return lambda: value
