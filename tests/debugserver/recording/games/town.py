"""A small game for the debugger to meddle with. It logs its world in each frame."""

import random
import sys
import time
from dataclasses import dataclass, field

import tecs
from debugserver import DebugServer


class Coin:
    def __init__(self, worth):
        self.worth = worth


@dataclass
class Purse:
    gold: float = 0
    coins: set = field(default_factory=set)
    fragile: bool = False


def tax():
    return 1


world = tecs.World()
world.register_codec(Coin, lambda coin: coin.worth, Coin)
world.create_state("town")
world.create_state("shop")
world.push_state("town")
world.spawn(tecs.EntityKey("player"), Purse())


@world.system
def earn(dt, world):
    for entity, purse in world.query(Purse):
        purse.gold += random.random() * dt - tax()
        purse.coins.add(Coin(world.frame))
        spent = purse.coins.pop() if len(purse.coins) > 5 else None
        print(world.frame, entity, purse.gold, spent and spent.worth, world.list_states(), time.time())
        assert not purse.fragile


with DebugServer(world, allow_eval=True, on_error="freeze", snapshot_dir="snapshots") as server:

    @server.command
    def gift(world: tecs.World, most: int) -> None:
        world.get(world.by_key("player"), Purse).gold += random.randrange(most) + time.monotonic() % 1

    @server.command(read_only=True)
    def uptime() -> float:
        return time.time()

    @server.command
    def leave() -> None:
        global running
        running = False

    running = True
    while running:
        world.update(0.1)
        if world.frame % 7 == 0 and not world.frozen:
            world.spawn(tecs.Name("passer-by"))  # Staged, for whichever barrier comes first.
        if server.poll(0.002):
            print("changed", world.frozen, world.speed, len(world))
print("left", sys.argv[1:])
