"""One client, on the server's thread: turns its messages into jobs, and holds it to its limits.

Messages that were read while the client had no room wait in its *backlog*, which is one read at most.
When a client leaves, its requests that have not started are dropped. Its notifications still run, since
nobody was ever going to wait for those.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from time import perf_counter, thread_time

from debugserver.core.jobs import ClientSession, Invocation, Job
from debugserver.inspection.garbage import CollectorPaused
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_WAITING_BYTES, MAX_WAITING_REQUESTS
from debugserver.protocol.messages import Malformed, Request, decode_message
from debugserver.server.dispatch.executor import Executor
from debugserver.server.dispatch.mailbox import Mailbox
from debugserver.server.dispatch.replies import encode_reply
from debugserver.server.dispatch.throttle import Throttle
from debugserver.server.transport.websocket import WebSocket

_LONG_MESSAGE_BYTES = 64 << 10
_BINARY = Malformed(None, CommandError("invalid_request", "Send JSON in text frames, not binary ones."))


class ClientConnection(ClientSession):
    def __init__(
        self,
        name: str,
        socket: WebSocket,
        executor: Executor,
        mailbox: Mailbox,
        throttle: Throttle,
        wake_game: Callable[[], None],
    ) -> None:
        super().__init__(name, throttle.open_account())
        self._socket = socket
        self._executor = executor
        self._mailbox = mailbox
        self._throttle = throttle
        self._wake_game = wake_game
        self._backlog: deque[bytes | None] = deque()
        self._waiting_requests = 0
        self._waiting_bytes = 0

    @property
    def is_idle(self) -> bool:
        return not (self._backlog or self._waiting_requests)

    def received(self, messages: list[bytes | None], cpu_seconds: float) -> None:
        self._throttle.charge(self, cpu_seconds)
        self._backlog.extend(messages)
        self.pump()

    def set_congested(self, congested: bool) -> None:
        self.congested = congested
        if not congested:
            # Not from inside the transport's own write.
            asyncio.get_running_loop().call_soon(self._catch_up)

    def disconnected(self) -> None:
        self.connected = self.congested = False
        for job in self.started.copy():
            if job.futures() and job.wants_reply:
                job.cancel()
        for job in [*self.waits, *self._mailbox.withdraw(self, lambda job: job.wants_reply)]:
            self._settle(job)

    def discard_work(self) -> None:
        self._backlog.clear()
        self._mailbox.withdraw(self, lambda job: True)

    def pump(self) -> None:
        """Accept as much of the backlog as there is room for, and write what is ready."""
        queued = False
        while self._backlog and self._has_room():
            began, text = thread_time(), self._backlog.popleft()
            queued |= self._accept(text)
            self._throttle.charge(self, thread_time() - began)
        self._socket.flush()
        self._socket.set_reading(not self._backlog and self._has_room())
        if queued:
            self._wake_game()

    def expire_waits(self, now: float) -> None:
        for job in self.waits.copy():
            if job.deadline is not None and job.deadline.at <= now:
                self.answer(job, [job.deadline.error])

    def answer(self, job: Job, outcomes: list[object]) -> None:
        if self._settle(job) and self.connected:
            began = thread_time()
            self._reply(job, outcomes)
            self._throttle.charge(self, thread_time() - began)

    def send(self, message: bytes) -> None:
        self._socket.send(message)

    def _catch_up(self) -> None:
        self.pump()
        if self._waiting_requests:
            self._wake_game()

    def _has_room(self) -> bool:
        return (
            self._waiting_requests < MAX_WAITING_REQUESTS
            and self._waiting_bytes < MAX_WAITING_BYTES
            and not self.congested
            and self.account.is_due()
        )

    def _accept(self, text: bytes | None) -> bool:
        """Answer a message here if it needs no world, or else queue it and return True."""
        decoded = _BINARY if text is None else _decode(text)
        requests = decoded if isinstance(decoded, list) else [decoded]
        calls = [self._executor.prepare(request) for request in requests]
        job = Job(self, calls, isinstance(decoded, list), len(text or b""), perf_counter())
        if not self.connected and job.wants_reply:
            return False
        if any(isinstance(work, Invocation) and not work.command.immediate for _, work in calls):
            self._waiting_requests += len(calls)
            self._waiting_bytes += job.size
            self._mailbox.put(job)
            return True
        run = self._executor.run_immediate
        self._reply(job, [run(work) if isinstance(work, Invocation) else work for _, work in calls])
        return False

    def _reply(self, job: Job, outcomes: list[object]) -> None:
        if (reply := encode_reply(job, outcomes)) is not None:
            self.send(reply)

    def _settle(self, job: Job) -> bool:
        """Free a job's room. False if that was done before, as when a wait ends just as it times out."""
        if job.answered:
            return False
        job.answered = True
        self.waits.discard(job)
        self.started.discard(job)
        self._waiting_requests -= len(job.calls)
        self._waiting_bytes -= job.size
        return True


def _decode(text: bytes) -> Request | Malformed | list[Request | Malformed]:
    if len(text) < _LONG_MESSAGE_BYTES:
        return decode_message(text)
    # A megabyte of tiny lists would set off many collections of the game's whole heap, in one hold of the GIL.
    with CollectorPaused():
        return decode_message(text)
