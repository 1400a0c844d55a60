"""A *sweep* is one check of a value that may be too large to read within a frame.

One that proves long reads the live value a slice at a time, so each place is seen as it was at some moment of it.
"""

import gc
import math
from collections.abc import Callable
from time import thread_time
from typing import Generic, TypeVar

from debugserver.inspection.slicing import Task

T = TypeVar("T")

# A check that takes longer would be a visible stall, so it is spread over frames.
_LONG_SECONDS = 0.05
_HUGE_SECONDS = 0.5
_SLICE_SECONDS = 0.004


class Sweep(Generic[T]):
    def __init__(self, look: Callable[[], Callable[[], T]]) -> None:
        """`look` may be abandoned at any pause, so it leaves its conclusions to the function that it returns."""
        self._look = look
        self._task: Task | None = None
        self._cost = 0.0
        """The CPU time of this sweep so far, or of the last."""
        self.begun = self.ended = 0
        """Sweeps are numbered. These are the latest to have done each."""

    @property
    def is_midway(self) -> bool:
        return self._task is not None

    @property
    def is_long(self) -> bool:
        return self.is_midway or self._cost > _LONG_SECONDS

    def advance(self, at_once: bool) -> T | None:
        """Run a slice, and if that ends the sweep, give what it found. `at_once` does it whole, and anew."""
        if at_once:
            self.abandon()
        seconds = math.inf if at_once else _SLICE_SECONDS if self.is_long else _LONG_SECONDS
        if self._task is None:
            self._task, self._cost, self.begun = Task(self._look), 0.0, self.begun + 1
        task, self._task = self._task, None
        began, left = thread_time(), seconds
        try:
            while not task.advance(left):
                if (left := began + seconds - thread_time()) <= 0:  # A busy machine must not make a check long.
                    self._task = task
                    return None
            found: T = task.result()
            self.ended = self.begun
            if at_once and thread_time() - began > _HUGE_SECONDS and gc.isenabled():
                gc.collect()  # So many new objects call for a full collection. Have it while nobody is playing.
            return found
        finally:
            self._cost += thread_time() - began

    def abandon(self) -> None:
        if self._task is not None:
            self._task.cancel()
            self._task = None
