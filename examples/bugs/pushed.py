"""The pause menu opens by itself. The bug: the autosave shows its notice by pushing the wrong state."""

import tecs
from tecs import runif


class Position(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


def walk(dt: float, world: tecs.World) -> None:
    for _, position in world.query(Position, exclude=tecs.INACTIVE).chunks():
        position.x += 30 * dt


def show_notice(world: tecs.World, text: str) -> None:
    world.push_state("pause")
    world.spawn(tecs.Name(text))


def autosave(dt: float, world: tecs.World) -> None:
    show_notice(world, "Saved")


def create_world() -> tecs.World:
    world = tecs.World(seed=0)
    world.create_state("game", on_blur="pause", on_focus="resume")
    world.create_state("pause")
    world.create_state("notice")
    world.push_state("game")
    world.spawn(tecs.EntityKey("player"), Position())
    world.add_system(walk)
    world.add_system(autosave, run_if=runif.both(runif.in_state("game"), runif.every(3)))
    return world
