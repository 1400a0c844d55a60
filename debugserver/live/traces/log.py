"""What traces report, and how often they look."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from debugserver.core.budget import Pace
from debugserver.live.pacing import Pacer


class Trace(Struct):
    """`key` is null for a trace by id. `entity` is null while nobody holds the key, and for a filter.

    A resource's `entity` is 0. `untraced` counts a filter's matches that the limit leaves out. `pace` says that the
    trace is checked less often than after every system, and `large` that its large parts are, by their paths.
    """

    entity: int | None
    key: str | None
    alive: bool
    resource: str | UnsetType = UNSET
    where: str | UnsetType = UNSET
    untraced: int | UnsetType = UNSET
    pace: Pace | UnsetType = UNSET
    large: list[str] | UnsetType = UNSET


class TracedChange(Struct, frozen=True, gc=False):
    """`follow` means that a traced key went to this entity, or that it came to match a traced filter.

    `spawn` is for one that matched as it was spawned. `more` stands for too many changes to list.
    """

    seq: int
    frame: int
    entity: int
    key: str | None
    kind: Literal["set", "add", "remove", "more", "despawn", "follow", "spawn"]
    path: str
    old: Any
    new: Any
    cause: str


class PacedCheck:
    """Runs one of the checks behind traces. After it has let a chance go by, it blames nobody."""

    def __init__(self, pacer: Pacer, unknown: str = "unknown: too expensive to check after every system") -> None:
        self.pacer = pacer
        self._unknown = unknown
        self.is_behind = False

    def is_due(self, ends_frame: bool) -> bool:
        is_due = self.pacer.is_due(ends_frame)
        self.is_behind |= not is_due
        return is_due

    def cause(self, cause: str) -> str:
        return self._unknown if self.is_behind else cause

    def run(self, check: Callable[[str], None], cause: str) -> None:
        with self.pacer:
            cause, self.is_behind = self.cause(cause), False
            check(cause)
