"""From frame 50 on, this game takes its wind from somewhere that is not recorded. Its argument says where."""

import itertools
import os
import sys
import threading
from dataclasses import dataclass

import debugserver
import tecs


@dataclass
class Boat:
    x: float = 0.0
    drift: float = 0.0


WIND = next((value for name, value in os.environ._data.items() if os.fsdecode(name) == "WIND"), None)  # Unseen.
WINDS = {
    "process": lambda: threading.get_native_id(),
    "variable": lambda: int(WIND or 0),
    "stall": lambda: next(1 for _ in itertools.count() if WIND),
    "outside": lambda: debugserver.outside(os.getpid),
}

world = tecs.World()
world.spawn(Boat())
boat = world.spawn(tecs.EntityKey("boat"), Boat())


@world.system
def sail(dt, world):
    for _, each in world.query(Boat):
        each.x += 1 + each.drift


@world.system
def weather(dt, world):
    if world.frame >= 50:
        world.get(boat, Boat).drift = WINDS[sys.argv[1]]()


for _ in range(100):
    world.update(1 / 60)
print(f'{{"boat": {boat}, "x": {world.get(boat, Boat).x}}}')
