"""`diff`: what was spawned, despawned and changed between two worlds, or two frames of a recording."""

from typing import Any

import numpy as np
from msgspec import Struct

from debugserver.inspection.diff.worlds import WorldDifference
from debugserver.inspection.mirrored import search
from debugserver.inspection.query.columns import Matches, join_ids
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.rows import components_of
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import MAX_PAGE_ROWS
from debugserver.replay.workers import Probe, ReplayedGame, Replays
from tecs.introspect import View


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


class DiffProbe(Probe[Diff]):
    """How the world differs between the two ends of a stretch."""

    def __init__(self, is_forwards: bool, params: dict[str, Any]) -> None:
        self._is_forwards = is_forwards
        self._params = params

    def begin(self, scene: ReplayedGame) -> None:
        search(scene.world)
        self._earlier = View(scene.view.open(scene.world.checkpoint()))

    def end(self, scene: ReplayedGame) -> Diff:
        search(scene.world)
        old, new = (self._earlier, scene.view) if self._is_forwards else (scene.view, self._earlier)
        return compare(scene.view, old, new, **self._params)


def find_diff(replays: Replays, from_frame: int, to_frame: int | None, params: dict[str, Any]) -> Diff:
    """One worker takes a checkpoint at the earlier frame, and plays on to the later."""
    old, new = replays.update_of(from_frame), replays.now if to_frame is None else replays.update_of(to_frame)
    return replays.run(DiffProbe(old <= new, params), min(old, new), max(old, new))
