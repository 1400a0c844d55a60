"""The entity index: from an id to the place and row that hold the entity.

An id's low bits are its *slot* in the index, and its high bits count how often that slot was used before.
A *place* is a table, or a batch of entities that await a barrier.
"""

from array import array
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tecs.errors import ArgumentError, TecsError, UnknownEntityError
from tecs.storage.archetype import Archetype, Columns

SLOT_MASK = 2**26 - 1
GENERATION = 2**26
ID_LIMIT = 2**53  # The largest integers that JSON readers keep exact.
SMALL = 24
"""Up to this many rows, a Python loop beats the fixed cost of several NumPy calls."""
_BLOCK = 12_000
"""Temporary arrays of more ids than this come fresh from the system, which takes longer than the work on them."""

IdArray = NDArray[np.int64]
Ids = list[int] | IdArray
NO_IDS: IdArray = np.empty(0, np.int64)


class Place(Protocol):
    archetype: Archetype

    @property
    def cells(self) -> Columns:
        """The columns, in the form that is quickest for reading or writing one row."""


class _Nowhere:
    """Place 0. Free slots point here, so reading a dead id needs no test of its own."""

    def __init__(self) -> None:
        self.archetype = Archetype(frozenset())
        self.cells: Columns = {}


NOWHERE: Place = _Nowhere()


def as_id(entity: Any) -> int:
    if type(entity) is int:
        return entity
    if isinstance(entity, bool) or not isinstance(entity, (int, np.integer)):
        raise ArgumentError(f"an entity id is an integer, not {entity!r:.80}.")
    return int(entity)


def unknown_entity(entity: object, consequence: str = "") -> UnknownEntityError:
    return UnknownEntityError(f"entity {entity} is not alive{consequence}: it was despawned, or never existed.")


