"""Finds out why a replay left the recorded run.

The file holds only checksums, which cannot name a field. So the run is played twice more, by *twins* that share no
process. If they disagree, the game is nondeterministic, and the first system after which they do is the cause.
If they agree, something outside the game was different when it was recorded.
"""

import contextlib
from functools import partial
from itertools import zip_longest
from time import process_time
from typing import Any, NamedTuple, TypeVar

from debugserver.inspection.mirrored import PLAIN, search
from debugserver.inspection.query import variables
from debugserver.inspection.query.rows import components_of
from debugserver.inspection.values.showing import show
from debugserver.protocol.errors import CommandError
from debugserver.protocol.paths import format_step
from debugserver.recording.replay_session import Mismatch
from debugserver.replay.workers.pool import WorkerPool
from debugserver.replay.workers.probes import Probe, ReplayedGame
from debugserver.replay.workers.work import Work
from tecs import Packed, Tag
from tecs.introspect import Monitor, System, View

R = TypeVar("R")

Values = dict[tuple[int | None, str], Any]
"""What is shown of each entity's components, and of each resource."""

_VARIABLE_BUDGET = 20_000
_SAMPLES = 64
# In entities. A larger world takes too long to compare in every update, so it is sampled.
_ALWAYS_COMPARED = 2000
_QUICK_SECONDS = 0.002
_RAREST = 12


class TwinReport(NamedTuple):
    """`values` are the twins', if they disagree."""

    update: int
    twins_disagree: bool
    system: str | None = None
    entity: int | None = None
    path: str | None = None
    values: list[Any] | None = None
    variables: str | None = None
    """Words about the environment variables that the game read, which format 2 did not record."""


def _both(one: WorkerPool, other: WorkerPool, work: Work, probe: Probe[R], start: int, stop: int) -> list[R]:
    def run_probe(pool: WorkerPool, work: Work) -> R:
        with pool.reach(start, work) as worker:
            return pool.run_probe(worker, probe, stop, work)

    second = work.branch(partial(run_probe, other))
    return [run_probe(one, work), second.result()]


def compare_whole(one: WorkerPool, other: WorkerPool, updates: int, work: Work) -> tuple[Mismatch | None, int]:
    """Where twins first differ in anything, if they do. Also, at most how many updates lay between two comparisons."""
    first, second = _both(one, other, work, _Samples(), 0, updates)
    agreed, every = -1, 1
    for update in sorted(first.sums.keys() & second.sums.keys()):
        if first.sums[update] != second.sums[update]:
            return Mismatch(update, 0, agreed, "unknown", "", "entities"), every
        agreed, every = update, max(every, update - agreed)
    return first.mismatch or second.mismatch, every


