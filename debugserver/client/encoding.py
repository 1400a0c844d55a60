"""Turning a call's Python arguments into a request in strict JSON."""

import math
from collections.abc import Mapping

import msgspec

from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_NESTING, MAX_REQUEST_BYTES
from debugserver.protocol.messages import Params, encode


def encode_request(id: int, method: str, params: Params) -> bytes:
    request = encode({"jsonrpc": "2.0", "id": id, "method": method, "params": _plain(params, depth=1)})
    # The server would close the connection, and with it every other call and watch.
    if len(request) > MAX_REQUEST_BYTES:
        message = f"A request holds at most {MAX_REQUEST_BYTES:,} bytes, and this one has {len(request):,}."
        raise CommandError("limit", message)
    return request


def _plain(value: object, depth: int) -> object:
    if depth > MAX_NESTING:
        raise CommandError("limit", f"A request may nest at most {MAX_NESTING} levels deep.")
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays, without importing NumPy.
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if isinstance(value, int) and abs(value) > 2**53:
        return {"$int": str(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, Mapping):
        return {key: _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    return _plain(msgspec.to_builtins(value), depth)
