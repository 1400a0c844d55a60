"""Freezes the world when something happens, and says who made it happen.

A breakpoint is *hit* at once, but the world stops only when the frame has ended, so that it stands whole
and a replay takes the same course. Of several hits the first is shown, unless a later one is an error.
"""

import contextlib
import logging
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from debugserver.core.caller import Caller
from debugserver.core.declare import Part
from debugserver.core.options import Options
from debugserver.monitors.blame import Actor, Blame
from debugserver.monitors.control import Control, Stop
from debugserver.monitors.guard import guarded
from debugserver.monitors.pacing import Pacer, Pacing
from debugserver.monitors.places import describe_error, describe_place
from debugserver.monitors.stacks import (
    calling_frames,
    current_cause,
    format_frames,
    raising_line,
)
from debugserver.protocol.errors import CommandError
from debugserver.query.columns import Ids, Matches, join_ids
from debugserver.query.filters import EntityFilter
from debugserver.recording import hooks
from tecs import Phase
from tecs.introspect import Monitor, System, Table, Transition, View

logger = logging.getLogger("debugserver")

Trigger = Literal["push", "pop", "match", "despawn", "error"]

# While under one entity in so many dies, finding each is quicker than filtering the world.
_FEW = 16


@dataclass
class Breakpoint:
    id: int
    on: Trigger
    pacer: Pacer
    state: str | None = None
    text: str | None = None
    where: EntityFilter | None = None
    hits: int = 0
    matching: Ids = field(default_factory=lambda: join_ids([]))
    """For `match`: the entities that matched at the last check."""

    @property
    def is_asleep(self) -> bool:
        return self.text is not None and self.where is None

    def select(self, view: View) -> Ids:
        tables = [table for table in view.tables() if self._is_in_state(table)]
        return join_ids(part.ids for part in (self.where.select(tables) if self.where else tables))

    def first_among(self, view: View, ids: Ids) -> int | None:
        """The first of these entities that it covers."""
        if len(ids) * _FEW > len(view.world):
            return next(iter(ids[np.isin(ids, self.select(view))][:1].tolist()), None)
        rows = defaultdict(list)
        for table, row in filter(None, map(view.locate, ids.tolist())):
            rows[table].append(row)
        parts = [Matches(table, np.sort(each)) for table, each in rows.items() if self._is_in_state(table)]
        covered = [part.ids if self.where is None else self._matching(self.where, part) for part in parts]
        return next(iter(ids[np.isin(ids, join_ids(covered))][:1].tolist()), None)

    def _is_in_state(self, table: Table) -> bool:
        return self.state is None or self.state in table.states

    @staticmethod
    def _matching(where: EntityFilter, part: Matches) -> Ids:
        matching: Ids = part.ids[np.broadcast_to(where.mask(part.table, part.rows), len(part))]
        return matching


