"""One WebSocket on an asyncio transport.

It drives websockets' I/O-free protocol itself, because the game shares its GIL: this way reads are small,
stop exactly when asked, and can be timed, pings and fragments included.
"""

import asyncio
import contextlib
import logging
import socket
import sys
import threading
from collections.abc import Callable
from time import perf_counter, thread_time
from typing import Protocol, cast

from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol

from debugserver.protocol.limits import MAX_REQUEST_BYTES
from debugserver.server.transport.handshake import Rejection

HANDSHAKE_SECONDS = 5.0
CLOSING_SECONDS = 2.0
# Parsing one read of tiny frames takes about a millisecond.
_READ_BYTES = 16 << 10
_GATHER_BYTES = 64 << 10
# The system would otherwise queue megabytes of stale updates for a client that has stopped reading.
_SYSTEM_BUFFER_BYTES = 128 << 10

# At DEBUG, websockets logs the request line with its token. This logger is in no hierarchy, and is off.
_SILENT = logging.Logger("debugserver.websockets", logging.CRITICAL + 1)


class Peer(Protocol):
    """The layer above an open WebSocket."""

    def received(self, messages: list[bytes | None], cpu_seconds: float) -> None:
        """Take the text messages that a read completed. None stands for a binary one."""

    def set_congested(self, congested: bool) -> None: ...

    def disconnected(self) -> None: ...


class WebSocket(asyncio.BufferedProtocol):
    def __init__(
        self, sockets: dict["WebSocket", None], admit: Callable[["WebSocket", Request], Peer | Rejection]
    ) -> None:
        self._sockets = sockets
        self._admit = admit
        self._protocol = ServerProtocol(max_size=MAX_REQUEST_BYTES, logger=_SILENT)
        self._buffer = memoryview(bytearray(_READ_BYTES))
        self._fragments = bytearray()
        self._is_text = True
        self._unsent = 0
        self._peer: Peer | None = None
        self.deadline: float | None = perf_counter() + HANDSHAKE_SECONDS
        """When to give up on its opening or closing. None while it is open."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._sockets[self] = None
        with contextlib.suppress(OSError):  # The client may be gone already.
            raw = transport.get_extra_info("socket")
            raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SYSTEM_BUFFER_BYTES)
            # The peer's system answers these even while the peer is stopped, unlike WebSocket pings.
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)

    def connection_lost(self, exc: Exception | None) -> None:
        self._sockets.pop(self, None)
        self._leave()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        began = thread_time()
        self._protocol.receive_data(bytes(self._buffer[:nbytes]))
        messages: list[bytes | None] = []
        for event in self._protocol.events_received():
            if isinstance(event, Request):
                self._shake_hands(event)
            elif isinstance(event, Frame):
                self._assemble(event, messages)
        peer = self._peer
        if self._protocol.close_expected():
            self._leave()
        if peer is not None:
            peer.received(messages, thread_time() - began)
        self.flush()

    def pause_writing(self) -> None:
        if self._peer is not None:
            self._peer.set_congested(True)

    def resume_writing(self) -> None:
        if self._peer is not None:
            self._peer.set_congested(False)

    def send(self, message: bytes) -> None:
        """Queue a text message. Small ones are gathered into one write."""
        if self._protocol.state is not State.OPEN or self._transport.is_closing():
            return
        self._protocol.send_text(message)
        self._unsent += len(message)
        if self._unsent > _GATHER_BYTES:
            self.flush()

    def flush(self) -> None:
        self._unsent = 0
        chunks = self._protocol.data_to_send()
        if not chunks or self._transport.is_closing():
            return
        self._transport.write(b"".join(chunks))
        if not chunks[-1]:  # The protocol's sign for the end of the stream.
            with contextlib.suppress(OSError):
                self._transport.write_eof()

    def set_reading(self, reading: bool) -> None:
        if reading or self._peer is None:
            self._transport.resume_reading()
        else:
            self._transport.pause_reading()

    def close(self) -> None:
        """Say goodbye, and close as soon as that is written."""
        if self._protocol.state is State.OPEN:
            self._protocol.send_close(CloseCode.GOING_AWAY, _farewell())
        self.flush()
        self._transport.close()

    def abort(self) -> None:
        self._sockets.pop(self, None)
        self._transport.abort()

    def _shake_hands(self, request: Request) -> None:
        if self._protocol.close_expected():  # Nonsense followed the request.
            return
        response = self._protocol.accept(request)
        verdict = self._admit(self, request)
        if isinstance(verdict, Rejection):
            response = self._protocol.reject(verdict.status, verdict.reason + "\n")
        else:
            self._peer, self.deadline = verdict, None
        self._protocol.send_response(response)

    def _assemble(self, frame: Frame, messages: list[bytes | None]) -> None:
        if frame.opcode in (Opcode.TEXT, Opcode.BINARY):
            self._is_text = frame.opcode is Opcode.TEXT
        elif frame.opcode is not Opcode.CONT:
            return
        self._fragments += frame.data
        if frame.fin:
            messages.append(bytes(self._fragments) if self._is_text else None)
            self._fragments.clear()

    def _leave(self) -> None:
        peer, self._peer = self._peer, None
        if peer is not None:
            self.deadline = perf_counter() + CLOSING_SECONDS
            peer.disconnected()


def _farewell() -> str:
    """Python leaves the exception that ended the program there, before a server is closed at exit."""
    if not isinstance(error := getattr(sys, "last_value", None), Exception) or threading.main_thread().is_alive():
        return "The game's debug server closed."
    return f"The game crashed with {type(error).__name__}.".encode()[:120].decode(errors="ignore")
