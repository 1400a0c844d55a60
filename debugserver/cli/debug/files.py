"""`--output FILE`: the results that are files, written on this side of the connection."""

import base64
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from debugserver.cli.debug.options import UsageError
from debugserver.protocol.catalog import BUILT_IN_PREFIX


class _Kind(NamedTuple):
    field: str
    """That of the result which holds the file."""
    to_bytes: Callable[[Any], bytes]
    name: str
    is_one: Callable[[Path], bool]


def _is_png(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8) == b"\x89PNG\r\n\x1a\n"


def _is_export(path: Path) -> bool:
    """Whether each line is a comment, or a command that an export has. A save also ends in `.tecs`."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        words = [line.split()[0] for line in file if line.strip()]
    return all(word.startswith("#") or _EDIT.fullmatch(word) for word in words)


def _lcov(files: list[dict[str, Any]]) -> bytes:
    lines = []
    for each in files:
        counts = sorted([(line, 1) for line in each["executed"]] + [(line, 0) for line in each["missing"]])
        lines += [f"SF:{each['file']}", *(f"DA:{line},{count}" for line, count in counts)]
        lines += [f"LF:{len(counts)}", f"LH:{len(each['executed'])}", "end_of_record"]
    return "".join(f"{line}\n" for line in lines).encode()


def _is_lcov(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(3) in ("SF:", "TN:")


_EDIT = re.compile(r"(tecs\.)?(add|despawn|remove|set|spawn|(resource|state|system)\.\w+)")
_FILES = {
    "screenshot": _Kind("png", base64.b64decode, "a PNG", _is_png),
    "edits.export": _Kind("script", str.encode, "a script of edits", _is_export),
    "coverage": _Kind("files", _lcov, "an LCOV file", _is_lcov),
}
_WHAT_IT_SAVES = "--output saves the PNG of `screenshot`, the script of `edits.export`, or `coverage` as LCOV."


def check(method: str, name: str) -> None:
    """`name` is the method's `built_in_name`."""
    if method in _FILES and not name:
        own = f"This game has a {method} command of its own"
        raise UsageError(f"{own}. --output is for the built-in one, which is {BUILT_IN_PREFIX}{method} here.")
    if name not in _FILES:
        raise UsageError(_WHAT_IT_SAVES)


def write(name: str, result: dict[str, Any], path: str) -> dict[str, Any]:
    """Give the result with `file` in place of what was written there."""
    field, to_bytes, kind, is_one = _FILES[name]
    if field not in result:
        raise UsageError(_WHAT_IT_SAVES)
    try:
        if Path(path).is_file() and Path(path).stat().st_size and not is_one(Path(path)):
            raise UsageError(f"{path} is not {kind}, and --output would overwrite it.")
        Path(path).write_bytes(to_bytes(result[field]))
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    return {"file": path, **{key: value for key, value in result.items() if key != field}}
