"""The commands that one server offers: the built-in ones, and the game's own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from debugserver.core.declare import Command, Part
from debugserver.core.openrpc import OpenRpc, describe
from debugserver.protocol.catalog import BUILT_IN_PREFIX
from debugserver.protocol.errors import CommandError, did_you_mean, quoted

# The protocol's own, which a connection cannot do without.
_PROTOCOL = ("ping", "rpc.cancel", "rpc.discover", "unwatch", "watch", "watch.update")


class CommandRegistry(Part):
    """Finds a command by its name. A game's own wins, and `tecs.NAME` always finds the built-in one."""

    def __init__(self, built_in: Iterable[Command]) -> None:
        self._commands = {command.name: command for command in built_in}
        self._prefixed = {BUILT_IN_PREFIX + name: command for name, command in self._commands.items()}
        self._document: OpenRpc | None = None

    def add(self, command: Command) -> None:
        """Offer a game's command. A built-in one that gives way to it is listed under its prefixed name."""
        name = command.name
        other = self._commands.get(name)
        if name in _PROTOCOL or (other is not None and not other.is_built_in):
            raise ValueError(
                f"There is already a command named {name!r}. Give this one another name: @server.command(name=…)."
            )
        moved = [] if other is None else [replace(other, name=BUILT_IN_PREFIX + name)]
        # Replaced, not changed, because the server's thread may be reading it.
        self._commands = {**{each.name: each for each in (*self, *moved)}, name: command}

    def find(self, name: str) -> Command:
        command = self._commands.get(name) or self._prefixed.get(name)
        if command is None:
            hint = did_you_mean(name, self._commands) or " rpc.discover lists them all."
            raise CommandError("unknown_command", f"No command is named {quoted(name)}.{hint}")
        return command

    def __iter__(self) -> Iterator[Command]:
        return iter(self._commands.values())

    def document(self, title: str) -> OpenRpc:
        # Each `add` makes one more command, so their number tells whether the document is stale.
        if self._document is None or len(self._document.methods) != len(self._commands):
            self._document = describe(title, self)
        return self._document
