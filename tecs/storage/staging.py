"""The changes that wait for the next barrier.

Only a state's policy action depends on what came before it. So the calls are cut into *segments*, each
ending with an action, and within a segment spawns, edits and despawns are each applied in bulk.

An entity is *doomed* from the call that despawns it or an ancestor. A child is *late* if its parent was doomed
before it was attached.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, Final, Literal, NamedTuple

import numpy as np

from tecs.components import StateTag
from tecs.storage.family import Family
from tecs.storage.index import NO_IDS, NOWHERE, SLOT_MASK, IdArray, Ids, Index, Place
from tecs.storage.moving import REMOVED, Edits
from tecs.storage.spawning import Nursery, Shape
from tecs.storage.table import StoredTable

Edit = dict[type, Any]
"""The edits of one entity."""

Action = Literal["pause", "resume", "disable", "enable", "despawn"]

# The marks in `Index.doomed`. A policy marks only those that have a parent or children.
BY_ID: Final = 1
BY_POLICY: Final = 2


class Policy(NamedTuple):
    tag: type[StateTag]
    action: Action
    trees: IdArray = NO_IDS
    """The parents that a despawn takes, with their descendants."""


class Segment:
    __slots__ = ("bulk_despawns", "despawns", "edits", "log", "nurseries", "policy", "round", "tables")

    def __init__(self, round: int) -> None:
        self.round = round
        """1, or one more than the segment whose observers staged this one."""
        self.nurseries: dict[Shape, Nursery] = {}
        self.tables: list[StoredTable] = []
        self.edits: Edits = {}
        self.despawns: list[int] = []
        self.bulk_despawns: list[IdArray] = []
        self.log: list[int | IdArray] = []
        """The spawned ids, and the despawned ones negated, in call order. It is read only for observers."""
        self.policy: Policy | None = None


class Staging:
    def __init__(self, index: Index) -> None:
        self._index = index
        self.family = Family(index)
        self.reset()

    def reset(self) -> None:
        self.round = 0
        """The round that a barrier is applying, or 0 outside one."""
        self.open = Segment(1)
        self.segments = deque([self.open])
        """Oldest first, ending with `open`."""
        self.dirty = False
        self.late: list[int] = []
        self.waiting: set[int] = set()
        """The ancestors of late children, which must not go before them."""
        self.causes: dict[int, str | None] = {}
        """For an entity that does not go with its own segment's policy, the state whose policy doomed it."""

    def seal(self) -> None:
        self.open = Segment(self.round + 1)
        self.segments.append(self.open)

    def add_policy(self, policy: Policy) -> None:
        if self.family.links and policy.action == "despawn":
            policy = policy._replace(trees=self._doom_trees(policy.tag))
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

    def add_table(self, table: StoredTable) -> None:
        self.open.tables.append(table)
        self.open.log.append(table.ids.copy())
        self.dirty = True

    def edit(self, entity: int, kind: type, value: Any) -> None:
        if not self._index.doomed[entity & SLOT_MASK]:
            self.open.edits.setdefault(kind, {})[entity] = value
            self.dirty = True

    def forget_edits(self, entity: int, kind: type) -> None:
        """Drop what is staged for a component with data, which a newer value makes pointless."""
        for segment in self.segments:
            if kind in segment.edits:
                segment.edits[kind].pop(entity, None)

    def despawn(self, entity: int) -> bool:
        index, slot = self._index, entity & SLOT_MASK
        if index.place_of(entity) is NOWHERE:
            return False
        if mark := index.doomed[slot]:
            index.doomed[slot] = BY_ID
            return mark == BY_POLICY
        index.doomed[slot] = index.dooming = self.dirty = True
        self.open.despawns.append(entity)
        self.open.log.append(-entity)
        if self.family.links and self.family.count(entity) and not self._is_doomed_below(entity):
            self._doom(self.family.trees([entity]), BY_ID)
        return True

    def _is_doomed_below(self, entity: int) -> bool:
        """Whether every descendant is known to be marked. Unless a child is late, a mark covers a whole tree."""
        doomed = self._index.doomed
        return not self.late and all(doomed[child & SLOT_MASK] for child in self.family.children(entity))

    def despawn_many(self, ids: IdArray) -> None:
        ids = self._index.living(ids)
        ordered = np.sort(ids)
        if (ordered[1:] == ordered[:-1]).any():  # Keep the first of each repeated id.
            ids = ids[np.sort(np.unique(ids, return_index=True)[1])]
        self._doom(ids, BY_ID)
        if self.family.links:
            self._index.doom_array[ids & SLOT_MASK] = BY_ID
            if len(parents := ids[self.family.counts(ids) > 0]):
                self._doom(self.family.trees(parents), BY_ID)

    def _doom(self, ids: Ids, mark: int) -> Ids:
        """Stage the despawn of those that are not doomed yet, and return them."""
        index = self._index
        if isinstance(ids, list):
            ids = [entity for entity in ids if not index.doomed[entity & SLOT_MASK]]
            for entity in ids:
                index.doomed[entity & SLOT_MASK] = mark
                self.open.despawns.append(entity)
                self.open.log.append(-entity)
        elif len(ids := self._mark(ids, mark)):
            self.open.bulk_despawns.append(ids)
            self.open.log.append(-ids)
        if len(ids):
            index.dooming = self.dirty = True
        return ids

    def _mark(self, ids: IdArray, mark: int) -> IdArray:
        marks, slots = self._index.doom_array, ids & SLOT_MASK
        if not (fresh := marks.take(slots) == 0).all():
            ids, slots = ids[fresh], slots[fresh]
        marks[slots] = mark
        return ids

    def _doom_trees(self, tag: type) -> IdArray:
        """Doom each parent that will have this tag, with its descendants, since the links may change afterwards."""
        index = self._index
        edited = {e: value for segment in self.segments for e, value in segment.edits.get(tag, {}).items()}
        places: list[Any] = [place for place in index.places if tag in place.archetype.kinds]
        ids = np.concatenate([NO_IDS, *[place.ids for place in places]])
        if edited:
            gaining = [entity for entity, value in edited.items() if value is not REMOVED]
            ids = np.append(ids[~np.isin(ids, list(edited))], index.living(np.array(gaining, np.int64)))
        parents = ids[(self.family.counts(ids) > 0) & (index.doom_array[ids & SLOT_MASK] == 0)]
        if not len(parents):
            return NO_IDS
        index.dooming = True
        return self._mark(np.asarray(self.family.trees(parents), np.int64), BY_POLICY)

    def adopted(self, children: Ids, parent: int) -> None:
        """Doom what has just been attached to a doomed parent."""
        if not (self._index.dooming or len(self.segments) > 1) or self.foresee(parent) is not None:
            return
        late: list[int] = np.asarray(children, np.int64).tolist()
        self.late += late
        for ancestor in self.family.lineage(parent):
            if ancestor in self.waiting:
                break
            self.waiting.add(ancestor)
        state = self._cause(parent)
        spared = [entity for entity in self.family.walk(late) if self.foresee(entity) is not None]
        self._doom(spared, BY_ID if state is None else BY_POLICY)
        self.causes.update(dict.fromkeys(spared, state))

    def _cause(self, entity: int) -> str | None:
        """The state whose policy takes a doomed entity, or None if it goes by id."""
        if entity in self.causes or not any(segment.policy for segment in self.segments):
            return self.causes.get(entity)
        for segment, edits in self._future(entity):
            if entity in segment.despawns or any(entity in ids for ids in segment.bulk_despawns):
                break
            if (policy := segment.policy) and (_takes(policy, edits) or entity in policy.trees):
                return policy.tag.state
        return None

    def foresee(self, entity: int) -> Edit | None:
        """The edits that will have applied to an entity after the next barrier, or None if it will be dead."""
        if self._index.place_of(entity) is NOWHERE or self._index.doomed[entity & SLOT_MASK]:
            return None
        for segment, edits in self._future(entity):
            if segment.policy and _takes(segment.policy, edits):
                return None
        return edits

    def state_tags(self, entity: int, place: Place) -> tuple[type[StateTag], ...]:
        """The state tags that an entity in this place will have, or die with."""
        staged = self.open.edits
        if len(self.segments) == 1 and not (staged and any(issubclass(kind, StateTag) for kind in staged)):
            return place.archetype.state_tags
        *_, (_, edits) = self._future(entity)
        tags = [kind for kind, value in edits.items() if issubclass(kind, StateTag) and value is not REMOVED]
        return tuple(sorted(tags, key=lambda tag: tag.state))

    def _future(self, entity: int) -> Iterator[tuple[Segment, Edit]]:
        """Each segment that covers an entity, with its state tags and its edits up to that one's policy."""
        place = self._index.place_of(entity)
        merged: Edit = dict.fromkeys(place.archetype.state_tags)
        segments = list(self.segments)
        for position, segment in enumerate(segments):
            if place in segment.tables or place in segment.nurseries.values():
                del segments[:position]  # Policies staged before the spawn do not cover it.
                break
        for segment in segments:
            for kind, values in segment.edits.items():
                if entity in values:
                    merged[kind] = values[entity]
            yield segment, merged


def _takes(policy: Policy, edits: Edit) -> bool:
    return policy.action == "despawn" and edits.get(policy.tag, REMOVED) is not REMOVED
