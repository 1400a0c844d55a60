"""The kinds of value, and the models of all but records.

A container is read through the methods of its built-in base class, so a subclass's overrides never run.
"""

import enum
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType, NoneType
from typing import Any, Final, NamedTuple

import numpy as np

PLAIN_TYPES: Final = frozenset({NoneType, bool, int, float, str})


class _Missing:
    """What stands where there is no such field, item or component."""


MISSING: Final = _Missing()


class Untyped:
    """The hint of a field that has no annotation, whose present value must tell its type."""


class Kind(enum.Enum):
    SCALAR = enum.auto()
    NUMBER = enum.auto()
    """A number that no float can stand for: a `Decimal` or a `Fraction`."""
    ENUM = enum.auto()
    SEQUENCE = enum.auto()
    ARRAY = enum.auto()
    SET = enum.auto()
    MAPPING = enum.auto()
    RECORD = enum.auto()
    CODED = enum.auto()
    """It has a codec, and stands for its encoded form."""
    OPAQUE = enum.auto()
    """It is named but not entered: a function, a lock, a `Surface`, the world."""


class Copying(enum.Enum):
    """What a checkpoint does with a value. The first five keep it by reference."""

    CONSTANT = enum.auto()
    """It does not change, or is not the game's state."""
    ASSET = enum.auto()
    REFERENCE = enum.auto()
    """It may change, and no restore undoes that."""
    POINTER = enum.auto()
    """It points into memory that its holder owns, so a copy of the holder's attributes would be half a copy."""
    PUT_BACK = enum.auto()
    """A library has it registered, so a restore writes its fields back into it."""
    ATTRIBUTES = enum.auto()
    NATIVE = enum.auto()
    """Its native part is copied as its entry in the table of known types says, and then its attributes."""
    CONTAINER = enum.auto()
    IMMUTABLE = enum.auto()
    """A tuple or frozenset, whose items may change."""
    ARRAY = enum.auto()
    CALLBACK = enum.auto()
    """A bound method or a `partial`, which follows its objects."""
    WEAK = enum.auto()
    REDUCE = enum.auto()
    """It has its own `__reduce_ex__`, `__reduce__`, `__getstate__` or `__setstate__`."""
    DEEPCOPY = enum.auto()
    CODEC = enum.auto()


BY_REFERENCE: Final = frozenset(list(Copying)[:5])


class Codec(NamedTuple):
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]
    fields: Mapping[str, type] = MappingProxyType({})
    """If not empty, the encoded form is a dict of just these attributes, so they can be read directly."""


class Model:
    """How the instances of one class are made up. By itself it is the model of a value with no parts."""

    base: Any = None
    """The built-in class that a container derives from."""
    codec: Codec | None = None
    noted: Mapping[int, Any] = MappingProxyType({})
    """In a checkpoint's scratch world: by id, what instances that it keeps by reference held at the time."""
    measure: Callable[[Any], int] | None = None
    hints: Mapping[str, Any] = MappingProxyType({})
    """The fields that every instance is expected to have, with their annotations."""
    positions: tuple[str, ...] = ()
    """The fields that a list may stand for, as `[1, 2]` does for a vector or a named tuple."""
    float32_fields: frozenset[str] = frozenset()
    """Fields that direct access gives with the noise of a widened C float, and `get` gives without."""
    is_closed = True
    """Whether an instance has no fields but those in `hints`."""

    def __init__(self, cls: type, kind: Kind, copying: Copying) -> None:
        self.cls = cls
        self.kind = kind
        self.copying = copying

    @property
    def is_copied(self) -> bool:
        """Whether a checkpoint holds a copy of an instance, and not the instance."""
        return self.copying not in BY_REFERENCE

    @property
    def is_pointer(self) -> bool:
        return self.copying is Copying.POINTER

    @property
    def annotations(self) -> Mapping[str, Any]:
        """Like `hints`, with the extras of `Annotated` kept."""
        return self.hints

    @property
    def arguments(self) -> Mapping[str, tuple[Any, bool]]:
        """What `make` needs or passes to the constructor: each name's hint, and whether it is required."""
        return {}

    def size(self, value: Any) -> int:
        """The bytes in an asset's or array's buffer, or 0."""
        try:
            return self.measure(value) if self.measure else 0
        except Exception:  # Its library has freed it, as pygame does with a display that is closed.
            return 0

    def plain(self, value: Any) -> Any:
        """The value of a standard type that stands for a scalar, a number or an enum member."""
        return value

    def encode(self, value: Any) -> Any:
        """The form that stands for a coded value. It raises what the codec raises."""
        return value

    def length(self, value: Any) -> int:
        return 0

    def items(self, value: Any) -> Iterator[Any]:
        """What a container holds. For a mapping that is its values."""
        return iter(())

    def keys(self, value: Any) -> Iterator[Any]:
        return iter(())

    def pairs(self, value: Any) -> Iterator[tuple[Any, Any]]:
        """A mapping's keys, each with its value."""
        return iter(())

    def fields(self, value: Any) -> dict[str, Any]:
        """Every field that a record has now, the declared ones first."""
        return {}

    def get(self, value: Any, step: Any) -> Any:
        """One field or item, or `MISSING`."""
        return MISSING

    def set(self, value: Any, step: Any, part: Any) -> Any:
        """Write a part that `get` finds. Returns the holder, which for a tuple is a new one."""
        raise TypeError(f"a {self.cls.__name__} has no parts to set")

    def make(self, fields: dict[str, Any], like: Any = MISSING) -> Any:
        """A new record. `like` is the value that it will replace. It raises what the constructor raises."""
        raise TypeError(f"a {self.cls.__name__} has no fields")

    def is_direct(self, name: str) -> bool:
        """Whether `instance.name` gives what `get` does, or raises, with no Python code run."""
        return False

    def is_frozen(self, name: str) -> bool:
        """Whether the class forbids assigning the field."""
        return False

    def is_computed(self, name: str) -> bool:
        """Whether each reading of the field may give a new object, though nothing has changed."""
        return False


