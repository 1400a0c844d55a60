"""Long work, spread over frames.

A *task* is a function that runs a *slice* at a time on the game's thread. Any loop whose length depends on the
game's data calls `pause()`, every millisecond or so, and needs to know nothing more.
"""

from collections.abc import Callable
from time import perf_counter
from typing import Any

from greenlet import getcurrent, greenlet


class Task(greenlet):
    def __init__(self, function: Callable[[], Any]) -> None:
        super().__init__(function)
        self.slice_end = 0.0
        self.result: Any = None

    def advance(self, seconds: float) -> bool:
        """Run one slice, and say whether the work has ended. It raises what the work raises."""
        self.slice_end, self.parent = perf_counter() + seconds, getcurrent()
        self.result = self.switch()
        return self.dead

    def cancel(self) -> None:
        """Unwind the work from its `pause`, which no `except Exception` stops."""
        self.parent = getcurrent()
        self.throw()


def pause() -> None:
    """Let the game run, if this is a task and its slice is over. Otherwise it costs a tenth of a microsecond."""
    task = getcurrent()
    if type(task) is Task and perf_counter() >= task.slice_end and task.parent is not None:
        task.parent.switch()
