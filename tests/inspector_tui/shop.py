"""A game with a window and a bug, for tecs-play. Its clock is a count of frames, so a long run is quick.

The shopkeeper's price is cut in frame 200, and the game divides by it in frame 400. With `live`, it plays in real
time, and never gets that far. With `odd`, it reads what no recording holds.
"""

import sys
import threading
from dataclasses import dataclass

import pygame

import tecs


@dataclass
class Stall:
    price: int = 4
    sold: float = 0.0


def haggle(dt, world):
    for _, stall in world.query(Stall):
        if world.frame == 200:
            stall.price -= 4


def sell(dt, world):
    for _, stall in world.query(Stall):
        if world.frame == 400 and not is_live:
            stall.sold += 100 / stall.price
        elif world.frame == 50 and "odd" in sys.argv:
            stall.sold = threading.get_native_id()


def visit(dt, world):
    if world.frame == 100:
        world.push_state("sale")
        world.spawn(tecs.Name("customer"))
    elif world.frame == 300:
        world.pop_state()


def draw(dt, world):
    screen.fill("#ff0000" if world.peek_state() == "sale" else "#0000ff")
    pygame.display.flip()


is_live = "live" in sys.argv
pygame.display.init()
screen = pygame.display.set_mode((80, 60))
world = tecs.World()
world.create_state("street")
world.create_state("sale")
world.push_state("street")
world.spawn(tecs.Name("keeper"), tecs.EntityKey("keeper"), Stall())
for system in (haggle, sell, visit):
    world.add_system(system)
world.add_system(draw, phase=tecs.Phase.RENDER)
while is_live or world.frame < 500:
    pygame.event.get()
    world.update(1 / 60)
    if is_live and world.frame > 320:
        pygame.time.wait(20)
