"""From the nodes of a save to a column of values. Nothing in the nodes is trusted."""

import contextlib
import enum
import functools
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from operator import or_
from typing import Any

import numpy as np

from tecs.errors import SnapshotError, suggest
from tecs.fields import Field, annotation_of, fields_of
from tecs.packed import packed_fields
from tecs.snapshot import format, records, standard
from tecs.snapshot.copying import Copier
from tecs.snapshot.scope import ColumnScope
from tecs.storage.archetype import Columns
from tecs.values import Models

_CONTAINERS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_FROM_BYTES: dict[str, Callable[[bytes], Any]] = {
    "bytes": bytes,
    "int": lambda data: int.from_bytes(data, "little", signed=True),
    "str": lambda data: data.decode("utf-8", "surrogatepass"),
}


def expect(condition: object, problem: str) -> None:
    if not condition:
        raise SnapshotError(f"cannot load: the save is damaged: {problem}.")


@contextlib.contextmanager
def blaming(what: str) -> Iterator[None]:
    """Whatever a game's codec or class, or a crafted column, makes go wrong is a refused save."""
    try:
        yield
    except SnapshotError:
        raise
    except Exception as error:
        raise SnapshotError(f"cannot load {what}: {type(error).__name__}: {error!s:.200}") from error


def _member(kind: Any, name: str | int, path: str) -> Any:
    is_flag = issubclass(kind, enum.Flag)
    if isinstance(name, int):
        return kind(name)
    if name in kind.__members__:
        return kind[name]
    if is_flag and "|" in name:
        return functools.reduce(or_, [_member(kind, part, path) for part in name.split("|")])
    if is_flag and name.lstrip("-")[:1].isdigit():
        return kind(int(name, 0))
    raise SnapshotError(f"cannot load: {path} holds {kind.__name__}.{name:.80}, which is gone.")


