"""The enemies stand still after the cutscene. The bug: `game` pauses on blur, and has no `on_focus`."""

import tecs
from tecs import runif


class Position(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


class Enemy(tecs.Tag): ...


def march(dt: float, world: tecs.World) -> None:
    for _, position in world.query(Position, include=[Enemy], exclude=tecs.INACTIVE).chunks():
        position.x += 30 * dt


def start_cutscene(dt: float, world: tecs.World) -> None:
    world.push_state("cutscene")


def end_cutscene(dt: float, world: tecs.World) -> None:
    world.pop_state()


def create_world() -> tecs.World:
    world = tecs.World(seed=0)
    world.create_state("game", on_blur="pause")
    world.create_state("cutscene")
    world.push_state("game")
    world.spawn(tecs.EntityKey("boss"), tecs.Name("ogre"), Enemy, Position())
    for row in range(1, 5):
        world.spawn(tecs.Name("orc"), Enemy, Position(0, 10 * row))
    world.add_system(march)
    world.add_system(start_cutscene, run_if=runif.after(1))
    world.add_system(end_cutscene, run_if=runif.both(runif.in_state("cutscene"), runif.after(2)))
    return world
