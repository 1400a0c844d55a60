"""The time that a game sees: its clocks, its waits and its timers.

It follows real time until it is *held*, as a frozen game's is, or *fixed* by a seed. Then only frames and waits move
it. It goes on from wherever it stands, so no clock leaps. It lies beneath the recorder, which keeps what it says.
"""

import atexit
import contextlib
import datetime
import inspect
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from debugserver.recording.patching.callers import steers_game_through_recorder
from debugserver.recording.patching.timers import Timers
from debugserver.recording.patching.wrapping import Layer, Undo, Wrapper, original, when_imported, wrap
from tecs import World
from tecs.introspect import Monitor

FIXED_DATE = 1_704_110_400
"""Noon on 1 January 2024, UTC."""

_CLOCKS_KEPT = 64
# A turn with more of these than any frame needs has a loop of its own, which only time can end.
_FEW_WAITS, _MANY_WAITS, _MANY_READINGS = 2, 600, 1000

_real_now: Callable[[], float] = original(time, "perf_counter")
_real_sleep: Callable[[float], None] = original(time, "sleep")


class _Tick(NamedTuple):
    clock: object
    """Kept, so that no other `Clock` gets its id."""
    at: float
    holds: int
    milliseconds: int | None
    """What the game was told, if that was not pygame's own answer."""


