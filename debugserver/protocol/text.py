"""Making a game's text safe to show. Names, values, logs and errors are data, never terminal commands."""

import re

# Control characters, line separators, the marks that reorder a line, and surrogates, which no encoding takes.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""The text on one line, with whatever a terminal would act on spelt out: ESC becomes `\x1b`."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    """Like `printable`, but line breaks stay, as a traceback needs."""
    return "\n".join(map(printable, re.split(r"\r?\n", text)))
