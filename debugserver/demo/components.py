"""The game's data: components, resources and events.

What every one of a million drones has is `Packed`, and handled with NumPy. What only a few entities have is
a plain dataclass, and handled in a plain loop.
"""

from dataclasses import dataclass, field

import tecs


class Position(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


class Velocity(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


class Health(tecs.Packed):
    hp: int = 10


class Lifetime(tecs.Packed):
    seconds: float = 1.0


class Player(tecs.Tag): ...


class Enemy(tecs.Tag): ...


class Drone(tecs.Tag):
    """An enemy that only circles with the swarm."""


class Boss(tecs.Tag): ...


@dataclass(slots=True)
class Hunter:
    """An enemy that rams the player."""

    speed: float = 40.0
    damage: int = 5
    points: int = 10


@dataclass(slots=True)
class Weapon:
    damage: int = 3
    reload: float = 0.12
    cooldown: float = 0.0
    target: tecs.Entity | None = None
    """What it last fired at."""


@dataclass(slots=True)
class Bullet:
    damage: int = 3


@dataclass(slots=True)
class Pickup:
    item: str = "gem"


@dataclass(slots=True)
class Item:
    name: str
    count: int = 1


@dataclass(slots=True)
class Bag:
    items: list[Item] = field(default_factory=list)


@dataclass(slots=True)
class Label:
    text: str = ""


@dataclass(slots=True)
class Camera:
    lag: float = 0.9
    """The share of its distance to the target that is left after a frame."""
    target: tecs.Entity | None = None


COMPONENTS = (
    *(Position, Velocity, Health, Lifetime),
    *(Player, Enemy, Drone, Boss),
    *(Hunter, Weapon, Bullet, Pickup, Bag, Label, Camera),
)


@dataclass
class Arena:
    """A resource: the size of the game. Waves keep the enemies at these numbers."""

    drones: int
    hunters: int
    radius: float
    spin: float
    """How fast the swarm turns, in radians a second."""
    angle: float = 0.0


@dataclass
class Score:
    """A resource."""

    points: int = 0
    best: int = 0
    kills: int = 0
    deaths: int = 0


@dataclass
class Scene:
    """The data of a state that the game pushed itself, and so may pop."""

    seconds_left: float = 3.0


@dataclass(frozen=True)
class Killed:
    """An event: an enemy ran out of health."""

    entity: int
