"""A small pygame game as people write them: click Play, type a name, press Return, then catch what falls.

Its argument says where it reads input, `loop` or `system`. With a second one it starts its own server.
"""

import random
import sys
from dataclasses import dataclass

import pygame

import tecs

PLAY = pygame.Rect(60, 40, 40, 20)


@dataclass
class Basket:
    x: float = 80.0
    speed: float = 0.0
    name: str = ""
    caught: int = 0
    lives: int = 2


@dataclass
class Apple:
    x: float
    y: float = 0.0


def read_input(*_):
    for event in pygame.event.get():
        state = world.peek_state()
        if event.type == pygame.QUIT:
            sys.exit()
        elif state == "menu" and event.type == pygame.MOUSEBUTTONUP and PLAY.collidepoint(pygame.mouse.get_pos()):
            world.switch_state("name")
        elif state == "name" and event.type == pygame.TEXTINPUT:
            basket.name += event.text
        elif state == "name" and event.type == pygame.KEYDOWN and event.key == pygame.K_RETURN:
            world.switch_state("play")
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_F1:
            basket.lives //= 0
    keys = pygame.key.get_pressed()
    basket.speed = 120.0 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT])


def play(dt, world):
    basket.x += basket.speed * dt
    if not len(world.query(Apple)):
        world.spawn(Apple(basket.x + random.uniform(-40, 40)))
    for entity, apple in world.query(Apple):
        apple.y += 600 * dt
        if apple.y > 110 and world.despawn(entity):
            if abs(apple.x - basket.x) < 20:
                basket.caught += 1
            else:
                basket.lives -= 1
    if not basket.lives:
        world.switch_state("game over")


def draw():
    if world.peek_state() == "menu":
        screen.fill("green", PLAY)
    screen.fill("white", (basket.x - 10, 110, 20, 10))
    for _, apple in world.query(Apple):
        pygame.draw.circle(screen, "red", (apple.x, apple.y), 3)


random.seed(1)
pygame.display.init()
screen, clock = pygame.display.set_mode((160, 120)), pygame.time.Clock()
world, basket = tecs.World(), Basket()
for name in ("menu", "name", "play", "game over"):
    world.create_state(name)
world.spawn(basket, tecs.EntityKey("player"))
world.push_state("menu")
if sys.argv[1] == "system":
    world.add_system(read_input, phase=tecs.Phase.FIRST)
world.add_system(play, run_if=tecs.runif.in_state("play"))
if sys.argv[2:]:
    from debugserver import DebugServer

    DebugServer(world, on_error=sys.argv[2]).start()

while True:
    if sys.argv[1] == "loop":
        read_input()
    screen.fill("navy")
    world.update(clock.tick(240) / 1000)
    draw()
    pygame.display.flip()
