"""Finding a game and opening a socket to it.

A *target* is a URL, the name or pid of a game on this machine, or `None` for the only game there is.
"""

import asyncio
import ipaddress
import logging
import os
import re
import time
from http import HTTPStatus

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.uri import parse_uri

from debugserver.protocol.discovery import RunningGame, running_games, runtime_directory
from debugserver.protocol.errors import NoGameError, did_you_mean, quoted
from debugserver.protocol.limits import MAX_CONNECTIONS, MAX_REPLY_BYTES

RETRY_SECONDS = 0.05

_URL = re.compile(r"\w+://")
# Outside the logging tree, because at DEBUG websockets logs the request line, token and all.
_LOGGER = logging.Logger(__name__, logging.CRITICAL)


async def dial(target: str | None, wait: float, timeout: float | None) -> tuple[ClientConnection, str]:
    """An open socket and its URL. Keeps trying for `wait` seconds, unless waiting cannot help."""
    target = target or os.environ.get("TECS_URL") or None
    deadline = time.monotonic() + wait
    while True:
        url = _find(target)
        outcome = await _open(url, timeout) if url else _nobody_found(target)
        if url and isinstance(outcome, ClientConnection):
            return outcome, url
        if not time.monotonic() < deadline:
            raise NoGameError(f"{outcome} Waited {wait:g} s." if wait > 0 else outcome)
        await asyncio.sleep(RETRY_SECONDS)


def _find(target: str | None) -> str | None:
    if target and _URL.match(target):
        return target
    games = running_games()
    if target:
        named = [game for game in games if game.name == target]
        games = named or [game for game in games if str(game.pid) == target]
    if len(games) > 1:
        raise NoGameError(f"Several games are running: {_listed(games)}. Choose one by its name or pid.")
    return games[0].url if games else None


def _nobody_found(target: str | None) -> str:
    # An assistant's host, a service or sudo may start this with other variables than the game got.
    place = f" Looked in {runtime_directory()}, which TECS_RUNTIME_DIR sets for both ends."
    if not target:
        return f"No game is running. A game shows up once it starts a DebugServer, or runs under tecs-play.{place}"
    games = running_games()
    hint = did_you_mean(target, [game.name for game in games])
    others = f" Running: {_listed(games)}." if games else place
    return f"No game named {quoted(target)} is running.{hint}{others}"


def _listed(games: list[RunningGame]) -> str:
    return ", ".join(f"{game.name!r} (pid {game.pid})" for game in games)


async def _open(url: str, timeout: float | None) -> ClientConnection | str:
    """The socket, or why there is none yet. No message holds the token."""
    try:
        uri = parse_uri(url)
    except (InvalidURI, ValueError):
        raise NoGameError("That is not a game's URL, which looks like ws://127.0.0.1:PORT/?token=…") from None
    place = f"{uri.host}:{uri.port}"
    try:
        return await connect(
            url,
            proxy=None if _is_loopback(uri.host) else True,
            compression=None,
            open_timeout=timeout,
            ping_interval=None,  # A keepalive would drop a game that is stopped in a debugger.
            close_timeout=1,
            max_size=2 * MAX_REPLY_BYTES,
            logger=_LOGGER,
        )
    except InvalidStatus as refusal:
        status = refusal.response.status_code
        if status == HTTPStatus.UNAUTHORIZED:
            message = f"The game at {place} refused the token (HTTP 401). `tecs-debug list` shows its URL."
            raise NoGameError(message) from None
        if status == HTTPStatus.SERVICE_UNAVAILABLE:
            return f"The game at {place} already has {MAX_CONNECTIONS} connections (HTTP 503)."
        return f"The server at {place} is no game: it answered HTTP {status}."
    except TimeoutError:
        return f"The game at {place} does not answer. Its process may be suspended."
    except (OSError, UnicodeError, WebSocketException) as error:
        return f"No game answers at {place}: {error}."


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
