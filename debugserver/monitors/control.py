"""Whether the world runs, and why it does not.

A *stop* is a freeze with a reason, which a breakpoint gives. The reason stands until the world runs a
frame or is loaded.
"""

from typing import Any

import msgspec

from debugserver.core.declare import Part
from debugserver.core.options import Options
from tecs import World
from tecs.introspect import Monitor


class Stop(msgspec.Struct, frozen=True):
    """Why a breakpoint froze the world."""

    breakpoint: int
    frame: int
    system: str | None = None
    entity: int | None = None
    traceback: str | None = None
    locals: dict[str, Any] | None = None
    on: str | None = None
    state: str | None = None
    cause: str | None = None
    error: str | None = None


class Control(Part, Monitor):
    def __init__(self, world: World, options: Options) -> None:
        self._world = world
        self._stop: Stop | None = None
        self.interruptions = 0
        """Counts what ends a `step` early: freezes, unfreezes and stops."""
        if options.frozen:
            world.frozen = True
        world.add_monitor(self)

    def close(self) -> None:
        self._world.remove_monitor(self)
        self._world.frozen = False
        self._world.speed = 1.0

    @property
    def stopped(self) -> Stop | None:
        # The game may unfreeze itself.
        return self._stop if self._world.frozen else None

    def freeze(self) -> None:
        self._world.frozen = True
        self.interruptions += 1

    def unfreeze(self) -> None:
        self._world.frozen = False
        self._stop = None
        self.interruptions += 1

    def stop(self, reason: Stop) -> None:
        """Freeze for a reason. Call it once the frame has ended."""
        self.freeze()
        self._stop = reason

    def frame_started(self) -> None:
        self._stop = None

    def loaded(self) -> None:
        self._stop = None
