"""Archetypes: the sets of component kinds that entities have."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any, Final

from tecs.components import Registry, StateTag, Tag
from tecs.packed import Packed, PackedField, packed_fields

ID: Final = "id"

Key = type | PackedField | str
"""What names a column: an object component's class, a packed field, or `ID`."""

Columns = dict[Key, Any]


class Archetype:
    """There is one for each set of kinds, so archetypes compare and hash by identity."""

    __slots__ = ("fields", "kinds", "neighbours", "objects", "state_tags")

    def __init__(self, kinds: frozenset[type]) -> None:
        self.kinds = kinds
        self.objects = tuple(kind for kind in kinds if not issubclass(kind, Tag | Packed))
        self.fields = tuple(field for kind in kinds for field in packed_fields(kind))
        self.state_tags = tuple(sorted((kind for kind in kinds if issubclass(kind, StateTag)), key=attrgetter("state")))
        self.neighbours: dict[type, Archetype] = {}


class Archetypes:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._all: dict[frozenset[type], Archetype] = {}
        self.carried: set[type] = set()
        """Each kind that an entity has ever had."""

    def of(self, kinds: Iterable[type]) -> Archetype:
        listed = list(kinds)
        key = frozenset(listed)
        if key not in self._all:
            for kind in listed:
                self._registry.meet(kind)
            self._all[key] = Archetype(key)
            self.carried |= key
        return self._all[key]

    def toggled(self, archetype: Archetype, kind: type) -> Archetype:
        """The archetype that has `kind` if this one lacks it, and the other way round."""
        neighbour = archetype.neighbours.get(kind)
        if neighbour is None:
            neighbour = archetype.neighbours[kind] = self.of(archetype.kinds ^ {kind})
        return neighbour
