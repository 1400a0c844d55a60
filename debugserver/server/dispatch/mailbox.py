"""The two queues between the threads: jobs go in by the mailbox, and replies come out by the outbox.

The mailbox has a *lane* for each client, and the lanes take turns. It is bounded because a connection
stops reading when its lane is full.
"""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from debugserver.core.declare import Part
from debugserver.core.jobs import ClientSession, Job
from debugserver.core.options import Options


@dataclass(slots=True)
class _Lane:
    jobs: deque[Job] = field(default_factory=deque)
    throttled_at: float = 0.0
    """When a ticking game last passed over it for the throttle's sake, which is no reason to time out."""


class Mailbox(Part):
    """One lock decides whether a job is taken or expires, so an expired job can never run."""

    def __init__(self, options: Options) -> None:
        self._timeout = options.timeout
        self._lock = threading.Lock()
        self._lanes: dict[ClientSession, _Lane] = {}

    def __bool__(self) -> bool:
        return bool(self._lanes)

    def put(self, job: Job) -> None:
        with self._lock:
            if job.session not in self._lanes:
                self._lanes[job.session] = _Lane()
            self._lanes[job.session].jobs.append(job)

    def has_ready(self, now: float) -> bool:
        with self._lock:
            return any(self._is_ready(session, lane, now) for session, lane in self._lanes.items())

    def take(self, now: float) -> Job | None:
        """The next job of the client whose turn it is."""
        with self._lock:
            for session, lane in self._lanes.items():
                if self._is_ready(session, lane, now):
                    job = lane.jobs.popleft()
                    del self._lanes[session]
                    if lane.jobs:
                        self._lanes[session] = lane
                    return job
                if session.account.due_at > now and not self._is_overdue(lane, now):
                    lane.throttled_at = now
        return None

    def take_overdue(self, now: float) -> list[Job]:
        overdue = []
        with self._lock:
            for session, lane in list(self._lanes.items()):
                while lane.jobs and self._is_overdue(lane, now):
                    overdue.append(lane.jobs.popleft())
                if not lane.jobs:
                    del self._lanes[session]
        return overdue

    def withdraw(self, session: ClientSession, unwanted: Callable[[Job], bool]) -> list[Job]:
        with self._lock:
            lane = self._lanes.pop(session, _Lane())
            withdrawn = [job for job in lane.jobs if unwanted(job)]
            lane.jobs = deque(job for job in lane.jobs if not unwanted(job))
            if lane.jobs:
                self._lanes[session] = lane
        return withdrawn

    def _is_ready(self, session: ClientSession, lane: _Lane, now: float) -> bool:
        return not (session.congested or session.account.due_at > now or self._is_overdue(lane, now))

    def _is_overdue(self, lane: _Lane, now: float) -> bool:
        return now - max(lane.jobs[0].arrived, lane.throttled_at) > self._timeout


class Outbox(Part):
    """Things for the server's thread to do, in the order that the game's thread posted them."""

    def __init__(self) -> None:
        self._actions: deque[Callable[[], None]] = deque()
        self.wake: Callable[[], None] = lambda: None
        """Tells the server's thread that there is something to do. Safe on any thread."""

    def __bool__(self) -> bool:
        return bool(self._actions)

    def post(self, action: Callable[[], None]) -> None:
        self._actions.append(action)

    def post_now(self, action: Callable[[], None]) -> None:
        self.post(action)
        self.wake()

    def deliver(self) -> None:
        # Only what is there now: a busy game could keep the server's thread here for ever.
        for _ in range(len(self._actions)):
            self._actions.popleft()()
