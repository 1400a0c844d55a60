"""Keeps a `tecs.World` equal to one of esper's: the game's changes go in, and a client's come back."""

import weakref
from collections import deque
from dataclasses import dataclass
from itertools import chain
from typing import Any

from debugserver.inspection.mirrored import MirroredWorld
from debugserver.live.adapters.esper.database import Components, Database
from debugserver.live.adapters.esper.processors import Processors
from debugserver.live.adapters.kinds import Kinds
from tecs import ArgumentError, Checkpoint, SnapshotError
from tecs.introspect import Host, Monitor, View, has_finalizer

# A game may write into esper's dicts directly, so some entities are looked at again every so many turns.
_AUDITED, _AUDIT_TURNS = 16, 16
# A larger world is kept up to date with nobody looking, or the first command would stall the game.
_MOST_UNFILLED = 10_000


@dataclass
class EsperWorld:
    """The resource that says which of the game's worlds is shown, and the id that it will give out next."""

    name: str = ""
    next_id: int = 1


class Mirror(Monitor):
    def __init__(self) -> None:
        self.world = _MirrorWorld(self)
        self.host = Host(self.world)
        self.host.take_over("esper")
        self.processors = Processors(self.host)
        self.database: Database | None = None
        self.elsewhere: deque[tuple[Any, bool]] = deque()
        """The calls of `changed` that other threads would have made."""
        self.status = self.world.resources.add(EsperWorld())
        self._kinds = Kinds(self.world)
        self._kinds.name(EsperWorld)
        self._shown: dict[Any, Components] = {}
        """What the world has of each entity, or will have after its barrier."""
        self._unaudited: list[Any] = []
        self._names: dict[int, tuple[weakref.ref[Any], str]] = {}
        self._worlds = 0
        self.serving = False
        """Whether a change to the world is a client's, which esper must get too."""
        self.world.add_monitor(self)

    # From esper to the world

    def show(self, database: Database) -> None:
        """Replace the world's contents with one of esper's worlds."""
        self.database, self.world.originals = database, database.entities
        self.status.name = database.context or self._name_of(database.owner)
        self._count()
        living = database.living()
        self._kinds.meet(chain.from_iterable(living.values()))
        self._shown = {entity: dict(has) for entity, has in living.items()} if self.world.is_filled else {}
        self._unaudited = []
        shown = self._shown.items()
        self.host.replace_all({entity: self._stored(has) for entity, has in shown if self._can_show(entity)})

    def _count(self) -> None:
        if self.database is not None and self.database.is_current:
            self.status.next_id = self.database.next_id

    def changed(self, entity: Any, is_new: bool) -> None:
        """The game has called esper about an entity."""
        world = self.world
        if is_new:
            if entity == self.status.next_id:
                self.status.next_id += 1
            else:
                self._count()
        if world.is_filled:
            self._update(entity)
        else:  # A class's name depends on those before it, and must be the same in a replay, which is filled at once.
            self._kinds.meet(world.originals.get(entity, ()))

    def catch_up(self) -> None:
        """Look at every entity again."""
        if self.database is None:
            return
        was_serving, self.serving, self._unaudited = self.serving, False, []
        try:
            self._follow_processors(self.database)
            self._update_all(self.database)
            self.world.commit()
        finally:
            self.serving = was_serving

    def _follow_processors(self, database: Database) -> None:
        if database.is_current:
            self.processors.follow(database.owner._processors)

    def _update_all(self, database: Database) -> None:
        self._count()
        for entity in {**self._shown, **database.entities}:
            self._update(entity)

    def _update(self, entity: Any) -> None:
        assert self.database is not None
        has, had, world = self.database.entities.get(entity), self._shown.get(entity), self.world
        if has is None or entity in self.database.dead:
            if had is not None:
                del self._shown[entity]
                if self._can_show(entity):
                    world.despawn(entity)
                    self._let_go(had if has is None else {})
        elif had is None:
            self._spawn(entity, has)
        elif self._can_show(entity):
            for key, component in has.items():
                if had.get(key, had) is not component:
                    self.host.put(entity, self._kinds[key], component)
                    had[key] = component
            if len(had) > len(has):
                gone = {key: had.pop(key) for key in list(had) if key not in has}
                for key in gone:
                    world.remove(entity, self._kinds[key])
                self._let_go(gone)

    def audit(self) -> None:
        """Take in what changed with no call of esper's on this thread."""
        if (database := self.database) is None:
            return
        entities = database.entities
        if database.owner._entities is not entities and database.is_lost:
            self.show(database := Database(database.owner))
            entities = database.entities
        while self.elsewhere:
            self.changed(*self.elsewhere.popleft())
        if not self.world.is_filled:
            if len(entities) > _MOST_UNFILLED:
                self.world.fill()
            return
        self._follow_processors(database)
        if len(entities) - len(entities.keys() & database.dead) != len(self._shown):
            self._update_all(database)
        if self.world.frame % _AUDIT_TURNS == 0:
            self._unaudited = self._unaudited or list(entities)
            for entity in self._unaudited[-_AUDITED:]:
                self._update(entity)
            del self._unaudited[-_AUDITED:]

    def _spawn(self, entity: Any, has: Components) -> None:
        if self._can_show(entity):
            if not self.host.can_spawn_as(entity):
                self.world.commit()  # esper 1 brings a deleted entity back when it is given a component.
                if not self.host.can_spawn_as(entity):
                    return
            self.host.spawn_as(entity, self._stored(has))
        self._shown[entity] = dict(has)

    def _can_show(self, entity: Any) -> bool:
        """esper 1 lets a game make up ids. One far beyond those given out would cost gigabytes."""
        return type(entity) is int and 0 < entity < self.status.next_id + 2**20

    def _stored(self, components: Components) -> dict[type, Any]:
        kinds = self._kinds
        return {kinds[key]: component for key, component in components.items()}

    def _let_go(self, components: Components) -> None:
        """Drop at once a component whose end the game would notice: esper holds event handlers weakly."""
        if any(weakref.getweakrefcount(each) or has_finalizer(type(each)) for each in components.values()):
            self.world.commit()

    def _name_of(self, owner: Any) -> str:
        self._names = {key: entry for key, entry in self._names.items() if entry[0]() is not None}
        if id(owner) not in self._names:
            self._worlds += 1
            self._names[id(owner)] = weakref.ref(owner), f"{type(owner).__name__} {self._worlds}"
        return self._names[id(owner)][1]

    # From the world to esper

    def between_frames(self) -> None:
        self.serving = True  # The game's own changes have had their barrier, and this monitor is the first.

    def take_id(self) -> int:
        if self.database is None:
            raise ArgumentError("the game has not used esper yet, so there is no world to spawn into.")
        with self.database.current():
            entity = self.database.next_id
            self.status.next_id = self.database.next_id = entity + 1
        return entity

    def replaced(self, entity: int, kind: type) -> None:
        if self.serving and (database := self.database) is not None and entity in self._shown:
            key = self._kinds.key_of(kind)
            self._shown[entity][key] = database.entities[entity][key] = self.world.get(entity, kind)
            with database.current():
                database.clear_cache()

    def barrier_finished(self) -> None:
        if self.serving:
            self._write_back(loaded=False)

    def loaded(self) -> None:
        if self.serving:
            self._write_back(loaded=True)

    def _write_back(self, loaded: bool) -> None:
        if (database := self.database) is None:
            return
        wanted = self._contents()
        with database.current():
            lingering = set(database.dead) if loaded else set()
            for entity in [*filter(self._can_show, self._shown), *lingering]:
                if entity not in wanted:
                    database.write(entity, None)
                    self._shown.pop(entity, None)
            for entity in sorted(wanted):
                if loaded and entity in database.entities:  # A game may rely on the order of creation.
                    database.entities[entity] = database.entities.pop(entity)
                database.write(entity, wanted[entity])
            self._shown.update(wanted)
            database.clear_cache()
            if loaded:
                self.status = self.world.resources.get(EsperWorld) or self.world.resources.add(self.status)
                self.status.name = database.context or self._name_of(database.owner)
            next_id = self.status.next_id if loaded else database.next_id
            self.status.next_id = database.next_id = max(next_id, max(wanted, default=0) + 1)

    def _contents(self) -> dict[int, Components]:
        view, contents = View(self.world), dict[int, Components]()
        for table in view.tables():
            kinds = sorted(table.types, key=view.name_of)  # A set's order would differ in a replay.
            keys = [self._kinds.key_of(kind) for kind in kinds]
            for entity, *row in zip(table.ids.tolist(), *map(table.column, kinds), strict=True):
                contents[entity] = dict(zip(keys, row, strict=True))
        return contents


class _MirrorWorld(MirroredWorld):
    """The world that shows an esper game. It takes its ids from esper, and refuses what esper could not hold."""

    def __init__(self, mirror: Mirror) -> None:
        super().__init__(seed=0)
        self.mirror, self.originals = mirror, {}

    def _catch_up(self) -> None:
        self.mirror.catch_up()

    def spawn(self, *components: object, state: Any = None, parent: Any = None) -> int:
        if parent is not None:
            raise ArgumentError("an entity of esper's has no parent.")
        entity = self.mirror.take_id()
        self.mirror.host.spawn_as(entity, {type(component): component for component in components})
        return entity

    def set_parent(self, child: Any, parent: Any) -> None:
        if parent is not None:
            raise ArgumentError("an entity of esper's has no parent.")

    def restore(self, checkpoint: Checkpoint, *options: Any, **named: Any) -> None:
        then, now = View(self).open(checkpoint).resources[EsperWorld].name, self.mirror.status.name
        if then and then != now:
            raise SnapshotError(
                f"cannot go back to frame {checkpoint.frame}: the game was in esper's world {then!r} then, and is in"
                f" {now!r} now."
            )
        super().restore(checkpoint, *options, **named)
