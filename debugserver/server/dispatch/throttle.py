"""What a client's work is charged. Both threads charge it, for each piece.

A client whose account has run out is *held*: it is neither read nor served until it is due again.
"""

import math

from debugserver.core.budget import Account, Budget
from debugserver.core.declare import Part
from debugserver.core.jobs import ClientSession
from debugserver.live.heartbeat import Heartbeat

# A piece of work up to this long fits in the gap between two frames. The rest costs frames, and is charged again.
SHORT_PIECE_SECONDS = 0.004


class Throttle(Part):
    def __init__(self, budget: Budget, heartbeat: Heartbeat) -> None:
        self._budget = budget
        self._heartbeat = heartbeat

    def open_account(self) -> Account:
        return Account(self._budget.clients)

    def charge(self, session: ClientSession, cpu_seconds: float) -> None:
        """Time is free while no frame waits for it: in a frozen game, and between the frames of one that polls."""
        now = self._budget.clock.now()
        if self._heartbeat.is_ticking(now - cpu_seconds):
            lateness = max(0.0, cpu_seconds - SHORT_PIECE_SECONDS)
            is_idle = self._heartbeat.polling_until > -math.inf
            session.account.charge(cpu_seconds, lateness - cpu_seconds * is_idle)
