"""Who enters the arena: the player, waves of enemies, and the boss."""

import logging
import math
from typing import Any

import numpy as np

import tecs
from debugserver.demo.components import (
    Arena,
    Bag,
    Boss,
    Drone,
    Enemy,
    Health,
    Hunter,
    Item,
    Player,
    Position,
    Velocity,
    Weapon,
)
from tecs import EntityKey, Name, Phase, runif

log = logging.getLogger("demo")

FULL_HEALTH = 100
SWARM_ARMS = 3
AMBUSH_DISTANCE = 300.0

# Name: health, speed, damage.
HUNTERS = {"bat": (3, 60.0, 2), "wisp": (5, 45.0, 3), "orc": (9, 30.0, 5), "ogre": (15, 20.0, 8)}


def plugin(world: tecs.World) -> None:
    playing = runif.in_state("game")
    world.add_system(spawn_player, phase=Phase.PRE_UPDATE, run_if=playing)
    world.add_system(spawn_wave, phase=Phase.PRE_UPDATE, run_if=runif.both(playing, runif.every(1.0)))


def fill_arena(world: tecs.World) -> None:
    world.commit()  # After a switch, the last game's entities must be gone before we count.
    spawn_player(0, world)
    spawn_wave(0, world)
    arena = world.resources[Arena]
    log.info("A new game begins, against %d enemies", arena.drones + arena.hunters)


def spawn_player(dt: float, world: tecs.World) -> None:
    if world.by_key("player") is None:
        identity = (Player, Name("player"), EntityKey("player"))
        world.spawn(*identity, Position(), Velocity(), Health(FULL_HEALTH), Weapon(), Bag([Item("potion")]))
        log.info("The player enters the arena")


def spawn_wave(dt: float, world: tecs.World) -> None:
    """Replace the fallen."""
    arena = world.resources[Arena]
    for _ in range(arena.hunters - len(world.query(Hunter, exclude=[Boss]))):
        name = world.random.choice(list(HUNTERS))
        hp, speed, damage = HUNTERS[name]
        world.spawn(Enemy, Name(name), Hunter(speed, damage), Health(hp), _ambush_spot(world), Velocity())
    if (missing := arena.drones - len(world.query(include=[Drone]))) > 0:
        _spawn_drones(world, missing, arena)


def spawn_boss(world: tecs.World) -> int:
    log.warning("The swarm queen arrives")
    queen = (Boss, Name("swarm queen"), Hunter(speed=55.0, damage=45, points=500), Health(300))
    return world.spawn(Enemy, *queen, _ambush_spot(world), Velocity(), state="game")


def _ambush_spot(world: tecs.World) -> Position:
    angle = world.random.uniform(0, math.tau)
    players = world.query(Position, include=[Player])
    x, y = next(((position.x, position.y) for _, position in players), (0.0, 0.0))
    return Position(x + AMBUSH_DISTANCE * math.cos(angle), y + AMBUSH_DISTANCE * math.sin(angle))


def _spawn_drones(world: tecs.World, count: int, arena: Arena) -> None:
    """Scatter drones along spiral arms, in one call however many they are."""
    random = np.random.default_rng(world.random.getrandbits(64))
    outward = np.sqrt(random.uniform(0.02, 1, count))
    arm = random.integers(SWARM_ARMS, size=count) * math.tau / SWARM_ARMS
    angle = arena.angle + arm - 3 * outward + random.normal(0, 0.15, count)
    x: Any = arena.radius * outward * np.cos(angle)  # These are arrays, where one entity's fields take numbers.
    y: Any = arena.radius * outward * np.sin(angle)
    motion = (Position(x, y), Velocity(-arena.spin * y, arena.spin * x))
    hp: Any = random.integers(1, 10, count)
    world.spawn_many(count, Enemy, Drone, *motion, Health(hp))
