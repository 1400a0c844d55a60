"""The commands that one server offers: the built-in ones, and the game's own."""

from collections.abc import Iterable, Iterator

from debugserver.commands.declare import Command, Part
from debugserver.protocol.errors import CommandError, did_you_mean, quoted
from debugserver.protocol.messages import WATCH_UPDATE
from debugserver.server.openrpc import OpenRpc, describe


class Catalog(Part):
    def __init__(self, commands: Iterable[Command]) -> None:
        self._commands = {command.name: command for command in commands}
        self._document: OpenRpc | None = None

    def add(self, command: Command) -> None:
        if command.name in self._commands or command.name == WATCH_UPDATE:
            raise ValueError(
                f"There is already a command named {command.name!r}. "
                "Give this one another name: @server.command(name=…)."
            )
        # Replaced, not changed, because the server's thread may be reading it.
        self._commands = {**self._commands, command.name: command}

    def find(self, name: str) -> Command:
        if name not in self._commands:
            hint = did_you_mean(name, self._commands) or " rpc.discover lists them all."
            raise CommandError("unknown_command", f"No command is named {quoted(name)}.{hint}")
        return self._commands[name]

    def __iter__(self) -> Iterator[Command]:
        return iter(self._commands.values())

    def document(self, title: str) -> OpenRpc:
        # Commands are only ever added, so their number tells whether the document is stale.
        if self._document is None or len(self._document.methods) != len(self._commands):
            self._document = describe(title, self)
        return self._document
