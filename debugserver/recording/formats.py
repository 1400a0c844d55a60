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
    has_sampled_checksums: bool
    """Whether they are those of `recording/format2`."""
    keeps_pygame_open: bool
    """Whether `quit` does nothing in a replay."""
    lends_more: bool
    """Whether a sound that is played, an event's dict and the arguments of a thread are loans too."""
    has_side_files: bool
    """Whether a database's log and journal are recorded with it."""
    has_variables: bool
    """Whether checksums cover the game's variables, and a game with no ECS has frames."""
    asset_bytes: int
    """How much of an asset is hashed."""
    most_loans: int | None
    """If not None, the newest so many objects given to a queue are kept, tuples too, and the file ends no loan."""


FORMAT_2 = Format(
    2,
    hashes_in_classes=True,
    holds_slotted=True,
    has_sampled_checksums=True,
    keeps_pygame_open=True,
    lends_more=False,
    has_side_files=False,
    has_variables=False,
    asset_bytes=2**18,
    most_loans=4096,
)
CURRENT = Format(
    3,
    hashes_in_classes=False,
    holds_slotted=False,
    has_sampled_checksums=False,
    keeps_pygame_open=False,
    lends_more=True,
    has_side_files=True,
    has_variables=True,
    asset_bytes=2**24,
    most_loans=None,
)
FORMATS = {each.version: each for each in (FORMAT_2, CURRENT)}
