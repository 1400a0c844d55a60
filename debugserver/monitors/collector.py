"""The time that Python's garbage collector takes."""

import gc
from time import perf_counter, thread_time
from typing import Any

from debugserver.core.declare import Part


class CollectorTimer(Part):
    """A collection holds the GIL, so it stops the game whichever thread set it off."""

    def __init__(self) -> None:
        self.seconds = 0.0
        """All the collections so far."""
        self.full_cpu_seconds = 0.0
        """The CPU time of the full ones, which alone are long enough to upset a measurement."""
        self._began, self._began_cpu = perf_counter(), thread_time()
        gc.callbacks.append(self._note)

    def close(self) -> None:
        if self._note in gc.callbacks:
            gc.callbacks.remove(self._note)

    def _note(self, phase: str, details: dict[str, Any]) -> None:
        now = perf_counter()
        if phase == "stop":
            self.seconds += now - self._began
        self._began = now
        if details["generation"] == 2:
            cpu = thread_time()
            if phase == "stop":
                self.full_cpu_seconds += cpu - self._began_cpu
            self._began_cpu = cpu
