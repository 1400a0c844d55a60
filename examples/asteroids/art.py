"""The pictures and fonts. They are drawn in code, so the game needs no files."""

import random

import pygame
from pygame import Surface, Vector2

from .play import ROCK_RADIUS, UP
from .window import HEIGHT, WIDTH

INK = "#e8ecf4"
DIM = "#8a93a8"
ACCENT = "#ffc857"
SHIELD = "#5bc8ff"


class Art:
    """A resource that is not saved."""

    def __init__(self) -> None:
        self.title_font, self.item_font, self.small_font = (pygame.Font(None, size) for size in (96, 42, 28))
        self.sky = _sky()
        self.images = {
            "ship": _ship(flame=False),
            "ship thrusting": _ship(flame=True),
            "bullet": _dot(3, ACCENT),
            "spark": _dot(2, "#ff8c5a"),
            **{f"rock {size}": _rock(radius) for size, radius in ROCK_RADIUS.items()},
        }


def _sky() -> Surface:
    sky, dice = Surface((WIDTH, HEIGHT)), random.Random(0)
    sky.fill("#0b1020")
    for _ in range(160):
        light = dice.randrange(60, 200)
        sky.fill((light, light, light + 30), (dice.randrange(WIDTH), dice.randrange(HEIGHT), 2, 2))
    return sky


def _ship(flame: bool) -> Surface:
    image = Surface((44, 44), pygame.SRCALPHA)
    if flame:
        pygame.draw.polygon(image, "#ff8c5a", [(16, 30), (22, 43), (28, 30)])
    hull = [(22, 5), (34, 35), (22, 29), (10, 35)]
    pygame.draw.polygon(image, "#3d7eff", hull)
    pygame.draw.polygon(image, INK, hull, width=2)
    return image


def _dot(radius: int, colour: str) -> Surface:
    image = Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
    pygame.draw.circle(image, colour, (radius, radius), radius)
    return image


def _rock(radius: int) -> Surface:
    image, dice = Surface((2 * radius + 6, 2 * radius + 6), pygame.SRCALPHA), random.Random(radius)
    centre = Vector2(image.get_rect().center)
    outline = [centre + UP.rotate(angle) * radius * dice.uniform(0.8, 1.05) for angle in range(0, 360, 30)]
    pygame.draw.polygon(image, "#4a4f63", outline)
    pygame.draw.polygon(image, "#aab1c5", outline, width=2)
    for angle in (20, 150, 260):
        crater = centre + UP.rotate(angle) * radius * 0.42
        pygame.draw.circle(image, "#383c4d", crater, radius * dice.uniform(0.12, 0.24))
    return image
