"""Where there are no forks: workers that wait behind the user, so that a step back need not start from the first line.

Each serves once, since a worker cannot go back. Another is then played up in the background.
"""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from itertools import zip_longest
from typing import NamedTuple

from debugserver.protocol.errors import CommandError
from debugserver.replay.workers.work import Cancelled, Work, cores, in_background
from debugserver.replay.workers.worker import Worker

# In updates. The first few are always kept, and one more for each that has been used.
_BEHIND = (60, 900, 60, 60, 300, 60)
_FEWEST = 3
_SLACK = 60
_LOOK_SECONDS = 0.05

Advance = Callable[[Worker | None, int, Work], Worker]
"""Plays a worker, or a new one, up to an update."""


class _Spare(NamedTuple):
    update: int
    worker: Future[Worker]


class Spares:
    """Safe on any thread."""

    def __init__(self, advance: Advance) -> None:
        self._advance = advance
        self._lock = threading.Lock()
        self._cores = threading.Semaphore(max(1, cores() - 1))
        self._spares: list[_Spare] = []
        self._count = _FEWEST

    def stay_behind(self, update: int) -> None:
        """Keep spares before this update, and none after it."""
        with self._lock:
            for each in self._spares:
                if each.update > update and not each.worker.cancel():
                    with contextlib.suppress(Cancelled, CommandError):
                        each.worker.result().close()
            kept = sorted((each for each in self._spares if each.update <= update), key=lambda each: -each.update)
            goals = sorted((max(0, update - behind) for behind in _BEHIND[: self._count]), reverse=True)
            self._spares = [self._brought_to(goal, spare) for goal, spare in zip_longest(goals, kept)]

    def take(self, after: int, update: int, work: Work) -> Worker | None:
        """The latest spare that is past `after` and not past `update`, if any. It may have to be waited for."""
        with self._lock:
            usable = [each for each in self._spares if after < each.update <= update]
            if not usable:
                return None
            self._spares.remove(spare := max(usable, key=lambda each: (each.worker.done(), each.update)))
            self._count += 1
        try:
            return _await(spare.worker, work)
        except CommandError:  # The caller's own worker will meet the same fault, and report it.
            return None

    def _brought_to(self, goal: int, spare: _Spare | None) -> _Spare:
        if spare is not None and (spare.update >= goal - _SLACK or not spare.worker.done()):
            return spare

        def bring(work: Work) -> Worker:
            if spare is not None:
                return self._advance(spare.worker.result(), goal, work)
            with self._cores:
                return self._advance(None, goal, work)

        return _Spare(goal, in_background(bring))


def _await(future: Future[Worker], work: Work) -> Worker:
    try:
        while not wait([future], _LOOK_SECONDS).done and not future.cancelled():
            work.check()
        return future.result()
    finally:
        future.cancel()
