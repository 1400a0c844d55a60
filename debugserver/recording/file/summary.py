"""What a file says of its run, found without running anything."""

import os
import zlib
from array import array
from collections.abc import Sized
from pathlib import Path
from typing import Any, cast

import msgspec

from debugserver.recording.file import entries, folders
from debugserver.recording.file.chunks import ChunkReader, refusal
from debugserver.recording.file.entries import End, FileHeader, RecordedAction, SourceFile, TimelineMark
from debugserver.recording.file.stored import Deflated, Stored, value_of
from debugserver.recording.inputs import privacy
from debugserver.recording.inputs.plain import thaw_text
from debugserver.recording.inputs.privacy import Withheld

# No recorder comes near these. They bound the time and memory that a made-up file can take.
_MOST_ENTRIES_PER_BYTE = 20
_FREE_ENTRIES = 500_000
_FREE_BYTES, _MOST_BYTES_PER_BYTE = 96 * 2**20, 20
_MOST_UPDATES = 20_000_000
_MOST_KEPT = MOST_THREAD_READINGS = 100_000
# About how much memory a playback needs for each of these, apart from its value.
_ENTRY_BYTES, _KEY_BYTES, _UPDATE_BYTES, _OBJECT_BYTES = 48, 800, 32, 72
_SIMPLE = bytes(range(0x80))
_FOR_WHOLE_RUN = (entries.HEADER, entries.MARK, entries.SOURCE, entries.LIBRARY, entries.UNRECORDED, entries.ASSET)


