"""From a column of values to the nodes of a save. What could not be loaded back is refused here."""

import enum
from collections.abc import Callable
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from tecs.errors import SnapshotError
from tecs.fields import Field, annotation_of, fields_of
from tecs.packed import packed_fields
from tecs.snapshot import format
from tecs.snapshot.decoding import Decoder
from tecs.snapshot.records import can_share, extras_of, is_derived, is_plain_record, subclass_codec
from tecs.snapshot.scope import ColumnScope, saved_name
from tecs.snapshot.standard import form_of
from tecs.storage.archetype import Columns
from tecs.storage.views import PackedView
from tecs.values import Models

_PLAIN = frozenset({type(None), bool, int, float, str})
_SAFE = frozenset({type(None), bool, float})
_CONTAINERS = frozenset({list, tuple, set, frozenset, dict})
_TO_BYTES: dict[type, Callable[[Any], bytes]] = {
    bytes: bytes,
    int: lambda value: value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True),
    str: lambda value: value.encode("utf-8", "surrogatepass"),
}


def little_endian(array: Any) -> memoryview:
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<")).view(np.uint8).data


def encode_packed(kind: type, name: str, columns: Columns) -> list[format.Node]:
    fields = packed_fields(kind)
    numbers = [format.Numbers(field.dtype.newbyteorder("<").str, little_endian(columns[field])) for field in fields]
    return [format.Records(name, True, [field.name for field in fields]), *numbers] if fields else []


