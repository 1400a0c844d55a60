"""Captures what the game logs.

A handler on the root logger would make a later `basicConfig` do nothing and silence Python's default
output. So records are seen as they are made, through the record factory, and no logger is touched.
"""

import logging
import os
import threading
import traceback
from typing import Any

from msgspec import Struct

from debugserver.access.values import show_text
from debugserver.commands.declare import Part
from debugserver.monitors.ring import Ring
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

    def __init__(self, world: World) -> None:
        self._world: World | None = world
        self._ring: Ring[LogRecord] = Ring(_CAPACITY)
        # Reentrant, since a signal handler or a finalizer may log while it is held.
        self._lock = threading.RLock()
        self._pid = os.getpid()
        self._previous = logging.getLogRecordFactory()
        logging.setLogRecordFactory(self)

    def __call__(self, *arguments: Any, **keywords: Any) -> logging.LogRecord:
        record = self._previous(*arguments, **keywords)
        # `makeLogRecord` asks for a blank record with no name. A forked child may inherit the lock held.
        if self._world is not None and record.name is not None and os.getpid() == self._pid:
            self._keep(record, self._world.frame)
        return record

    def read(self, since: int | None, level: int, limit: int | None) -> tuple[list[LogRecord], int]:
        """The records at or above a level, and how many were dropped."""
        with self._lock:
            return self._ring.read(since, limit, lambda each: each.levelno >= level), self._ring.dropped(since)

    def close(self) -> None:
        # A factory that was set after this one still calls it, so it can only leave from the top.
        self._world = None
        while isinstance(top := logging.getLogRecordFactory(), LogCapture) and top._world is None:
            logging.setLogRecordFactory(top._previous)

    def _keep(self, record: logging.LogRecord, frame: int) -> None:
        message, trace = show_text(_message(record), _LONGEST_TEXT), _traceback(record)
        with self._lock:
            seq = self._ring.next_seq
            self._ring.append(LogRecord(seq, frame, record.levelname, record.levelno, record.name, message, trace))


def _message(record: logging.LogRecord) -> str:
    """Formatted now, since the arguments may change."""
    try:
        return record.getMessage()
    except Exception as error:
        template = record.msg if isinstance(record.msg, str) else ""
        return f"{template} (could not be formatted: {type(error).__name__})"


def _traceback(record: logging.LogRecord) -> str | None:
    match record.exc_info:
        case (_, BaseException() as error, _):
            return show_text("".join(traceback.format_exception(error))[-_LONGEST_TEXT:])
    return None
