"""The standard library's profiler, switched on for some frames or for one system in them."""

import cProfile
import sys

from debugserver.core.declare import Part
from debugserver.inspection.mirrored import SearchedWorld
from debugserver.live.guard import guarded
from debugserver.protocol.errors import CommandError
from tecs import World
from tecs.introspect import Monitor, System


class Profile(Monitor):
    """One run of the profiler. It has ended when `frames_left` is 0."""

    def __init__(self, frames: int) -> None:
        self.profiler = cProfile.Profile()
        self.frames_left = frames
        self.is_on = False

    @guarded
    def turn(self, on: bool) -> None:
        if on and self.frames_left and not self.is_on:
            self.is_on = True
            self.profiler.enable()
        elif self.is_on and not on:
            self.profiler.disable()
            self.is_on = False

    def between_frames(self) -> None:
        self.turn(on=False)  # An exception that the game catches ends a frame without `frame_finished`.

    def systems_timed(self, systems: list[System], seconds: list[float]) -> None:
        self.turn(on=False)  # Before the other monitors end their frames.

    def frame_finished(self) -> None:
        self.turn(on=False)
        self.frames_left = max(0, self.frames_left - 1)


class _OfFrames(Profile):
    def frame_started(self) -> None:
        self.turn(on=True)


class _OfTurns(Profile):
    """For a plain game, which does its work between reading input and the flip that is its frame."""

    def update_finished(self) -> None:
        self.turn(on=True)

    def frame_started(self) -> None:
        self.turn(on=False)


class _OfSystem(Profile):
    def __init__(self, frames: int, system: System) -> None:
        super().__init__(frames)
        self._system = system

    def system_started(self, system: System) -> None:
        self.turn(on=system is self._system)

    def system_finished(self, system: System, seconds: float) -> None:
        self.turn(on=False)


class Profiler(Part):
    def __init__(self, world: World) -> None:
        self._world = world
        self._running: Profile | None = None

    def start(self, frames: int, system: System | None) -> Profile:
        if self._running is not None or _is_another_profiler_on():
            raise CommandError("limit", "Python runs one profiler at a time, and one is running.")
        of_all = _OfTurns if isinstance(self._world, SearchedWorld) else _OfFrames
        self._running = of_all(frames) if system is None else _OfSystem(frames, system)
        self._world.add_monitor(self._running)
        return self._running

    def suspend(self) -> bool:
        """Keep the debugger's own work out of the profile, and say whether to `resume` after it."""
        if self._running is None or not self._running.is_on:
            return False
        self._running.turn(on=False)
        return True

    def resume(self) -> None:
        if self._running is not None:
            self._running.turn(on=True)

    def close(self) -> None:
        if self._running is not None:
            self._running.turn(on=False)
            self._world.remove_monitor(self._running)
            self._running = None


def _is_another_profiler_on() -> bool:
    if sys.version_info >= (3, 12) and sys.monitoring.get_tool(sys.monitoring.PROFILER_ID):
        return True
    return sys.getprofile() is not None