class GameClock(Monitor):
    def __init__(self) -> None:
        self.world: World | None = None
        self.is_fixed = self.is_held = False
        self.is_racing = False
        """Whether no wait ever takes real time."""
        self.step_dt: float | None = None
        """Seconds in a frame, while a step runs."""
        self._pinned: float | None = None
        """The time, unless it follows real time."""
        self._ahead = 0.0
        """Of real time, when it follows that."""
        self._frame_began = self._real_due = 0.0
        self._holds = self._waits = self._readings = 0
        self._has_waited = False
        self._thread = threading.get_ident()
        self._zeros: dict[str, float] = {}
        self._latest: dict[str, float] = {}
        self._ticks: dict[int, _Tick] = {}
        self._timers = Timers(self.now, self.wait)
        self._undo = contextlib.ExitStack()
        self._unneeded: list[tuple[object, str, Wrapper]] | None = []
        """Wrappers that would change nothing, until the time is first pinned."""
        self.is_installed = False

    def install(self) -> Undo:
        """Before the game is imported, if possible, so that names that it binds by `from … import` follow too."""
        if self.is_installed:
            return lambda: None
        self.is_installed = True
        for name in ("time", "monotonic", "perf_counter"):
            self._add(time, name, partial(self._reading, name, 1))
            self._add(time, f"{name}_ns", partial(self._reading, f"{name}_ns", 10**9))
        self._add(time, "sleep", partial(self._sleeping, 1))
        for name, position in {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}.items():
            self._add(time, name, partial(self._dating, position, name in ("asctime", "strftime")))
        for owner, name in ((datetime.datetime, "now"), (datetime.datetime, "utcnow"), (datetime.date, "today")):
            self._add(owner, name, partial(self._making_date, name))
        self._undo.callback(when_imported("pygame", self._patch))
        atexit.register(self._uninstall)  # Or the world would outlive Python's clean-up.
        return self._uninstall

    def _uninstall(self) -> None:
        self.follow(None)
        self._undo.close()
        GameClock.__init__(self)

    def _patch(self, pygame: Any) -> Undo:
        kind = getattr(pygame.time, "Clock", None)
        kind = type(kind()) if inspect.isbuiltin(kind) else kind  # In older releases it is a function.
        self._add(pygame.time, "get_ticks", partial(self._reading, "get_ticks", 1000))
        for name in ("wait", "delay"):
            self._add(pygame.time, name, partial(self._sleeping, 1000))
        for name in ("tick", "tick_busy_loop"):
            self._add(kind, name, self._ticking, at_once=True)
        for name in ("get_time", "get_rawtime", "get_fps"):
            self._add(kind, name, partial(self._recalling, name))
        return self._timers.install(pygame, self._add)

    def _add(self, owner: object, name: str, wrapper: Wrapper, at_once: bool = False) -> None:
        # A clock that the game has put in its place, as a test does, need not follow real time.
        if hasattr(owner, name) and not inspect.isfunction(original(owner, name)):
            if not at_once and self._unneeded is not None:
                self._unneeded.append((owner, name, wrapper))
                wrapper = _unchanged  # Even so, a name that the game binds now will follow the later layer.
            self._undo.callback(wrap(owner, name, Layer.MIRROR, wrapper))

    # What the debugger does

    def follow(self, world: World | None) -> None:
        """Count this world's frames, on this thread."""
        if self.world is not None:
            self.world.remove_monitor(self)
        self.world, self._thread = world, threading.get_ident()
        if world is not None:
            world.add_monitor(self)

    def fix(self) -> None:
        """From now on, every reading depends only on what the game has done."""
        self.is_fixed = True
        self._pin(0.0)

    def hold(self) -> None:
        if not self.is_held:
            self.is_held, self._waits, self._thread = True, 0, threading.get_ident()
            if not self.is_fixed:
                self._pin(self.now())

    def release(self) -> None:
        if self.is_held and not self.is_fixed:
            self._ahead, self._pinned = self.now() - _real_now(), None
            self._timers.are_pinned = False
        self.is_held = False

    def now(self) -> float:
        pinned = self._pinned
        return _real_now() + self._ahead if pinned is None else pinned

    def _pin(self, at: float) -> None:
        unneeded, self._unneeded = self._unneeded, None
        for each in unneeded or ():
            self._add(*each)
        self._zeros.clear()
        self._pinned = self._frame_began = at
        self._holds += 1
        self._timers.pin()

    # What moves it

    def frame_finished(self) -> None:
        if self._pinned is not None and self.world is not None:
            if self.step_dt is not None or not (self._has_waited or self.is_held):
                length = self.world.timestep if self.step_dt is None else self.step_dt
                self._advance(self._frame_began + length - self._pinned, is_paced=self.step_dt is None)
            self._frame_began, self._has_waited = self._pinned, False
            self._waits = self._readings = 0

    def update_finished(self) -> None:
        self._waits = self._readings = 0

    def wait(self, seconds: float) -> bool:
        """Stand in for a wait of the game's. False if it must really wait."""
        if self._pinned is None or threading.get_ident() != self._thread:
            return False
        self._waits += 1
        if not self.is_held or self._waits > _FEW_WAITS:
            self._has_waited |= seconds > 0
            self._advance(seconds, is_paced=self.step_dt is None or self._waits > _MANY_WAITS)
        return True

    def _advance(self, seconds: float, is_paced: bool) -> None:
        if self._pinned is not None and seconds > 0:
            self._pinned += seconds
            if is_paced and not self.is_racing:
                self._real_due = max(self._real_due + seconds, _real_now())
                _real_sleep(max(0.0, self._real_due - _real_now()))

    # What the game calls

    def _reading(self, name: str, unit: int, inner: Callable[[], Any]) -> Any:
        return lambda: self._read(name, unit, inner) if steers_game_through_recorder(sys._getframe(1)) else inner()

    def _read(self, name: str, unit: int, real: Callable[[], Any]) -> Any:
        is_date = name.startswith("time")
        if self._pinned is None:
            value = real() + (self._ahead if unit == 1 else round(self._ahead * unit))
        else:
            if threading.get_ident() == self._thread:  # No two readings are equal: a game may divide by the gap.
                self._readings += 1
                self._advance(1e-3 if self._readings > _MANY_READINGS else 1e-6, self._readings > _MANY_READINGS)
            if name not in self._zeros:
                self._zeros[name] = FIXED_DATE * is_date if self.is_fixed else real() / unit - _real_now()
            value = self._zeros[name] + self.now()
            value = value if unit == 1 else int(value * unit)
        if not is_date:
            value = self._latest[name] = max(value, self._latest.get(name, value))
        return value

    def _date(self) -> float:
        return float(self._read("time", 1, original(time, "time")))

    def _dating(self, position: int, takes_fields: bool, inner: Any) -> Any:
        def call(*args: Any) -> Any:
            if args[position:] not in ((), (None,)) or not steers_game_through_recorder(sys._getframe(1)):
                return inner(*args)
            return inner(*args[:position], original(time, "localtime")(self._date()) if takes_fields else self._date())

        return call

    def _making_date(self, name: str, inner: Any) -> Any:
        def make(cls: Any, *args: Any, **named: Any) -> Any:
            real = inner(cls, *args, **named)
            if not steers_game_through_recorder(sys._getframe(1)):
                return real
            if name == "utcnow":
                return cls.fromtimestamp(self._date(), datetime.UTC).replace(tzinfo=None)
            return cls.fromtimestamp(self._date(), *args, **named)

        return make

    def _sleeping(self, unit: int, inner: Any) -> Any:
        def sleep(*args: Any, **named: Any) -> Any:
            length: Any = (*args, *named.values(), None)[0]
            is_valid = isinstance(length, float | int if unit == 1 else int) and 0 <= length < threading.TIMEOUT_MAX
            if is_valid and steers_game_through_recorder(sys._getframe(1)) and self.wait(length / unit):
                return None if unit == 1 else length
            return inner(*args, **named)

        return sleep

    def _ticking(self, inner: Any) -> Any:
        def tick(clock: Any, /, *args: Any, **named: Any) -> Any:
            rate, last = (*args, *named.values(), 0)[0], self._ticks.pop(id(clock), None)
            period = 1 / rate if isinstance(rate, float | int) and rate > 0 else 0.0
            began = self.now() if last is None else last.at
            told: int | None = None
            if not self.wait(began + period - self.now()):
                real = inner(clock, *args, **named)
                if (last.holds if last else 0) != self._holds:
                    # pygame saw a long frame and did not wait.
                    _real_sleep(max(0.0, min(period, began + period - self.now())))
                    told = max(1, int(period * 1000), round((self.now() - began) * 1000))
            else:
                told = max(1, round(self.now() * 1000) - round(began * 1000))
            # A tick that pygame did not see leaves its `Clock` behind, as a hold does.
            self._ticks[id(clock)] = _Tick(clock, self.now(), self._holds if self._pinned is None else -1, told)
            if len(self._ticks) > _CLOCKS_KEPT:
                del self._ticks[next(iter(self._ticks))]
            return real if told is None else told

        return tick

    def _recalling(self, name: str, inner: Any) -> Any:
        def recall(clock: Any) -> Any:
            last = self._ticks.get(id(clock))
            if last is None or last.milliseconds is None:
                return inner(clock)
            return 1000 / last.milliseconds if name == "get_fps" else last.milliseconds

        return recall


def _unchanged(inner: Any) -> Any:
    return inner


clock = GameClock()
"""The process's one clock."""
