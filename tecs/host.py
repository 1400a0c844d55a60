"""The public seam for what a game never does: running a world's frames from outside, and choosing ids and types.

A *host* is another library that keeps the game's entities and runs its loop, and shows them in a world.
"""

from collections.abc import Callable, Iterable, Mapping
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from tecs.builtins import EntityKey
from tecs.components import Tag
from tecs.errors import ArgumentError
from tecs.loop import check_seconds
from tecs.packed import Packed
from tecs.schedule import Phase, System
from tecs.snapshot import image
from tecs.storage.index import as_id
from tecs.storage.spawning import Shape
from tecs.world import World

T = TypeVar("T")


class Host:
    """A handle on a world. Like a `View`, it keeps nothing."""

    def __init__(self, world: World) -> None:
        self.world = world

    # Frames

    def allow_frames(self, count: int, dt: float | None = None, at_once: bool = False) -> None:
        """Let the game's own loop run `count` frames of a frozen world, one in each update that begins from now on.

        With `at_once`, an update that is between frames now runs the first.
        Setting `world.frozen` cancels those that are left.
        """
        loop = self.world._loop
        loop.allowed_dt = loop.timestep if dt is None else check_seconds("dt", dt)
        loop.allowed, loop.allowed_next = count, not at_once

    def take_over(self, name: str) -> None:
        """Make the library of this name the one that runs a new world's frames and gives out its ids."""
        self.world._loop.host = name
        self.world._index.recycles = False

    def between_frames(self) -> bool:
        """Run a barrier and give tools their turn. Return whether a frame may follow; if not, call it again."""
        loop = self.world._loop
        loop._prepare(self.world, retry=True)
        for notify in loop._monitors.between_frames:
            notify()
        for notify in loop._monitors.update_finished:  # With any that a tool has just added.
            notify()
        return not loop.frozen or loop.allowed > 0

    def run_frame(self, body: Callable[[], T]) -> T | None:
        """Call `body` as one frame, for its result. What it raises is raised from here, unless a monitor takes it."""
        loop, result = self.world._loop, None
        loop._prepare(self.world, retry=True)
        if loop.allowed:
            loop.allowed -= 1

        def run(world: World, dt: float) -> None:
            nonlocal result
            result = body()
            if world._staging.dirty:
                world._barrier.run()

        loop._frame(self.world, run, 0.0)
        return result

    def set_systems(self, functions: Mapping[str, Callable[..., object]]) -> list[System]:
        """Make these the world's systems, in order. One whose name and function are unchanged stays as it is."""
        schedule = self.world._loop.schedule
        old = dict(schedule.systems)
        systems = [
            old[name] if name in old and old[name].function == function else System(function, Phase.UPDATE, name)
            for name, function in functions.items()
        ]
        schedule.replace(systems)
        return systems

    def begin_system(self, system: System) -> None:
        """In a frame, say that a system is about to run. Do not end one that raises."""
        loop = self.world._loop
        loop.system = system
        for started in loop._monitors.system_started:
            started(system)
        loop.began = perf_counter()

    def end_system(self, system: System) -> None:
        """Run the barrier after a system, and tell how long the two took."""
        world, loop = self.world, self.world._loop
        if world._staging.dirty:
            world._barrier.run()
        seconds = perf_counter() - loop.began
        system.failed = False
        loop._ran.append(system)
        loop._seconds.append(seconds)
        for finished in loop._monitors.system_finished:
            finished(system, seconds)
        loop.system = None

    # Ids and types

    def reserve(self, ids: Iterable[int]) -> None:
        """Keep these living entities' ids and observers when they die, for `spawn_as`. A load forgets them."""
        index = self.world._index
        index.reserved.update(index.living(np.fromiter(ids, np.int64)).tolist())

    def release(self, ids: Iterable[int]) -> None:
        """Undo `reserve`. An id that is not reserved is skipped."""
        for entity in map(int, ids):
            self.world._index.unreserve(entity)
            self.world._events.shelved.pop(entity, None)

    def can_spawn_as(self, entity: int) -> bool:
        """Whether the id is dead and reserved. In a host's world, any that is not alive will do."""
        return self.world._index.can_revive(as_id(entity))

    def spawn_as(self, entity: int, components: Mapping[type, object]) -> None:
        """Like `spawn`, but under this id, with each component under the type that is its key, and no state added."""
        world, entity = self.world, as_id(entity)
        if not world._index.can_revive(entity):
            raise ArgumentError(f"the id {entity} cannot be given out: it is alive, or was not reserved.")
        kinds, values = tuple(components), list(components.values())
        shape = world._shapes.get(kinds)
        if shape is None:
            shape = world._shapes[kinds] = Shape(list(kinds), world._store.archetypes.of(kinds))
        if tuple(map(type, values)) != kinds:
            world._registry.mixed.update(kind for kind in shape.archetype.objects if type(components[kind]) is not kind)
        row = values if shape.plain else shape.flatten(values)
        key: Any = components.get(EntityKey)
        if key is not None:
            world._keys.check(key)
            world._keys.holders[key.value] = entity
        world._index.revive(entity)
        world._staging.add_row(entity, shape, row)
        if observers := world._events.shelved.pop(entity, None):
            world._events.entities[entity] = observers

    def put(self, entity: int, kind: type, component: object) -> None:
        """Like `set`, but under this type, whatever the component's own is."""
        world = self.world
        if kind is EntityKey or issubclass(kind, Tag | Packed):
            world.set(entity, component)
            return
        world._registry.meet(kind)
        entity = world._living(entity)
        world._put(entity, world._index.place_of(entity), kind, component)
        if type(component) is not kind:
            world._registry.mixed.add(kind)

    def replace_all(self, entities: Mapping[int, Mapping[type, object]]) -> None:
        """Make these the only entities of a host's world. To monitors and observers, it is a load."""
        image.clear(self.world)
        for entity, components in entities.items():
            self.spawn_as(entity, components)
        self.world.commit()
        image.announce(self.world)
