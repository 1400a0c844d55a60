"""Turns the error that ended or froze a replayed game into the `Stop` that a breakpoint would have given."""

from types import FrameType

from debugserver.core.ownership import is_games
from debugserver.live.callstack import raising_frames, raising_line
from debugserver.live.control import Stop
from debugserver.live.places import describe_error
from debugserver.recording.replay_session import ReplaySession
from debugserver.replay.workers.results import NO_BREAKPOINT
from tecs import World
from tecs.introspect import Monitor, System, View


class CrashTracker(Monitor):
    def __init__(self, playback: ReplaySession) -> None:
        self._playback = playback
        self.update = -1
        """That of the latest error."""
        self.frames: list[FrameType] = []
        """The game's that it came through, outermost first."""
        self._view = View(World())
        self._failure: tuple[System | None, Exception, int] | None = None
        self._standing: Stop | None = None

    def follow(self, view: View) -> None:
        self._view.world.remove_monitor(self)
        self._view = view
        view.world.add_monitor(self)

    def system_failed(self, system: System | None, error: Exception) -> bool:
        self._failure, self.update = (system, error, self._view.world.frame), self._playback.update
        return False

    def frame_started(self) -> None:
        self._standing, self.frames = None, []

    def loaded(self) -> None:
        self._standing, self.frames = None, []

    def standing(self) -> Stop | None:
        """The error that froze the game, until it runs another frame."""
        if self._failure is not None:
            (system, error, frame), self._failure = self._failure, None
            # A traceback starts where its error was caught. One that the game caught itself is no crash.
            if error.__traceback__ is not None and not is_games(error.__traceback__.tb_frame):
                self._standing = self._stop(system, error, frame)
        return self._standing

    def fatal(self, error: BaseException) -> Stop:
        self.update = self._playback.update
        is_systems = self._failure is not None and self._failure[1] is error
        return self._stop(self._failure[0] if self._failure and is_systems else None, error, self._view.world.frame)

    def _stop(self, system: System | None, error: BaseException, frame: int) -> Stop:
        self.frames = raising_frames(error)[::-1]
        details = describe_error(self._view, error)
        cause = (f"system {system.name}" if system else "the game") + raising_line(error)
        return Stop(NO_BREAKPOINT, frame, None if system is None else system.name, on="error", cause=cause, **details)
