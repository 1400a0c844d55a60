"""Watches: read-only commands that run again and again, and report when their outcome changes.

All watches together get a share of the game's time. The cheap ones run as often as they asked, and the
dear ones split the rest evenly: each may use up to the *allowance*, and slows down to stay within it.
"""

import bisect
import math
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from time import perf_counter, thread_time

from debugserver.core.declare import Part
from debugserver.core.jobs import Invocation, Session
from debugserver.monitors.heartbeat import Heartbeat
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_REPLY_BYTES, MAX_WATCHES
from debugserver.protocol.messages import outcome_fields, watch_update
from debugserver.runtime.executor import Executor
from debugserver.runtime.mailbox import Outbox
from debugserver.runtime.replies import encode_outcome

# The promise is 5%. The rest covers the scheduling and sending that no watch is charged for.
SHARE = 0.04
# Watches that fall due together are spread over frames, and one that costs more than this has a frame to itself.
SECONDS_PER_FRAME = 0.001
# Time that a watch within its allowance saves up, so that one slow run does not stall it.
SAVED_SECONDS = 1.0
_REBALANCE_SECONDS = 0.25
_RETRY_SECONDS = 0.02
_ENVELOPE_BYTES = 128


@dataclass(eq=False, slots=True)
class _Watch:
    id: int
    session: Session
    work: Invocation
    hz: float
    due: float = math.inf
    paid_until: float = 0.0
    run_seconds: float = 0.0
    send_seconds: float = 0.0
    in_outbox: bool = False
    fingerprint: int | None = None
    """Of the outcome that was sent last."""

    @property
    def cost(self) -> float:
        return self.run_seconds + self.send_seconds


class Watches(Part):
    def __init__(self, executor: Executor, outbox: Outbox, heartbeat: Heartbeat) -> None:
        self._executor = executor
        self._outbox = outbox
        self._heartbeat = heartbeat
        self._by_due: list[_Watch] = []
        self._last_id = 0
        self._allowance = SHARE
        self._rebalance_at = 0.0
        self.next_due = math.inf

    def add(self, session: Session, work: Invocation, hz: float) -> int:
        """Make a watch, which lies still until it is begun."""
        self._by_due = [watch for watch in self._by_due if watch.session.connected]
        if sum(watch.session is session for watch in self._by_due) >= MAX_WATCHES:
            raise CommandError("limit", f"A connection may have {MAX_WATCHES} watches. Unwatch one first.")
        self._last_id += 1
        self._by_due.append(_Watch(self._last_id, session, work, hz))
        return self._last_id

    def begin(self, session: Session, id: int) -> None:
        """Send the first update, which is part of the request and so costs the watch nothing."""
        if watch := self._take(session, id):
            watch.paid_until = perf_counter()
            self._rebalance_at = 0.0
            try:
                self._run(watch)
            finally:
                self._schedule(watch, perf_counter() + 1 / watch.hz)

    def remove(self, session: Session, id: int) -> None:
        if not self._take(session, id):
            raise CommandError("unknown_watch", f"This connection has no watch {id}.")

    def run_due(self) -> None:
        began = now = perf_counter()
        while self._by_due and self._by_due[0].due <= began:
            if now > began and now - began + self._by_due[0].cost > SECONDS_PER_FRAME:
                break
            watch = self._by_due.pop(0)
            if watch.session.connected:
                self._refresh(watch, now)
            now = perf_counter()
        self.next_due = self._by_due[0].due if self._by_due else math.inf

    def _refresh(self, watch: _Watch, now: float) -> None:
        # Not running it is how a slow client gets the newest outcome when it catches up.
        if watch.in_outbox or watch.session.congested:
            self._schedule(watch, now + _RETRY_SECONDS)
            return
        try:
            self._run(watch)
        finally:
            if now >= self._rebalance_at:
                self._allowance = _allowance([each.cost * each.hz for each in (watch, *self._by_due)])
                self._rebalance_at = now + _REBALANCE_SECONDS
            watch.paid_until = max(watch.paid_until, now - SAVED_SECONDS) + watch.cost / self._allowance
            self._schedule(watch, max(now + 1 / watch.hz, watch.paid_until))

    def _run(self, watch: _Watch) -> None:
        began = perf_counter()
        outcome = self._executor.run(watch.work)
        watch.run_seconds = perf_counter() - began
        watch.in_outbox = True
        self._outbox.post(partial(_send_if_changed, watch, self._heartbeat.frame, outcome))

    def _schedule(self, watch: _Watch, due: float) -> None:
        watch.due = due
        bisect.insort(self._by_due, watch, key=attrgetter("due"))
        self.next_due = self._by_due[0].due

    def _take(self, session: Session, id: int) -> _Watch | None:
        for index, watch in enumerate(self._by_due):
            if watch.id == id and watch.session is session:
                return self._by_due.pop(index)
        return None


def _allowance(demands: list[float]) -> float:
    """The share of the game's time that any one watch may use, given the share that each wants."""
    demands.sort(reverse=True)
    left = SHARE
    while len(demands) > 1 and demands[-1] < left / len(demands):
        left -= demands.pop()
    return left / len(demands)


def _send_if_changed(watch: _Watch, frame: int, outcome: object) -> None:
    """The server thread's half of an update."""
    began = thread_time()
    encoded = encode_outcome(outcome_fields, outcome, MAX_REPLY_BYTES - _ENVELOPE_BYTES)
    if (fingerprint := hash(encoded)) != watch.fingerprint:
        watch.fingerprint = fingerprint
        watch.session.send(watch_update(watch.id, frame, encoded))
    watch.send_seconds = thread_time() - began
    watch.in_outbox = False
