"""The player dies with no enemy near. The bug: a medkit subtracts what it should add."""

from dataclasses import dataclass

import tecs
from tecs import runif


@dataclass
class Health:
    hp: int = 10


class Armor(tecs.Packed):
    points: int = 2


def spawn_player(world: tecs.World) -> None:
    world.spawn(tecs.EntityKey("player"), tecs.Name("hero"), Health(), Armor())


def acid_rain(dt: float, world: tecs.World) -> None:
    for _, armor in world.query(Armor).chunks():
        armor.points[armor.points > 0] -= 1


def use_medkit(dt: float, world: tecs.World) -> None:
    for _, health in world.query(Health):
        health.hp -= 6


def bury(dt: float, world: tecs.World) -> None:
    for entity, health in world.query(Health):
        if health.hp <= 0:
            world.despawn(entity)


def respawn(dt: float, world: tecs.World) -> None:
    if world.by_key("player") is None:
        spawn_player(world)


def create_world() -> tecs.World:
    world = tecs.World(seed=0)
    world.create_state("game")
    world.push_state("game")
    spawn_player(world)
    world.add_system(respawn)
    world.add_system(acid_rain, run_if=runif.every(1.5))
    world.add_system(use_medkit, run_if=runif.every(2))
    world.add_system(bury)
    return world
