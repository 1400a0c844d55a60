"""The commands that mean something else in a replay. Each takes the place of the built-in one of the same name."""

import contextlib
import os
from bisect import bisect_right
from concurrent.futures import Future
from functools import partial
from time import perf_counter
from typing import Any

import msgspec

from debugserver.commands import snapshots
from debugserver.commands.evaluation import Evaluated
from debugserver.commands.running import Ending, Stepped
from debugserver.commands.status import Info, Stack
from debugserver.core.caller import Caller
from debugserver.core.declare import Resume, Running
from debugserver.core.options import Options
from debugserver.protocol.errors import CommandError, invalid_param
from debugserver.protocol.limits import MAX_STEP_FRAMES
from debugserver.recording.file import folders
from debugserver.replay.queries.diff import Diff, find_diff
from debugserver.replay.queries.evaluation import evaluate_apart
from debugserver.replay.workers import Replay, Replays
from debugserver.replay.workers.run import Run
from debugserver.replay.workers.work import in_background
from debugserver.server.replaying import remote
from debugserver.server.replaying.current import CurrentWorker

_RECENT_FRAMES = 60
# A replay that cannot keep up goes as fast as it can, and does not make up for lost time.
_MOST_LAG_SECONDS = 0.25


class ReplayCommands:
    def __init__(self, run: Run, current: CurrentWorker, caller: Caller, options: Options) -> None:
        self._options = options
        self._run = run
        self._current = current
        self._caller = caller
        self._speed = 1.0
        self._interruptions = 0
        self._clock = 0.0
        """While it plays: the time in the recorded run."""
        self._played_at: float | None = None

    @property
    def is_playing(self) -> bool:
        return self._played_at is not None

    def info(self) -> Info:
        run, update = self._run, self._current.update
        info: Info = self._current.call(remote.info)
        recent = [each for each in run.summary.seconds[max(0, update - _RECENT_FRAMES) : update] if each]
        replay = Replay(
            file=str(run.summary.path.absolute()),
            frames=run.frame_at(run.updates),
            verified_to=run.frame_at(run.verified) if run.verified >= 0 else -1,
            crash=run.crash or run.recorded_crash,
            update=update,
            updates=run.updates,
            seconds=run.seconds_at(update),
            divergence=run.divergence,
        )
        return msgspec.structs.replace(
            info,
            pid=os.getpid(),
            frozen=not self.is_playing,
            speed=self._speed,
            fps=info.fps if self.is_playing else 0.0,
            frame_ms=round(1000 * sum(recent) / max(1, len(recent)), 3),
            black_box=None,
            replay=replay,
        )

    def stack(self) -> Stack:
        stack: Stack = self._current.call(remote.stack)
        return stack

    def snapshot_save(self, name: str) -> snapshots.SnapshotFile:
        self._current.check()
        path, data = self._current.call(remote.snapshot, name)
        with snapshots.saving(name):
            folders.write_whole(path, data)
        return snapshots.describe(path)

    def eval(self, code: str) -> Future[Evaluated]:
        if not self._caller.may_run_code(self._options):
            message = "eval is off. Ask with `tecs-replay FILE eval CODE`, or serve the replay with --allow-eval."
            raise CommandError("not_allowed", message)
        self._current.check()
        run, now = self._run, self._current.update
        return in_background(
            lambda work: evaluate_apart(Replays(run, now, work), partial(remote.evaluate, code)),
            self._caller.progress(),
        )

    def freeze(self) -> Info:
        self.interrupt()
        return self.info()

    def unfreeze(self) -> Info:
        self._current.check()
        self.interrupt()
        if self._current.update < self._run.updates:
            self._current.call(remote.release)
            self._played_at, self._clock = perf_counter(), self._run.seconds_at(self._current.update)
        return self.info()

    def speed(self, factor: float) -> Info:
        self._speed = factor
        return self.info()

    def seek(self, frame: int | None = None, update: int | None = None) -> Running[Info]:
        run = self._run
        if frame is not None and update is not None:
            raise invalid_param("update", "Give either frame or update, not both.")
        if update is None:
            update = run.updates if frame is None else run.update_of(frame)
        elif update > run.updates:
            message = f"The run has only {run.updates:,} updates."
            raise CommandError("not_recorded", message, first=run.frame_at(0), last=run.frame_at(run.updates))
        self.interrupt()
        yield from self._current.move(update, self._caller.progress())
        return self.info()

    def rewind(self, frame: int) -> Running[Info]:
        """As in a live game, a frame after the last one means the end."""
        is_past_end = frame > max(self._run.summary.frames, default=0)
        return (yield from self.seek(None if is_past_end else frame))

    def step(self, frames: int = 1, dt: float | None = None, until: str | None = None) -> Running[Stepped]:
        if dt is not None:
            raise CommandError("read_only", "A replay's frames are as long as they were, so step takes no dt.")
        if frames > MAX_STEP_FRAMES:
            raise CommandError("limit", f"One step runs at most {MAX_STEP_FRAMES:,} frames. Take several.")
        current, progress = self._current, self._caller.progress()
        current.check()
        self.interrupt()
        interruptions, goal = self._interruptions, self._after_frames(current.update, frames)
        current.call(remote.release)
        ended_by: Ending | None
        while not (ended_by := current.advance(min(goal, self._run.last_true), until)):
            yield Resume.AT_ONCE
            if self._interruptions != interruptions:
                return Stepped(*msgspec.structs.astuple(self.info()), ended_by="client")
        if current.has_diverged or (ended_by == "frames" and current.update < goal):
            yield from current.move(goal, progress)
        return Stepped(*msgspec.structs.astuple(self.info()), ended_by=ended_by)

    def profile(self, frames: int = 60, system: str | None = None) -> Running[msgspec.Raw]:
        """The frames are stepped through, as those of a frozen game are."""
        # A frame that crashed has no time, and would leave the profiler running.
        frames = min(frames, sum(map(bool, self._run.summary.seconds[self._current.update :])))
        if not frames:
            raise CommandError("not_recorded", "No whole frame comes after this one. Seek to an earlier one first.")
        self._current.call(remote.release)
        params = {"frames": frames, "system": system}
        with contextlib.closing(self._current.command("tecs.profile", params, self._caller)) as profiling:
            next(profiling)
            yield from self.step(frames)
            self._current.call(remote.hold)
            return (yield from profiling)

    def diff(self, from_frame: int, to_frame: int | None = None, **rest: Any) -> Future[Diff]:
        if to_frame is None:
            self._current.check()
        run, now = self._run, self._current.update
        return in_background(
            lambda work: find_diff(Replays(run, now, work), from_frame, to_frame, rest), self._caller.progress()
        )

    def play(self) -> None:
        """Keep up with the recorded run's pace. The proxy calls it between services."""
        if self._played_at is None:
            return
        run, current, now = self._run, self._current, perf_counter()
        self._clock = min(self._clock, run.seconds_at(current.update + 1) + _MOST_LAG_SECONDS * self._speed)
        self._clock += (now - self._played_at) * self._speed
        self._played_at = now
        is_over = self._clock >= run.seconds_at(run.updates)
        goal = run.updates if is_over else bisect_right(run.summary.played, self._clock)
        halt = current.advance(min(goal, run.last_true))
        if halt == "breakpoint" or current.has_diverged or current.update >= run.last_true:
            self.interrupt()

    def interrupt(self) -> None:
        self._interruptions += 1
        self._played_at = None

    def _after_frames(self, update: int, count: int) -> int:
        """Where so many frames from an update lead, with any frozen updates after them."""
        run = self._run
        while update < run.updates:
            runs_frame = update == run.updates - 1 or run.frame_at(update + 1) != run.frame_at(update)
            if runs_frame and count == 0:
                break
            update, count = update + 1, count - runs_frame
        return update
