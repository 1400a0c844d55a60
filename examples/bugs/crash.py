"""The game dies as the second wave arrives. The bug: that wave's ghost has a mass of zero."""

from dataclasses import dataclass

import tecs
from tecs import runif


@dataclass
class Body:
    mass: float
    speed: float = 0.0


def accelerate(body: Body, force: float) -> None:
    body.speed += force / body.mass


def blow_wind(dt: float, world: tecs.World) -> None:
    for entity, body in world.query(Body):
        accelerate(body, 3 * dt)
        if body.speed > 100:
            world.despawn(entity)


def second_wave(dt: float, world: tecs.World) -> None:
    world.spawn(tecs.Name("ghost"), Body(mass=0.0))


def create_world() -> tecs.World:
    world = tecs.World(seed=0)
    world.create_state("game")
    world.push_state("game")
    world.spawn(tecs.Name("orc"), Body(mass=80.0))
    world.spawn(tecs.Name("bat"), Body(mass=0.5))
    world.add_system(blow_wind)
    world.add_system(second_wave, run_if=runif.after(2))
    return world
