"""Gives a replayed game's SQLite scratch files, for `connect` and for the two statements that name a file."""

import functools
import os
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any
from urllib.parse import unquote, urlsplit

from debugserver.recording.patching.wrapping import when_imported
from debugserver.recording.sandbox.overlay import Overlay, guard

_FUNCTION = "tecs_scratch"
_GAP = r"(?:\s|--[^\n]*\n|/\*.*?\*/)"
_TEXT = r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/"""
_NAMING = re.compile(
    rf"""(?:(?<![^;]){_GAP}*(?:(?P<attach>attach\b{_GAP}*(?:database\b)?)|vacuum\b[^;']*?\binto\b))
    (?!\s*{_FUNCTION})(?P<file>(?:{_TEXT}|[^;'"])+?)(?=(?(attach)\bas\b|(?:;|\Z))) | {_TEXT}""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_MAY_NAME = re.compile("attach|vacuum", re.IGNORECASE)


def is_in_memory(database: Any) -> bool:
    name = os.fsdecode(database)
    return name in ("", ":memory:") or (name.startswith("file:") and (":memory:" in name or "mode=memory" in name))


def path_of(name: str) -> str:
    """A database's path, from a name that may be a URI."""
    return (
        unquote(urlsplit(name).path).removeprefix("/" if os.name == "nt" else "")
        if name.startswith("file:") and not is_in_memory(name)
        else name
    )


def is_open(path: str) -> bool:
    """Whether the replayed game has a database open with a log, which must not be replaced beneath it."""
    return _overlay is not None and _overlay.has_made(path, "-shm")


_overlay: Overlay | None = None


def install(overlay: Overlay, refuse: Callable[[str], None]) -> None:
    global _overlay
    _overlay = overlay

    def scratch(database: Any, is_uri: bool = True, keep: bool = True) -> Any:
        if is_in_memory(database):
            return database
        name = os.fsdecode(database)
        return overlay.to_write(path_of(name) if is_uri else name, keep)

    def patch(sqlite: ModuleType) -> None:
        def authorize(action: int, file: str | None, *_: object) -> int:
            """It catches a statement that `_rewritten` did not understand."""
            if action == sqlite.SQLITE_ATTACH and file and not is_in_memory(file) and overlay.is_outside(file):
                refuse(file)
            return int(sqlite.SQLITE_OK)

        def connect(inner: Callable[..., Any], database: Any, *args: Any, **kwargs: Any) -> Any:
            connection = inner(scratch(database, bool(kwargs.get("uri"))), *args, **kwargs)
            connection.create_function(_FUNCTION, 2, lambda name, keep: scratch(name, keep=keep))
            connection.set_authorizer(authorize)
            return connection

        for module in (sqlite, sqlite.dbapi2):
            guard("connect", connect, module)
        for owner in (sqlite.Connection, sqlite.Cursor):
            guard("execute executescript", _execute, owner)

    when_imported("sqlite3", patch)


def _execute(inner: Callable[..., Any], owner: object, sql: Any, /, *args: Any) -> Any:
    return inner(owner, _rewritten(sql) if isinstance(sql, str) and _MAY_NAME.search(sql) else sql, *args)


@functools.lru_cache(100)
def _rewritten(sql: str) -> str:
    """The name may be any expression, so SQLite is left to work it out, and to pass it through a function of ours."""

    def wrap_name(match: re.Match[str]) -> str:
        if match["file"] is None:
            return match[0]
        return (
            f"{sql[match.start() : match.start('file')]} {_FUNCTION}({match['file']}\n, {int(bool(match['attach']))}) "
        )

    return _NAMING.sub(wrap_name, sql)
