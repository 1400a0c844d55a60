"""The world: one object through which a game reaches everything else."""

import numbers
import os
import random
from collections.abc import Callable
from typing import Any, TypedDict, TypeVar, Unpack, overload

from tecs import runif
from tecs.components import Tag
from tecs.entities import AnyId, Entities
from tecs.errors import ArgumentError, check_function
from tecs.events import WORLD, Observer
from tecs.loop import Loop, check_seconds
from tecs.monitor import Monitor
from tecs.query import Kinds, Query, as_kinds
from tecs.resources import Resources
from tecs.schedule import Names, Phase, Predicate, System, SystemFunction
from tecs.snapshot import checkpoints, saves
from tecs.snapshot.checkpoints import Checkpoint
from tecs.states import HookLike, WorldFunction
from tecs.storage.barrier import Barrier
from tecs.storage.index import as_id
from tecs.values import Models

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")
F = TypeVar("F")
S = TypeVar("S", bound=SystemFunction)


class Filters(TypedDict, total=False):
    include: Kinds
    exclude: Kinds
    any_of: Kinds


class SystemOptions(TypedDict, total=False):
    name: str | None
    run_if: Predicate | None
    before: Names
    after: Names
    while_frozen: bool


class World(Entities):
    """Entities, systems and a stack of states. Worlds share nothing, and each belongs to one thread."""

    def __init__(self, timestep: float = 1 / 60, seed: int | str | bytes | None = None) -> None:
        super().__init__()
        self.resources = Resources()
        self.random = random.Random(int(seed) if isinstance(seed, numbers.Integral) else seed)
        """The game's source of chance. Saves and checkpoints hold its state, so replays repeat."""
        self._barrier = Barrier(self._store, self._staging, self._keys, self._events, self._monitors)
        self._loop = Loop(timestep, self._staging, self._barrier, self._states, self._monitors)
        self._models = Models()
        self._queries: dict[object, Query[*tuple[Any, ...]]] = {}
        self._plugins: list[WorldFunction] = []

    def add_plugin(self, plugin: WorldFunction) -> None:
        """Call `plugin(world)`, unless it was added before."""
        check_function(plugin, "a plugin", "world")
        if plugin not in self._plugins:
            self._plugins.append(plugin)
            try:
                plugin(self)
            except BaseException:
                self._plugins.remove(plugin)
                raise

    # Queries

    @overload
    def query(self, **filters: Unpack[Filters]) -> Query[()]: ...
    @overload
    def query(self, a: type[A], /, **filters: Unpack[Filters]) -> Query[A]: ...
    @overload
    def query(self, a: type[A], b: type[B], /, **filters: Unpack[Filters]) -> Query[A, B]: ...
    @overload
    def query(self, a: type[A], b: type[B], c: type[C], /, **filters: Unpack[Filters]) -> Query[A, B, C]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], d: type[D], /, **filters: Unpack[Filters]
    ) -> Query[A, B, C, D]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], /, **filters: Unpack[Filters]
    ) -> Query[A, B, C, D, E]: ...
    @overload
    def query(
        self,
        a: type[A],
        b: type[B],
        c: type[C],
        d: type[D],
        e: type[E],
        f: type[F],
        /,
        **filters: Unpack[Filters],
    ) -> Query[A, B, C, D, E, F]: ...
    @overload
    def query(self, *fetch: type, **filters: Unpack[Filters]) -> Query[*tuple[Any, ...]]: ...
    def query(
        self, *fetch: type, include: Kinds = (), exclude: Kinds = (), any_of: Kinds = ()
    ) -> Query[*tuple[Any, ...]]:
        """Match entities with every `fetch` and `include` type, no `exclude` type, and one of `any_of`.

        Nothing is excluded unless you say so: pass `exclude=tecs.INACTIVE` to skip paused entities.
        """
        given = (
            fetch,
            tuple(include) if type(include) is list else include,
            tuple(exclude) if type(exclude) is list else exclude,
            tuple(any_of) if type(any_of) is list else any_of,
        )
        try:
            return self._queries[given]
        except (KeyError, TypeError):
            key = (as_kinds(fetch), as_kinds(include), as_kinds(exclude), as_kinds(any_of))
        for kinds in key:
            for kind in kinds:
                self._registry.meet(kind)
        if key not in self._queries:
            self._queries[key] = Query(self._store, *key)
        if all(isinstance(kinds, tuple | type) for kinds in given):
            self._queries[given] = self._queries[key]
        return self._queries[key]

    # Systems and frames

    def add_system(
        self,
        fn: SystemFunction,
        phase: Phase = Phase.UPDATE,
        name: str | None = None,
        run_if: Predicate | None = None,
        before: Names = (),
        after: Names = (),
        while_frozen: bool = False,
    ) -> str:
        """Run `fn(dt, world)` in each frame, from the next one on. Returns the system's name."""
        check_function(fn, "a system", "dt", "world")
        name = self._loop.schedule.free_name(fn) if name is None else name
        self._loop.add(System(fn, phase, name, run_if, before, after, while_frozen))
        for timer in runif._timers_in(run_if):
            self._timers.name(name, timer)  # In written order, which short-circuits cannot change.
        return name

    @overload
    def system(self, phase: Phase = ..., **options: Unpack[SystemOptions]) -> Callable[[S], S]: ...
    @overload
    def system(self, fn: S, /) -> S: ...
    def system(self, phase: Any = Phase.UPDATE, **options: Unpack[SystemOptions]) -> Any:
        """`add_system` as a decorator, with or without arguments."""
        if callable(phase):
            return self.system(**options)(phase)

        def add(fn: S) -> S:
            self.add_system(fn, phase, **options)
            return fn

        return add

    def remove_system(self, name: str) -> None:
        self._loop.schedule.remove(name)
        self._timers.forget(name)

    def update(self, dt: float) -> None:
        """Run one frame of `dt` seconds. While frozen, run only RENDER and `while_frozen` systems."""
        self._loop.update(self, dt)

    def step(self, dt: float | None = None) -> None:
        """Run one whole frame even while frozen, of `timestep` seconds unless told, ignoring `speed`."""
        self._loop.step(self, self.timestep if dt is None else check_seconds("dt", dt))

    def shutdown(self) -> None:
        """Run the SHUTDOWN systems, once. Called from a system, it waits for the end of the frame."""
        self.defer(self._loop.shutdown)

    def commit(self) -> None:
        """Publish staged changes now: a barrier."""
        if self._staging.dirty or self._loop.deferred:
            self._loop.commit(self)

    def defer(self, fn: WorldFunction) -> None:
        """Call `fn(world)` when the running `update` or barrier ends; outside both, at once."""
        if not callable(fn):
            raise ArgumentError(f"defer takes a function of the world, not {fn!r:.80}.")
        self._loop.defer(self, fn)

    @property
    def frame(self) -> int:
        """The number of finished frames."""
        return self._loop.frame

    @property
    def timestep(self) -> float:
        """The seconds in one FIXED_UPDATE step."""
        return self._loop.timestep

    @property
    def frozen(self) -> bool:
        """Whether `update` stands still. Setting it takes effect when the current frame ends."""
        return self._loop.frozen

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        self._loop.frozen, self._loop.allowed = bool(frozen), 0

    @property
    def speed(self) -> float:
        """What `update` multiplies `dt` by."""
        return self._loop.speed

    @speed.setter
    def speed(self, factor: float) -> None:
        self._loop.speed = check_seconds("speed", factor)

    # Events

    def observe(self, address: AnyId, event_type: type[A], callback: Callable[[A], object]) -> Observer:
        """Call `callback(event)` for events of this exact type sent to an entity, or to 0, the world."""
        if not isinstance(event_type, type) or not callable(callback):
            raise ArgumentError(f"observe takes an event's class and a function, not {event_type!r}, {callback!r}.")
        target = WORLD if as_id(address) == WORLD else self._living(address)
        return self._events.observe(target, event_type, callback)

    def emit(self, address: AnyId, event: object) -> None:
        """Call the observers of this event at this address now, in the order in which they registered."""
        if isinstance(event, type):
            raise ArgumentError(f"{event.__name__} is a class. Emit an instance: {event.__name__}(...).")
        for observer in self._events.observers(address if type(address) is int else as_id(address), type(event)):
            observer(event)

    # The state stack

    def create_state(
        self,
        name: str,
        on_enter: WorldFunction | None = None,
        on_blur: HookLike = None,
        on_focus: HookLike = None,
        on_exit: HookLike = "despawn",
    ) -> type[Tag]:
        """Define a state and return its tag. A hook is None, an action, a function of the world, or a Hook."""
        hooks = {"on_enter": on_enter, "on_blur": on_blur, "on_focus": on_focus, "on_exit": on_exit}
        return self._states.create(name, hooks)  # type: ignore[arg-type]

    def push_state(self, name: str, data: object = None) -> None:
        """Blur the top state and enter `name`. The stack changes at once, and entities at the barrier."""
        self._states.request(self, "push", name, data)

    def pop_state(self, result: object = None) -> None:
        """Exit the top state and focus the one below, which gets `result` in its StateFocus."""
        self._states.request(self, "pop", value=result)

    def switch_state(self, name: str, data: object = None) -> None:
        """Exit the top state and enter `name`. The state below hears nothing."""
        self._states.request(self, "switch", name, data)

    def state_data(self, name: str | None = None) -> Any:
        """The `data` of the top entry of the stack, or of the highest one of this name. None if there is none."""
        return self._states.data_of(name)

    def peek_state(self) -> str | None:
        stack = self._states.stack
        return stack[-1] if stack else None

    def list_states(self) -> list[str]:
        """The pushed states, bottom first."""
        return list(self._states.stack)

    # Saves and checkpoints

    def save_snapshot(self, path: str | os.PathLike[str] | None = None) -> bytes:
        """Return a save game, and write it to `path` atomically if one is given."""
        return saves.save(self, path)

    def load_snapshot(self, source: bytes | str | os.PathLike[str]) -> None:
        """Load a save game from bytes or a path. On SnapshotError the world is as it was."""
        saves.load(self, source)

    def checkpoint(self) -> Checkpoint:
        """Copy the world in memory."""
        return checkpoints.take(self)

    def restore(self, checkpoint: Checkpoint, in_place: bool = False) -> None:
        """Go back to a checkpoint, which can be used again. `in_place` puts the values back into the same objects."""
        checkpoints.restore(self, checkpoint, in_place)

    def register_codec(
        self, kind: type[A], encode: Callable[[A], Any], decode: Callable[[Any], A], saves_only: bool = False
    ) -> None:
        """Say how a type turns into plain data and back: for saves and, unless `saves_only`, for all else too."""
        self._models.register_codec(kind, encode, decode, saves_only)

    def register_properties(self, kind: type, *names: str) -> None:
        """Name properties that are safe for the debugger to read, as fields of this class and its subclasses."""
        self._models.register_properties(kind, names)

    # Tools

    def add_monitor(self, monitor: Monitor) -> None:
        """Let a tool follow this world. See `tecs.introspect`."""
        self._monitors.add(monitor)

    def remove_monitor(self, monitor: Monitor) -> None:
        self._monitors.remove(monitor)

    def __repr__(self) -> str:
        return f"<World: {len(self)} entities, frame {self.frame}, stack {self.list_states()}>"
