"""A whole run at a glance, from its file alone."""

from typing import TypeVar

import numpy as np
from msgspec import Struct

from debugserver.replay.workers.run import Run

M = TypeVar("M", bound="RunPoint")

_MOST_MARKS = 1_000


class RunPoint(Struct):
    update: int
    frame: int


class Stretch(RunPoint):
    seconds: float


class StackChange(RunPoint):
    stack: list[str]


class Overview(Struct):
    """The frames that ran are cut into equal stretches. `marks` are their starts, and `ms` their worst times."""

    updates: int
    frames: int
    seconds: float
    ms: list[float]
    marks: list[Stretch]
    transitions: list[StackChange]
    stops: list[RunPoint]
    crash: RunPoint | None


def overview_of(run: Run, width: int) -> Overview:
    summary, updates = run.summary, run.updates
    times = np.array(summary.seconds[:updates])
    ran = np.flatnonzero(times)  # A frozen update ran no frame.
    count = min(width, len(ran))
    starts = [int(ran[index * len(ran) // count]) for index in range(count)]
    worst = np.maximum.reduceat(times, starts).tolist() if starts else []
    marks = list(summary.marks)
    stacks = [StackChange(mark.update, mark.frame, mark.data or []) for mark in marks if mark.kind == "stack"]
    if not stacks or stacks[0].update > 0:
        stacks.insert(0, StackChange(0, run.frame_at(0), []))
    return Overview(
        updates=updates,
        frames=run.frame_at(updates),
        seconds=run.seconds_at(updates),
        ms=[round(seconds * 1000, 2) for seconds in worst],
        marks=[Stretch(update, run.frame_at(update), run.seconds_at(update)) for update in starts],
        transitions=_thinned(stacks, updates),
        stops=_thinned([RunPoint(mark.update, mark.frame) for mark in marks if mark.kind == "stop"], updates),
        crash=RunPoint(updates, run.frame_at(updates)) if run.recorded_crash or _ends_frozen_by_error(run) else None,
    )


def _ends_frozen_by_error(run: Run) -> bool:
    last = next((mark for mark in reversed(run.summary.marks) if mark.kind in ("stop", "load")), None)
    return last is not None and last.text == "error" and not any(run.summary.seconds[last.update + 1 :])


def _thinned(moments: list[M], updates: int) -> list[M]:
    """If there are too many, the first, and the last in each short stretch of the run."""
    if len(moments) <= _MOST_MARKS:
        return moments
    return [moments[0], *{each.update * _MOST_MARKS // (updates + 1): each for each in moments[1:]}.values()]
