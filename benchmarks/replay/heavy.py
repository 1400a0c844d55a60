"""A game that draws much: 700 blits and some text at 800×600. It is played as `game.py` is."""

import random
import sys
import time
from dataclasses import dataclass

import pygame

import tecs

WIDTH, HEIGHT, TILE = 800, 600, 32
FRAMES = int(sys.argv[1])


@dataclass
class Bat:
    x: float
    y: float
    speed: float


@dataclass
class Health:
    hp: int


pygame.display.init()
pygame.font.init()
screen = pygame.display.set_mode((WIDTH, HEIGHT))
font = pygame.font.Font(None, 24)
clock = pygame.time.Clock()
tile, sprite = pygame.Surface((TILE, TILE), pygame.SRCALPHA), pygame.Surface((48, 48), pygame.SRCALPHA)
tile.fill((40, 90, 40, 200))
pygame.draw.circle(sprite, (255, 160, 0, 220), (24, 24), 22)

world = tecs.World()
player = world.spawn(tecs.EntityKey("player"), Health(100_000))
for _ in range(225):
    world.spawn(Bat(random.uniform(0, WIDTH), random.uniform(0, HEIGHT), random.uniform(-90, 90)))


@world.system
def fly(dt, world):
    for _, bat in world.query(Bat):
        bat.x = (bat.x + bat.speed * dt) % WIDTH


@world.system
def bite(dt, world):
    health = world.get(player, Health)
    if world.frame % 200 == 100:
        health.hp -= random.randint(1, 9)
    if world.frame == FRAMES:
        health.hp //= 0


@world.system(phase=tecs.Phase.RENDER)
def draw(dt, world):
    screen.fill("black")
    for x in range(0, WIDTH, TILE):
        for y in range(0, HEIGHT, TILE):
            screen.blit(tile, (x, y))
    for _, bat in world.query(Bat):
        screen.blit(sprite, (bat.x, bat.y))
    for row, text in enumerate([f"hp {world.get(player, Health).hp}", f"frame {world.frame}"]):
        screen.blit(font.render(text, True, "white"), (8, 8 + 24 * row))


began = time.process_time()
try:
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        clock.tick()
        world.update(1 / 60)
        pygame.display.flip()
finally:
    print(time.process_time() - began)