class Breakpoints(Part, Monitor):
    def __init__(
        self, view: View, control: Control, blame: Blame, pacing: Pacing, caller: Caller, options: Options
    ) -> None:
        self._view = view
        self._control = control
        self._blame = blame
        self._pacing = pacing
        self._caller = caller
        self._catches = not options.replaying
        self._next_id = 1
        self._on: dict[Trigger, list[Breakpoint]] = {}
        self._exact: list[Breakpoint] = []
        """The `match` ones that check after every system."""
        self._in_frame = False
        self._frame = 0
        self._sleepers = False
        self._pending: Stop | None = None
        self.all: dict[int, Breakpoint] = {}
        if options.on_error == "freeze":
            self.add("error", None, None)

    def close(self) -> None:
        self._view.world.remove_monitor(self)
        self._blame.remove(self._check)

    def add(self, on: Trigger, state: str | None, where: EntityFilter | None) -> Breakpoint:
        added = self.all[self._next_id] = Breakpoint(
            self._next_id, on, self._pacing.pacer(), state, where.text if where else None, where
        )
        self._next_id += 1
        if on == "match":
            added.matching = added.select(self._view)
        self._attach()
        return added

    def remove(self, id: int) -> Breakpoint:
        removed = self.all.pop(id)
        self._attach()
        return removed

    def hand_over(self) -> Any:
        settings = self._next_id, [(each.id, each.on, each.state, each.text, each.hits) for each in self.all.values()]
        self.all = {}
        self._attach()
        return settings

    def take_over(self, settings: Any) -> None:
        self._next_id, rows = settings
        pacer = self._pacing.pacer
        self.all = {id: Breakpoint(id, on, pacer(), state, text, hits=hits) for id, on, state, text, hits in rows}
        self._wake()
        self.loaded()

    def _wake(self) -> None:
        """Check the filters that name what the world had not met yet."""
        for each in self.all.values():
            if each.is_asleep and each.text is not None:
                with contextlib.suppress(CommandError):
                    each.where = EntityFilter(self._view, each.text)
        self._attach()

    def _attach(self) -> None:
        self.close()
        self._on = {}
        self._sleepers = any(each.is_asleep for each in self.all.values())
        for each in self.all.values():
            if not each.is_asleep:
                self._on.setdefault(each.on, []).append(each)
        self._exact = self._on.get("match", [])
        if "match" in self._on or "despawn" in self._on:
            self._blame.add(self._check)
        if self.all:
            self._view.world.add_monitor(self)  # After Blame, whose last check of a frame may be a hit.

    def frame_started(self) -> None:
        self._in_frame, self._frame = True, self._view.world.frame

    def frame_finished(self) -> None:
        self._in_frame = False
        if self._pending is not None:
            self._stop(self._pending)

    def between_frames(self) -> None:
        # An exception that the game catches ends a frame without `frame_finished`.
        self.frame_finished()
        if self._sleepers:
            self._wake()

    @guarded
    def transition_started(self, transition: Transition) -> None:
        entered = None if transition.kind == "pop" else transition.state
        left = None if transition.kind == "push" else transition.before[-1]
        moves: list[tuple[Trigger, str | None]] = [("pop", left), ("push", entered)]
        for on, state in moves:
            for each in self._on.get(on, ()):
                if state is not None and each.state in (None, state):
                    frames, system = calling_frames(), self._view.running_system
                    actor = Actor(current_cause(self._view, self._caller), system.name if system else None)
                    place = describe_place(self._view, [(frame, frame.f_lineno) for frame in frames])
                    self._hit(each, actor, state=state, traceback=format_frames(frames), **place)

    @guarded
    def despawning(self, ids: Ids, state: str | None) -> None:
        self._check(self._blame.actor)  # The system that makes an entity match may well despawn it too.
        for each in self._on.get("despawn", ()):
            # No later check could find them, so it is never paced. It costs in proportion to the dying.
            if (covered := each.first_among(self._view, ids)) is not None:
                self._hit(each, self._blame.actor._replace(cause=self._blame.despawn_cause(state)), entity=covered)

    def system_failed(self, system: System | None, error: Exception) -> bool:
        # After SHUTDOWN no loop is left in which to inspect anything.
        if "error" not in self._on or (system is not None and system.phase is Phase.SHUTDOWN):
            return False
        self._report(system, error)
        if self._catches:
            hooks.box.error_caught()
        return self._catches

    @guarded
    def loaded(self) -> None:
        for each in self._on.get("match", ()):
            each.matching = each.select(self._view)  # What a load brings in has not started to match.

    @guarded
    def _check(self, actor: Actor) -> None:
        asks_all = actor.ends_frame or self._pacing.is_free
        for each in self._on.get("match", ()) if asks_all else self._exact:
            if each.pacer.is_due(actor.ends_frame):
                with each.pacer:
                    self._check_match(each, Actor(each.pacer.cause("")) if each.pacer.has_skipped else actor)
        if asks_all:
            self._exact = [each for each in self._on.get("match", ()) if each.pacer.is_exact]

    def _check_match(self, breakpoint: Breakpoint, actor: Actor) -> None:
        before, breakpoint.matching = breakpoint.matching, breakpoint.select(self._view)
        if len(breakpoint.matching) and not np.array_equal(before, breakpoint.matching):
            fresh = breakpoint.matching[~np.isin(breakpoint.matching, before)]
            if len(fresh):
                self._hit(breakpoint, actor, entity=int(fresh[0]))

    @guarded
    def _report(self, system: System | None, error: Exception) -> None:
        who = f"system {system.name}" if system else "a deferred call or an observer"
        actor = Actor(who + raising_line(error), system.name if system else None)
        details = describe_error(self._view, error)
        for each in self._on["error"]:
            self._hit(each, actor, **details)
        if self._catches:
            logger.error("The world is frozen, because %s raised.", who, exc_info=error)

    def _hit(self, breakpoint: Breakpoint, actor: Actor, **details: Any) -> None:
        breakpoint.hits += 1
        frame = self._frame if self._in_frame else self._view.world.frame  # A frame's last check follows its count.
        stop = Stop(breakpoint.id, frame, actor.system, on=breakpoint.on, cause=actor.cause, **details)
        if not self._in_frame:
            self._stop(stop)
        elif _replaces(stop, self._pending):
            self._pending = stop

    def _stop(self, stop: Stop) -> None:
        self._pending = None
        if _replaces(stop, self._control.stopped):
            self._control.stop(stop)


def _replaces(stop: Stop, earlier: Stop | None) -> bool:
    return earlier is None or (stop.on == "error" and earlier.on != "error")
