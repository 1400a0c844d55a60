"""The models of *records*: objects with named fields.

An object's fields are its slots, its `__dict__` and what its class declares, but no name that starts with `_`.
A property is a field only if the table of known types, or the game, has named it as safe to read.
"""

import inspect
import typing
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import GetSetDescriptorType, MemberDescriptorType, WrapperDescriptorType
from typing import Any

import numpy as np

from tecs.components import Tag
from tecs.errors import TecsError
from tecs.fields import annotation_of, annotations_of, fields_of, is_frozen
from tecs.packed import packed_fields
from tecs.values.attributes import attributes_of, class_attribute, key_name, set_attributes
from tecs.values.known import known, known_base, package_of
from tecs.values.model import MISSING, Codec, Copying, Kind, Model, Untyped, plain, with_item

_NATIVE_DESCRIPTORS = (GetSetDescriptorType, MemberDescriptorType)


def declares_fields(cls: type) -> bool:
    """Whether the class is of a family that lists its fields, such as a dataclass."""
    return fields_of(cls) is not None or issubclass(cls, Tag)


def hints_of(owner: Any, extras: bool = True) -> dict[str, Any]:
    """The annotations of a class or function. One that names something out of reach is `Untyped`, or left out.

    `extras` keeps `Annotated`.
    """
    try:
        hints = (
            annotations_of(owner, extras)
            if isinstance(owner, type)
            else typing.get_type_hints(owner, None, None, extras)
        )
    except Exception:
        return {}
    return {name: _resolved(hint) for name, hint in hints.items() if typing.get_origin(hint) is not typing.ClassVar}


def _resolved(hint: Any) -> Any:
    return Untyped if isinstance(hint, str) else hint


def _is_descriptor(attribute: object) -> bool:
    return class_attribute(type(attribute), "__get__") is not MISSING


