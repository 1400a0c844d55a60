"""A command's result as plain text for people. A command with no report of its own gets the generic one."""

from typing import Any

from debugserver.protocol.catalog import BUILT_IN_PREFIX, Catalog
from debugserver.protocol.reports import debugger, past, status, timing, window, world
from debugserver.protocol.reports.generic import anything, joined

_REPORTS = {
    name: each for module in (world, status, debugger, timing, past, window) for name, each in module.REPORTS.items()
}


def built_in_name(method: str, catalog: Catalog) -> str:
    """Which built-in command a name reaches in this game, or "" for one of the game's own."""
    return method.removeprefix(BUILT_IN_PREFIX) if catalog.command(method).built_in else ""


def report(method: str, result: Any, width: int) -> str:
    """`method` is a `built_in_name`."""
    if result is None:
        return "done"
    if method not in _REPORTS:
        return "\n".join(anything(result, width))
    # As a comment, since it may follow a script.
    omitted = [f"# {count:,} more did not fit in the reply."] if (count := result.get("omitted")) else []
    return "\n".join(joined(_REPORTS[method](result, width), omitted))
