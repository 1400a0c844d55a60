"""The game's own debug commands. Their help, validation and completion come from the signatures."""

import tecs
from debugserver import CommandError, DebugServer
from debugserver.demo import spawning
from debugserver.demo.components import Health, Score


def add_commands(server: DebugServer) -> None:
    @server.command
    def heal(world: tecs.World, amount: int = 10) -> int:
        """Heal the player, and give its new health."""
        player = world.by_key("player")
        if player is None:
            raise CommandError("unknown_entity", "There is no player just now.")
        health = world.require(player, Health)
        health.hp += amount
        return health.hp

    @server.command
    def summon_boss(world: tecs.World) -> int:
        """Bring in the swarm queen now, and give her id."""
        return spawning.spawn_boss(world)

    @server.command(read_only=True)
    def score(world: tecs.World) -> Score:
        """Show the score."""
        return world.resources[Score]
