"""What steers a playback, and what it is told."""

import contextlib
from typing import Any, Literal, NamedTuple

from debugserver.core.options import Options
from debugserver.core.registry import CommandRegistry
from debugserver.recording.checksums.per_update import WorldPart
from tecs import World

Reason = Literal["code_changed", "unrecorded_input", "unknown"]


class Mismatch(NamedTuple):
    update: int
    frame: int
    agreed_update: int
    """The last update that is known to have been as recorded."""
    reason: Reason
    detail: str
    part: WorldPart | Literal["ending"]


class Doubt(NamedTuple):
    """The game's variables were found to differ, while its world did not."""

    agreed_update: int
    """The last update whose variables may be shown. A checksum notices late, so it may lie some way before."""
    message: str


class Driver:
    """What steers a playback. It is called on the game's stack, and the game stands still until it returns."""

    def follow(self, world: World, options: Options | None, catalog: CommandRegistry | None) -> None:
        """This world is followed from now on. `options` and `catalog` are those of the game's own server."""

    def entered(self) -> None:
        """An update has been entered, and its recorded commands are still to come."""

    def execute(self, name: str, params: Any) -> None:
        """Run a recorded command."""

    def acting(self, command: str) -> contextlib.AbstractContextManager[object]:
        """Surrounds a change to the world that this command made, and that is repeated without it."""
        return contextlib.nullcontext()

    def diverged(self, mismatch: Mismatch) -> None:
        """The game has left its recorded course. If this returns, it plays on where it can."""

    def ended(self, error: BaseException | None) -> None:
        """The program has ended, or the recording has. If this returns, so does the process, unless the file grew."""
