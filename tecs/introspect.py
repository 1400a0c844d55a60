"""The public seam for tools: monitors that follow a world, and a view of what is in it.

Nothing read through the view may be changed, except `System.enabled`. Tables and their columns are valid
until the next barrier, and show published entities only.
"""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs.builtins import ENTITY
from tecs.components import Tag
from tecs.fields import Field, annotations_of, fields_of, is_frozen
from tecs.host import Host
from tecs.monitor import Monitor
from tecs.packed import Packed, packed_fields
from tecs.runif import refuser
from tecs.schedule import System
from tecs.snapshot import checkpoints
from tecs.snapshot.checkpoints import Checkpoint
from tecs.states import Effect, State, Transition, TransitionKind
from tecs.storage import table as storage
from tecs.storage.index import GENERATION, ID_LIMIT, SLOT_MASK, IdArray
from tecs.storage.moving import REMOVED
from tecs.storage.views import PackedColumn
from tecs.values import MISSING, PLAIN_TYPES, Codec, Kind, Model, Models, Untyped, class_attribute, hints_of
from tecs.values.attributes import has_finalizer
from tecs.world import World

__all__ = [
    "ENTITY",
    "GENERATION",
    "MISSING",
    "PLAIN_TYPES",
    "Codec",
    "Effect",
    "Field",
    "Host",
    "Kind",
    "Model",
    "Models",
    "Monitor",
    "PackedColumn",
    "State",
    "System",
    "Table",
    "Transition",
    "Untyped",
    "View",
    "annotations_of",
    "class_attribute",
    "fields_of",
    "has_finalizer",
    "hints_of",
    "is_frozen",
]

_SLOTS_AT_ONCE = 8_192
_FREED_AT_ONCE = 4_000


class Table:
    """The entities that have exactly the same components."""

    __slots__ = ("_table",)

    def __init__(self, table: storage.StoredTable) -> None:
        self._table = table

    @property
    def types(self) -> frozenset[type]:
        """Every component type, with state tags. Equal sets are the same object, so it is a quick dict key."""
        return self._table.archetype.kinds

    @property
    def states(self) -> list[str]:
        """The states whose tags these entities have: usually one or none."""
        return [tag.state for tag in self._table.archetype.state_tags]

    @property
    def ids(self) -> IdArray:
        return self._table.ids

    def column(self, kind: type) -> Any:
        """For a packed type, a dict from field name to array. For any other, a list of the components."""
        table = self._table
        if issubclass(kind, Packed):
            return {field.name: table.arrays[field][: table.size] for field in packed_fields(kind)}
        return [kind()] * table.size if issubclass(kind, Tag) else table.lists[kind]

    def __len__(self) -> int:
        return self._table.size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and other._table is self._table

    def __hash__(self) -> int:
        return hash(self._table)


