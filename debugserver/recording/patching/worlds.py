"""Tells when a world is updated or stepped, which is how a game's world is found with no edit to the game."""

from collections.abc import Callable
from typing import Any

from debugserver.recording.patching.wrapping import Layer, wrap
from tecs import World


def install(advancing: Callable[[World, bool, Any], None]) -> None:
    """`advancing` is called first in each `update` and `step`, with the world, whether this is a step, and `dt`."""

    def updating(inner: Callable[..., None]) -> Callable[..., None]:
        def update(self: World, dt: float) -> None:
            advancing(self, False, dt)
            inner(self, dt)

        return update

    def stepping(inner: Callable[..., None]) -> Callable[..., None]:
        def step(self: World, dt: float | None = None) -> None:
            advancing(self, True, self.timestep if dt is None else dt)
            inner(self, dt)

        return step

    wrap(World, "update", Layer.BLACK_BOX, updating)
    wrap(World, "step", Layer.BLACK_BOX, stepping)
