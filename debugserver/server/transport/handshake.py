"""Who may connect, and the address that they connect to."""

import hmac
import ipaddress
import logging
import socket
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import parse_qs, quote

from websockets.http11 import Request

from debugserver.core.options import Options
from debugserver.protocol.limits import MAX_CONNECTIONS

logger = logging.getLogger("debugserver")


class Rejection(NamedTuple):
    status: HTTPStatus
    reason: str


def check_handshake(request: Request, token: str, connections: int) -> Rejection | None:
    # Browsers always send an Origin, and no other client needs to.
    if request.headers.get_all("Origin"):
        reason = (
            "A web page may not connect to a game, so a handshake with an Origin header is refused. "
            "Leave that header out: in websocket-client, pass suppress_origin=True."
        )
        return Rejection(HTTPStatus.FORBIDDEN, reason)
    if not any(hmac.compare_digest(offer, token.encode()) for offer in _offered_tokens(request)):
        return Rejection(HTTPStatus.UNAUTHORIZED, "The token is wrong or missing. Use the game's whole URL.")
    if connections >= MAX_CONNECTIONS:
        return Rejection(HTTPStatus.SERVICE_UNAVAILABLE, f"The game has {MAX_CONNECTIONS} clients already.")
    return None


def is_owner(request: Request, owner_token: str | None) -> bool:
    offers = parse_qs(request.path.partition("?")[2]).get("owner", [])[:1]
    return bool(owner_token) and any(hmac.compare_digest(ascii(each), ascii(owner_token)) for each in offers)


def bind(options: Options) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        listening = socket.create_server((options.host, options.port), family=family)
    except OSError as error:
        raise OSError(
            error.errno,
            f"The debug server cannot listen on port {options.port} of {options.host}: {error.strerror}. "
            "Choose another port, or leave it out to get a free one",
        ) from None
    if not ipaddress.ip_address(listening.getsockname()[0]).is_loopback:
        logger.warning(
            "The debug server listens on %s, which is not loopback. Other machines may reach it, and its "
            "traffic is not encrypted.",
            listening.getsockname()[0],
        )
    return listening


def url_of(listening: socket.socket, options: Options) -> str:
    address, port = listening.getsockname()[:2]
    # "Every interface" is not an address that one can connect to on every system.
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, options.host)
    return f"ws://{f'[{host}]' if ':' in host else host}:{port}/?token={quote(options.token, safe='')}"


def _offered_tokens(request: Request) -> list[bytes]:
    query = parse_qs(request.path.partition("?")[2])
    headers = (header.partition(" ") for header in request.headers.get_all("Authorization"))
    bearers = [value.strip() for scheme, _, value in headers if scheme.lower() == "bearer"]
    return [offer.encode(errors="surrogateescape") for offer in query.get("token", [])[:1] + bearers[:1]]
