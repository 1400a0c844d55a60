"""Which model a class has. That depends on the world, since a game registers codecs and safe properties."""

import array
import enum
import sys
import weakref
from collections import ChainMap, OrderedDict, UserDict, UserList, defaultdict, deque
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from types import ModuleType, NoneType, SimpleNamespace
from typing import Any, Self

import numpy as np

from tecs.errors import ArgumentError, check_function, suggest
from tecs.fields import per_class
from tecs.packed import Packed
from tecs.storage.views import PackedColumn
from tecs.values import model
from tecs.values.attributes import class_attribute, has_finalizer, is_plain_class
from tecs.values.known import known, known_base, package_of
from tecs.values.model import MISSING, Codec, Copying, Kind, Model
from tecs.values.records import PackedRecord, Record, TupleRecord, Vector, declares_fields

_SCALARS: dict[type, Kind] = {
    enum.Enum: Kind.ENUM,
    np.timedelta64: Kind.OPAQUE,
    **dict.fromkeys((NoneType, int, float, str, np.bool_, np.integer, np.floating), Kind.SCALAR),
    **dict.fromkeys((Decimal, Fraction), Kind.NUMBER),
}
_MAPPINGS = (OrderedDict, defaultdict, dict, weakref.WeakKeyDictionary, weakref.WeakValueDictionary)
_CONTAINERS: dict[type, tuple[type[model.Collection], Kind]] = {
    **dict.fromkeys((list, tuple, deque), (model.Sequence, Kind.SEQUENCE)),
    array.array: (model.TypedArray, Kind.SEQUENCE),
    np.ndarray: (model.Array, Kind.ARRAY),
    **dict.fromkeys((set, frozenset, weakref.WeakSet), (model.Collection, Kind.SET)),
    **dict.fromkeys(_MAPPINGS, (model.Dictionary, Kind.MAPPING)),
}
_STANDARD_RECORDS = (SimpleNamespace, UserDict, UserList, ChainMap, PackedColumn)
# Their Python classes wrap threads, locks, sockets and the graphics card's buffers, so a copy would be a broken twin.
_UNCOPYABLE_PACKAGES = {"asyncio", "concurrent", "multiprocessing", "threading", "weakref", "arcade", "pyglet"}
_COPY_HOOKS = ("__reduce_ex__", "__reduce__", "__getstate__", "__setstate__")
# These hooks are written by dataclasses and attrs, and do what copying the attributes does.
_GENERATED_HOOKS = frozenset({"_dataclass_getstate", "_dataclass_setstate", "slots_getstate", "slots_setstate"})
_MOST_CHAINED_CODECS = 8
_MOST_CACHED = 10_000
_UNREADABLE = Model(object, Kind.OPAQUE, Copying.REFERENCE)


