"""An ordinary pygame game of 200 entities. It plays as many frames as its argument says, flat out, and crashes.

Each frame stands for a sixtieth of a second. It prints the CPU time that its frames took.
"""

import random
import sys
import time
from dataclasses import dataclass

import pygame

import tecs

WIDTH, HEIGHT = 640, 480
FRAMES = int(sys.argv[1])


@dataclass
class Position:
    x: float
    y: float


@dataclass
class Velocity:
    x: float
    y: float


@dataclass
class Life:
    seconds: float


@dataclass
class Health:
    hp: int


pygame.display.init()
pygame.font.init()
screen = pygame.display.set_mode((WIDTH, HEIGHT))
font = pygame.font.Font(None, 24)
clock = pygame.time.Clock()
sprite = pygame.Surface((12, 12))
sprite.fill("orange")

world = tecs.World()
player = world.spawn(tecs.EntityKey("player"), Position(WIDTH / 2, HEIGHT / 2), Velocity(0, 0), Health(100_000))


def spawn_bat():
    speed = Velocity(random.uniform(-90, 90), random.uniform(-90, 90))
    world.spawn(Position(random.uniform(0, WIDTH), random.uniform(0, HEIGHT)), speed, Life(random.uniform(2, 12)))


@world.system
def steer(dt, world):
    keys = pygame.key.get_pressed()
    velocity = world.get(player, Velocity)
    velocity.x = 120 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]) + pygame.time.get_ticks() % 7


@world.system
def move(dt, world):
    for _, position, velocity in world.query(Position, Velocity):
        position.x = (position.x + velocity.x * dt) % WIDTH
        position.y = (position.y + velocity.y * dt) % HEIGHT


@world.system
def age(dt, world):
    for entity, life in world.query(Life):
        life.seconds -= dt
        if life.seconds <= 0:
            world.despawn(entity)
            spawn_bat()


@world.system
def bite(dt, world):
    health = world.get(player, Health)
    if world.frame % 200 == 100:
        health.hp -= random.randint(1, 9)
    if world.frame == FRAMES:
        armour = 0
        health.hp -= 10 // armour


@world.system(phase=tecs.Phase.RENDER)
def draw(dt, world):
    screen.fill("black")
    for _, position in world.query(Position):
        screen.blit(sprite, (position.x, position.y))
    screen.blit(font.render(f"hp {world.get(player, Health).hp}", True, "white"), (8, 8))


for _ in range(199):
    spawn_bat()
began = time.process_time()
try:
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        clock.tick()
        world.update(1 / 60)
        pygame.display.flip()
finally:
    print(time.process_time() - began)
