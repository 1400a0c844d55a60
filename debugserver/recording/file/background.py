"""Writes chunks in order, and large ones on a thread, so that compressing a save does not hold up a frame."""

import _thread
import threading
from collections import deque

from debugserver.recording.file.chunks import ChunkWriter, Entry

_MOST_ON_GAMES_THREAD = 2**16
_MOST_WAITING = 2**27


class BackgroundWriter:
    """Writes chunks in order, and large ones on a thread.

    Its methods raise what the writer does, also for an earlier chunk. The thread lasts only while it has work.
    """

    def __init__(self, writer: ChunkWriter) -> None:
        self._writer = writer
        self._waiting: deque[tuple[list[Entry], int]] = deque()
        self._changed = threading.Condition(threading.RLock())
        self._error: Exception | None = None

    def write(self, entries: list[Entry], size: int = 0) -> None:
        with self._changed:
            self.wait(_MOST_WAITING)
            if not self._waiting and size <= _MOST_ON_GAMES_THREAD:
                self._writer.write(entries)
                return
            self._waiting.append((entries, size + 1))
            if len(self._waiting) == 1:
                try:
                    _thread.start_new_thread(self._drain, ())
                except RuntimeError:  # Python is exiting, or has no threads.
                    self._drain()

    def wait(self, most: int = 0) -> None:
        """Wait until no more than so many bytes are still to be written."""
        with self._changed:
            while self._waiting and sum(size for _, size in self._waiting) > most:
                self._changed.wait()
            if self._error is not None:
                raise self._error

    def _drain(self) -> None:
        while True:
            try:
                if self._error is None:
                    self._writer.write(self._waiting[0][0])
            except Exception as error:
                self._error = error
            with self._changed:
                self._waiting.popleft()
                self._changed.notify_all()
                if not self._waiting:
                    return
