"""The archers never shoot. The bug: a squared distance is compared with a range that is not squared."""

from dataclasses import dataclass

import tecs

RANGE = 80


@dataclass
class Position:
    x: float
    y: float = 0.0


@dataclass
class Archer:
    cooldown: float = 0.0


def shoot(dt: float, world: tecs.World) -> None:
    hero = world.require(world.by_key("hero"), Position)
    for _, position, archer in world.query(Position, Archer):
        archer.cooldown -= dt
        distance = (position.x - hero.x) ** 2 + (position.y - hero.y) ** 2
        if archer.cooldown <= 0 and distance < RANGE:
            archer.cooldown = 2.0
            world.spawn(tecs.Name("arrow"), Position(position.x, position.y))


def create_world() -> tecs.World:
    world = tecs.World(seed=0)
    world.spawn(tecs.EntityKey("hero"), Position(0))
    world.spawn(Position(30), Archer())
    world.spawn(Position(0, 50), Archer())
    world.add_system(shoot)
    return world
