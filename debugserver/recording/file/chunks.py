"""A file's bytes: a signature and a version, then *chunks* of one zlib stream, each a MessagePack list of entries.

Each chunk has a CRC that covers all before it too, so a damaged file is a shorter one. It also has a *seal*, a
hash under the recording machine's secret key, by which that machine knows its own files.
"""

import contextlib
import hashlib
import io
import os
import struct
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from debugserver.protocol.errors import CommandError
from debugserver.recording import SIGNATURE
from debugserver.recording.file.stored import Deflated, Stored
from debugserver.recording.formats import CURRENT, FORMATS
from debugserver.recording.inputs.files import LARGEST_FILE

Entry = tuple[str, Any]

LARGEST_RECORDING = 2**30
LARGEST_CONTENT = LARGEST_FILE + 2**20

_PREFIX = struct.Struct(f"<{len(SIGNATURE)}sH")
_CHUNK = struct.Struct("<II8s")
_LARGEST_CHUNK = LARGEST_CONTENT
# A list takes far more memory than its encoding, and bytes do not.
_LARGEST_MIXED_CHUNK = 2**21

_CRASHED = msgspec.msgpack.encode([("#crashed", True)])
# A value is held compressed if it is larger than this, and its chunk has inflated more than so many times.
_LARGEST_HELD_AS_IS, _MOST_INFLATION = 2**16, 8

_mixed = msgspec.msgpack.Decoder(list[tuple[str, msgspec.Raw]])
_single = msgspec.msgpack.Decoder(tuple[tuple[str, msgspec.Raw]])


def _seal(key: bytes, before: bytes, body: bytes) -> bytes:
    return hashlib.blake2b(before + body, digest_size=8, key=key).digest()


def refusal(path: Path, problem: str) -> CommandError:
    return CommandError("bad_replay", f"{path} cannot be replayed: {problem}")


