"""Captures what the game logs.

A handler on the root logger would make a later `basicConfig` do nothing and silence Python's default
output. So `Logger.callHandlers` is wrapped instead. A record is seen after the game's filters and handlers
have had it, so one that was dropped or redacted stays so.
"""

import logging
import os
import threading
import traceback
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from debugserver.core.declare import Part
from debugserver.core.options import Options
from debugserver.inspection.values.showing import show_text
from debugserver.live.ring import Ring
from tecs import World

_CAPACITY = 1_000
_LONGEST_TEXT = 3_000


class LogRecord(Struct, frozen=True):
    seq: int
    frame: int
    level: str
    levelno: int
    logger: str
    message: str
    traceback: str | None


class LogCapture(Part):
    """The newest log records of the whole process, from any thread."""

    def __init__(self, world: World, options: Options) -> None:
        self._world = world
        self._ring: Ring[LogRecord] = Ring(_CAPACITY)
        # Reentrant, since a signal handler or a finalizer may log while it is held.
        self._lock = threading.RLock()
        self._pid = None if options.replaying else os.getpid()  # A replay forks on purpose, and has one thread.
        self._is_open = True
        logging.Logger.callHandlers = _Tap(self, vars(logging.Logger)["callHandlers"])  # type: ignore[method-assign, assignment]

    def read(self, since: int | None, level: int, limit: int | None) -> tuple[list[LogRecord], int]:
        """The records at or above a level, and how many were dropped."""
        with self._lock:
            return self._ring.read(since, limit, lambda each: each.levelno >= level), self._ring.dropped(since)

    def close(self) -> None:
        # A wrapper that was set after this one still calls it, so it can only leave from the top.
        self._is_open = False
        while isinstance(top := vars(logging.Logger)["callHandlers"], _Tap) and not top.capture._is_open:
            logging.Logger.callHandlers = top.previous  # type: ignore[method-assign, assignment]

    def keep(self, record: logging.LogRecord) -> None:
        if not self._is_open or self._pid not in (None, os.getpid()):  # A forked child may inherit the lock held.
            return
        frame = self._world.frame
        message, trace = show_text(_message(record), _LONGEST_TEXT), _traceback(record)
        with self._lock:
            seq = self._ring.next_seq
            self._ring.append(LogRecord(seq, frame, record.levelname, record.levelno, str(record.name), message, trace))


class _Tap:
    """Stands in for `Logger.callHandlers`."""

    def __init__(self, capture: LogCapture, previous: Callable[[logging.Logger, logging.LogRecord], None]) -> None:
        self.capture = capture
        self.previous = previous

    def __get__(self, logger: logging.Logger | None, owner: type | None = None) -> Callable[..., None]:
        return self if logger is None else partial(self, logger)

    def __call__(self, logger: logging.Logger, record: logging.LogRecord) -> None:
        self.previous(logger, record)
        self.capture.keep(record)


def _message(record: logging.LogRecord) -> str:
    """Formatted now, since the arguments may change."""
    try:
        return vars(record).get("message") or record.getMessage()  # A handler has usually formatted it already.
    except Exception as error:
        template = record.msg if isinstance(record.msg, str) else ""
        return f"{template} (could not be formatted: {type(error).__name__})"


def _traceback(record: logging.LogRecord) -> str | None:
    match record.exc_info:
        case (_, BaseException() as error, _):
            return show_text("".join(traceback.format_exception(error))[-_LONGEST_TEXT:])
    return None