class Decoder:
    """Decodes one component's column, or one resource."""

    def __init__(self, models: Models, nodes: list[format.Node], trial: bool = False) -> None:
        self._trial = trial
        """Whether the values will be thrown away, so that `__post_init__` should not have its effects."""
        self._models = models
        self._nodes = nodes[::-1]

    def objects(self, kind: type, count: int, scope: ColumnScope) -> list[Any]:
        if not self._nodes and fields_of(kind) is not None:  # It was a tag.
            return records.build(kind, scope.path, count, {}, [], self._copy)
        values = self._column(scope, 0)
        are_right = kind in scope.registry.mixed or set(map(type, values)) == {kind}
        expect(len(values) == count and are_right, f"{scope.path} is not what it should be")
        return values

    def packed(self, kind: type, count: int, scope: ColumnScope) -> Columns:
        node = self._nodes.pop() if self._nodes else format.Records(scope.path, True, [])
        if not isinstance(node, format.Records):
            raise SnapshotError(f"cannot load: {scope.path} was not saved field by field, so it cannot be Packed.")
        saved = self._fields(kind, node, scope, 1, self._array_or_column)
        return {
            stored: stored.array(
                saved[field.name] if field.name in saved else records.default_of(field, scope.path), count
            )
            for field, stored in zip(fields_of(kind) or (), packed_fields(kind), strict=True)
        }

    def _next(self) -> format.Node:
        expect(self._nodes, "a column is missing")
        return self._nodes.pop()

    def _skip(self) -> None:
        left = 1
        while left:
            left += format.child_count(self._next()) - 1

    def _array_or_column(self, scope: ColumnScope, depth: int) -> Any:
        if self._nodes and isinstance(node := self._nodes[-1], format.Numbers):
            self._nodes.pop()
            return np.frombuffer(node.data, node.dtype)
        return self._column(scope, depth)

    def _column(self, scope: ColumnScope, depth: int) -> list[Any]:
        expect(depth <= format.MAX_DEPTH, f"{scope.path:.80} nests too deeply")
        with blaming(scope.path):
            return self._values(scope, depth + 1)

    def _values(self, scope: ColumnScope, depth: int) -> list[Any]:
        match node := self._next():
            case format.Plain():
                return node.values
            case format.Numbers():
                return list(np.frombuffer(node.data, node.dtype).tolist())
            case format.Blobs():
                return list(map(_FROM_BYTES[node.kind], node.values))
            case format.Containers():
                return self._containers(node, scope, depth)
            case format.Mixed():
                parts = [self._column(scope, depth)[::-1] for _ in range(node.parts)]
                return [parts[pick].pop() for pick in node.picks]
            case format.Shared():
                distinct = self._column(scope, depth)
                # A record's class may have become frozen since the save, so records are not held to the rule.
                kinds = {kind for kind in set(map(type, distinct)) if fields_of(kind) is None}
                expect(all(map(records.can_share, kinds)), f"{scope.path} shares values that cannot be shared")
                return [distinct[pick] for pick in node.picks]
            case format.Standard():
                return [standard.rebuild(node.name, parts) for parts in self._column(scope, depth)]
            case format.CodedColumn():
                return self._coded(self._class(node, scope), scope, depth)
            case format.Members():
                return self._members(self._class(node, scope), scope, depth)
            case format.Records():
                return self._records(self._class(node, scope), node, scope, depth)

    def _containers(self, node: format.Containers, scope: ColumnScope, depth: int) -> list[Any]:
        items = self._column(scope, depth)
        expect(sum(node.lengths) == len(items), f"the lengths in {scope.path} do not add up")
        spans = pairwise(accumulate(node.lengths, initial=0))
        if node.kind != "dict":
            make = _CONTAINERS[node.kind]
            return [make(items[start:end]) for start, end in spans]
        values = self._column(scope, depth)
        return [dict(zip(items[start:end], values[start:end], strict=True)) for start, end in spans]

    def _class(self, node: format.CodedColumn | format.Members | format.Records, scope: ColumnScope) -> type:
        kind = scope.find(node.name, not isinstance(node, format.CodedColumn) and node.declared)
        if kind is None:
            raise SnapshotError(
                f"cannot load: {scope.path} holds a {node.name!r:.80}, a class that this world does not know."
                f"{suggest(node.name, scope.classes)} Register it, or its codec, before loading."
            )
        return kind

    def _coded(self, kind: type, scope: ColumnScope, depth: int) -> list[Any]:
        codec = self._models.saving_codec(kind) or records.subclass_codec(kind)
        if codec is None:
            raise SnapshotError(
                f"cannot load: {scope.path} was saved through a codec. Call"
                f" world.register_codec({kind.__name__}, encode, decode) before loading."
            )
        return list(map(codec.decode, self._column(scope, depth)))

    def _members(self, kind: Any, scope: ColumnScope, depth: int) -> list[Any]:
        expect(issubclass(kind, enum.Enum), f"{scope.path} holds members of {kind.__name__}, which is no enum")
        saved = self._column(scope, depth)
        expect({str, int}.issuperset(map(type, saved)), f"{scope.path} holds something that names no member")
        members = {name: _member(kind, name, scope.path) for name in set(saved)}
        return [members[name] for name in saved]

    def _records(self, kind: type, node: format.Records, scope: ColumnScope, depth: int) -> list[Any]:
        has_fields = fields_of(kind) is not None or records.is_plain_record(self._models, kind)
        expect(has_fields, f"{scope.path} holds fields of {kind.__name__}, which has none")
        count = self._count_ahead()
        columns = self._fields(kind, node, scope, depth, self._column)
        extras = {
            name: self._column(scope.within(Field(name, annotation_of(kind, name), None, None)), depth)
            for name in node.extras
        }
        if not node.fields and not node.extras:
            self._skip()
        expect({count}.issuperset(map(len, columns.values())), f"{scope.path} has uneven fields")
        made = records.build(kind, scope.path, count, columns, [] if self._trial else node.derived, self._copy)
        records.assign_extras(kind, made, extras)
        return made

    def _copy(self, values: list[Any]) -> list[Any]:
        with Copier(self._models) as copier:
            copies: list[Any] = copier.whole(values)
        return copies

    def _count_ahead(self) -> int:
        """The length of the next column, which may belong to a removed field and never be decoded."""
        for node in reversed(self._nodes):
            match node:
                case format.Plain() | format.Blobs():
                    return len(node.values)
                case format.Numbers():
                    return len(np.frombuffer(node.data, node.dtype))
                case format.Containers():
                    return len(node.lengths)
                case format.Mixed() | format.Shared():
                    return len(node.picks)
        return 0

    def _fields(
        self,
        kind: type,
        node: format.Records,
        scope: ColumnScope,
        depth: int,
        decode: Callable[[ColumnScope, int], Any],
    ) -> dict[str, Any]:
        scopes = {field.name: scope.within(field) for field in fields_of(kind) or ()}
        columns = {}
        for name in node.fields:
            if name in scopes:
                columns[name] = decode(scopes[name], depth)
            else:
                self._skip()
        return columns