class ChunkWriter:
    """Appends chunks to a file.

    Its methods raise `OSError` for a full disk, and `ValueError` for what the format cannot hold.
    """

    def __init__(self, path: Path, key: bytes, scrub: Callable[[bytes], bytes] = bytes) -> None:
        self._scrub = scrub
        # Private to the user, since it holds keystrokes and saves.
        self._file = io.FileIO(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600))
        self._key = key
        self._compressor = zlib.compressobj(6)
        self._crc, self._seal, self._size = 0, b"", 0
        self._prefix = _PREFIX.pack(SIGNATURE, CURRENT.version)
        self._is_whole = True

    def write(self, entries: list[Entry]) -> None:
        if not self._is_whole:  # Ctrl-C came in the middle of a chunk, and no later one could be read.
            return
        data = self._scrub(msgspec.msgpack.encode(entries))
        if len(data) > _LARGEST_MIXED_CHUNK and len(entries) > 1:
            self.write(entries[: len(entries) // 2])
            self.write(entries[len(entries) // 2 :])
            return
        if len(data) > (_LARGEST_CHUNK if len(entries) == 1 and type(entries[0][1]) is bytes else _LARGEST_MIXED_CHUNK):
            raise ValueError(f"{len(data) / 1e6:.0f} MB came from outside at once, which is more than a file can hold")
        if self._size > LARGEST_RECORDING - _LARGEST_CHUNK:
            raise ValueError("the file has reached its largest size")
        self._is_whole = False
        self._append(self._compressor.compress(data) + self._compressor.flush(zlib.Z_SYNC_FLUSH))

    def mark_crash(self) -> None:
        """End the file with a chunk that is not compressed, so that `ends_in_crash` need not read the rest."""
        if self._is_whole:
            self._append(struct.pack("<BHH", 0, len(_CRASHED), ~len(_CRASHED) & 0xFFFF) + _CRASHED)

    def _append(self, body: bytes) -> None:
        self._seal = _seal(self._key, self._seal, body)
        self._crc = zlib.crc32(self._seal + body, self._crc)
        left = memoryview(self._prefix + _CHUNK.pack(len(body), self._crc, self._seal) + body)
        self._prefix, self._size = b"", self._size + len(left)
        while left:
            left = left[self._file.write(left) :]
        self._is_whole = True

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._file.close()


def ends_in_crash(path: Path) -> bool | None:
    """None for a file in format 2, whose end does not say."""
    with io.FileIO(path) as file:
        if file.read(_PREFIX.size) == _PREFIX.pack(SIGNATURE, 2):
            return None
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(_CRASHED)))
        return file.readall() == _CRASHED


class ChunkReader:
    """Reads a chunk at a time. It may go on when the file has grown, and in a fork."""

    def __init__(self, path: Path, key: bytes | None = None) -> None:
        if not os.path.isfile(path):
            raise refusal(path, "there is no such file.")
        try:
            self._file = io.FileIO(path)
        except OSError as error:
            raise refusal(path, f"{error.strerror}.") from None
        self._key = key
        self._inflater = zlib.decompressobj()
        self._crc, self._seal = 0, b""
        self.offset = _PREFIX.size
        self.held_bytes = 0
        """How much memory the values of the latest chunk take."""
        self.is_sealed = key is not None
        """Whether every chunk so far bears the key's seal."""
        self.damage: str | None = None
        prefix = self._read(0, _PREFIX.size)
        if len(prefix) < _PREFIX.size or not prefix.startswith(SIGNATURE):
            raise refusal(path, "it is not a recording, or its start is damaged.")
        if (version := _PREFIX.unpack(prefix)[1]) not in FORMATS:
            advice = " Try a newer one." if version > CURRENT.version else ""
            raise refusal(path, f"it is in format {version}, and this tecs reads 2 to {CURRENT.version}.{advice}")
        self.format = FORMATS[version]
        if os.fstat(self._file.fileno()).st_size > LARGEST_RECORDING:
            raise refusal(path, f"it is larger than any recording, which ends at {LARGEST_RECORDING >> 30} GiB.")

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    def next_chunk(self) -> list[tuple[str, Stored]] | None:
        """None at the end of what can be read. Then `damage` says why, unless the file simply ends there."""
        head = self._read(self.offset, _CHUNK.size)
        if len(head) < _CHUNK.size:
            return self._stop("is cut short") if head else None
        length, crc, seal = _CHUNK.unpack(head)
        body = self._read(self.offset + _CHUNK.size, min(length, _LARGEST_CHUNK))
        if len(body) < length <= _LARGEST_CHUNK:
            return self._stop("is cut short")
        if (
            not 0 < length <= _LARGEST_CHUNK
            or zlib.crc32(seal + body, self._crc) != crc
            or self._inflater.unconsumed_tail
        ):
            return self._stop("is damaged")
        self._crc = crc  # From here on, a second try at this chunk fails above.
        try:
            data = self._inflater.decompress(body, _LARGEST_CHUNK)
            entries: list[tuple[str, Any]] = (
                _mixed.decode(data) if len(data) <= _LARGEST_MIXED_CHUNK else list(_single.decode(data))
            )
            if len(data) > _LARGEST_MIXED_CHUNK and memoryview(entries[0][1])[0] != 0xC6:  # MessagePack's long bytes.
                return self._stop("is damaged")
        except (zlib.error, msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError):
            return self._stop("is damaged")
        self.is_sealed = self.is_sealed and seal == _seal(self._key or b"", self._seal, body)
        self._seal, self.damage = seal, None
        self.offset += _CHUNK.size + length
        self.held_bytes = len(data)
        if len(entries) == 1 and len(data) > max(_LARGEST_HELD_AS_IS, _MOST_INFLATION * length):
            entries = [(entries[0][0], Deflated(zlib.compress(entries[0][1], 1)))]
            self.held_bytes = len(entries[0][0]) + len(entries[0][1])
        return entries

    def _stop(self, problem: str) -> list[tuple[str, Stored]] | None:
        self.damage = f"The file {problem} after byte {self.offset:,}."
        return None

    def _read(self, offset: int, size: int) -> bytes:
        if sys.platform != "win32":
            return os.pread(self._file.fileno(), size, offset)
        self._file.seek(offset)
        return self._file.read(size)
