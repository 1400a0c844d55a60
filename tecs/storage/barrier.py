"""The barrier: it publishes what was staged, segment by segment, and tells the observers.

A doomed entity is *held* past its own segment while a late child of it waits in a later one.
"""

from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import numpy as np

from tecs.builtins import Disabled, EntityKey, Paused
from tecs.errors import BarrierError, Failures
from tecs.events import WORLD, Events, OnDespawn, OnSpawn
from tecs.monitor import Monitors
from tecs.storage.index import NOWHERE, SLOT_MASK, SMALL, IdArray, Ids
from tecs.storage.keys import Keys
from tecs.storage.moving import apply_edits
from tecs.storage.staging import BY_ID, Policy, Segment, Staging
from tecs.storage.store import Store

MAX_ROUNDS = 64

# For each action but "despawn": the tag, and whether entities have it afterwards.
_TAGGING = {
    "pause": (Paused, True),
    "resume": (Paused, False),
    "disable": (Disabled, True),
    "enable": (Disabled, False),
}


class Barrier:
    def __init__(self, store: Store, staging: Staging, keys: Keys, events: Events, monitors: Monitors) -> None:
        self._store = store
        self._index = store.index
        self._staging = staging
        self._family = staging.family
        self._keys = keys
        self._events = events
        self._monitors = monitors
        self._failures: Failures | None = None
        self._heard: set[int] = set()
        self._held: dict[int, None] = {}
        self.running = False

    def run(self) -> None:
        staging = self._staging
        if self.running or not staging.dirty:
            return
        self.running = True
        runaway = False
        try:
            segment = staging.open
            if segment.edits and not segment.log and len(staging.segments) == 1:
                self._edit(segment)  # No observer hears of edits, so the segment can stay open.
            while (segment := staging.segments[0]).log or segment.edits or segment.policy:
                staging.round = segment.round
                runaway |= segment.round > MAX_ROUNDS
                if segment is staging.open:
                    staging.seal()
                self._apply(segment)
                staging.segments.popleft()  # Only now: Staging.foresee must see its policy until then.
        finally:
            self.running = False
            staging.round = 0
            failures, self._failures = self._failures, None
        staging.open.round = 1
        staging.dirty = self._index.dooming = False
        if self._heard:
            self._heard = set()
            staging.late, staging.waiting, staging.causes = [], set(), {}
        if self._keys.doubtful:
            self._keys.settle()
        for notify in self._monitors.barrier_finished:
            notify()
        if failures is not None:
            failures.raise_first()
        if runaway:
            raise BarrierError(
                f"OnSpawn and OnDespawn observers were still making changes after {MAX_ROUNDS} rounds, so one"
                " probably triggers itself. The last changes were published without events."
            )

    def _apply(self, segment: Segment) -> None:
        store, events = self._store, self._events
        for nursery in segment.nurseries.values():
            store.append(nursery.archetype, nursery.columns())
            self._index.close(nursery.number)
        for table in segment.tables:
            store.adopt(table)
        if segment.edits:
            self._edit(segment)
        dying = self._dying(segment) if segment.despawns or segment.bulk_despawns else []
        if len(dying):
            self._tell_monitors(dying, None)
        if OnSpawn in events.world or (len(dying) and (OnDespawn in events.world or self._observed(dying))):
            self._announce(segment.log)
        if self._staging.late:
            dying = self._hold(dying, None)
        if len(dying):
            self._remove(dying)
        if segment.policy:
            self._enforce(segment.policy)

    def _edit(self, segment: Segment) -> None:
        edits, segment.edits = segment.edits, {}
        if EntityKey in edits:
            self._keys.doubt(edits[EntityKey])
        apply_edits(self._store, edits)

    def _dying(self, segment: Segment) -> Ids:
        """The entities despawned by id, less those that an earlier policy has taken."""
        if not segment.bulk_despawns and len(segment.despawns) <= SMALL:
            place_of = self._index.place_of
            return [entity for entity in segment.despawns if place_of(entity) is not NOWHERE]
        return self._index.living(np.concatenate([np.array(segment.despawns, np.int64), *segment.bulk_despawns]))

    def _enforce(self, policy: Policy) -> None:
        store = self._store
        tables = store.tagged(policy.tag)
        if policy.action != "despawn":
            tag, wanted = _TAGGING[policy.action]
            for table in [table for table in tables if (tag in table.archetype.kinds) is not wanted]:
                store.toggle(table, tag)
            return
        strays = policy.trees
        if len(strays):
            strays = self._index.living(strays)
            strays = strays[~np.isin(self._index.home_array[strays & SLOT_MASK], [table.number for table in tables])]
        watched = self._monitors.despawning or self._events.entities or OnDespawn in self._events.world
        if (tables or len(strays)) and (watched or self._family.links or self._staging.late):
            ids = np.concatenate([*[table.ids for table in tables], strays])
            self._announce_policy(ids, policy.tag.state)
            if self._staging.late:
                self._remove(self._hold(ids, policy.tag.state))
                return
            self._forget(ids)
        for table in tables:
            self._keys.doubtful.update(key.value for key in table.lists.get(EntityKey, ()))
            store.despawn_table(table)
        if len(strays):
            store.despawn(strays)

    def _announce_policy(self, ids: IdArray, state: str) -> None:
        self._tell_monitors(ids, state)
        heard = ids.tolist() if OnDespawn in self._events.world else self._observed(ids)
        if heard:
            self._index.dooming = True
            self._index.doom_array[ids & SLOT_MASK] = BY_ID  # So that an observer's despawn() answers False.
            for entity in heard:
                self._hear(entity, state)

    def _announce(self, log: list[int | IdArray]) -> None:
        for entry in log:
            for entity in (entry,) if isinstance(entry, int) else entry.tolist():
                if entity > 0:
                    self._emit(OnSpawn(entity), (WORLD,))
                elif self._index.place_of(-entity) is not NOWHERE:
                    self._hear(-entity, None)

    def _hear(self, root: int, state: str | None) -> None:
        """Send OnDespawn to those of a tree that have not had it, children first, but for the waiting."""
        family, heard, staging = self._family, self._heard, self._staging
        backwards, stack = [], [root]
        while stack:
            if (entity := stack.pop()) not in heard:
                backwards.append(entity)
                if family.links and entity not in staging.waiting:
                    stack += family.children(entity)
        for entity in reversed(backwards):
            if entity not in staging.waiting:
                heard.add(entity)
                self._emit(OnDespawn(entity, staging.causes.get(entity, state)), (entity, WORLD))
            elif parent := family.parent(entity):
                staging.waiting.add(parent)

    def _hold(self, dying: Ids, state: str | None) -> list[int]:
        """Hold those whose late children go later. Return the rest, with any held before, once all have heard."""
        staging, doomed = self._staging, self._held
        for entity in map(int, dying):
            doomed[entity] = None
            staging.causes.setdefault(entity, state)
            self._index.doomed[entity & SLOT_MASK] = self._index.dooming = True
        while True:  # Since an observer may attach more.
            staging.late = [entity for entity in staging.late if self._index.place_of(entity) is not NOWHERE]
            staging.waiting = waiting = set()
            for child in staging.late:
                if child not in doomed:
                    above = self._family.lineage(self._family.parent(child))
                    waiting.update(list(takewhile(lambda entity: entity not in staging.waiting, above)))
            going = [entity for entity in doomed if entity not in waiting]
            if self._heard.issuperset(going):
                self._held = {entity: None for entity in doomed if entity in waiting}
                return going
            for entity in going:
                self._hear(entity, state)

    def _emit(self, event: OnSpawn | OnDespawn, addresses: Iterable[int]) -> None:
        if self._staging.round > MAX_ROUNDS:
            return
        for address in addresses:
            for observer in self._events.observers(address, type(event)):
                try:
                    observer(event)
                except BaseException as error:
                    self._failures = self._failures or Failures()
                    self._failures.add(error, f"an observer of {event}")

    def _tell_monitors(self, ids: Ids, state: str | None) -> None:
        if not self._monitors.despawning:
            return
        by_cause: dict[str | None, Any] = {state: ids}
        if causes := self._staging.causes:
            by_cause = {}
            for entity in map(int, ids):
                if entity not in self._held:
                    by_cause.setdefault(causes.get(entity, state), []).append(entity)
        for cause, group in by_cause.items():
            for notify in self._monitors.despawning:
                notify(np.asarray(group, np.int64), cause)

    def _observed(self, ids: Ids) -> list[int]:
        """Those of `ids` that have observers of their own."""
        observed = self._events.entities
        if not observed:
            return []
        if isinstance(ids, list) or len(ids) < len(observed):
            return [int(entity) for entity in ids if entity in observed]
        among: list[int] = ids[np.isin(ids, np.fromiter(observed, np.int64))].tolist()
        return among

    def _drop_observers(self, ids: Ids) -> None:
        for entity in self._observed(ids):
            observers = self._events.entities.pop(entity)
            if entity in self._index.reserved:
                self._events.shelved[entity] = observers

    def _remove(self, ids: Ids) -> None:
        self._forget(ids)
        self._store.despawn(ids)

    def _forget(self, ids: Ids) -> None:
        self._drop_observers(ids)
        if self._family.links:
            self._family.forget(ids)
        if isinstance(ids, list):
            self._keys.doubt(ids)
        elif self._keys.holders:
            keyed = [table.number for table in self._store.tagged(EntityKey)]
            self._keys.doubt(ids[np.isin(self._index.home_array[ids & SLOT_MASK], keyed)].tolist())
