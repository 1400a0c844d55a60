"""Following the game's own code, line by line.

A *piece* is what runs between two of the tracer's events: a line, or the part of one before or after a call of
the game's. What a library does for a line is part of that line.
"""

import sys
import traceback
from collections.abc import Callable, Iterator
from itertools import dropwhile, takewhile
from types import CodeType, FrameType
from typing import Any

from debugserver.core.ownership import is_debuggers, is_games, is_ours, judge
from debugserver.recording.patching.callers import PATCHES

Trace = Callable[[FrameType, str, Any], Any]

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
                frame.f_trace = self.follower(frame) if on and self.follows(frame) else None
            sys.settrace(self.called if on else None)

    def follow_game(self) -> None:
        """Switch on, also where the game's loop has moved to a thread of its own since."""
        self.is_on &= sys.gettrace() is not None
        self.switch(True)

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

    def called(self, frame: FrameType, event: str, argument: object) -> Trace | None:
        """The function for `sys.settrace`."""
        if self.follows(frame):
            caller = self.caller_of(frame)
            self.passed(caller, caller.f_lineno if caller else 0)
            self.starting(frame)  # A generator goes on in the middle of a line.
            return self.follower(frame)
        if (caller := frame.f_back) is not None and caller.f_trace is not None:
            self.passed(caller, caller.f_lineno)
        self.calling(frame)
        return None

    def follower(self, frame: FrameType) -> Trace | None:
        """The function for a frame's `f_trace`."""
        line = frame.f_lineno

        def follow(frame: FrameType, event: str, argument: object) -> Trace:
            nonlocal line
            self.passed(frame, line)
            if event == "line":
                line = frame.f_lineno
                self.starting(frame)
            elif event == "return" and (caller := self.caller_of(frame)):
                self.starting(caller)
            return follow

        return follow


class LineVisitor(LineTracer):
    """Hears only of the start of each line, in the functions that it chooses. Any other costs one look-up a call."""

    def __init__(self) -> None:
        super().__init__()
        self._numberings: dict[int, tuple[CodeType, dict[int, int] | None]] = {}

    def numbering(self, code: CodeType) -> dict[int, int] | None:
        """The number under which each of its lines is to be visited, or None to leave the code alone."""
        raise NotImplementedError

    def visit(self, frame: FrameType, line: int, previous: int, went_back: bool) -> None:
        """A line is about to run. `previous` is the last of this call's, or 0. `went_back` is for a turn of a loop."""

    def raised(self, frame: FrameType) -> None:
        """An exception has come to the frame's present line."""

    def returning(self, frame: FrameType) -> None:
        """A call is about to return or yield."""

    def numbers_of(self, code: CodeType) -> dict[int, int] | None:
        return (self._numberings.get(id(code)) or self._numberings.setdefault(id(code), (code, self.numbering(code))))[
            1
        ]

    def called(self, frame: FrameType, event: str, argument: object) -> Trace | None:
        known = self._numberings.get(id(frame.f_code))
        return None if known is not None and known[1] is None else self.follower(frame)

    def follower(self, frame: FrameType) -> Trace | None:
        code = frame.f_code
        if (numbers := self.numbers_of(code)) is None:
            return None
        # A loop that is under way, or a generator that goes on, is in the middle of a line.
        previous, offset = numbers.get(frame.f_lineno, 0) if frame.f_lineno != code.co_firstlineno else 0, frame.f_lasti

        def follow(frame: FrameType, event: str, argument: object) -> Trace:
            nonlocal previous, offset
            if event == "line" and self.is_on:
                line, went_back = numbers.get(frame.f_lineno, 0), frame.f_lasti <= offset
                self.visit(frame, line, previous, went_back)
                previous, offset = line, frame.f_lasti
            elif self.is_on:
                self.raised(frame) if event == "exception" else self.returning(frame)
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
