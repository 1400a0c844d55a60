"""The games that are measured. Each is a world, and the systems to run in it."""

import os
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import tecs

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
from pygame import Vector2

System = Callable[[float, tecs.World], None]
Game = tuple[tecs.World, list[System]]

SYSTEMS = 20


class Position(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


class Velocity(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


class Enemy(tecs.Tag): ...


@dataclass(slots=True)
class Health:
    hp: int


@dataclass(slots=True)
class Spot:
    x: float
    y: float


@dataclass
class Body:
    pos: Vector2
    vel: Vector2


def packed(entities: int) -> Game:
    """Packed entities in two tables, all moving."""
    world, chance = _world(), np.random.default_rng(0)
    for count, tags in ((entities // 2, ()), (entities - entities // 2, (Enemy,))):
        world.spawn_many(count, Position(*chance.random((2, count)) * 1000), Velocity(3, 1), *tags)

    def move(dt: float, world: tecs.World) -> None:
        for _, position, velocity in world.query(Position, Velocity).chunks():
            position.x += velocity.x * dt
            position.y += velocity.y * dt

    return world, [move]


def objects(entities: int) -> Game:
    """Dataclass components, for commands to search."""
    world, chance = _world(), random.Random(0)
    for _ in range(entities):
        world.spawn(Health(chance.randrange(100)), Spot(chance.random() * 1000, chance.random() * 1000))
    return world, []


def typical(entities: int) -> Game:
    """Dataclasses with pygame vectors, moved and bounced in plain loops, with some dying each frame."""
    world = _world()

    def spawn() -> None:
        uniform = world.random.uniform
        body = Body(Vector2(uniform(0, 800), uniform(0, 600)), Vector2(uniform(-50, 50), uniform(-50, 50)))
        world.spawn(body, Health(world.random.randrange(1, 1000)), Enemy)

    def move(dt: float, world: tecs.World) -> None:
        for _, body in world.query(Body):
            body.pos += body.vel * dt

    def bounce(dt: float, world: tecs.World) -> None:
        for _, body in world.query(Body):
            if not (0 < body.pos.x < 800 and 0 < body.pos.y < 600):
                body.vel *= -1

    def age(dt: float, world: tecs.World) -> None:
        for entity, health in world.query(Health):
            health.hp -= 1
            if not health.hp:
                world.despawn(entity)
                spawn()

    for _ in range(entities):
        spawn()
    return world, [move, bounce, age]


def _world() -> tecs.World:
    world = tecs.World(seed=0)
    world.create_state("game", on_blur="pause", on_focus="resume")
    world.create_state("pause")
    world.push_state("game")
    return world
