"""Readings as a playback holds them until the game asks: still encoded, so that none can take much memory."""

import zlib
from typing import Any

import msgspec

from debugserver.recording.file import deltas

_decode = msgspec.msgpack.Decoder().decode


class Deflated(bytes):
    """A large value that compresses well. It is held that way."""


class Patched:
    """A file's content, as a delta from the one before."""

    __slots__ = ("before", "delta", "most")

    def __init__(self, before: "Stored", delta: "Stored", most: int) -> None:
        self.before, self.most = before, most
        self.delta: Stored | None = delta


Stored = msgspec.Raw | Deflated | Patched | bytes


def value_of(stored: Stored) -> Any:
    if type(stored) is msgspec.Raw:
        return _decode(stored)
    if type(stored) is Deflated:
        return _decode(zlib.decompress(stored))
    chain = []
    while isinstance(stored, Patched):
        chain.append(stored)
        stored = stored.before
    if not chain:
        return stored
    content = value_of(stored)
    for each in reversed(chain):
        if each.delta is not None:
            content = deltas.apply(content, msgspec.msgpack.decode(value_of(each.delta), type=deltas.Delta), each.most)
    chain[0].before, chain[0].delta = content, None
    return content
