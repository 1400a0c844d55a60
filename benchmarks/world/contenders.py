"""The same work in each library, written as its own documentation would.

Entities start in a state, which for a peer is a marker component or tag. Coordinates are small multiples
of a half, so sums are exact in any order and can be compared.
"""

from collections import deque
from dataclasses import dataclass
from typing import Any, Protocol

import esper
import numpy as np
import snecs
import tcod.ecs

import tecs

DT = 0.5
CHURN = 100


@dataclass(slots=True)
class Position:
    x: float
    y: float


@dataclass(slots=True)
class Velocity:
    x: float
    y: float


@dataclass(slots=True)
class Shield:
    strength: int


class PackedPosition(tecs.Packed):
    x: float
    y: float


class PackedVelocity(tecs.Packed):
    x: float
    y: float


class Burning(tecs.Tag): ...


class Contender(Protocol):
    name: str

    def spawn(self, count: int) -> Any:
        """Spawn entities whose x counts up from 0, and return their handles."""

    def move(self) -> None: ...
    def get(self, handles: list[Any]) -> float: ...
    def pause(self) -> None: ...
    def resume(self) -> None: ...
    def pop(self) -> None: ...
    def shield(self, handle: Any) -> None: ...
    def unshield(self, handle: Any) -> None: ...

    def toggle(self, handles: list[Any]) -> int:
        """Add a component to each, and take it off again. Return how many had it in between."""

    def churn(self, handles: deque[Any]) -> None:
        """Despawn the oldest hundred, spawn a hundred, tag them, and move everything."""

    def digest(self) -> tuple[int, int, int, float]:
        """How many are alive, paused and burning, and the sum of their x."""


def oldest(handles: deque[Any]) -> list[Any]:
    return [handles.popleft() for _ in range(CHURN)]


class Objects:
    name = "tecs objects"
    position: Any = Position
    velocity: Any = Velocity

    def __init__(self) -> None:
        self.world = world = tecs.World()
        world.create_state("game", on_blur="pause", on_focus="resume")
        world.create_state("pause")
        world.push_state("game")
        self.movers = world.query(self.position, self.velocity, exclude=tecs.INACTIVE)

    def spawn(self, count: int) -> Any:
        world = self.world
        handles = [world.spawn(Position(x + 0.0, x + 1.0), Velocity(x % 3.0, x % 5.0)) for x in range(count)]
        world.commit()
        return handles

    def move(self) -> None:
        for _, position, velocity in self.movers:
            position.x += velocity.x * DT
            position.y += velocity.y * DT
        self.world.commit()

    def get(self, handles: list[Any]) -> float:
        get, kind, total = self.world.get, self.position, 0.0
        for handle in handles:
            total += get(handle, kind).x
        return total

    def pause(self) -> None:
        self.world.push_state("pause")
        self.world.commit()

    def resume(self) -> None:
        self.world.pop_state()
        self.world.commit()

    pop = resume

    def shield(self, handle: Any) -> None:
        self.world.set(handle, Shield(1))
        self.world.commit()

    def unshield(self, handle: Any) -> None:
        self.world.remove(handle, Shield)
        self.world.commit()

    def toggle(self, handles: list[Any]) -> int:
        world = self.world
        for handle in handles:
            world.set(handle, Shield(1))
        world.commit()
        shielded = sum(1 for _ in world.query(Shield))
        for handle in handles:
            world.remove(handle, Shield)
        world.commit()
        return shielded

    def churn(self, handles: deque[Any]) -> None:
        self.world.despawn_many(oldest(handles))
        born = list(map(int, self.spawn(CHURN)))
        for handle in born:
            self.world.set(handle, Burning)
        self.world.commit()
        handles += born
        self.move()

    def digest(self) -> tuple[int, int, int, float]:
        world = self.world
        return len(world), len(world.query(tecs.Paused)), len(world.query(Burning)), self.sum_of_x()

    def sum_of_x(self) -> float:
        return sum(position.x for _, position in self.world.query(Position))


