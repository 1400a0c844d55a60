"""The game that docs/tutorials/first-game.md builds."""

import time
from dataclasses import dataclass

import tecs
from debugserver import DebugServer


@dataclass
class Position:
    x: float = 0.0
    y: float = 0.0


@dataclass
class Velocity:
    x: float = 0.0
    y: float = 0.0


def start_game(world: tecs.World) -> None:
    world.spawn(tecs.Name("ship"), tecs.EntityKey("player"), Position(50, 50), Velocity(5, 0))
    for _ in range(20):
        drift = Velocity(world.random.uniform(-9, 9), world.random.uniform(-9, 9))
        world.spawn(tecs.Name("rock"), Position(), drift)


world = tecs.World()
world.create_state("game", on_enter=start_game, on_blur="pause", on_focus="resume")
world.create_state("pause")
world.push_state("game")


@world.system
def move(dt: float, world: tecs.World) -> None:
    for _, position, velocity in world.query(Position, Velocity, exclude=tecs.INACTIVE):
        position.x = (position.x + velocity.x * dt) % 100
        position.y = (position.y + velocity.y * dt) % 100


with DebugServer(world, name="rocks"):
    while True:
        world.update(1 / 60)
        time.sleep(1 / 60)
