"""`pygame.time.set_timer` by the game's clock. SDL runs each timer until that clock first leaves real time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from debugserver.recording.patching.wrapping import Undo, original

_NAP_SECONDS = 1 / 60


@dataclass
class _Timer:
    event: Any
    interval: float
    due: float
    left: float
    is_real: bool


class Timers:
    def __init__(self, now: Callable[[], float], wait: Callable[[float], bool]) -> None:
        """`wait` stands in for a wait, or says False."""
        self._now, self._wait = now, wait
        self._pygame: Any = None
        self._timers: dict[int, _Timer] = {}
        self.are_pinned = False

    def install(self, pygame: Any, add: Callable[..., None]) -> Undo:
        self._pygame = pygame
        add(pygame.time, "set_timer", self._setting, at_once=True)
        add(pygame, "quit", self._quitting, at_once=True)
        for name in ("get", "poll", "peek"):
            add(pygame.event, name, self._reading)
        add(pygame.event, "wait", self._waiting)
        return self._timers.clear

    def pin(self) -> None:
        """Take every timer from SDL, where it stands."""
        self.are_pinned = True
        for kind, timer in self._timers.items():
            if timer.is_real:
                original(self._pygame.time, "set_timer")(kind, 0)
                posted = max(0, math.floor((self._now() - timer.due) / timer.interval) + 1)
                timer.due, timer.left, timer.is_real = timer.due + posted * timer.interval, timer.left - posted, False

    def _post_due(self) -> None:
        now = self._now() + 1e-9
        while ours := [each for each in self._timers.values() if not each.is_real and each.left > 0]:
            timer = min(ours, key=lambda each: each.due)
            if timer.due > now or not self._pygame.display.get_init():
                return
            timer.due, timer.left = timer.due + timer.interval, timer.left - 1
            try:
                original(self._pygame.event, "post")(timer.event)
            except self._pygame.error:  # The queue is full.
                timer.due = max(timer.due, now + timer.interval)

    def _setting(self, inner: Any) -> Any:
        def set_timer(event: Any, millis: int, *loops: Any, **named: Any) -> None:
            inner(event, millis, *loops, **named)  # pygame judges the arguments.
            event = event if hasattr(event, "type") else self._pygame.event.Event(event)
            self._timers.pop(event.type, None)
            if millis > 0:
                left = (*loops, *named.values(), 0)[0] or math.inf
                due = self._now() + millis / 1000
                self._timers[event.type] = _Timer(event, millis / 1000, due, left, not self.are_pinned)
                if self.are_pinned:
                    inner(event.type, 0)

        return set_timer

    def _quitting(self, inner: Any) -> Any:
        def quit_all() -> None:
            self._timers.clear()
            inner()

        return quit_all

    def _reading(self, inner: Any) -> Any:
        def read(*args: Any, **named: Any) -> Any:
            if self._timers:
                self._post_due()
            return inner(*args, **named)

        return read

    def _waiting(self, inner: Any) -> Any:
        def wait(timeout: int = 0) -> Any:
            end = self._now() + timeout / 1000 if timeout > 0 else math.inf
            while self.are_pinned or not all(timer.is_real for timer in self._timers.values()):
                self._post_due()
                before, event = self._now(), original(self._pygame.event, "poll")()
                if not (event.type or self._wait(_NAP_SECONDS)):
                    event = inner(int(_NAP_SECONDS * 1000))
                if event.type or self._now() >= end or self._now() == before:  # In a step, a wait takes no time.
                    return event
            return inner(timeout)

        return wait
