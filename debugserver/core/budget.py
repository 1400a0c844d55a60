"""The budget: how much of a running game's time the debugger may take.

It is a hierarchical token bucket. Each kind of work has a *pool*, with a share of the time. Each client, watch or
monitor has an *account* in one, and is charged the CPU time that it uses. The active accounts split their pool
evenly, and any of them may borrow what the others leave.
"""

import math
from collections.abc import Callable
from time import perf_counter, thread_time
from typing import NamedTuple

from msgspec import Struct

from debugserver.core.declare import Part

FRAME_SECONDS = 1 / 60
# A quiet account saves up this much of its share, so that an ordinary burst never waits.
SAVED_SECONDS = 0.8
# It is less than what is saved up, so that one heavy command, or a collection that lands in a light one, holds nobody.
LONGEST_WAIT_WHEN_QUIET = 0.6
# A longer wait is more likely a process that was stopped, which is no fault of the work.
_LONGEST_BLOCK_SECONDS = 0.02
_RECOUNT_SECONDS = 0.25


class Clock(NamedTuple):
    now: Callable[[], float] = perf_counter
    cpu: Callable[[], float] = thread_time
    """It stands still while the thread waits, or the process is stopped."""

    def stopwatch(self) -> Callable[[], float]:
        """For work that runs the game's code, which may block: it gives the CPU time since now, or a short wait."""
        cpu, now = self.cpu(), self.now()
        return lambda: max(self.cpu() - cpu, min(self.now() - now, _LONGEST_BLOCK_SECONDS))


class Pace(Struct, frozen=True):
    """A monitor that is too expensive to be exact: a check takes `cost_ms`, and comes once in `every` frames."""

    every: int
    cost_ms: float


class Pool:
    def __init__(
        self, now: Callable[[], float], share: float, longest_wait: float, saved: float, forgives: bool
    ) -> None:
        self.now = now
        self.share = share
        self.longest_wait = longest_wait
        """The most that one piece of work is charged, as the time that it takes to pay for it."""
        self.saved = saved
        self.forgives = forgives
        """Whether a quiet account is spared most of one heavy piece of work."""
        self.paid_until = -math.inf
        self._active: dict[Account, float] = {}
        self._recount_at = -math.inf

    def rivals(self, account: "Account", now: float) -> int:
        """How many accounts are active, now that this one is. Safe on either thread."""
        self._active[account] = now
        if now >= self._recount_at:
            self._recount_at = now + _RECOUNT_SECONDS
            since = now - SAVED_SECONDS
            self._active = {each: at for each, at in self._active.copy().items() if max(at, each.paid_until) > since}
        return max(1, len(self._active))


class Account:
    __slots__ = ("paid_until", "pool")

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.paid_until = -math.inf

    @property
    def due_at(self) -> float:
        """When it may go on: once it has paid for its own work, or the whole pool has."""
        return min(self.paid_until, self.pool.paid_until)

    def is_due(self) -> bool:
        return self.due_at <= self.pool.now()

    def fair_share(self) -> float:
        """The part of the game's time that it can count on."""
        return self.pool.share / self.pool.rivals(self, self.pool.now())

    def charge(self, cpu_seconds: float, surcharge: float = 0.0) -> None:
        pool, now = self.pool, self.pool.now()
        was_quiet = pool.forgives and max(self.paid_until, pool.paid_until) < now - cpu_seconds - pool.saved / 2
        wait = min((cpu_seconds + surcharge) / pool.share, LONGEST_WAIT_WHEN_QUIET if was_quiet else pool.longest_wait)
        self.paid_until = max(self.paid_until, now - pool.saved) + wait * pool.rivals(self, now)
        pool.paid_until = max(pool.paid_until, now - pool.saved) + wait


class Budget(Part):
    """The pools of the game's time.

    Each share is below what the manual promises. The rest covers the bookkeeping that nobody is charged for.
    """

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.lead = 0.0
        """How far a game that outruns 60 Hz is ahead of the clock."""
        self.clients = Pool(clock.now, 0.1, longest_wait=2, saved=SAVED_SECONDS, forgives=True)
        self.watches = Pool(clock.now, 0.04, longest_wait=5, saved=SAVED_SECONDS, forgives=True)
        self.checkpoints = Pool(clock.now, 0.015, longest_wait=math.inf, saved=0, forgives=False)
        # Every frame earns at least a 60 Hz frame's share, so that a test which runs them back to back stays exact.
        self.monitors = Pool(
            lambda: clock.now() + self.lead, 0.07, longest_wait=30, saved=SAVED_SECONDS, forgives=False
        )
