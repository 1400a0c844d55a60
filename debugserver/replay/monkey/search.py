"""Plays on every core for a while, then shrinks and records each distinct failure."""

import contextlib
import itertools
import os
import queue
import random
import re
import shutil
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from msgspec import Struct

from debugserver.inspection.query.syntax import parse_filter
from debugserver.protocol.errors import CommandError, NoGameError
from debugserver.recording.file import folders
from debugserver.recording.locating import describe_source
from debugserver.replay.monkey import presses
from debugserver.replay.monkey.presses import Press
from debugserver.replay.monkey.run import RECORDING, Fault, Kind, Outcome, Plan
from debugserver.replay.monkey.runners import Runner
from debugserver.replay.workers.work import Cancelled, cores

FRAMES_IN_RUN = 3600
HANG_SECONDS = 5.0

_FIRST_FRAMES = 30
# A suspected hang is only reported once it has lasted `HANG_SECONDS`.
_SUSPECT_SECONDS, _SHRINKING_SECONDS = 2.0, 0.4
_QUITTING_FRAMES = 2


class Failure(Struct):
    """`replay` is null if the same input did not fail again."""

    kind: Kind
    error: str
    file: str | None
    line: int | None
    frame: int
    inputs: list[Press]
    replay: str | None


class StatesReached(Struct):
    reached: list[str]
    missed: list[str]


class Findings(Struct):
    """`notes` says what the monkey could not try."""

    runs: int
    frames: int
    failures: list[Failure]
    states: StatesReached
    seed: int
    notes: list[str]


class _Case(NamedTuple):
    plan: Plan
    outcome: Outcome
    fault: Fault


