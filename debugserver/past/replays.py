"""What a question may do with the past."""

from collections.abc import Iterator
from typing import Protocol, TypeVar

from debugserver.monitors.control import Stop
from debugserver.past.probes import Probe

R = TypeVar("R")


class Replays(Protocol):
    now: int
    updates: int

    def frame_at(self, update: int) -> int: ...

    def update_of(self, frame: int) -> int: ...

    def crash(self) -> Stop | None: ...

    def run(self, probe: Probe[R], start: int, stop: int, *, free: bool = False, today: bool = False) -> R: ...

    def search(self, probe: Probe[R], start: int = -1, stop: int | None = None) -> Iterator[tuple[int, int, R]]: ...
