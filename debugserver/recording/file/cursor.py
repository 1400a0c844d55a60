"""A playback's place in its file, with the entries of the update that is being played."""

from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from debugserver.recording.file import entries
from debugserver.recording.file.chunks import LARGEST_CONTENT, ChunkReader
from debugserver.recording.file.entries import RecordedAction
from debugserver.recording.file.stored import Patched, Stored, value_of
from debugserver.recording.file.summary import Summary
from debugserver.recording.inputs.privacy import Withheld


class Raised(NamedTuple):
    """A reading that was an exception."""

    error: Any


@dataclass(slots=True)
class _Repeated:
    """The reading before it, some more times."""

    stored: Stored
    times: int


class Cursor:
    def __init__(self, summary: Summary) -> None:
        self.readings: dict[str, deque[Any]] = {}
        self.actions: deque[RecordedAction] = deque()
        self.caught: list[int] = []
        self.assets: list[tuple[str, str]] = []
        self.returned: list[int] = []
        """The loans that ended in this update."""
        self.has_frame = False
        """Whether this update's frame was recorded to its end, and has yet to be played."""
        self.is_cut = False
        """Whether the entries end in this update, with nothing to say that the program ended."""
        self.is_last = False
        """Whether no update follows."""
        self._summary = summary
        self._reader = ChunkReader(summary.path)
        self._chunk: deque[tuple[str, Stored]] = deque()
        self._used = 0
        self._is_waiting = False
        self._latest: dict[str, Stored] = {}
        self._next_checksum: int | None = None
        self._read()

    @property
    def has_more(self) -> bool:
        """Whether anything of this update is still to be played."""
        return self.has_frame or self._is_waiting or bool(self.actions) or any(self.readings.values())

    def take(self, key: str) -> Any:
        """A key's next reading in this update. It must have one. It may be a `Raised`, or a `Withheld`."""
        queue = self.readings[key]
        if type(first := queue[0]) is not _Repeated:
            queue.popleft()
            return first if type(first) in (Raised, Withheld) else value_of(first)
        first.times -= 1
        if first.times <= 0:
            queue.popleft()
        return value_of(first.stored)

    def advance(self) -> int | None:
        """Go on to the next update, and give its checksum. Past the last, there is nothing in it."""
        checksum = self._next_checksum
        self.readings, self.caught, self.returned, self.has_frame = {}, [], [], False
        self.actions.clear()
        if checksum is not None:
            self._read()
        return checksum

    def read_on(self) -> bool:
        """Take in what has been added to a file that was cut. False if nothing has."""
        used = self._used
        self._summary.refresh()
        self._read()
        return self._used > used

    def _read(self) -> None:
        self._next_checksum, self.is_cut, self.is_last = None, False, True
        chunk, readings, length = self._chunk, self.readings, self._summary.length
        while self._used < length:
            if not chunk:
                if (more := self._reader.next_chunk()) is None:
                    break
                chunk.extend(more)
                continue
            key, value = chunk.popleft()
            self._used += 1
            self._is_waiting = key == entries.WAITING
            if key == entries.UPDATE:
                checksum = value_of(value)[1]
                self._next_checksum, self.is_last = checksum if type(checksum) is int else -1, False
                return
            if key == entries.END:
                return
            if key[:1] != "#":
                # A copy, or it would keep its whole chunk.
                self._latest[key] = value = value.copy() if type(value) is msgspec.Raw else value
            elif key == entries.FRAME:
                self.has_frame = True
                continue
            elif reading := self._special(key, value):
                key, value = reading
            else:
                continue
            (readings.get(key) or readings.setdefault(key, deque())).append(value)
        self.is_cut = True

    def _special(self, key: str, stored: Stored) -> tuple[str, Any] | None:
        """Take note of one of the black box's own entries. Some stand for a reading, which this gives."""
        try:
            if key.startswith(entries.DELTA):
                key = key.removeprefix(entries.DELTA)
                self._latest[key] = Patched(self._latest[key], stored, LARGEST_CONTENT)
                return key, self._latest[key]
            if key.startswith(entries.THREAD):
                return None
            value = value_of(stored)
            if key == entries.RAISED:
                return str(value[0]), Raised(value[1])
            if key == entries.WITHHELD:
                return msgspec.convert(value, tuple[str, Withheld])
            if key == entries.RETURNED:
                self.returned += msgspec.convert(value, list[int])
            elif key == entries.AGAIN:
                return value, self._latest[value]
            elif key == entries.MORE:
                return value[0], _Repeated(self._latest[value[0]], int(value[1]))
            elif key == entries.ACTION:
                self.actions.append(msgspec.convert(value, RecordedAction))
            elif key == entries.CAUGHT:
                self.caught.append(value)
            elif key == entries.ASSET:
                self.assets.append(msgspec.convert(value, tuple[str, str]))
        except (
            msgspec.ValidationError,
            TypeError,
            ValueError,
            OverflowError,
            LookupError,
        ):  # If it mattered, a checksum will tell.
            pass
        return None
