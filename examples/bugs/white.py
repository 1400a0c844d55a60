"""The hero turns white. The bug: a hurt guard's flash is painted on a surface that the hero shares."""

from dataclasses import dataclass

import pygame

import tecs


@dataclass
class Look:
    image: pygame.Surface
    x: int


def flash(look: Look) -> None:
    look.image.fill("white")


def fight(dt: float, world: tecs.World) -> None:
    if world.frame == 40:
        flash(world.require(world.by_key("guard"), Look))


def draw(dt: float, world: tecs.World) -> None:
    screen = pygame.display.get_surface()
    screen.fill("navy")
    for _, look in world.query(Look):
        screen.blit(look.image, (look.x, 20))
    pygame.display.flip()


def create_world() -> tecs.World:
    pygame.display.set_mode((160, 60))
    knight = pygame.Surface((20, 20))
    knight.fill("orange")
    world = tecs.World(seed=0)
    world.spawn(tecs.EntityKey("hero"), Look(knight, 20))
    world.spawn(tecs.EntityKey("guard"), Look(knight, 100))
    world.add_system(fight)
    world.add_system(draw, phase=tecs.Phase.RENDER)
    return world
