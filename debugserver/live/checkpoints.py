"""Takes checkpoints as the game runs, within a budget of time and one of memory.

After a rewind or a load, the checkpoints and transitions that lie ahead are a future that may not happen
again. They stay until the game runs a frame.
"""

import logging
import statistics
from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from debugserver.core.budget import Account
from debugserver.core.declare import Part
from debugserver.live.history import History, HistoryEvent
from debugserver.live.left_behind import Notes, left_behind, take_notes
from debugserver.live.pacing import Pacing
from debugserver.protocol.errors import CommandError, failure
from debugserver.recording import hooks
from tecs import Checkpoint, World
from tecs.introspect import Monitor, System, Transition, View

logger = logging.getLogger("debugserver")

MEGABYTE = 1_000_000
DEFAULT_BUDGET_MB = 256
# Unless `every` asks for more. A full pass of the collector visits the objects nested in each one, and stalls the game.
_MOST_UNASKED = 120
# A checkpoint counts what it asked for, and the allocator gives out more than that.
_ALLOCATOR_SLACK = 1.1
_MOST_TRANSITIONS = 1_000


class CheckpointSummary(Struct, frozen=True):
    """What a checkpoint holds, in brief."""

    frame: int
    entities: int
    stack: tuple[str, ...]


class Recorded(NamedTuple):
    checkpoint: Checkpoint
    moment: CheckpointSummary
    next_seq: int
    """That of the first transition after it."""
    variables: Notes


class _KeptAlive:
    """The objects, such as Surfaces, that some checkpoints hold by reference. Each counts once."""

    def __init__(self) -> None:
        self._holders: Counter[int] = Counter()
        self._sizes: dict[int, int] = {}
        self.nbytes = 0

    def add(self, checkpoint: Checkpoint) -> None:
        for key, size in checkpoint.kept.items():
            if key not in self._sizes:
                self._sizes[key] = size
                self.nbytes += size
            self._holders[key] += 1

    def remove(self, checkpoint: Checkpoint) -> None:
        for key in checkpoint.kept:
            self._holders[key] -= 1
            if not self._holders[key]:
                self.nbytes -= self._sizes.pop(key)
                del self._holders[key]


