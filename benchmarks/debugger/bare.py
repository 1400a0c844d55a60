"""A client of bare websockets, so that the server and an echo server are timed through the same code."""

import json
import socket
from typing import Any

from websockets.client import ClientProtocol
from websockets.sync.client import ClientConnection, connect
from websockets.uri import parse_uri


def dial(url: str) -> Any:
    return connect(url, proxy=None, compression=None, max_size=None, ping_interval=None)


def plain_socket(url: str) -> socket.socket:
    """A TCP socket that has been through the WebSocket handshake."""
    uri = parse_uri(url)
    protocol = ClientProtocol(uri)
    protocol.send_request(protocol.connect())
    plain = socket.create_connection((uri.host, uri.port))
    plain.sendall(b"".join(protocol.data_to_send()))
    assert plain.recv(4096).startswith(b"HTTP/1.1 101")
    return plain


def request(method: str, /, **params: Any) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def ask(client: ClientConnection, message: object) -> Any:
    client.send(json.dumps(message))
    return json.loads(client.recv())
