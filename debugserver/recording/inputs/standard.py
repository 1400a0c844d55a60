"""Python's own inputs: time, randomness and the terminal."""

import datetime
import functools
import itertools
import math
import os
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from debugserver.core import cpython
from debugserver.recording.inputs.credentials import if_prompt_asks_for_one
from debugserver.recording.inputs.tape import Input, InputCall, Last, Tape, give_up, listener, nothing, run_anyway
from debugserver.recording.patching.callers import games_line, is_tools, steers_game
from debugserver.recording.patching.wrapping import Layer, when_imported, wrap


def forever(call: InputCall) -> float:
    return math.inf


def running_on(unit: float, whole: bool) -> Callable[[InputCall, Last], Any]:
    """The stand-in for a clock, which goes on from its last reading."""

    def stand_in(call: InputCall, last: Last) -> float:
        now: float = (last.plain or 0) + last.seconds * unit
        return int(now) if whole else now

    return stand_in


def _if_now(position: int) -> Callable[[str, InputCall], str | None]:
    """The key of a function that reads the clock unless it is given a time."""
    return lambda name, call: name if call.argument(position, "") is None else None


def _record_moment(call: InputCall, moment: Any) -> list[int]:
    fields = moment.timetuple()
    return [*fields[:6], moment.microsecond, moment.fold] if isinstance(moment, datetime.datetime) else [*fields[:3]]


def _replay_moment(call: InputCall, plain: list[int]) -> Any:
    if len(plain) == 3:
        return call.args[0](*plain)
    return call.args[0](*plain[:7], call.argument(1, "tz"), fold=plain[7])


def _last_moment(call: InputCall, last: Last) -> Any:
    if last.plain is None:
        return call.run()
    return _replay_moment(call, last.plain) + datetime.timedelta(seconds=last.seconds)


INPUTS = [
    Input("time", "time monotonic perf_counter process_time thread_time clock_gettime", stand_in=running_on(1, False)),
    Input(
        "time", "time_ns monotonic_ns perf_counter_ns process_time_ns thread_time_ns", stand_in=running_on(1e9, True)
    ),
    Input("time", "sleep", stand_in=nothing, waits=lambda call: call.argument(0, "", 0)),
    Input(
        "time",
        "localtime gmtime",
        record=lambda call, moment: [*moment, moment.tm_zone, moment.tm_gmtoff],
        replay=lambda call, plain: time.struct_time(plain),
        stand_in=run_anyway,
        key=_if_now(0),
    ),
    Input("time", "asctime ctime", key=_if_now(0)),
    Input("time", "strftime", stand_in=run_anyway, key=_if_now(1)),
    Input("datetime:datetime", "now utcnow", _record_moment, _replay_moment, _last_moment),
    Input("datetime:date", "today", _record_moment, _replay_moment, _last_moment),
    Input(
        "asyncio.base_events:BaseEventLoop",
        "time",
        stand_in=running_on(1, False),
        varies=True,
        applies_to=lambda frame: not is_tools(frame),
    ),
    # Every unseeded generator comes here: `Random`, `SystemRandom`, `secrets`, `uuid4`, and NumPy's.
    Input(
        "os", "urandom", stand_in=run_anyway, key=lambda name, call: f"urandom {call.argument(0, '')}", on_threads=True
    ),
    Input(
        "random",
        "_urandom",
        stand_in=run_anyway,
        key=lambda name, call: f"urandom {call.argument(0, '')}",
        on_threads=True,
    ),
    Input("builtins", "input", stand_in=give_up, waits=forever, secret=if_prompt_asks_for_one),
    Input("os", "system", stand_in=lambda call, last: 0, waits=forever),
    Input("webbrowser", "open open_new open_new_tab", stand_in=lambda call, last: True),
    Input("os", "kill", stand_in=nothing, waits=forever),
]

_STANDARD_INPUT = Input("sys", "read readline readlines __next__ isatty", stand_in=give_up, waits=forever)


def install(tape: Tape, seed: int) -> None:
    """What the table cannot say: seeding the generators, and following standard input."""
    random.seed(seed)
    when_imported("numpy.random", lambda module: module.seed(seed % 2**32))
    chosen = functools.partial(_chosen_seed, tape, itertools.count(seed + 1))
    wrap(
        random.Random,
        "seed",
        Layer.BLACK_BOX,
        lambda inner: lambda self, a=None, version=2: inner(self, chosen(a), version),
    )
    wrap(random, "seed", Layer.BLACK_BOX, lambda inner: lambda a=None, version=2: inner(chosen(a), version))
    for name in ("_exit", "execv", "execve"):
        wrap(os, name, Layer.BLACK_BOX, functools.partial(_leaving, tape))
    if sys.stdin is not None:
        sys.stdin = _StandardInput(tape, sys.stdin)
    if tape.replaying:
        when_imported("asyncio.base_events", functools.partial(_never_waiting, tape))


def watch_environment(tape: Tape, seen: Callable[[str, str], None]) -> None:
    """Tell of each environment variable that the game reads, with the line. Format 2 did not record them."""

    def wrapper(inner: Callable[..., str]) -> Callable[..., str]:
        def get(self: object, name: str) -> str:
            if tape.is_active and steers_game(caller := sys._getframe(1)):
                seen(name, games_line(caller))
            return inner(self, name)

        return get

    wrap(type(os.environ), "__getitem__", Layer.BLACK_BOX, wrapper)


def _chosen_seed(tape: Tape, spare_seeds: Iterator[int], seed: object) -> object:
    if seed is not None:
        return seed
    # A game may make its world on the thread that will update it, before that is known to be the game's.
    is_elsewhere = tape.thread not in (None, threading.get_ident()) and steers_game(sys._getframe(1))
    return next(spare_seeds) if is_elsewhere else int.from_bytes(os.urandom(16))


def _leaving(tape: Tape, inner: Callable[..., None]) -> Callable[..., None]:
    def leave(*args: Any, **kwargs: Any) -> None:
        if tape.is_active and steers_game(sys._getframe(1)):
            tape.leave(args[0] if args and type(args[0]) is int else 0)
        inner(*args, **kwargs)

    return leave


def _never_waiting(tape: Tape, events: ModuleType) -> None:
    """An event loop's clock is replayed, so it need not sleep until its next timer."""

    def wrapper(inner: Callable[..., None]) -> Callable[..., None]:
        def run_once(loop: Any) -> None:
            if not is_tools(sys._getframe(1)):
                cpython.stop_waiting(loop, tape.clock_resolution)
            inner(loop)

        return run_once

    if hasattr(events.BaseEventLoop, cpython.EVENT_LOOP_TURN):
        wrap(events.BaseEventLoop, cpython.EVENT_LOOP_TURN, Layer.BLACK_BOX, wrapper)


class _StandardInput:
    """Stands in for `sys.stdin`, whose class is that of every text file."""

    def __init__(self, tape: Tape, stream: Any) -> None:
        self._tape, self._stream = tape, stream
        for name in _STANDARD_INPUT.names.split():
            if hasattr(stream, name):
                vars(self)[name] = listener(tape, _STANDARD_INPUT, f"stdin.{name}", getattr(stream, name))

    def __getattr__(self, name: str) -> Any:
        if name in ("buffer", "fileno") and steers_game(sys._getframe(1)):
            self._tape.note_unrecorded(f"sys.stdin.{name}")
        return getattr(self._stream, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._stream)

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        line: str = vars(self)["__next__"]()
        return line

    def __enter__(self) -> object:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stream.close()
