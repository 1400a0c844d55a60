"""What the debugger knows of a world that shows another library's entities."""

from collections.abc import Mapping
from typing import Any

from tecs import World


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


def fill(world: World) -> None:
    """Call it before looking into a world of any kind."""
    if isinstance(world, MirroredWorld) and not world.is_filled:
        world.fill()
