"""Testing a whole game from outside, through its socket."""

import base64
import contextlib
import math
import re
import shutil
import subprocess
import tempfile
import time
import warnings
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from debugserver.client import ChildGame, CommandError, NoGameError, SyncClient
from debugserver.client.child import StrPath
from debugserver.client.crashes import CrashReporter
from debugserver.client.replaying import replay_url, start_replay

__all__ = ["LaunchedGame", "launch", "monkey", "replay"]

T = TypeVar("T")

__tracebackhide__ = True  # pytest then shows a refusal at the line of the test that made the call.

# A dying game closes its socket a moment before it prints its traceback.
_SECONDS_TO_DIE = 5

open_games: list["LaunchedGame"] = []
"""Those whose `launch` block has not ended, for the pytest plugin."""


class LaunchedGame(SyncClient):
    """A client of a child process. When the game dies, the error shows what it printed."""

    def __init__(self, child: ChildGame, url: str, strict: bool = False, cwd: StrPath | None = None) -> None:
        self.child = child
        self._strict, self._cwd = strict, cwd
        self._crashes = CrashReporter(self._glance, strict, partial(warnings.warn, category=RuntimeWarning))
        self._recording: str | None = None
        self._copies: list[Path] = []
        super().__init__(url)

    def call(self, method: str, /, *args: Any, **params: Any) -> Any:
        return self._crashes.call(method, partial(super().call, method, *args, **params))

    def keep_evidence(self) -> str:
        """Save a screenshot now, and the run's replay when the game ends. Say where they are."""
        try:
            png, lack = self._screenshot(), ""
        except CommandError as error:
            png, lack = "", str(error)
        except (NoGameError, TimeoutError):
            png, lack = "", "The game has ended, or is stuck."
        folder = Path(tempfile.mkdtemp(prefix="tecs-failure-") if png or self._recording else "")
        if png:
            (folder / "screenshot.png").write_bytes(base64.b64decode(png))
        picture = f"Screenshot: {folder / 'screenshot.png'}" if png else f"No screenshot. {lack}"
        if self._recording is None:
            return f"{picture}\nNo replay. To get one, launch the game through tecs-play."
        with contextlib.suppress(CommandError, NoGameError, TimeoutError):
            self._glance()  # A frozen game then writes out the rest.
        # A copy, since the black box keeps only the newest runs.
        self._copies.append(folder / "run.replay")
        self._copy_recording()
        return f"{picture}\nReplay: {self._copies[-1]}\nOpen it with tecs-inspect, from the game's folder."

    def _screenshot(self) -> str:
        try:
            shot = self._run(self._client.call("tecs.screenshot"), patience=_SECONDS_TO_DIE)
        except NoGameError:
            if self._recording is None:
                raise
            with replay(self._recording, self._cwd) as ended:
                shot = ended.call("tecs.screenshot")
        return str(shot["png"])

    def _glance(self) -> Any:
        """A mere warning is not worth waiting for a game that is stuck."""
        return self._run(self._client.call("tecs.info"), patience=None if self._strict else 1)

    def _is_ticking(self) -> bool:
        """A game may load its assets for longer than a request waits."""
        try:
            self._recording = super().call("tecs.info").get("black_box")
        except CommandError as error:
            if error.kind != "not_ticking":
                raise
            return False
        return True

    def _check_ending(self) -> None:
        """A game that crashed after the test's last call, or between two that did not show it, still counts."""
        try:
            self._crashes.look()
        except NoGameError:
            if self._strict and self.child.process.poll():
                raise self.child.explain("The game crashed.") from None

    def _copy_recording(self) -> None:
        for copy in self._copies if self._recording else ():
            with contextlib.suppress(OSError):
                shutil.copyfile(str(self._recording), copy)

    def _run(self, work: Coroutine[Any, Any, T], patience: float | None = None) -> T:
        try:
            return super()._run(work, patience)
        except CommandError as error:
            if isinstance(traceback := error.data.get("traceback"), str):  # As when a system raises in a `step`.
                error.add_note(traceback.rstrip())
            raise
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
    strict: bool = False,
) -> Iterator[LaunchedGame]:
    """Run a game as a child process for the length of a `with` block, and give a client of it.

    The game has run `STARTUP` and stands at frame 0, unless `frozen` is false. `env` adds to this process's
    environment. `timeout` is how long the game may take to start. A game that stops on an error gives a warning,
    or with `strict` fails the block. An exception that leaves the block says where a screenshot and the replay are.
    """
    deadline = time.monotonic() + timeout
    with contextlib.ExitStack() as stack:
        last = stack.enter_context(contextlib.ExitStack())
        variables = {"TECS_FROZEN": "1" if frozen else "", **(env or {})}
        child = stack.enter_context(ChildGame(argv, env=variables, cwd=cwd))
        game = stack.enter_context(LaunchedGame(child, child.wait_for_url(timeout), strict, cwd))
        last.callback(game._copy_recording)
        while not game._is_ticking():
            if time.monotonic() > deadline:
                where = game.stack()["stack"].rstrip()
                raise child.explain(f"The game has not begun to update within {timeout:g} s:\n{where}\n")
        open_games.append(game)
        stack.callback(open_games.remove, game)
        try:
            yield game
            game._check_ending()
        except BaseException as error:
            # pytest's own `fail` and `raises` are no Exception, and nor are a skip and Ctrl-C.
            if isinstance(error, Exception) or type(error).__name__ == "Failed":
                error.add_note(game.keep_evidence())
            raise


@contextlib.contextmanager
def replay(
    path: StrPath, cwd: StrPath | None = None, *, frame: int | None = None, trust: bool = False
) -> Iterator[LaunchedGame]:
    """Open a recorded run for the length of a `with` block, and give a client of it.

    It stands at the crash or the end, or else at `frame`. `cwd` is the game's folder, and `trust` is as `--trust`.
    """
    with (
        start_replay(path, cwd, frame=frame, trust=trust, listed=False) as child,
        LaunchedGame(child, replay_url(child)) as game,
    ):
        game.call("tecs.info")  # Answered once it stands there.
        yield game


def monkey(
    argv: Sequence[StrPath],
    seconds: float,
    *,
    never: str | None = None,
    seed: int | None = None,
    cwd: StrPath | None = None,
) -> dict[str, Any]:
    """Play a game with random input for `seconds`, and give what `tecs-play --monkey` prints in a pipe.

    `argv` is the script and its arguments, with or without `tecs-play` or `python` before them. Shrinking what it
    finds takes up to as long again. `assert not found["failures"]` is the usual test.
    """
    from debugserver.replay.monkey.search import Search  # It loads the recorder, which a client has no other use for.

    if isinstance(argv, str):
        raise TypeError(f"Give the command as a list, such as ['game.py'], not {argv!r}.")
    words = list(map(str, argv))
    words = words[bool(words and re.fullmatch(r"(tecs-play|python[\d.]*)(\.exe)?", Path(words[0]).name)) :]
    if not (words[1:] if words[:1] == ["-m"] else words and Path(cwd or "", words[0]).exists()):
        raise NoGameError(f"{words} does not start with a script that exists, or with -m and a module.")
    if not 0 < seconds < math.inf or not 0 <= (seed or 0) < 2**32:
        raise ValueError("seconds must be above 0, and seed from 0 to 4294967295.")
    found: dict[str, Any] = msgspec.to_builtins(Search(words, seconds, never, seed, Path(cwd or "")).run())
    return found
