"""What the rest of the debugger tells the black box. With no black box, none of it does anything."""

import contextlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from debugserver.core.catalog import Catalog
from debugserver.core.declare import Command
from debugserver.core.options import Options
from tecs import World

_NOTHING = contextlib.nullcontext()


class Hooks:
    replaying = False

    def server_starting(self, world: World, options: Options, catalog: Catalog) -> bool:
        """A `DebugServer` is about to start. False means that it must not, as in a replay."""
        return True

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

    def flush(self) -> Path | None:
        """Write out all that has been recorded, and give the file. None if nothing is being recorded."""
        return None

    @property
    def update(self) -> int:
        """The number of the update that was entered last, or -1."""
        return -1


box = Hooks()
"""The process's black box. It is replaced, so read it as `hooks.box`."""
