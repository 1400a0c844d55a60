"""Keeps traces and plots within the monitors' share of the budget, and any breakpoint or wait that asks for it.

A monitor has a *chance* to check each time the world changes hands. It is *exact* while it takes every chance, as it
does in a frozen or stepped world and for as long as its account lasts. Then it is *paced*: it checks at the end of a
frame, and of only as many frames as it can pay for.
"""

from typing import Any

from msgspec import UNSET, UnsetType

from debugserver.core.budget import FRAME_SECONDS, Account, Budget, Pace
from debugserver.core.declare import Part
from debugserver.core.options import Options
from debugserver.inspection.diff.sweeps import Sweep
from debugserver.live.profiling.collector import CollectorTimer
from tecs import World

# A paced monitor becomes exact again only with room to spare, so that it does not waver.
_HEADROOM = 0.8
_COST_SMOOTHING = 0.2
# Charging takes longer than a cheap check, so up to this much waits for the end of the frame.
_SMALL_DEBT_SECONDS = 0.0005


class Pacing(Part):
    def __init__(self, world: World, budget: Budget, collector: CollectorTimer, options: Options) -> None:
        self._world = world
        self._is_replay = options.replaying
        self.budget = budget
        self.collector = collector
        self.chances = 0
        """Counted by `Blame`."""
        self.has_exact = False
        """Whether any monitor has taken a chance within this frame, and so may want the others."""
        self.seconds = 0.0
        """All that the checks have taken, and the checkpoints at the ends of frames."""

    @property
    def is_free(self) -> bool:
        """Whether nobody is playing, so that checks may take what they take."""
        return self._is_replay or self._world.frozen

    def pacer(
        self, most: float | None = None, each_system: bool = True, sweep: Sweep[Any] | None = None, paced: bool = True
    ) -> "Pacer":
        """For one monitor. `most` holds it to a smaller part of the game's time than the whole pool.

        Without `each_system`, it wants only the end of each frame. If it has a `sweep`, a check lasts until that ends.
        One that is not `paced` stays exact whatever it costs.
        """
        return Pacer(self, 1.0 if most is None else self.budget.monitors.share / most, each_system, sweep, paced)


class Pacer:
    """Decides when one monitor may check. Ask `is_due`, and if it is, check inside a `with` block."""

    def __init__(self, pacing: Pacing, price: float, each_system: bool, sweep: Sweep[Any] | None, paced: bool) -> None:
        self._is_paced = paced
        self._sweep = sweep
        self._each_system = each_system
        self._pacing = pacing
        self._price = price
        self._account = Account(pacing.budget.monitors)
        self._clocks = pacing.budget.clock
        self._is_free = False
        self._began = self._collected = self._cost = self._owed = 0.0
        self._so_far: float | None = None
        """What a check that is midway has cost."""
        self._checked_at = self._frame_began_at = pacing.chances
        self._frames = self._every = 0
        self.is_exact = True
        """While it is not, only the end of a frame or a frozen world needs asking about."""

    def is_due(self, ends_frame: bool) -> bool:
        if (self.is_exact and not ends_frame) or self._pacing.is_free or not self._is_paced:
            self._pacing.has_exact = True
            return True
        if not ends_frame:
            return False
        has_credit = self._pay()
        chances, self._frame_began_at = self._pacing.chances - self._frame_began_at, self._pacing.chances
        self._frames += 1
        if has_credit and not self.is_exact and self._so_far is None:
            allowance = self._account.fair_share() * FRAME_SECONDS * _HEADROOM
            self.is_exact = self._cost * self._price * (max(1, chances) if self._each_system else 1) <= allowance
        return has_credit

    def _pay(self) -> bool:
        """Charge what is owed, and say whether the account has any credit left."""
        if self._owed:
            self._account.charge(self._owed * self._price)
            self._owed = 0.0
        has_credit = self._account.is_due()
        self.is_exact &= has_credit
        return has_credit

    def __enter__(self) -> None:
        # Reading the CPU clock takes a call to the system, which is worth it only for a check that is charged.
        self._is_free, self._collected = (
            self._pacing.is_free or not self._is_paced,
            self._pacing.collector.long_cpu_seconds,
        )
        self._began = self._clocks.now() if self._is_free else self._clocks.cpu()

    def __exit__(self, *exception: object) -> None:
        # A collection that lands in a check is the cost of the game's heap, and must not make a small game inexact.
        ended = self._clocks.now() if self._is_free else self._clocks.cpu()
        cost = max(0.0, ended - self._began - (self._pacing.collector.long_cpu_seconds - self._collected))
        self._pacing.seconds += cost
        whole = cost + (self._so_far or 0.0)
        if self._sweep is not None and self._sweep.is_midway:
            self._so_far, self.is_exact = whole, False
        else:
            if self._so_far is None or self._is_free:  # A long one has missed what changed behind it.
                self._checked_at = self._pacing.chances
            self._cost += (whole - self._cost) * (_COST_SMOOTHING if self._cost else 1)
            self._so_far, self._every, self._frames = None, self._frames, 0
        if not self._is_free:
            self._owed += cost
            if self._owed > _SMALL_DEBT_SECONDS:
                self._pay()

    @property
    def has_skipped(self) -> bool:
        """Whether a chance has passed since the last check, so that what this one finds may be anybody's doing."""
        return self._pacing.chances - self._checked_at > 1

    def cause(self, cause: str) -> str:
        """The cause of what this check finds, given who had the world last."""
        return "unknown: too expensive to check after every system" if self.has_skipped else cause

    @property
    def cost_ms(self) -> float:
        """That of one check."""
        return round(max(self._cost, self._so_far or 0.0) * 1000, 3)

    def pace(self) -> Pace | UnsetType:
        """What a listing says of it: nothing while it is exact in a running game."""
        return UNSET if self.is_exact else Pace(max(1, self._every, self._frames), self.cost_ms)
