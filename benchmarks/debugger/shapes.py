"""Worlds of awkward shapes. Each has about as many objects as it is asked for, with a `Unit` and a `Place`."""

from dataclasses import dataclass, field, make_dataclass
from itertools import combinations
from typing import Any

import numpy as np

import tecs
from benchmarks.debugger.games import Game


@dataclass
class Place:
    x: float
    y: float


@dataclass
class Unit:
    hp: int = 10
    load: Any = None


@dataclass(eq=False)
class Tile:
    cost: int = 1
    neighbours: list["Tile"] = field(default_factory=list)


class Application:
    def __init__(self) -> None:
        self.sprites: list[Unit] = []
        self.particles: list[Place] = []


def plain(size: int) -> Game:
    return _game([None] * size)


def shared_graph(size: int) -> Game:
    """A tenth are units, and each points into one grid of tiles."""
    side = int((size * 0.9) ** 0.5)
    tiles = [Tile() for _ in range(side * side)]
    for at, tile in enumerate(tiles):
        tile.neighbours = [tiles[(at + step) % len(tiles)] for step in (1, -1, side, -side)]
    return _game([tiles[at % len(tiles)] for at in range(size // 10)])


def back_pointers(size: int) -> Game:
    """Half are sprites that point back at the application, which holds them all."""
    application = Application()
    application.particles = [Place(at, at) for at in range(size // 2)]
    world, systems = _game([application] * (size // 2))
    application.sprites = [unit for _, unit in world.query(Unit)]
    return world, systems


def big_containers(size: int) -> Game:
    kinds = (list, set, dict.fromkeys, lambda items: np.zeros((len(items), 20)))
    return _game([kinds[at % 4]([(item, at) for item in range(size // 20)]) for at in range(20)])


def many_archetypes(size: int) -> Game:
    """A hundred entities in each, with seven components at any size."""
    kinds = [make_dataclass(f"Trait{at}", [("level", int, 0)]) for at in range(13)]
    mixes = list(combinations(kinds, 5))
    return _game([None] * size, [[kind() for kind in mixes[at // 100]] for at in range(size)])


def many_systems(size: int) -> Game:
    """One for every 200 entities."""
    world, systems = _game([None] * size)
    for _ in range(size // 200):
        world.add_system(lambda dt, world: None)
    return world, systems


def _game(loads: list[Any], traits: list[list[object]] | None = None) -> Game:
    world = tecs.World(seed=0)
    world.create_state("game")
    world.push_state("game")
    for at, load in enumerate(loads):
        key = [] if at else [tecs.EntityKey("first")]
        world.spawn(Unit(at % 100, load), Place(at % 800, at % 600), *key, *(traits[at] if traits else ()))
    world.commit()

    def stir(dt: float, world: tecs.World) -> None:
        world.require(world.by_key("first"), Place).x += 1

    return world, [stir]


SHAPES = {
    "Plain objects": plain,
    "A shared graph": shared_graph,
    "Back-pointers": back_pointers,
    "Big containers": big_containers,
    "1,000 archetypes": many_archetypes,
    "500 systems": many_systems,
}
