"""A command's result as plain text for people. A command with no report of its own gets the generic one."""

from typing import Any

from debugserver.protocol.reports import debugger, world
from debugserver.protocol.reports.generic import anything

_REPORTS = {**world.REPORTS, **debugger.REPORTS}


def report(method: str, result: Any, width: int) -> str:
    return "done" if result is None else "\n".join(_REPORTS.get(method, anything)(result, width))
