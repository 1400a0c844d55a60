"""A crate vanishes about once in five minutes. The bug: a blast right under it divides zero by zero."""

import numpy as np

import tecs

WIDTH, HEIGHT = 400, 360


class Position(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


def knock_back(dt: float, world: tecs.World) -> None:
    """Push each crate one tile away from a blast."""
    blast_x, blast_y = world.random.randrange(WIDTH), world.random.randrange(HEIGHT)
    for _, position in world.query(Position).chunks():
        dx, dy = position.x - blast_x, position.y - blast_y
        distance = np.hypot(dx, dy)
        position.x += np.rint(dx / distance)
        position.y += np.rint(dy / distance)


def wrap_around(dt: float, world: tecs.World) -> None:
    for _, position in world.query(Position).chunks():
        position.x %= WIDTH
        position.y %= HEIGHT


def create_world() -> tecs.World:
    world = tecs.World(seed=1)
    world.create_state("game")
    world.push_state("game")
    for number in range(1, 9):
        world.spawn(tecs.Name(f"crate {number}"), Position(40 * number, 30 * number))
    world.add_system(knock_back)
    world.add_system(wrap_around)
    return world
