"""Testing a whole game from outside, through its socket."""

import contextlib
import subprocess
import time
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from debugserver.client import ChildGame, CommandError, NoGameError, SyncClient
from debugserver.client.child import StrPath

__all__ = ["LaunchedGame", "launch"]

T = TypeVar("T")

__tracebackhide__ = True  # pytest then shows a refusal at the line of the test that made the call.

# A dying game closes its socket a moment before it prints its traceback.
_SECONDS_TO_DIE = 5


class LaunchedGame(SyncClient):
    """A client of a child process. When the game dies, the error shows what it printed."""

    def __init__(self, child: ChildGame, url: str) -> None:
        self.child = child
        super().__init__(url)

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return super()._run(work)
        except NoGameError as error:
            if not self._open:
                raise
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.child.process.wait(_SECONDS_TO_DIE)
            raise self.child.explain(str(error)) from None


@contextlib.contextmanager
def launch(
    argv: Sequence[StrPath],
    *,
    env: Mapping[str, str] | None = None,
    cwd: StrPath | None = None,
    frozen: bool = True,
    timeout: float = 60,
) -> Iterator[LaunchedGame]:
    """Run a game as a child process for the length of a `with` block, and give a client of it.

    The game has run `STARTUP` and stands at frame 0, unless `frozen` is false. `env` adds to this process's
    environment. `timeout` is how long the game may take to start.
    """
    deadline = time.monotonic() + timeout
    with (
        ChildGame(argv, env={"TECS_FROZEN": "1" if frozen else "", **(env or {})}, cwd=cwd) as child,
        LaunchedGame(child, child.wait_for_url(timeout)) as game,
    ):
        while not _is_ticking(game):
            if time.monotonic() > deadline:
                where = game.stack()["stack"].rstrip()
                raise child.explain(f"The game has not begun to update within {timeout:g} s:\n{where}\n")
        yield game


def _is_ticking(game: SyncClient) -> bool:
    """A game may load its assets for longer than a request waits."""
    try:
        game.info()
    except CommandError as error:
        if error.kind != "not_ticking":
            raise
        return False
    return True
