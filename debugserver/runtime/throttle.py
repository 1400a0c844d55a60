"""Keeps what a client costs in CPU time to a share of a ticking game's time.

Both threads charge a client for each piece of work done for it. A client that has spent more than its
share is *held*: it is neither read nor served until the time that it owes has passed.
"""

from collections.abc import Iterable
from time import perf_counter

from debugserver.core.declare import Part
from debugserver.core.jobs import Session
from debugserver.monitors.heartbeat import Heartbeat

SHARE = 0.1
# Time that a quiet client saves up, so that an ordinary burst of requests is never held.
SAVED_SECONDS = 0.8
# The most that one piece of work can cost a quiet client. It is less than what is saved up, so one heavy
# command, or a garbage collection that lands in a light one, holds nobody.
DEAREST_WHEN_QUIET_SECONDS = 0.6
# The most that it can cost any other. A long message adds to both.
DEAREST_SECONDS = 2.0
DEAREST_BYTE_SECONDS = 4e-6
# A short piece of work fits in the gap between two frames. Beyond this it costs frames, and so costs more.
SHORT_PIECE_SECONDS = 0.004
LONG_PIECE_SURCHARGE = 1.0


class Throttle(Part):
    def __init__(self, heartbeat: Heartbeat) -> None:
        self._heartbeat = heartbeat
        self._rivals = 1

    def charge(self, session: Session, cpu_seconds: float, message_bytes: int = 0) -> None:
        now = perf_counter()
        if not self._heartbeat.is_ticking(now):
            return
        cost = LONG_PIECE_SURCHARGE * max(0.0, cpu_seconds - SHORT_PIECE_SECONDS)
        if not self._heartbeat.polling:
            cost += cpu_seconds
        dearest = DEAREST_WHEN_QUIET_SECONDS if _is_quiet(session, now) else DEAREST_SECONDS
        dearest += DEAREST_BYTE_SECONDS * message_bytes
        session.held_until = max(session.held_until, now - SAVED_SECONDS)
        session.held_until += min(cost / SHARE, dearest) * self._rivals

    def share_among(self, sessions: Iterable[Session], now: float) -> None:
        """Split the share among the clients that use theirs up, so that ten floods cost what one does."""
        self._rivals = max(1, sum(not _is_quiet(session, now) for session in sessions))


def _is_quiet(session: Session, now: float) -> bool:
    return session.held_until < now - SAVED_SECONDS / 2
