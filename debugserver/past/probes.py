"""What code sees inside a player."""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar, cast

from debugserver.monitors.control import Stop
from tecs import World
from tecs.introspect import View

R = TypeVar("R")
P = TypeVar("P")


class Scene:
    """The replayed game, where it stands."""

    def __init__(self, playback: Any) -> None:
        self.playback = playback
        self.parts: Mapping[type, object] = {}
        """Empty until the game has a world."""
        self.update = -1
        self.ended = False
        self.crash: Stop | None = None
        self.diverged_at: int | None = None
        self.stopping = False

    @property
    def has_world(self) -> bool:
        return bool(self.parts)

    @property
    def world(self) -> World:
        return self.part(World)

    @property
    def view(self) -> View:
        return self.part(View)

    def part(self, kind: type[P]) -> P:
        return cast(P, self.parts[kind])

    def stop(self) -> None:
        """End the probe at the next entry to an update."""
        self.stopping = True


class Probe(Generic[R]):
    """It is pickled into a player, and its result is pickled back. Each method runs on the game's own stack."""

    def begin(self, scene: Scene) -> None:
        """The player stands at the first update."""

    def entering(self, scene: Scene) -> None:
        """The player stands at a later update, short of the last."""

    def end(self, scene: Scene) -> R:
        """The player stands at the last update or at the end of the run, or was told to stop."""
        raise NotImplementedError