class Index:
    """Per slot: its current (or next) id, its place's number, its row, and whether a despawn by id waits.

    Each is an `array`, the quickest to read one item from, with a NumPy view of it for bulk work.
    """

    def __init__(self) -> None:
        self.recycles = True
        """False where a host gives out the ids, so that no slot is ever handed out."""
        self.reset(1, NO_IDS, NO_IDS)

    def reset(self, used: int, free: IdArray, retired: IdArray) -> None:
        """Empty the index, leaving `used` slots, among which the caller will `claim` the living."""
        if not self.recycles:
            free = retired = NO_IDS
        self.places: list[Place] = [NOWHERE]
        self._vacant: list[int] = []
        self.free = array("q", free.tobytes())
        """A stack of the ids to hand out next."""
        self.retired = retired.tolist()
        """Slots that have run out of generations."""
        self.reserved: set[int] = set()
        """Ids whose slots are not handed out again when they die, so that they can be revived."""
        self.used = used
        self.dooming = False
        """Whether any slot may be marked as doomed."""
        self._allocate(max(self.used, 256))
        self.claim(free)

    def claim(self, ids: IdArray) -> None:
        self.id_array[ids & SLOT_MASK] = ids

    def _allocate(self, capacity: int) -> None:
        self.capacity = capacity
        self.ids, self.homes, self.rows, self.doomed = (array(code, [0]) * capacity for code in "qiiB")
        self.id_array: IdArray = np.frombuffer(self.ids, np.int64)
        self.home_array = np.frombuffer(self.homes, np.int32)
        self.row_array = np.frombuffer(self.rows, np.int32)
        self.doom_array = np.frombuffer(self.doomed, np.uint8)
        self.id_array[:] = np.arange(capacity)

    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return self.id_array, self.home_array, self.row_array, self.doom_array

    def check_room(self, count: int) -> None:
        if self.used + count - len(self.free) > GENERATION:
            raise TecsError(f"{count:,} more entities do not fit: a world holds at most {SLOT_MASK:,}.")

    def grow(self, needed: int) -> None:
        self.check_room(needed - self.used + len(self.free))
        old = self._arrays()
        self._allocate(min(max(needed, len(self.id_array) * 5 // 4 + 1024), GENERATION))
        for before, after in zip(old, self._arrays(), strict=True):
            after[: len(before)] = before

    def open(self, place: Place) -> int:
        """Give a place its number."""
        if not self._vacant:
            self.places.append(place)
            return len(self.places) - 1
        number = self._vacant.pop()
        self.places[number] = place
        return number

    def close(self, number: int) -> None:
        self.places[number] = NOWHERE
        self._vacant.append(number)

    def place_of(self, entity: int) -> Place:
        """Where an entity is: NOWHERE if it is dead."""
        slot = entity & SLOT_MASK
        if slot < self.used and self.ids[slot] == entity:
            return self.places[self.homes[slot]]
        return NOWHERE

    def living(self, ids: IdArray) -> IdArray:
        ids = ids[(ids & SLOT_MASK) < self.used]
        slots = ids & SLOT_MASK
        alive: IdArray = ids[(self.id_array[slots] == ids) & (self.home_array[slots] != 0)]
        return alive

    def take(self, count: int) -> IdArray:
        """Hand out `count` ids: the same ones as that many single spawns would get."""
        reused = min(count, len(self.free))
        end = self.used + count - reused
        if end > len(self.id_array):
            self.grow(end)
        ids = np.arange(end - count, end, dtype=np.int64)
        if reused:
            ids[:reused] = np.frombuffer(self.free[-reused:], np.int64)[::-1]
            del self.free[-reused:]
        self.used = end
        return ids

    def settle(self, ids: Ids, number: int, first_row: int) -> None:
        """Record that these entities are in consecutive rows of one place."""
        if len(ids) <= SMALL:
            homes, rows = self.homes, self.rows
            for row, entity in enumerate(ids if isinstance(ids, list) else ids.tolist(), first_row):
                slot = entity & SLOT_MASK
                homes[slot] = number
                rows[slot] = row
        else:
            slots = np.asarray(ids, np.int64) & SLOT_MASK
            self.home_array[slots] = number
            self.row_array[slots] = np.arange(first_row, first_row + len(ids), dtype=np.int32)

    def can_revive(self, entity: int) -> bool:
        slot = entity & SLOT_MASK
        vacant = slot >= self.used or not self.homes[slot]
        return vacant and (entity in self.reserved if self.recycles else slot > 0 and 0 < entity < ID_LIMIT)

    def revive(self, entity: int) -> None:
        slot = entity & SLOT_MASK
        if slot >= len(self.ids):
            self.grow(slot + 1)
        self.used = max(self.used, slot + 1)
        self.ids[slot] = entity
        self.reserved.discard(entity)

    def unreserve(self, entity: int) -> None:
        if entity in self.reserved:
            self.reserved.remove(entity)
            if not self.homes[entity & SLOT_MASK]:
                self.release(entity)

    def withheld(self) -> list[int]:
        """The empty slots that will not be handed out."""
        if not (self.reserved and self.recycles):
            return list(self.retired)
        slots = (entity & SLOT_MASK for entity in sorted(self.reserved))
        return [*self.retired, *[slot for slot in slots if not self.homes[slot]]]

    def release(self, entity: int) -> None:
        slot = entity & SLOT_MASK
        self.homes[slot] = self.doomed[slot] = 0
        if entity in self.reserved or not self.recycles:
            return
        successor = entity + GENERATION
        if successor < ID_LIMIT:
            self.ids[slot] = successor
            self.free.append(successor)
        else:
            self.retired.append(slot)

    def release_many(self, ids: IdArray) -> None:
        if len(ids) > _BLOCK:
            for end in range(len(ids), 0, -_BLOCK):
                self.release_many(ids[max(0, end - _BLOCK) : end])
            return
        # Reversed, so that the stack hands the slots out again in their old order.
        successors = ids[::-1] + GENERATION
        unusual = not self.recycles or (self.reserved and not self.reserved.isdisjoint(ids.tolist()))
        if len(ids) <= SMALL or unusual or successors.max() >= ID_LIMIT:
            for entity in ids[::-1].tolist():
                self.release(entity)
            return
        slots = successors & SLOT_MASK
        self.home_array[slots] = 0
        self.id_array[slots] = successors
        if self.dooming:
            self.doom_array[slots] = 0
        self.free.frombytes(successors.data.cast("B"))
