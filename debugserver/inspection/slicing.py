"""Long work, spread over frames.

A *task* is a function that runs a *slice* at a time on the game's thread. Any loop whose length depends on the
game's data calls `pause()`, every millisecond or so, and needs to know nothing more. Work that would rather start
again than go on later is an *attempt*, and needs no stack of its own.
"""

import threading
from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

from debugserver.inspection.garbage import CollectorPaused

T = TypeVar("T")


class _Stack(greenlet):
    """Runs one task after another. Making a stack for each would take longer than most commands."""

    slice_end = 0.0
    function: Callable[[], Any] | None = None
    """None once it has returned."""
    result: Any = None

    def run(self) -> None:
        while self.function is not None and self.parent is not None:
            self.result, self.function = self.function(), None
            self.parent.switch()


class _Spares(threading.local):
    def __init__(self) -> None:
        self.stacks: list[_Stack] = []


_spares = _Spares()
_MOST_SPARES = 2


class Task:
    """A stack cannot move between threads, so if the world does, the function starts again."""

    def __init__(self, function: Callable[[], Any]) -> None:
        self._function = function
        self.result: Any = None
        self._stack: _Stack | None = None
        self._thread = 0

    def advance(self, seconds: float) -> bool:
        """Run one slice, and say whether the work has ended. It raises what the work raises."""
        stack, spares = self._stack, _spares.stacks
        if stack is None or self._thread != threading.get_ident():
            stack, self._thread = spares.pop() if spares else _Stack(), threading.get_ident()
            stack.function = self._function
        stack.slice_end, stack.parent, self._stack = perf_counter() + seconds, getcurrent(), None
        # A collection that its objects set off would outlast the slice, and they mostly survive it anyway.
        with CollectorPaused():
            stack.switch()
        if stack.function is not None:
            self._stack = stack
            return False
        self.result, stack.result = stack.result, None
        if len(spares) < _MOST_SPARES:
            spares.append(stack)
        return True

    def cancel(self) -> None:
        """Unwind the work from its `yield_to_game`, which no `except Exception` stops."""
        stack, self._stack = self._stack, None
        if stack is not None and self._thread == threading.get_ident():
            stack.parent = getcurrent()
            stack.throw()

    def __del__(self) -> None:
        self.cancel()  # The garbage collector never frees a paused stack, or the world that it was reading.


class Overdue(BaseException):
    """Unwinds an attempt from its `yield_to_game`, which no `except Exception` stops."""


_attempts: dict[greenlet, Callable[[], bool]] = {}


def attempt(function: Callable[[], T], is_overdue: Callable[[], bool]) -> T:
    """Call a function, and raise `Overdue` from the first `yield_to_game` at which it is."""
    stack = getcurrent()
    _attempts[stack] = is_overdue
    try:
        return function()
    finally:
        _attempts.pop(stack, None)


def yield_to_game() -> None:
    """Let the game run, if this is a task or an attempt and its time is up. Otherwise it costs next to nothing."""
    stack = getcurrent()
    if type(stack) is _Stack:
        if perf_counter() >= stack.slice_end and stack.parent is not None:
            stack.parent.switch()
    elif stack in _attempts and _attempts[stack]():
        raise Overdue
