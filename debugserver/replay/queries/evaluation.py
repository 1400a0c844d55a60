"""`eval` in a replay. It runs in a worker of its own, so whatever it does, the replay stays as it was."""

from collections.abc import Callable
from typing import Generic, TypeVar

from debugserver.replay.workers import Probe, ReplayedGame, Replays

R = TypeVar("R")


def evaluate_apart(replays: Replays, function: Callable[[ReplayedGame], R]) -> R:
    return replays.run(_Evaluation(function), replays.now, replays.now)


class _Evaluation(Probe[R], Generic[R]):
    runs_code = needs_picture = True

    def __init__(self, function: Callable[[ReplayedGame], R]) -> None:
        self._function = function

    def end(self, scene: ReplayedGame) -> R:
        return self._function(scene)
