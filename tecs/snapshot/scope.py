"""Which class a name in a save stands for. A save can reach no other, and nothing is imported for it."""

import enum
import sys
import typing
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tecs.components import Registry
from tecs.fields import Field, annotation_of, fields_of
from tecs.values import Models
from tecs.values.known import KNOWN, known, known_base, known_name

_VECTORS = {name: name.split(".") for name, entry in KNOWN.items() if entry.number}


@dataclass(frozen=True)
class ColumnScope:
    """A column's position: the classes that its annotation names, and those known around it."""

    path: str
    annotated: tuple[type, ...]
    classes: Mapping[str, type]
    registry: Registry

    @staticmethod
    def of(kind: type, registry: Registry, models: Models) -> "ColumnScope":
        """The scope of a component or resource."""
        classes = ChainMap({saved_name(kind, registry): kind}, registry.kinds, models.coded_types, _vector_types())
        return ColumnScope(registry.name_of(kind), (kind,), classes, registry)

    def within(self, field: Field) -> "ColumnScope":
        annotated = tuple(dict.fromkeys(_classes_in(field.type, [])))
        named = {saved_name(kind, self.registry): kind for kind in annotated}
        classes = _in_front(named, self.classes) if named else self.classes
        return ColumnScope(f"{self.path}.{field.name}", annotated, classes, self.registry)

    def find(self, name: str, declared: bool) -> type | None:
        renamed = self.annotated[0] if declared and len(self.annotated) == 1 else None
        return renamed or self.classes.get(name)


def _in_front(named: dict[str, type], others: Any) -> Mapping[str, type]:
    return ChainMap(named, *others.maps) if isinstance(others, ChainMap) else ChainMap(named, others)


def _vector_types() -> dict[str, type]:
    """Those of the libraries that the game has imported."""
    found = {name: getattr(sys.modules.get(package), short, None) for name, (package, short) in _VECTORS.items()}
    return {name: kind for name, kind in found.items() if kind}


def saved_name(kind: type, registry: Registry) -> str:
    # A game may well have a Color or a Rect of its own.
    return known_name(kind) if known(kind).number and known_base(kind) is kind else registry.name_of(kind)


def _classes_in(annotation: Any, seen: list[Any]) -> Iterator[type]:
    """The classes with names in saves that appear in an annotation: `Item` in `dict[str, list[Item | None]]`."""
    if any(annotation is other for other in seen):
        return
    seen.append(annotation)
    origin, inner = typing.get_origin(annotation), list(typing.get_args(annotation))
    if origin is typing.Literal:
        inner = [type(value) for value in inner]
    elif origin is not None:
        inner.append(origin)
    elif typing.is_typeddict(annotation):
        inner = [annotation_of(annotation, key) for key in annotation.__annotations__]
    elif not isinstance(annotation, type):
        # A `type` alias, a NewType or a bounded TypeVar.
        inner = [getattr(annotation, name, None) for name in ("__value__", "__supertype__", "__bound__")]
    elif fields_of(annotation) is not None or issubclass(annotation, enum.Enum) or known(annotation).number:
        yield annotation
    for each in inner:
        yield from _classes_in(each, seen)
