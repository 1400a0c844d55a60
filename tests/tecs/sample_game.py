"""A world that uses every part of the save format. The files in samples/ are saves of it: never change them.

To add the sample of a new format version: python -m tests.tecs.sample_game
"""

from __future__ import annotations

import datetime as dt
import enum
import math
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

import attrs
import msgspec
import numpy as np
import pygame

import tecs
from tecs import runif
from tecs.snapshot.format import VERSION
from tests.tecs.parts import Enemy, Health, Position, Stats

SAMPLES = Path(__file__).with_name("samples")


class Rarity(enum.Enum):
    COMMON = 1
    RARE = 2


class Layer(enum.Flag):
    GROUND = 1
    AIR = 2


class Cell(NamedTuple):
    column: int
    row: int = 0


@attrs.frozen
class Item:
    name: str
    rarity: Rarity = Rarity.COMMON


class Quest(msgspec.Struct):
    steps: list[Cell]
    reward: Item | None = None


class Dice:
    def __init__(self, sides):
        self.sides = sides

    def __eq__(self, other):
        return self.sides == other.sides


@dataclass
class Hero:
    bag: dict[Cell, list[Item]]
    quest: Quest | None
    layers: Layer
    body: pygame.Rect
    speed: pygame.Vector2
    dice: Dice
    anything: Any = None


@dataclass(slots=True)
class Score:
    points: int = 0
    ticks: list[int] = field(default_factory=list)


def hero():
    quest = Quest([Cell(1, 2)], Item("orb", Rarity.RARE))
    anything = [
        *(None, True, 7, 7.0, -(2**70), math.inf, "é", "\ud800", b"\0", 1j, range(3), bytearray(b"a")),
        *((1, [2]), {1, 2}, frozenset({(1, 2)}), {(0, 1): {}}, deque([1], 3), defaultdict(list, a=[1])),
        *(Counter("aab"), OrderedDict(a=1), Decimal("0.1"), Fraction(1, 3), UUID(int=5), Path("a/b")),
        *(dt.date(2020, 1, 2), dt.datetime(2020, 1, 2, tzinfo=dt.UTC), dt.time(3), dt.timedelta(1), np.int16(3)),
    ]
    row = [Item("key")]
    bag = {Cell(0): row, Cell(1): row}
    return Hero(
        bag, quest, Layer.GROUND | Layer.AIR, pygame.Rect(1, 2, 3, 4), pygame.Vector2(0.1, 2), Dice(6), anything
    )


def empty_world(order=("game", "cutscene", "pause")):
    policies = {
        "game": {"on_blur": "disable", "on_focus": "enable"},
        "cutscene": {"on_blur": "pause", "on_focus": "resume"},
        "pause": {},
    }
    world = tecs.World(seed=5)
    for name in order:
        world.create_state(name, **policies[name])
    world.register(Position, Stats, Health, Enemy, Hero, Score)
    world.register_codec(Dice, lambda dice: dice.sides, Dice)
    world.resources.add(Score())
    world.add_system(lambda dt, w: w.resources[Score].ticks.append(w.frame), name="tick", run_if=runif.every(2))
    return world


def paused_over_a_cutscene():
    world = empty_world()
    world.despawn(world.spawn())
    world.spawn(tecs.Name("hud"))
    world.push_state("game", data=Score(2, [1]))
    player = world.spawn(tecs.EntityKey("player"), hero(), Position(1, 2), Health(7.5))
    followers = world.spawn_many(3, Stats(level=[1, 2, 3], awake=True, weight=0.5), Enemy, parent=player)
    world.set_parent(followers[0], player)
    world.push_state("cutscene")
    world.spawn(tecs.EntityKey("actor"))
    world.push_state("pause")
    world.spawn(tecs.EntityKey("menu"))
    world.resources[Score].points = 30
    world.update(1.01)
    return world


if __name__ == "__main__":
    with (SAMPLES / f"version-{VERSION}.tecs").open("xb") as file:
        file.write(paused_over_a_cutscene().save_snapshot())
