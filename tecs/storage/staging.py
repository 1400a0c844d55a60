"""The changes that wait for the next barrier.

Only a state's policy action depends on what came before it. So the calls are cut into *segments*, each
ending with an action, and within a segment spawns, edits and despawns are each applied in bulk.
"""

from collections import deque
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np

from tecs.components import StateTag
from tecs.storage.index import NOWHERE, SLOT_MASK, IdArray, Index
from tecs.storage.spawning import Nursery, Shape
from tecs.storage.store import REMOVED, Edit
from tecs.storage.table import Table

Action = Literal["pause", "resume", "disable", "enable", "despawn"]


class Policy(NamedTuple):
    tag: type[StateTag]
    action: Action


class Segment:
    __slots__ = ("bulk_despawns", "despawns", "edits", "log", "nurseries", "policy", "round", "tables")

    def __init__(self, round: int) -> None:
        self.round = round
        """1, or one more than the segment whose observers staged this one."""
        self.nurseries: dict[Shape, Nursery] = {}
        self.tables: list[Table] = []
        self.edits: dict[int, Edit] = {}
        self.despawns: list[int] = []
        self.bulk_despawns: list[IdArray] = []
        self.log: list[int | IdArray] = []
        """The spawned ids, and the despawned ones negated, in call order. It is read only for observers."""
        self.policy: Policy | None = None

    def is_empty(self) -> bool:
        return not (self.log or self.edits or self.policy)


class Staging:
    def __init__(self, index: Index) -> None:
        self._index = index
        self.reset()

    def reset(self) -> None:
        self.round = 0
        """The round that a barrier is applying, or 0 outside one."""
        self.open = Segment(1)
        self.segments = deque([self.open])
        """Oldest first, ending with `open`."""
        self.dirty = False

    def seal(self) -> None:
        self.open = Segment(self.round + 1)
        self.segments.append(self.open)

    def add_policy(self, policy: Policy) -> None:
        self.open.policy = policy
        self.seal()
        self.dirty = True

    def nursery(self, shape: Shape) -> Nursery:
        nursery = self.open.nurseries[shape] = Nursery(self._index, shape)
        self.dirty = True
        return nursery

    def add_row(self, entity: int, shape: Shape, row: Iterable[Any]) -> None:
        """Stage a new entity. `World.spawn` has this inlined."""
        nursery = self.open.nurseries.get(shape) or self.nursery(shape)
        slot = entity & SLOT_MASK
        self._index.homes[slot] = nursery.number
        self._index.rows[slot] = len(nursery.ids)
        nursery.ids.append(entity)
        nursery.values += row
        self.open.log.append(entity)

    def add_table(self, table: Table) -> None:
        self.open.tables.append(table)
        self.open.log.append(table.ids.copy())
        self.dirty = True

    def edit(self, entity: int, kind: type, value: Any) -> None:
        if not self._index.doomed[entity & SLOT_MASK]:
            self.open.edits.setdefault(entity, {})[kind] = value
            self.dirty = True

    def forget_edits(self, entity: int, kind: type) -> None:
        """Drop what is staged for a component with data, which a newer value makes pointless."""
        for segment in self.segments:
            if entity in segment.edits:
                segment.edits[entity].pop(kind, None)

    def despawn(self, entity: int) -> bool:
        index, slot = self._index, entity & SLOT_MASK
        if index.place_of(entity) is NOWHERE or index.doomed[slot]:
            return False
        index.doomed[slot] = index.dooming = self.dirty = True
        self.open.despawns.append(entity)
        self.open.log.append(-entity)
        return True

    def despawn_many(self, ids: IdArray) -> None:
        index = self._index
        ids = index.living(ids)
        ids = ids[index.doom_array[ids & SLOT_MASK] == 0]
        if not len(ids):
            return
        if (np.diff(np.sort(ids)) == 0).any():  # Keep the first of each repeated id.
            ids = ids[np.sort(np.unique(ids, return_index=True)[1])]
        index.doom_array[ids & SLOT_MASK] = 1
        index.dooming = self.dirty = True
        self.open.bulk_despawns.append(ids)
        self.open.log.append(-ids)

    def foresee(self, entity: int) -> Edit | None:
        """The edits that will have applied to an entity after the next barrier, or None if it will be dead."""
        place = self._index.place_of(entity)
        if place is NOWHERE or self._index.doomed[entity & SLOT_MASK]:
            return None
        merged: Edit = dict.fromkeys(place.archetype.state_tags)
        segments = list(self.segments)
        for position, segment in enumerate(segments):
            if place in segment.tables or place in segment.nurseries.values():
                del segments[:position]  # Policies staged before the spawn do not cover it.
                break
        for segment in segments:
            merged.update(segment.edits.get(entity, ()))
            policy = segment.policy
            if policy and policy.action == "despawn" and merged.get(policy.tag, REMOVED) is not REMOVED:
                return None
        return merged
