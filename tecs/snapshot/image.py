"""The image: everything that a save or checkpoint holds, in a form that belongs to no world."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tecs.builtins import EntityKey
from tecs.errors import BarrierError, SnapshotError, UnknownStateError
from tecs.events import WORLD, SnapshotLoaded, Subscription
from tecs.snapshot.overwriting import update_resource
from tecs.storage.archetype import ID, Archetype, Columns
from tecs.storage.index import NO_IDS, SLOT_MASK, IdArray
from tecs.storage.table import StoredTable

if TYPE_CHECKING:
    from tecs.world import World


class TableImage(NamedTuple):
    kinds: frozenset[type]
    """Without state tags, which differ from world to world."""
    states: list[str]
    columns: Columns


@dataclass
class Image:
    tables: list[TableImage]
    free: IdArray
    retired: IdArray
    stack: tuple[str, ...]
    resources: dict[type, Any]
    random: tuple[Any, ...]
    frame: int
    started: bool
    remainder: float
    timers: dict[str, float]
    state_data: tuple[Any, ...]
    """Beside `stack`."""
    children: IdArray
    """In the order of attaching."""
    parents: IdArray
    observers: list[Subscription] = field(default_factory=list)


def come_to_rest(world: "World", doing: str) -> None:
    """Finish the transition in progress, so that no image holds or lands in half of one."""
    if world._barrier.running:
        raise BarrierError(
            f"cannot {doing} inside a barrier, as in an OnSpawn or OnDespawn observer. Pass it to world.defer."
        )
    world._states.finish()


def capture(world: "World") -> Image:
    """Run a barrier and describe the world. The image shares the world's columns and objects."""
    world.commit()
    world._store.caches.clear()  # A checkpoint is quickest for components that only their table holds.
    tables = []
    for table in world._store.tables:
        tags = table.archetype.state_tags
        tables.append(TableImage(table.archetype.kinds.difference(tags), [tag.state for tag in tags], table.columns()))
    loop, resources = world._loop, world.resources
    children, parents = world._family.pairs()
    return Image(
        tables=tables,
        free=np.array(world._index.free, np.int64),
        retired=np.array(world._index.withheld(), np.int64),
        stack=world._states.stack,
        resources={kind: resources[kind] for kind in resources if resources.persists(kind)},
        random=world.random.getstate(),
        frame=loop.frame,
        started=loop.started,
        remainder=loop.remainder,
        timers=dict(world._timers.elapsed),
        state_data=world._states.data,
        children=children,
        parents=parents,
        observers=world._events.subscriptions(),
    )


def archetypes_for(world: "World", image: Image) -> list[Archetype]:
    """Each table's archetype in this world. It is the last step of a load that can be refused."""
    try:
        for name in image.stack:
            world._states.find(name)
        tags = [[world._states.find(name).tag for name in table.states] for table in image.tables]
    except UnknownStateError as error:
        raise SnapshotError(f"cannot load: {error} Create every saved state before loading.") from None
    return [world._store.archetypes.of([*t.kinds, *more]) for t, more in zip(image.tables, tags, strict=True)]


def all_ids(image: Image) -> list[IdArray]:
    """The ids of the living, of the free slots and of the retired ones, as arrays that are not empty."""
    return [ids for ids in (image.free, image.retired, *(table.columns[ID] for table in image.tables)) if len(ids)]


def slots_used(image: Image) -> int:
    return 1 + max((int((ids & SLOT_MASK).max()) for ids in all_ids(image)), default=0)


def clear(world: "World", used: int = 1, free: IdArray = NO_IDS, retired: IdArray = NO_IDS) -> None:
    """Forget every entity, unheard."""
    world._store.clear()
    world._staging.reset()
    world._family.reset()
    world._index.reset(used, free, retired)
    world._keys.holders.clear()
    world._keys.doubtful.clear()


def install(
    world: "World", image: Image, archetypes: list[Archetype], pause: Callable[[], object] | None = None
) -> None:
    """Replace the world's contents with an image, whose columns and objects become the world's own."""
    store, index, keys, loop = world._store, world._index, world._keys, world._loop
    clear(world, slots_used(image), image.free, image.retired)
    for archetype, (_, _, columns) in zip(archetypes, image.tables, strict=True):
        index.claim(columns[ID])
        if EntityKey in columns:
            keys.holders.update(zip([key.value for key in columns[EntityKey]], columns[ID].tolist(), strict=True))
        store.adopt(StoredTable(index, archetype, columns))
        if pause is not None:
            pause()
    world._family.load(image.children, image.parents)
    for kind, saved in image.resources.items():
        current: Any = world.resources.get(kind)
        if current is None or not (current is saved or update_resource(current, saved)):
            world.resources.add(saved)
    world._states.restack(image.stack, image.state_data)
    world._states.settled = not loop.busy
    world.random.setstate(image.random)
    loop.frame, loop.remainder = image.frame, image.remainder
    # A STARTUP system that loads an unstarted save must not be run again by the next update.
    loop.started = image.started or loop.in_startup
    world._timers.elapsed = dict(image.timers)
    world._events.resubscribe(image.observers)


def announce(world: "World") -> None:
    for notify in world._monitors.loaded:
        notify()
    world.emit(WORLD, SnapshotLoaded())
