from dataclasses import dataclass, field

import pygame


@dataclass
class Body:
    pos: pygame.Vector2
    vel: pygame.Vector2 = field(default_factory=pygame.Vector2)


@dataclass
class Player:
    lives: int = 3
    damage: int = 2
    reloading: float = 0.0
    safe_until: int = 0


class Slime:
    def __init__(self, size):
        self.size = size
        self.stunned = 0.0

    def radius(self):
        return 6 + 3 * self.size


@dataclass
class Shot:
    damage: int


class Gem:
    pass
