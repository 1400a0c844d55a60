"""`DebugServer`, which is all that a game sees of the debugger."""

import asyncio
import atexit
import contextlib
import functools
import logging
import math
import os
import secrets
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from debugserver.commands.builtin import built_in_commands
from debugserver.core.custom import custom_command
from debugserver.core.options import OnError, Options, program_name
from debugserver.core.registry import CommandRegistry
from debugserver.recording import hooks
from debugserver.recording.patching.game_clock import clock
from debugserver.server.service import Service
from tecs import World

if TYPE_CHECKING:
    from debugserver.client import SyncClient

logger = logging.getLogger("debugserver")

F = TypeVar("F", bound=Callable[..., Any])

_running: set["DebugServer"] = set()


class DebugServer:
    """Lets tools look into a world and change it, between its frames.

    Args:
        name: What clients call the game. By default, its script's name.
        host: The address to listen on. Traffic is not encrypted, so prefer loopback and a tunnel.
        port: 0 takes a free one.
        token: The secret that every client must give. By default, a new random one.
        read_only: Refuse every command that could change the game.
        allow_eval: Let clients run any Python code in the game.
        frozen: Hold the game before its first frame, as `TECS_FROZEN=1` does.
        on_error: With "freeze", a system that raises freezes the game for inspection.
        snapshot_dir: Where the `snapshot.*` commands keep their files.
        timeout: The seconds that a request may wait for the game to start it.
        enabled: With False, the server does nothing at all.
    """

    def __init__(
        self,
        world: World,
        *,
        name: str | None = None,
        host: str = "127.0.0.1",
        port: int = 0,
        token: str | None = None,
        read_only: bool = False,
        allow_eval: bool = False,
        frozen: bool = False,
        on_error: OnError = "raise",
        snapshot_dir: str | os.PathLike[str] | None = None,
        timeout: float = 5.0,
        enabled: bool = True,
    ) -> None:
        self.on_request: Callable[[], object] | None = None
        """Called on the server's thread when there is work for `poll`, to wake a game that blocks."""
        self._world = world
        self._enabled = enabled
        self._service: Service | None = None
        self._game_loop: asyncio.AbstractEventLoop | None = None
        self._url = ""
        if not enabled:
            return
        if not isinstance(world, World):
            raise TypeError(f"DebugServer needs a tecs.World, not {world!r}.")
        self._options = Options(
            name=program_name() if name is None else name,
            host=host,
            port=port,
            token=secrets.token_urlsafe(24) if token is None else token,
            read_only=read_only,
            allow_eval=allow_eval,
            frozen=frozen or os.environ.get("TECS_FROZEN") == "1",
            on_error=on_error,
            snapshot_dir=None if snapshot_dir is None else Path(snapshot_dir).expanduser().absolute(),
            timeout=timeout,
        )
        self._catalog = CommandRegistry(built_in_commands())

    @property
    def url(self) -> str:
        """The address to connect to, with the token. Empty until the server has started."""
        return self._url

    def start(self) -> Self:
        """Listen for clients. Raises `OSError` if the port is busy."""
        if not self._enabled or self._service is not None:
            return self
        if options := hooks.box.server_starting(self._world, self._options, self._catalog):
            self._service = Service(self._world, options, self._catalog, self._wake_game)
            self._url = self._service.url
            _running.add(self)
        return self

    def close(self) -> None:
        """Drop every client, and leave the world unhooked, unfrozen and at normal speed."""
        if service := self._detach():
            service.close()

    def poll(self, timeout: float = 0) -> bool:
        """Serve commands for `timeout` seconds, for a game that is not calling `update`.

        Returns whether a command changed the world, in which case the game may want to draw.
        """
        return hooks.box.poll(lambda: self._poll(timeout))

    def _poll_unasked(self) -> None:
        hooks.box.poll(lambda: self._poll(0, by_game=False))

    def _poll(self, timeout: float, by_game: bool = True) -> bool:
        service = self._service
        if service is not None and not service.view.busy:
            return service.scheduler.poll(timeout, by_game=by_game)
        if service is not None:
            _warn_of_poll_in_frame()
        # A game that paces itself by `poll` must not spin when it ships without the server.
        if timeout > 0 and not clock.wait(timeout):
            time.sleep(timeout)
        return False

    @overload
    def command(self, function: F, /, *, name: str | None = None, read_only: bool = False) -> F: ...
    @overload
    def command(self, /, *, name: str | None = None, read_only: bool = False) -> Callable[[F], F]: ...
    def command(
        self, function: F | None = None, /, *, name: str | None = None, read_only: bool = False
    ) -> F | Callable[[F], F]:
        """Offer a function as a command. A parameter annotated `World` gets the world.

        `read_only=True` promises that it changes nothing, so it may be watched, and a read-only
        server runs it.
        """

        def add(function: F) -> F:
            if self._enabled:
                self._catalog.add(custom_command(function, name, read_only))
            return function

        return add if function is None else add(function)

    def client(self) -> "SyncClient":
        """A blocking client on a real socket, for tests. The world is served while the client blocks."""
        from debugserver.client import SyncClient  # A game has no other use for the client's code.

        if self._service is None:
            raise RuntimeError("The server is not running: start it first, with enabled=True.")
        return SyncClient(self._url, serve_until=self._serve_until)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        self._game_loop = asyncio.get_running_loop()
        return self.start()

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """A checkpoint of a game that keeps its server in a resource must not copy the server."""
        return self

    def _detach(self) -> Service | None:
        _running.discard(self)
        service, self._service, self._game_loop = self._service, None, None
        return service

    def _wake_game(self) -> None:
        if (loop := self._game_loop) is not None:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._serve_on_game_loop)
        if (on_request := self.on_request) is not None:
            on_request()

    def _serve_on_game_loop(self) -> None:
        if self._service is not None and _is_game_thread(self._service):
            self._poll_unasked()

    def _serve_until(self, future: Future[Any]) -> None:
        if (service := self._service) is not None and _is_game_thread(service) and not service.view.busy:
            future.add_done_callback(lambda _: service.scheduler.ring())
            service.scheduler.poll(math.inf, lambda: future.done() or not _is_game_thread(service))
        wait([future])


def service_of(world: World) -> Service | None:
    """The running server of a world, if it has one."""
    return next((server._service for server in list(_running) if server._world is world), None)


def _is_game_thread(service: Service) -> bool:
    """False where another living thread updates the world, and so will serve the commands itself."""
    owner = service.heartbeat.thread
    return owner is threading.current_thread() or not owner.is_alive()


@functools.cache
def _warn_of_poll_in_frame() -> None:
    logger.warning("server.poll() serves nothing inside a system or a hook. Call it between updates.")


@atexit.register
def _close_all() -> None:
    for server in list(_running):
        server.close()


def _disown_all() -> None:
    for server in list(_running):
        if service := server._detach():
            service.disown()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)
