"""Hides from a game the time for which its loop was held, so that its clocks make no leap afterwards."""

import contextlib
import inspect
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from debugserver.recording.patching.callers import steers_game
from debugserver.recording.patching.wrapping import Layer, Undo, Wrapper, original, when_imported, wrap

_CLOCKS = ("time", "monotonic", "perf_counter")
_HOLDS_KEPT = 64

_now: Callable[[], float] = original(time, "perf_counter")


class HeldTime:
    def __init__(self) -> None:
        self._seconds = 0.0
        """Hidden so far, without the hold in progress."""
        self._since: float | None = None
        self._holds: deque[tuple[float, float]] = deque(maxlen=_HOLDS_KEPT)
        self._cuts: dict[int, int] = {}
        """By a `Clock`'s id, the milliseconds that were taken off its last tick."""
        self._timers: set[int] = set()
        """The types of event that pygame posts again and again."""
        self._pygame: Any = None
        self._undo = contextlib.ExitStack()
        self._unneeded: list[tuple[object, str, Wrapper]] = []
        """The clocks' wrappers, until there is a hold to hide."""

    def install(self) -> Undo:
        def add(owner: object, name: str, wrapper: Wrapper, at_once: bool = False) -> None:
            # A clock that the game has put in its place, as a test does, need not follow real time.
            if hasattr(owner, name) and not inspect.isfunction(original(owner, name)):
                if not (at_once or self._holds):
                    self._unneeded.append((owner, name, wrapper))
                    wrapper = _unchanged  # Even so, a name that the game binds now will follow the later layer.
                self._undo.callback(wrap(owner, name, Layer.MIRROR, wrapper))

        def patch(pygame: Any) -> None:
            self._pygame = pygame
            clock = getattr(pygame.time, "Clock", None)
            clock = type(clock()) if inspect.isbuiltin(clock) else clock  # In older releases it is a function.
            add(pygame.time, "get_ticks", partial(self._reading, lambda seconds: int(seconds * 1000)))
            add(pygame.time, "set_timer", self._setting_timer, at_once=True)
            for name in ("tick", "tick_busy_loop"):
                add(clock, name, self._ticking)
            for name in ("get_time", "get_rawtime"):
                add(clock, name, self._recalling)

        for name in _CLOCKS:
            add(time, name, partial(self._reading, float))
            add(time, f"{name}_ns", partial(self._reading, lambda seconds: int(seconds * 1e9)))
        self._undo.callback(when_imported("pygame", patch))
        return self._undo.close

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """The game's time stands still in here."""
        while self._unneeded:
            owner, name, wrapper = self._unneeded.pop()
            self._undo.callback(wrap(owner, name, Layer.MIRROR, wrapper))
        peek = self._events("peek")
        quiet = [kind for kind in self._timers if not peek(kind)]
        pending = list(self._timers.difference(quiet))
        began = self._since = _now()
        try:
            yield
        finally:
            ended = _now()
            self._since, self._seconds = None, self._seconds + ended - began
            self._holds.append((began, ended))
            for kind in quiet + pending:  # A timer has gone on posting.
                for event in (self._events("get")(kind) or [])[: kind in pending]:
                    self._events("post")(event)

    def is_closing(self) -> bool:
        """Keep the window alive, and tell whether the player has asked to close it."""
        return self._pygame is not None and bool(self._events("peek")(self._pygame.QUIT))

    def _events(self, name: str) -> Any:
        has_queue = self._pygame is not None and self._pygame.display.get_init()
        return original(self._pygame.event, name) if has_queue else lambda _: None

    def _reading(self, in_units: Callable[[float], Any], inner: Callable[[], Any]) -> Any:
        def read() -> Any:
            since = self._since
            if not steers_game(sys._getframe(1)):
                return inner()
            return inner() - in_units(self._seconds + (0.0 if since is None else _now() - since))

        return read

    def _ticking(self, inner: Any) -> Any:
        def tick(clock: Any, /, *args: Any, **named: Any) -> Any:
            elapsed = inner(clock, *args, **named)
            since = _now() - elapsed / 1000
            held = sum(ended - max(began, since) for began, ended in self._holds if ended > since + 0.002)
            self._cuts.pop(id(clock), None)
            if not held:
                return elapsed
            # pygame saw a long frame and did not wait, so give the game the frame that it would have had.
            rate, played = (*args, *named.values(), 0)[0], elapsed - held * 1000
            frame = max(round(played), int(1000 / rate) if rate > 0 else 1)
            self._seconds -= (frame - played) / 1000
            self._cuts[id(clock)] = elapsed - frame
            return frame

        return tick

    def _recalling(self, inner: Any) -> Any:
        return lambda clock: max(0, inner(clock) - self._cuts.get(id(clock), 0))

    def _setting_timer(self, inner: Any) -> Any:
        def set_timer(event: Any, millis: int, *loops: Any, **named: Any) -> None:
            inner(event, millis, *loops, **named)
            repeats = millis > 0 and not any((*loops, *named.values()))
            (self._timers.add if repeats else self._timers.discard)(getattr(event, "type", event))

        return set_timer


def _unchanged(inner: Any) -> Any:
    return inner
