"""Listing the edits that clients have made, taking them back, and keeping them."""

from typing import Annotated

from msgspec import Meta, Struct

from debugserver.core.declare import Read, command
from debugserver.inspection.values.fitting import Omitted, fitting
from debugserver.live.edits.script import script, standing
from debugserver.live.edits.undo_stack import Edit, UndoStack
from tecs.introspect import View

Skip = Annotated[int, Meta(ge=0, description="How many of the newest edits to leave as they are, for good.")]


class Edits(Struct, omit_defaults=True):
    """`omitted` counts the older ones that are not listed."""

    edits: list[Edit]
    omitted: Omitted = 0


class Script(Struct, omit_defaults=True):
    """`omitted` counts the oldest lines, if there were too many to keep or to send."""

    script: str
    omitted: Omitted = 0


@command("read")
def edits(journal: UndoStack) -> Edits:
    """Each `set`, `resource.set`, `add`, `remove`, `spawn`, `despawn` and `reparent` so far, oldest first."""
    listed = journal.listed()
    kept = fitting(listed, newest=True)
    return Edits(kept, journal.dropped + len(listed) - len(kept))


@command("write")
def undo(journal: UndoStack, skip: Skip = 0) -> Edit:
    """Take back the newest edit that stands. The objects that were there come back, and so do ids."""
    return journal.undo(skip)


@command("write")
def redo(journal: UndoStack) -> Edit:
    """Make the edit that was last undone again. A new edit ends that chance."""
    return journal.redo()


@command("read", "edits.export")
def export(journal: UndoStack) -> Read[Script]:
    """The edits that stand, one line for each path, as a script for `tecs-debug run` on the next start."""
    made, forgotten = journal.lines(), journal.forgotten

    def write(view: View) -> Script:
        lines = [f"{line}\n" for line in script(standing(made))]
        kept = fitting(lines, newest=True)
        return Script("".join(kept), forgotten + len(lines) - len(kept))

    return Read(write)
