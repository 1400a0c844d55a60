"""Finding out whether the terminal has graphics, with the test in the part of the terminal."""

import os
import struct
import subprocess
import sys

import pytest

pty, fcntl, termios = map(pytest.importorskip, ("pty", "fcntl", "termios"))

FIND = [
    sys.executable,
    "-c",
    "from inspector_tui.kit import graphics; graphics._SECONDS_IF_QUICK = 1;"
    "found = graphics.find_graphics(); print(found and tuple(found.cell))",
]
ASK = b"\x1b[c"


def shown_on(term, answer, pixels=(800, 480)):
    """All that is written to a terminal which gives that answer about its attributes."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, *pixels))
    env = {name: value for name, value in os.environ.items() if name not in ("TMUX", "ZELLIJ")} | {"TERM": term}
    shown = b""
    with subprocess.Popen(FIND, stdin=theirs, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        while not shown.endswith(b"\n"):
            shown += os.read(ours, 1024)
            if shown.endswith(ASK):
                os.write(ours, answer)
    os.close(ours)
    return shown.strip()


def test_a_terminal_with_sixel_graphics_gets_real_pixels():
    assert shown_on("xterm", b"\x1b[?62;4;22c").endswith(b"(10, 20)")


@pytest.mark.parametrize("answer", [b"\x1b[?62;22c", b""])
def test_a_terminal_with_no_graphics_is_asked_one_standard_question(answer):
    assert shown_on("xterm", answer) == ASK + b"None"


def test_an_old_kitty_keeps_half_blocks():
    assert shown_on("xterm-kitty", b"\x1bP>|kitty(0.26.5)\x1b\\\x1b[?62;c") == b"\x1b[>q" + ASK + b"None"


def test_tmux_a_pipe_and_a_terminal_with_no_pixel_size_are_asked_nothing():
    assert shown_on("tmux-256color", b"\x1b[?1;2;4c") == b"None"
    assert shown_on("xterm", b"", pixels=(0, 0)) == b"None"
    assert subprocess.run(FIND, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout.strip() == b"None"
