"""Splitting a line into words as a POSIX shell does, with no expansion.

`shlex` cannot do it here: completion needs each word's place, and must read a line whose quote is still open.
"""

import re
from typing import NamedTuple

from debugserver.protocol.errors import CommandError

_PIECE = re.compile(
    r"""(?P<bare>[^ \t\r\n'"\\]+)
      | \\(?P<escaped>.?)
      | '(?P<single>[^']*+)(?P<single_end>'?)
      | "(?P<double>(?:[^"\\]|\\.?)*+)(?P<double_end>"?)""",
    re.VERBOSE | re.DOTALL,
)
_SPACE = re.compile(r"[ \t\r\n]*")
_ESCAPE_IN_QUOTES = re.compile(r'\\(["\\$`])')


class Word(NamedTuple):
    text: str
    """With its quotes and escapes removed."""
    start: int
    end: int
    unfinished: str = ""
    """The quote or backslash that the line left open, if any."""


def scan(line: str) -> list[Word]:
    """The words of a line, up to a `#` that starts a word. Never fails."""
    words = []
    position = _skip_space(line, 0)
    while position < len(line) and line[position] != "#":
        words.append(_read_word(line, position))
        position = _skip_space(line, words[-1].end)
    return words


def split(line: str) -> list[str]:
    """The words of a whole line. None if it is blank or a comment."""
    words = scan(line)
    if words and (mark := words[-1].unfinished):
        fault = "ends with a backslash" if mark == "\\" else f"has a {mark} that is never closed"
        raise CommandError("parse_error", f"The line {fault}.")
    return [word.text for word in words]


def _skip_space(line: str, position: int) -> int:
    space = _SPACE.match(line, position)
    return space.end() if space else position


def _read_word(line: str, start: int) -> Word:
    pieces, end, unfinished = [], start, ""
    while piece := _PIECE.match(line, end):
        end = piece.end()
        double = _ESCAPE_IN_QUOTES.sub(r"\1", piece["double"] or "")
        pieces.append(piece["bare"] or piece["escaped"] or piece["single"] or double)
        if "" in (piece["escaped"], piece["single_end"], piece["double_end"]):
            unfinished = piece[0][0]
    return Word("".join(pieces), start, end, unfinished)
