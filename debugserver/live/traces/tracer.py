"""Follows the world, and notes every change to the traced entities and resources with who made it.

A trace by key follows the key from one holder to the next. A trace by id sleeps while its entity is dead,
in case a rewind brings it back, and ends if the id goes to a new entity.
"""

import contextlib
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from debugserver.core.declare import Part
from debugserver.core.options import Options
from debugserver.inspection.diff.differences import Difference, difference
from debugserver.inspection.diff.large import LargeParts
from debugserver.inspection.diff.traced import Scanner, Traced
from debugserver.inspection.mirrored import search
from debugserver.inspection.query.columns import Ids
from debugserver.inspection.query.filters import WORLD
from debugserver.inspection.query.names import resource_types, variable_named
from debugserver.live.blame import Actor, Blame
from debugserver.live.guard import guarded
from debugserver.live.pacing import Pacing
from debugserver.live.ring import Ring
from debugserver.live.traces.filters import TraceFilter
from debugserver.live.traces.log import PacedCheck, TracedChange
from debugserver.protocol.errors import CommandError
from tecs.introspect import MISSING, Monitor, View

MAX_TRACES = 256
CAPACITY = 10_000
# Large values have an account of their own, so that the small fields beside them stay exact.
_LARGE_SHARE_OF_TIME = 0.02
_LARGE_CAUSE = "unknown: the component is too large to check after every system"
_POLICY_ACTIONS = {
    ("add", "Paused"): "pause",
    ("remove", "Paused"): "resume",
    ("add", "Disabled"): "disable",
    ("remove", "Disabled"): "enable",
}


