"""The time that Python's garbage collector takes."""

import gc
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import repeat

from debugserver.core.declare import Part
from debugserver.recording.patching.wrapping import original

_LONG_SECONDS = 0.001
_STAMPS_KEPT = 20_000
# The black box would take a call of its own clocks, with no frame of ours behind it, for the game's.
_now, _cpu = original(time, "perf_counter"), original(time, "thread_time")

_Stamp = tuple[str, float, float]
"""`start` or `stop`, with the wall time and the CPU time."""


class CollectorTimer(Part):
    """A collection holds the GIL, so it stops the game whichever thread set it off."""

    def __init__(self) -> None:
        self._seconds = self._long_cpu_seconds = 0.0
        self._stamps: deque[_Stamp] = deque(maxlen=_STAMPS_KEPT)
        self._last: _Stamp = ("stop", 0.0, 0.0)
        self._callback = _stamping(self._stamps)
        gc.callbacks.append(self._callback)

    def close(self) -> None:
        if self._callback in gc.callbacks:
            gc.callbacks.remove(self._callback)

    @property
    def seconds(self) -> float:
        """All the collections so far."""
        if self._stamps:
            self._add_up()
        return self._seconds

    @property
    def long_cpu_seconds(self) -> float:
        """The CPU time of those that were long enough to upset a measurement."""
        if self._stamps:
            self._add_up()
        return self._long_cpu_seconds

    def _add_up(self) -> None:
        while self._stamps:
            (before, began, began_cpu), self._last = self._last, self._stamps.popleft()
            phase, ended, ended_cpu = self._last
            if (before, phase) == ("start", "stop"):
                self._seconds += ended - began
                if ended_cpu - began_cpu > _LONG_SECONDS:
                    self._long_cpu_seconds += ended_cpu - began_cpu


def _stamping(stamps: deque[_Stamp]) -> Callable[..., object]:
    """A callback for the collector, made of built-ins alone.

    In Python code, a signal that came during the collection would be handled, and the collector drops what a callback
    raises: the game would lose a Ctrl-C. So `callback(phase, details)` reads a property that is named after the phase,
    whose getter advances an iterator that appends a stamp.
    """
    properties = {}
    for phase in ("start", "stop"):
        moments = zip(repeat(phase), iter(_now, None), iter(_cpu, None))
        properties[phase] = property(partial(next, map(stamps.append, moments)))
    return partial(getattr, type("Phases", (), properties)())
