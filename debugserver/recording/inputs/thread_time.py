"""The time of the game's other threads in a replay. It is real time, less the stretches in which all only wait.

When the game's thread waits for another, and every other sleeps or waits, the clock skips to the first that is due.
So threads wake in the order that real time would give, and none is hurried while another has work to do. A thread
that waits in a way that is not followed here counts as working.
"""

import _thread
import contextlib
import functools
import math
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from debugserver.recording.inputs.tape import Tape
from debugserver.recording.patching.callers import is_tools
from debugserver.recording.patching.wrapping import Layer, original, wrap

PATIENCE_SECONDS = 10
_LOOK_SECONDS = 0.001


@dataclass(eq=False)
class _Wait:
    on: object
    """The event or the queue that can end it early."""
    until: float = math.inf


_changed = threading.Condition()
_waits: set[_Wait] = set()
"""One for each thread that waits, until it is woken."""
_skipped = 0.0


def wait_for(tape: Tape, arrived: Callable[[], object], event: object = None) -> None:
    """On the game's thread, wait until something has arrived, or an event has been set, however briefly."""
    global _skipped
    deadline, latest = _real_time() + PATIENCE_SECONDS, _now() + PATIENCE_SECONDS
    with _waiting(_Wait(event)) as wait:
        while _real_time() < deadline:
            due = _first_due()  # Before the look, since a thread may deliver and then sleep again.
            if arrived() or wait not in _waits:
                return
            with _changed:
                # A thread that reads a clock or the network would notice.
                if _now() < due < latest and not tape.has_unrecorded:
                    _skipped += max(0, due - _now())
                    _changed.notify_all()
                _changed.wait(_LOOK_SECONDS)


def install(tape: Tape) -> None:
    def follow(owner: object, name: str, instead: Callable[..., Any]) -> None:
        def call(inner: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            if threading.get_ident() == tape.thread or is_tools(sys._getframe(1)):
                return inner(*args, **kwargs)
            return instead(inner, *args, **kwargs)

        wrap(owner, name, Layer.SANDBOX, lambda inner: functools.partial(call, inner))

    follow(time, "sleep", _sleep)
    follow(threading.Event, "wait", _wait_for_event)
    wrap(threading.Event, "set", Layer.SANDBOX, _setting)
    for owner in (queue.Queue, queue.SimpleQueue):
        follow(owner, "get", _get)
        wrap(owner, "put", Layer.SANDBOX, _putting)
    wrap(queue.SimpleQueue, "put_nowait", Layer.SANDBOX, _putting)


def _real_time() -> float:
    seconds: float = original(time, "monotonic")()
    return seconds


def _now() -> float:
    return _real_time() + _skipped


def _first_due() -> float:
    """When a wait will next end by itself. That is never, as far as skipping goes, while any thread works."""
    untils = [each.until for each in [*_waits]]
    # Unlike `threading`, this counts every thread that Python has started. It leaves out the main one.
    return min(untils) if len(untils) > _thread._count() else math.inf


@contextlib.contextmanager
def _waiting(wait: _Wait) -> Iterator[_Wait]:
    _waits.add(wait)
    try:
        yield wait
    finally:
        _waits.discard(wait)


def _is_woken(wait: _Wait) -> bool:
    """Wait it out, with `_changed` held."""
    with _waiting(wait):
        _changed.notify_all()
        while wait in _waits and (left := wait.until - _now()) > 0:
            _changed.wait(min(left, threading.TIMEOUT_MAX))
        return wait not in _waits


def _sleep(inner: Callable[[Any], None], seconds: Any, /) -> None:
    if isinstance(seconds, int | float) and 0 < seconds < threading.TIMEOUT_MAX:
        with _changed:
            _is_woken(_Wait(None, _now() + seconds))
    else:
        inner(seconds)


def _wait_for_event(inner: Callable[..., bool], event: threading.Event, timeout: float | None = None) -> bool:
    with _changed:
        return inner(event, 0) or _is_woken(_Wait(event, math.inf if timeout is None else _now() + timeout))


def _get(inner: Callable[..., Any], inbox: Any, block: bool = True, timeout: float | None = None) -> Any:
    with _waiting(_Wait(inbox, until=0)) as wait:  # It is due until it is known to be idle.
        if block and timeout is None and inbox.empty():
            wait.until = math.inf
        return inner(inbox, block, timeout)


def _setting(inner: Callable[..., None]) -> Callable[..., None]:
    def set_and_wake(event: threading.Event) -> None:
        with _changed:  # Or it might end a wait that began after the event had been cleared again.
            inner(event)
            _wake(event)

    return set_and_wake


def _putting(inner: Callable[..., None]) -> Callable[..., None]:
    def put_and_wake(self: object, *args: Any, **kwargs: Any) -> None:
        inner(self, *args, **kwargs)
        _wake(self)

    return put_and_wake


def _wake(source: object) -> None:
    if woken := [each for each in [*_waits] if each.on is source]:
        with _changed:
            _waits.difference_update(woken)
            _changed.notify_all()
