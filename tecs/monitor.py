"""Monitors: how a tool follows what a world does."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from tecs.schedule import System
    from tecs.states import Effect, Transition


class Monitor:
    """Override what you need, and pass an instance to `World.add_monitor`.

    Only overridden methods are called, so the rest cost nothing. All run on the world's thread, and must
    not raise. Only `between_frames` may change the world.
    """

    def between_frames(self) -> None:
        """Each `update` begins with this, frozen or not, after STARTUP and a barrier. It may call `step`."""

    def update_finished(self) -> None:
        """The game's own loop is about to go on: an `update` has ended, frozen or not, or a host's `between_frames`."""

    def frame_started(self) -> None:
        """A frame of `update` or `step` begins. A frozen `update` is no frame."""

    def frame_finished(self) -> None:
        """A frame has ended: `world.frame` counts it, and what it deferred has run."""

    def system_started(self, system: "System") -> None:
        """A system is about to run, its `run_if` having passed."""

    def system_finished(self, system: "System", seconds: float) -> None:
        """A system and the barrier after it have run, in a frame, at startup or while frozen."""

    def systems_timed(self, systems: list["System"], seconds: list[float]) -> None:
        """These systems have just run, in a frame, at startup or while frozen. The lists are the monitor's to keep.

        It comes before `frame_finished`, and costs far less than `system_finished`.
        """

    def system_failed(self, system: "System | None", error: Exception) -> bool:
        """A system, its `run_if` or its barrier raised; or, with no system, a deferred call or observer did.

        Return True to end the frame instead of raising. The system is then skipped while the world is frozen.
        """
        return False

    def transition_started(self, transition: "Transition") -> None:
        """A transition is about to run, and nothing can stop it. Its requester is on the Python stack."""

    def policy_staged(self, effect: "Effect") -> None:
        """A state's action will apply at the next barrier."""

    def despawning(self, ids: NDArray[np.int64], state: str | None) -> None:
        """A barrier is about to remove these entities, by id or by the policy of `state`."""

    def replaced(self, entity: int, kind: type) -> None:
        """`set` has put a new component in the place of one of this type, which needs no barrier."""

    def barrier_finished(self) -> None:
        """A barrier that had something to publish has ended."""

    def loaded(self) -> None:
        """A save or checkpoint has replaced the world's contents. Observers hear of it next."""


class Monitors:
    """For each of Monitor's methods, the overrides to call."""

    between_frames: tuple[Callable[[], None], ...]
    update_finished: tuple[Callable[[], None], ...]
    frame_started: tuple[Callable[[], None], ...]
    frame_finished: tuple[Callable[[], None], ...]
    system_started: tuple[Callable[["System"], None], ...]
    system_finished: tuple[Callable[["System", float], None], ...]
    systems_timed: tuple[Callable[[list["System"], list[float]], None], ...]
    system_failed: tuple[Callable[["System | None", Exception], bool], ...]
    transition_started: tuple[Callable[["Transition"], None], ...]
    policy_staged: tuple[Callable[["Effect"], None], ...]
    despawning: tuple[Callable[[NDArray[np.int64], str | None], None], ...]
    replaced: tuple[Callable[[int, type], None], ...]
    barrier_finished: tuple[Callable[[], None], ...]
    loaded: tuple[Callable[[], None], ...]

    def __init__(self) -> None:
        self._use([])

    def add(self, monitor: Monitor) -> None:
        if not any(other is monitor for other in self._all):
            self._use([*self._all, monitor])

    def remove(self, monitor: Monitor) -> None:
        self._use([other for other in self._all if other is not monitor])

    def _use(self, monitors: list[Monitor]) -> None:
        self._all = monitors
        for name, default in vars(Monitor).items():
            if not name.startswith("_"):
                overriding = (monitor for monitor in monitors if getattr(type(monitor), name) is not default)
                setattr(self, name, tuple(getattr(monitor, name) for monitor in overriding))
