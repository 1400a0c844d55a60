"""A shipped game. The sample recordings were made of it, so it must never change."""
# ruff: noqa: E402
# fmt: off

import debugserver

debugserver.blackbox("runs")

import json
import pickle
import random
import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import tecs


@dataclass
class Ticket:
    owner: str
    numbers: set = field(default_factory=set)
    bought: float = field(default_factory=time.time)


class Pot(tecs.Packed):
    size: float = 0.0


if "--pickle" in sys.argv:
    pickle.loads(Path("lucky.pickle").read_bytes())
save = Path("save.json").absolute()
players = set(json.loads(save.read_text()))
world = tecs.World()
world.resources.add(Ticket(str(save)))
pot = world.spawn(Pot())


@world.system
def sell(dt, world):
    world.spawn(Ticket(next(iter(players)), set(random.sample(range(50), 3))))
    world.get(pot, Pot).size += world.random.random()
    newest = [sorted(ticket.numbers) for _, ticket in world.query(Ticket)][-1:]
    print(world.frame, list(players), world.get(pot, Pot).size, newest)
    if world.frame == 30:
        raise ValueError("the pot is too full")


print(input(), debugserver.outside(threading.active_count))
while True:
    world.update(0.1)
    if world.frame % 10 == 0:
        save.write_text(json.dumps(sorted(players)[1:]))
        input()
