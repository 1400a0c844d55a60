"""What a replay does differently for each released format of the file.

A recording can only be replayed under the rules that it was made by, and no migration can change those. So every
such difference is a field here, and a source that was added later says so with `since`.
"""

from typing import NamedTuple


class Format(NamedTuple):
    version: int
    hashes_in_classes: bool
    """Whether serial hashes were an attribute of each class of the game's, and so a member of each `Protocol`."""
    holds_slotted: bool
    """Whether a hashed object that allows no weak reference is kept alive until a sweep."""
    most_loans: int | None
    """If not None, the newest so many objects given to a queue are kept, tuples too, and the file ends no loan."""


FORMAT_2 = Format(2, hashes_in_classes=True, holds_slotted=True, most_loans=4096)
CURRENT = Format(3, hashes_in_classes=False, holds_slotted=False, most_loans=None)
FORMATS = {each.version: each for each in (FORMAT_2, CURRENT)}
