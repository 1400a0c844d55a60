"""`--output FILE`: the results that are files, written on this side of the connection."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any

from debugserver.cli.options import UsageError
from debugserver.protocol.catalog import BUILT_IN_PREFIX

# The field that holds the file, and how to get its bytes.
_FILES: dict[str, tuple[str, Callable[[str], bytes]]] = {
    "screenshot": ("png", base64.b64decode),
    "edits.export": ("script", str.encode),
}
_WHAT_IT_SAVES = "--output saves the PNG of `screenshot`, or the script of `edits.export`."


def check(method: str, name: str) -> None:
    """`name` is the method's `built_in_name`."""
    if method in _FILES and not name:
        own = f"This game has a {method} command of its own"
        raise UsageError(f"{own}. --output is for the built-in one, which is {BUILT_IN_PREFIX}{method} here.")
    if name not in _FILES:
        raise UsageError(_WHAT_IT_SAVES)


def write(name: str, result: dict[str, Any], path: str) -> dict[str, Any]:
    """Give the result with `file` in place of what was written there."""
    field, to_bytes = _FILES[name]
    if field not in result:
        raise UsageError(_WHAT_IT_SAVES)
    try:
        Path(path).write_bytes(to_bytes(result[field]))
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    return {"file": path, **{key: value for key, value in result.items() if key != field}}