class Search:
    """`progress` is given the share that is done, and some words. It is called on any thread."""

    def __init__(
        self,
        argv: list[str],
        seconds: float,
        never: str | None = None,
        seed: int | None = None,
        cwd: Path | None = None,
        output: Path | None = None,
        progress: Callable[[float, str], None] = lambda share, text: None,
    ) -> None:
        if never is not None:
            parse_filter(never)
        self._seconds, self._progress, self._output = seconds, progress, output
        self._seed = int.from_bytes(os.urandom(4)) if seed is None else seed
        self._cwd = (cwd or Path()).absolute()
        self._plan = Plan(argv, never, self._seed, [], FRAMES_IN_RUN, seconds, _SUSPECT_SECONDS)
        self._cores = cores()
        self._idle: queue.LifoQueue[Runner] = queue.LifoQueue()
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        self._total = Outcome()
        self._runs = 0
        self._quits: Counter[str] = Counter()
        self._pressed: Counter[str] = Counter()
        self._notes: dict[str, None] = {}
        self._is_filter_understood = False
        self._cases: dict[tuple[object, ...], _Case] = {}
        self._kept: set[Path] = set()
        self._cancel = threading.Event()
        self._end = 0.0

    def interrupt(self) -> None:
        """Play no more, and record what has been found. Safe in a signal's handler."""
        self._cancel.set()

    def run(self) -> Findings:
        with contextlib.ExitStack() as stack:
            for _ in range(self._cores):
                self._idle.put(stack.enter_context(contextlib.closing(Runner(self._cwd, self._seed))))
            pool = stack.enter_context(ThreadPoolExecutor(self._cores, "tecs monkey"))
            stack.callback(lambda: self._cancel.set())
            with contextlib.suppress(Cancelled):
                self._explore(pool)
            cases = list(self._cases.values())
            shrunk, end = list(cases), monotonic() + self._seconds
            with contextlib.suppress(Cancelled):
                for index in range(len(cases)):
                    self._end = monotonic() + (end - monotonic()) / (len(cases) - index)
                    for smaller in self._shrink(pool, cases[index]):
                        shrunk[index] = smaller
                        self._progress(index / len(cases), f"shrunk to {len(smaller.plan.presses)} presses")
            was_interrupted, self._cancel = self._cancel.is_set(), threading.Event()
            self._progress(1, "recording")
            failures = [each for each in pool.map(self._record, shrunk, cases) if each is not None]
        if not (failures or was_interrupted):
            self._check_it_played()
        total = self._total
        states = StatesReached(sorted(total.reached), sorted(total.created - total.reached))
        return Findings(self._runs, total.frames, failures, states, self._seed, list(self._notes))

    @contextlib.contextmanager
    def _playing(self, plan: Plan) -> Iterator[tuple[Outcome, Path]]:
        if self._cancel.is_set():
            raise Cancelled
        runner = self._idle.get()
        try:
            with runner.play(plan, self._cancel) as played:
                yield played
        finally:
            self._idle.put(runner)

    def _play(self, plan: Plan) -> Outcome:
        with self._playing(plan) as (outcome, _):
            return outcome

    # Exploring

    def _explore(self, pool: ThreadPoolExecutor) -> None:
        first = self._plan._replace(frames=_FIRST_FRAMES, seconds=HANG_SECONDS)  # It shows which keys the game has.
        self._end = monotonic() + self._seconds
        self._note(first, self._play(first))
        if self._total.frames:
            self._end = monotonic() + self._seconds
            for each in [pool.submit(self._keep_playing) for _ in range(self._cores)]:
                while not each.done():  # In naps, since Windows delivers no Ctrl-C to a wait.
                    with contextlib.suppress(TimeoutError):
                        each.exception(0.1)
                each.result()

    def _keep_playing(self) -> None:
        while (left := self._end - monotonic()) > 0:
            with self._lock:
                rng = random.Random(f"{self._seed} {(number := next(self._numbers))}")
                # A game may name its keys in another way, as in a file of settings.
                is_named = self._total.keys.difference(presses.MOUSE_BUTTONS) and number % 10
                keys = sorted(self._total.keys.union(() if is_named else presses.USUAL_KEYS))
                quits = {key: count / (self._pressed[key] + 1) for key, count in self._quits.items()}
                inputs = presses.generate(rng, keys, quits, self._total.window, FRAMES_IN_RUN)
            plan = self._plan._replace(seed=rng.getrandbits(32), presses=inputs, seconds=left)
            self._note(plan, self._play(plan))

    def _note(self, plan: Plan, outcome: Outcome) -> None:
        with self._lock:
            total = self._total
            self._runs += 1
            total.frames += outcome.frames
            total.window, total.output = max(total.window, outcome.window), outcome.output
            for name in ("created", "reached", "keys", "sources"):
                getattr(total, name).update(getattr(outcome, name))
            total.has_world |= outcome.has_world
            total.bad_filter = outcome.bad_filter or total.bad_filter
            self._is_filter_understood |= outcome.bad_filter is None and outcome.fault is None and outcome.frames > 0
            if outcome.refusal is not None:
                self._notes[f"Some runs ended early. {outcome.refusal}"] = None
            self._pressed.update(press.key for press in plan.presses if press.frame <= outcome.frames)
            if outcome.has_quit:
                last = range(outcome.frames - _QUITTING_FRAMES, outcome.frames + 1)
                self._quits.update(press.key for press in plan.presses if press.frame in last)
            if case := _case(plan, outcome):
                known = self._cases.setdefault(case.fault.likeness, case)
                self._cases[case.fault.likeness] = min(known, case, key=lambda each: len(each.plan.presses))
            text = f"{self._runs:,} runs, {total.frames:,} frames, {len(self._cases)} found"
            self._progress(1 - (self._end - monotonic()) / self._seconds, text)

    def _check_it_played(self) -> None:
        """A search that could not have failed must not pass."""
        total, never = self._total, self._plan.never
        if total.bad_filter is not None and never is not None and not self._is_filter_understood:
            source = b" ".join(Path(file).read_bytes() for file in total.sources)
            names = {word.encode() for word in re.findall(r"\b[A-Z]\w*", never)}
            if total.bad_filter.kind != "unknown_component" or not names <= set(re.findall(rb"\w+", source)):
                raise total.bad_filter
            self._notes[f"No run came to what --never names. {total.bad_filter.message}"] = None
        if not total.frames:
            said = "\n".join([*self._notes, total.output]).strip()
            raise NoGameError(
                f"The game ended before its first frame, so the monkey could not play it.\n{said}".strip()
            )
        if total.window == Outcome().window:
            self._notes["The game opened no pygame window, so it was played with no input."] = None
        if never is not None and not total.has_world:
            raise CommandError("not_supported", "The game has no world, so --never could not be checked.")

    # Shrinking and recording

    def _shrink(self, pool: ThreadPoolExecutor, case: _Case) -> Iterator[_Case]:
        """Ever smaller cases."""
        tried: set[tuple[Press, ...]] = set()
        patience = _SHRINKING_SECONDS if case.fault.kind == "hang" else _SUSPECT_SECONDS
        inputs = presses.simpler(case.plan.presses, case.outcome.frames)
        while (left := self._end - monotonic()) > 0:
            batch = list(itertools.islice((each for each in inputs if tuple(each) not in tried), self._cores))
            if not batch:
                return
            tried.update(map(tuple, batch))
            frames = min(FRAMES_IN_RUN, case.outcome.frames * 3 // 2 + 120)
            plans = [case.plan._replace(presses=each, frames=frames, seconds=left, patience=patience) for each in batch]
            found = filter(None, map(_case, plans, pool.map(self._play, plans)))
            if same := [each for each in found if each.fault.likeness == case.fault.likeness]:
                yield (case := min(same, key=lambda each: len(each.plan.presses)))
                inputs = presses.simpler(case.plan.presses, case.outcome.frames)

    def _record(self, shrunk: _Case, whole: _Case) -> Failure | None:
        for case in [shrunk] if shrunk is whole else [shrunk, whole]:
            frames = case.outcome.frames + _FIRST_FRAMES
            plan = case.plan._replace(frames=frames, seconds=float("inf"), patience=HANG_SECONDS)
            plan = plan._replace(expected=(case.fault.kind, case.outcome.frames))
            with contextlib.suppress(Cancelled), self._playing(plan) as (outcome, scratch):
                if (again := _case(plan, outcome)) and again.fault.likeness == case.fault.likeness:
                    return _failure(again, self._keep(again, scratch / RECORDING))
        if whole.fault.kind == "hang" and not self._cancel.is_set():  # It was only slow.
            self._notes[f"A frame took over {_SUSPECT_SECONDS:g} s, at {whole.fault.file}:{whole.fault.line}."] = None
            return None
        return _failure(whole, None)

    def _keep(self, case: _Case, recording: Path) -> str:
        """Do for a contained run what `tecs-play` does in the data folder."""
        for file in case.outcome.sources or self._total.sources:
            text = Path(file).read_bytes()
            folders.store_source(describe_source(file, "", text).digest, text)
        game = folders.mark_of(f"{self._cwd} {self._plan.argv}")
        folder = (self._output or folders.data_folder() / "monkey" / game).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        place = () if case.fault.file is None else (Path(case.fault.file).stem, str(case.fault.line))
        name = "-".join([case.fault.kind, *place])
        with self._lock:
            paths = (folder / f"{name}{f'-{number}' * (number > 1)}.replay" for number in itertools.count(1))
            # Only our own folder is ever overwritten.
            path = next(each for each in paths if each not in self._kept and not (self._output and each.exists()))
            self._kept.add(path)
            shutil.move(recording, path)
            folders.list_run(path, str(self._cwd))
        return str(path)


def _case(plan: Plan, outcome: Outcome) -> _Case | None:
    used = [press for press in plan.presses if press.frame <= outcome.frames]
    return outcome.fault and _Case(plan._replace(presses=used), outcome, outcome.fault)


def _failure(case: _Case, replay: str | None) -> Failure:
    kind, error, file, line, _ = case.fault
    return Failure(kind, error, file, line, case.outcome.frame, case.plan.presses, replay)