class View:
    """A window on a world. It keeps nothing, so it stays true across loads and costs nothing to make."""

    def __init__(self, world: World) -> None:
        self.world = world

    # Types

    def types(self) -> dict[str, type]:
        """The component types that the world has met, by name, without state tags."""
        return dict(self.world._registry.kinds)

    def name_of(self, kind: type) -> str:
        return self.world._registry.name_of(kind)

    def was_spawned(self, kind: type) -> bool:
        """Whether an entity has ever had this type, which registering it or querying for it does not imply."""
        return kind in self.world._store.archetypes.carried

    def is_reused_id(self, value: object) -> bool:
        """Whether this is an id of a later generation, living or dead. Few other large numbers fit a slot in use."""
        return type(value) is int and GENERATION < value < ID_LIMIT and 0 < value & SLOT_MASK < self.world._index.used

    def is_transient(self, kind: type) -> bool:
        """Whether saves leave this type out, and checkpoints keep it by reference."""
        return kind in self.world._registry.transient

    def is_uniform(self, kind: type) -> bool:
        """False once a `Host` has stored a value of another class under this type."""
        return kind not in self.world._registry.mixed

    @property
    def models(self) -> Models:
        """What this world's values are made of."""
        return self.world._models

    def codec(self, kind: type) -> Codec | None:
        """How this type turns into plain data, if the game or tecs has said."""
        return self.models.of(kind).codec

    # Entities

    @property
    def version(self) -> int:
        """A number that changes whenever entities come, go, or change tables, parents or keys, and on a load."""
        world = self.world
        return world._store.version + world._family.version + world._keys.version

    @property
    def has_staged(self) -> bool:
        """Whether the next barrier has anything to publish."""
        return self.world._staging.dirty

    @property
    def plugins(self) -> list[Callable[..., object]]:
        """Those that have run."""
        return list(self.world._plugins)

    def tables(self) -> list[Table]:
        """Every table, in iteration order. None is empty."""
        return [Table(table) for table in self.world._store.tables]

    def locate(self, entity: int) -> tuple[Table, int] | None:
        """The table and row of a published entity."""
        index = self.world._index
        place = index.place_of(entity)
        if isinstance(place, storage.StoredTable) and place in self.world._store.tables:
            return Table(place), index.rows[entity & SLOT_MASK]
        return None

    def locate_all(self, entities: Iterable[int]) -> dict[Table, dict[int, int]]:
        """For each of their tables, the rows of some entities by id. All must be published."""
        index = self.world._index
        homes, rows, found = index.homes, index.rows, defaultdict[int, dict[int, int]](dict)
        for entity in entities:
            found[homes[entity & SLOT_MASK]][entity] = rows[entity & SLOT_MASK]
        places: list[Any] = index.places
        return {Table(places[home]): each for home, each in found.items()}

    def foresee(self, entity: int) -> frozenset[type] | None:
        """An entity's types after the next barrier, but for what a pause adds. None if it will be dead."""
        edits = self.world._staging.foresee(entity)
        if edits is None:
            return None
        kinds = self.world._index.place_of(entity).archetype.kinds
        return frozenset(kind for kind in (*kinds, *edits) if edits.get(kind) is not REMOVED)

    def rank(self, ids: IdArray) -> IdArray:
        """Each entity's position in the listing order, which nothing changes while the entity lives."""
        return ids & SLOT_MASK

    def page(self, selection: list[Table | IdArray], offset: int, limit: int) -> list[int]:
        """Part of a selection of whole tables and arrays of living ids, in listing order."""
        index = self.world._index
        homes = index.home_array[: index.used]
        numbers = [part._table.number for part in selection if isinstance(part, Table)]
        chosen: NDArray[np.bool_]
        if len(numbers) == len(self.world._store.tables) and not self.world._staging.dirty:
            chosen = homes != 0
        elif len(numbers) <= 8:  # A few comparisons are quicker than one lookup per slot.
            chosen = np.zeros(len(homes), np.bool_)
            for number in numbers:
                chosen |= homes == number
        else:
            chosen = np.isin(np.arange(len(index.places)), numbers).take(homes)
        for part in selection:
            if not isinstance(part, Table):
                chosen[part & SLOT_MASK] = True
        ids: list[int] = []
        for start in range(0, len(chosen), _SLOTS_AT_ONCE):  # Counting is far quicker than listing.
            block = chosen[start : start + _SLOTS_AT_ONCE]
            if (count := int(np.count_nonzero(block))) > offset:
                ids += index.id_array[start + np.flatnonzero(block)[offset : offset + limit - len(ids)]].tolist()
                if len(ids) == limit:
                    break
            offset = max(0, offset - count)
        return ids

    # Children. Every id given must be alive.

    @property
    def has_children(self) -> bool:
        """Whether any entity has a parent."""
        return self.world._family.links > 0

    def parents(self, ids: IdArray) -> IdArray:
        """Each entity's parent, or 0."""
        return self.world._family.parents(ids)

    def child_count(self, entity: int) -> int:
        return self.world._family.count(entity)

    def trees(self, ids: IdArray) -> IdArray:
        """These distinct entities and all their descendants, each once: what despawning them would take."""
        return np.asarray(self.world._family.trees(ids), np.int64) if self.has_children else ids

    # States and systems

    def state_data(self) -> list[Any]:
        """The data of each entry of the stack, bottom first."""
        return list(self.world._states.data)

    def states(self) -> dict[str, State]:
        """Every created state, in the order of creation."""
        return dict(self.world._states.created)

    def plan(self, kind: TransitionKind, state: str = "") -> list[Effect]:
        """The hooks that a transition would run, in order. It raises what the transition would be refused with."""
        return [step for step in self.world._states.plan(kind, state)[1] if isinstance(step, Effect)]

    def systems(self) -> list[System]:
        """Every system, in run order."""
        return list(self.world._loop.schedule.ordered())

    def skipped_by(self, system: System, frame: int) -> str | None:
        """The `run_if`, or the part of one, that kept an enabled system from running in the latest frame."""
        is_skipped = system.enabled and system.skipped_in is not None and system.skipped_in >= frame
        return refuser(system.run_if) if is_skipped and system.run_if is not None else None

    @property
    def running_system(self) -> System | None:
        """The system that is running, or whose `run_if` or barrier is."""
        return self.world._loop.system

    @property
    def host(self) -> str | None:
        """The library that runs this world's frames, if the game does not call `update`."""
        return self.world._loop.host

    @property
    def frames_allowed(self) -> int:
        """How many frames are left of those that `Host.allow_frames` gave."""
        return self.world._loop.allowed

    @property
    def busy(self) -> bool:
        """Whether a frame, barrier or transition is under way, so that the world is not in a state to be shown."""
        world = self.world
        return world._loop.busy or world._barrier.running or world._states.in_transition

    # Checkpoints

    def capture(self) -> Checkpoint:
        """The present, for `open` alone. It runs no hook of the game's, and covers what checkpoints leave out."""
        return checkpoints.take(self.world, for_reading=True)

    def open(self, checkpoint: Checkpoint, pause: Callable[[], object] | None = None) -> World:
        """A scratch world that shows a checkpoint, for reading only. `pause` is called between small steps."""
        return checkpoints.open_in(World(self.world.timestep), self.world, checkpoint, pause)

    @contextlib.contextmanager
    def opened(self, checkpoint: Checkpoint, pause: Callable[[], object]) -> Iterator["View"]:
        """A view of `open`'s world, which is then emptied in small steps, not left for one long garbage collection."""
        scratch = self.open(checkpoint, pause)
        yield View(scratch)
        for column in [column for table in scratch._store.tables for column in table.lists.values()]:
            while column:
                del column[-_FREED_AT_ONCE:]
                pause()
