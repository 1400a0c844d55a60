"""A debug server for tecs worlds, and its clients."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from debugserver import testing
    from debugserver.cli.play import blackbox
    from debugserver.client import connect, connect_sync
    from debugserver.protocol.errors import CommandError, NoGameError
    from debugserver.recording.inputs.tape import outside
    from debugserver.server.debug_server import DebugServer

__all__ = ["CommandError", "DebugServer", "NoGameError", "blackbox", "connect", "connect_sync", "outside", "testing"]

# Each loads on first use, so that a client starts without NumPy, and a game without the client.
_HOMES = {
    "CommandError": "debugserver.protocol.errors",
    "DebugServer": "debugserver.server.debug_server",
    "NoGameError": "debugserver.protocol.errors",
    "blackbox": "debugserver.cli.play",
    "outside": "debugserver.recording.inputs.tape",
    "connect": "debugserver.client",
    "connect_sync": "debugserver.client",
}

if not TYPE_CHECKING:  # A type checker would take this to mean that any name is valid.

    def __getattr__(name: str) -> Any:
        if name == "testing":
            return import_module("debugserver.testing")
        if name in _HOMES:
            return getattr(import_module(_HOMES[name]), name)
        raise AttributeError(f"module 'debugserver' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
