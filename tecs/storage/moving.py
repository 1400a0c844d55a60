"""Adding and removing components at a barrier, which moves entities from one table to another."""

from collections import defaultdict
from itertools import repeat
from operator import is_
from typing import Any, Final

import numpy as np

from tecs.packed import packed_fields
from tecs.storage.archetype import Archetype, Columns
from tecs.storage.index import NOWHERE, SLOT_MASK, SMALL, Index
from tecs.storage.store import Store
from tecs.storage.table import FEW

REMOVED: Final = object()

Edits = dict[type, dict[int, Any]]
"""For each kind and entity: REMOVED, an object, a packed component's values, or None for a tag."""

_Moves = dict[tuple[Any, Archetype], list[int]]
"""The entities that go from a table to an archetype."""


def apply_edits(store: Store, edits: Edits) -> None:
    """Entities that go the same way move together."""
    if len(edits) == 1:
        [(kind, values)] = edits.items()
        if len(values) <= 2:  # Grouping two cannot change their order.
            _toggle_each(store, kind, values)
            return
        moves = _by_table(store, kind, values)
    else:
        moves = _by_entity(store, edits)
    for (table, target), entities in moves.items():
        if store.caches.found:
            store.caches.lose(entities, table.archetype.kinds ^ target.kinds)
        added: Columns = {}
        for kind in target.kinds - table.archetype.kinds:
            added[kind] = column = list(map(edits[kind].__getitem__, entities))
            for position, field in enumerate(packed_fields(kind)):
                added[field] = [each[position] for each in column]
        if len(entities) > FEW:
            store.move(table, target, entities, added)
            continue
        for position, entity in enumerate(entities):
            store.move_one(table, target, entity, {key: column[position] for key, column in added.items()})


def _toggle_each(store: Store, kind: type, values: dict[int, Any]) -> None:
    for entity, value in values.items():
        table: Any = store.index.place_of(entity)
        source = table.archetype
        if (value is REMOVED) is (kind in source.kinds) and table is not NOWHERE:
            target = source.neighbours.get(kind) or store.archetypes.toggled(source, kind)
            added: Columns = {kind: value}
            if target.fields and len(target.fields) > len(source.fields):
                added = dict(zip(packed_fields(kind), value, strict=True))
            if kind in store.caches.found:
                store.caches.found[kind].pop(entity, None)
            store.move_one(table, target, entity, added)


def _by_table(store: Store, kind: type, values: dict[int, Any]) -> _Moves:
    """The usual case, of one kind: all that leave a table go to the same archetype."""
    index, toggled = store.index, store.archetypes.toggled
    leaving: dict[Any, list[int]] = {}
    if len(values) <= SMALL:
        for entity, value in values.items():
            place = index.place_of(entity)
            if (value is REMOVED) is (kind in place.archetype.kinds) and place is not NOWHERE:
                leaving.setdefault(place, []).append(entity)
    else:
        leaving = _many_leaving(index, kind, values)
    return {(table, toggled(table.archetype, kind)): entities for table, entities in leaving.items()}


def _many_leaving(index: Index, kind: type, values: dict[int, Any]) -> dict[Any, list[int]]:
    ids = np.fromiter(values, np.int64, len(values))
    slots = ids & SLOT_MASK
    removing = np.frombuffer(bytes(map(is_, values.values(), repeat(REMOVED))), np.bool_)
    homes = index.home_array.take(slots) * (index.id_array.take(slots) == ids)
    numbers = dict.fromkeys(homes.tolist())
    has = np.zeros(len(index.places), np.bool_)
    has[[number for number in numbers if kind in index.places[number].archetype.kinds]] = True
    going = removing == has.take(homes)
    if len(numbers) == 1 and 0 not in numbers and going.all():
        return {index.places[next(iter(numbers))]: list(values)}
    leaving: defaultdict[Any, list[int]] = defaultdict(list)
    for entity, number in zip(ids[going].tolist(), homes[going].tolist(), strict=True):
        leaving[index.places[number]].append(entity)
    leaving.pop(NOWHERE, None)
    return leaving


def _by_entity(store: Store, edits: Edits) -> _Moves:
    place_of, toggled = store.index.place_of, store.archetypes.toggled
    targets: dict[int, Archetype] = {}
    for kind, values in edits.items():
        for entity, value in values.items():
            if (place := place_of(entity)) is not NOWHERE:
                target = targets.get(entity) or place.archetype
                if (value is REMOVED) is (kind in target.kinds):
                    targets[entity] = toggled(target, kind)
    moves: _Moves = defaultdict(list)
    for entity, target in targets.items():
        moves[place_of(entity), target].append(entity)
    return moves
