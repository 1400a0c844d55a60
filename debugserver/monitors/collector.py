"""The time that Python's garbage collector takes."""

import gc
from time import perf_counter
from typing import Any

from debugserver.core.declare import Part


class CollectorTimer(Part):
    """A collection holds the GIL, so it stops the game whichever thread set it off."""

    def __init__(self) -> None:
        self.seconds = 0.0
        """All the collections so far."""
        self._began = perf_counter()
        gc.callbacks.append(self._note)

    def close(self) -> None:
        if self._note in gc.callbacks:
            gc.callbacks.remove(self._note)

    def _note(self, phase: str, details: dict[str, Any]) -> None:
        now = perf_counter()
        if phase == "stop":
            self.seconds += now - self._began
        self._began = now
