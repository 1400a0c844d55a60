"""The `reload` command: edited code, put into the running game."""

from msgspec import Struct

from debugserver.core import source_files
from debugserver.core.declare import command
from debugserver.live.reload.plan import Refusal
from debugserver.live.reload.swap import check_unread, swap


class Reloaded(Struct):
    """A reload that is refused fails, and its error's data has these fields."""

    changed: list[str]
    refused: list[Refusal]


@command("write")
def reload() -> Reloaded:
    """Put the edits that you have saved into the running game, and keep its state.

    Functions, methods, constants and imports can change. Anything else is refused with its line, as
    `needs_restart` or `bad_source`, and then nothing has changed.
    """
    check_unread()
    return Reloaded(swap(source_files.edited()), [])
