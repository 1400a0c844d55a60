"""Long work on a thread of its own, which shows its progress and can be cancelled."""

import contextlib
import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, InvalidStateError
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[int, int, str], None]

_REPORT_SECONDS = 0.1


Cancelled = CancelledError
"""Nobody wants the answer any more."""


class Work:
    def __init__(self, is_cancelled: Callable[[], bool], progress: Progress | None = None) -> None:
        self.is_cancelled = is_cancelled
        self._progress = progress
        self._reported_at = -math.inf

    def also_cancelled_by(self, condition: Callable[[], bool]) -> "Work":
        return Work(lambda: self.is_cancelled() or condition(), self.report)

    def named(self, text: str) -> "Work":
        return Work(self.is_cancelled, lambda done, total, _: self.report(done, total, text))

    def silenced(self) -> "Work":
        """For a part of the work whose progress is not that of the whole."""
        return Work(self.is_cancelled)

    def branch(self, function: Callable[["Work"], T]) -> Future[T]:
        """Do a part of this work on another thread. It is cancelled with this, or by its future."""
        return in_background(lambda own: function(self.also_cancelled_by(own.is_cancelled)))

    def check(self) -> None:
        if self.is_cancelled():
            raise Cancelled

    def report(self, done: int, total: int, text: str) -> None:
        now = perf_counter()
        if self._progress is not None and now - self._reported_at >= _REPORT_SECONDS:
            self._reported_at = now
            self._progress(done, total, text)


def in_background(function: Callable[[Work], T], progress: Progress | None = None) -> Future[T]:
    """The future stays pending while the work runs, so that it can be cancelled until the last moment.

    A pool's threads would not do, since Python waits for those before a game may exit.
    """
    future: Future[T] = Future()

    def run() -> None:
        with contextlib.suppress(InvalidStateError):
            try:
                future.set_result(function(Work(future.done, progress)))
            except Cancelled:
                future.cancel()
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, name="tecs past", daemon=True).start()
    return future


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
