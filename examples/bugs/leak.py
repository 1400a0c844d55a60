"""Memory grows with each level. The bug: scorch marks are spawned with no state, so no pop takes them."""

from dataclasses import dataclass

import tecs
from tecs import runif


class Position(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


class Enemy(tecs.Tag): ...


@dataclass
class Decal:
    image: str


def fill_level(world: tecs.World) -> None:
    for _ in range(12):
        world.spawn(Enemy, Position(world.random.uniform(0, 100), world.random.uniform(0, 100)))


def start_level(dt: float, world: tecs.World) -> None:
    world.push_state("level")


def shoot(dt: float, world: tecs.World) -> None:
    """Kill one enemy, and leave the level when none is left."""
    for entity, position in world.query(Position, include=[Enemy]):
        world.spawn(Decal("scorch"), Position(position.x, position.y), state=None)
        world.despawn(entity)
        return
    world.pop_state()


def create_world() -> tecs.World:
    world = tecs.World(seed=0)
    world.create_state("menu", on_blur="disable", on_focus="enable")
    world.create_state("level", on_enter=fill_level)
    world.push_state("menu")
    world.spawn(tecs.Name("start button"))
    world.add_system(start_level, run_if=runif.both(runif.in_state("menu"), runif.every(1)))
    world.add_system(shoot, run_if=runif.both(runif.in_state("level"), runif.every(0.25)))
    return world
