"""Commands that record the game, go back in it, and compare two of its moments."""

from contextlib import nullcontext
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from debugserver.commands.status import Info, Status
from debugserver.core.declare import Read, command
from debugserver.inspection.diff.worlds import WorldDifference
from debugserver.inspection.query.columns import Matches, join_ids
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.rows import components_of
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.fitting import Omitted, fitting
from debugserver.live.checkpoints import DEFAULT_BUDGET_MB, MEGABYTE, CheckpointStore, CheckpointSummary
from debugserver.live.control import Control
from debugserver.live.history import HistoryEvent
from debugserver.protocol.errors import CommandError, failure
from debugserver.protocol.limits import MAX_PAGE_ROWS
from debugserver.protocol.roles import Filter, about
from tecs import World
from tecs.introspect import View

_LARGEST_BUDGET_MB = 1_000_000
_OUTSIDE_A_HOSTS_WORLD = ("globals", "processors' attributes")


class Timeline(Struct, omit_defaults=True):
    """`frames` are those with a checkpoint. `problem` says why recording stopped, if it did so by itself.

    `transitions` are the events of `history` since the first checkpoint, less those that a rewind abandoned.
    If a reply cannot hold all, the oldest of `transitions` and then of `checkpoints` are left out.
    """

    frames: list[int]
    recording: bool
    every: int | None
    used_mb: float
    budget_mb: float
    problem: str | None
    checkpoints: list[CheckpointSummary]
    transitions: list[HistoryEvent]
    omitted: Omitted = 0


class Changed(Struct):
    entity: int
    path: str
    old: Any
    new: Any


class ChangedResource(Struct):
    path: str
    old: Any
    new: Any


class Stacks(Struct):
    old: list[str]
    new: list[str]


class Counts(Struct):
    spawned: int
    despawned: int
    changed: int


class Group(Struct):
    """How many entities with these states and components came and went."""

    states: list[str]
    components: list[str]
    spawned: int
    despawned: int


class Diff(Struct):
    """`counts` are the lengths of the three lists before `limit`, and `total` is their sum."""

    from_frame: int
    to_frame: int
    spawned: list[int]
    despawned: list[int]
    changed: list[Changed]
    stack: Stacks
    total: int
    counts: Counts
    groups: list[Group]
    resources: list[ChangedResource]


@command("write", "record.start", changes_world=False)
def start(
    recorder: CheckpointStore,
    budget_mb: Annotated[
        float, Meta(gt=0, le=_LARGEST_BUDGET_MB), about("The memory that the checkpoints may hold.")
    ] = DEFAULT_BUDGET_MB,
    every: Annotated[int, Meta(ge=1), about("Frames between checkpoints, whatever that costs.")] | None = None,
) -> Timeline:
    """Take a checkpoint now and more as the game runs, for `rewind` and `diff`.

    Unless `every` is given, they come as often as 5% of the game's time allows. When the budget is full the
    older ones thin out, and the first stays.
    """
    recorder.start(int(budget_mb * MEGABYTE), every)
    return timeline(recorder)


@command("write", "record.stop", changes_world=False)
def stop(recorder: CheckpointStore, discard: Annotated[bool, about("Also free the checkpoints.")] = False) -> Timeline:
    """Take no more checkpoints. Those already taken stay, unless discarded."""
    recorder.stop(discard)
    return timeline(recorder)


@command("read")
def timeline(recorder: CheckpointStore) -> Timeline:
    """List the frames that have a checkpoint, and the memory that they hold."""
    frames, moments = list(recorder.frames), [each.moment for each in recorder.recorded]
    checkpoints = fitting(moments, newest=True, beside=frames)
    transitions = fitting(list(recorder.transitions), newest=True, beside=(frames, checkpoints, recorder.problem))
    return Timeline(
        frames=frames,
        recording=recorder.recording,
        every=recorder.every,
        used_mb=recorder.used / MEGABYTE,
        budget_mb=recorder.budget / MEGABYTE,
        problem=recorder.problem,
        checkpoints=checkpoints,
        transitions=transitions,
        omitted=len(moments) - len(checkpoints) + len(recorder.transitions) - len(transitions),
    )


