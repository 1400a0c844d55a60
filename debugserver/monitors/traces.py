"""Remembers every change to the traced entities, and who made it.

A trace by key follows the key from one holder to the next. A trace by id sleeps while its entity is dead,
in case a rewind brings it back, and ends if the id goes to a new entity.
"""

from collections.abc import Iterable
from time import perf_counter
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from debugserver.changes.differences import Difference, difference
from debugserver.changes.traced import Scanner, Traced
from debugserver.core.declare import Part
from debugserver.monitors.blame import Actor, Blame
from debugserver.monitors.guard import guarded
from debugserver.monitors.ring import Ring
from debugserver.protocol.errors import CommandError
from debugserver.query.columns import Ids
from debugserver.values.records import MISSING
from debugserver.values.shapes import Shapes
from tecs.introspect import Monitor, View

MAX_TRACES = 256
_CAPACITY = 10_000
_LARGE_SHARE_OF_TIME = 0.03
_LARGE_CAUSE = "unknown: the component is too large to check after every system"
_POLICY_ACTIONS = {
    ("add", "Paused"): "pause",
    ("remove", "Paused"): "resume",
    ("add", "Disabled"): "disable",
    ("remove", "Disabled"): "enable",
}

Reference = int | str


class Trace(Struct):
    """`key` is null for a trace by id. `entity` is null while nobody holds the key."""

    entity: int | None
    key: str | None
    alive: bool


class Change(Struct, frozen=True, gc=False):
    """`follow` means that a traced key went to this entity. `more` stands for too many changes to list."""

    seq: int
    frame: int
    entity: int
    key: str | None
    kind: Literal["set", "add", "remove", "more", "despawn", "follow"]
    path: str
    old: Any
    new: Any
    cause: str


