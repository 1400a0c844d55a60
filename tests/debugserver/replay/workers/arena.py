"""A game with no debugger code in it. On entry to each update it prints what a replay must show there.

Its arguments are the number of frames, and how it ends: `exit`, `system` or `loop`.
"""

import json
import logging
import random
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pygame

import tecs


@dataclass
class Position:
    x: float
    y: float


@dataclass
class Health:
    hp: int


@dataclass
class Score:
    points: int = 0


frames, ending = int(sys.argv[1]), sys.argv[2]
diary = Path("diary.txt").open("w")  # noqa: SIM115 (each fork must go on with a copy of its own)
pygame.display.init()
screen = pygame.display.set_mode((32, 32))

world = tecs.World()
world.resources.add(Score())
world.create_state("game")
world.create_state("pause")
world.push_state("game")
player = world.spawn(tecs.EntityKey("player"), Position(0, 0), Health(1000))


@world.system
def wander(dt, world):
    for _, position in world.query(Position):
        position.x += random.uniform(-1, 1) + dt
    if world.frame % 25 == 10:
        world.spawn(Position(random.random(), world.frame))


@world.system
def hurt(dt, world):
    health = world.get(player, Health)
    if world.frame % 20 == 5:
        health.hp -= random.randint(1, 9)
        logging.warning("hit in frame %d", world.frame)
        print("hit", file=diary, flush=True)
        world.resources[Score].points += len(Path("diary.txt").read_text())
    if ending == "system" and world.frame == frames:
        armour = 0
        health.hp /= armour


@world.system
def think(dt, world):
    """Dear enough that a replay keeps several forks."""
    world.resources[Score].points += sum(range(20_000)) % 7 + time.time_ns() % 3


def state():
    xs = sorted(position.x for _, position in world.query(Position))
    return {"hp": world.get(player, Health).hp, "xs": xs, "points": world.resources[Score].points}


before = time.perf_counter()
try:
    while True:
        pygame.event.get()
        if world.frame == 40:
            world.push_state("pause")
        if world.frame == 60:
            world.pop_state()
        world.commit()
        print(json.dumps(state()))
        if world.frame == frames and ending == "exit":
            break
        if world.frame == frames and ending == "loop":
            lives = []
            lives.pop()
        now = time.perf_counter()
        screen.fill("black")
        world.update(now - before)
        before = now
        screen.fill((world.frame % 256, 0, 0))
        pygame.display.flip()
finally:
    pygame.quit()
