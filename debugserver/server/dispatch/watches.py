"""Watches: read-only commands that run again and again, and report when their outcome changes.

A watch runs as often as it asked, or as its account in the budget allows.
"""

import bisect
import math
from collections.abc import Generator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from debugserver.core.budget import Account, Budget
from debugserver.core.declare import Resume, Running
from debugserver.core.jobs import ClientSession, Invocation, settled
from debugserver.core.watching import WatchList
from debugserver.live.heartbeat import Heartbeat
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_REPLY_BYTES, MAX_WATCHES
from debugserver.protocol.messages import outcome_fields, watch_update
from debugserver.server.dispatch.executor import Executor
from debugserver.server.dispatch.mailbox import Outbox
from debugserver.server.dispatch.reading import SlicedRead
from debugserver.server.dispatch.replies import encode_outcome
from debugserver.server.dispatch.throttle import SHORT_PIECE_SECONDS

# Watches that fall due together are spread over frames, and one that costs more than this has a frame to itself.
SECONDS_PER_FRAME = 0.001
_RETRY_SECONDS = 0.02
_LOOK_AGAIN_SECONDS = 0.01
_ENVELOPE_BYTES = 128


@dataclass(eq=False, slots=True)
class _Watch:
    id: int
    session: ClientSession
    work: Invocation
    hz: float
    account: Account
    due: float = math.inf
    next_run: float = 0.0
    cost: float = 0.0
    unfinished: Future[object] | Running[object] | None = None
    """A run that takes several frames."""
    frame: int = 0
    in_outbox: bool = False
    fingerprint: int | None = None
    """Of the outcome that was sent last."""


class Watches(WatchList):
    def __init__(self, executor: Executor, outbox: Outbox, heartbeat: Heartbeat, budget: Budget) -> None:
        self._pool = budget.watches
        self._now, self._cpu = budget.clock
        self._stopwatch = budget.clock.stopwatch
        self._executor = executor
        self._outbox = outbox
        self._heartbeat = heartbeat
        self._by_due: list[_Watch] = []
        self._last_id = 0
        self.next_due = math.inf

    def close(self) -> None:
        for watch in self._by_due:
            _end(watch)

    def add(self, session: ClientSession, work: Invocation, hz: float) -> int:
        """Make a watch, which lies still until it is begun."""
        for watch in [watch for watch in self._by_due if not watch.session.connected]:
            self.remove(watch.session, watch.id)
        if sum(watch.session is session for watch in self._by_due) >= MAX_WATCHES:
            raise CommandError("limit", f"A connection may have {MAX_WATCHES} watches. Unwatch one first.")
        self._last_id += 1
        self._by_due.append(_Watch(self._last_id, session, work, hz, Account(self._pool)))
        return self._last_id

    def begin(self, session: ClientSession, id: int) -> None:
        """Send the first update, which is part of the request and so costs the watch nothing."""
        if watch := self._take(session, id):
            watch.next_run = self._now()
            try:
                self._run(watch)
            finally:
                self._schedule_next(watch, self._now())

    def remove(self, session: ClientSession, id: int) -> None:
        if not (watch := self._take(session, id)):
            raise CommandError("unknown_watch", f"This connection has no watch {id}.")
        _end(watch)

    def run_due(self) -> None:
        began = now = self._now()
        while self._by_due and self._by_due[0].due <= began:
            if now > began and now - began + self._by_due[0].cost > SECONDS_PER_FRAME:
                break
            watch = self._by_due.pop(0)
            if watch.session.connected:
                self._refresh(watch, now)
            else:
                _end(watch)
            now = self._now()
        self.next_due = self._by_due[0].due if self._by_due else math.inf

    def _refresh(self, watch: _Watch, now: float) -> None:
        # Not running it is how a slow client gets the newest outcome when it catches up.
        if watch.in_outbox or watch.session.congested:
            self._schedule(watch, now + _RETRY_SECONDS)
        elif watch.unfinished is None and not watch.account.is_due():
            self._schedule(watch, watch.account.due_at)
        else:
            try:
                self._run(watch)
            finally:
                watch.account.charge(watch.cost)
                self._schedule_next(watch, now)

    def _run(self, watch: _Watch) -> None:
        spent = self._stopwatch()
        outcome: object = watch.unfinished
        if outcome is None:
            # From when this run was due, so that neither its length nor waiting for a frame lowers the rate.
            watch.next_run = max(watch.next_run + 1 / watch.hz, self._now() + 0.5 / watch.hz)
            outcome, watch.frame = self._executor.run(watch.work), self._heartbeat.frame
        elif isinstance(outcome, SlicedRead):
            outcome.advance(SHORT_PIECE_SECONDS)
        if isinstance(outcome, Generator):
            turn = self._executor.resume(watch.work, outcome)
            outcome = outcome if isinstance(turn, Resume) else turn
        watch.cost = spent()
        if isinstance(outcome, Generator) or (isinstance(outcome, Future) and not outcome.done()):
            watch.unfinished = outcome
        else:
            watch.unfinished = None
            watch.in_outbox = True
            self._outbox.post(partial(self._send_if_changed, watch, watch.frame, settled(outcome)))

    def _schedule_next(self, watch: _Watch, now: float) -> None:
        self._schedule(watch, watch.next_run if watch.unfinished is None else now + _LOOK_AGAIN_SECONDS)

    def _schedule(self, watch: _Watch, due: float) -> None:
        watch.due = due
        bisect.insort(self._by_due, watch, key=attrgetter("due"))
        self.next_due = self._by_due[0].due

    def _take(self, session: ClientSession, id: int) -> _Watch | None:
        for index, watch in enumerate(self._by_due):
            if watch.id == id and watch.session is session:
                return self._by_due.pop(index)
        return None

    def _send_if_changed(self, watch: _Watch, frame: int, outcome: object) -> None:
        """The server thread's half of an update."""
        began = self._cpu()
        encoded = encode_outcome(outcome_fields, outcome, MAX_REPLY_BYTES - _ENVELOPE_BYTES)
        if (fingerprint := hash(encoded)) != watch.fingerprint:
            watch.fingerprint = fingerprint
            watch.session.send(watch_update(watch.id, frame, encoded))
        watch.account.charge(self._cpu() - began)
        watch.in_outbox = False


def _end(watch: _Watch) -> None:
    if isinstance(watch.unfinished, Future):
        watch.unfinished.cancel()
    elif watch.unfinished is not None:
        watch.unfinished.close()
