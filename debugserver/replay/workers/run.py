"""One recorded run, and what playing it has shown so far."""

import threading
from contextlib import closing
from pathlib import Path

import msgspec

from debugserver.live.control import Stop
from debugserver.protocol.errors import CommandError
from debugserver.protocol.ids import format_id
from debugserver.recording.file.summary import read_summary
from debugserver.recording.replay_session import Doubt, Mismatch
from debugserver.replay.workers.divergence import TwinReport, compare_twins, compare_whole
from debugserver.replay.workers.forks import BUDGET_BYTES
from debugserver.replay.workers.pool import WorkerPool
from debugserver.replay.workers.probes import RunPosition, doubt_variables
from debugserver.replay.workers.results import NO_BREAKPOINT, Divergence, Reason, Verdict
from debugserver.replay.workers.work import Work
from debugserver.replay.workers.worker import Opening, Worker

_NO_FRAMES = "The run has no frames, so there is nothing to compare a replay with."


class Run:
    """One recorded run, and what replaying it has shown. Safe on any thread."""

    def __init__(self, path: Path, folder: Path | None, *, trust: bool = False, is_live: bool = False) -> None:
        """The game is run from `folder`, or else from where it was recorded."""
        self.summary = read_summary(path)
        self.folder = folder or Path(self.summary.header.folder)
        self._opening = Opening(path.absolute(), trust, today=False, is_background=is_live)
        self.pool = WorkerPool(self.summary, self.folder, self._opening, self.observe)
        self._lock = threading.Lock()
        self._explaining = threading.Lock()
        self._verified = -1
        self._code_when_skipped: int | None = None
        self.played = -1
        self._mismatch: Mismatch | None = None
        self._variables_mismatch: Mismatch | None = None
        self._doubt: Doubt | None = None
        self.divergence: Divergence | None = None
        self.crash: Stop | None = None
        self.crash_update = -1
        self.cost = 0.0
        """The CPU time that it has taken to play as far as `played`."""
        self.standing: dict[int, Worker] = {}
        """The workers that a kept replay's last callers left unchanged, by where they stand."""

    def close(self) -> None:
        self.pool.close()

    def refresh(self) -> None:
        """Read what a live game has added."""
        with self._lock:
            summary, forks = self.summary, self.pool.forks
            rewinds = len(summary.restored)
            summary.refresh()
            # Workers take only the checkpoints that they know to be needed. And new code may read what was not drawn.
            is_stale = self._code_when_skipped not in (None, summary.code_version)
            if forks is not None and (len(summary.restored) != rewinds or is_stale):
                forks.forget()
                self.played, self._code_when_skipped = -1, None

    @property
    def updates(self) -> int:
        return len(self.summary.frames)

    @property
    def verified(self) -> int:
        """The update up to which the replay is known to be the recorded run."""
        return min(self._verified, self.last_true)

    @property
    def last_true(self) -> int:
        """The last update that may be shown. A checksum notices late, so it lies some way before a mismatch."""
        if self.divergence is not None and self.divergence.reason == "nondeterministic":
            return self.divergence.update
        return self.updates if self._mismatch is None else self._mismatch.agreed_update

    @property
    def has_other_variables(self) -> bool:
        """Whether its world is as recorded and its variables are not."""
        return self._variables_mismatch is not None

    @property
    def recorded_crash(self) -> Stop | None:
        """What the file says of the crash. Only a worker that gets there has its line and locals."""
        end = self.summary.end
        if end is None or end.kind != "crash":
            return None
        return Stop(NO_BREAKPOINT, end.frame, end.system, traceback=end.traceback, on="error", error=end.error)

    def frame_at(self, update: int) -> int:
        frames, end = self.summary.frames, self.summary.end
        if end is not None and update >= len(frames):
            return end.frame
        if frames and update >= len(frames):
            return frames[-1] + bool(self.summary.seconds[-1])
        return frames[max(0, update)] if frames else 0

    def seconds_at(self, update: int) -> float:
        played = self.summary.played
        return round(played[max(0, min(update, len(played) - 1))], 3) if played else 0.0

    def update_of(self, frame: int) -> int:
        """The newest update at a frame, or a refusal that says what is recorded."""
        update = self.summary.update_of(frame)
        last = self.frame_at(self.updates)
        if frame == last != self.frame_at(self.updates - 1):
            return self.updates
        if update is None:
            first = self.frame_at(0)
            message = f"The run has no frame {frame:,}. It goes from frame {first:,} to frame {last:,}."
            raise CommandError("not_recorded", message, first=first, last=last)
        return update

    def reach(self, update: int, work: Work, with_picture: bool = False) -> Worker:
        """A worker of the caller's own that stands at an update, or the refusal of one that is past a mismatch."""
        self.check(update, work)
        worker = self.pool.reach(update, work, with_picture)
        if worker.place.mismatch is not None:
            worker.close()
            raise self.refusal(work)
        self.share_doubt(worker)
        return worker

    def share_doubt(self, worker: Worker) -> None:
        """Keep a worker from showing variables that another, further on, has found to differ."""
        if self._doubt is not None and worker.place.doubt is None:
            worker.call(doubt_variables, self._doubt)

    def check(self, update: int, work: Work) -> None:
        if self._mismatch is not None:
            refusal = self.refusal(work)
            if update > self.last_true:
                raise refusal

    def play_to(self, update: int, work: Work) -> None:
        """Play as far as an update or a mismatch, unless some worker has."""
        if self.played < update and self._mismatch is None:
            self.pool.reach(update, work).close()

    def verify(self, work: Work) -> Verdict:
        updates = self.updates
        self.play_to(updates, work)
        every = None
        if self._mismatch is None and updates:
            with closing(self.another_pool()) as other:
                mismatch, every = compare_whole(self.pool, other, updates, work.named("comparing two replays"))
            self.observe(RunPosition(mismatch=mismatch))
        divergence = None if self._mismatch is None else self._explain(work)
        differ_from = None
        if divergence is None and self._variables_mismatch is not None:
            found = self._cause_of(self._variables_mismatch, work)
            differ_from = self.frame_at(self._variables_mismatch.agreed_update + 1)
            divergence = found if found.reason == "nondeterministic" else None
        if divergence is None and not updates:
            divergence = Divergence(0, "unknown", None, None, None, None, 0, _NO_FRAMES)
        return Verdict(divergence is None, self.frame_at(updates), divergence, every, differ_from)

    def refusal(self, work: Work) -> CommandError:
        divergence = self._explain(work)
        shown = f" Frames up to {self.frame_at(self.last_true):,} can be shown." if self.last_true >= 0 else ""
        found = msgspec.to_builtins(divergence)
        del found["message"]
        return CommandError("diverged", divergence.message + shown, **found, divergence=msgspec.to_builtins(divergence))

    def observe(self, place: RunPosition) -> None:
        with self._lock:
            if not place.has_picture and self._code_when_skipped is None:
                self._code_when_skipped = self.summary.code_version
            self._variables_mismatch = self._variables_mismatch or place.variables_mismatch
            self._doubt = self._doubt or place.doubt
            if place.mismatch is not None:
                if self._mismatch is None or place.mismatch.agreed_update < self._mismatch.agreed_update:
                    self._mismatch, self.divergence = place.mismatch, None
            else:
                self.played, self.cost = max(self.played, place.update), max(self.cost, place.cost)
                if place.update >= self.updates:
                    self.crash, self.crash_update = place.crash, place.crash_update
            self._verified = max(self._verified, place.verified)

    def another_pool(self, today: bool = False) -> WorkerPool:
        """Workers from a start of their own, which go on past a mismatch. The caller closes it."""
        return WorkerPool(self.summary, self.folder, self._opening._replace(today=today), None, BUDGET_BYTES // 8)

    def _explain(self, work: Work) -> Divergence:
        with self._explaining:
            mismatch, divergence = self._mismatch, self.divergence
            assert mismatch is not None
            if divergence is None:
                divergence = self.divergence = self._cause_of(mismatch, work)
        return divergence

    def _cause_of(self, mismatch: Mismatch, work: Work) -> Divergence:
        with closing(self.another_pool()) as one, closing(self.another_pool()) as other:
            found = compare_twins(one, other, mismatch, work.named("finding why the replay diverged"))
        return _describe(found, mismatch, self.frame_at(found.update))


def _describe(found: TwinReport, mismatch: Mismatch, frame: int) -> Divergence:
    reason: Reason
    read = f" The game read these environment variables: {found.variables}." if found.variables else ""
    if found.twins_disagree:
        reason = "nondeterministic"
        who = f"after system {found.system}" if found.system else "outside any system"
        owner = "" if found.entity is None else f" of entity {format_id(found.entity)}"
        what = (
            f" on {found.path}{owner}" if found.path else " on the state of `random`, or on a value that is not shown"
        )
        cause = f"Two replays disagree{what}, {who}, so the game depends on something that is not recorded."
        cause += "" if mismatch.reason == "unknown" else f" {mismatch.detail}"
    else:
        reason = "unrecorded_input" if read and mismatch.reason == "unknown" else mismatch.reason
        unknown = " Two replays agree with each other, and the cause is not known." if reason == "unknown" else ""
        cause = mismatch.detail + read + unknown
    message = f"The replay left the recorded run by frame {frame:,}. {cause}"
    return Divergence(frame, reason, found.system, found.entity, found.path, found.values, found.update, message)