class Record(Model):
    def __init__(self, cls: type, copying: Copying, safe: Iterable[str], noted: Mapping[int, Any]) -> None:
        """`safe` names the game's properties to read. `noted` has some instances' fields as they once were, by id."""
        super().__init__(cls, Kind.RECORD, copying)
        self.noted = noted
        self._attributes = attributes = {
            name: each for base in reversed(cls.__mro__) for name, each in vars(base).items()
        }
        entry = known(cls)
        self._hidden = frozenset(entry.hidden.split())
        self._slots = {
            name: slot for name, slot in attributes.items() if type(slot) is MemberDescriptorType and self._shows(name)
        }
        names = [*filter(self._is_the_librarys, f"{entry.fields} {entry.read_only}".split()), *safe]
        self._readers: dict[str, Callable[[Any], Any]] = {name: _reader(cls, name, attributes[name]) for name in names}
        self._readers |= entry.derived
        settable = {name for name in (*entry.fields.split(), *safe) if _has_setter(attributes.get(name))}
        self._read_only = self._readers.keys() - settable
        declared = fields_of(cls)
        hints = dict.fromkeys(self._readers, entry.number or Untyped)
        hints |= (
            hints_of(cls, extras=False)
            if declared is None
            else {field.name: _resolved(field.type) for field in declared}
        )
        hints |= {name: Untyped for name in self._slots if name not in hints}
        self.hints = {name: hint for name, hint in hints.items() if name in self._readers or self._is_stored(name)}
        self.is_closed = declares_fields(cls)

    @cached_property
    def annotations(self) -> Mapping[str, Any]:
        written = {name: _resolved(annotation_of(self.cls, name, extras=True)) for name in self.hints}
        return {name: self.hints[name] if hint is Any else hint for name, hint in written.items()}

    @cached_property
    def arguments(self) -> Mapping[str, tuple[Any, bool]]:
        try:
            parameters = inspect.signature(self.cls).parameters.values()
        except ValueError:  # A native constructor may have no signature.
            return {}
        hints = {**self.annotations, **({} if declares_fields(self.cls) else hints_of(self._attributes["__init__"]))}
        return {
            each.name: (hints.get(each.name, Any), each.default is each.empty)
            for each in parameters
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        }

    def fields(self, value: Any) -> dict[str, Any]:
        if self.noted and id(value) in self.noted:
            return dict(self.noted[id(value)])
        found = {name: part for name in self.hints if (part := self.get(value, name)) is not MISSING}
        own = self._own_dict(value) or {}
        found.update((name, part) for name, part in own.items() if name not in found and self._shows(name))
        return found

    def get(self, value: Any, step: Any) -> Any:
        if self.noted and id(value) in self.noted:
            return self.noted[id(value)].get(step, MISSING)
        if read := self._readers.get(step):
            try:
                return read(value)
            except Exception:  # The object is half made, or has been deleted from its library.
                return MISSING
        if slot := self._slots.get(step):
            try:
                return slot.__get__(value)
            except AttributeError:
                return MISSING
        own = self._own_dict(value)
        if own and step in own and self._shows(step):
            return own[step]
        default = self._attributes.get(step, MISSING)
        return default if step in self.hints and not _is_descriptor(default) else MISSING

    def set(self, value: Any, step: Any, part: Any) -> Any:
        own = self._own_dict(value)
        if step in self._read_only:
            raise AttributeError(f"{step} can only be read")
        if step in self._readers:
            self._attributes[step].__set__(value, part)
        elif own is not None and step not in self._slots:
            own[step] = part
        elif type(self._attributes["__setattr__"]) is WrapperDescriptorType and not is_frozen(self.cls):
            setattr(value, step, part)  # A Struct has bookkeeping of its own to do.
        else:
            self._slots[step].__set__(value, part)
        return value

    def make(self, fields: dict[str, Any], like: Any = MISSING) -> Any:
        made = self.cls(**{name: part for name, part in fields.items() if name in self.arguments})
        for name in fields.keys() - self.arguments.keys():
            made = self.set(made, name, fields[name])
        return made

    def is_direct(self, name: str) -> bool:
        if not self._has_native_lookup() or name in self._readers or self.noted:
            return False
        if name not in self._attributes:
            return self._shows(name)
        return name in self._slots or (name in self.hints and not _is_descriptor(self._attributes[name]))

    def is_frozen(self, name: str) -> bool:
        # attrs can also freeze a single field.
        setters = [each.on_setattr for each in self._attributes.get("__attrs_attrs__", ()) if each.name == name]
        frozen_alone = name in self._read_only or any(getattr(each, "__name__", "") == "frozen" for each in setters)
        return frozen_alone or is_frozen(self.cls)

    def is_computed(self, name: str) -> bool:
        return name in self._readers

    def _shows(self, name: object) -> bool:
        return type(name) is str and not name.startswith("_") and name not in self._hidden

    def _is_stored(self, name: str) -> bool:
        return self._shows(name) and type(self._attributes.get(name)) is not property

    def _is_the_librarys(self, name: str) -> bool:
        """Whether a known type has this property, and the game's subclass has not put its own in its place."""
        owner = next((base for base in self.cls.__mro__ if name in vars(base)), None)
        is_theirs = owner is not None and package_of(owner) == package_of(known_base(self.cls))
        return is_theirs and _is_descriptor(self._attributes[name])

    def _has_native_lookup(self) -> bool:
        is_native = type(self._attributes["__getattribute__"]) is WrapperDescriptorType
        return is_native and "__getattr__" not in self._attributes

    def _own_dict(self, value: object) -> dict[str, Any] | None:
        descriptor: Any = self._attributes.get("__dict__")
        own: dict[str, Any] | None = descriptor.__get__(value) if type(descriptor) in _NATIVE_DESCRIPTORS else None
        return own


def _reader(cls: type, name: str, attribute: Any) -> Callable[[Any], Any]:
    if isinstance(attribute, cached_property):  # Reading it the usual way would fill the cache.
        return lambda value: vars(value)[name] if name in vars(value) else attribute.func(value)
    return (lambda value: attribute.__get__(value, cls)) if _is_descriptor(attribute) else (lambda value: attribute)


def _shortened(read: Callable[[Any], float]) -> Callable[[Any], Any]:
    return lambda value: plain(np.float32(read(value)))


def _has_setter(attribute: Any) -> bool:
    return attribute.fset is not None if isinstance(attribute, property) else hasattr(type(attribute), "__set__")


