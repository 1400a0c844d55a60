"""Real pixels, on a terminal with Kitty or Sixel graphics.

textual-image asks the terminal questions as it is imported. A terminal with no graphics may print them, and a slow one
answers late, as if keys were typed. So it is imported only once the terminal is known to have graphics and to be quick.
"""

import io
import os
import re
import select
import struct
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from textual.geometry import Size

if TYPE_CHECKING:
    from textual_image.widget import AutoImage, SixelImage

_ASK_ATTRIBUTES = b"\x1b[c"
_ATTRIBUTES = re.compile(rb"\x1b\[\?([\d;]*)c")
_SIXEL = b"4"
_ASK_VERSION = b"\x1b[>q"
_KITTY_VERSION = re.compile(rb"kitty\((\d+)\.(\d+)")
_OLDEST_KITTY = (0, 28)  # An older one claims to have graphics, and shows textual-image's as empty boxes.
_SECONDS_TO_ANSWER = 1.0
_SECONDS_IF_QUICK = 0.08  # textual-image waits for 0.1.


class Graphics(NamedTuple):
    cell: Size
    """The pixels of one character."""
    widget: Callable[[], "AutoImage | SixelImage"]


def find_graphics() -> Graphics | None:
    """Call it before the app starts, since the app takes whatever the terminal answers."""
    term = os.environ.get("TERM", "")
    # tmux claims Sixel graphics even if the terminal around it has none.
    if term.startswith(("tmux", "screen", "dumb")) or os.environ.keys() & {"TMUX", "ZELLIJ", "NO_COLOR"}:
        return None
    if not (os.isatty(0) and os.isatty(1)) or not (cell := _cell_size()):
        return None
    if not _has_graphics(term):
        return None
    from textual_image import renderable, widget

    return Graphics(cell, widget.Image) if renderable.Image in (renderable.SixelImage, renderable.TGPImage) else None


def show_png(widget: "AutoImage | SixelImage", png: bytes) -> None:
    from PIL import Image

    widget.image = Image.open(io.BytesIO(png)).convert("RGB")


def _has_graphics(term: str) -> bool:
    if term == "xterm-kitty":
        version = _KITTY_VERSION.search(_quick_answer(_ASK_VERSION))
        return version is not None and (int(version[1]), int(version[2])) >= _OLDEST_KITTY
    attributes = _ATTRIBUTES.search(_quick_answer())
    return attributes is not None and (term == "xterm-ghostty" or _SIXEL in attributes[1].split(b";"))


def _cell_size() -> Size | None:
    if sys.platform == "win32":
        return None
    import fcntl
    import termios

    rows, columns, width, height = struct.unpack("4H", fcntl.ioctl(1, termios.TIOCGWINSZ, bytes(8)))
    return Size(width // columns, height // rows) if 0 < columns <= width and 0 < rows <= height else None


def _quick_answer(question: bytes = b"") -> bytes:
    """The terminal's answer and then its attributes, which every terminal gives. Nothing, if it is slow."""
    if sys.platform == "win32":
        return b""
    import termios
    import tty

    usual, heard, start = termios.tcgetattr(0), b"", time.monotonic()
    try:
        tty.setcbreak(0, termios.TCSANOW)
        os.write(1, question + _ASK_ATTRIBUTES)
        while not _ATTRIBUTES.search(heard):
            left = start + _SECONDS_TO_ANSWER - time.monotonic()
            if left <= 0 or not select.select([0], [], [], left)[0]:
                return b""
            heard += os.read(0, 256)
    finally:
        termios.tcsetattr(0, termios.TCSANOW, usual)
    return heard if time.monotonic() - start < _SECONDS_IF_QUICK else b""