def compare_twins(one: WorkerPool, other: WorkerPool, mismatch: Mismatch, work: Work) -> TwinReport:
    # They agree at `low`, as far as is known, and the mismatch came at `high`.
    low, high = min(mismatch.agreed_update, mismatch.update - 1), mismatch.update + (mismatch.part == "ending")
    with_variables = mismatch.part == "variables"
    with contextlib.suppress(CommandError):  # A twin that dies explains nothing.
        while True:
            probe = _Checksums(max(1, (high - low) // _SAMPLES), with_variables)
            first, second = _both(one, other, work, probe, max(0, low), high)
            parted = next((at for at, found in first.sums.items() if second.sums.get(at) != found), None)
            if parted is None:
                return _blame_environment(first, mismatch)
            low, high = max((at for at in first.sums if at < parted), default=-1), parted
            if high - low <= 1:
                return _first_difference(low, *_both(one, other, work, _Steps(with_variables), low, high))
    return TwinReport(mismatch.update, twins_disagree=False)


class _Sampled(NamedTuple):
    sums: dict[int, int]
    mismatch: Mismatch | None


class _Samples(Probe[_Sampled]):
    """Full checksums: at every update of a small world, and as often as doubling the time allows in a large one."""

    def __init__(self) -> None:
        self._sums: dict[int, int] = {}
        self._every = 1

    def begin(self, scene: ReplayedGame) -> None:
        began = self._since = process_time()
        self._sums[scene.update] = scene.checksum()
        self._since, self._at = process_time(), scene.update
        self._cost = self._since - began

    def entering(self, scene: ReplayedGame) -> None:
        is_small = self._cost < _QUICK_SECONDS if scene.view.host == PLAIN else len(scene.world) <= _ALWAYS_COMPARED
        if is_small or scene.update % self._every == 0:
            each = (process_time() - self._since) / (scene.update - self._at)
            self.begin(scene)
            # A power of two, so that twins which choose differently still have updates in common.
            self._every = 1 << min(_RAREST, int(self._cost / max(each, 1e-6)).bit_length())

    def end(self, scene: ReplayedGame) -> _Sampled:
        if not scene.ended or scene.playback.summary.end is not None:  # A live game's file ends anywhere.
            self.begin(scene)
        return _Sampled(self._sums, scene.playback.mismatch)


class _Sums(NamedTuple):
    sums: dict[int, int]
    reads: dict[str, tuple[int, str | None, str]]


class _Checksums(Probe[_Sums]):
    """Full checksums at both ends of a stretch, and at every so many updates between."""

    def __init__(self, every: int, with_variables: bool) -> None:
        self._every, self._with_variables = every, with_variables
        self._sums: dict[int, int] = {}

    def begin(self, scene: ReplayedGame) -> None:
        if scene.has_world:
            self._sums[scene.update] = scene.checksum(self._with_variables)

    def entering(self, scene: ReplayedGame) -> None:
        if scene.update % self._every == 0:
            self.begin(scene)

    def end(self, scene: ReplayedGame) -> _Sums:
        self.begin(scene)
        return _Sums(self._sums, dict(scene.playback.environment_reads))


class _Step(NamedTuple):
    system: str | None
    checksum: int
    changed: Values


class _Steps(Probe[list[_Step]], Monitor):
    """The world at the start of a stretch, and what changed in each system and after the last."""

    def __init__(self, with_variables: bool) -> None:
        self._with_variables = with_variables

    def begin(self, scene: ReplayedGame) -> None:
        self._values: Values = {}
        self._steps: list[_Step] = []
        if scene.has_world:
            self.following(scene)

    def following(self, scene: ReplayedGame) -> None:
        self._scene, self._view = scene, scene.view
        self._note(None)
        scene.world.add_monitor(self)

    def system_finished(self, system: System, seconds: float) -> None:
        self._note(system.name)

    def system_failed(self, system: System | None, error: Exception) -> bool:
        self._note(None if system is None else system.name)
        return False

    def end(self, scene: ReplayedGame) -> list[_Step]:
        self._note(None)
        return self._steps

    def _note(self, system: str | None) -> None:
        checksum, before = self._scene.checksum(self._with_variables), self._values
        if not self._steps or checksum != self._steps[-1].checksum:
            self._values = _values(self._view, self._with_variables)
        changed = {
            key: self._values.get(key) for key in before | self._values if before.get(key) != self._values.get(key)
        }
        self._steps.append(_Step(system, checksum, changed))


def _values(view: View, with_variables: bool) -> Values:
    search(view.world)
    values: Values = {}
    for table in view.tables():
        ids = table.ids.tolist()
        for name, cls in components_of(view, table).items():
            column = table.column(cls)
            if issubclass(cls, Packed):
                column = [dict(zip(column, row, strict=True)) for row in zip(*column.values(), strict=True)]
            for entity, component in zip(ids, column, strict=False):
                values[entity, name] = {} if issubclass(cls, Tag) else show(view, component)
    for scope, name, value in variables.scopes.listed() if with_variables or view.host == PLAIN else ():
        values[None, f"{scope}.{name}"] = show(view, value, _VARIABLE_BUDGET)
    resources = view.world.resources
    return values | {(None, cls.__name__): show(view, resources[cls]) for cls in resources if resources.persists(cls)}


def _first_difference(update: int, first: list[_Step], second: list[_Step]) -> TwinReport:
    ours: Values = {}
    theirs: Values = {}
    for one, other in zip(first, second, strict=False):
        ours |= one.changed
        theirs |= other.changed
        if one.checksum != other.checksum or one.system != other.system:
            system = one.system if one.system == other.system else None
            for entity, name in ours | theirs:
                if found := _differing_part(name, ours.get((entity, name)), theirs.get((entity, name))):
                    return TwinReport(update, True, system, entity, *found)
            return TwinReport(update, True, system)
    return TwinReport(update, True)


def _differing_part(path: str, one: Any, other: Any) -> tuple[str, list[Any]] | None:
    if one == other:
        return None
    parts: list[tuple[str | int, Any, Any]] = []
    if isinstance(one, dict) and isinstance(other, dict):
        parts = [(key, one.get(key), other.get(key)) for key in one | other if not key.startswith("$")]
    elif isinstance(one, list) and isinstance(other, list):
        parts = [(index, *pair) for index, pair in enumerate(zip_longest(one, other))]
    deeper = (_differing_part(path + format_step(step), ours, theirs) for step, ours, theirs in parts)
    return next(filter(None, deeper), (path, [one, other]))


def _blame_environment(sums: _Sums, mismatch: Mismatch) -> TwinReport:
    """Only a read that came just before the mismatch names a system."""
    reads = sums.reads
    words = ", ".join(f"{name} at {line}" for name, (_, _, line) in reads.items()) or None
    recent = [system for update, system, _ in reads.values() if update >= mismatch.agreed_update]
    system = recent[0] if len(set(recent)) == 1 else None
    return TwinReport(mismatch.update, False, system, variables=words)
