"""A game with a server and commands of its own, which runs until it is killed."""

from dataclasses import dataclass

import tecs
from debugserver import DebugServer


@dataclass
class Purse:
    gold: int = 0
    shares: int = 1


world = tecs.World()
player = world.spawn(tecs.EntityKey("player"), Purse())
server = DebugServer(world, name="mint", on_error="freeze")


@world.system
def earn(dt, world):
    purse = world.get(player, Purse)
    purse.gold += world.random.randrange(100) // purse.shares


@server.command(read_only=True)
def doubled(times: int = 2) -> int:
    return world.get(player, Purse).gold * times


@server.command(read_only=True)
def gamble() -> float:
    """Breaks its promise."""
    return world.random.random()


@server.command
def rob() -> None:
    world.get(player, Purse).gold = 0


with server:
    while True:
        world.update(1 / 60)
        server.poll(0.005)
