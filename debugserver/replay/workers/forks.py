"""The forks that are kept, within a budget of memory.

They lie about evenly along the run, by the CPU time that it takes to play from one to the next, and closer together
just before the place that was last wanted: that is where scrubbing and `why` go next.
"""

import contextlib
import re
import threading
import weakref
from bisect import bisect_right
from pathlib import Path
from statistics import median_low

from debugserver.protocol.errors import CommandError
from debugserver.replay.workers.probes import RunPosition
from debugserver.replay.workers.work import Work
from debugserver.replay.workers.worker import Worker

BUDGET_BYTES = 400_000_000
# Each fork is a process, so their number is bounded even where memory would allow more.
MOST_FORKS = 96
CLOSEST_SECONDS = 0.04

_NEWEST_SPARED = 6
# A short run needs few: one for so many updates, or for each second that it takes to play.
_UPDATES_PER_FORK = 240
# The workers that are running take as much memory as forks do.
_AT_WORK = 2
# Weighing a process takes the kernel about a millisecond, so the sum is estimated between two weighings.
_WEIGH_EVERY = 16
_PROPORTIONAL_SIZE = re.compile(rb"^Pss: +(\d+) kB", re.MULTILINE)


class Forks:
    """The idle workers that are kept along a run.

    Safe on any thread. The first fork stands before the game's first line, and outlives the rest.
    """

    def __init__(self, first: Worker, budget: int) -> None:
        self._lock = threading.Lock()
        self._kept = [first]
        self._newest: list[Worker] = []
        self._budget = budget
        self._room = MOST_FORKS
        self._most = MOST_FORKS
        self._added = 0
        self._copies: weakref.WeakSet[Worker] = weakref.WeakSet()

    def close(self) -> None:
        with self._lock:
            while self._kept:
                self._kept.pop().close()

    def forget(self) -> None:
        """Keep nothing of what has been played so far, by the forks or by their copies."""
        with self._lock:
            self._copies.clear()
            while len(self._kept) > 1:
                self._kept.pop().close()

    def updates(self) -> list[int]:
        return [each.place.update for each in list(self._kept)]

    def nearest(self, update: int) -> RunPosition:
        """Where the newest fork stands that is not past an update."""
        with self._lock:
            return self._kept[self._index(update)].place if self._kept else RunPosition()

    def copy(self, update: int, work: Work) -> Worker:
        """A worker of the caller's own, which stands at `nearest(update)`."""
        with self._lock:
            while True:
                work.check()
                index = self._index(update)
                try:
                    self._copies.add(copy := self._kept[index].fork(work))
                    return copy
                except CommandError:
                    if index == 0 or not self._kept[index].is_dead:
                        raise
                    self._kept.pop(index).close()  # The system may kill one when memory runs short.

    def offer(self, worker: Worker, goal: int, updates: int, work: Work) -> None:
        """Keep a fork of a worker that is on its way to `goal`, if one is wanted where it stands."""
        place = worker.place
        if place.ended or not place.can_fork or place.mismatch or worker not in self._copies:
            return
        self._most = _NEWEST_SPARED + max(updates // _UPDATES_PER_FORK, int(place.cost))
        before = self.nearest(place.update)
        each = (place.cost - before.cost) / max(1, place.update - before.update)
        spacing = min(each * updates / min(self._most, self._room), each * (goal - place.update))
        if place.cost - before.cost < max(CLOSEST_SECONDS, spacing) or place.update == before.update:
            return
        fork = worker.fork(work)
        with self._lock:
            work.check()
            self._kept.insert(self._index(place.update) + 1, fork)
            self._newest = [*self._newest[1 - _NEWEST_SPARED :], fork]
            self._thin()

    def _index(self, update: int) -> int:
        return max(0, bisect_right(self._kept, update, key=lambda each: each.place.update) - 1)

    def _thin(self) -> None:
        self._added += 1
        if len(self._kept) <= _WEIGH_EVERY or self._added % _WEIGH_EVERY == 0:
            weights = [_weigh(each.pid) for each in self._kept]
            # The first few carry most of what all will share, so they say little of what another would cost.
            if len(weights) > _NEWEST_SPARED or sum(weights) + _AT_WORK * weights[-1] > self._budget:
                spare = (self._budget - sum(weights)) // max(1, median_low(weights)) - _AT_WORK
                self._room = max(2, min(MOST_FORKS, len(weights) + spare))
        while len(self._kept) > min(self._most, self._room):
            self._kept.pop(min(range(1, len(self._kept)), key=self._missed)).close()

    def _missed(self, index: int) -> tuple[bool, float]:
        """How much a fork would be missed: the length of the gap that it would leave."""
        kept = self._kept
        if index == len(kept) - 1:
            return True, float("inf")
        is_spared = kept[index] in self._newest[-(min(self._most, self._room) // 4 + 1) :]
        return is_spared, kept[index + 1].place.cost - kept[index - 1].place.cost


def _weigh(pid: int) -> int:
    """A process's memory, with its share of what it has in common with others."""
    with contextlib.suppress(OSError):
        if found := _PROPORTIONAL_SIZE.search(Path(f"/proc/{pid}/smaps_rollup").read_bytes()):
            return int(found[1]) * 1024
    return 0
