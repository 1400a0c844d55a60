"""The processes that play. A *runner* forks once for each run, or where it cannot, plays one run and ends."""

import contextlib
import importlib
import os
import re
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

from debugserver.client.child import ChildGame
from debugserver.core.ownership import is_recorded
from debugserver.protocol.errors import NoGameError
from debugserver.replay.monkey.run import COUNTS, NO_END, OUTPUT, PROGRESS, Fault, Outcome, Plan, Playthrough
from debugserver.replay.workers.work import Cancelled
from debugserver.replay.workers.worker import CAN_FORK, Acceptor, connect

_LOOK_SECONDS = 0.05
_OUTPUT_BYTES = 16_000
_MAIN = """
from debugserver.protocol.startup import importing
with importing(for_game=True):
    from debugserver.replay.monkey.runners import serve
serve()
"""


class Runner:
    def __init__(self, cwd: Path, hash_seed: int) -> None:
        self._cwd = cwd
        self._variables = {"PYTHONHASHSEED": str(hash_seed), "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
        self._cleanup = contextlib.ExitStack()
        self._link: Connection | None = None

    def close(self) -> None:
        self._link = None
        self._cleanup.close()

    @contextlib.contextmanager
    def play(self, plan: Plan, cancel: threading.Event) -> Iterator[tuple[Outcome, Path]]:
        """How a run ended, and its scratch folder, which lasts as long as the block."""
        with tempfile.TemporaryDirectory(prefix="tecs-monkey-", ignore_cleanup_errors=True) as scratch:
            link, outcome = self._link or self._start(), None
            try:
                link.send((plan, scratch))
                while (message := _receive(link, cancel)) is not None:
                    outcome = message
            except (EOFError, OSError):
                self.close()
            except Cancelled:
                self.close()
                raise
            output = _end_of(Path(scratch, OUTPUT))
            outcome = outcome or Outcome(self._death(output), *COUNTS.unpack(Path(scratch, PROGRESS).read_bytes()))
            outcome.output = output
            yield outcome, Path(scratch)

    def _start(self) -> Connection:
        command = [sys.executable, "-P", "-c", _MAIN]
        child = self._cleanup.enter_context(ChildGame(command, env=self._variables, cwd=self._cwd))

        def check() -> None:
            if child.process.poll() is not None:
                raise child.explain("The monkey could not start.")

        with Acceptor() as acceptor:
            assert child.process.stdin is not None
            child.process.stdin.write(f"{acceptor.address} {acceptor.secret}\n".encode())
            child.process.stdin.flush()
            self._link = self._cleanup.enter_context(acceptor.accept(check))
        return self._link

    def _death(self, output: str) -> Fault:
        """From what `faulthandler` wrote, for a run that could not speak for itself."""
        cause = re.search(r"^(Timeout \(|Fatal Python error: |Windows fatal exception: ).*", output, re.MULTILINE)
        if cause is None:
            raise NoGameError(f"A run ended without a word. Its output:\n{output}")
        places = re.findall(r'^  File "(.*)", line (\d+) in (.*)$', output[cause.end() :], re.MULTILINE)
        file, line, function = next((each for each in places if is_recorded(each[0])), (None, 0, None))
        is_hang = cause[1].startswith("Timeout")
        error = NO_END if is_hang else cause[0]
        return Fault("hang" if is_hang else "crash", error, file and Path(file).name, int(line) or None, function)


def _receive(link: Connection, cancel: threading.Event) -> Outcome | None:
    while not link.poll(_LOOK_SECONDS):
        if cancel.is_set():
            raise Cancelled
    message: Outcome | None = link.recv()
    return message


def _end_of(path: Path) -> str:
    with contextlib.suppress(OSError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _OUTPUT_BYTES))
        return file.read().decode(errors="replace").replace("\r\n", "\n")
    return ""


def serve() -> None:
    """A runner's own process."""
    link = connect(*sys.stdin.readline().split())
    with contextlib.suppress(ImportError):
        importlib.import_module("pygame")  # Once, and not in each fork.
    with contextlib.suppress(EOFError):
        while True:
            plan, scratch = link.recv()
            if sys.platform == "linux" and CAN_FORK:
                with warnings.catch_warnings(action="ignore"):  # Of NumPy's idle threads.
                    child = os.fork()
                if child:
                    os.waitpid(child, 0)
                    link.send(None)
                    continue
            Playthrough(plan, scratch, link.send).play()
