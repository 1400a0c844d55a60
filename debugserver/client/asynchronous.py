"""The async client."""

from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from contextlib import aclosing
from typing import Any, Self

from debugserver.client.builtin import AsyncCommands
from debugserver.client.connection import Connection, Progress, Update
from debugserver.client.dialing import dial
from debugserver.client.methods import Method, method_for
from debugserver.protocol.catalog import Catalog
from debugserver.protocol.errors import NoGameError, invalid_param

DEFAULT_TIMEOUT = 10.0


def connect(url: str | None = None, wait: float = 0, *, timeout: float | None = DEFAULT_TIMEOUT) -> "Client":
    """Reach a game: `async with connect() as game`, or `game = await connect()`.

    `url` is a URL, or the name or pid of a game on this machine. Without it, `TECS_URL` is used, or else
    the only running game. `NoGameError` is raised if none appears within `wait` seconds, and by a call
    when the game's process gives no sign of life for `timeout` seconds.
    """
    return Client(url, wait, timeout)


class Client(AsyncCommands):
    """A connection to a game, made by `connect`. Every command is a method, and gives plain JSON data."""

    def __init__(self, target: str | None, wait: float, timeout: float | None) -> None:
        self.url = ""
        """The game's URL, with its token, once connected."""
        self._target, self._wait, self._timeout = target, wait, timeout
        self._connection: Connection | None = None
        self._catalog: Catalog | None = None

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        if self._connection is None:
            socket, self.url = await dial(self._target, self._wait, self._timeout)
            self._connection = Connection(socket, self._timeout)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __getattr__(self, name: str) -> Method:
        return method_for(self.call, name)

    @property
    def closed(self) -> bool:
        """Whether the connection is gone. A game that is only silent leaves it open."""
        return self._connection is None or self._connection.why_closed is not None

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    async def call(self, method: str, /, *args: Any, **params: Any) -> Any:
        """Run a command, with params by position, by name or both. A refusal raises `CommandError`."""
        if args and params:
            return await self._connected().call(method, await self._by_name(method, args, params))
        return await self._connected().call(method, list(args) or params)

    async def call_with_progress(
        self, method: str, params: Mapping[str, Any], report: Callable[[Progress], None]
    ) -> Any:
        """Like `call`, telling `report` how long work gets on. Cancelling either one ends the work in the game."""
        return await self._connected().call(method, dict(params), report)

    async def catalog(self) -> Catalog:
        """The game's commands as they are now, for help, completion and the command-line syntax."""
        self._catalog = Catalog(await self.call("rpc.discover"))
        return self._catalog

    async def watch(
        self, method: str, params: Mapping[str, Any] | None = None, hz: float | None = None, **named: Any
    ) -> AsyncGenerator[Any, None]:
        """Yield a command's result at once, then whenever it changes: `watch("entities", where="Boss")`.

        A slow reader gets the newest result. If the command fails, that is raised and the watch ends.
        """
        async with aclosing(self.watch_updates(method, params, hz, **named)) as updates:
            async for update in updates:
                if update.error:
                    raise update.error
                yield update.result

    async def watch_updates(
        self, method: str, params: Mapping[str, Any] | None = None, hz: float | None = None, **named: Any
    ) -> AsyncGenerator[Update, None]:
        """Like `watch`, but each result comes with its frame, and a failure is one more update."""
        request = {"method": method, "params": {**(params or {}), **named} if named else params or {}}
        connection = self._connected()
        watch = connection.start_watch(request if hz is None else {**request, "hz": hz})
        try:
            while True:
                yield await watch.next()
        finally:
            connection.end_watch(watch)

    def _connected(self) -> Connection:
        if self._connection is None:
            raise NoGameError("Not connected yet. Write `async with connect() as game`.")
        return self._connection

    async def _by_name(self, method: str, args: tuple[Any, ...], params: dict[str, Any]) -> dict[str, Any]:
        """JSON-RPC cannot mix the two ways, so the positional params need their names."""
        catalog = self._catalog if self._catalog and method in self._catalog else await self.catalog()
        command = catalog.command(method)
        if len(args) > len(command.params):
            raise invalid_param(str(len(command.params)), f"Too many params. Usage: {command.usage}")
        positional = {param.name: value for param, value in zip(command.params, args, strict=False)}
        for name in positional.keys() & params.keys():
            raise invalid_param(name, f"The param {name!r} is given twice.")
        return positional | params
