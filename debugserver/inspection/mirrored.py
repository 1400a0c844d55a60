"""What the debugger knows of a world that shows the entities of a game on another engine."""

from collections.abc import Mapping
from typing import Any

from tecs import World

PLAIN = "pygame"
"""The engine of a game that has no ECS."""


class MirroredWorld(World):
    """A world that shows another library's entities.

    It counts frames and runs systems from the start, but holds no entities until it is *filled*.

    So a game that nobody looks into does not pay for a second copy of each of its changes.
    """

    is_filled = False
    originals: Mapping[Any, dict[Any, Any]]
    """The library's own components of each entity, filled or not."""

    def fill(self) -> None:
        """Bring the entities up to date, and keep them so. The black box records this, so override `_catch_up`."""
        self.is_filled = True
        self._catch_up()

    def _catch_up(self) -> None:
        raise NotImplementedError


class SearchedWorld(World):
    """A world that shows a plain game's objects. Nothing announces those, so they are searched for at each look."""

    def fill(self) -> None:
        """Bring the entities up to date, if the game has run since they last were."""
        raise NotImplementedError

    def game_has_run(self) -> None:
        raise NotImplementedError

    def watch(self, entity: int, with_holders: bool) -> None:
        """A cheaper `fill` for one entity, which may be called after every line.

        Only `with_holders` does it notice that the entity has gone, or has joined or left a group.
        """
        raise NotImplementedError


def fill(world: World) -> None:
    """Call it before looking into a world of any kind."""
    if isinstance(world, MirroredWorld) and not world.is_filled:
        world.fill()
    search(world)


def search(world: World) -> None:
    """Call it before looking at entities again, where the game may have run meanwhile."""
    if isinstance(world, SearchedWorld):
        world.fill()