class CheckpointStore(Part, Monitor):
    def __init__(self, world: World, history: History, pacing: Pacing) -> None:
        self._pacing = pacing
        self._stopwatch = pacing.budget.clock.stopwatch
        self._world = world
        self._history = history
        self._account = Account(pacing.budget.checkpoints)
        self._interval = 0.0
        self._costs: deque[float] = deque(maxlen=5)
        self._had_transition = False
        self._had_error = False
        self._future: set[int] = set()
        """The `seq` of each transition that the last load undid."""
        self.recorded: list[Recorded] = []
        self.frames: list[int] = []
        """The frame of each of `recorded`, oldest first."""
        self.transitions: deque[HistoryEvent] = deque(maxlen=_MOST_TRANSITIONS)
        self.recording = False
        self.every: int | None = None
        self.budget = DEFAULT_BUDGET_MB * MEGABYTE
        self._own_bytes = 0
        self._kept = _KeptAlive()
        self._kept_by_newest = 0
        self.problem: str | None = None
        """Why the recording stopped by itself."""

    def close(self) -> None:
        self.stop(discard=True)

    @property
    def used(self) -> int:
        """What the newest checkpoint refers to is left out: the game still uses it, and would hold it anyway."""
        return self._own_bytes + max(0, self._kept.nbytes - self._kept_by_newest)

    def hand_over(self) -> Any:
        settings = (self.budget, self.every) if self.recording else None
        self.stop(discard=True)
        return settings

    def take_over(self, settings: Any) -> None:
        if settings is not None:
            self.start(*settings)

    def start(self, budget: int, every: int | None) -> None:
        """Take a checkpoint and go on taking them. Earlier ones stay, as far as the budget allows."""
        spent = self._stopwatch()
        checkpoint = self._world.checkpoint()
        if _size(checkpoint) > budget:
            raise CommandError("limit", f"{_size_in_words(checkpoint)}. Give a larger budget_mb.")
        self.budget, self.every, self.problem = budget, every, None
        if not self._fits(checkpoint):
            self.stop(discard=True)
        self.recording = True
        self._keep(checkpoint, spent)
        self._world.add_monitor(self)

    def stop(self, discard: bool = False) -> None:
        self.recording = False
        if discard:
            self._drop(slice(None))
            self.transitions.clear()
            self._world.remove_monitor(self)

    def at_or_before(self, frame: int) -> Checkpoint:
        """The newest checkpoint that is not after a frame, or a refusal that says which there are."""
        if position := bisect_right(self.frames, frame):
            return self.recorded[position - 1].checkpoint
        past = " To look at any earlier frame, open the run with `past.open`." if hooks.box.path else ""
        if not self.frames:
            message = f"There are no checkpoints. `record.start` takes them from now on.{past}"
            raise CommandError("not_recorded", message, first=None, last=None)
        first, last = self.frames[0], self.frames[-1]
        message = f"That frame is before the checkpoints, which run from frame {first} to frame {last}.{past}"
        raise CommandError("not_recorded", message, first=first, last=last)

    def variables_changed_since(self, checkpoint: Checkpoint) -> list[str]:
        notes = next(each.variables for each in self.recorded if each.checkpoint is checkpoint)
        return left_behind(View(self._world), notes)

    def transition_started(self, transition: Transition) -> None:
        self._had_transition = True
        self.transitions += self._history.events.read(None, 1)

    def loaded(self) -> None:
        frame = self._world.frame
        first = min((each.next_seq for each in self.recorded[self._at(frame)]), default=0)
        self._future = {event.seq for event in self.transitions if event.frame >= frame and event.seq >= first}

    def system_failed(self, system: System | None, error: Exception) -> bool:
        self._had_error = True
        return False

    def frame_started(self) -> None:
        self._had_error = False

    def frame_finished(self) -> None:
        frame = self._world.frame
        self._forget_the_future(frame)
        # A checkpoint is a barrier, and what a failed system staged is not the recorder's to publish.
        if self.recording and not self._had_error and self._is_due(frame):
            began = perf_counter()
            self._record()
            self._pacing.seconds += perf_counter() - began

    def _is_due(self, frame: int) -> bool:
        if self.every is not None:
            return not self.frames or frame - self.frames[-1] >= self.every
        # The frame after a transition is worth having, so it may take the next one's turn.
        return self._account.pool.now() >= self._account.due_at - (self._interval if self._had_transition else 0.0)

    def _record(self) -> None:
        spent = self._stopwatch()
        try:
            checkpoint = self._world.checkpoint()
        except Exception as error:  # From a codec or a `__deepcopy__` of the game's.
            self._give_up(failure("error", "A checkpoint failed", error).message)
            return
        if self._fits(checkpoint):
            self._keep(checkpoint, spent)
        else:
            self._give_up(f"{_size_in_words(checkpoint)}, which does not fit in the budget beside the first.")

    def _fits(self, checkpoint: Checkpoint) -> bool:
        return sum(_size(each.checkpoint) for each in self.recorded[:1]) + _size(checkpoint) <= self.budget

    def _give_up(self, problem: str) -> None:
        self.recording, self.problem = False, problem
        logger.warning("Recording has stopped. %s", problem)

    def _keep(self, checkpoint: Checkpoint, spent: Callable[[], float]) -> None:
        moment = CheckpointSummary(checkpoint.frame, len(self._world), tuple(self._world.list_states()))
        place = self._at(moment.frame)
        self._drop(place)
        self.recorded.insert(
            place.start, Recorded(checkpoint, moment, self._history.events.next_seq, take_notes(View(self._world)))
        )
        self.frames.insert(place.start, moment.frame)
        self._own_bytes += _size(checkpoint)
        self._kept.add(checkpoint)
        self._kept_by_newest = sum(self.recorded[-1].checkpoint.kept.values())
        while self.used > self.budget or (self.every is None and len(self.frames) > _MOST_UNASKED):
            victim = _least_missed(self.frames)
            self._drop(slice(victim, victim + 1))
        self._had_transition = False
        self._costs.append(spent())
        # The median, so that one hiccup of the machine does not leave a long stretch unrecorded.
        cost = statistics.median_low(self._costs)
        self._interval = cost / self._account.pool.share
        if self.every is None:
            self._account.charge(cost)

    def _forget_the_future(self, frame: int) -> None:
        if self.frames and self.frames[-1] >= frame:
            self._drop(slice(bisect_left(self.frames, frame), None))
        if self._future:
            kept = [event for event in self.transitions if event.seq not in self._future]
            self.transitions, self._future = deque(kept, _MOST_TRANSITIONS), set()

    def _at(self, frame: int) -> slice:
        """Where a frame's checkpoint is, or would be."""
        return slice(bisect_left(self.frames, frame), bisect_right(self.frames, frame))

    def _drop(self, which: slice) -> None:
        for each in self.recorded[which]:
            self._own_bytes -= _size(each.checkpoint)
            self._kept.remove(each.checkpoint)
        del self.recorded[which], self.frames[which]
        self._kept_by_newest = sum(self.recorded[-1].checkpoint.kept.values()) if self.recorded else 0


def _least_missed(recorded: list[int]) -> int:
    """The position of the frame whose loss leaves the smallest gap for its age, so that gaps grow with age."""
    if len(recorded) <= 2:
        return len(recorded) - 1
    frames = np.array(recorded)
    return 1 + int(np.argmin((frames[2:] - frames[:-2]) / (frames[-1] - frames[1:-1])))


def _size(checkpoint: Checkpoint) -> int:
    return int(checkpoint.nbytes * _ALLOCATOR_SLACK)


def _size_in_words(checkpoint: Checkpoint) -> str:
    return f"One checkpoint of this world takes {_size(checkpoint) / MEGABYTE:.3g} MB"