class Traces(Part, Monitor):
    def __init__(self, view: View, blame: Blame) -> None:
        self._view = view
        self._world = view.world
        self._blame = blame
        self._shapes = Shapes(view)
        self._ids: list[int] = []
        self._keys: list[str] = []
        self._traced: dict[int, Traced] = {}
        self._scanner = Scanner(view, [])
        self._version = view.version
        self._large_due = 0.0
        self._holders: list[int | None] = []
        self.changes: Ring[Change] = Ring(_CAPACITY)

    def close(self) -> None:
        self._world.remove_monitor(self)
        self._blame.remove(self._check)

    def listed(self) -> list[Trace]:
        holders = {key: self._world.by_key(key) for key in self._keys}
        by_key = [Trace(holder, key, holder is not None) for key, holder in holders.items()]
        return by_key + [Trace(entity, None, entity in self._traced) for entity in self._ids]

    def knows(self, key: str) -> bool:
        """Whether a key is traced, or was when a change was noted."""
        return key in self._keys or bool(self.changes.read(None, 1, lambda change: change.key == key))

    def catch_up(self) -> None:
        """Note what the game has done since the last frame."""
        self._blame.check()
        self._check_large()

    @guarded
    def frame_finished(self) -> None:
        if perf_counter() >= self._large_due:
            self._check_large()

    def _check_large(self) -> None:
        began = perf_counter()
        scanner = Scanner(self._view, self._traced.values(), large=True)
        for traced, found in scanner.scan():
            self._note(traced, *found, _LARGE_CAUSE)
        if scanner.is_stale:
            self._rewire()  # One may have shrunk.
        self._large_due = began + (perf_counter() - began) / _LARGE_SHARE_OF_TIME

    def add(self, reference: Reference, entity: int) -> None:
        """Trace a living entity, by the reference that names it."""
        self.catch_up()
        if len(self._ids) + len(self._keys) >= MAX_TRACES and reference not in (*self._ids, *self._keys):
            self._make_room()
        if isinstance(reference, str):
            self._keys = list(dict.fromkeys([*self._keys, reference]))
        else:
            self._ids = list(dict.fromkeys([*self._ids, reference]))
        if not self._traced:
            self._shapes = Shapes(self._view)  # The game may have registered codecs meanwhile.
        self._adopt(entity)
        self._rewire()
        self._blame.add(self._check)
        self._world.add_monitor(self)

    def remove(self, reference: Reference) -> bool:
        """End the traces on an entity, however they name it. Say whether there was one."""
        self.catch_up()
        entity = self._world.by_key(reference) if isinstance(reference, str) else reference
        count = len(self._ids) + len(self._keys)
        self._ids = [each for each in self._ids if each != entity]
        held = {key for key in self._keys if entity is not None and self._world.by_key(key) == entity}
        self._keys = [key for key in self._keys if key != reference and key not in held]
        self._release_unwanted()
        self._rewire()
        if not self._ids and not self._keys:
            self.close()
        return len(self._ids) + len(self._keys) < count

    @guarded
    def despawning(self, ids: Ids, state: str | None) -> None:
        wanted = [*self._traced, *filter(None, map(self._world.by_key, self._keys))]
        if not (dying := _among(wanted, ids)):
            return
        actor = self._blame.actor
        self._check(actor)  # The blow that killed it comes before its death.
        self._check_large()
        for entity in dying:
            if entity in self._traced:
                self._lose(entity, self._blame.despawn_cause(state))
        self._rewire()

    @guarded
    def loaded(self) -> None:
        cause = f"a load by {self._blame.actor.cause}"
        for entity, traced in list(self._traced.items()):
            if (place := self._view.locate(entity)) is None:
                self._lose(entity, cause)
            elif entity in self._ids or traced.current_key() == traced.key:
                self._note_all(traced, traced.move_to(place[0]), cause)
                self._note_all(traced, [each for name in traced.baselines for each in traced.retake(name)], cause)
            else:  # The id may now be another entity's, whose values are no changes of this one.
                self._note_all(traced, [difference(self._view, "EntityKey", {"value": traced.key}, MISSING)], cause)
                del self._traced[entity]
        for entity in self._ids:
            if entity not in self._traced and (back := self._adopt(entity)):
                self._note(back, "add", "", None, back.values(), cause)
        self._follow_keys(cause)
        self._rewire()

    @guarded
    def _check(self, actor: Actor) -> None:
        holders = list(map(self._world.by_key, self._keys))
        restructured = self._view.version != self._version
        if restructured:
            self._follow_tables(actor.cause)
        for traced, found in self._scanner.scan():
            self._note(traced, *found, actor.cause)
        if restructured or self._scanner.is_stale or holders != self._holders:
            self._holders = holders
            changed = self._release_unwanted() | self._follow_keys(actor.cause)
            if changed or self._scanner.is_stale:
                self._rewire()

    def _follow_tables(self, cause: str) -> None:
        self._version = self._view.version
        # Only a spawn after a rewind can wake a dead id, and what it spawned may be anything.
        self._ids = [each for each in self._ids if each in self._traced or not self._world.is_alive(each)]
        moved = False
        for traced in self._traced.values():
            place = self._view.locate(traced.entity)
            if place and place[0].types is not traced.types:
                moved, states = True, traced.states + place[0].states
                for found in traced.move_to(place[0]):
                    policy = self._blame.policy(_POLICY_ACTIONS.get((found.kind, found.path), ""), states)
                    self._note(traced, *found, policy or cause)
        if moved:
            self._scanner = Scanner(self._view, self._traced.values())
            self._scanner.is_stale = True

    def _follow_keys(self, cause: str) -> bool:
        """Take up the new holders of the traced keys, and say whether there were any."""
        count = len(self._traced)
        for key in self._keys:
            holder = self._world.by_key(key)
            if holder is not None and holder not in self._traced and (traced := self._adopt(holder)):
                self._note(traced, "follow", "EntityKey", None, {"value": key}, cause)
        return len(self._traced) > count

    def _release_unwanted(self) -> bool:
        """Let go of the entities that no trace names any more, and say whether there were any."""
        count = len(self._traced)
        for entity, traced in list(self._traced.items()):
            traced.key = traced.current_key()
            if entity not in self._ids and traced.key not in self._keys:
                del self._traced[entity]
        return len(self._traced) < count

    def _adopt(self, entity: int) -> Traced | None:
        """Begin to trace an entity, unless it has yet to be published."""
        if entity not in self._traced and (place := self._view.locate(entity)):
            self._traced[entity] = Traced(self._shapes, entity, place[0])
        return self._traced.get(entity)

    def _lose(self, entity: int, cause: str) -> None:
        traced = self._traced.pop(entity)
        self._note(traced, "despawn", "", traced.values(), None, cause)

    def _rewire(self) -> None:
        self._scanner = Scanner(self._view, self._traced.values())

    def _make_room(self) -> None:
        dead = next((entity for entity in self._ids if entity not in self._traced), None)
        if dead is None:
            raise CommandError("limit", f"At most {MAX_TRACES} entities can be traced. End some with trace.remove.")
        self._ids.remove(dead)

    def _note_all(self, traced: Traced, found: Iterable[Difference], cause: str) -> None:
        for each in found:
            self._note(traced, *each, cause)

    def _note(self, traced: Traced, kind: Any, path: str, old: Any, new: Any, cause: str) -> None:
        seq, frame = self.changes.next_seq, self._world.frame
        self.changes.append(Change(seq, frame, traced.entity, traced.key, kind, path, old, new, cause))


def _among(wanted: list[int], ids: Ids) -> list[int]:
    present = set(ids.tolist()) if len(ids) < 1_000 else set(ids[np.isin(ids, wanted)].tolist())
    return [entity for entity in dict.fromkeys(wanted) if entity in present]
