"""An entity-component-system world with a state stack. Start with `World`."""

from tecs import runif
from tecs.builtins import INACTIVE, Disabled, Entity, EntityKey, Name, Paused
from tecs.components import Tag
from tecs.errors import (
    ArgumentError,
    BarrierError,
    ComponentError,
    DuplicateKeyError,
    DuplicateStateError,
    EmptyStackError,
    HierarchyError,
    MissingComponentError,
    QueryError,
    ScheduleError,
    SnapshotError,
    TecsError,
    TransitionLoopError,
    UnknownEntityError,
    UnknownResourceError,
    UnknownStateError,
)
from tecs.events import (
    Observer,
    OnDespawn,
    OnSpawn,
    SnapshotLoaded,
    StateBlur,
    StateEnter,
    StateExit,
    StateFocus,
)
from tecs.packed import Packed
from tecs.query import Query
from tecs.schedule import Phase
from tecs.snapshot.checkpoints import Checkpoint
from tecs.states import Hook
from tecs.world import World

__all__ = [
    "INACTIVE",
    "ArgumentError",
    "BarrierError",
    "Checkpoint",
    "ComponentError",
    "Disabled",
    "DuplicateKeyError",
    "DuplicateStateError",
    "EmptyStackError",
    "Entity",
    "EntityKey",
    "HierarchyError",
    "Hook",
    "MissingComponentError",
    "Name",
    "Observer",
    "OnDespawn",
    "OnSpawn",
    "Packed",
    "Paused",
    "Phase",
    "Query",
    "QueryError",
    "ScheduleError",
    "SnapshotError",
    "SnapshotLoaded",
    "StateBlur",
    "StateEnter",
    "StateExit",
    "StateFocus",
    "Tag",
    "TecsError",
    "TransitionLoopError",
    "UnknownEntityError",
    "UnknownResourceError",
    "UnknownStateError",
    "World",
    "runif",
]
