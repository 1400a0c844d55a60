"""Python's own sources: time, chance, the terminal, and what other threads hand to the game's."""

import contextlib
import datetime
import functools
import itertools
import math
import os
import queue
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from debugserver.patches.callers import games_line, is_tools, steers_game
from debugserver.patches.credential_sources import if_prompt_asks_for_one
from debugserver.patches.plain import Unrecordable, freeze, thaw
from debugserver.patches.tape import Call, Last, Source, Tape, also_run, give_up, listener, run_anyway
from debugserver.patches.wrapping import Layer, when_imported, wrap

_THREAD_PATIENCE_SECONDS = 10


def forever(call: Call) -> float:
    return math.inf


def nothing(call: Call, anything: object) -> None:
    return None


def running_on(unit: float, whole: bool) -> Callable[[Call, Last], Any]:
    """The stand-in for a clock, which goes on from its last reading."""

    def stand_in(call: Call, last: Last) -> float:
        now: float = (last.plain or 0) + last.seconds * unit
        return int(now) if whole else now

    return stand_in


def _if_now(position: int) -> Callable[[str, Call], str | None]:
    """The key of a function that reads the clock unless it is given a time."""
    return lambda name, call: name if call.argument(position, "") is None else None


def _record_moment(call: Call, moment: Any) -> list[int]:
    fields = moment.timetuple()
    return [*fields[:6], moment.microsecond, moment.fold] if isinstance(moment, datetime.datetime) else [*fields[:3]]


def _replay_moment(call: Call, plain: list[int]) -> Any:
    if len(plain) == 3:
        return call.args[0](*plain)
    return call.args[0](*plain[:7], call.argument(1, "tz"), fold=plain[7])


def _last_moment(call: Call, last: Last) -> Any:
    if last.plain is None:
        return call.run()
    return _replay_moment(call, last.plain) + datetime.timedelta(seconds=last.seconds)


def _if_threads(name: str, call: Call) -> str | None:
    return name if call.tape.has_threads else None


def _replay_item(call: Call, plain: Any) -> Any:
    inbox = call.args[0]
    try:
        item = thaw(plain, call.tape.loans)
    except Unrecordable:  # Such as a picture from a thread that loads them, which runs in a replay too.
        return inbox.get(timeout=_THREAD_PATIENCE_SECONDS)
    with contextlib.suppress(queue.Empty):  # Or a bounded queue would fill, and block whoever puts.
        inbox.get_nowait()
    return item


def _blocks(call: Call) -> bool:
    return call.function.__name__ == "get" and bool(call.argument(1, "block", True))


def _no_item(call: Call, last: Last) -> Any:
    if _blocks(call) and call.argument(2, "timeout") is None:
        give_up(call, last)
    raise queue.Empty


def _queue_sources(owner: str) -> Iterator[Source]:
    yield Source(
        owner,
        "get get_nowait",
        record=lambda call, item: freeze(item, call.tape.loans),
        replay=_replay_item,
        stand_in=_no_item,
        key=_if_threads,
        waits=lambda call: math.inf if _blocks(call) else 0,
    )
    yield Source(owner, "empty", stand_in=lambda call, last: True, key=_if_threads)
    yield Source(owner, "qsize full", stand_in=lambda call, last: 0, key=_if_threads)
    yield Source(owner, "task_done", replay=also_run, stand_in=nothing, key=_if_threads)


def _progress(owner: str, names: str, finished: bool, wait: Callable[[Any, float], object]) -> Source:
    """A question about another thread's work. That thread runs in a replay too, and must have got as far."""

    def replay(call: Call, answer: bool) -> bool:
        if answer is finished:
            wait(call.args[0], _THREAD_PATIENCE_SECONDS)
        return answer

    def waits(call: Call) -> float:
        seconds: float | None = call.argument(1, "timeout") if call.function.__name__ == "wait" else 0
        return math.inf if seconds is None else seconds

    return Source(owner, names, replay=replay, stand_in=run_anyway, waits=waits)


def _wait_for_future(future: Any, seconds: float) -> None:
    with contextlib.suppress(Exception):
        future.exception(seconds)


