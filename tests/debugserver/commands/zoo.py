"""Components of every sort that games use."""

import enum
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import attrs
import msgspec
import numpy as np
import pygame

import tecs


class Mode(enum.Enum):
    IDLE = "idle"
    CHASE = "chase"


class Rank(enum.IntEnum):
    GRUNT = 1
    CAPTAIN = 2
    KING = 3


class Layer(enum.Flag):
    GROUND = 1
    AIR = 2


class Cell(NamedTuple):
    x: int
    y: int


@dataclass
class Box:
    value: Any = None
    other: Any = None


@dataclass(slots=True)
class Item:
    name: str
    count: int = 1


@dataclass
class Bag:
    items: list[Item] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    slots: dict[int, str] = field(default_factory=dict)
    tags: set[str] = field(default_factory=set)
    size: tuple[int, int] = (1, 1)
    held: Item | None = None


@dataclass
class Body:
    pos: pygame.Vector2 = field(default_factory=pygame.Vector2)
    rect: pygame.Rect = field(default_factory=lambda: pygame.Rect(0, 0, 8, 8))
    color: pygame.Color = field(default_factory=lambda: pygame.Color(1, 2, 3))


@attrs.define
class Brain:
    mode: Mode = Mode.IDLE
    rank: Rank = Rank.GRUNT
    layer: Layer = Layer.GROUND
    side: Literal["left", "right"] = "left"
    target: int | None = None
    born: int = attrs.field(default=0, on_setattr=attrs.setters.frozen)


class Stats(msgspec.Struct):
    speed: float = 1.0
    alive: bool = True
    home: Cell = Cell(0, 0)


class Small(tecs.Packed):
    level: np.uint8 = 0
    heat: np.float32 = 0.0
    lit: bool = False
    score: int = 0


class Plain:
    def __init__(self, hp=10, label="plain"):
        self.hp = hp
        self.label = label
        self._secret = "hidden"


class Money:
    """Opaque but for its codec."""

    def __init__(self, cents, coins=()):
        if cents < 0:
            raise ValueError("no debts")
        self._cents, self._coins = cents, list(coins)

    @staticmethod
    def register(world):
        world.register_codec(
            Money, lambda money: {"cents": money._cents, "coins": money._coins}, lambda data: Money(**data)
        )


@dataclass
class Purse:
    money: Money


@dataclass
class Run:
    gold: int = 0
    wave: int = 1
    boss: tecs.Entity | None = None


@dataclass
class Turret:
    target: tecs.Entity | None = None
    seen: list[tecs.Entity] = field(default_factory=list)


def trapped_values(calls):
    """Objects that append to `calls` if any of their own code runs."""

    def trap(name):
        return lambda *arguments: calls.append(name) or 0

    operators = "repr str eq ne lt gt le ge bool len iter contains getitem float int index"
    traps = {f"__{name}__": trap(name) for name in operators.split()} | {"__hash__": object.__hash__}
    lookups = {"__getattr__": trap("getattr"), "__setattr__": trap("setattr"), "x": property(trap("property"))}
    values = [
        type("Lookups", (), traps | lookups)(),
        type("Everything", (), traps | {"__getattribute__": trap("getattribute")})(),
        type("List", (list,), traps)([1]),
        type("Dict", (dict,), traps | {"items": trap("items"), "__missing__": trap("missing")})(x=1),
        type("Int", (int,), traps)(1),
        type("Str", (str,), traps)("a"),
        type("Empty", (), traps)(),
    ]
    for record in values[:2]:
        object.__setattr__(record, "y", 1)
    return values
