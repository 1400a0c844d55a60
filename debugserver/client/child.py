"""A game as a child process that never outlives its parent.

The child finds a *launch id* in `TECS_LAUNCH` and its server puts that in the runtime file, so the parent
knows its own game from others, even behind a wrapper such as `uv run`. A *guard* is a tiny second process
that kills the game if the parent dies first.
"""

import asyncio
import contextlib
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from debugserver.client.dialing import RETRY_SECONDS
from debugserver.discovery import running_games, runtime_directory
from debugserver.protocol.errors import NoGameError

StrPath = str | os.PathLike[str]

_SECONDS_TO_QUIT = 2
_OUTPUT_BYTES = 16_000

# The guard's input is a pipe from the parent, which the system closes however the parent ends.
_GUARD = """
import os, signal, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
pid = sys.stdin.read()
os.killpg(os.getpid(), signal.SIGKILL) if os.name == "posix" else os.kill(int(pid), 1)
"""


class ChildGame:
    """Starts a game, and ends it on `close()` or when this process ends, even by being killed.

    `env` adds to this process's environment. The game's input is a pipe, `process.stdin`.
    """

    def __init__(
        self, argv: Sequence[StrPath], *, env: Mapping[str, str] | None = None, cwd: StrPath | None = None
    ) -> None:
        if isinstance(argv, str):
            raise TypeError(f"Give the command as a list, such as [sys.executable, 'game.py'], not {argv!r}.")
        self._launch = secrets.token_hex(8)
        variables = {
            **os.environ,
            "PYTHONUNBUFFERED": "1",
            "TECS_RUNTIME_DIR": str(runtime_directory().absolute()),
            **(env or {}),
            "TECS_LAUNCH": self._launch,
        }
        self._directory = Path(variables["TECS_RUNTIME_DIR"])
        with contextlib.ExitStack() as cleanup:
            # A file, not a pipe, so that a talkative game never blocks. Appending lets us read it meanwhile.
            self._output = cleanup.enter_context(tempfile.TemporaryFile("a+b"))
            # The guard leads a process group, so a wrapper and its children all end together.
            guard_argv = [sys.executable, "-I", "-S", "-c", _GUARD]
            self._guard = subprocess.Popen(guard_argv, stdin=subprocess.PIPE, bufsize=0, process_group=0)
            cleanup.callback(self._guard.communicate)
            cleanup.callback(self._guard.kill)
            self.process = subprocess.Popen(
                argv,
                env=variables,
                cwd=cwd,
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=self._output,
                process_group=self._guard.pid,
            )
            cleanup.callback(self._end_game)
            assert self._guard.stdin
            self._guard.stdin.write(b"%d" % self.process.pid)
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def wait_for_url(self, timeout: float = 60) -> str:
        """The game's URL, once its server is up. If it never is, `NoGameError` shows its output."""
        looks = self._look_for_url(timeout)
        while not (url := next(looks)):
            time.sleep(RETRY_SECONDS)
        return url

    async def wait_for_url_async(self, timeout: float = 60) -> str:
        looks = self._look_for_url(timeout)
        while not (url := next(looks)):
            await asyncio.sleep(RETRY_SECONDS)
        return url

    def output(self) -> str:
        """The end of what the game has written to its standard output and error."""
        if self._output.closed:
            return ""
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _OUTPUT_BYTES))
        return self._output.read().decode(errors="replace")

    def explain(self, problem: str) -> NoGameError:
        """An error that adds how the game ended, if it did, and what it printed."""
        status = self.process.poll()
        ending = "" if status is None else f" The game exited with status {status}."
        output = self.output().rstrip()
        printed = f" Its output:\n{output}" if output else " It printed nothing."
        return NoGameError(problem + ending + printed)

    def _look_for_url(self, timeout: float) -> Iterator[str | None]:
        deadline = time.monotonic() + timeout
        while self.process.poll() is None:
            games = running_games(self._directory)
            yield next((game.url for game in games if game.launch == self._launch), None)
            if time.monotonic() > deadline:
                raise self.explain(f"The game started no DebugServer within {timeout:g} s.")
        raise self.explain("The game ended before it could be reached.")

    def _end_game(self) -> None:
        """Ask the game to quit, then kill whatever is left of it."""
        if sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGKILL):
                with contextlib.suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(self._guard.pid, number)
                    self.process.wait(_SECONDS_TO_QUIT)
        self.process.kill()
        self.process.communicate()
        running_games(self._directory)  # Sweeps the runtime file of a game that had to be killed.


def start_demo(entities: int | None = None, *, seed: int | None = None, name: str | None = None) -> ChildGame:
    """Start the demo game, running and with no window."""
    options = {"entities": entities, "seed": seed, "name": name}
    flags = [f"--{option}={value}" for option, value in options.items() if value is not None]
    return ChildGame([sys.executable, "-P", "-m", "debugserver.demo", *flags])
