"""What is now in the place of each component in a checkpoint: the same entity's component of the same type."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tecs.snapshot.columnar import Columnar
from tecs.snapshot.image import Image
from tecs.storage.archetype import ID
from tecs.values import PLAIN_TYPES
from tecs.values.attributes import attributes_of

if TYPE_CHECKING:
    from tecs.world import World


class Places:
    def __init__(self, world: "World", saved: Image) -> None:
        live = defaultdict[object, dict[int, Any]](dict)
        for table in world._store.tables:
            for kind, components in table.lists.items():
                live[kind].update(zip(table.ids.tolist(), components, strict=True))
        self._columns: dict[int, tuple[Any, list[Any]]] = {}
        """By the id of each saved column: that column, and what is in the place of each row that may be found there."""
        for _, _, columns in saved.tables:
            for kind, column in columns.items():
                if not isinstance(column, np.ndarray):
                    entities = np.delete(columns[ID], list(column.whole)) if type(column) is Columnar else columns[ID]
                    self._columns[id(column)] = column, list(map(live[kind].get, entities.tolist()))

    def pairs(self) -> Iterator[tuple[Any, Any]]:
        """Saved objects, each with what is in its place."""
        for column, present in self._columns.values():
            if type(column) is not Columnar:
                yield from zip(column, present, strict=True)
                continue
            nested = {key: each for key, each in column.attributes.items() if not set(map(type, each)) <= PLAIN_TYPES}
            for row, component in enumerate(present if nested else ()):
                attributes = attributes_of(component)
                yield from ((values[row], attributes.get(key)) for key, values in nested.items())

    def targets_of(self, column: Columnar) -> Sequence[Any]:
        """For each row of its attributes, the object that they were read from, or None if that has left its place."""
        present = self._columns[id(column)][1]
        return [
            each if id(each) == address and type(each) is column.cls else None
            for each, address in zip(present, column.addresses.tolist(), strict=True)
        ]
