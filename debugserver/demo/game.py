"""Puts the game together from its plugins."""

import math

import tecs
from debugserver.demo import combat, hud, movement, spawning, states
from debugserver.demo.components import COMPONENTS, Arena, Scene, Score
from tecs import Phase

DEFAULT_ENTITIES = 1_200
MOST_HUNTERS = 30


def create_world(entities: int = DEFAULT_ENTITIES, seed: int = 0) -> tecs.World:
    """A new game with about that many entities. The same seed gives the same game.

    All that changes lives in components, resources, state data and `world.random`, never in a global or a closure.
    That is what makes saves and rewinding exact.
    """
    world = tecs.World(seed=seed)
    world.register(*COMPONENTS, Scene)  # So that a fresh process can load a save with a boss in it.
    world.resources.add(_arena_for(entities))
    world.resources.add(Score())
    for plugin in (hud.plugin, states.plugin, spawning.plugin, movement.plugin, combat.plugin):
        world.add_plugin(plugin)
    world.add_system(start_game, phase=Phase.STARTUP)
    return world


def start_game(dt: float, world: tecs.World) -> None:
    world.push_state("game")


def _arena_for(enemies: int) -> Arena:
    hunters = min(MOST_HUNTERS, enemies // 2)
    # The arena grows with the swarm, so that the fight is the same at any size.
    radius = max(400.0, 12 * math.sqrt(enemies))
    return Arena(drones=enemies - hunters, hunters=hunters, radius=radius, spin=60 / radius)
