"""Freezes the world when something happens, and says who made it happen.

A breakpoint is *hit* at once, but the world stops only when the frame has ended, so that it stands whole
and a replay takes the same course. Of several hits the first is shown, unless a later one is an error.
"""

import logging
import traceback
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from debugserver.core.caller import Caller
from debugserver.core.declare import Part
from debugserver.core.options import Options
from debugserver.monitors.blame import Actor, Blame
from debugserver.monitors.control import Control, Stop
from debugserver.monitors.guard import guarded
from debugserver.monitors.stacks import (
    calling_frames,
    current_cause,
    format_error,
    format_frames,
    raising_frames,
    raising_line,
    show_locals,
)
from debugserver.query.columns import Ids, join_ids
from debugserver.query.filters import EntityFilter
from debugserver.values.showing import show_text
from tecs import Phase
from tecs.introspect import Monitor, System, Transition, View

logger = logging.getLogger("debugserver")

Trigger = Literal["push", "pop", "match", "despawn", "error"]

# For fewer dying entities than this, testing each is quicker than filtering the world.
_FEW = 8
_LONGEST_SUMMARY = 500


@dataclass
class Breakpoint:
    id: int
    on: Trigger
    state: str | None = None
    where: EntityFilter | None = None
    hits: int = 0
    matching: Ids = field(default_factory=lambda: join_ids([]))
    """For `match`: the entities that matched at the last check."""

    def select(self, view: View) -> Ids:
        tables = [table for table in view.tables() if self.state is None or self.state in table.states]
        return join_ids(part.ids for part in (self.where.select(tables) if self.where else tables))

    def covers(self, view: View, entity: int) -> bool:
        place = view.locate(entity)
        if place is None or (self.state is not None and self.state not in place[0].states):
            return False
        return self.where is None or self.where.matches(entity)


class Breakpoints(Part, Monitor):
    def __init__(self, view: View, control: Control, blame: Blame, caller: Caller, options: Options) -> None:
        self._view = view
        self._control = control
        self._blame = blame
        self._caller = caller
        self._next_id = 1
        self._on: dict[Trigger, list[Breakpoint]] = {}
        self._in_frame = False
        self._pending: Stop | None = None
        self.all: dict[int, Breakpoint] = {}
        if options.on_error == "freeze":
            self.add("error", None, None)

    def close(self) -> None:
        self._view.world.remove_monitor(self)
        self._blame.remove(self._check)

    def add(self, on: Trigger, state: str | None, where: EntityFilter | None) -> Breakpoint:
        added = self.all[self._next_id] = Breakpoint(self._next_id, on, state, where)
        self._next_id += 1
        if on == "match":
            added.matching = added.select(self._view)
        self._attach()
        return added

    def remove(self, id: int) -> Breakpoint:
        removed = self.all.pop(id)
        self._attach()
        return removed

    def _attach(self) -> None:
        self.close()
        self._on = {}
        for each in self.all.values():
            self._on.setdefault(each.on, []).append(each)
        if "match" in self._on or "despawn" in self._on:
            self._blame.add(self._check)
        if self._on:
            self._view.world.add_monitor(self)  # After Blame, whose last check of a frame may be a hit.

    def frame_started(self) -> None:
        self._in_frame = True

    def frame_finished(self) -> None:
        self._in_frame = False
        if self._pending is not None:
            self._stop(self._pending)

    def between_frames(self) -> None:
        # An exception that the game catches ends a frame without `frame_finished`.
        self.frame_finished()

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
                    stack, variables = format_frames(frames), show_locals(self._view, frames)
                    self._hit(each, actor, state=state, traceback=stack, locals=variables)

    @guarded
    def despawning(self, ids: Ids, state: str | None) -> None:
        self._check(self._blame.actor)  # The system that makes an entity match may well despawn it too.
        for each in self._on.get("despawn", ()):
            if len(ids) < _FEW:
                covered = [entity for entity in ids.tolist() if each.covers(self._view, entity)]
            else:
                covered = ids[np.isin(ids, each.select(self._view))][:1].tolist()
            if covered:
                self._hit(each, self._blame.actor._replace(cause=self._blame.despawn_cause(state)), entity=covered[0])

    def system_failed(self, system: System | None, error: Exception) -> bool:
        # After SHUTDOWN no loop is left in which to inspect anything.
        if "error" not in self._on or (system is not None and system.phase is Phase.SHUTDOWN):
            return False
        self._report(system, error)
        return True

    @guarded
    def loaded(self) -> None:
        for each in self._on.get("match", ()):
            each.matching = each.select(self._view)  # What a load brings in has not started to match.

    @guarded
    def _check(self, actor: Actor) -> None:
        for each in self._on.get("match", ()):
            before, each.matching = each.matching, each.select(self._view)
            if len(each.matching) and not np.array_equal(before, each.matching):
                fresh = each.matching[~np.isin(each.matching, before)]
                if len(fresh):
                    self._hit(each, actor, entity=int(fresh[0]))

    @guarded
    def _report(self, system: System | None, error: Exception) -> None:
        who = f"system {system.name}" if system else "a deferred call or an observer"
        actor = Actor(who + raising_line(error), system.name if system else None)
        summary = show_text(traceback.format_exception_only(error)[0].strip(), _LONGEST_SUMMARY)
        trace, variables = format_error(error), show_locals(self._view, raising_frames(error))
        for each in self._on["error"]:
            self._hit(each, actor, error=summary, traceback=trace, locals=variables)
        logger.error("The world is frozen, because %s raised.", who, exc_info=error)

    def _hit(self, breakpoint: Breakpoint, actor: Actor, **details: Any) -> None:
        breakpoint.hits += 1
        stop = Stop(breakpoint.id, self._view.world.frame, actor.system, on=breakpoint.on, cause=actor.cause, **details)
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
