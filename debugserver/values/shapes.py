"""What a value is made of. The value walk, filters and edits all look through this, so they agree.

A value's *shape* follows from its class alone. Containers are read through the methods of their built-in
base class, so a subclass's overrides never run. The only game code called is a codec's `encode`.
"""

import array
import enum
import re
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from itertools import islice
from types import ModuleType, NoneType, SimpleNamespace
from typing import Any

import numpy as np

import tecs
from debugserver.protocol.paths import Step
from debugserver.values.foreign import MAX_LENGTH, describe
from debugserver.values.records import MISSING, declares_fields, record_of
from tecs.introspect import Codec, PackedColumn, View

PLAIN_TYPES = frozenset({NoneType, bool, int, float, str})
MAX_ITEMS = 1_000
"""How much of one container is shown."""
LARGEST_EXACT_INT = 2**53
"""Beyond this, floats and so most JSON readers skip some whole numbers."""

_SCALARS = (NoneType, int, float, str, enum.Enum, np.bool_, np.integer, np.floating)
_SEQUENCES = (list, tuple, deque, array.array, np.ndarray)
_SETS = (set, frozenset)
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_LONGEST_TUPLE_KEY = 16
_MOST_CHAINED_CODECS = 8


class Shape(enum.Enum):
    SCALAR = enum.auto()
    SEQUENCE = enum.auto()
    SET = enum.auto()
    MAPPING = enum.auto()
    RECORD = enum.auto()
    CODED = enum.auto()
    """It has a codec, and stands for its encoded form."""
    FOREIGN = enum.auto()
    """It is named but not entered: a function, a lock, a `Surface`, the world."""


class Shapes:
    """Looks into the values of one world."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._shapes: dict[type, Shape] = dict.fromkeys(PLAIN_TYPES, Shape.SCALAR)

    def codec(self, cls: type) -> Codec | None:
        """A packed component is its arrays, whatever is registered."""
        return None if issubclass(cls, tecs.Packed) else self.view.codec(cls)

    def of(self, cls: type) -> Shape:
        shape = self._shapes.get(cls)
        if shape is None:
            shape = self._shapes[cls] = Shape.CODED if self.codec(cls) else _shape_without_codec(cls)
        return shape

    def open(self, value: Any) -> tuple[Shape, Any]:
        """A value's shape, and what stands for it: a built-in scalar, an encoded form, or itself.

        The shape is never `CODED`. This raises what a codec raises.
        """
        for _ in range(_MOST_CHAINED_CODECS):
            cls = type(value)
            shape = self.of(cls)
            if shape is Shape.SCALAR:
                return shape, scalar(value)
            if shape is Shape.CODED and (codec := self.codec(cls)):
                value = codec.encode(value)
            elif cls is np.ndarray and value.ndim == 0:
                value = value.item()
            else:
                return shape, value
        return Shape.FOREIGN, value

    def child(self, value: object, step: Step) -> Any:
        """The field or item that one step leads to, or `MISSING`."""
        return self.getter(type(value), step)(value)

    def getter(self, cls: type, step: Step) -> Callable[[Any], Any]:
        """The function that takes one step from any instance of a class."""
        shape = self.of(cls)
        if isinstance(step, str) and self.is_direct(cls, step):
            return lambda value: getattr(value, step, MISSING)
        if shape is Shape.RECORD and isinstance(step, str):
            get = record_of(cls).get
            return lambda value: get(value, step)
        if shape is Shape.MAPPING:
            return lambda value: dict.get(value, find_key(value, step), MISSING)
        if shape is Shape.SEQUENCE and isinstance(step, int):
            return lambda value: _item(value, step)
        if (codec := self.codec(cls)) and (not codec.fields or step in codec.fields):
            return lambda value: self._encoded_child(value, step)
        return lambda value: MISSING

    def is_direct(self, cls: type, step: Step) -> bool:
        """Whether plain attribute access takes the step, with no Python code run."""
        if not isinstance(step, str):
            return False
        if codec := self.codec(cls):
            return step in codec.fields and record_of(cls).is_native(step)
        return self.of(cls) is Shape.RECORD and record_of(cls).is_direct(step)

    def members(self, value: object) -> dict[str, Any]:
        """A value's fields by name. A dict's keys are data, so only an encoded form's count as fields."""
        try:
            shape, opened = self.open(value)
        except Exception:
            return {}
        if shape is Shape.RECORD:
            return record_of(type(opened)).fields(opened)
        return entries(opened) if shape is Shape.MAPPING and opened is not value else {}

    def _encoded_child(self, value: object, step: Step) -> Any:
        try:
            shape, encoded = self.open(value)
        except Exception:
            return MISSING
        return MISSING if shape is Shape.FOREIGN else self.child(encoded, step)