class Models:
    """The models of one world's classes. One is good until the game next registers something."""

    def __init__(self) -> None:
        self._codecs: dict[type, Codec] = {}
        self._saving_codecs: dict[type, Codec] = {}
        self._properties: dict[type, tuple[str, ...]] = {}
        self._noted: Mapping[type, Mapping[int, Any]] = {}
        self._origins: Callable[[], list[tuple[Any, Any]]] | None = None
        self._models: dict[type, Model] = {}
        self.coded_types: dict[str, type] = {}
        """The classes with a codec, by their own names."""
        self.hosts: tuple[type, ...] = ()
        """The classes given to `keep_holders_of`."""

    def of(self, cls: type) -> Model:
        try:
            return self._models[cls]
        except KeyError:
            if len(self._models) > _MOST_CACHED:  # A game that keeps making classes must not keep them all.
                self._models.clear()
            found = self._models[cls] = self._classify(cls)
            found.measure = known(cls).size
            return found

    def open(self, value: Any) -> tuple[Model, Any]:
        """What stands for a value, with its model: a built-in scalar, an encoded form, or itself.

        The kind is never `CODED`. This raises what a codec raises.
        """
        for _ in range(_MOST_CHAINED_CODECS):
            found = self.of(type(value))
            kind = found.kind
            if kind is Kind.SCALAR or kind is Kind.ENUM:
                return found, found.plain(value)
            if kind is Kind.CODED:
                value = found.encode(value)
            elif kind is Kind.ARRAY and value.ndim == 0:
                value = np.asarray(value)[()]
            else:
                return found, value
        return _UNREADABLE, value

    # What a game or a tool declares

    def register_codec(
        self, cls: type, encode: Callable[[Any], Any], decode: Callable[[Any], Any], saves_only: bool = False
    ) -> None:
        if not isinstance(cls, type):
            raise ArgumentError(f"register_codec takes a class, not {cls!r:.80}.")
        check_function(encode, f"the encoder of {cls.__name__}", "value")
        check_function(decode, f"the decoder of {cls.__name__}", "data")
        self._saving_codecs[cls] = self._codecs[cls] = Codec(encode, decode)
        self.coded_types[cls.__name__] = cls
        if saves_only:
            del self._codecs[cls]
        self._models.clear()

    def register_properties(self, cls: type, names: tuple[str, ...]) -> None:
        if not isinstance(cls, type):
            raise ArgumentError(f"register_properties takes a class, not {cls!r:.80}.")
        for name in names:
            attribute = class_attribute(cls, name) if isinstance(name, str) else MISSING
            if not hasattr(type(attribute), "__get__") or callable(attribute):
                raise ArgumentError(f"{cls.__name__} has no property {name!r:.80}.{suggest(str(name), dir(cls))}")
        self._properties[cls] = (*self._properties.get(cls, ()), *names)
        self._models.clear()

    def keep_holders_of(self, *classes: type) -> None:
        """Leave these classes' instances alone, as the world itself is. They belong to a library that is mirrored.

        Checkpoints also keep by reference any object but a component that has one in an attribute.
        """
        self.hosts = tuple(dict.fromkeys((*self.hosts, *classes)))
        self._models.clear()

    # For saves and checkpoints

    def saving_codec(self, cls: type) -> Codec | None:
        found = self.of(cls)
        return self._saving_codecs.get(cls) or (found.saving_codec() if isinstance(found, Vector) else None)

    def showing(self, noted: Mapping[type, Mapping[int, Any]], origins: Callable[[], list[tuple[Any, Any]]]) -> Self:
        """The models of a checkpoint's scratch world.

        `noted` has, by class and id, the fields or the encoded form that some objects had then. `origins` gives the
        copies of shared objects, each with its original.
        """
        other = type(self)()
        vars(other).update(vars(self), _models={}, _noted=noted, _origins=origins)
        return other

    def counterparts(self, other: "Models") -> Mapping[int, Any]:
        """This checkpoint's copies of the objects that were shared, by the id of the same object in another moment."""
        copies = {id(original): (copy, original) for copy, original in (self._origins or list)()}
        if other._origins is None:
            return {key: copy for key, (copy, _) in copies.items()}
        return {id(theirs): copies[id(original)][0] for theirs, original in other._origins() if id(original) in copies}

    def _classify(self, cls: Any) -> Model:
        if any(host in cls.__mro__ for host in self.hosts):
            return Model(cls, Kind.OPAQUE, Copying.CONSTANT)
        noted = self._noted.get(cls, {})
        if cls in self._codecs and not issubclass(cls, Packed):  # That is its arrays, whatever is registered.
            return model.Coded(cls, self._codecs[cls], Copying.CODEC, noted)
        if scalar := next((kind for base, kind in _SCALARS.items() if base in cls.__mro__), None):
            return (Model if scalar is Kind.OPAQUE else model.Scalar)(cls, scalar, Copying.CONSTANT)
        base = container_base(cls)
        copying = _copying(cls, base)
        if base is not None and not declares_fields(cls):
            make, kind = _CONTAINERS[base]
            return make(cls, kind, copying, base)
        if issubclass(cls, np.void):
            return model.Structured(cls, Kind.RECORD, copying)
        safe = [name for owner in reversed(cls.__mro__) for name in self._properties.get(owner, ())]
        if not safe and not _has_fields(cls):
            return Model(cls, Kind.OPAQUE, copying)
        record = _record_class(cls)(cls, copying, safe, noted)
        record.base = base
        return record


@per_class
def container_base(cls: type) -> Any:
    """The built-in container that a class derives from. Its methods mean what they should; a subclass's may not."""
    return next((base for base in _CONTAINERS if base in cls.__mro__), None)


def _record_class(cls: type) -> type[Record]:
    if issubclass(cls, Packed):
        return PackedRecord
    return TupleRecord if issubclass(cls, tuple) else Vector if known(cls).number else Record


def _has_fields(cls: type) -> bool:
    """Whether instances are data. The insides of a thread, a logger, an asset or the world are not the game's."""
    entry, package = known(cls), package_of(cls)
    if declares_fields(cls) or entry.fields or entry.read_only or cls in _STANDARD_RECORDS:
        return True
    if package in sys.stdlib_module_names or package in ("tecs", "debugserver"):
        return False
    base = known_base(cls)
    if entry.copying is Copying.ASSET and package == package_of(base):
        return False
    is_python = "__slots__" in vars(cls) or cls.__dictoffset__ != 0
    return is_python and not issubclass(cls, type | ModuleType) and not (base and package_of(base) == "tecs")


def _copying(cls: type, container: type | None) -> Copying:
    if (listed := known(cls).copying) is not None:
        if listed is Copying.ASSET and _has_fields(cls):
            return Copying.PUT_BACK  # The game's subclass has attributes, which are no asset.
        return Copying.REFERENCE if listed is Copying.NATIVE and has_finalizer(cls) else listed
    if cls is object:
        return Copying.CONSTANT  # A sentinel.
    if container in (tuple, frozenset):
        # Only the extension that defines a tuple such as `time.struct_time` can make one.
        return Copying.IMMUTABLE if _can_be_made(cls, container) else Copying.CONSTANT
    unknown = (base for base in cls.__mro__ if known_base(base) is not base)
    if has_finalizer(cls) or not _UNCOPYABLE_PACKAGES.isdisjoint(map(package_of, unknown)):
        return Copying.REFERENCE
    if container is not None:
        return Copying.CONTAINER
    if is_plain_class(cls) and class_attribute(cls, "__deepcopy__") not in (MISSING, None):
        return Copying.DEEPCOPY
    if any(_is_own_hook(cls, name) for name in _COPY_HOOKS):
        return Copying.REDUCE
    return Copying.ATTRIBUTES if is_plain_class(cls) else Copying.REFERENCE


def _can_be_made(cls: type, base: Any) -> bool:
    try:
        base.__new__(cls)
    except TypeError:
        return False
    return True


def _is_own_hook(cls: type, name: str) -> bool:
    hook = class_attribute(cls, name)
    return hook is not class_attribute(object, name) and getattr(hook, "__name__", "") not in _GENERATED_HOOKS
