"""What the rest of the debugger tells the black box. With no black box, none of it does anything."""

import contextlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from debugserver.core.declare import Command
from debugserver.core.options import Options
from debugserver.core.registry import CommandRegistry
from tecs import World

_NOTHING = contextlib.nullcontext()


class Hooks:
    replaying = False
    path: Path | None = None
    """The file that is being recorded."""
    update = -1
    """The number of the update that was entered last."""

    def server_starting(self, world: World, options: Options, catalog: CommandRegistry) -> Options | None:
        """A `DebugServer` is about to start, with the options that this gives. In a replay it must not: None."""
        return options

    def poll(self, serve: Callable[[], bool]) -> bool:
        """`DebugServer.poll` does all of its work through this."""
        return serve()

    def command(self, command: Command, params: Any) -> AbstractContextManager[None]:
        """Surrounds each turn of a command on the game's thread, with the barrier after it."""
        return _NOTHING

    def error_caught(self) -> None:
        """A breakpoint is about to keep an exception from the game."""

    def stopped(self, stop: object) -> None:
        """A breakpoint has frozen the world."""

    def changed_assets(self) -> list[str]:
        """In a replay, the pictures, fonts and sounds loaded so far that are not as they were recorded."""
        return []

    def flush(self) -> Path | None:
        """Write out all that has been recorded, and give the file. None if nothing is being recorded."""
        return None


box = Hooks()
"""The process's black box. It is replaced, so read it as `hooks.box`."""
