"""The keeper: a replay that `tecs-replay FILE COMMAND` leaves running, so that the next command has little to replay.

It keeps the run and its workers. Each caller gets a proxy of its own, so nothing that one sets up reaches the next.
`client/kept.py` is the caller's side.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener, answer_challenge, deliver_challenge
from pathlib import Path

from debugserver.client import kept
from debugserver.protocol.discovery import RunningGame, RuntimeFile
from debugserver.protocol.errors import CommandError
from debugserver.recording import locating
from debugserver.replay.workers.run import Run
from debugserver.replay.workers.work import Progress
from debugserver.server.replaying.proxy import Proxy

_LOOK_SECONDS = 0.1


@contextlib.contextmanager
def serving(run: Run, call: kept.Call, progress: Progress, is_wanted: Callable[[], bool]) -> Iterator[kept.Opened]:
    """A proxy for one command, on a thread of its own."""
    update = run.updates if call.frame is None else run.update_of(call.frame)
    opened: Future[CommandError | None] = Future()
    with contextlib.closing(Proxy(run, update if call.needs_world else None, announce=False, allow_eval=True)) as proxy:
        proxy.on_progress = progress
        server = threading.Thread(target=proxy.serve, args=(opened.set_result,), daemon=True)
        server.start()
        try:
            # The game's own commands are known only once it has run. And Windows feels no Ctrl-C in an endless wait.
            while not wait([opened], _LOOK_SECONDS).done:
                if not is_wanted():
                    raise EOFError
            if refusal := opened.result():
                raise refusal
            yield kept.Opened(proxy.url, run.summary.damage)
        finally:
            proxy.stop()
            server.join(1)


class Keeper:
    def __init__(self, path: Path, trust: bool) -> None:
        self._path, self._trust = path, trust
        self._lock = threading.Lock()
        self._run: Run | None = None
        self._stamps = _stamps([path, *filter(None, (getattr(each, "__file__", "") for each in sys.modules.values()))])
        self._callers = 0
        self._used_at = time.monotonic()
        self._is_leaving = False
        self._secret = os.urandom(16)

    def serve(self, name: str) -> None:
        listener = Listener(("127.0.0.1", 0), backlog=16)
        address = f"{listener.address[1]} {self._secret.hex()}"
        file = RuntimeFile(RunningGame(name, os.getpid(), address, f"{time.time():.3f}"), kept.folder())
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()
        print(address, flush=True)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        while self._stays():
            time.sleep(_LOOK_SECONDS)
        file.remove()
        while self._callers:
            time.sleep(_LOOK_SECONDS)
        if self._run is not None:
            self._run.close()

    def _stays(self) -> bool:
        with self._lock:
            is_idle = not self._callers and time.monotonic() - self._used_at > kept.keep_seconds() + (not self._run)
            self._is_leaving |= is_idle or (self._run is not None and not self._path.exists())
            return not self._is_leaving

    def _accept(self, listener: Listener) -> None:
        while True:
            with contextlib.suppress(OSError):
                threading.Thread(target=self._attend, args=(listener.accept(),), daemon=True).start()

    def _attend(self, link: Connection) -> None:
        """Hanging up with no answer tells the caller to start another keeper."""
        with link, contextlib.suppress(OSError, EOFError, AuthenticationError):
            deliver_challenge(link, self._secret)
            answer_challenge(link, self._secret)
            call: kept.Call | None = link.recv()
            with self._lock:
                self._is_leaving |= call is None or (self._run is not None and not self._is_fresh(self._run))
                if call is None or self._is_leaving:
                    return
                self._callers += 1
            try:
                self._answer(link, call)
            except CommandError as refusal:
                self._is_leaving |= refusal.kind != "not_recorded"
                link.send(refusal.to_wire())
            finally:
                with self._lock:
                    self._callers, self._used_at = self._callers - 1, time.monotonic()

    def _answer(self, link: Connection, call: kept.Call) -> None:
        def progress(done: int, total: int, text: str) -> None:
            with contextlib.suppress(OSError):
                link.send((done, total, text))

        with self._lock:
            if self._run is None:
                self._run = Run(self._path, Path.cwd(), trust=self._trust)
                self._stamps |= _stamps(_assets(self._run))
        with serving(self._run, call, progress, lambda: not link.poll()) as opened:
            link.send(opened)
            link.recv()
        link.send(None)

    def _is_fresh(self, run: Run) -> bool:
        """Whether a new replay would come out the same. One that diverged may not, once its cause is put right."""
        try:
            locating.recorded_sources(locating.find_program(run.summary), run.summary.imports)
        except (CommandError, OSError):
            return False
        return run.last_true == run.updates and self._stamps == _stamps(self._stamps)


def _assets(run: Run) -> list[str]:
    return [*map(locating.find_program(run.summary).absolute, run.summary.assets)]


def _stamps(files: Iterable[str | Path]) -> dict[str | Path, tuple[int, int, int] | None]:
    stamps: dict[str | Path, tuple[int, int, int] | None] = dict.fromkeys(files)
    for file in stamps:
        with contextlib.suppress(OSError, ValueError):
            status = os.stat(file)
            stamps[file] = status.st_ino, status.st_size, max(status.st_mtime_ns, status.st_ctime_ns)
    return stamps


if __name__ == "__main__":
    Keeper(Path(sys.argv[2]), trust=sys.argv[3] == "True").serve(sys.argv[1])
