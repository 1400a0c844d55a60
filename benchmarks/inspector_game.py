"""A pygame game of 800×600 for the inspector's benchmark. A bar at the top has another colour in each frame.

It hurries through as many frames as its argument says, and then plays at 60 Hz.
"""

import random
import sys
import time
from dataclasses import dataclass

import pygame

import tecs
from debugserver import DebugServer

WIDTH, HEIGHT = 800, 600


@dataclass
class Box:
    rect: pygame.Rect
    speed: int
    colour: tuple[int, int, int]


def move(dt: float, world: tecs.World) -> None:
    for _, box in world.query(Box):
        box.rect.x = (box.rect.x + box.speed) % WIDTH


def draw(screen: pygame.Surface, world: tecs.World) -> None:
    screen.fill((10, 10, 30))
    for _, box in world.query(Box):
        screen.fill(box.colour, box.rect)
    screen.fill((255, world.frame // 32 % 32 * 8, world.frame % 32 * 8), (0, 0, WIDTH, 60))
    pygame.display.flip()


def main() -> None:
    pygame.display.init()
    screen, clock, chance = pygame.display.set_mode((WIDTH, HEIGHT)), pygame.time.Clock(), random.Random(0)
    world = tecs.World()
    for _ in range(200):
        rect = pygame.Rect(chance.randrange(WIDTH), chance.randrange(HEIGHT), 24, 24)
        world.spawn(Box(rect, chance.randint(1, 4), (chance.randrange(200), chance.randrange(200), 180)))
    world.add_system(move)
    server = DebugServer(world, name="boxes").start()

    @server.command(read_only=True)
    def cpu() -> float:
        return time.thread_time()

    while True:
        pygame.event.get()
        world.update(world.timestep)
        draw(screen, world)
        if world.frame > int(sys.argv[1]):
            clock.tick(60)


if __name__ == "__main__":
    main()
