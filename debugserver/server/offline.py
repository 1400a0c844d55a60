"""The built-in commands, described with no game at hand: for help, MCP and the clients' type stub."""

from typing import Any

import msgspec

from debugserver.commands.builtin import built_in_commands
from debugserver.core.openrpc import describe


def built_in_document() -> dict[str, Any]:
    """What `rpc.discover` gives for a game that has no commands of its own."""
    document: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(describe("tecs", built_in_commands())))
    return document
