"""Folding a trace's changes, so that movement does not flood it.

A *run* is changes to one path, in a row. A change is *routine* if its cause changed that path a moment before too.
"""

from collections import deque
from dataclasses import dataclass
from typing import Any

Change = dict[str, Any]

_KEPT = 1_000
_FRAMES_IN_A_MOMENT = 5


@dataclass
class ChangeRun:
    first: Change
    last: Change
    causes: list[str]
    count: int = 1
    is_routine: bool = False

    @classmethod
    def of(cls, change: Change, is_routine: bool = False) -> "ChangeRun":
        return cls(change, change, [change["cause"]], is_routine=is_routine)

    @property
    def whole(self) -> Change:
        """The run as one change, from its first value to its last."""
        return self.first | {"new": self.last["new"], "cause": ", ".join(self.causes)}


class Runs:
    def __init__(self) -> None:
        self.kept: deque[ChangeRun] = deque(maxlen=_KEPT)
        """In the order in which they began."""
        self._open: dict[tuple[int, str], ChangeRun] = {}
        self._last_frames: dict[tuple[str, str], int] = {}

    def add(self, change: Change) -> None:
        path, cause, frame = change["path"], change["cause"], change["frame"]
        is_routine = 0 <= frame - self._last_frames.get((path, cause), frame + 1) <= _FRAMES_IN_A_MOMENT
        self._last_frames[path, cause] = frame
        run = self._open.get((change["entity"], path))
        if run and self._continues(run, change, is_routine):
            run.last, run.count, run.is_routine = change, run.count + 1, is_routine
            run.causes += [] if cause in run.causes else [cause]
            return
        if len(self._open) > _KEPT or len(self._last_frames) > _KEPT:
            self._open.clear()
            self._last_frames.clear()
        self.kept.append(ChangeRun.of(change, is_routine))
        self._open[change["entity"], path] = self.kept[-1]

    def _continues(self, run: ChangeRun, change: Change, is_routine: bool) -> bool:
        if not run.last["kind"] == change["kind"] == "set" or run.last["new"] != change["old"]:
            return False
        if run.causes == [change["cause"]]:
            return is_routine or self.kept[-1].first["seq"] <= run.last["seq"]
        return is_routine and run.is_routine
