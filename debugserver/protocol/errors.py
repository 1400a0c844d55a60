"""Failures, as both ends see them.

A *code* is JSON-RPC's number for a failure. A *kind* is the word that scripts branch on, such as
`unknown_state`; it travels as `data.kind`.
"""

import difflib
import re
import traceback
from collections.abc import Iterable, Mapping
from typing import Any, Self

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
COMMAND_ERROR = -32000

_CODES = {
    "parse_error": PARSE_ERROR,
    "invalid_request": INVALID_REQUEST,
    "unknown_command": METHOD_NOT_FOUND,
    "invalid_params": INVALID_PARAMS,
}
_LONGEST_QUOTE = 100
_LONGEST_TEXT = 20_000


class NoGameError(ConnectionError):
    """No game could be reached, or the connection to it was lost."""


_OUR_LOOP = re.compile(
    r"/tecs/(loop\.py|world\.py:(update|step)$)|/debugserver/(server/dispatch/|live/adapters/|core/declare\.py"
    r"|commands/running\.py|recording/(record_actions|patching/worlds)\.py)"
)


class CommandError(Exception):
    """A command was refused or failed. A game's own command may raise it to refuse."""

    def __init__(self, kind: str, message: str, /, **data: Any) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message
        self.code = _CODES.get(kind, COMMAND_ERROR)
        self.data = {**data, "kind": kind}

    def __str__(self) -> str:
        return self.message

    def to_wire(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message, "data": self.data}

    @classmethod
    def from_wire(cls, wire: Mapping[str, Any]) -> Self:
        data = wire.get("data") or {}
        error = cls(data.get("kind", "error"), wire["message"], **data)
        error.code = wire["code"]
        return error


def invalid_param(param: str, message: str) -> CommandError:
    """The -32602 error. The message should name the param too."""
    return CommandError("invalid_params", message, param=param)


def failure(kind: str, context: str, error: BaseException) -> CommandError:
    """Report an exception from the game's code as "context: ValueError: …", with its traceback."""
    trace = without_our_loop(traceback.TracebackException.from_exception(error))
    summary = "".join(trace.format_exception_only()).strip()
    return CommandError(kind, f"{context}: {_shorten(summary)}", traceback=_shorten("".join(trace.format())))


def without_our_loop(trace: traceback.TracebackException) -> traceback.TracebackException:
    """Leave out the calls by which a frame or a command comes to the game's code."""
    kept = [each for each in trace.stack if not _OUR_LOOP.search(f"{each.filename}:{each.name}".replace("\\", "/"))]
    trace.stack[:] = kept or trace.stack
    return trace


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append, with its leading space, that offers the nearest name; or nothing."""
    by_folded = {option.casefold(): option for option in known}
    nearest = difflib.get_close_matches(name[:_LONGEST_QUOTE].casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def quoted(text: str) -> str:
    """A client's word as a message shows it: in quotes, and never a megabyte long."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")


def _shorten(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n…\n{text[-half:]}"
