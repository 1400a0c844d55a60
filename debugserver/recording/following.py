"""Which of a game's worlds the black box and the debugger follow.

It is the one whose server the game started last. If the game starts none, it is the one that the game updates: a
new world takes over, as when each level has its own, and of two that are updated by turns, a much larger one.
"""

import atexit
import weakref

from debugserver.core.options import Options
from debugserver.core.registry import CommandRegistry
from debugserver.recording import hooks
from debugserver.recording.patching import worlds
from tecs import World
from tecs.introspect import View


class Follower(hooks.Hooks):
    drives_loop = False
    """Whether the debugger may rest the game's loop, as under `tecs-play`."""

    def __init__(self) -> None:
        self.world: World | None = None
        self.is_served = False
        """Whether the game has started a server of its own."""
        self._is_stepping = False
        self._dt = 0.0
        self._followed: weakref.WeakSet[World] = weakref.WeakSet()
        self._takes_turns = False
        self._rival: int | None = None
        """The id of the other world that was updated last, if the followed one has not been since."""

    def install(self) -> None:
        hooks.box = self
        atexit.register(setattr, hooks, "box", hooks.Hooks())  # Or the world would outlive Python's clean-up.
        worlds.install(self.advancing)

    def server_starting(self, world: World, options: Options, catalog: CommandRegistry) -> Options | None:
        self.is_served = True
        self._follow(world, options, catalog)
        return options

    def advancing(self, world: World, is_step: bool = False, dt: float = 0) -> None:
        """A world is about to be updated or stepped."""
        if world is not self.world and not self.is_served and self._takes_over(world):
            self._follow(world, None, None)
        if world is self.world:
            self._is_stepping, self._dt, self._rival = is_step, dt, None

    def _takes_over(self, world: World) -> bool:
        if self.world is None:
            return True
        if View(self.world).busy:  # A system is trying something out in a world of its own.
            return False
        if not self._takes_turns:
            self._takes_turns = world in self._followed
            return True
        is_alone, self._rival = self._rival == id(world), id(world)
        return is_alone or len(world) > 2 * len(self.world) + 10

    def _follow(self, world: World, options: Options | None, catalog: CommandRegistry | None) -> None:
        """`options` and `catalog` are those of the game's own server."""
        self.world = world
        self._followed.add(world)
