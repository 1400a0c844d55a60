"""Gets a worker to any update of a recording, from the nearest fork or else from the start."""

import math
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from debugserver.inspection.query.variables import Meanings
from debugserver.protocol.errors import CommandError
from debugserver.recording.file.summary import Summary
from debugserver.recording.launch import environment
from debugserver.replay.workers import probes
from debugserver.replay.workers.forks import BUDGET_BYTES, CLOSEST_SECONDS, Forks
from debugserver.replay.workers.probes import Probe, RunPosition
from debugserver.replay.workers.scratch import Scratch
from debugserver.replay.workers.spares import Spares
from debugserver.replay.workers.work import Cancelled, Work
from debugserver.replay.workers.worker import CAN_FORK, HAS_SHORTCUTS, Opening, Worker

R = TypeVar("R")

Observer = Callable[[RunPosition], None]

_HANG_SECONDS, _HANG_FACTOR = 5.0, 100
_UPDATES_PER_SLICE = 2000
# Nearer to the start than this, playing a worker up again takes no longer than starting it.
_FEWEST_FOR_SPARES = 200
# How many updates are drawn before one whose picture is wanted, and how that grows if they did not make a whole one.
_PICTURE_LEAD, _LEAD_GROWTH = 3, 20


class Hung(Exception):
    """A frame soon after this update was still running after so many seconds."""

    def __init__(self, update: int, seconds: float) -> None:
        self.update, self.seconds = update, seconds

    def refusal(self) -> CommandError:
        return CommandError("timeout", f"The code had not ended after {self.seconds:.0f} s.")


