"""Checksums of a world, the same in any process, on any platform and under any version of Python.

A *cheap* one takes the same time in a world of any size. It covers the state of `random`, the stack and the number
of entities. Every few updates it also takes a *look* at some rows and resources, which move on each time until a
*sweep* has covered them all. A *full* one covers everything.

Those of a mirrored world read the other library's own rows, since the mirror may be empty.
"""

import random
from typing import Any

from debugserver.core.cpython import position_of
from debugserver.inspection.mirrored import MirroredWorld
from debugserver.recording.checksums.format2.flattening import ALL, SOME, SamplingWalker, digest, digest_bytes
from debugserver.recording.checksums.per_update import WorldPart
from tecs import World
from tecs.introspect import Table, View

_ROWS, _TABLES, _RESOURCES = 48, 8, 6
# Most of a look's cost is in warming the processor's caches, so all but tiny worlds get fewer, larger ones.
_FEW, _EVERY = 32, 4
# A large world's tables also take turns, or the player's would wait for a sweep of a million bullets.
_MOST_ONLY_SWEPT, _EXTRA_ROWS = 500, 8
# esper's frames are often light, so its rows are read in still fewer looks, with a pause in proportion after each.
_MIRRORED_ROWS, _MIRRORED_ROWS_PER_UPDATE = 256, 8
_MASKS: dict[WorldPart, int] = {"random": 0xFF000000, "resources": 0x00FFF000, "entities": 0x00000FFF}
_GLOBAL = vars(random)["_inst"]


def _generators(view: View) -> list[Any]:
    # A host's world is made by the debugger, and the game never sees its generator.
    generators = [_GLOBAL, None if view.host else view.world.random]
    return [each for each in generators if type(each) is random.Random]


def _outline(world: World) -> list[Any]:
    return [world.frame, len(world), *world.list_states()]


class _Common:
    _world: World

    def full(self) -> int:
        return _full_checksum(self._world)

    @staticmethod
    def differing_part(one: int, other: int) -> WorldPart:
        return next((part for part, mask in _MASKS.items() if (one ^ other) & mask), "entities")


class SampledChecksums(_Common):
    """The cheap checksums of one world, which must be taken at the same moments in a run and in its replay."""

    def __init__(self, world: World) -> None:
        self._world, self._view = world, View(world)
        self._walker = SamplingWalker(self._view, SOME)
        self._generators = _generators(self._view)
        self._table = self._row = self._resource = 0
        self._sweep_began: int | None = None
        self.covered = -1
        """The update at which the last whole sweep began. If all checksums since then match, so did that update."""

    def take(self, update: int) -> int:
        world = self._view.world
        entities, resources = _outline(world), 0
        if entities[1] <= _FEW or update % _EVERY == 0:
            resources = self._look(update, entities)
        chance = digest([update, *map(position_of, self._generators)])
        return chance & _MASKS["random"] | resources & _MASKS["resources"] | digest(entities) & _MASKS["entities"]

    def _look(self, update: int, entities: list[Any]) -> int:
        """Add the next rows to `entities`, and give a digest of the next resources."""
        world, walker, resources = self._view.world, self._walker, [update]
        walker.turn += 1
        tables, kinds = self._view.tables(), list(world.resources)
        if self._sweep_began is None:
            self._sweep_began, self._table, self._row, self._resource = update, 0, 0, 0
        self._sweep(tables, entities)
        if len(world) > _MOST_ONLY_SWEPT and tables:
            turn, index = divmod(walker.turn, len(tables))
            start = turn * _EXTRA_ROWS % len(tables[index])
            walker.rows(tables[index], slice(start, start + _EXTRA_ROWS), entities)
        for _ in range(min(_RESOURCES, len(kinds))):
            kind = kinds[self._resource % len(kinds)]
            walker.alike(kind, [world.resources[kind]], resources)
            self._resource += 1
        if self._table >= len(tables) and self._resource >= len(kinds):
            self.covered, self._sweep_began = self._sweep_began, None
        return digest(resources)

    def _sweep(self, tables: list[Table], flat: list[Any]) -> None:
        left = _ROWS
        for table in tables[self._table : self._table + _TABLES]:
            stop = min(len(table), self._row + left)
            if stop > self._row:
                self._walker.rows(table, slice(self._row, stop), flat)
                left -= stop - self._row
            self._table, self._row = (self._table + 1, 0) if stop == len(table) else (self._table, stop)
            if not left:
                break


class MirroredChecksums(_Common):
    """The checksums of a mirrored world, which has no stack and no resources of the game's."""

    _world: MirroredWorld

    def __init__(self, world: MirroredWorld) -> None:
        self._world = world
        self._walker = SamplingWalker(View(world), SOME)
        self._unswept: list[Any] = []
        self._sweep_began = self._next_look = 0
        self.covered = -1

    def take(self, update: int) -> int:
        entities = self._world.frame + 61 * len(self._world.originals)  # A prime, so the two seldom cancel.
        if update >= self._next_look:
            entities ^= self._look(update)
        return digest_bytes(position_of(_GLOBAL), update) & _MASKS["random"] | entities & _MASKS["entities"]

    def _look(self, update: int) -> int:
        """A digest of the next rows."""
        flat: list[Any] = [update]
        if not self._unswept:
            self._sweep_began, self._unswept = update, list(self._world.originals)
        ids, self._unswept[-_MIRRORED_ROWS:] = self._unswept[-_MIRRORED_ROWS:], []
        self._walker.turn += 1
        self._walker.entities(self._world.originals, ids, flat)
        self._next_look = update + max(_EVERY, len(ids) // _MIRRORED_ROWS_PER_UPDATE)
        if not self._unswept:
            self.covered = self._sweep_began
        return digest(flat)


def _full_checksum(world: World) -> int:
    view = View(world)
    walker = SamplingWalker(view, ALL)
    if isinstance(world, MirroredWorld):
        flat: list[Any] = [world.frame]
        walker.add([_GLOBAL], flat)
        walker.entities(world.originals, list(world.originals), flat)
        return digest(flat)
    flat = _outline(world)
    walker.add(_generators(view), flat)
    for table in view.tables():
        walker.rows(table, slice(None), flat)
        flat = [digest(flat)]
    walker.add([world.resources[kind] for kind in world.resources], flat)
    walker.add(map(world.state_data, world.list_states()), flat)
    return digest(flat)
