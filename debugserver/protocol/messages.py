"""JSON-RPC 2.0 messages, to and from text.

A *message* is one WebSocket frame: a request, or a *batch* (a list) of them. A request with no `id` is a
*notification*, and gets no reply.
"""

import re
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET, UnsetType

from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_BATCH, MAX_NESTING

WATCH_UPDATE = "watch.update"
PROGRESS = "rpc.progress"

RequestId = int | float | str | None
Params = dict[str, Any] | list[Any]

_FLOATS = ("nan", "inf", "-inf")
_INTEGER = re.compile(r"-?[0-9]{1,4000}")
_ID_VALUE = re.compile(rb'\s*:\s*("(?:[^"\\]|\\.)*+"|-?[0-9][0-9.eE+-]*)')
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[]{}")
_ALL_SQUARE = bytes.maketrans(b"{}", b"[]")


class Request(NamedTuple):
    id: RequestId | UnsetType
    method: str
    params: Params


class Malformed(NamedTuple):
    """Something in a request's place that is not one. It is always answered."""

    id: RequestId
    error: CommandError


def decode_message(text: bytes) -> Request | Malformed | list[Request | Malformed]:
    """Read what a client sent. Tagged numbers in params become plain ones."""
    try:
        if _nests_too_deep(text):
            error = CommandError("limit", f"A request may nest at most {MAX_NESTING} levels deep.")
            return Malformed(_id_of_deep_request(text), error)
        document = msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        return Malformed(None, CommandError("parse_error", f"The request is not valid JSON: {error}."))
    tagged = b'"$' in text or b"\\u0024" in text
    if not isinstance(document, list):
        return _request(document, tagged)
    if not document:
        return Malformed(None, CommandError("invalid_request", "A batch needs at least one request."))
    if len(document) > MAX_BATCH:
        message = f"A batch holds at most {MAX_BATCH} requests, and this one has {len(document):,}."
        return Malformed(None, CommandError("limit", message))
    return [_request(item, tagged) for item in document]


def reply(id: RequestId, outcome: object) -> dict[str, Any]:
    """The reply that carries a result, or a `CommandError`."""
    return {"jsonrpc": "2.0", "id": id, **outcome_fields(outcome)}


def outcome_fields(outcome: object) -> dict[str, Any]:
    return {"error": outcome.to_wire()} if isinstance(outcome, CommandError) else {"result": outcome}


def watch_update(watch: int, frame: int, encoded_fields: bytes) -> bytes:
    """The notification around encoded `outcome_fields`, which were encoded to see whether they changed."""
    params = b'{"watch":%d,"frame":%d,%b' % (watch, frame, encoded_fields[1:])
    return encode({"jsonrpc": "2.0", "method": WATCH_UPDATE, "params": msgspec.Raw(params)})


def progress_update(id: RequestId, done: float, total: float, text: str) -> bytes:
    return encode(
        {"jsonrpc": "2.0", "method": PROGRESS, "params": {"id": id, "done": done, "total": total, "text": text}}
    )


def encode(message: object) -> bytes:
    try:
        return msgspec.json.encode(message)
    except UnicodeEncodeError:
        # Python's strings can hold lone surrogates, as undecodable file names do. UTF-8 cannot.
        return msgspec.json.encode(_escape_surrogates(msgspec.to_builtins(message)))


def _request(item: object, tagged: bool) -> Request | Malformed:
    if not isinstance(item, dict):
        return _invalid(None, "A request must be a JSON object.")
    id, method, params = item.get("id", UNSET), item.get("method"), item.get("params", [])
    if id is not UNSET and not _is_id(id):
        return _invalid(None, "A request's id must be a string, a number or null.")
    if item.get("jsonrpc") != "2.0":
        return _invalid(id, 'A request needs "jsonrpc": "2.0".')
    if not isinstance(method, str):
        return _invalid(id, "A request needs a method, as a string.")
    if not isinstance(params, list | dict):
        return _invalid(id, "A request's params must be an object or an array.")
    return Request(id, method, _untag_items(params) if tagged else params)


def _is_id(value: object) -> bool:
    return value is None or type(value) in (int, float, str)


def _invalid(id: RequestId | UnsetType, message: str) -> Malformed:
    return Malformed(None if id is UNSET else id, CommandError("invalid_request", message))


def _split_at_strings(text: bytes) -> list[bytes]:
    """Pieces that lie outside and inside strings by turns. Escapes are blanked, so lengths stay."""
    return text.replace(b"\\\\", b"__").replace(b'\\"', b"__").split(b'"')


def _nests_too_deep(text: bytes) -> bool:
    # Checked before decoding: the decoder recurses, and can crash a game that raised its recursion limit.
    if text.count(b"[") + text.count(b"{") <= MAX_NESTING:
        return False
    brackets = b"".join(_split_at_strings(text)[::2]).translate(_ALL_SQUARE, _NOT_BRACKETS)
    if b"[" * (MAX_NESTING + 1) in brackets:
        return True
    depth = 0
    while b"[]" in brackets and depth <= MAX_NESTING:
        brackets = brackets.replace(b"[]", b"")  # Peels off the innermost level.
        depth += 1
    return depth + brackets.count(b"[") > MAX_NESTING


def _id_of_deep_request(text: bytes) -> RequestId:
    """Find the id without decoding, so that the refusal reaches the call that waits for it."""
    depth = position = 0
    for index, piece in enumerate(_split_at_strings(text)):
        position += len(piece) + 1
        if index % 2 == 0:
            squared = piece.translate(_ALL_SQUARE)
            depth += squared.count(b"[") - squared.count(b"]")
        elif depth == 1 and piece == b"id" and (found := _ID_VALUE.match(text, position)):
            id: RequestId = msgspec.json.decode(found[1])
            return id
    return None


def _untag_items(container: Params) -> Params:
    if isinstance(container, list):
        return [_untag(item) for item in container]
    return {key: _untag(item) for key, item in container.items()}


def _untag(value: object) -> object:
    if isinstance(value, dict) and len(value) == 1:
        if value.get("$float") in _FLOATS:
            return float(value["$float"])
        if isinstance(digits := value.get("$int"), str) and _INTEGER.fullmatch(digits):
            return int(digits)
    return _untag_items(value) if isinstance(value, list | dict) else value


def _escape_surrogates(value: object) -> object:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, list | tuple):
        return [_escape_surrogates(item) for item in value]
    if isinstance(value, dict):
        return {_escape_surrogates(key): _escape_surrogates(item) for key, item in value.items()}
    return value
