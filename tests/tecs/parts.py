"""The components and the world that the world's tests share."""

from dataclasses import dataclass

import numpy as np

import tecs
from tecs.introspect import View


class Position(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


class Stats(tecs.Packed):
    level: np.int8 = 1
    gold: int = 0
    awake: bool = False
    weight: np.float32 = 0.0


@dataclass
class Health:
    hp: int = 10


class Enemy(tecs.Tag): ...


def game_world(**options):
    world = tecs.World(**options)
    world.register(Position, Stats, Health, Enemy)
    world.create_state("game", on_blur="pause", on_focus="resume")
    world.create_state("pause")
    return world


def states_of(world, entity):
    return [name for name, state in View(world).states().items() if world.has(entity, state.tag)]


def heard(world, *event_types, address=0):
    """A list that collects these events from now on."""
    events = []
    for event_type in event_types:
        world.observe(address, event_type, events.append)
    return events


def fail(*_):
    raise ValueError("planted")
