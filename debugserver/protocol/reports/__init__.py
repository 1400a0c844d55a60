"""A command's result as plain text for people. A command with no report of its own gets the generic one."""

from typing import Any

from debugserver.protocol.catalog import BUILT_IN_PREFIX, Catalog
from debugserver.protocol.reports import debugger, world
from debugserver.protocol.reports.generic import anything

_REPORTS = {**world.REPORTS, **debugger.REPORTS}


def built_in_name(method: str, catalog: Catalog) -> str:
    """Which built-in command a name reaches in this game, or "" for one of the game's own."""
    return method.removeprefix(BUILT_IN_PREFIX) if catalog.command(method).built_in else ""


def report(method: str, result: Any, width: int) -> str:
    """`method` is a `built_in_name`."""
    return "done" if result is None else "\n".join(_REPORTS.get(method, anything)(result, width))
