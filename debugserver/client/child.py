"""A game as a child process that never outlives its parent.

The child finds a *launch id* in `TECS_LAUNCH` and its server puts that in the runtime file, so the parent
knows its own game from others, even behind a wrapper such as `uv run`.
"""

import asyncio
import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Self

from debugserver.client.dialing import RETRY_SECONDS
from debugserver.client.process_group import ProcessGroup
from debugserver.protocol.discovery import running_games, runtime_directory
from debugserver.protocol.errors import NoGameError

StrPath = str | os.PathLike[str]

OWNER_TOKEN = "TECS_OWNER_TOKEN"
"""The variable by which a parent gives a replay the secret that lets it, and no other client, run code."""

_OUTPUT_BYTES = 16_000


class ChildGame:
    """Starts a game, and ends it on `close()` or when this process ends, even by being killed.

    `env` adds to this process's environment. The game's input is a pipe, `process.stdin`.
    """

    def __init__(
        self, argv: Sequence[StrPath], *, env: Mapping[str, str] | None = None, cwd: StrPath | None = None
    ) -> None:
        if isinstance(argv, str):
            raise TypeError(f"Give the command as a list, such as [sys.executable, 'game.py'], not {argv!r}.")
        self._owner_token = (env or {}).get(OWNER_TOKEN)
        self._launch = secrets.token_hex(8)
        variables = {
            **os.environ,
            "PYTHONUNBUFFERED": "1",
            **({"PYTHONIOENCODING": "utf-8"} if sys.platform == "win32" else {}),
            "TECS_RUNTIME_DIR": str(runtime_directory().absolute()),
            **(env or {}),
            "TECS_LAUNCH": self._launch,
        }
        self._directory = Path(variables["TECS_RUNTIME_DIR"])
        with contextlib.ExitStack() as cleanup:
            # A file, not a pipe, so that a talkative game never blocks. Appending lets us read it meanwhile.
            self._output = cleanup.enter_context(tempfile.TemporaryFile("a+b"))
            self._family = cleanup.enter_context(contextlib.closing(ProcessGroup()))
            self.process = subprocess.Popen(
                argv,
                env=variables,
                cwd=cwd,
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=self._output,
                **self._family.popen_options,
            )
            cleanup.callback(self._end_game)
            self._family.adopt(self.process)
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
        with self._reader() as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _OUTPUT_BYTES))
            return file.read().decode(errors="replace").replace("\r\n", "\n")

    def explain(self, problem: str) -> NoGameError:
        """An error that adds how the game ended, if it did, and what it printed."""
        status = self.process.poll()
        ending = "" if status is None else f" The game exited with status {status}."
        output = self.output().rstrip()
        printed = f" Its output:\n{output}" if output else " It printed nothing."
        return NoGameError(problem + ending + printed)

    def _reader(self) -> contextlib.AbstractContextManager[IO[bytes]]:
        if sys.platform == "win32":  # There a child does not inherit appending, so our seek would move its writes.
            return open(self._output.name, "rb", opener=lambda path, flags: os.open(path, flags | os.O_TEMPORARY))
        return contextlib.nullcontext(self._output)

    def _look_for_url(self, timeout: float) -> Iterator[str | None]:
        deadline = time.monotonic() + timeout
        while self.process.poll() is None:
            games = running_games(self._directory)
            owner = f"&owner={self._owner_token}" if self._owner_token else ""
            yield next((game.url + owner for game in games if game.launch == self._launch), None)
            if time.monotonic() > deadline:
                hint = "For a game that has none of its own, launch ['tecs-play', 'game.py']."
                raise self.explain(f"The game started no DebugServer within {timeout:g} s. {hint}")
        raise self.explain("The game ended before it could be reached.")

    def _end_game(self) -> None:
        self._family.end(self.process)
        self.process.kill()
        self.process.communicate()
        running_games(self._directory)  # Sweeps the runtime file of a game that had to be killed.


def start_demo(entities: int | None = None, *, seed: int | None = None, name: str | None = None) -> ChildGame:
    """Start the demo game, running and with no window."""
    options = {"entities": entities, "seed": seed, "name": name}
    flags = [f"--{option}={value}" for option, value in options.items() if value is not None]
    return ChildGame([sys.executable, "-P", "-m", "debugserver.demo", *flags])
