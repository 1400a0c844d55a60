"""The game's data. pygame's vectors need no setup to be saved, filtered (`Body.pos.x > 400`) or edited."""

from dataclasses import dataclass, field

from pygame import Vector2

import tecs


@dataclass
class Body:
    pos: Vector2
    vel: Vector2 = field(default_factory=Vector2)
    radius: float = 2.0
    angle: float = 0.0
    """In degrees, clockwise from straight up."""
    spin: float = 0.0


@dataclass
class Sprite:
    """Names a picture instead of holding a `Surface`, so that it can be saved."""

    image: str


@dataclass
class Ship:
    reload: float = 0.0
    shield: float = 3.0
    """Seconds for which rocks pass through."""


@dataclass
class Rock:
    size: int = 3


class Bullet(tecs.Tag): ...


@dataclass
class Lifetime:
    seconds: float


@dataclass
class Menu:
    title: str
    items: list[str]
    note: str = ""
    selected: int = 0


COMPONENTS = (Body, Sprite, Ship, Rock, Bullet, Lifetime, Menu)


@dataclass
class Progress:
    """A resource, saved with the world."""

    level: int = 1
    score: int = 0
    lives: int = 3
