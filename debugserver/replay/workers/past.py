"""The part through which commands reach the past."""

import contextlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from debugserver.client.child import ChildGame
from debugserver.client.replaying import replay_url, start_replay
from debugserver.core.caller import Caller
from debugserver.core.declare import Part
from debugserver.protocol.errors import CommandError
from debugserver.recording import hooks
from debugserver.replay.workers.replays import Replays
from debugserver.replay.workers.run import Run
from debugserver.replay.workers.work import Cancelled, Progress, Work, in_background
from debugserver.replay.workers.worker import CAN_FORK
from tecs.introspect import View

T = TypeVar("T")

_FOLLOW_SECONDS = 2.0


class Past(Part):
    """Answers questions about a live game by replaying its recording so far. `tecs-replay` has a subclass."""

    def __init__(self, view: View, caller: Caller) -> None:
        self._view = view
        self._caller = caller
        self._pid = os.getpid()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._run: Run | None = None
        self._follower: threading.Thread | None = None
        self._beside: ChildGame | None = None

    def close(self) -> None:
        if os.getpid() != self._pid:  # The workers are the parent's.
            return
        self._closed.set()
        with self._lock:
            for each in (self._run, self._beside):
                if each is not None:
                    each.close()

    @property
    def file(self) -> str | None:
        """The file that this game is being recorded to."""
        path = hooks.box.path
        return None if path is None else str(path)

    def require(self, label: str) -> None:
        """Refuse a command that needs a recording, if there is none."""
        if self.file is None:
            raise _no_black_box(label)

    def look(self, function: Callable[[View], T]) -> T:
        """Call a function on the world where the user stands. In a replay, it and its result are pickled."""
        return function(self._view)

    def ask(self, label: str, question: Callable[[Replays], T]) -> Future[T]:
        """Put a question to the past on a thread of its own, while the game goes on."""
        now = hooks.box.update + 1

        def answer(run: Run, work: Work) -> T:
            try:
                return question(Replays(run, min(now, run.updates), work))
            finally:
                self._keep_following(run)

        return self.study(label, answer)

    def study(self, label: str, function: Callable[[Run, Work], T]) -> Future[T]:
        """Call a function on a thread of its own, with the run as it is recorded so far."""
        if (path := hooks.box.flush()) is None:
            raise _no_black_box(label)
        return in_background(lambda work: function(self._read(path), work), self._progress())

    def open_beside(self, run: Run) -> str:
        """Start a `tecs-replay` of the run, in the place of any earlier one, and wait for its URL."""
        with self._lock:
            if self._closed.is_set():
                raise Cancelled
            if self._beside is not None:
                self._beside.close()
            child = self._beside = start_replay(run.summary.path, run.folder, listed=False)
        return replay_url(child)

    def _progress(self) -> Progress | None:
        return None if self._caller.job is None else self._caller.progress()  # A watch has no job.

    def _read(self, path: Path) -> Run:
        with self._lock:
            if self._closed.is_set():
                raise Cancelled
            if self._run is None:
                self._run = Run(path, None, trust=True, is_live=True)
            self._run.refresh()
            return self._run

    def _keep_following(self, run: Run) -> None:
        """Keep the forks up with the game, so that the next question has little to replay."""

        def follow() -> None:
            with contextlib.suppress(Cancelled, CommandError):
                while not self._closed.wait(_FOLLOW_SECONDS):
                    run.refresh()
                    run.play_to(run.updates - 1, Work(self._closed.is_set))

        with self._lock:
            if CAN_FORK and self._follower is None:
                self._follower = threading.Thread(target=follow, name="tecs past", daemon=True)
                self._follower.start()


def _no_black_box(label: str) -> CommandError:
    message = (
        f"{label} needs a recording of this run, and there is none. Start the game with `tecs-play game.py`, "
        "or make `debugserver.blackbox()` its first line."
    )
    return CommandError("no_black_box", message)
