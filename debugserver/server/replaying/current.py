"""The current worker, as the proxy's thread sees it: where the user stands, and how that place is changed."""

import contextlib
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from debugserver.core.caller import Caller
from debugserver.core.declare import Resume, Running
from debugserver.protocol.catalog import BUILT_IN_PREFIX
from debugserver.protocol.errors import CommandError
from debugserver.protocol.messages import Params
from debugserver.replay.workers.run import Run
from debugserver.replay.workers.work import Progress, Work, in_background
from debugserver.replay.workers.worker import Worker
from debugserver.server.replaying import remote

SLICE_SECONDS = 0.03

_MOST_STANDING = 2
_WATCH = "a watch"
_tickets = itertools.count()


class _Reply(msgspec.Struct):
    result: msgspec.Raw = msgspec.Raw(b"null")
    error: dict[str, Any] | None = None


class CurrentWorker:
    def __init__(self, run: Run, wake: Callable[[], None]) -> None:
        self._run = run
        self._wake = wake
        self._worker: Worker | None = None
        self._settings: remote.Settings = {}
        self._is_playing_on = False
        self._is_touched = False
        """One of the game's own commands has run in it, and may have done more than read."""
        self.is_set_up = False
        """A client may have left something in it, such as a breakpoint."""
        self.refusal: CommandError | None = None
        """Why the world cannot be shown until the next seek."""

    @property
    def update(self) -> int:
        return 0 if self._worker is None else self._worker.place.update

    @property
    def is_open(self) -> bool:
        return self._worker is not None

    @property
    def has_diverged(self) -> bool:
        return self._worker is not None and self._worker.place.mismatch is not None

    def close(self) -> None:
        """Leave the worker for the run's next proxy, if it is as a new one would be."""
        worker, self._worker = self._worker, None
        if worker is not None:
            is_changed = self.is_set_up or self._is_touched or self.refusal or worker.place.mismatch
            if is_changed or not worker.is_idle:
                worker.close()
            else:  # One that is pushed out ends as it is freed.
                self._run.standing = dict(
                    [*self._run.standing.items(), (worker.place.update, worker)][-_MOST_STANDING:]
                )

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._worker is None:
            raise self.refusal or CommandError("replay_failed", "The replay has not opened.")
        self._run.share_doubt(self._worker)
        return self._worker.call(function, *arguments)

    def check(self) -> None:
        if self.refusal is not None:
            raise CommandError.from_wire(self.refusal.to_wire())
        if self.has_diverged:
            raise CommandError("diverged", "The replay has just left the recorded run. `verify` says where and why.")

    def read(self, name: str, params: Params) -> msgspec.Raw:
        """Run a command that does not wait."""
        self.check()
        reply = self._forward(remote.Forwarded(next(_tickets), name, params, _WATCH, False))
        assert isinstance(reply, bytes)
        return _outcome_of(reply)

    def command(self, name: str, params: Params, caller: Caller) -> Running[msgspec.Raw]:
        request = remote.Forwarded(next(_tickets), name, params, caller.session.name, caller.in_batch)
        self.check()
        try:
            while isinstance(reply := self._forward(request), remote.Waiting):
                if reply.seconds is not None and reply.error is not None:
                    caller.give_up_after(reply.seconds, CommandError.from_wire(reply.error))
                yield Resume.ON_CHANGE
        except GeneratorExit:
            self.call(remote.withdraw, request.ticket)
            raise
        return _outcome_of(reply)

    def advance(self, stop: int, until: str | None = None) -> remote.Halt | None:
        """Play a slice. None means that there is more to play."""
        halt: remote.Halt | None = self.call(remote.advance, stop, SLICE_SECONDS, until)
        assert self._worker is not None
        # A command may have upset this worker, so only another can prove a mismatch.
        if not self.has_diverged:
            self._run.observe(self._worker.place)
        return halt

    def open(self, update: int, progress: Progress) -> Running[None]:
        """If the update is past a mismatch, stand before that, and refuse to show the world in its place."""
        try:
            yield from self.move(update, progress)
        except CommandError as refusal:
            if refusal.kind != "diverged":
                raise
            yield from self._fall_back(refusal, progress)
            self.refusal = refusal

    def move(self, update: int, progress: Progress) -> Running[None]:
        """Go to an update. If that is refused, stay, or go back to before the mismatch."""
        if self._is_nearest(update):
            yield from self._play_on(update, progress)
            if not self.has_diverged:
                return
        try:
            yield from self._take(partial(_approach, self._run, update), progress)
        except CommandError as refusal:
            if self.has_diverged and refusal.kind == "diverged":
                yield from self._fall_back(refusal, progress)
            raise

    def _forward(self, request: remote.Forwarded) -> bytes | remote.Waiting:
        if self._is_playing_on and request.client != _WATCH:  # A wait must notice nothing on a seek's way.
            return remote.Waiting()
        self._is_touched |= not request.name.startswith(BUILT_IN_PREFIX)
        reply: bytes | remote.Waiting = self.call(remote.run_command, request)
        return reply

    def _fall_back(self, refusal: CommandError, progress: Progress) -> Running[None]:
        if self._run.last_true >= 0:
            yield from self._take(partial(_approach, self._run, self._run.last_true), progress)
        else:  # No frame is true. This worker only answers `info`.
            yield from self._take(partial(self._run.pool.reach, 0), progress)
            self.refusal = refusal

    def _take(self, fetch: Callable[[Work], Worker], progress: Progress) -> Running[None]:
        future = in_background(fetch, progress)
        future.add_done_callback(lambda _: self._wake())
        try:
            while not future.done():
                yield Resume.ON_CHANGE
        finally:
            future.cancel()
        self._replace(future.result())

    def _is_nearest(self, update: int) -> bool:
        """Whether playing on is the quickest way. Only other workers leave forks, so they take the long ways."""
        if self._worker is None or self._worker.is_dead or self.refusal or self.has_diverged:
            return False
        if self._is_touched or not self.update <= update <= self._run.last_true:
            return False
        forks = self._run.pool.forks
        return forks is None or (forks.nearest(update).update <= self.update and update <= self._run.played)

    def _play_on(self, update: int, progress: Progress) -> Running[None]:
        assert self._worker is not None
        start, settings = self.update, self.call(remote.hand_over)
        work, self._is_playing_on = Work(lambda: False, progress), True
        try:
            while self.call(remote.approach, update, SLICE_SECONDS):
                work.report(self.update - start, update - start, "replaying")
                yield Resume.AT_ONCE
        finally:
            self._is_playing_on = False
            self.call(remote.take_over, settings)
        if not self.has_diverged:
            self._run.observe(self._worker.place)

    def _replace(self, worker: Worker) -> None:
        if self._worker is not None:
            with self._worker as old, contextlib.suppress(CommandError):  # One that died has nothing to hand over.
                self._settings = old.call(remote.hand_over)
        self._worker, self.refusal, self._is_touched = worker, None, False
        worker.call(remote.take_over, self._settings)


def _approach(run: Run, update: int, work: Work) -> Worker:
    run.check(update, work)
    if standing := run.standing.pop(update, None):
        with contextlib.suppress(CommandError):  # It may have died.
            standing.call(remote.hand_over)
            return standing
    with contextlib.ExitStack() as undo:
        worker = undo.enter_context(run.reach(max(0, update - remote.PICTURE_UPDATES), work, with_picture=True))
        while worker.call(remote.approach, update, SLICE_SECONDS, work=work):
            work.check()
        run.observe(worker.place)
        if worker.place.mismatch is not None:
            raise run.refusal(work)
        undo.pop_all()
    return worker


def _outcome_of(encoded: bytes) -> msgspec.Raw:
    """A command's result, which stays encoded, or else its refusal."""
    reply = msgspec.json.decode(encoded, type=_Reply)
    if reply.error is not None:
        raise CommandError.from_wire(reply.error)
    return reply.result
