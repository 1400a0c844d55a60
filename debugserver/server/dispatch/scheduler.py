"""Decides what runs between two frames, and for how long.

One *service* takes jobs from the mailbox, gives those that have started their turns, and runs the watches that are
due. A started job is *busy* while it has work of its own (`step`), or *waiting* for a change (`wait`).
"""

import contextlib
import math
import queue
import threading
from collections import deque
from collections.abc import Callable
from functools import partial

from msgspec import UNSET

from debugserver.core.budget import FRAME_SECONDS
from debugserver.core.declare import Part, Resume
from debugserver.core.jobs import Job, cancelled, settled
from debugserver.live.heartbeat import Heartbeat
from debugserver.live.loop import GameLoop
from debugserver.live.pacing import Pacer, Pacing
from debugserver.protocol.errors import CommandError
from debugserver.server.dispatch.executor import Executor
from debugserver.server.dispatch.mailbox import Mailbox, Outbox
from debugserver.server.dispatch.reading import SlicedRead
from debugserver.server.dispatch.throttle import SHORT_PIECE_SECONDS, Throttle
from debugserver.server.dispatch.watches import Watches
from tecs import World
from tecs.introspect import Monitor

# What the mailbox gets before a frame.
BUDGET_SECONDS = 0.002
# How long a service may last when no frame is held up: in `poll`, or in a frozen world.
SLICE_SECONDS = 0.03
# A game that does not tick can still change its world, so waits look again this often.
RECHECK_SECONDS = 0.02
# Short enough for `ping` to see that a polling game is well, and for Ctrl-C to be felt on Windows.
_LONGEST_SLEEP_SECONDS = 0.05
_NOT_UPDATING_SECONDS = 0.25
_CLOSE_PATIENCE_SECONDS = 0.5
_NOTICEABLE_MS = 0.5


