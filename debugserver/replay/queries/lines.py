"""Following the game's own code, line by line.

A *piece* is what runs between two of the tracer's events: a line, or the part of one before or after a call of
the game's. What a library does for a line is part of that line.
"""

import sys
import traceback
from collections.abc import Callable, Iterator
from itertools import dropwhile, takewhile
from types import FrameType
from typing import Any

from debugserver.core.ownership import is_debuggers, is_games, is_ours, judge
from debugserver.recording.patching.callers import PATCHES

_Trace = Callable[[FrameType, str, Any], Any]

# By name, since a black box has wrapped them.
_LOOPS = {"World.update", "World.step", "Host.run_frame", "Host.between_frames"}
# These rooms only pass on the game's own calls.
_WRAPPERS = ("debugserver/live/adapters/", *PATCHES)


class LineTracer:
    """Follows the game's code, line by line. Override what you need. Nothing that these methods call is traced."""

    def __init__(self) -> None:
        self.is_on = False

    def starting(self, frame: FrameType) -> None:
        """A piece of the frame's present line is about to run."""

    def passed(self, frame: FrameType | None, line: int) -> None:
        """A piece of this line has run. With no frame, what has run was the world's or the debugger's doing."""

    def calling(self, frame: FrameType) -> None:
        """A function that is not the game's is about to run."""

    def switch(self, on: bool) -> None:
        """Calls that are under way, as the main loop is, are followed too."""
        if on != self.is_on:
            self.is_on = on
            for frame in _stack(sys._getframe()):
                frame.f_trace = self._follower(frame) if on and self.follows(frame) else None
            sys.settrace(self.called if on else None)

    def follows(self, frame: FrameType) -> bool:
        """Whether a frame is the game's, and has source to show."""
        return is_games(frame) and not frame.f_code.co_filename.startswith("<")

    def caller_of(self, frame: FrameType) -> FrameType | None:
        """The game's frame that called this one, directly or through a library, but not through the world."""
        for each in _stack(frame.f_back):
            if is_ours(each):
                return None
            if self.follows(each):
                return each
        return None

    def callers(self, frame: FrameType) -> list[FrameType]:
        """A frame and the game's frames that led to it, innermost first."""
        return list(filter(self.follows, takewhile(lambda each: not is_ours(each), _stack(frame))))

    def called(self, frame: FrameType, event: str, argument: object) -> _Trace | None:
        """The function for `sys.settrace`."""
        if self.follows(frame):
            caller = self.caller_of(frame)
            self.passed(caller, caller.f_lineno if caller else 0)
            self.starting(frame)  # A generator goes on in the middle of a line.
            return self._follower(frame)
        if (caller := frame.f_back) is not None and caller.f_trace is not None:
            self.passed(caller, caller.f_lineno)
        self.calling(frame)
        return None

    def _follower(self, frame: FrameType) -> _Trace:
        line = frame.f_lineno

        def follow(frame: FrameType, event: str, argument: object) -> _Trace:
            nonlocal line
            self.passed(frame, line)
            if event == "line":
                line = frame.f_lineno
                self.starting(frame)
            elif event == "return" and (caller := self.caller_of(frame)):
                self.starting(caller)
            return follow

        return follow


def caller_of_world() -> FrameType | None:
    """From a monitor: the game's or the debugger's frame that has called the world. None if a frame's loop has."""
    for frame in dropwhile(_is_debuggers, _stack(sys._getframe())):
        if frame.f_code.co_qualname in _LOOPS and is_ours(frame):
            return None
        is_wrapper = judge(frame.f_code.co_filename).module.startswith(_WRAPPERS)
        if not is_wrapper and (is_games(frame) or _is_debuggers(frame)):
            return frame
    return None


def _is_debuggers(frame: FrameType) -> bool:
    return is_debuggers(frame.f_code.co_filename)


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    return (each for each, _ in traceback.walk_stack(frame)) if frame else iter(())