class Packed(Objects):
    name = "tecs packed"
    position = PackedPosition
    velocity = PackedVelocity

    def spawn(self, count: int) -> Any:
        x: Any = np.arange(count)
        handles = self.world.spawn_many(count, PackedPosition(x, x + 1.0), PackedVelocity(x % 3, x % 5))
        self.world.commit()
        return handles

    def move(self) -> None:
        for _, position, velocity in self.movers.chunks():
            position.x += velocity.x * DT
            position.y += velocity.y * DT
        self.world.commit()

    def get(self, handles: list[Any]) -> float:
        # A loop of its own, since Python slows one that meets two classes.
        return sum([self.world.get(handle, PackedPosition).x for handle in handles])

    def sum_of_x(self) -> float:
        return sum(float(position.x.sum()) for _, position in self.world.query(PackedPosition).chunks())


class InGame: ...


class Paused: ...


class Esper:
    name = "esper"

    def __init__(self) -> None:
        esper.clear_database()

    def spawn(self, count: int) -> Any:
        create, state = esper.create_entity, InGame()
        return [create(Position(x + 0.0, x + 1.0), Velocity(x % 3.0, x % 5.0), state) for x in range(count)]

    def move(self) -> None:
        for _, (position, velocity) in esper.get_components(Position, Velocity):
            position.x += velocity.x * DT
            position.y += velocity.y * DT

    def get(self, handles: list[Any]) -> float:
        get, kind, total = esper.component_for_entity, Position, 0.0
        for handle in handles:
            total += get(handle, kind).x
        return total

    def pause(self) -> None:
        add, paused = esper.add_component, Paused()
        for entity, _ in esper.get_component(InGame):
            add(entity, paused)

    def resume(self) -> None:
        remove = esper.remove_component
        for entity, _ in esper.get_component(Paused):
            remove(entity, Paused)

    def pop(self) -> None:
        for entity, _ in esper.get_component(InGame):
            esper.delete_entity(entity, True)
        esper.get_component(InGame)  # Its query cache lets go of the components only now.

    def shield(self, handle: Any) -> None:
        esper.add_component(handle, Shield(1))

    def unshield(self, handle: Any) -> None:
        esper.remove_component(handle, Shield)

    def toggle(self, handles: list[Any]) -> int:
        for handle in handles:
            esper.add_component(handle, Shield(1))
        shielded = sum(1 for _ in esper.get_component(Shield))
        for handle in handles:
            esper.remove_component(handle, Shield)
        return shielded

    def churn(self, handles: deque[Any]) -> None:
        for handle in oldest(handles):
            esper.delete_entity(handle, True)
        born, burning = self.spawn(CHURN), Burning()
        for handle in born:
            esper.add_component(handle, burning)
        handles += born
        self.move()

    def digest(self) -> tuple[int, int, int, float]:
        alive, paused, burning = (esper.get_component(kind) for kind in (Position, Paused, Burning))
        return len(alive), len(paused), len(burning), sum(position.x for _, position in alive)


@snecs.register_component
@dataclass(slots=True)
class SnecsPosition(snecs.Component):
    x: float
    y: float


@snecs.register_component
@dataclass(slots=True)
class SnecsVelocity(snecs.Component):
    x: float
    y: float


@snecs.register_component
@dataclass(slots=True)
class SnecsShield(snecs.Component):
    strength: int


SnecsInGame, SnecsPaused, SnecsBurning = (
    snecs.register_component(type(snecs.Component)(name, (snecs.Component,), {"__slots__": ()}))
    for name in ("SnecsInGame", "SnecsPaused", "SnecsBurning")
)