class Scheduler(Part, Monitor):
    def __init__(
        self,
        world: World,
        executor: Executor,
        mailbox: Mailbox,
        outbox: Outbox,
        watches: Watches,
        throttle: Throttle,
        heartbeat: Heartbeat,
        pacing: Pacing,
        loop: GameLoop,
    ) -> None:
        self._loop = loop
        self._world = world
        self._executor = executor
        self._mailbox = mailbox
        self._outbox = outbox
        self._watches = watches
        self._throttle = throttle
        self._heartbeat = heartbeat
        self._pacing = pacing
        self._now, self._cpu = pacing.budget.clock
        self._busy: deque[Job] = deque()
        self._waiting: dict[Job, Pacer] = {}
        self._after_update: list[Job] = []
        self._reads: deque[tuple[Job, SlicedRead]] = deque()
        self._serving = threading.Lock()
        self._bell: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._stopped = self._has_rested = False
        self._polls = 0
        """Since the last update."""
        self.last_service = -math.inf
        world.add_monitor(self)

    def close(self) -> None:
        self._stopped = True
        self._world.remove_monitor(self)
        while self._reads:
            self._reads.pop()[1].cancel()

    def stop(self) -> None:
        """Run nothing more, and let a command that another thread is running end, if it is quick."""
        self._stopped = True
        self.ring()
        elsewhere = self._heartbeat.thread is not threading.current_thread()
        if elsewhere and self._serving.acquire(timeout=_CLOSE_PATIENCE_SECONDS):
            self._serving.release()

    def between_frames(self) -> None:
        edits, self._polls, self._loop.is_idle = self._executor.edits, 0, False
        if self._after_update:
            self._loop_has_turned()
        if self._mailbox or self._busy or self._waiting or self._reads or self._watches.next_due <= self._now():
            self._serve(BUDGET_SECONDS)
        if self._loop.is_resting():
            self._rest(edits)

    def _rest(self, edits: int) -> None:
        """Serve a frozen game here, until its loop has a reason to turn. Each turn would have to be replayed."""
        began, seconds = self._now(), 0.0
        is_new, self._has_rested = not self._has_rested, True  # Its window is still empty.
        while self._loop.is_resting() and not (self._after_update or self._stopped or self._serving.locked()):
            if self._loop.wants_turn(is_new or self._executor.edits != edits, seconds):
                return
            self._sleep(min(self.due_at(now := self._now()) - now, FRAME_SECONDS))
            self._heartbeat.beat()
            self._serve(SLICE_SECONDS)
            seconds = self._now() - began

    def poll(self, timeout: float, done: Callable[[], bool] = lambda: False, by_game: bool = True) -> bool:
        """Serve for `timeout` seconds, or until `done()`. Return whether the world changed."""
        writes, now = self._executor.writes, self._now()
        deadline = now + timeout
        self._polls += 1
        self._loop.is_polled |= by_game
        self._loop.is_idle = now - self._heartbeat.updated_at > _NOT_UPDATING_SECONDS
        self._heartbeat.polling_until = deadline if timeout > 0 else -math.inf
        try:
            while True:
                # A game that only polls has turned its loop by polling again. With no end to the poll, it cannot.
                if self._after_update and (timeout == math.inf or self._only_polls(now)):
                    self._loop_has_turned()
                self._heartbeat.beat()
                self._serve(BUDGET_SECONDS if self._heartbeat.is_ticking(now) else SLICE_SECONDS)
                now = self._now()
                if not now < deadline or self._stopped or done() or (self._after_update and timeout < math.inf):
                    return self._executor.writes != writes
                due = math.inf if self._serving.locked() else now if self._after_update else self.due_at(now)
                self._sleep(min(deadline, due) - now)
        finally:
            self._heartbeat.polling_until = -math.inf

    def ring(self) -> None:
        """End `poll`'s sleep. Safe on any thread."""
        if self._bell.empty():
            self._bell.put(None)

    def awaiting_update(self) -> list[Job]:
        """The jobs that go on when the game's loop has turned. Safe on any thread."""
        return [job for job in self._after_update.copy() if not job.answered]

    def due_at(self, now: float) -> float:
        """When there will next be something to do. Safe on any thread."""
        if self._busy or (self._mailbox and self._mailbox.has_ready(now)):
            return now
        recheck = self.last_service + RECHECK_SECONDS if self._waiting or self._after_update else math.inf
        return min(self._watches.next_due, recheck, *(job.session.account.due_at for job, _ in self._reads.copy()))

    def _only_polls(self, now: float) -> bool:
        return self._polls > 1 and now - self._heartbeat.updated_at > _NOT_UPDATING_SECONDS

    def _loop_has_turned(self) -> None:
        if not self._serving.locked():
            self._busy += self._after_update
            self._after_update.clear()

    def _sleep(self, seconds: float) -> None:
        if seconds > 0:
            with contextlib.suppress(queue.Empty):
                self._bell.get(timeout=min(seconds, _LONGEST_SLEEP_SECONDS))

    def _serve(self, budget: float) -> None:
        # A command may itself call `update` or `poll`.
        if self._stopped or self._serving.locked():
            return
        try:
            with self._serving:
                began = self.last_service = self._now()
                self._check_waits()
                self._start_jobs(budget, began + SLICE_SECONDS)
                self._work(began + SLICE_SECONDS)
                if self._reads and self._now() < began + SLICE_SECONDS:  # Not on top of a capture.
                    self._read(SLICE_SECONDS if self._world.frozen else max(budget, SHORT_PIECE_SECONDS))
                if self._watches.next_due <= began and not self._stopped:
                    self._watches.run_due()
        finally:
            # Once, at the end: waking the server's thread hands it the GIL.
            if self._outbox or self._busy or self._reads:
                self._outbox.wake()

    def _start_jobs(self, budget: float, slice_end: float) -> None:
        now = self._now()
        end = now + budget
        while now < end and not self._stopped and (job := self._mailbox.take(now)):
            writes = self._executor.writes
            self._turn(job)
            # A wait sees each command's effect, even one that the next command undoes.
            if self._executor.writes != writes:
                self._check_waits()
            # A short step ends before the request behind it starts.
            if job in self._busy:
                self._work(slice_end)
            now = self._now()

    def _work(self, slice_end: float) -> None:
        # Once the world is unfrozen each step ends at its next turn, and the rest of its batch must
        # run before the game's next frame, however late that is.
        while self._busy and not self._stopped and (self._now() < slice_end or not self._world.frozen):
            self._turn(self._busy.popleft())
            self._check_waits()

    def _read(self, seconds: float) -> None:
        """Give a slice to the first long read whose client is due."""
        for job, read in self._reads:
            if read.cancelled() or job.session.account.is_due():
                self._reads.remove((job, read))
                began = self._cpu()
                read.advance(seconds)
                self._throttle.charge(job.session, self._cpu() - began)
                if not read.done():
                    self._reads.append((job, read))
                return

    def _check_waits(self) -> None:
        for job, pacer in list(self._waiting.items()):
            if job.answered or not job.session.connected:
                job.cancel()
            if job.cancelled or pacer.is_due(ends_frame=True):
                job.pace, job.cost_ms = pacer.pace(), pacer.cost_ms if pacer.cost_ms >= _NOTICEABLE_MS else UNSET
                with pacer:
                    self._advance(job)

    def _turn(self, job: Job) -> None:
        began = self._cpu()
        self._advance(job)
        self._throttle.charge(job.session, self._cpu() - began)

    def _advance(self, job: Job) -> None:
        pacer = self._waiting.pop(job, None)
        if job.cancelled:
            self._cut_short(job, cancelled())
            return
        job.session.started.add(job)
        try:
            resume = self._executor.advance(job)
        except BaseException as error:
            message = f"The game got {type(error).__name__} while the command ran."
            self._cut_short(job, CommandError("interrupted", message))
            raise
        if resume is None:
            self._finish(job)
        elif resume is Resume.ON_CHANGE:
            self._waiting[job] = pacer or self._pacing.pacer(each_system=False, paced=not job.is_exact)
        elif resume is Resume.AT_ONCE or (job.is_batch and not self._world.frozen):  # No frame may split a batch.
            self._busy.append(job)
        else:
            self._after_update.append(job)

    def _cut_short(self, job: Job, error: CommandError) -> None:
        if job.running is not None:
            job.running.close()
        outcomes = job.cut_short(error)
        job.cancel()
        job.outcomes = outcomes
        self._finish(job)

    def _finish(self, job: Job) -> None:
        job.session.waits.discard(job)
        if futures := job.futures():
            self._reads += [(job, future) for future in futures if isinstance(future, SlicedRead)]
            for future in futures:
                future.add_done_callback(lambda _: self._answer_if_done(job))
            if job.wants_reply and not job.session.connected:
                job.cancel()
        else:
            self._outbox.post(partial(job.session.answer, job, job.outcomes))
        for action in job.after_reply:
            action()

    def _answer_if_done(self, job: Job) -> None:
        """On whichever thread ended a future, so that the reply does not wait for the game."""
        if all(future.done() for future in job.futures()):
            self._outbox.post_now(partial(job.session.answer, job, list(map(settled, job.outcomes))))