@command("write")
def rewind(
    view: View,
    recorder: CheckpointStore,
    control: Control,
    status: Status,
    frame: Annotated[int, about("The frame to go back to.")],
) -> Info:
    """Go to the newest checkpoint at or before a frame, and freeze.

    The values go back into the objects that the game holds, and `not_rewound` lists those that could not.
    Later checkpoints stay until the game runs again, so a rewind can also go forward.
    """
    world, checkpoint = view.world, recorder.at_or_before(frame)
    control.freeze()
    version = view.version
    try:
        world.restore(checkpoint, in_place=True)
    except Exception as error:
        if view.version == version:
            raise
        raise failure("hook_failed", "The rewind happened, but an observer of SnapshotLoaded raised", error) from None
    control.not_rewound = [*checkpoint.not_rewound, *(_OUTSIDE_A_HOSTS_WORLD if view.host else ())]
    return status.info()


@command("read")
def diff(
    world: World,
    recorder: CheckpointStore,
    from_frame: Annotated[int, about("The frame to compare from.")],
    to_frame: Annotated[int, about("The frame to compare with, if not the present one.")] | None = None,
    where: Filter | None = None,
    limit: Annotated[int, Meta(ge=0), about("The most to give of each list.")] = MAX_PAGE_ROWS,
) -> Read[Diff]:
    """Show what was spawned, despawned and changed between two frames.

    Each frame stands for the newest checkpoint at or before it, and the result says which those were.
    `where` keeps the entities that match at either end.
    """
    old = recorder.at_or_before(from_frame)
    is_now = to_frame is None or (to_frame == world.frame and to_frame not in recorder.frames)
    new = None if to_frame is None or is_now else recorder.at_or_before(to_frame)

    def read(view: View) -> Diff:
        with (
            view.opened(old, yield_to_game) as before,
            nullcontext(view) if new is None else view.opened(new, yield_to_game) as after,
        ):
            return compare(view, before, after, where, limit)

    return Read(read)


def compare(view: View, old: View, new: View, where: str | None = None, limit: int = MAX_PAGE_ROWS) -> Diff:
    """`view` is the world that knows the names in the filter."""
    if limit > MAX_PAGE_ROWS:
        raise CommandError("limit", f"A diff lists at most {MAX_PAGE_ROWS:,} of each. Narrow it with `where`.")
    matching = None if where is None else EntityFilter(view, where)
    found = WorldDifference(old, new, matching, limit)
    spawned, despawned = (np.sort(join_ids(part.ids for part in parts)) for parts in (found.spawned, found.despawned))
    return Diff(
        from_frame=old.world.frame,
        to_frame=new.world.frame,
        spawned=spawned[:limit].tolist(),
        despawned=despawned[:limit].tolist(),
        changed=[Changed(entity, each.path, each.old, each.new) for entity, each in found.changed],
        stack=Stacks(old.world.list_states(), new.world.list_states()),
        total=len(spawned) + len(despawned) + found.changes,
        counts=Counts(len(spawned), len(despawned), found.changes),
        groups=_groups(view, found.spawned, found.despawned)[:MAX_PAGE_ROWS],
        resources=[ChangedResource(each.path, each.old, each.new) for each in found.resources()],
    )


def _groups(view: View, spawned: list[Matches], despawned: list[Matches]) -> list[Group]:
    """The kinds of entity that came and went, the greatest growth first."""
    groups: dict[frozenset[type], Group] = {}
    for part in spawned + despawned:
        groups.setdefault(part.table.types, Group(part.table.states, list(components_of(view, part.table)), 0, 0))
    for part in spawned:
        groups[part.table.types].spawned = len(part)
    for part in despawned:
        groups[part.table.types].despawned = len(part)
    return sorted(groups.values(), key=lambda group: group.despawned - group.spawned)
