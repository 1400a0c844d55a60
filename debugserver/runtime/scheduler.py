"""The game thread's side: decides what runs between two frames, and for how long.

One *service* takes jobs from the mailbox, gives long-running ones their turns, and runs the watches that
are due. A started job is *busy* while it has work of its own (`step`), or *waiting* for a change (`wait`).
"""

import contextlib
import math
import queue
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from time import perf_counter, thread_time

from debugserver.core.declare import Part, Resume
from debugserver.core.jobs import Job
from debugserver.monitors.heartbeat import Heartbeat
from debugserver.protocol.errors import CommandError
from debugserver.runtime.executor import Executor
from debugserver.runtime.mailbox import Mailbox, Outbox
from debugserver.runtime.throttle import Throttle
from debugserver.runtime.watches import Watches
from tecs import World
from tecs.introspect import Monitor

# What the mailbox gets before a frame. The waits get as much again.
BUDGET_SECONDS = 0.002
# How long a service may last when no frame is held up: in `poll`, or during a `step`.
SLICE_SECONDS = 0.03
# A game that does not tick can still change its world, so waits look again this often.
RECHECK_SECONDS = 0.02
# Short enough for `ping` to see that a polling game is well, and for Ctrl-C to be felt on Windows.
_LONGEST_SLEEP_SECONDS = 0.05
_CLOSE_PATIENCE_SECONDS = 0.5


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
    ) -> None:
        self._world = world
        self._executor = executor
        self._mailbox = mailbox
        self._outbox = outbox
        self._watches = watches
        self._throttle = throttle
        self._heartbeat = heartbeat
        self._busy: deque[Job] = deque()
        self._waiting: deque[Job] = deque()
        self._serving = threading.Lock()
        self._bell: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._stopped = False
        self.last_service = -math.inf
        self.after_service: Callable[[], None] = lambda: None
        """Tells the server's thread that there are replies to send, or that there is more to do."""
        world.add_monitor(self)

    def close(self) -> None:
        self._stopped = True
        self._world.remove_monitor(self)

    def stop(self) -> None:
        """Run nothing more, and let a command that another thread is running end, if it is quick."""
        self._stopped = True
        self.ring()
        elsewhere = self._heartbeat.thread is not threading.current_thread()
        if elsewhere and self._serving.acquire(timeout=_CLOSE_PATIENCE_SECONDS):
            self._serving.release()

    def between_frames(self) -> None:
        if self._mailbox or self._busy or self._waiting or self._watches.next_due <= perf_counter():
            self._serve(BUDGET_SECONDS)

    def poll(self, timeout: float, done: Callable[[], bool] = lambda: False) -> bool:
        """Serve for `timeout` seconds, or until `done()`. Return whether the world changed."""
        writes, now = self._executor.writes, perf_counter()
        deadline = now + timeout
        self._heartbeat.polling = timeout > 0
        try:
            while True:
                self._heartbeat.beat()
                self._serve(BUDGET_SECONDS if self._heartbeat.is_ticking(now) else SLICE_SECONDS)
                now = perf_counter()
                if not now < deadline or self._stopped or done():
                    return self._executor.writes != writes
                due = math.inf if self._serving.locked() else self.due_at(now)
                self._sleep(min(deadline, due) - now)
        finally:
            self._heartbeat.polling = False

    def ring(self) -> None:
        """End `poll`'s sleep. Safe on any thread."""
        if self._bell.empty():
            self._bell.put(None)

    def due_at(self, now: float) -> float:
        """When there will next be something to do. Safe on any thread."""
        if self._busy or (self._mailbox and self._mailbox.has_ready(now)):
            return now
        return min(self._watches.next_due, self.last_service + RECHECK_SECONDS if self._waiting else math.inf)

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
                began = self.last_service = perf_counter()
                self._check_waits(budget)
                self._start_jobs(budget, began + SLICE_SECONDS)
                self._work(began + SLICE_SECONDS)
                if self._watches.next_due <= began and not self._stopped:
                    self._watches.run_due()
        finally:
            # Once, at the end: waking the server's thread hands it the GIL.
            if self._outbox or self._busy:
                self.after_service()

    def _start_jobs(self, budget: float, slice_end: float) -> None:
        now = perf_counter()
        end = now + budget
        while now < end and not self._stopped and (job := self._mailbox.take(now)):
            writes = self._executor.writes
            self._turn(job)
            # A wait sees each command's effect, even one that the next command undoes.
            if self._executor.writes != writes:
                self._check_waits(budget)
            # A short step ends before the request behind it starts.
            if job in self._busy:
                self._work(slice_end)
            now = perf_counter()

    def _work(self, slice_end: float) -> None:
        # Once the world is unfrozen each step ends at its next turn, and the rest of its batch must
        # run before the game's next frame, however late that is.
        while self._busy and not self._stopped and (perf_counter() < slice_end or not self._world.frozen):
            self._turn(self._busy.popleft())
            self._check_waits(SLICE_SECONDS)

    def _check_waits(self, budget: float) -> None:
        if not self._waiting:
            return
        end = perf_counter() + budget
        for _ in range(len(self._waiting)):
            if perf_counter() > end:
                break
            job = self._waiting.popleft()
            if job.answered or not job.session.connected:
                self._finish(job, job.cut_short(CommandError("timeout", "Nobody waits for this any more.")))
            else:
                self._advance(job)  # Never throttled: a skipped frame could make its timeout untrue.

    def _turn(self, job: Job) -> None:
        began = thread_time()
        self._advance(job)
        self._throttle.charge(job.session, thread_time() - began)

    def _advance(self, job: Job) -> None:
        try:
            resume = self._executor.advance(job)
        except BaseException as error:
            message = f"The game got {type(error).__name__} while the command ran."
            self._finish(job, job.cut_short(CommandError("interrupted", message)))
            raise
        if resume is None:
            self._finish(job, job.outcomes)
        else:
            (self._busy if resume is Resume.AT_ONCE else self._waiting).append(job)

    def _finish(self, job: Job, outcomes: list[object]) -> None:
        job.session.waits.discard(job)
        self._outbox.post(partial(job.session.answer, job, outcomes))
        for action in job.after_reply:
            action()