def _shape_without_codec(cls: type) -> Shape:
    if issubclass(cls, _SCALARS) and not issubclass(cls, np.timedelta64):
        return Shape.SCALAR
    if declares_fields(cls):
        return Shape.RECORD
    for bases, shape in ((_SEQUENCES, Shape.SEQUENCE), (_SETS, Shape.SET), (dict, Shape.MAPPING)):
        if issubclass(cls, bases):
            return shape
    return Shape.RECORD if cls in (SimpleNamespace, PackedColumn) or _is_game_class(cls) else Shape.FOREIGN


def _is_game_class(cls: type) -> bool:
    """Whether instances are data. The insides of a thread, a logger or the world are not the game's."""
    package = str(cls.__module__).partition(".")[0]
    if package in sys.stdlib_module_names or package in ("tecs", "debugserver"):
        return False
    is_python = "__slots__" in vars(cls) or cls.__dictoffset__ != 0
    return is_python and not issubclass(cls, type | ModuleType | tecs.World)


def scalar(value: Any) -> Any:
    """The built-in value that stands for a scalar. An enum member stands as its name."""
    cls = type(value)
    if cls in PLAIN_TYPES:
        return value
    if issubclass(cls, enum.Enum):
        return scalar(value._value_ if value._name_ is None else value._name_)
    if issubclass(cls, str):
        return str.__str__(value)
    if issubclass(cls, int):
        return int.__index__(value)
    if issubclass(cls, float):
        return float.__float__(value)
    return float(value) if issubclass(cls, np.floating) else value.item()


def base_of(container: object) -> Any:
    """The built-in class whose methods read a container."""
    return next(base for base in (*_SEQUENCES, *_SETS, OrderedDict, dict) if issubclass(type(container), base))


def length(container: object) -> int:
    return int(base_of(container).__len__(container))


def items(container: Any, limit: int | None = None) -> list[Any]:
    """The first items of a sequence or set. A small set of strings or of numbers is sorted."""
    base = base_of(container)
    if base is np.ndarray:
        head = np.asarray(container)[:limit]
        return list(head.tolist() if head.ndim == 1 else head)
    if base in _SETS and length(container) <= MAX_ITEMS:
        found = list(base.__iter__(container))
        kinds = set(map(type, found))
        return (sorted(found) if kinds == {str} or kinds <= {int, float} else found)[:limit]
    return list(islice(base.__iter__(container), limit))


def entries(mapping: object, limit: int | None = None) -> dict[str, Any]:
    """The first entries of a dict, each under the text that shows its key."""
    return {text: value for text, _, value in _named(islice(base_of(mapping).items(mapping), limit))}


def find_key(mapping: Any, step: Step) -> Any:
    """The key of a dict that a step names, either as itself or as it is shown; or `MISSING`."""
    if dict.__contains__(mapping, step):
        return step
    return shown_keys(mapping).get(step, MISSING) if isinstance(step, str) else MISSING


def shown_keys(mapping: Any) -> dict[str, Any]:
    """Those of a dict's first keys that are shown as other text than themselves, by that text."""
    pairs = list(islice(base_of(mapping).items(mapping), MAX_ITEMS))
    if all(type(key) is str and key.isidentifier() for key, _ in pairs):
        return {}
    return {text: key for text, key, _ in _named(pairs) if text is not key}


def _named(pairs: Iterable[tuple[Any, Any]]) -> Iterable[tuple[str, Any, Any]]:
    """Give each key a text of its own, so that the keys 1 and "1" both show."""
    pairs = list(pairs)
    strings = {key for key, _ in pairs if type(key) is str and _is_shown_as_is(key)}
    repeats: dict[str, int] = {}
    for key, value in pairs:
        if type(key) is str and key in strings:
            yield key, key, value
            continue
        text = _key_text(key)
        repeats[text] = count = repeats.get(text, text in strings) + 1
        yield (text if count == 1 else f"{text} #{count}"), key, value


def _is_shown_as_is(key: str) -> bool:
    """A key that starts with `$` would pass for a tag, and JSON cannot carry a lone surrogate."""
    return len(key) <= MAX_LENGTH and not key.startswith("$") and not _SURROGATE.search(key)


def _key_text(key: Any, nested: bool = False) -> str:
    cls = type(key)
    if issubclass(cls, tuple) and not nested and length(key) <= _LONGEST_TUPLE_KEY:
        return f"({', '.join(_key_text(item, nested=True) for item in items(key))})"
    if _shape_without_codec(cls) is not Shape.SCALAR:
        return describe(key)
    plain = scalar(key)
    return plain if type(plain) is str and not nested and _is_shown_as_is(plain) else describe(plain)


def _item(sequence: Any, index: int) -> Any:
    base = base_of(sequence)
    try:
        return np.asarray(sequence)[index] if base is np.ndarray else base.__getitem__(sequence, index)
    except (IndexError, OverflowError):
        return MISSING
