"""The fields of an object, read and written without running any code of its class.

A *record* is an object with named fields: its slots, its `__dict__` and what its class declares.
Properties are not fields, and neither are names that start with `_`.
"""

import inspect
import typing
from collections.abc import Callable
from functools import cached_property, lru_cache
from types import GetSetDescriptorType, MemberDescriptorType, WrapperDescriptorType
from typing import Any, Final

import tecs
from tecs.introspect import annotations_of, fields_of, is_frozen


class _Missing:
    """What a path gives where there is no such field, item or component."""


MISSING: Final = _Missing()


class Untyped:
    """The hint of a field that has no annotation, whose present value must tell its type."""


def class_attribute(cls: type, name: str) -> Any:
    """What a class or its bases store under a name, with no descriptor triggered."""
    for base in cls.__mro__:
        if name in vars(base):
            return vars(base)[name]
    return MISSING


def declares_fields(cls: type) -> bool:
    """Whether the class is of a family that lists its fields, such as a dataclass."""
    return fields_of(cls) is not None or issubclass(cls, tecs.Tag)


def hints_of(owner: Any) -> dict[str, Any]:
    """The annotations of a class or function. One that names something out of reach is `Untyped`, or left out."""
    try:
        hints = annotations_of(owner) if isinstance(owner, type) else typing.get_type_hints(owner)
    except Exception:
        return {}
    return {name: _known(hint) for name, hint in hints.items() if typing.get_origin(hint) is not typing.ClassVar}


def _known(hint: Any) -> Any:
    return Untyped if isinstance(hint, str) else hint


def _is_public(name: object) -> bool:
    return type(name) is str and not name.startswith("_")


def _is_descriptor(attribute: object) -> bool:
    return class_attribute(type(attribute), "__get__") is not MISSING


def _is_slot(name: str, attribute: Any) -> bool:
    if type(attribute) not in (MemberDescriptorType, GetSetDescriptorType) or not _is_public(name):
        return False
    # A subclass of a pygame type has no codec. Its base's data are `x`, `w`, `r` and so on, and the rest is derived.
    if attribute.__objclass__.__module__.partition(".")[0] == "pygame":
        return len(name) == 1
    return type(attribute) is MemberDescriptorType


class Record:
    """How the instances of one class keep their fields."""

    def __init__(self, cls: type) -> None:
        self.cls = cls
        attributes = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
        self._attributes = attributes
        self._slots = {name: slot for name, slot in attributes.items() if _is_slot(name, slot)}
        declared = fields_of(cls)
        known = hints_of(cls) if declared is None else {field.name: _known(field.type) for field in declared}
        known |= {name: Untyped for name in self._slots if name not in known}
        self.hints: dict[str, Any] = {name: hint for name, hint in known.items() if self._can_be_field(name)}
        """The fields that every instance is expected to have, with their annotations."""

    @cached_property
    def arguments(self) -> dict[str, tuple[Any, bool]]:
        """What the constructor takes by name: each parameter's hint, and whether it is required."""
        try:
            parameters = inspect.signature(self.cls).parameters.values()
        except ValueError:  # A native constructor may have no signature.
            return {}
        hints = self.hints | ({} if declares_fields(self.cls) else hints_of(self._attributes["__init__"]))
        return {
            each.name: (hints.get(each.name, Any), each.default is each.empty)
            for each in parameters
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        }

    def fields(self, instance: object) -> dict[str, Any]:
        """Every field that the instance has now, the declared ones first."""
        found = {name: value for name in self.hints if (value := self.get(instance, name)) is not MISSING}
        own = self._own_dict(instance) or {}
        found.update((name, value) for name, value in own.items() if _is_public(name) and name not in found)
        return found

    def get(self, instance: object, name: str) -> Any:
        """One field, or `MISSING`."""
        if slot := self._slots.get(name):
            try:
                return slot.__get__(instance)
            except AttributeError:
                return MISSING
        own = self._own_dict(instance)
        if own and name in own and _is_public(name):
            return own[name]
        default = self._attributes.get(name, MISSING)
        return default if name in self.hints and not _is_descriptor(default) else MISSING

    def set(self, instance: Any, name: str, value: object) -> None:
        """Write a field that `get` finds and that is not frozen."""
        own = self._own_dict(instance)
        if own is not None and name not in self._slots:
            own[name] = value
        elif type(self._attributes["__setattr__"]) is WrapperDescriptorType:
            setattr(instance, name, value)  # A Struct has bookkeeping of its own to do.
        else:
            self._slots[name].__set__(instance, value)

    def is_direct(self, name: str) -> bool:
        """Whether `instance.name` gives what `get` does, or raises, with no Python code run."""
        attributes = self._attributes
        if not self._has_native_lookup():
            return False
        if name not in attributes:
            return _is_public(name)
        return name in self._slots or (name in self.hints and not _is_descriptor(attributes[name]))

    def is_native(self, name: str) -> bool:
        """Whether an extension type provides the attribute, and no subclass has come between."""
        kind = type(self._attributes.get(name))
        return kind in (GetSetDescriptorType, MemberDescriptorType) and self._has_native_lookup()

    def is_frozen(self, name: str) -> bool:
        """Whether the class forbids assigning the field."""
        # attrs can also freeze a single field.
        setters = [each.on_setattr for each in self._attributes.get("__attrs_attrs__", ()) if each.name == name]
        return is_frozen(self.cls) or any(getattr(setter, "__name__", "") == "frozen" for setter in setters)

    def _can_be_field(self, name: str) -> bool:
        return _is_public(name) and type(self._attributes.get(name)) is not property

    def _has_native_lookup(self) -> bool:
        is_native = type(self._attributes["__getattribute__"]) is WrapperDescriptorType
        return is_native and "__getattr__" not in self._attributes

    def _own_dict(self, instance: object) -> dict[str, Any] | None:
        descriptor = self._attributes.get("__dict__")
        if type(descriptor) in (GetSetDescriptorType, MemberDescriptorType):
            return typing.cast("dict[str, Any]", typing.cast("Any", descriptor).__get__(instance))
        return None


class _TupleRecord(Record):
    """A named tuple, whose fields are its items."""

    def get(self, instance: Any, name: str) -> Any:
        if name not in self.hints:
            return MISSING
        return tuple.__getitem__(instance, self._attributes["_fields"].index(name))


class _PackedRecord(Record):
    """A packed component. The fields of a live view are properties, but the world's own and not the game's."""

    def get(self, instance: object, name: str) -> Any:
        try:
            return object.__getattribute__(instance, name) if name in self.hints else MISSING
        except (tecs.TecsError, AttributeError):  # The view has outlived its entity.
            return MISSING

    def set(self, instance: Any, name: str, value: object) -> None:
        setattr(instance, name, value)

    def _can_be_field(self, name: str) -> bool:
        return _is_public(name)


def _make_record(cls: type) -> Record:
    if issubclass(cls, tecs.Packed):
        return _PackedRecord(cls)
    return _TupleRecord(cls) if issubclass(cls, tuple) else Record(cls)


record_of: Callable[[type], Record] = lru_cache(maxsize=1024)(_make_record)