class Encoder:
    """Encodes one component's column, or one resource. `leave_out` says how to keep it out of saves."""

    def __init__(self, models: Models, leave_out: str) -> None:
        self._models = models
        self._leave_out = leave_out
        self.nodes: list[format.Node] = []

    def checked(self, kind: type, values: list[Any], scope: ColumnScope) -> list[format.Node]:
        """Encode a column, and prove that it loads."""
        self.column(values, scope)
        trial = self
        flat = type(self.nodes[0]) is format.Records and all(type(node) is format.Plain for node in self.nodes[1:])
        if flat and not issubclass(kind, msgspec.Struct):
            # Plain values always load, so one of them shows whether the class can be made.
            trial, values = Encoder(self._models, self._leave_out), values[:1]
            trial.column(values, scope)
        try:
            Decoder(self._models, trial.nodes, trial=True).objects(kind, len(values), scope)
        except SnapshotError as error:
            raise SnapshotError(
                f"cannot save {scope.path}, since it would not load ({error}). Give the value's type a codec"
                f" that works, with world.register_codec, or {self._leave_out}."
            ) from error
        return self.nodes

    def column(self, values: list[Any], scope: ColumnScope, depth: int = 0) -> None:
        if depth > format.MAX_DEPTH:
            raise SnapshotError(
                f"cannot save {scope.path:.80}: it contains itself, or nests too deeply. Refer to entities by"
                f" id, or {self._leave_out}."
            )
        kinds = set(map(type, values))
        if kinds <= _SAFE or (kinds <= _PLAIN and _fits_messagepack(values)):
            self.nodes.append(format.Plain(values))
        elif len(kinds) > 1:
            self._mixed(values, scope, depth + 1)
        elif can_share(kind := kinds.pop()) and len(set(map(id, values))) < len(values):
            # Besides keeping shared objects shared, this stops a cycle from multiplying on each lap.
            distinct = {id(value): value for value in values}
            positions = {key: position for position, key in enumerate(distinct)}
            self.nodes.append(format.Shared([positions[id(value)] for value in values]))
            self._uniform(kind, list(distinct.values()), scope, depth + 2)
        else:
            self._uniform(kind, values, scope, depth + 1)

    def _mixed(self, values: list[Any], scope: ColumnScope, depth: int) -> None:
        parts: dict[type, list[Any]] = {}
        for value in values:
            parts.setdefault(type(value), []).append(value)
        positions = {kind: position for position, kind in enumerate(parts)}
        self.nodes.append(format.Mixed(len(parts), [positions[type(value)] for value in values]))
        for part in parts.values():
            self.column(part, scope, depth)

    def _uniform(self, kind: Any, values: list[Any], scope: ColumnScope, depth: int) -> None:
        if kind in _TO_BYTES:
            self.nodes.append(format.Blobs(kind.__name__, list(map(_TO_BYTES[kind], values))))
        elif kind in _CONTAINERS:
            self.nodes.append(format.Containers(kind.__name__, list(map(len, values))))
            self.column(list(chain.from_iterable(values)), scope, depth)
            if kind is dict:
                self.column(list(chain.from_iterable(map(dict.values, values))), scope, depth)
        elif codec := self._models.saving_codec(kind):
            self.nodes.append(format.CodedColumn(self._name(kind, scope)[0]))
            self.column(self._converted(codec.encode, values, scope), scope, depth)
        elif form := form_of(kind):
            self.nodes.append(format.Standard(form.name))
            self.column(self._converted(form.encode, values, scope), scope, depth)
        elif issubclass(kind, enum.Enum):
            self.nodes.append(format.Members(*self._name(kind, scope)))
            self.column(list(map(_member_name, values)), scope, depth)
        elif (fields := fields_of(kind)) is not None:
            self._records(kind, fields, values, scope, depth)
        elif kind in scope.registry.registered and (codec := subclass_codec(kind)):
            self.nodes.append(format.CodedColumn(self._name(kind, scope)[0]))
            self.column(self._converted(codec.encode, values, scope), scope, depth)
        elif not is_plain_record(self._models, kind) and not subclass_codec(kind):
            raise self._refusal(scope, kind, "is not a dataclass, attrs class or Struct, and has no codec")
        elif kind in scope.registry.registered:
            self._records(kind, (), values, scope, depth)
        else:
            raise self._refusal(scope, kind, f"has no codec, and needs world.register({kind.__name__}) to go without")

    def _records(
        self, kind: type, fields: tuple[Field, ...], values: list[Any], scope: ColumnScope, depth: int
    ) -> None:
        record = format.Records(*self._name(kind, scope), [field.name for field in fields])
        self.nodes.append(record)
        for field in fields:
            inner = scope.within(field)
            self.column(self._converted(attrgetter(field.name), values, inner), inner, depth)
        for name, column in extras_of(kind, values).items():
            start = len(self.nodes)
            try:
                self.column(column, scope.within(Field(name, annotation_of(kind, name), None, None)), depth)
                record.extras.append(name)
            except SnapshotError:
                if not is_derived(kind, name):
                    raise
                del self.nodes[start:]
                record.derived.append(name)
        if not fields and not record.extras:
            self.column([None] * len(values), scope, depth)

    def _name(self, kind: type, scope: ColumnScope) -> tuple[str, bool]:
        name = saved_name(kind, scope.registry)
        if issubclass(kind, PackedView):
            raise SnapshotError(f"cannot save {scope.path}: it holds a live view of a {name}. Keep the entity's id.")
        if scope.classes.get(name) is not kind:
            raise SnapshotError(
                f"cannot save {scope.path}: it holds a {kind.__name__}, which a load could not find from its"
                f" annotation. Define the class at a module's top level and name it there, or call"
                f" world.register({kind.__name__})."
            )
        return name, scope.annotated == (kind,)

    def _converted(self, convert: Callable[[Any], Any], values: list[Any], scope: ColumnScope) -> list[Any]:
        try:
            return list(map(convert, values))
        except Exception as error:
            raise self._refusal(scope, type(values[0]), f"could not be encoded ({error})") from error

    def _refusal(self, scope: ColumnScope, kind: type, reason: str) -> SnapshotError:
        name = kind.__name__
        return SnapshotError(
            f"cannot save {scope.path}: its {name} {reason}. Call world.register_codec({name}, encode, decode),"
            f" or {self._leave_out}."
        )


def _member_name(member: enum.Enum) -> object:
    """A combination of flags is named like `A|B|8`. A number that the class lets pass as a member is saved as it is."""
    is_named = member._name_ in type(member).__members__ or (isinstance(member, enum.Flag) and member._name_)
    return member._name_ if is_named else member._value_


def _fits_messagepack(values: list[Any]) -> bool:
    try:
        msgspec.msgpack.encode(values)
    except (OverflowError, UnicodeEncodeError):
        return False
    return True
