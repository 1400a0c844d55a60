"""Entries on their way to the file. They are written a chunk at a time, often enough that a killed game loses few."""

import _thread
import threading
from collections.abc import Callable
from time import perf_counter, sleep

from msgspec.msgpack import encode

from debugserver.recording.file import entries
from debugserver.recording.file.background import BackgroundWriter
from debugserver.recording.file.chunks import ChunkWriter, Entry
from debugserver.recording.file.deltas import delta_of

_FLUSH_SECONDS = 0.25
_FLUSH_ENTRIES = 512
_LONGEST_AMONG_OTHERS = 2048
"""More bytes than this get a chunk of their own."""
_MOST_REMEMBERED = 100_000
_SMALLEST_FOR_DELTA = 2**13
_MOST_BYTES_FOR_DELTAS = 2**26


class EntryBuffer:
    """Collects entries into chunks. Its methods raise what the writer does."""

    def __init__(self, writer: ChunkWriter) -> None:
        self.due_at = 0.0
        """When the next chunk should be written, by `perf_counter`."""
        self.played = 0.0
        """The sum of the `dt` of the frames in the next chunk."""
        self._writer = writer
        self._outflow = BackgroundWriter(writer)
        self._entries: list[Entry] = []
        self._lock = threading.RLock()
        self._began = perf_counter()
        self._contents: dict[str, int] = {}
        self._large: dict[str, bytes] = {}
        """The content of the large files that were read last, oldest first."""
        self._latest: dict[str, object] = {}
        self._repeats: dict[str, list[object]] = {}
        self._is_closed = False
        self._failed: Callable[[Exception], None] | None = None

    def add(self, key: str, value: object) -> None:
        """Safe on any thread."""
        self._entries.append((key, value))

    def add_reading(self, key: str, plain: object, is_content: bool = False) -> None:
        """Of a file's content, only what has changed since the last time is stored."""
        if self._latest:
            self._latest.pop(key, None)
        if is_content:
            key, plain = self._change_in(key, plain)
        if type(plain) is bytes and len(plain) > _LONGEST_AMONG_OTHERS:
            with self._lock:
                self.flush()
                self._outflow.write([(key, plain)], len(plain))
        else:
            self._entries.append((key, plain))
            if len(self._entries) >= _FLUSH_ENTRIES:
                self.flush()

    def add_from_thread(self, key: str, plain: object) -> None:
        """None stands for the same content as last time."""
        with self._lock:
            if type(plain) is bytes:
                before, self._contents[key] = self._contents.get(key), hash(plain)
                plain = None if before == self._contents[key] else plain
            if not self._is_closed:
                self._outflow.write([(key, plain)], len(plain) if type(plain) is bytes else 0)

    def _change_in(self, key: str, plain: object) -> Entry:
        if len(self._contents) > _MOST_REMEMBERED:
            self._contents.clear()
        old, old_hash = self._large.pop(key, None), self._contents.pop(key, None)
        if type(plain) is not bytes or len(plain) < _SMALLEST_FOR_DELTA:
            self._contents[key] = hash(plain)
            return (entries.AGAIN, key) if self._contents[key] == old_hash else (key, plain)
        self._large[key] = plain
        while sum(map(len, self._large.values())) > _MOST_BYTES_FOR_DELTAS:
            del self._large[next(iter(self._large))]
        if old is None:
            return key, plain
        return (entries.AGAIN, key) if old == plain else (entries.DELTA + key, encode(delta_of(old, plain)))

    def add_polled(self, key: str, plain: object) -> None:
        """A reading from a loop that may spin for minutes. One that is the same as the last is only counted."""
        with self._lock:
            if key not in self._latest or self._latest[key] != plain:
                self._repeats.pop(key, None)
                self.add_reading(key, plain)
                self._latest[key] = plain
            elif counter := self._repeats.get(key):
                counter[1] += 1  # type: ignore[operator]
            else:
                self._entries.append((entries.MORE, self._repeats.setdefault(key, [key, 1])))
        self.flush_if_due()

    def add_in_place_of(self, key: str, kind: str, value: object) -> None:
        """An entry that stands for a reading: an error, or what was withheld."""
        self._latest.pop(key, None)
        self.add_reading(kind, [key, value])

    def begin_update(self, value: object) -> None:
        self._latest.clear()
        self._entries.append((entries.UPDATE, value))

    def withdraw(self, value: object) -> None:
        """Take back the last entry, if it has this value and is not yet written."""
        with self._lock:
            if self._entries and self._entries[-1][1] is value:
                self._entries.pop()

    def flush_if_due(self) -> None:
        if perf_counter() >= self.due_at or len(self._entries) >= _FLUSH_ENTRIES:
            self.flush()

    def flush(self) -> None:
        with self._lock:
            now = perf_counter()
            self.due_at = now + _FLUSH_SECONDS
            if (count := len(self._entries)) and not self._is_closed:
                chunk = self._entries[:count]
                del self._entries[:count]
                self._repeats.clear()
                clock, self.played = (int((now - self._began) * 1000), round(self.played * 1e6)), 0
                self._outflow.write([(entries.CLOCK, clock), *chunk])

    def sync(self, is_crash: bool = False) -> None:
        """Flush, and wait until it is all in the file. After a crash, nothing more may be added."""
        self.flush()
        self._outflow.wait()
        if is_crash:
            self._writer.mark_crash()

    def flush_when_stuck(self, failed: Callable[[Exception], None]) -> None:
        """Start a thread that writes for a game which has hung. `threading` does not list it."""
        self._failed = failed

        def watch() -> None:
            try:
                while not self._is_closed:
                    sleep(2 * _FLUSH_SECONDS)
                    if perf_counter() > self.due_at + _FLUSH_SECONDS:
                        self.flush()
            except Exception as error:
                if self._failed is not None:
                    self._failed(error)

        _thread.start_new_thread(watch, ())

    def close(self) -> None:
        """It takes no lock, which in a fork a lost thread may hold."""
        self._is_closed = True
        self._failed = None  # What a sleeping thread holds at exit is never freed, and this leads to the game.
        self._entries.clear()
        self._large.clear()
        self._writer.close()
