"""A pygame game at 60 Hz, with 200 moving entities and any number of still ones. It prints each frame's CPU time.

It draws nothing, so that the noise of its own frames does not hide the recorder's share. A thread plays it.
"""

import json
import random
import sys
import threading
import time
from dataclasses import dataclass

import pygame

import tecs
from debugserver.recording.patching.wrapping import original

FRAMES, ENTITIES = map(int, sys.argv[1:])
thread_time = original(time, "thread_time")  # The measuring is not part of what is recorded.


@dataclass
class Body:
    position: pygame.Vector2
    velocity: pygame.Vector2


@dataclass
class Look:
    colour: tuple[int, int, int]
    size: int


class Mind:
    def __init__(self):
        self.mode, self.patience, self.target = "idle", random.random(), None


@dataclass
class Score:
    points: int = 0
    seconds: int = 0


def anywhere():
    return Body(pygame.Vector2(random.random(), random.random()), pygame.Vector2(random.random(), 1))


def play():
    """The mouse moves in a third of the frames, and a key goes down or up four times a second."""
    chance = random.Random(1)
    for turn in range(sys.maxsize):
        position, motion = (
            (chance.randrange(640), chance.randrange(480)),
            (chance.randint(-9, 9), chance.randint(-9, 9)),
        )
        pygame.event.post(pygame.event.Event(pygame.MOUSEMOTION, pos=position, rel=motion, buttons=(0, 0, 0)))
        if turn % 5 == 0:
            kind = pygame.KEYUP if turn % 2 else pygame.KEYDOWN
            pygame.event.post(pygame.event.Event(kind, key=chance.choice(b"wasd "), mod=0, scancode=4, unicode="a"))
        time.sleep(0.05)


pygame.display.init()
pygame.display.set_mode((64, 48))
clock = pygame.time.Clock()
world = tecs.World()
score = world.resources.add(Score())
for number in range(ENTITIES):
    parts = [Mind(), tecs.Name("bat")][: 1 + number % 2] if number < 200 else []
    world.spawn(anywhere(), Look((200, 90, 40), 3), *parts)


@world.system
def move(dt, world):
    keys = pygame.key.get_pressed()
    score.points += keys[pygame.K_SPACE] + (pygame.mouse.get_pos()[0] > 0)
    score.seconds = pygame.time.get_ticks() // 1000
    for _, body, _mind in world.query(Body, Mind):
        body.position += body.velocity * (dt * random.random())


threading.Thread(target=play, daemon=True).start()
seconds = []
for _ in range(FRAMES):
    began = thread_time()
    pygame.event.get()
    world.update(clock.tick(60) / 1000)
    seconds.append(thread_time() - began)
print(json.dumps(seconds))
