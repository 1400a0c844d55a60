"""The list of built-in commands. A new family adds its module here, and its parts to `server/service.py`."""

from importlib import import_module

from debugserver.core.declare import Command, declared_in

# In the order that help and the manual list them.
FAMILIES: list[str] = [
    "status",
    "states",
    "entities",
    "editing",
    "components",
    "resources",
    "variables",
    "undoing",
    "systems",
    "hitches",
    "plotting",
    "logs",
    "map",
    "watching",
    "running",
    "breakpoints",
    "traces",
    "checkpoints",
    "queries",
    "lines",
    "replaying",
    "snapshots",
    "window",
    "reloading",
    "evaluation",
]
_MODULES = [import_module(f"debugserver.commands.{family}") for family in FAMILIES]


def built_in_commands() -> list[Command]:
    return [command for module in _MODULES for command in declared_in(module)]
