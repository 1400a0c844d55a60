"""Opens the window, builds the world and runs the loop."""

import argparse
import logging

import pygame

import tecs
from debugserver import DebugServer

from . import drawing, menus, play, window
from .components import COMPONENTS


def close_window() -> None:
    """Click the window's close button."""
    pygame.event.post(pygame.event.Event(pygame.QUIT))


def main() -> None:
    parser = argparse.ArgumentParser("python -m examples.asteroids")
    parser.add_argument("--seed", type=int, help="the same seed gives the same rocks")
    seed = parser.parse_args().seed
    logging.basicConfig(level=logging.INFO)
    pygame.init()

    world = tecs.World(seed=seed)
    world.register(*COMPONENTS)  # A save may hold types that this run has not spawned yet.
    for plugin in (window.plugin, menus.plugin, play.plugin, drawing.plugin):
        world.add_plugin(plugin)
    world.push_state("menu")

    clock = pygame.Clock()
    with DebugServer(world, name="asteroids") as server:
        server.command(close_window)
        while world.resources[window.Window].open:
            world.update(clock.tick(60) / 1000)
    pygame.quit()


if __name__ == "__main__":
    main()
