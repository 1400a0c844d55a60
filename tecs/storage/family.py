"""Who is whose child. A *link* joins a child to its parent."""

from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs.storage.index import NO_IDS, SLOT_MASK, SMALL, IdArray, Ids, Index


class Family:
    """Per slot: the parent, the first child, the number of children, and the siblings, which form a ring.

    All are slots, with 0 for none. A few entities are walked link by link, and many are worked on as arrays,
    where `stamps` give the order of attaching. The arrays stay empty until the first link.
    """

    def __init__(self, index: Index) -> None:
        self._index = index
        self.version = 0
        """Changes whenever an entity is attached or detached."""
        self.reset()

    def reset(self) -> None:
        self.links = 0
        self._stamp = 0
        self._allocate(0)

    def _allocate(self, capacity: int) -> None:
        columns = [array(code, [0]) * capacity for code in "iiiiiq"]
        self._parents, self._firsts, self._counts, self._nexts, self._previous, self._stamps = columns
        self._arrays: list[NDArray[Any]] = [np.frombuffer(column, column.typecode) for column in columns]
        self._parent_array, self._first_array, self._count_array = self._arrays[:3]
        self._next_array, self._previous_array, self._stamp_array = self._arrays[3:]

    def _fit(self) -> None:
        if len(self._parents) < self._index.used:
            old = self._arrays
            self._allocate(len(self._index.ids))
            for before, after in zip(old, self._arrays, strict=True):
                after[: len(before)] = before

    # Reading. Every id given must be alive.

    def parent(self, entity: int) -> int | None:
        slot = entity & SLOT_MASK
        parent = self._parents[slot] if slot < len(self._parents) else 0
        return self._index.ids[parent] if parent else None

    def count(self, entity: int) -> int:
        slot = entity & SLOT_MASK
        return self._counts[slot] if slot < len(self._counts) else 0

    def children(self, entity: int) -> Iterator[int]:
        if count := self.count(entity):
            ids, nexts = self._index.ids, self._nexts
            slot = self._firsts[entity & SLOT_MASK]
            for _ in range(count):
                yield ids[slot]
                slot = nexts[slot]

    def lineage(self, entity: int | None) -> Iterator[int]:
        """An entity and its ancestors, upwards."""
        while entity is not None:
            yield entity
            entity = self.parent(entity)

    def walk(self, roots: list[int]) -> Iterator[int]:
        """These entities and their descendants, each once, a generation at a time."""
        queue, given = list(roots), set(roots)
        yield from roots
        for entity in queue:
            for child in self.children(entity):
                if child not in given:
                    queue.append(child)
                    yield child

    def contains(self, root: int, entity: int) -> bool:
        """Whether `entity` is `root` or descends from it."""
        # A tree is no deeper than it is large, so the shorter walk bounds the cost of building a long chain.
        steps = zip(self.lineage(entity), self.walk([root]), strict=False)
        return any(ancestor == root for ancestor, _ in steps)

    def parents(self, ids: IdArray) -> IdArray:
        if not self.links:
            return np.zeros(len(ids), np.int64)
        self._fit()
        parents: IdArray = self._index.id_array.take(self._parent_array.take(ids & SLOT_MASK))
        return parents

    def counts(self, ids: IdArray) -> NDArray[np.int32]:
        if not self.links:
            return np.zeros(len(ids), np.int32)
        self._fit()
        counts: NDArray[np.int32] = self._count_array.take(ids & SLOT_MASK)
        return counts

    def trees(self, roots: Ids) -> Ids:
        """These entities and their descendants, each once, in no useful order."""
        budget = self._affordable() - len(roots)
        if budget > 0:
            found = []
            for entity in self.walk(roots if isinstance(roots, list) else roots.tolist()):
                found.append(entity)
                if (budget := budget - self.count(entity)) < 0:
                    break
            else:
                return found
        self._fit()
        above = self._parent_array[: self._index.used].astype(np.intp)
        inside = np.zeros(len(above), np.bool_)
        inside[np.asarray(roots, np.int64) & SLOT_MASK] = True
        # Each pass looks twice as far up, so a chain of a million takes twenty.
        while (more := inside.take(above) > inside).any():
            inside |= more
            above = above.take(above)
        return self._index.id_array[: len(inside)][inside]

    def pairs(self) -> tuple[IdArray, IdArray]:
        """Every child, in the order of attaching, and the parent of each."""
        if not self.links:
            return NO_IDS, NO_IDS
        slots = self._in_order(np.flatnonzero(self._parent_array))
        return self._index.id_array[slots], self._index.id_array[self._parent_array[slots]]

    # Writing

    def attach(self, child: int, parent: int) -> None:
        """Make an entity that has no parent the last child of another."""
        if len(self._parents) < self._index.used:
            self._fit()
        slot, above = child & SLOT_MASK, parent & SLOT_MASK
        nexts, previous = self._nexts, self._previous
        first = self._firsts[above] = self._firsts[above] or slot
        last = slot if first == slot else previous[first]
        nexts[last] = previous[first] = slot
        nexts[slot], previous[slot] = first, last
        self._parents[slot] = above
        self._counts[above] += 1
        self._stamps[slot] = self._stamp = self._stamp + 1
        self.links += 1
        self.version += 1

    def attach_many(self, children: IdArray, parent: int) -> None:
        if len(children) <= SMALL:
            for child in children.tolist():
                self.attach(child, parent)
            return
        self.attach(int(children[0]), parent)
        slots, above = children & SLOT_MASK, parent & SLOT_MASK
        nexts, previous = self._next_array, self._previous_array
        self._enrol(slots[1:], above)
        nexts[slots[:-1]], previous[slots[1:]] = slots[1:], slots[:-1]
        nexts[slots[-1]], previous[self._firsts[above]] = self._firsts[above], slots[-1]
        self._counts[above] += len(slots) - 1

    def load(self, children: IdArray, parents: IdArray) -> None:
        """Make, in a family with no links, those that `pairs` gave."""
        if len(children):
            self._fit()
            self._enrol(children & SLOT_MASK, parents & SLOT_MASK)
            self._make_rings(children & SLOT_MASK)

    def detach(self, child: int) -> None:
        slot = child & SLOT_MASK
        if slot < len(self._parents) and (above := self._parents[slot]):
            after, before = self._nexts[slot], self._previous[slot]
            self._nexts[before], self._previous[after] = after, before
            if self._firsts[above] == slot:
                self._firsts[above] = 0 if after == slot else after
            self._parents[slot] = 0
            self._counts[above] -= 1
            self.links -= 1
            self.version += 1

    def forget(self, ids: Ids) -> None:
        """Unlink entities that are being removed, each with all its children."""
        if len(ids) <= self._affordable():
            for entity in ids if isinstance(ids, list) else ids.tolist():
                self.detach(entity)
            return
        self._fit()
        slots = np.asarray(ids, np.int64) & SLOT_MASK
        bereft = np.zeros(len(self._parents), np.bool_)
        bereft[self._parent_array.take(slots)] = True
        bereft[slots] = bereft[0] = False
        self._parent_array[slots] = self._first_array[slots] = self._count_array[slots] = 0
        self.links = int(np.count_nonzero(self._parent_array))
        if bereft.any():
            self._first_array[bereft] = self._count_array[bereft] = 0
            self._make_rings(self._in_order(np.flatnonzero(bereft.take(self._parent_array))))

    def _affordable(self) -> int:
        """How many entities can be walked for the cost of a pass over every slot."""
        return SMALL + self._index.used // 256

    def _in_order(self, slots: NDArray[Any]) -> NDArray[Any]:
        ordered: NDArray[Any] = slots[np.argsort(self._stamp_array[slots], kind="stable")]
        return ordered

    def _enrol(self, slots: IdArray, above: IdArray | int) -> None:
        self._parent_array[slots] = above
        self._stamp_array[slots] = np.arange(self._stamp + 1, self._stamp + 1 + len(slots))
        self._stamp += len(slots)
        self.links += len(slots)

    def _make_rings(self, slots: NDArray[Any]) -> None:
        """Join up all the children of some parents, given in the order of attaching."""
        if not len(slots):
            return
        slots = slots[np.argsort(self._parent_array[slots], kind="stable")]
        above = self._parent_array[slots]
        starts = np.flatnonzero(np.diff(above, prepend=0))
        ends = np.append(starts[1:], len(slots))
        following = np.roll(slots, -1)
        following[ends - 1] = slots[starts]
        nexts, previous = self._next_array, self._previous_array
        nexts[slots], previous[following] = following, slots
        self._first_array[above[starts]] = slots[starts]
        self._count_array[above[starts]] = ends - starts


def is_forest(children: IdArray, parents: IdArray, used: int) -> bool:
    """Whether these links give no entity two parents, and form no cycle."""
    above = np.zeros(used, np.int64)
    above[children & SLOT_MASK] = parents & SLOT_MASK
    if np.count_nonzero(above) != len(children):
        return False
    for _ in range(used.bit_length()):
        above = above.take(above)
    return not above.any()