class Summary:
    header: FileHeader

    def __init__(self, path: Path) -> None:
        self.path = path
        self.frames = array("q")
        """The world's frame number on entry to each update."""
        self.seconds = array("f")
        """The time that each update's frame took, or 0 where none ran."""
        self.elapsed = array("f")
        """Roughly how many seconds after the start each update was entered."""
        self.played = array("d")
        """The game's own time at each: the sum of `dt`, or where a game gives none, real time while frames ran."""
        self.marks: list[TimelineMark] = []
        self.imports: list[SourceFile] = []
        self.sources: dict[str, SourceFile] = {}
        """Each of the game's files, as it was first imported."""
        self.assets: set[str] = set()
        self.code_commands = 0
        """How many commands brought code of their own."""
        self.libraries: dict[str, str] = {}
        self.unrecorded: dict[str, tuple[int, str]] = {}
        """What the game used that cannot be recorded, each with the update and line of its first use."""
        self.thread_readings: dict[str, list[Stored]] = {}
        self.restored: set[int] = set()
        """The checkpoints that a rewind went back to. A playback that began before one was added cannot repeat it."""
        self.end: End | None = None
        """None if the game was killed or is still running, or the end of the file is lost."""
        self.length = 0
        """How many entries a playback may use."""
        self._key = folders.secret_key()
        self._reader = ChunkReader(path, self._key)
        self.format = self._reader.format
        self._refused: str | None = None
        self._clock = self._last_clock = self._dts = self._dt = 0.0
        self._frames_in_chunk = 0
        self._sizes: dict[str, int] = {}
        self._for_run = self._for_update = 0
        """The memory that a playback would need by now, for good and until the update ends."""
        self._signal: tuple[int, int] | None = None
        self.refresh()
        if not hasattr(self, "header"):
            raise refusal(path, self.damage or "nothing was recorded in it.")

    @property
    def local(self) -> bool:
        """Whether it was recorded on this machine, by this user, and not changed since."""
        return self._reader.is_sealed

    @property
    def damage(self) -> str | None:
        """Why the file could not be read to its end."""
        return self._refused or self._reader.damage

    @property
    def code_version(self) -> int:
        """It grows whenever the run takes in more code."""
        return len(self.imports) + self.code_commands

    def update_of(self, frame: int) -> int | None:
        """The newest update that was entered at a frame."""
        try:
            return len(self.frames) - 1 - self.frames[::-1].index(frame)
        except ValueError:
            return None

    def refresh(self) -> None:
        """Read what has been added to the file."""
        reader = self._reader
        while self.end is None and self._refused is None and (chunk := reader.next_chunk()) is not None:
            try:
                self._weigh(chunk)
                for key, value in chunk:
                    if self.end is None and (key[:1] == "#" or not self.length):
                        self._note(key, value)
                    self.length += self.end is None or self.end.kind != "interrupt"
            except MemoryError:
                self._refused = f"The file holds more than a replay can take, by byte {reader.offset:,}."
            except (msgspec.DecodeError, ValueError, TypeError, LookupError, OverflowError, RecursionError):
                self._refused = f"The file is damaged before byte {reader.offset:,}."
            self._spread_time()
            if (
                self.length > _FREE_ENTRIES + _MOST_ENTRIES_PER_BYTE * reader.offset
                or len(self.frames) > _MOST_UPDATES
                or len(self.imports) + len(self.libraries) + len(self.restored) + len(self.assets) > _MOST_KEPT
            ):
                self._refused = f"The file holds more than a replay can take, by byte {reader.offset:,}."

    def _weigh(self, chunk: list[tuple[str, Stored]]) -> None:
        """Count the memory that a playback needs for a chunk. It keeps the latest reading of each key."""
        latest = dict(chunk)
        if entries.UPDATE in latest:
            self._for_update = 0
        self._for_update += self._reader.held_bytes + _ENTRY_BYTES * len(chunk)
        for key, value in latest.items():
            size = _KEY_BYTES + 8 * len(key) + len(cast(Sized, value))
            if key.startswith((entries.DELTA, entries.THREAD)):
                self._for_run += (
                    self._reader.held_bytes + _ENTRY_BYTES * len(chunk) + _KEY_BYTES * (key not in self._sizes)
                )
                self._sizes[key] = 0
            else:
                self._for_run += size - self._sizes.get(key, 0)
                self._sizes[key] = size
            self._check_memory()

    def _check_memory(self) -> None:
        needed = self._for_run + self._for_update + _UPDATE_BYTES * len(self.frames)
        if needed > _FREE_BYTES + _MOST_BYTES_PER_BYTE * self._reader.offset:
            raise MemoryError

    def _decode(self, key: str, stored: Stored) -> Any:
        """One of the black box's own entries, unless that could take too much memory."""
        encoded = zlib.decompress(stored) if type(stored) is Deflated else bytes(cast(msgspec.Raw, stored))
        size = 8 * len(encoded) + _OBJECT_BYTES * len(encoded.translate(None, _SIMPLE))
        if key in _FOR_WHOLE_RUN:
            self._for_run += size
        else:
            self._for_update += size
        self._check_memory()
        return msgspec.msgpack.decode(encoded)

    def reveal(self, withheld: Withheld) -> Any:
        """The plain data that was withheld if this user may have it, and otherwise None."""
        if withheld.encrypted is None or self._key is None or not self.local:
            return None
        return privacy.decrypt(self._key, withheld.encrypted)

    @property
    def arguments(self) -> list[str]:
        """The game's own, with a placeholder for each credential that cannot be revealed."""
        given = dict(enumerate(self.header.arguments))
        given |= {index: self.reveal(each) or each.placeholder for index, each in self.header.withheld.items()}
        return [thaw_text(each) for each in given.values()]

    def _spread_time(self) -> None:
        """Share a chunk's time evenly among its updates."""
        first, count = len(self.elapsed), len(self.frames) - len(self.elapsed)
        each = (self._clock - self._last_clock) / max(1, count)
        if self._frames_in_chunk:
            self._dt = self._dts / self._frames_in_chunk or each
        for update in range(first, first + count):
            self.played.append(self.played[-1] + self._dt * bool(self.seconds[update - 1]) if update else 0)
            self.elapsed.append(self._last_clock + each * (update - first + 1))
        self._last_clock, self._frames_in_chunk = self._clock, 0

    def _note(self, key: str, stored: Stored) -> None:
        if key.startswith(entries.DELTA) and self.length:
            return
        if key.startswith(entries.THREAD) and self.length:
            self.thread_readings.setdefault(key.removeprefix(entries.THREAD), []).append(stored)
            return
        is_small = type(stored) is msgspec.Raw and len(stored) < 32 and key in (entries.UPDATE, entries.FRAME)
        value = value_of(stored) if is_small else self._decode(key, stored)
        if not self.length:
            header = msgspec.convert(value, FileHeader)
            folder, home = map(os.path.expanduser, (header.folder, header.home))
            self.header = msgspec.structs.replace(header, folder=folder, home=home)
        elif key == entries.UPDATE:
            change, _ = value
            self.frames.append(change + (self.frames[-1] if self.frames else 0))
            self.seconds.append(0)
        elif key == entries.FRAME and self.seconds:
            self.seconds[-1] = entries.seconds_of(value)
            self._frames_in_chunk += 1
        elif key == entries.CLOCK:
            self._clock, self._dts = value[0] / 1000, value[1] / 1e6
        elif key == entries.MARK and len(self.marks) < _MOST_KEPT:
            self.marks.append(msgspec.convert(value, TimelineMark))
        elif key == entries.SOURCE:
            self.imports.append(source := msgspec.convert(value, SourceFile))
            self.sources.setdefault(source.path, source)
        elif key == entries.ASSET:
            self.assets.add(str(value[0]))
        elif key == entries.LIBRARY:
            self.libraries.update([msgspec.convert(value, tuple[str, str])])
        elif key == entries.UNRECORDED:
            what, line = msgspec.convert(value, tuple[str, str])
            self.unrecorded.setdefault(what, (len(self.frames) - 1, line))
        elif key == entries.ACTION:
            action = msgspec.convert(value, RecordedAction)
            if action.kind == "restore":
                self.restored.add(action.arguments[0])
            elif action.kind == "command":
                self.code_commands += entries.runs_code(str(action.arguments[0]))
            elif action.kind == "signal":
                self._signal = (self.length, len(self.frames))
        elif key == entries.END:
            self._ended(msgspec.convert(value, End))

    def _ended(self, end: End) -> None:
        if self._signal is not None and len(self.frames) - self._signal[1] <= 1:
            # A signal lands between any two instructions, so what it ended is replayed up to it and no further.
            self.length, updates = self._signal
            del self.frames[updates:], self.seconds[updates:], self.elapsed[updates:], self.played[updates:]
            end = End("interrupt", self.frames[-1] + bool(self.seconds[-1]) if updates else 0)
        self.end = end


def read_summary(path: str | os.PathLike[str]) -> Summary:
    """Raises a `CommandError` of the kind `bad_replay` if not even the start of the file can be read."""
    return Summary(Path(path).absolute())