SOURCES = [
    Source("time", "time monotonic perf_counter process_time thread_time clock_gettime", stand_in=running_on(1, False)),
    Source(
        "time", "time_ns monotonic_ns perf_counter_ns process_time_ns thread_time_ns", stand_in=running_on(1e9, True)
    ),
    Source("time", "sleep", stand_in=nothing, waits=lambda call: call.argument(0, "", 0)),
    Source(
        "time",
        "localtime gmtime",
        record=lambda call, moment: [*moment, moment.tm_zone, moment.tm_gmtoff],
        replay=lambda call, plain: time.struct_time(plain),
        stand_in=run_anyway,
        key=_if_now(0),
    ),
    Source("time", "asctime ctime", key=_if_now(0)),
    Source("time", "strftime", stand_in=run_anyway, key=_if_now(1)),
    Source("datetime:datetime", "now utcnow", _record_moment, _replay_moment, _last_moment),
    Source("datetime:date", "today", _record_moment, _replay_moment, _last_moment),
    Source(
        "asyncio.base_events:BaseEventLoop",
        "time",
        stand_in=running_on(1, False),
        varies=True,
        applies_to=lambda frame: not is_tools(frame),
    ),
    # Every unseeded generator comes here: `Random`, `SystemRandom`, `secrets`, `uuid4`, and NumPy's.
    Source("os", "urandom", stand_in=run_anyway, key=lambda name, call: f"urandom {call.argument(0, '')}"),
    Source("random", "_urandom", stand_in=run_anyway, key=lambda name, call: f"urandom {call.argument(0, '')}"),
    Source("builtins", "input", stand_in=give_up, waits=forever, secret=if_prompt_asks_for_one),
    Source("os", "system", stand_in=lambda call, last: 0, waits=forever),
    Source("webbrowser", "open open_new open_new_tab", stand_in=lambda call, last: True),
    Source("os", "kill", stand_in=nothing, waits=forever),
    _progress("threading:Thread", "is_alive", False, lambda thread, seconds: thread.ident and thread.join(seconds)),
    _progress("threading:Event", "is_set wait", True, threading.Event.wait),
    _progress("concurrent.futures:Future", "done", True, _wait_for_future),
    *_queue_sources("queue:Queue"),
    *_queue_sources("queue:SimpleQueue"),
]

_STANDARD_INPUT = Source("sys", "read readline readlines __next__ isatty", stand_in=give_up, waits=forever)


def install(tape: Tape, seed: int) -> None:
    """What the table cannot say: seeding the generators, and following threads and standard input."""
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
    wrap(threading.Thread, "start", Layer.BLACK_BOX, functools.partial(_noting_threads, tape))
    for owner, name in ((queue.Queue, "put"), (queue.SimpleQueue, "put"), (queue.SimpleQueue, "put_nowait")):
        wrap(owner, name, Layer.BLACK_BOX, functools.partial(_lending, tape))
    for name in ("_exit", "execv", "execve"):
        wrap(os, name, Layer.BLACK_BOX, functools.partial(_leaving, tape))
    if sys.stdin is not None:
        sys.stdin = _StandardInput(tape, sys.stdin)
    if tape.replaying:
        when_imported("asyncio.base_events", _never_waiting)


def watch_environment(tape: Tape, seen: Callable[[str, str], None]) -> None:
    """Tell of each environment variable that the game reads, with the line. They are not recorded."""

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


def _noting_threads(tape: Tape, inner: Callable[..., None]) -> Callable[..., None]:
    def start(thread: threading.Thread) -> None:
        tape.has_threads = tape.has_threads or (tape.is_active and not is_tools(sys._getframe(1)))
        inner(thread)

    return start


def _leaving(tape: Tape, inner: Callable[..., None]) -> Callable[..., None]:
    def leave(*args: Any, **kwargs: Any) -> None:
        if tape.is_active and steers_game(sys._getframe(1)):
            tape.leave()
        inner(*args, **kwargs)

    return leave


def _lending(tape: Tape, inner: Callable[..., None]) -> Callable[..., None]:
    def put(self: object, item: object, *args: Any, **kwargs: Any) -> None:
        if tape.has_threads and tape.is_active and not is_tools(sys._getframe(1)):
            tape.loans.lend(item)
        inner(self, item, *args, **kwargs)

    return put


def _never_waiting(events: ModuleType) -> None:
    """An event loop's clock is replayed, so it need not sleep until its next timer."""

    def wrapper(inner: Callable[..., None]) -> Callable[..., None]:
        def run_once(loop: Any) -> None:
            selector = loop._selector
            if "select" not in vars(selector) and not is_tools(sys._getframe(1)):
                select = selector.select
                selector.select = lambda timeout=None: select(timeout and 0)
            inner(loop)

        return run_once

    wrap(events.BaseEventLoop, "_run_once", Layer.BLACK_BOX, wrapper)


class _StandardInput:
    """In the place of `sys.stdin`, whose class is that of every text file."""

    def __init__(self, tape: Tape, stream: Any) -> None:
        self._stream = stream
        for name in _STANDARD_INPUT.names.split():
            if hasattr(stream, name):
                vars(self)[name] = listener(tape, _STANDARD_INPUT, f"stdin.{name}", getattr(stream, name))

    def __getattr__(self, name: str) -> Any:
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