class Tracer(Part, Monitor):
    def __init__(self, view: View, blame: Blame, pacing: Pacing, options: Options) -> None:
        self._view, self._world, self._blame, self._pacing = view, view.world, blame, pacing
        self._ids_come_back = options.replaying
        self.changes: Ring[TracedChange] = Ring(CAPACITY)
        self._forget()

    def _forget(self) -> None:
        self._ids: list[int] = []
        self._keys: list[str] = []
        self._resources: list[str] = []
        self._filters: dict[str, TraceFilter] = {}
        self._traced: dict[int, Traced] = {}
        self._large = LargeParts(self._view, self._traced)
        self._scanner: Scanner | None = None
        self._has_large = False
        self._small_sampler = PacedCheck(self._pacing.pacer())
        self._large_sampler = PacedCheck(
            self._pacing.pacer(_LARGE_SHARE_OF_TIME, sweep=self._large.sweep), _LARGE_CAUSE
        )
        self._version = self._view.version

    def close(self) -> None:
        self._world.remove_monitor(self)
        self._blame.remove(self._check)
        self._large.clear()
        self._forget()

    def _room(self) -> int:
        matched = sum(1 + len(each.entities) for each in self._filters.values())
        return MAX_TRACES - len(self._ids) - len(self._keys) - len(self._resources) - matched

    # What the world tells

    @guarded
    def despawning(self, ids: Ids, state: str | None) -> None:
        wanted = [*self._traced, *filter(None, map(self._world.by_key, self._keys))]
        if not (dying := _among(wanted, ids)):
            return
        actor = self._blame.actor
        self._check(actor)  # The blow that killed it comes before its death.
        for entity in dying:
            if entity in self._traced and self._small_sampler.is_behind:
                self._refresh(self._traced[entity], self._small_sampler.cause(actor.cause))
            if entity in self._traced:
                self._lose(entity, self._blame.despawn_cause(state))

    @guarded
    def loaded(self) -> None:
        load = f"a load by {self._blame.actor.cause}"
        cause = self._small_sampler.cause(load)
        for entity, traced in list(self._traced.items()):
            if entity != WORLD and self._view.locate(entity) is None:
                self._lose(entity, load)
            elif self._is_wanted_by_id(entity) or traced.current_key() == traced.key:
                self._refresh(traced, cause)
            else:  # The id may now be another entity's, whose values are no changes of this one.
                self._note_all(traced, [difference(self._view, "EntityKey", {"value": traced.key}, MISSING)], load)
                del self._traced[entity]
        self._wake_ids(load)
        self._follow_keys(load)
        for each in self._filters.values():
            self._follow_filter(each, each.sampler.cause(load))
        self._rewire()
        if self._has_large:
            self._large_sampler.run(self._check_large_anew, load)

    @guarded
    def _check(self, actor: Actor) -> None:
        if self._ids or self._filters:
            search(self._view.world)
        if self._small_sampler.is_due(actor.ends_frame):
            self._small_sampler.run(self._check_small, actor.cause)
        for each in self._filters.values():
            if each.sampler.is_due(actor.ends_frame):
                each.sampler.run(partial(self._follow_filter, each), actor.cause)
        if self._has_large and self._large_sampler.is_due(actor.ends_frame):
            self._large_sampler.run(self._check_large, actor.cause)

    def _check_small(self, cause: str) -> None:
        restructured = self._view.version != self._version
        if restructured:
            self._follow_tables(cause)
        if self._resources:
            self._follow_resources(cause)
        scanner = self._scanner or self._rewire()
        for traced, found in scanner.scan():
            self._note(traced, *found, cause)
        may_have_moved = restructured or scanner.is_stale
        if may_have_moved and self._release_unwanted() | self._follow_keys(cause) | scanner.is_stale:
            self._rewire()

    def _check_large(self, cause: str) -> None:
        if self._small_sampler.is_behind:  # A part may be about to go back to its component's baseline.
            self._small_sampler.run(self._check_small, cause)
        sweep, sampler = self._large.sweep, self._large_sampler
        was_midway = sweep.is_midway
        for traced, found in sweep.advance(at_once=self._pacing.is_free) or ():
            self._note(traced, *found, cause)
        sampler.is_behind |= sweep.is_midway or (was_midway and not self._pacing.is_free)
        if self._large.has_returned_parts:
            self._large.has_returned_parts = False
            self._rewire()

    def _check_large_anew(self, cause: str) -> None:
        self._large.sweep.abandon()
        self._check_large(cause)

    # Which entities

    def _follow_tables(self, cause: str) -> None:
        self._version = self._view.version
        if self._ids_come_back:
            self._wake_ids(cause)
        # Only a spawn after a rewind can wake a dead id, and what it spawned may be anything.
        self._ids = [each for each in self._ids if each in self._traced or not self._world.is_alive(each)]
        for traced in self._traced.values():
            if place := self._view.locate(traced.entity):
                states = traced.states + place[0].states if place[0].types is not traced.types else []
                for found in traced.move_to(place[0]):
                    policy = self._blame.policy(_POLICY_ACTIONS.get((found.kind, found.path), ""), states)
                    self._note(traced, *found, policy or cause)
                    self._scanner = None

    def _wake_ids(self, cause: str) -> None:
        for entity in self._ids:
            if entity not in self._traced and (back := self._adopt(entity)):
                self._note(back, "add", "", None, back.values(), cause)

    def _follow_keys(self, cause: str) -> bool:
        """Take up the new holders of the traced keys, and say whether there were any."""
        count = len(self._traced)
        for key in self._keys:
            holder = self._world.by_key(key)
            if holder is not None and holder not in self._traced and (traced := self._adopt(holder)):
                self._note(traced, "follow", "EntityKey", None, {"value": key}, cause)
        return len(self._traced) > count

    def _follow_filter(self, where: TraceFilter, cause: str) -> None:
        for entity, is_new in where.newcomers(self._room()):
            if entity not in self._traced and (traced := self._adopt(entity)):
                self._note(traced, "spawn" if is_new else "follow", "", None, traced.values(), cause)

    def _follow_resources(self, cause: str | None = None) -> None:
        """Take up those that have a class by now. With no cause, their being there is no change."""
        traced = self._traced.get(WORLD)
        if traced is None and self._resources:
            traced = self._traced[WORLD] = Traced(self._view, self._large.objects, WORLD)
        if traced is None or traced.classes.keys() == set(self._resources):
            return
        known = resource_types(self._view) | traced.classes
        for name in self._resources:
            with contextlib.suppress(CommandError):
                known[name] = known.get(name) or variable_named(name)
        before, traced.classes = traced.classes, {name: known[name] for name in self._resources if name in known}
        for name in before.keys() ^ traced.classes.keys():
            found, self._scanner = traced.retake(name), None
            if cause is not None:
                self._note_all(traced, found, cause)

    def _is_wanted_by_id(self, entity: int) -> bool:
        return entity in self._ids or any(entity in each.entities for each in self._filters.values())

    def _release_unwanted(self) -> bool:
        """Let go of the entities that no trace names any more, and say whether there were any."""
        count = len(self._traced)
        for entity, traced in list(self._traced.items()):
            traced.key = traced.current_key()
            if not (self._resources if entity == WORLD else self._is_wanted_by_id(entity) or traced.key in self._keys):
                del self._traced[entity]
        return len(self._traced) < count

    def _adopt(self, entity: int) -> Traced | None:
        """Begin to trace an entity, unless it has yet to be published."""
        if entity not in self._traced and (place := self._view.locate(entity)):
            self._traced[entity], self._scanner = Traced(self._view, self._large.objects, entity, place[0]), None
        return self._traced.get(entity)

    def _refresh(self, traced: Traced, cause: str) -> None:
        place = self._view.locate(traced.entity)
        self._note_all(traced, (traced.move_to(place[0]) if place else []) + traced.retake_all(), cause)

    def _lose(self, entity: int, cause: str) -> None:
        traced, self._scanner = self._traced.pop(entity), None
        for each in self._filters.values():
            each.entities.pop(entity, None)
        self._note(traced, "despawn", "", traced.values(), None, cause)

    def _rewire(self) -> Scanner:
        self._has_large = any(traced.apart for traced in self._traced.values())
        if not self._has_large:
            self._large.clear()
        self._scanner = Scanner(self._view, self._traced.values())
        return self._scanner

    def _note_all(self, traced: Traced, found: Iterable[Difference], cause: str) -> None:
        for each in found:
            self._note(traced, *each, cause)

    def _note(self, traced: Traced, kind: Any, path: str, old: Any, new: Any, cause: str) -> None:
        seq, frame = self.changes.next_seq, self._world.frame
        self.changes.append(TracedChange(seq, frame, traced.entity, traced.key, kind, path, old, new, cause))


def _among(wanted: list[int], ids: Ids) -> list[int]:
    present = set(ids.tolist()) if len(ids) < 1_000 else set(ids[np.isin(ids, wanted)].tolist())
    return [entity for entity in dict.fromkeys(wanted) if entity in present]
