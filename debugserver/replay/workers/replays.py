"""What a question may do with the past."""

import contextlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from itertools import islice, pairwise
from typing import TypeVar

from debugserver.inspection.query.variables import Meanings
from debugserver.live.control import Stop
from debugserver.protocol.errors import CommandError
from debugserver.recording.file.entries import HANG
from debugserver.replay.workers.pool import Hung
from debugserver.replay.workers.probes import Probe
from debugserver.replay.workers.run import Run
from debugserver.replay.workers.work import Work, cores
from debugserver.replay.workers.worker import CAN_FORK

R = TypeVar("R")

_MOST_AT_ONCE = 8


class Replays:
    """Runs one question's probes. Each method blocks, and raises `Cancelled` once nobody waits for the answer."""

    def __init__(self, run: Run, now: int, work: Work, names: Meanings | None = None) -> None:
        """`names` are what names mean where the user stands."""
        self._names = names
        self._run = run
        self._work = work
        self.now = now
        """The update at which the user stands."""
        self.updates = run.updates
        self.frame_at = run.frame_at
        self.update_of = run.update_of
        self.ends_in_hang = any(mark.kind == "stop" and mark.text == HANG for mark in run.summary.marks)

    def crash(self) -> tuple[Stop | None, int]:
        """The error at which the run ends, and the update in which it was raised."""
        self._run.play_to(self.updates, self._work)
        self._run.check(self.updates, self._work)
        return self._run.crash, self._run.crash_update

    def run(self, probe: Probe[R], start: int, stop: int, *, free: bool = False, today: bool = False) -> R:
        """Run a probe from one update to another, in a worker that is then thrown away.

        A `free` game may leave the recorded course from `start` on, and play past the end. With `today` it runs
        the source that is on disk now from its first line, and no mismatch stops it.
        """
        if not today:
            return self._run_probe(probe, start, stop, self._work, free)
        with contextlib.closing(self._run.another_pool(today=True)) as pool, pool.reach(start, self._work) as worker:
            return pool.run_probe(worker, probe, stop, self._work, free, self._names)

    def search(self, probe: Probe[R], start: int = -1, stop: int | None = None) -> Iterator[tuple[int, int, R]]:
        """Run copies of a probe over stretches of the run, and give each one's ends and result, newest first.

        The stretches lie between the forks, and several are played at once. With no forks there is only one.
        """
        stop = self.now if stop is None else stop
        stretches = iter(self._stretches(start, stop))
        running: deque[tuple[int, int, Future[R]]] = deque()
        try:
            while True:
                for first, last in islice(stretches, min(_MOST_AT_ONCE, cores()) + 1 - len(running)):
                    work = self._work if (first, last) == (start, stop) else self._work.silenced()
                    running.append((first, last, work.branch(partial(self._run_probe, probe, first, last))))
                if not running:
                    return
                first, last, result = running.popleft()
                yield first, last, result.result()
                self._work.report(stop - first, stop - start, f"searched back to frame {self.frame_at(first):,}")
        finally:
            for _, _, result in running:
                result.cancel()

    def _stretches(self, start: int, stop: int) -> list[tuple[int, int]]:
        if not CAN_FORK:
            return [(start, stop)]
        self._run.play_to(stop, self._work)
        forks = self._run.pool.forks
        cuts = [update for update in forks.updates() if start < update < stop] if forks else []
        return list(pairwise([start, *dict.fromkeys(cuts), stop]))[::-1]

    def _run_probe(self, probe: Probe[R], start: int, stop: int, work: Work, is_free: bool = False) -> R:
        run = self._run
        run.check(start if is_free else stop, work)
        with run.reach(start, work, with_picture=is_free or probe.needs_picture) as worker:
            try:
                result = run.pool.run_probe(worker, probe, stop, work, is_free, self._names)
            except Hung as hung:
                if is_free:
                    raise
                raise hung.refusal() from None
        is_off_course = worker.place.mismatch is not None and not is_free
        if probe.runs_code and (is_off_course or worker.place.variables_mismatch):
            run.reach(stop, work).close()  # It refuses a run that diverges by itself.
            if is_off_course or not run.has_other_variables:
                raise CommandError("side_effect", "The code changes the game, so later hits would be wrong. Only read.")
        elif is_off_course:
            raise run.refusal(work)
        return result
