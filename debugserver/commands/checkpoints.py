"""Commands that keep checkpoints in memory, go back to one, and compare two of its moments."""

from concurrent.futures import Future
from contextlib import nullcontext
from typing import Annotated

from msgspec import Meta, Struct

from debugserver.commands.status import Info, Status
from debugserver.core.declare import Read, command
from debugserver.inspection.query.names import check_has_ecs
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.fitting import Omitted, fitting
from debugserver.live.checkpoints import DEFAULT_BUDGET_MB, MEGABYTE, CheckpointStore, CheckpointSummary
from debugserver.live.control import Control
from debugserver.live.history import HistoryEvent
from debugserver.protocol.errors import failure
from debugserver.protocol.limits import MAX_PAGE_ROWS
from debugserver.protocol.roles import Filter, about
from debugserver.replay.queries.diff import Diff, compare, find_diff
from debugserver.replay.workers import Past
from tecs import World
from tecs.introspect import View

_LARGEST_BUDGET_MB = 1_000_000
_OUTSIDE_A_HOSTS_WORLD = ("processors' attributes",)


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


@command("write", "record.start", changes_world=False)
def start(
    view: View,
    store: CheckpointStore,
    budget_mb: Annotated[
        float, Meta(gt=0, le=_LARGEST_BUDGET_MB), about("The memory that the checkpoints may hold.")
    ] = DEFAULT_BUDGET_MB,
    every: Annotated[int, Meta(ge=1), about("Frames between checkpoints, whatever that costs.")] | None = None,
) -> Timeline:
    """Take a checkpoint now and more as the game runs, for `rewind` and `diff`.

    Unless `every` is given, they come as often as 5% of the game's time allows. When the budget is full the
    older ones thin out, and the first stays.
    """
    check_has_ecs(view, "record.start")
    store.start(int(budget_mb * MEGABYTE), every)
    return timeline(store)


@command("write", "record.stop", changes_world=False)
def stop(store: CheckpointStore, discard: Annotated[bool, about("Also free the checkpoints.")] = False) -> Timeline:
    """Take no more checkpoints. Those already taken stay, unless discarded."""
    store.stop(discard)
    return timeline(store)


@command("read")
def timeline(store: CheckpointStore) -> Timeline:
    """List the frames that have a checkpoint, and the memory that they hold."""
    frames, moments = list(store.frames), [each.moment for each in store.recorded]
    checkpoints = fitting(moments, newest=True, beside=frames)
    transitions = fitting(list(store.transitions), newest=True, beside=(frames, checkpoints, store.problem))
    return Timeline(
        frames=frames,
        recording=store.recording,
        every=store.every,
        used_mb=store.used / MEGABYTE,
        budget_mb=store.budget / MEGABYTE,
        problem=store.problem,
        checkpoints=checkpoints,
        transitions=transitions,
        omitted=len(moments) - len(checkpoints) + len(store.transitions) - len(transitions),
    )


@command("write")
def rewind(
    view: View,
    store: CheckpointStore,
    control: Control,
    status: Status,
    frame: Annotated[int, about("The frame to go back to.")],
) -> Info:
    """Go to the newest checkpoint at or before a frame, and freeze.

    The values go back into the objects that the game holds, and `not_rewound` lists those that could not.
    Later checkpoints stay until the game runs again, so a rewind can also go forward.
    """
    check_has_ecs(view, "rewind")
    world, checkpoint = view.world, store.at_or_before(frame)
    control.freeze()
    version = view.version
    try:
        world.restore(checkpoint, in_place=True)
    except Exception as error:
        if view.version == version:
            raise
        raise failure("hook_failed", "The rewind happened, but an observer of SnapshotLoaded raised", error) from None
    control.not_rewound = [
        *checkpoint.not_rewound,
        *store.variables_changed_since(checkpoint),
        *(_OUTSIDE_A_HOSTS_WORLD if view.host else ()),
    ]
    return status.info()


@command("read")
def diff(
    world: World,
    store: CheckpointStore,
    past: Past,
    from_frame: Annotated[int, about("The frame to compare from.")],
    to_frame: Annotated[int, about("The frame to compare with, if not the present one.")] | None = None,
    where: Filter | None = None,
    limit: Annotated[int, Meta(ge=0), about("The most to give of each list.")] = MAX_PAGE_ROWS,
) -> Read[Diff] | Future[Diff]:
    """Show what was spawned, despawned and changed between two frames.

    A game that is being recorded can compare any two. In any other, each frame stands for the newest checkpoint at
    or before it, and the result says which those were. `where` keeps the entities that match at either end.
    """
    if past.file is not None and not (from_frame in store.frames and to_frame in (None, world.frame, *store.frames)):
        end, params = None if to_frame == world.frame else to_frame, {"where": where, "limit": limit}
        return past.ask("diff", lambda replays: find_diff(replays, from_frame, end, params))
    old = store.at_or_before(from_frame)
    is_now = to_frame is None or (to_frame == world.frame and to_frame not in store.frames)
    new = None if to_frame is None or is_now else store.at_or_before(to_frame)

    def read(view: View) -> Diff:
        with (
            view.opened(old, yield_to_game) as before,
            nullcontext(view) if new is None else view.opened(new, yield_to_game) as after,
        ):
            return compare(view, before, after, where, limit)

    return Read(read)
