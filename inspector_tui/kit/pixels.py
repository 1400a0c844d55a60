"""A picture in half blocks: each character is two pixels, one above the other."""

from functools import lru_cache
from itertools import groupby

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

_SHADES = " ░▒▓█"
# Nobody sees the last three bits, and without them neighbours share a style.
_COARSE = bytes(level & 0xF8 | level >> 5 for level in range(256))


def pixel_rows(rgb: bytes, width: int) -> list[tuple[bytes, bytes]]:
    """For each line of characters, its upper and its lower row of pixels."""
    coarse = rgb.translate(_COARSE)
    rows = [coarse[start : start + width * 3] for start in range(0, len(coarse), width * 3)]
    return list(zip(rows[::2], [*rows[1::2], rows[-1]], strict=False))


def half_blocks(upper: bytes, lower: bytes) -> Strip:
    pairs = (upper[at : at + 3] + lower[at : at + 3] for at in range(0, len(upper), 3))
    return Strip([Segment("▀" * len(list(run)), _style(pair)) for pair, run in groupby(pairs)], len(upper) // 3)


def shades(upper: bytes, lower: bytes) -> Strip:
    """For a terminal with no colours."""
    levels = (max(upper[at : at + 3] + lower[at : at + 3]) for at in range(0, len(upper), 3))
    return Strip([Segment("".join(_SHADES[level * len(_SHADES) // 256] for level in levels), Style())])


@lru_cache(8_192)
def _style(pair: bytes) -> Style:
    return Style.from_color(Color.from_rgb(*pair[:3]), Color.from_rgb(*pair[3:]))
