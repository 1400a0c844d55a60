"""Long work, spread over frames.

A *task* is a function that runs a *slice* at a time on the game's thread. Any loop whose length depends on the
game's data calls `pause()`, every millisecond or so, and needs to know nothing more.
"""

import threading
from collections.abc import Callable
from time import perf_counter
from typing import Any

from greenlet import getcurrent, greenlet


class _Stack(greenlet):
    slice_end = 0.0


class Task:
    """A stack cannot move between threads, so if the world does, the function starts again."""

    def __init__(self, function: Callable[[], Any]) -> None:
        self._function = function
        self._stack = _Stack(function)
        self._thread = threading.get_ident()
        self.result: Any = None

    def advance(self, seconds: float) -> bool:
        """Run one slice, and say whether the work has ended. It raises what the work raises."""
        if self._thread != threading.get_ident():
            self._stack, self._thread = _Stack(self._function), threading.get_ident()
        self._stack.slice_end, self._stack.parent = perf_counter() + seconds, getcurrent()
        self.result = self._stack.switch()
        return self._stack.dead

    def cancel(self) -> None:
        """Unwind the work from its `pause`, which no `except Exception` stops."""
        if self._thread == threading.get_ident():
            self._stack.parent = getcurrent()
            self._stack.throw()


def pause() -> None:
    """Let the game run, if this is a task and its slice is over. Otherwise it costs a tenth of a microsecond."""
    stack = getcurrent()
    if type(stack) is _Stack and perf_counter() >= stack.slice_end and stack.parent is not None:
        stack.parent.switch()
