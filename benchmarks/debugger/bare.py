"""A client of bare websockets, so that the server and an echo server are timed through the same code."""

import json
from typing import Any

from websockets.sync.client import ClientConnection, connect


def dial(url: str, **options: Any) -> Any:
    return connect(url, proxy=None, compression=None, max_size=None, ping_interval=None, **options)


def request(method: str, **params: Any) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def ask(socket: ClientConnection, message: object) -> Any:
    socket.send(json.dumps(message))
    return json.loads(socket.recv())
