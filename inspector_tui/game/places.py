"""A *place* is a file and a line of the game's source. The source key opens the place under the cursor."""

import re

Place = tuple[str, int]

_IN_CAUSE = re.compile(r".* at (?P<file>.+?):(?P<line>\d{1,9})\b")


class Located:
    """A widget whose cursor may stand for a place."""

    def source(self) -> Place | None:
        raise NotImplementedError


def place_in(cause: str) -> Place | None:
    """The place in a cause such as `system menu at menu.py:12`."""
    found = _IN_CAUSE.match(cause)
    return (found["file"], int(found["line"])) if found else None