class WorkerPool:
    """All the workers that come of one start of the game. Safe on any thread.

    `observe` hears where each stands for as long as it follows the recording. Without one, mismatches are overlooked,
    and everything is drawn.
    """

    def __init__(
        self, summary: Summary, folder: Path, opening: Opening, observe: Observer | None, budget: int = BUDGET_BYTES
    ) -> None:
        self._summary = summary
        self._folder = folder
        self._opening = opening
        self._observe = observe
        self._budget = budget
        self._scratch = Scratch()
        self._starting = threading.Lock()
        self._workers: weakref.WeakSet[Worker] = weakref.WeakSet()
        self._is_closed = False
        self._skips_drawing = HAS_SHORTCUTS and observe is not None
        self._spares = Spares(self._advance_spare)
        self._can_fork = CAN_FORK
        """Where a worker was last wanted. It cannot while the game has a second thread."""
        self.forks: Forks | None = None

    def close(self) -> None:
        self._is_closed = True
        with self._starting:
            for worker in list(self._workers):
                worker.close()
            if self.forks is not None:
                self.forks.close()
        self._scratch.close()

    def reach(self, update: int, work: Work, with_picture: bool = False) -> Worker:
        """A worker of the caller's own. It stands at the update, unless the run ends or diverges before."""
        work, nearest = self._until_closed(work), self.forks.nearest(update) if self.forks else RunPosition()
        lead = _PICTURE_LEAD if with_picture and self._skips_drawing else 0
        if lead and nearest.has_picture and update - nearest.update < _PICTURE_LEAD * _LEAD_GROWTH:
            lead = update - nearest.update
        while True:
            worker = self._advance(self._take(update - lead, work), update, work, drawn_from=update - lead)
            self._can_fork = CAN_FORK and worker.place.can_fork
            if not with_picture or worker.place.has_picture or worker.place.mismatch:
                return worker
            worker.close()  # The game drew over an earlier picture, as a pause screen does.
            lead = max(lead, _PICTURE_LEAD) * _LEAD_GROWTH

    def stay_behind(self, update: int) -> None:
        """Get ready for steps back from an update."""
        if not self._can_fork and HAS_SHORTCUTS and update >= _FEWEST_FOR_SPARES:
            self._spares.stay_behind(update)

    def _advance(self, worker: Worker, update: int, work: Work, drawn_from: int) -> Worker:
        try:
            start = worker.place.update
            while worker.place.update < update:
                work.report(worker.place.update - start, update - start, "replaying")
                draws = worker.place.update >= drawn_from
                stop = update if draws else drawn_from
                is_short = self._play(worker, stop, work, self._opening.today, draws)
                self._tell(worker)
                if self.forks is not None:
                    self.forks.offer(worker, update, len(self._summary.frames), work)
                if not is_short and (worker.place.update < stop or worker.place.ended):
                    break
                work.check()
        except BaseException:
            worker.close()
            raise
        return worker

    def _advance_spare(self, worker: Worker | None, update: int, work: Work) -> Worker:
        work = self._until_closed(work)
        return self._advance(worker or self._new(update, work), update, work, drawn_from=update)

    def run_probe(
        self,
        worker: Worker,
        probe: Probe[R],
        stop: int,
        work: Work,
        is_free: bool = False,
        names: Meanings | None = None,
    ) -> R:
        """Run a probe from where a worker stands, which leaves the worker of no further use.

        A free game runs code that was never recorded. It raises `Hung` if a frame does not end. `names` says which
        variables are meant.
        """
        work, start = self._until_closed(work), worker.place.update
        may_hang = is_free or probe.runs_code
        if is_free:
            worker.call(probes.set_free)
        worker.call(probes.begin_probe, probe, names, work=work)
        while self._play(worker, stop, work, may_hang, draws=is_free or probe.needs_picture):
            work.check()
            work.report(worker.place.update - start, stop - start, "searching")
        if not may_hang:
            self._tell(worker)
        result: R = self._call(worker, work, probe.runs_code, probes.end_probe)
        return result

    def call_with_patience(self, worker: Worker, work: Work, function: Callable[..., Any], *arguments: Any) -> Any:
        """For a function that runs the user's code. It raises `Hung` if that does not end."""
        return self._call(worker, self._until_closed(work), True, function, *arguments)

    def _play(self, worker: Worker, stop: int, work: Work, may_hang: bool, draws: bool) -> bool:
        """Play a slice, and say whether there is more."""
        draws = draws or not self._skips_drawing
        return bool(self._call(worker, work, may_hang, probes.play, stop, CLOSEST_SECONDS, draws))

    def _call(self, worker: Worker, work: Work, may_hang: bool, function: Callable[..., Any], *arguments: Any) -> Any:
        patience = self._patience(worker.place.update) if may_hang else math.inf
        deadline = monotonic() + patience
        try:
            return worker.call(function, *arguments, work=work.also_cancelled_by(lambda: monotonic() > deadline))
        except Cancelled:
            if work.is_cancelled():
                raise
            raise Hung(worker.place.update, patience) from None

    def _patience(self, update: int) -> float:
        """How long one of the next few updates may take. Before the first, the game may start as slowly as it did."""
        summary = self._summary
        start = summary.elapsed[0] if update < 0 and summary.elapsed else 0
        longest = max(summary.seconds[max(0, update) : update + _UPDATES_PER_SLICE], default=0)
        return max(_HANG_SECONDS + 3 * start, _HANG_FACTOR * longest)

    def _tell(self, worker: Worker) -> None:
        if self._observe is not None:
            self._observe(worker.place)

    def _until_closed(self, work: Work) -> Work:
        return work.also_cancelled_by(lambda: self._is_closed)

    def _take(self, update: int, work: Work) -> Worker:
        with self._starting:
            work.check()
            if CAN_FORK and self.forks is None:
                self.forks = Forks(self._start(work), self._budget)
        nearest = -1 if self.forks is None else self.forks.nearest(update).update
        return self._spares.take(nearest, update, work) or self._new(update, work)

    def _new(self, update: int, work: Work) -> Worker:
        return self.own(self._start(work) if self.forks is None else self.forks.copy(update, work))

    def own(self, worker: Worker) -> Worker:
        """It is ended with the pool."""
        self._workers.add(worker)
        if self._is_closed:
            worker.close()
            raise Cancelled
        return worker

    def _start(self, work: Work) -> Worker:
        scratch = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), self._scratch.path) | {"TECS_FROZEN": ""}
        env = environment(self._summary.header.hash_seed) | scratch
        worker = Worker.start(self._opening, self._folder, env, work)
        if self._observe is None:
            worker.call(probes.overlook_mismatches)
        return worker