class Scalar(Model):
    def plain(self, value: Any) -> Any:
        return plain(value)


def plain(value: Any) -> Any:
    cls = type(value)
    if cls in PLAIN_TYPES:
        return value
    if issubclass(cls, enum.Enum):
        return plain(value._value_ if value._name_ is None else value._name_)
    if issubclass(cls, str):
        return str.__str__(value)
    if issubclass(cls, int):
        return int.__index__(value)
    if issubclass(cls, float):
        return float.__float__(value)
    if issubclass(cls, np.floating):
        return float(np.format_float_scientific(value))  # A float32 that was given 0.99 is 0.99.
    if issubclass(cls, Decimal):
        return Decimal(value)
    if Fraction in cls.__mro__:
        return Fraction(*Fraction.as_integer_ratio(value))
    return value.item()


class Coded(Model):
    codec: Codec

    def __init__(self, cls: type, codec: Codec, copying: Copying, noted: Mapping[int, Any]) -> None:
        super().__init__(cls, Kind.CODED, copying)
        self.codec = codec
        self.noted = noted

    def encode(self, value: Any) -> Any:
        return self.noted[id(value)] if id(value) in self.noted else self.codec.encode(value)


_iterator: Callable[[Any], Iterator[Any]] = iter


class Collection(Model):
    """A set, and what sequences and mappings have in common with one."""

    def __init__(self, cls: type, kind: Kind, copying: Copying, base: type) -> None:
        super().__init__(cls, kind, copying)
        self.base = base

    def length(self, value: Any) -> int:
        return int(self.base.__len__(value))

    def items(self, value: Any) -> Iterator[Any]:
        return _iterator(self.base.__iter__(value))


class Sequence(Collection):
    def get(self, value: Any, step: Any) -> Any:
        try:
            return self.base.__getitem__(value, step) if isinstance(step, int) else MISSING
        except (IndexError, OverflowError):
            return MISSING

    def set(self, value: Any, step: Any, part: Any) -> Any:
        if self.base is tuple:
            return with_item(value, step, part)
        self.base.__setitem__(value, step, part)
        return value


def with_item(value: tuple[Any, ...], index: int, item: Any) -> tuple[Any, ...]:
    items = list(tuple.__iter__(value))
    items[index] = item
    return tuple.__new__(type(value), items)


class TypedArray(Sequence):
    """An `array.array`, whose C floats are read as NumPy's so that they keep their short form."""

    def items(self, value: Any) -> Iterator[Any]:
        return map(np.float32, super().items(value)) if value.typecode == "f" else super().items(value)

    def get(self, value: Any, step: Any) -> Any:
        item = super().get(value, step)
        return np.float32(item) if value.typecode == "f" and item is not MISSING else item


class Array(Sequence):
    def items(self, value: Any) -> Iterator[Any]:
        return iter(np.asarray(value))

    def get(self, value: Any, step: Any) -> Any:
        return super().get(np.asarray(value), step)

    def set(self, value: Any, step: Any, part: Any) -> Any:
        if value.ndim > 1 and np.shape(part) != value.shape[1:]:
            raise ValueError(f"its shape is {value.shape[1:]}")
        return super().set(value, step, part)


class Structured(Model):
    """An element of a NumPy array with named fields, such as a roguelike's tile. It is a window on the array."""

    is_closed = False

    def fields(self, value: Any) -> dict[str, Any]:
        return {name: value[name] for name in value.dtype.names or ()}

    def get(self, value: Any, step: Any) -> Any:
        return value[step] if step in (value.dtype.names or ()) else MISSING

    def set(self, value: Any, step: Any, part: Any) -> Any:
        value[step] = part
        return value

    def is_computed(self, name: str) -> bool:
        return True


class Dictionary(Collection):
    def items(self, value: Any) -> Iterator[Any]:
        return _iterator(self.base.values(value))

    def keys(self, value: Any) -> Iterator[Any]:
        return _iterator(self.base.keys(value))

    def pairs(self, value: Any) -> Iterator[tuple[Any, Any]]:
        return _iterator(self.base.items(value))

    def get(self, value: Any, step: Any) -> Any:
        try:
            return self.base.get(value, step, MISSING)
        except TypeError:  # Nothing can refer to it weakly, so it is no key of a weak dict.
            return MISSING

    def set(self, value: Any, step: Any, part: Any) -> Any:
        self.base.__setitem__(value, step, part)
        return value