class Snecs:
    name = "snecs"

    def __init__(self) -> None:
        self.world = snecs.World()
        self.movers = snecs.Query((SnecsPosition, SnecsVelocity), self.world).compile()

    def having(self, kind: Any) -> Any:
        return snecs.Query((kind,), self.world)

    def spawn(self, count: int) -> Any:
        create, world, state = snecs.new_entity, self.world, SnecsInGame()
        return [
            create((SnecsPosition(x + 0.0, x + 1.0), SnecsVelocity(x % 3.0, x % 5.0), state), world)
            for x in range(count)
        ]

    def move(self) -> None:
        for _, (position, velocity) in self.movers:
            position.x += velocity.x * DT
            position.y += velocity.y * DT

    def get(self, handles: list[Any]) -> float:
        get, kind, world, total = snecs.entity_component, SnecsPosition, self.world, 0.0
        for handle in handles:
            total += get(handle, kind, world).x
        return total

    def pause(self) -> None:
        add, world, paused = snecs.add_component, self.world, SnecsPaused()
        for entity, _ in self.having(SnecsInGame):
            add(entity, paused, world)

    def resume(self) -> None:
        remove, world = snecs.remove_component, self.world
        for entity, _ in self.having(SnecsInGame):
            remove(entity, SnecsPaused, world)

    def pop(self) -> None:
        for entity in [entity for entity, _ in self.having(SnecsInGame)]:
            snecs.delete_entity_immediately(entity, self.world)

    def shield(self, handle: Any) -> None:
        snecs.add_component(handle, SnecsShield(1), self.world)

    def unshield(self, handle: Any) -> None:
        snecs.remove_component(handle, SnecsShield, self.world)

    def toggle(self, handles: list[Any]) -> int:
        for handle in handles:
            snecs.add_component(handle, SnecsShield(1), self.world)
        shielded = sum(1 for _ in self.having(SnecsShield))
        for handle in handles:
            snecs.remove_component(handle, SnecsShield, self.world)
        return shielded

    def churn(self, handles: deque[Any]) -> None:
        for handle in oldest(handles):
            snecs.delete_entity_immediately(handle, self.world)
        born, burning = self.spawn(CHURN), SnecsBurning()
        for handle in born:
            snecs.add_component(handle, burning, self.world)
        handles += born
        self.move()

    def digest(self) -> tuple[int, int, int, float]:
        alive, paused, burning = (list(self.having(kind)) for kind in (SnecsPosition, SnecsPaused, SnecsBurning))
        return len(alive), len(paused), len(burning), sum(position.x for _, (position,) in alive)


class Tcod:
    name = "tcod-ecs"

    def __init__(self) -> None:
        self.registry = tcod.ecs.Registry()

    def spawn(self, count: int) -> Any:
        create = self.registry.new_entity
        return [
            create({Position: Position(x + 0.0, x + 1.0), Velocity: Velocity(x % 3.0, x % 5.0)}, tags=["game"])
            for x in range(count)
        ]

    def move(self) -> None:
        for position, velocity in self.registry.Q[Position, Velocity]:
            position.x += velocity.x * DT
            position.y += velocity.y * DT

    def get(self, handles: list[Any]) -> float:
        total = 0.0
        for handle in handles:
            total += handle.components[Position].x
        return total

    def tagged(self, tag: str) -> list[Any]:
        return list(self.registry.Q.all_of(tags=[tag], traverse=()))

    def pause(self) -> None:
        for entity in self.tagged("game"):
            entity.tags.add("paused")

    def resume(self) -> None:
        for entity in self.tagged("game"):
            entity.tags.discard("paused")

    def pop(self) -> None:
        for entity in self.tagged("game"):
            entity.clear()

    def shield(self, handle: Any) -> None:
        handle.components[Shield] = Shield(1)

    def unshield(self, handle: Any) -> None:
        del handle.components[Shield]

    def toggle(self, handles: list[Any]) -> int:
        for handle in handles:
            handle.components[Shield] = Shield(1)
        shielded = sum(1 for _ in self.registry.Q[(Shield,)])
        for handle in handles:
            del handle.components[Shield]
        return shielded

    def churn(self, handles: deque[Any]) -> None:
        for handle in oldest(handles):
            handle.clear()
        born = self.spawn(CHURN)
        for handle in born:
            handle.tags.add("burning")
        handles += born
        self.move()

    def digest(self) -> tuple[int, int, int, float]:
        xs = [position.x for (position,) in self.registry.Q[(Position,)]]
        return len(xs), len(self.tagged("paused")), len(self.tagged("burning")), sum(xs)
