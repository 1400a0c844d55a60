"""One socket to a game: matches replies to requests, and hands updates to their watches."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from debugserver.client.encoding import encode_request
from debugserver.protocol.errors import CommandError, NoGameError
from debugserver.protocol.limits import MAX_WAITING_REQUESTS
from debugserver.protocol.messages import PROGRESS, WATCH_UPDATE, Params

_PROBES_PER_TIMEOUT = 5


class Update(NamedTuple):
    """What a watched command gave at one frame: a result, or else an error."""

    frame: int
    result: Any
    error: CommandError | None


class Progress(NamedTuple):
    """How far a long command has come."""

    done: float
    total: float
    text: str


class Watch:
    """Holds a watch's newest update, so that a slow reader never has a backlog."""

    def __init__(self) -> None:
        self.id: int | None = None
        self.wanted = True
        self._newest: Update | None = None
        self._failure: Exception | None = None
        self._ready = asyncio.Event()

    def put(self, update: Update) -> None:
        self._newest = update
        self._ready.set()

    def fail(self, failure: Exception) -> None:
        self._failure = failure
        self._ready.set()

    async def next(self) -> Update:
        while self._newest is None:
            if self._failure:
                raise self._failure
            self._ready.clear()
            await self._ready.wait()
        update, self._newest = self._newest, None
        return update


class Connection:
    def __init__(self, socket: ClientConnection, timeout: float | None) -> None:
        self.why_closed: str | None = None
        self._socket = socket
        self._ids = itertools.count(1)
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self._calls: dict[int, asyncio.Future[Any]] = {}
        self._reports: dict[int, Callable[[Progress], None]] = {}
        self._starting: dict[int, Watch] = {}  # By the id of the request that asked for it.
        self._watches: dict[int, Watch] = {}
        self._silent_rounds = 0
        self._tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write())]
        if timeout is not None:
            self._tasks.append(asyncio.create_task(self._notice_silence(timeout)))

    async def call(self, method: str, params: Params, report: Callable[[Progress], None] | None = None) -> Any:
        id = self._send(method, params)
        if report:
            self._reports[id] = report
        self._calls[id] = asyncio.get_running_loop().create_future()
        try:
            return await self._calls[id]
        except asyncio.CancelledError:
            if not self.why_closed:
                self._send("rpc.cancel", [id])
            raise
        finally:
            del self._calls[id]
            self._reports.pop(id, None)

    def start_watch(self, params: Params) -> Watch:
        watch = self._starting[self._send("watch", params)] = Watch()
        return watch

    def end_watch(self, watch: Watch) -> None:
        """Never waits, so it is safe in a task that is being cancelled."""
        watch.wanted = False
        if watch.id is not None and not self.why_closed:
            del self._watches[watch.id]
            self._send("unwatch", [watch.id])

    async def close(self) -> None:
        self._end("This client is closed.")
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._socket.close_timeout):
                    await self._socket.close()
        finally:
            self._socket.transport.abort()
        await asyncio.wait(self._tasks)

    def _send(self, method: str, params: Params) -> int:
        if self.why_closed:
            raise NoGameError(self.why_closed)
        id = next(self._ids)
        self._outbox.put_nowait(encode_request(id, method, params))
        return id

    async def _write(self) -> None:
        with contextlib.suppress(ConnectionClosed):  # The reader reports it.
            while True:
                await self._socket.send(await self._outbox.get(), text=True)

    async def _read(self) -> None:
        try:
            while True:
                self._receive(msgspec.json.decode(await self._socket.recv(decode=False)))
        except ConnectionClosed as closed:
            said = f" ({closed.rcvd.reason})" if closed.rcvd and closed.rcvd.reason else ""
            self._end(f"The connection to the game was lost{said}.")
        except (msgspec.DecodeError, AttributeError, LookupError, TypeError):
            self._end("The server is no game: it does not speak this protocol.")

    def _receive(self, message: dict[str, Any]) -> None:
        self._silent_rounds = 0
        if message.get("method") == WATCH_UPDATE:
            update = message["params"]
            if watch := self._watches.get(update["watch"]):
                watch.put(Update(update["frame"], update.get("result"), _error_in(update)))
        elif message.get("method") == PROGRESS:
            progress = message["params"]
            if report := self._reports.get(progress["id"]):
                # Apart from the reader, which a fault in it must not end.
                asyncio.get_running_loop().call_soon(report, Progress(*map(progress.get, Progress._fields)))
        elif (call := self._calls.get(message["id"])) and not call.done():
            if error := _error_in(message):
                call.set_exception(error)
            else:
                call.set_result(message["result"])
        elif watch := self._starting.pop(message["id"], None):
            self._watch_started(watch, message)

    def _watch_started(self, watch: Watch, reply: dict[str, Any]) -> None:
        if error := _error_in(reply):
            watch.fail(error)
            return
        watch.id = reply["result"]["watch"]
        self._watches[reply["result"]["watch"]] = watch
        if not watch.wanted:
            self.end_watch(watch)

    async def _notice_silence(self, timeout: float) -> None:
        """Fail what waits when not even `ping` is answered. A long `step` or `wait` is no silence."""
        # Counting rounds, not seconds, blames no game for a pause of this process.
        while True:
            await asyncio.sleep(timeout / _PROBES_PER_TIMEOUT)
            # With that many requests waiting the server reads no more, so a ping would prove nothing.
            if not 0 < len(self._calls) + len(self._starting) < MAX_WAITING_REQUESTS:
                self._silent_rounds = 0
            elif self._silent_rounds < _PROBES_PER_TIMEOUT:
                self._silent_rounds += 1
                self._send("ping", [])
            else:
                self._silent_rounds = 0
                self._fail_requests(
                    f"The game has not answered for {timeout:g} s: its process is suspended, or stuck in "
                    "native code. The command may still run if it wakes."
                )

    def _fail_requests(self, reason: str) -> None:
        for call in self._calls.values():
            if not call.done():
                call.set_exception(NoGameError(reason))
        for watch in self._starting.values():
            watch.fail(NoGameError(reason))

    def _end(self, reason: str) -> None:
        if self.why_closed:
            return
        self.why_closed = reason
        self._fail_requests(reason)
        for watch in self._watches.values():
            watch.fail(NoGameError(reason))
        for task in self._tasks:
            task.cancel()


def _error_in(message: dict[str, Any]) -> CommandError | None:
    return CommandError.from_wire(message["error"]) if "error" in message else None