class TupleRecord(Record):
    """A named tuple, whose fields are its items."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.positions = self._attributes["_fields"]

    def get(self, value: Any, step: Any) -> Any:
        if step in self.positions:
            return tuple.__getitem__(value, self.positions.index(step))
        return super().get(value, step)

    def set(self, value: Any, step: Any, part: Any) -> Any:
        return with_item(value, self.positions.index(step), part)


class PackedRecord(Record):
    """A packed component. The fields of a live view are properties, but the world's own and not the game's."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._narrow = {each.name: each.dtype.type for each in packed_fields(self.cls) if each.dtype.char in "ef"}
        self.float32_fields = frozenset(self._narrow)

    def get(self, value: Any, step: Any) -> Any:
        if step in self._readers:
            return super().get(value, step)
        try:
            part = object.__getattribute__(value, step) if step in self.hints else MISSING
        except (TecsError, AttributeError):  # The view has outlived its entity.
            return MISSING
        return plain(self._narrow[step](part)) if step in self._narrow and type(part) is float else part

    def set(self, value: Any, step: Any, part: Any) -> Any:
        setattr(value, step, part)
        return value

    def is_direct(self, name: str) -> bool:
        return name not in self._narrow and super().is_direct(name)

    def _is_stored(self, name: str) -> bool:
        return self._shows(name)


class Vector(Record):
    """A few native numbers, such as pygame's vectors, rects and colours. A subclass may add attributes."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._base, self._entry = known_base(self.cls), known(self.cls)
        self.positions = tuple(self._entry.fields.split())
        self._numbers = {name: vars(self._base)[name] for name in self.positions}
        self._readers |= {name: descriptor.__get__ for name, descriptor in self._numbers.items()}
        self._aliases = {name: vars(self._base)[name] for name in self._entry.aliases.split()}
        if self._entry.is_float32:
            self.float32_fields = frozenset(self.positions)
            self._readers |= {name: _shortened(self._readers[name]) for name in self.positions}
        self._slots = {name: slot for name, slot in self._slots.items() if slot.__objclass__ is not self._base}
        numbers: dict[str, Any] = dict.fromkeys(self.positions, self._entry.number)
        self.hints = numbers | {
            name: hint
            for name, hint in self.hints.items()
            if name not in numbers and (name in self._readers or not hasattr(self._base, name))
        }
        self.is_closed = not self.cls.__dictoffset__
        if self.cls is self._base:
            self.codec = Codec(self.fields, self.make, numbers)

    @property
    def arguments(self) -> Mapping[str, tuple[Any, bool]]:
        return dict.fromkeys(self.positions, (self._entry.number, True))

    def get(self, value: Any, step: Any) -> Any:
        if (alias := self._aliases.get(step)) is None:
            return super().get(value, step)
        return (_shortened(alias.__get__) if self._entry.is_float32 else alias.__get__)(value)

    def set(self, value: Any, step: Any, part: Any) -> Any:
        if step in self._aliases:
            raise AttributeError(f"{step} can only be read. Set {', '.join(self.positions)}")
        if step not in self._numbers:
            return super().set(value, step, part)
        # It is tried on another, since a C int may wrap around silently.
        descriptor, trial = self._numbers[step], self._base(0, 0, 0, 0) if self._entry.number is int else None
        if trial is not None:
            descriptor.__set__(trial, part)
            if descriptor.__get__(trial) != part:
                raise OverflowError("the number is out of its range")
        descriptor.__set__(value, part)
        return value

    def make(self, fields: dict[str, Any], like: Any = MISSING) -> Any:
        made = self._base.__new__(self.cls)
        self._base.__init__(made, *[fields[name] for name in self.positions])
        if type(like) is self.cls:
            set_attributes(made, attributes_of(like).items())
        for name in fields.keys() - self.positions:
            self.set(made, name, fields[name])
        return made

    def is_computed(self, name: str) -> bool:
        return name in self._aliases or super().is_computed(name)

    def is_direct(self, name: str) -> bool:
        if name in self._numbers:
            return self._attributes[name] is self._numbers[name] and self._has_native_lookup()
        return name in self._slots and super().is_direct(name)  # Any other name might be a swizzle, such as `xy`.

    def saving_codec(self) -> Codec:
        """A subclass takes its attributes along."""

        def encode(value: Any) -> Any:
            attributes = {key_name(key): part for key, part in attributes_of(value).items()}
            return {name: self.get(value, name) for name in self.positions}, attributes

        def decode(data: Any) -> Any:
            value = self.make({name: data[0][name] for name in self.positions})
            for name, part in data[1].items():
                self._base.__setattr__(value, name, part)
            return value

        return self.codec or Codec(encode, decode)
