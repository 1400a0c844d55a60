"""The entities that have an EntityKey."""

from collections.abc import Iterable

from tecs.builtins import EntityKey
from tecs.errors import DuplicateKeyError
from tecs.storage.index import NOWHERE, SLOT_MASK, Index
from tecs.storage.staging import Staging


class Keys:
    """Each key points to its newest claimant, the only one that can still have it after the barrier."""

    def __init__(self, index: Index, staging: Staging) -> None:
        self._index = index
        self._staging = staging
        self.holders: dict[str, int] = {}
        self.doubtful: set[str] = set()
        """Keys whose holder may have lost them by the end of the barrier."""
        self.version = 0
        """Counts the keys that were set on existing entities, which needs no barrier."""

    def find(self, key: str) -> int | None:
        holder = self.holders.get(key)
        return None if holder is None or self._index.place_of(holder) is NOWHERE else holder

    def key_of(self, entity: int) -> EntityKey | None:
        column = self._index.place_of(entity).cells.get(EntityKey)
        return None if column is None else column[self._index.rows[entity & SLOT_MASK]]

    def check(self, key: EntityKey, claimant: int | None = None) -> None:
        holder = self.holders.get(key.value)
        if holder is None or holder == claimant:
            return
        edits = self._staging.foresee(holder)
        if edits is not None and edits.get(EntityKey, self.key_of(holder)) == key:
            raise DuplicateKeyError(
                f"the key {key.value!r} belongs to entity {holder}. Despawn it or remove its EntityKey first."
            )

    def check_many(self, keys: Iterable[EntityKey]) -> None:
        seen = set()
        for key in keys:
            self.check(key)
            if key in seen:
                raise DuplicateKeyError(f"the key {key.value!r} is given to two entities.")
            seen.add(key)

    def reassign(self, entity: int, key: EntityKey) -> None:
        """Check and record a key that is about to be set on an existing entity."""
        old = self.key_of(entity)
        self.version += 1
        if self._staging.foresee(entity) is not None:
            self.check(key, entity)
            self.holders[key.value] = entity
        elif old is not None:
            self.holders.setdefault(key.value, entity)  # It will be dead, so it displaces nobody.
        self.doubtful.add(key.value)
        if old is not None and old != key and self.holders.get(old.value) == entity:
            del self.holders[old.value]

    def doubt(self, entities: Iterable[int]) -> None:
        if self.holders:
            self.doubtful.update(key.value for key in map(self.key_of, entities) if key)

    def settle(self) -> None:
        for key in self.doubtful:
            if key in self.holders and self.key_of(self.holders[key]) != EntityKey(key):
                del self.holders[key]
        self.doubtful.clear()
