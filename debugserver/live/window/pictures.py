"""Pixels, scaled and encoded. Only `Pixels.of` touches pygame, so the rest may run on any thread."""

import struct
import zlib
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""Rows of red, green and blue."""


class Pixels(NamedTuple):
    data: bytes
    width: int
    height: int
    channels: tuple[int, ...]
    """Where red, green and blue are among a pixel's four bytes."""

    @classmethod
    def of(cls, pygame: Any, surface: Any) -> Self:
        width, height = surface.get_size()
        if surface.get_bytesize() == 4 and surface.get_losses()[:3] == (0, 0, 0) and np.little_endian:
            return cls(surface.get_buffer().raw, width, height, tuple(bit // 8 for bit in surface.get_shifts()[:3]))
        return cls(pygame.image.tostring(surface, "RGBX"), width, height, (0, 1, 2))

    def image(self, width: int, height: int) -> Image:
        """At that size or less, each pixel being the mean of those that it covers."""
        rows = np.frombuffer(self.data, np.uint8).reshape(self.height, -1, 4)[:, : self.width]
        if (width, height) != (self.width, self.height):
            ys, xs = (np.arange(new + 1) * old // new for new, old in ((height, self.height), (width, self.width)))
            # Row by row is several times quicker than `reduceat` down the first axis.
            bands = np.stack([rows[top:bottom].sum(0, np.uint32) for top, bottom in pairwise(ys)])
            areas = np.outer(np.diff(ys), np.diff(xs)).astype(np.uint32)[..., None]
            rows = ((np.add.reduceat(bands, xs[:-1], axis=1) + areas // 2) // areas).astype(np.uint8)
        return np.stack([rows[..., channel] for channel in self.channels], axis=-1)


def encode_png(image: Image) -> bytes:
    """pygame's own encoder may hold the GIL throughout, and zlib does not."""
    height, width, _ = image.shape
    rows = image.reshape(height, -1)
    # Filter 2 stores each row as its difference from the one above.
    filtered = np.hstack([np.full((height, 1), 2, np.uint8), np.diff(rows, axis=0, prepend=np.uint8(0))])
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"IDAT": zlib.compress(filtered.tobytes(), level=1),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks.items()
    )
