"""A worker, as the process that calls it sees it.

Each worker has a socket of its own, and ends when that closes. One that was started afresh also has a guard,
which kills it and all its forks if this process dies.
"""

import contextlib
import hmac
import os
import pickle
import secrets
import signal
import socket
import subprocess
import sys
import weakref
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import Any, NamedTuple, Self

from debugserver.client.child import ChildGame
from debugserver.protocol.errors import CommandError
from debugserver.replay.workers.probes import RunPosition
from debugserver.replay.workers.work import Work

CAN_FORK = sys.platform == "linux" and os.environ.get("TECS_REPLAY_FORKS") != "0"
HAS_SHORTCUTS = os.environ.get("TECS_REPLAY_SHORTCUTS") != "0"
"""Whether workers may skip drawing, wait behind the user, and follow a live game unasked."""

# Only a Unix socket can carry the socket of a fork.
if sys.platform == "linux":
    _FAMILY = socket.AF_UNIX
else:
    _FAMILY = socket.AF_INET

_LOOK_SECONDS = 0.05
_SECONDS_TO_END = 2.0
_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


def connect(address: str, secret: str) -> Connection:
    """Report to the process that has started this worker."""
    link = socket.socket(_FAMILY)
    link.connect(("127.0.0.1", int(address)) if address.isdecimal() else bytes.fromhex(address[1:]))
    link.sendall(secret.encode())
    return _framed(link)


class Opening(NamedTuple):
    """A fresh worker's first message."""

    path: Path
    trust: bool
    today: bool
    is_background: bool


class Worker:
    """A process that replays a run. One thread at a time may use it."""

    def __init__(self, link: Connection, child: ChildGame | None) -> None:
        self._link = link
        self._child = child
        self._is_busy = False
        self._end = weakref.finalize(self, _end, link, child, os.getpid())
        self.is_dead = False
        self.pid = 0
        self.place = RunPosition()

    @classmethod
    def start(cls, opening: Opening, folder: Path, env: Mapping[str, str], work: Work) -> Self:
        """A new process, which stands before the game's first line."""
        with Acceptor() as acceptor, contextlib.ExitStack() as undo:
            argv = [sys.executable, "-P", "-m", "debugserver.server.replaying.worker_main"]
            child = undo.enter_context(ChildGame(argv, env={**env, "PYTHONUNBUFFERED": ""}, cwd=folder))
            assert child.process.stdin
            child.process.stdin.write(f"{acceptor.address} {acceptor.secret}\n".encode())
            child.process.stdin.flush()

            def check() -> None:
                work.check()
                if child.process.poll() is not None:
                    raise CommandError("replay_failed", str(child.explain("The replay could not start.")))

            worker = cls(acceptor.accept(check), child)
            undo.pop_all()
        worker._link.send(opening)
        return worker._greet(work)

    @property
    def is_idle(self) -> bool:
        return not (self._is_busy or self.is_dead)

    def fork(self, work: Work) -> "Worker":
        """A copy that stands where this one does."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            with contextlib.suppress(OSError):  # The answer that does not come says so.
                self._link.send_bytes(pickle.dumps((None, ())))
                send_handle(self._link, theirs.fileno(), self.pid)  # type: ignore[arg-type, unused-ignore]
            self._answer(None)  # Not cancelled halfway, which would cost this worker its life.
            theirs.close()
            return Worker(Connection(ours.detach()), None)._greet(work)

    def call(self, function: Callable[..., Any], *arguments: Any, work: Work | None = None) -> Any:
        """Call a function there. If `work` is cancelled meanwhile, the worker is lost."""
        message = pickle.dumps((function, arguments))
        with contextlib.suppress(OSError):  # The answer that does not come says so.
            self._link.send_bytes(message)
        return self._answer(work)

    def close(self) -> None:
        if self._is_busy and self.pid and self._end.alive:
            with contextlib.suppress(OSError):
                os.kill(self.pid, _KILL)
        self._end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _greet(self, work: Work) -> Self:
        try:
            self.pid = self._answer(work)
        except BaseException:
            self.close()
            raise
        return self

    def _answer(self, work: Work | None) -> Any:
        self._is_busy = True
        try:
            while not self._link.poll(_LOOK_SECONDS):
                if work is not None:
                    work.check()
            self.place, result, error = self._link.recv()
        except (EOFError, OSError):
            self._is_busy, self.is_dead = False, True
            said = f" It said:\n{output}" if self._child and (output := self._child.output().strip()) else ""
            message = f"The process that replays the game died after update {max(0, self.place.update):,}.{said}"
            raise CommandError("replay_failed", message) from None
        self._is_busy = False
        if error is not None:
            raise CommandError.from_wire(error)
        return result


class Acceptor:
    """Lets in one worker. Nothing is unpickled from a socket that does not know the secret."""

    def __init__(self) -> None:
        self._listening = socket.socket(_FAMILY)
        self._listening.bind(("127.0.0.1", 0) if _FAMILY == socket.AF_INET else "")  # The system chooses.
        self._listening.listen()
        self._listening.settimeout(_LOOK_SECONDS)
        name = self._listening.getsockname()
        self.address = f"@{name.hex()}" if isinstance(name, bytes) else str(name[1])
        self.secret = secrets.token_hex(16)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listening.close()

    def accept(self, check: Callable[[], None]) -> Connection:
        secret = self.secret.encode()
        while True:
            with contextlib.suppress(TimeoutError, ConnectionError), self._listening.accept()[0] as link:
                link.settimeout(_SECONDS_TO_END)
                if hmac.compare_digest(link.recv(len(secret)), secret):
                    return _framed(link)
            check()


def _framed(link: socket.socket) -> Connection:
    link.setblocking(True)
    if link.family == socket.AF_INET:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Connection(link.detach())


def _end(link: Connection, child: ChildGame | None, owner: int) -> None:
    link.close()
    if child is not None and os.getpid() == owner:  # A game's own forked child has no say.
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.process.wait(_SECONDS_TO_END)
        child.close()
