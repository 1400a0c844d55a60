"""Asking a recorded run about its past, from a live game or from `tecs-replay`.

A *worker* is a process that runs the game again from its file. A *fork* is an idle worker, kept so that others
can start from where it stands. A *probe* is code that rides along in a worker and brings back a result.

An *update* is a place in the run: the entry to that call of `update` or `step`, counted from 0. The number of
updates stands for the crash or the end, and -1 for the moment before the game's first line.
"""

from debugserver.replay.workers.past import Past
from debugserver.replay.workers.pool import Hung
from debugserver.replay.workers.probes import Probe, ReplayedGame
from debugserver.replay.workers.replays import Replays
from debugserver.replay.workers.results import Replay
from debugserver.replay.workers.work import Cancelled

__all__ = ["Cancelled", "Hung", "Past", "Probe", "Replay", "ReplayedGame", "Replays"]
