"""The barrier: it publishes what was staged, segment by segment, and tells the observers."""

from collections.abc import Iterable

import numpy as np

from tecs.builtins import Disabled, EntityKey, Paused
from tecs.errors import BarrierError, Failures
from tecs.events import WORLD, Events, OnDespawn, OnSpawn
from tecs.monitor import Monitors
from tecs.storage.index import NOWHERE, SLOT_MASK, SMALL, IdArray, Ids
from tecs.storage.keys import Keys
from tecs.storage.staging import Policy, Segment, Staging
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
        self._keys = keys
        self._events = events
        self._monitors = monitors
        self._failures: Failures | None = None
        self.running = False

    def run(self) -> None:
        staging = self._staging
        if self.running or not staging.dirty:
            return
        self.running = True
        runaway = False
        try:
            while not (segment := staging.segments[0]).is_empty():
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
            self._keys.doubt(entity for entity, edit in segment.edits.items() if EntityKey in edit)
            store.edit(segment.edits)
            segment.edits.clear()
        dying = self._dying(segment) if segment.despawns or segment.bulk_despawns else []
        if len(dying):
            self._tell_monitors(dying, None)
        if OnSpawn in events.world or (len(dying) and (OnDespawn in events.world or self._observed(dying))):
            self._announce(segment.log)
        if len(dying):
            self._forget(dying)
            store.despawn(dying)
        if segment.policy:
            self._enforce(segment.policy)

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
        if tables and (self._monitors.despawning or self._events.entities or OnDespawn in self._events.world):
            self._announce_policy(np.concatenate([table.ids for table in tables]), policy.tag.state)
        for table in tables:
            self._keys.doubtful.update(key.value for key in table.lists.get(EntityKey, ()))
            store.despawn_table(table)

    def _announce_policy(self, ids: IdArray, state: str) -> None:
        self._tell_monitors(ids, state)
        heard = ids.tolist() if OnDespawn in self._events.world else self._observed(ids)
        if heard:
            self._index.dooming = True
            self._index.doom_array[ids & SLOT_MASK] = 1  # So that an observer's despawn() answers False.
            for entity in heard:
                self._emit(OnDespawn(entity, state), (entity, WORLD))
            self._drop_observers(ids)

    def _announce(self, log: list[int | IdArray]) -> None:
        for entry in log:
            for entity in (entry,) if isinstance(entry, int) else entry.tolist():
                if entity > 0:
                    self._emit(OnSpawn(entity), (WORLD,))
                elif self._index.place_of(-entity) is not NOWHERE:
                    self._emit(OnDespawn(-entity), (-entity, WORLD))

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
        for notify in self._monitors.despawning:
            notify(np.asarray(ids, np.int64), state)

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

    def _forget(self, ids: Ids) -> None:
        self._drop_observers(ids)
        if isinstance(ids, list):
            self._keys.doubt(ids)
        elif self._keys.holders:
            keyed = [table.number for table in self._store.tagged(EntityKey)]
            self._keys.doubt(ids[np.isin(self._index.home_array[ids & SLOT_MASK], keyed)].tolist())
