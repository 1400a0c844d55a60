"""The server thread's side: admits clients, delivers what the game posted, and keeps every deadline.

One timer, the *tick*, runs while anyone is connected and looks at all the deadlines.
"""

import asyncio
import logging
from collections.abc import Callable
from time import perf_counter

from websockets.http11 import Request

from debugserver.core.options import Options
from debugserver.live.heartbeat import Heartbeat
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_CONNECTIONS
from debugserver.server.dispatch.executor import Executor
from debugserver.server.dispatch.mailbox import Mailbox, Outbox
from debugserver.server.dispatch.scheduler import Scheduler
from debugserver.server.dispatch.throttle import Throttle
from debugserver.server.transport.connection import ClientConnection
from debugserver.server.transport.handshake import Rejection, check_handshake, is_owner
from debugserver.server.transport.websocket import WebSocket

logger = logging.getLogger("debugserver")

TICK_SECONDS = 0.025
# Sockets that are opening or closing need no token, and must not use up the game's descriptors.
MAX_HALF_OPEN = 64
_GOODBYE_SECONDS = 0.2


class Listener:
    def __init__(
        self,
        options: Options,
        executor: Executor,
        scheduler: Scheduler,
        mailbox: Mailbox,
        outbox: Outbox,
        throttle: Throttle,
        heartbeat: Heartbeat,
    ) -> None:
        self._options = options
        self._executor = executor
        self._scheduler = scheduler
        self._mailbox = mailbox
        self._outbox = outbox
        self._throttle = throttle
        self._heartbeat = heartbeat
        self._sockets: dict[WebSocket, None] = {}  # Oldest first.
        self._connections: list[ClientConnection] = []
        self._clients_seen = 0
        self._timer: asyncio.TimerHandle | None = None
        self._woken_at = 0.0
        self.on_work: Callable[[], None] = lambda: None
        """Wakes a game that is neither ticking nor polling."""
        self.on_tick: Callable[[bool], None] = lambda has_clients: None

    def new_socket(self) -> WebSocket:
        for oldest in [each for each in self._sockets if each.deadline is not None][: 1 - MAX_HALF_OPEN]:
            oldest.abort()
        self._keep_ticking()
        return WebSocket(self._sockets, self._admit)

    def deliver(self) -> None:
        """Send what the game's thread posted, and use the room that this frees."""
        self._outbox.deliver()
        for connection in self._connections:
            connection.pump()
        now = perf_counter()
        # A game that has not served since it was last woken gains nothing from being woken again.
        if self._scheduler.last_service >= self._woken_at and self._scheduler.due_at(now) <= now:
            self._wake_game()

    async def hang_up(self) -> None:
        self._outbox.deliver()
        for socket in list(self._sockets):
            socket.close()
        deadline = perf_counter() + _GOODBYE_SECONDS
        while self._sockets and perf_counter() < deadline:
            await asyncio.sleep(0.001)
        for socket in list(self._sockets):
            socket.abort()

    def _admit(self, socket: WebSocket, request: Request) -> ClientConnection | Rejection:
        self._forget_departed()
        connected = sum(connection.connected for connection in self._connections)
        if rejection := check_handshake(request, self._options.token, connected):
            return rejection
        self._clients_seen += 1
        name = f"client {self._clients_seen}"
        connection = ClientConnection(name, socket, self._executor, self._mailbox, self._throttle, self._wake_game)
        connection.is_owner = is_owner(request, self._options.owner_token)
        self._connections.append(connection)
        return connection

    def _forget_departed(self) -> None:
        """A client that has left is kept while its notifications wait, but not any number of them."""
        self._connections = [each for each in self._connections if each.connected or not each.is_idle]
        for oldest in [each for each in self._connections if not each.connected][:-MAX_CONNECTIONS]:
            oldest.discard_work()
            self._connections.remove(oldest)

    def _wake_game(self) -> None:
        self._woken_at = perf_counter()
        self._scheduler.ring()
        try:
            self.on_work()
        except BaseException:  # Even SystemExit, which here would only end the server's thread.
            logger.exception("on_request raised.")

    def _keep_ticking(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(TICK_SECONDS, self._tick)

    def _tick(self) -> None:
        self._timer = None
        if self._sockets or self._connections:
            self._keep_ticking()
        now = perf_counter()
        for late in [each for each in self._sockets if each.deadline is not None and each.deadline < now]:
            late.abort()
        # First, so that a wait that ended in time is not told that it did not.
        self._outbox.deliver()
        self._refuse_overdue(now)
        self._end_stranded()
        for connection in self._connections:
            connection.expire_waits(now)
        self._forget_departed()
        self.deliver()
        self.on_tick(any(connection.connected for connection in self._connections))

    def _end_stranded(self) -> None:
        if (idle := self._heartbeat.idle_seconds()) <= self._options.timeout:
            return
        message = (
            f"The command began, but the game's loop has not come back to update() for {idle:.1f} s. "
            "Input may have opened a loop of its own. `stack` shows where it is."
        )
        for job in self._scheduler.awaiting_update():
            job.session.answer(job, job.cut_short(CommandError("not_ticking", message, stack=self._heartbeat.stack())))
            job.cancel()

    def _refuse_overdue(self, now: float) -> None:
        if not (overdue := self._mailbox.take_overdue(now)):
            return
        timeout, idle = self._options.timeout, self._heartbeat.idle_seconds()
        cause = (
            "It is busy with earlier requests, or this client is not reading its replies."
            if idle < timeout / 2
            else f"It has not called update() or poll() for {idle:.1f} s. `stack` shows where it is."
        )
        message = f"The game did not start this request within {timeout:g} s, so it will never run. {cause}"
        error = CommandError("not_ticking", message, stack=self._heartbeat.stack())
        for job in overdue:
            job.session.answer(job, job.cut_short(error))
