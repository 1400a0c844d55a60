"""The window and the keyboard. They belong to this run, so a load or a rewind leaves them alone."""

from dataclasses import dataclass, field

import pygame

import tecs
from tecs import Phase

WIDTH, HEIGHT = 800, 600


@dataclass
class Window:
    screen: pygame.Surface
    open: bool = True


@dataclass
class Keyboard:
    pressed: set[int] = field(default_factory=set)
    """The keys that went down since the last frame."""

    def is_down(self, *keys: int) -> bool:
        held = pygame.key.get_pressed()
        return any(held[key] or key in self.pressed for key in keys)

    def take(self, *keys: int) -> bool:
        """Use up a press, so that one Esc cannot both open and close a menu."""
        taken = self.pressed.intersection(keys)
        self.pressed -= taken
        return bool(taken)


def plugin(world: tecs.World) -> None:
    pygame.display.set_caption("Asteroids")
    world.resources.add(Window(pygame.display.set_mode((WIDTH, HEIGHT))), persist=False)
    world.resources.add(Keyboard(), persist=False)
    # A window that reads no events is "not responding", so this runs while the debugger holds the game.
    world.add_system(read_events, phase=Phase.FIRST, while_frozen=True)
    world.add_system(forget_presses, phase=Phase.LAST)


def read_events(dt: float, world: tecs.World) -> None:
    keyboard = world.resources[Keyboard]
    for event in pygame.event.get():
        if event.type == pygame.QUIT:
            world.resources[Window].open = False
        elif event.type == pygame.KEYDOWN:
            keyboard.pressed.add(event.key)


def forget_presses(dt: float, world: tecs.World) -> None:
    world.resources[Keyboard].pressed.clear()
