"""The server's thread, with its event loop and its listening socket."""

import asyncio
import contextlib
import selectors
import signal
import socket
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any

from debugserver.server.transport.listener import Listener

_JOIN_SECONDS = 1.0
_ACCEPTS_AT_ONCE = 128


class _ListeningSocket(socket.socket):
    """Remembers what it accepted, because asyncio does not hand those sockets out again."""

    def __init__(self, listening: socket.socket) -> None:
        super().__init__(fileno=listening.detach())
        self.accepted: weakref.WeakSet[socket.socket] = weakref.WeakSet()

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        self.accepted.add(connection)
        return connection, address


class ServerThread:
    def __init__(self, listening: socket.socket, listener: Listener) -> None:
        self._socket = _ListeningSocket(listening)
        self._listener = listener
        # Not epoll or kqueue: a forked child would share their state, and could spoil it for its parent.
        selector = getattr(selectors, "PollSelector", selectors.SelectSelector)()
        self._loop = asyncio.SelectorEventLoop(selector)
        self._loop.set_debug(False)
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="tecs debug server", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def call(self, action: Callable[[], None]) -> None:
        """Have the thread run `action`, if it still lives."""
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(action)

    def stop(self) -> None:
        self.call(self._stopping.set)
        if self._thread.is_alive() and threading.current_thread() is not self._thread:
            self._thread.join(_JOIN_SECONDS)

    def close_sockets(self) -> None:
        """Close this process's descriptors and send nothing, so that it is safe in a forked child too."""
        wakeup_pair = [each for each in vars(self._loop).values() if isinstance(each, socket.socket)]
        for each in [self._socket, *self._socket.accepted, *wakeup_pair]:
            each.close()

    def _run(self) -> None:
        if sys.platform != "win32":
            # A game may have made SIGPIPE fatal again, and then a vanished client would kill it.
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE})
        try:
            self._loop.run_until_complete(self._serve())
        finally:
            self._loop.close()
            self.close_sockets()

    async def _serve(self) -> None:
        server = await self._loop.create_server(self._listener.new_socket, sock=self._socket, backlog=_ACCEPTS_AT_ONCE)
        await self._stopping.wait()
        # asyncio fails on a socket that it accepted before its server closed and sets up afterwards.
        self._loop.remove_reader(self._socket)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)
        server.close()
        await self._listener.hang_up()
        await asyncio.sleep(0)  # Aborted transports close on the loop's next turn.
