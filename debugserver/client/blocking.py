"""The blocking client: the async one on a thread of its own, so it works with or without an event loop."""

import asyncio
import concurrent.futures
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Mapping
from typing import Any, Self, TypeVar

from debugserver.client.asynchronous import DEFAULT_TIMEOUT, connect
from debugserver.client.builtin import SyncCommands
from debugserver.client.connection import Progress, Update
from debugserver.client.methods import Method, method_for
from debugserver.protocol.catalog import Catalog
from debugserver.protocol.errors import CommandError, NoGameError

T = TypeVar("T")

__tracebackhide__ = True  # pytest then shows a refusal at the line of the test that made the call.


def connect_sync(url: str | None = None, wait: float = 0, *, timeout: float | None = DEFAULT_TIMEOUT) -> "SyncClient":
    """Reach a game as `connect` does, for code that is not async: `with connect_sync() as game`."""
    return SyncClient(url, wait, timeout=timeout)


class SyncClient(SyncCommands):
    """A connection to a game, made by `connect_sync`. Every command is a method that waits for its result."""

    def __init__(
        self,
        url: str | None = None,
        wait: float = 0,
        *,
        timeout: float | None = DEFAULT_TIMEOUT,
        serve_until: Callable[[concurrent.futures.Future[Any]], None] | None = None,
    ) -> None:
        """`serve_until` is the calling thread's work while it waits. It returns once the future is done."""
        self._client = connect(url, wait, timeout=timeout)
        self._serve_until = serve_until
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._lock = threading.RLock()  # Nothing is handed to the loop once it has been told to end.
        self._open = True
        self._thread = threading.Thread(target=self._run_loop, name="tecs client", daemon=True)
        self._thread.start()
        try:
            self._run(self._client.__aenter__())
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getattr__(self, name: str) -> Method:
        return method_for(self.call, name)

    @property
    def url(self) -> str:
        """The game's URL, with its token."""
        return self._client.url

    @property
    def closed(self) -> bool:
        """Whether the connection is gone. A game that is only silent leaves it open."""
        return self._client.closed

    def close(self) -> None:
        with self._lock:
            if self._open:
                self._open = False
                self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def call(self, method: str, /, *args: Any, **params: Any) -> Any:
        """Run a command, with params by position, by name or both. A refusal raises `CommandError`."""
        return self._run(self._client.call(method, *args, **params))

    def call_with_progress(self, method: str, params: Mapping[str, Any], report: Callable[[Progress], None]) -> Any:
        """Like `call`, telling `report` how long work gets on. That runs on the client's own thread."""
        return self._run(self._client.call_with_progress(method, params, report))

    def catalog(self) -> Catalog:
        """The game's commands as they are now, for help, completion and the command-line syntax."""
        return self._run(self._client.catalog())

    def watch(
        self, method: str, params: Mapping[str, Any] | None = None, hz: float | None = None, **named: Any
    ) -> Generator[Any, None, None]:
        """Yield a command's result at once, then whenever it changes. See `Client.watch`."""
        return self._iterate(self._client.watch(method, params, hz, **named))

    def watch_updates(
        self, method: str, params: Mapping[str, Any] | None = None, hz: float | None = None, **named: Any
    ) -> Generator[Update, None, None]:
        """Like `watch`, but each result comes with its frame, and a failure is one more update."""
        return self._iterate(self._client.watch_updates(method, params, hz, **named))

    def _iterate(self, items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
        # The event loop closes `items` when this generator drops it, which ends the watch.
        while True:
            yield self._run(anext(items))

    def _run(self, work: Coroutine[Any, Any, T], patience: float | None = None) -> T:
        with self._lock:
            if not self._open:
                work.close()
                raise NoGameError("This client is closed.")
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            if self._serve_until:
                self._serve_until(future)
            return future.result(patience)
        except (CommandError, NoGameError) as error:
            raise error.with_traceback(None) from None  # The other thread's frames would tell the caller nothing.
        finally:
            future.cancel()  # If Ctrl-C or the end of `patience` left it unfinished, the game is told.

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())
            runner.run(self._client.close())
