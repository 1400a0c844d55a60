"""The game's own loop, as the debugger drives it: a turn for each frame of a step, and few while it is frozen."""

import contextlib
from collections.abc import Callable, Iterator

from debugserver.core.declare import Part
from debugserver.live.control import Control
from debugserver.live.profiling.timings import Timings
from debugserver.recording import hooks
from debugserver.recording.following import Follower
from debugserver.recording.patching.display import has_events, has_window
from debugserver.recording.patching.game_clock import clock
from tecs.introspect import Host, Monitor, System, View

# A resting loop still turns now and then, for whatever else it keeps alive.
_LONGEST_REST_SECONDS = 2.0
# To read it, to act on it, and to show that.
_TURNS_FOR_INPUT = 3
_INPUT = """QUIT KEYDOWN KEYUP MOUSEBUTTONDOWN MOUSEBUTTONUP MOUSEMOTION JOYBUTTONDOWN JOYBUTTONUP JOYHATMOTION
    VIDEOEXPOSE VIDEORESIZE""".split()  # noqa: SIM905


class GameLoop(Part, Monitor):
    def __init__(self, view: View, control: Control, timings: Timings) -> None:
        self._timings = timings
        self._view, self._world, self._control = view, view.world, control
        self.is_polled = False
        """Whether the game calls `poll`, and so may not update at all."""
        self.is_idle = False
        """Whether an event loop is serving commands, and no update has come for a while."""
        self.is_stepping = self._in_frame = self._holds_clock = False
        self.frames_run = self._turns_owed = 0
        self.error: Exception | None = None
        """What a system raised in the step."""
        self.while_resting: list[Callable[[], None]] = []
        self._world.add_monitor(self)

    def close(self) -> None:
        self._world.remove_monitor(self)
        self._hold_clock(False)

    @property
    def runs_steps(self) -> bool:
        """Whether each frame of a step is a turn of the loop."""
        is_ready = not (self.is_polled or self.is_idle)
        return bool(self._view.host) or (is_ready and (self._is_played or has_window()))

    @property
    def _is_played(self) -> bool:
        return isinstance(hooks.box, Follower) and hooks.box.world is self._world and hooks.box.drives_loop

    @contextlib.contextmanager
    def stepping(self, dt: float | None) -> Iterator[None]:
        if clock.world is not self._world:
            clock.install()
            clock.follow(self._world)
        self.is_stepping, self.frames_run, self.error = True, 0, None
        self._world.add_monitor(catcher := _Catcher(self))
        self._hold_clock(True)
        clock.step_dt = self._world.timestep if dt is None else dt
        try:
            yield
        finally:
            self.is_stepping, clock.step_dt = False, None
            self._world.remove_monitor(catcher)
            Host(self._world).allow_frames(0)

    def is_resting(self) -> bool:
        """Asked before each update. A game that froze itself is only paused, and a host holds the clock first."""
        is_ready = clock.is_held or not self._view.host
        is_held = self._control.is_held and not self.is_polled and self._is_played and is_ready
        if self._holds_clock and not self._world.frozen:
            self._timings.skip_wait()
        self._hold_clock(self.is_stepping or is_held)
        return is_held and not self.is_stepping

    def wants_turn(self, is_edited: bool, seconds: float) -> bool:
        """Asked while it rests. Under a seed, a turn would change the run, since drawing may use `random`."""
        for action in self.while_resting:
            action()
        if seconds > 0 and has_events(["QUIT"] if clock.is_fixed or self._view.host else _INPUT):
            self._turns_owed = _TURNS_FOR_INPUT
        if seconds > 0 and self._turns_owed:
            self._turns_owed -= 1
            return True
        return not clock.is_fixed and (is_edited or seconds > _LONGEST_REST_SECONDS)

    def _hold_clock(self, holds: bool) -> None:
        if holds != self._holds_clock and not self._view.host:
            self._holds_clock = holds
            clock.hold() if holds else clock.release()

    def frame_started(self) -> None:
        self._in_frame = True

    def frame_finished(self) -> None:
        self._in_frame = False
        self.frames_run += 1

    def catches(self, error: Exception) -> bool:
        """A system that raises fails the step, and the game lives on."""
        if not self._in_frame or self._view.host:
            return False
        hooks.box.error_caught()
        self.error = error
        return True


class _Catcher(Monitor):
    """Apart, since a world runs its systems more slowly while any monitor listens for errors."""

    def __init__(self, loop: GameLoop) -> None:
        self._loop = loop

    def system_failed(self, system: System | None, error: Exception) -> bool:
        if (is_caught := self._loop.catches(error)) and system is not None:
            error.add_note(f"Raised in system {system.name!r}.")
        return is_caught
