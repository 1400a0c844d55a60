"""The part through which commands reach the past."""

import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from time import perf_counter
from typing import TypeVar

from debugserver.client.child import ChildGame
from debugserver.client.kept import DEFAULT_SECONDS
from debugserver.client.replaying import replay_url, start_replay
from debugserver.core.caller import Caller
from debugserver.core.declare import Part
from debugserver.inspection.query.names import meanings_of
from debugserver.protocol.errors import CommandError
from debugserver.recording import hooks
from debugserver.recording.following import Follower
from debugserver.replay.workers.replays import Replays
from debugserver.replay.workers.run import Run
from debugserver.replay.workers.work import Cancelled, Progress, Work, in_background
from debugserver.replay.workers.worker import CAN_FORK, HAS_SHORTCUTS
from tecs.introspect import View

T = TypeVar("T")

_FOLLOW_SECONDS = 1.0
# A client that stays this long is an inspector or a script, and no single command.
_STAY_SECONDS = 3.0
# Workers outlast the last client by this many times what it would take to play the run again.
_KEPT_PER_SECOND_PLAYED = 5


class Past(Part):
    """Answers questions about a live game by replaying its recording so far. `tecs-replay` has a subclass.

    While a client is attached, workers keep up with the game, so that a question has little to replay.
    """

    def __init__(self, view: View, caller: Caller) -> None:
        self._view = view
        self._caller = caller
        self._pid = os.getpid()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._run: Run | None = None
        self._following = threading.Lock()
        self._attached_at = math.inf
        self.attended_at = perf_counter()
        """When a client was last seen to be attached."""
        self._questions: set[Work] = set()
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

    def attend(self, has_clients: bool) -> None:
        """The server's thread calls this regularly while anyone is attached, and once more."""
        now = self.attended_at = perf_counter()
        self._attached_at = min(self._attached_at, now) if has_clients else math.inf
        # Not in a game that records itself, which may be a player's.
        is_played = isinstance(hooks.box, Follower) and hooks.box.drives_loop and hooks.box.path is not None
        if now - self._attached_at > _STAY_SECONDS and CAN_FORK and HAS_SHORTCUTS and is_played:
            self._start_following()

    def require(self, label: str) -> None:
        """Refuse a command that needs a recording, if there is none."""
        if self.file is None:
            raise _no_black_box(label)

    def look(self, function: Callable[[View], T]) -> T:
        """Call a function on the world where the user stands. In a replay, it and its result are pickled."""
        return function(self._view)

    def ask(self, label: str, question: Callable[[Replays], T]) -> Future[T]:
        """Put a question to the past on a thread of its own, while the game goes on."""
        now, names = hooks.box.update + 1, meanings_of(self._view)
        return self.study(label, lambda run, work: question(Replays(run, min(now, run.updates), work, names)))

    def study(self, label: str, function: Callable[[Run, Work], T]) -> Future[T]:
        """Call a function on a thread of its own, with the run as it is recorded so far."""
        if (path := hooks.box.flush()) is None:
            raise _no_black_box(label)

        def answer(work: Work) -> T:
            self._questions.add(work)
            try:
                return function(self._read(path), work)
            finally:
                self._questions.discard(work)
                self._start_following()

        return in_background(answer, self._progress())

    def open_beside(self, run: Run, idle: float, may_run_code: bool) -> str:
        """Start a `tecs-replay` of the run, in the place of any earlier one, and wait for its URL."""
        with self._lock:
            if self._closed.is_set():
                raise Cancelled
            if self._beside is not None:
                self._beside.close()
            child = self._beside = start_replay(
                run.summary.path, run.folder, listed=False, idle=idle, may_run_code=may_run_code
            )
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

    def _start_following(self) -> None:
        if self._following.acquire(blocking=False):
            threading.Thread(target=self._follow, name="tecs past", daemon=True).start()

    def _follow(self) -> None:
        is_playing = CAN_FORK
        while not self._closed.is_set() and self._is_needed():
            try:
                if is_playing and self._is_attended() and not self._questions and (path := hooks.box.path):
                    run = self._read(path)
                    run.play_to(run.updates - 1, Work(lambda: self._closed.is_set() or not self._is_attended()))
            except CommandError:  # A question will meet the same fault, and report it.
                is_playing = False
            except Cancelled:
                pass
            self._closed.wait(_FOLLOW_SECONDS)

    def _is_attended(self) -> bool:
        return self._attached_at < math.inf

    def _is_needed(self) -> bool:
        """End what nobody needs any more, and say whether anything is left."""
        with self._lock:
            if self._beside is not None and self._beside.process.poll() is not None:
                self._beside.close()
                self._beside = None
            worth = 0 if self._run is None else self._run.cost * _KEPT_PER_SECOND_PLAYED
            is_recent = perf_counter() - self.attended_at < min(DEFAULT_SECONDS, max(_STAY_SECONDS, worth))
            if self._is_attended() or self._questions or is_recent:
                return True
            if self._run is not None:
                self._run.close()
                self._run = None
            if self._beside is None:
                self._following.release()
            return self._beside is not None


def _no_black_box(label: str) -> CommandError:
    message = (
        f"{label} needs a recording of this run, and there is none. Start the game with `tecs-play game.py`, "
        "or make `debugserver.blackbox()` its first line."
    )
    return CommandError("no_black_box", message)
