"""Whether the world runs, and why it does not.

A *stop* is a freeze with a reason, which a breakpoint gives. The reason stands until the world runs a
frame or is loaded.
"""

from typing import Any

import msgspec

from debugserver.core.declare import Part
from debugserver.core.options import Options
from debugserver.recording import hooks
from tecs import World
from tecs.introspect import Monitor


class Owner(msgspec.Struct, frozen=True):
    """Where a variable's object lives in the world. `entity` is null for a resource."""

    entity: int | None
    path: str


class Stop(msgspec.Struct, frozen=True):
    """Why a breakpoint froze the world.

    `file`, `line` and `code` are the game's innermost line. `owners` has those of `locals` that are a component or
    a resource, and `ids` names those that are an entity's id. `path`, `old` and `new` are for a `change`,
    and `ms` is the time of a `slow` frame.
    """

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
    file: str | None = None
    line: int | None = None
    code: str | None = None
    owners: dict[str, Owner] | None = None
    path: str | None = None
    old: Any = None
    new: Any = None
    ms: float | None = None
    ids: list[str] | None = None


class Control(Part, Monitor):
    def __init__(self, world: World, options: Options) -> None:
        self._world = world
        self._holds = options.replaying
        self._is_held = False
        self._stop: Stop | None = None
        self.not_rewound: list[str] = []
        """What the last rewind could not restore, until the world is unfrozen or loaded."""
        self.interruptions = 0
        """Counts what ends a `step` early: freezes, unfreezes and stops."""
        if options.frozen:
            self.frozen = True
        world.add_monitor(self)

    def close(self) -> None:
        self._world.remove_monitor(self)
        if not self._holds:
            self._world.frozen = False
            self._world.speed = 1.0

    @property
    def frozen(self) -> bool:
        """A replay is held from outside, since its world must be frozen exactly when the recorded one was."""
        return self._is_held if self._holds else self._world.frozen

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        self._is_held = frozen
        if not self._holds:
            self._world.frozen = frozen

    @property
    def is_held(self) -> bool:
        """Whether it is frozen, and not by the game itself."""
        self._is_held &= self.frozen
        return self._is_held

    @property
    def stopped(self) -> Stop | None:
        # The game may unfreeze itself.
        return self._stop if self.frozen else None

    def freeze(self) -> None:
        self.frozen = True
        self.interruptions += 1

    def unfreeze(self) -> None:
        self.frozen = False
        self._stop, self.not_rewound = None, []
        self.interruptions += 1

    def stop(self, reason: Stop) -> None:
        """Freeze for a reason. Call it once the frame has ended."""
        self.freeze()
        self._stop = reason
        hooks.box.stopped(reason)

    def frame_started(self) -> None:
        self._stop = None
        self._is_held &= self.frozen

    def loaded(self) -> None:
        self._stop, self.not_rewound = None, []
