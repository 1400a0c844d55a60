"""Freezes the world when something happens, and says who made it happen.

A breakpoint is *hit* at once, but the world stops only when the frame has ended, so that it stands whole
and a replay takes the same course. Of several hits the first is shown, unless a later one is an error.
"""

import contextlib
import logging
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from debugserver.core.caller import Caller
from debugserver.core.declare import Part
from debugserver.core.options import Options
from debugserver.inspection.mirrored import search
from debugserver.inspection.query.columns import Ids
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.targets import Target
from debugserver.live.blame import Actor, Blame
from debugserver.live.breakpoints.conditions import ChangeCondition, MatchCondition
from debugserver.live.callstack import calling_frames, current_cause, format_frames, raising_line
from debugserver.live.control import Control, Stop
from debugserver.live.guard import guarded
from debugserver.live.pacing import Pacer, Pacing
from debugserver.live.places import describe_error, describe_place
from debugserver.live.profiling.timings import FrameTime, Timings
from debugserver.protocol.errors import CommandError
from debugserver.recording import hooks
from tecs import Phase
from tecs.introspect import Monitor, System, Transition, View

logger = logging.getLogger("debugserver")

Trigger = Literal["push", "pop", "match", "despawn", "error", "change", "slow"]


class Settings(NamedTuple):
    """What a client asked for."""

    on: Trigger
    state: str | None = None
    where: str | None = None
    entity: int | str | None = None
    path: str | None = None
    ms: float | None = None
    paced: bool = False


@dataclass
class Breakpoint:
    id: int
    settings: Settings
    pacer: Pacer
    hits: int = 0
    condition: MatchCondition | ChangeCondition | None = None
    is_asleep: bool = True
    """A replay may go back to before the world knew its names."""

    def wake(self, view: View, pacing: Pacing) -> None:
        """Check its names against the world, or refuse."""
        on, state, where, entity, path, _, paced = self.settings
        if on in ("match", "despawn"):
            matching = None if where is None else EntityFilter(view, where, allow_world=on == "match")
            self.condition = MatchCondition(view, state, matching)
        elif path is not None:
            self.condition = ChangeCondition(view, Target(view, entity, path), pacing, paced)
            self.pacer = pacing.pacer(sweep=self.condition.sweep, paced=paced)
        if self.condition is not None and on != "despawn":
            with contextlib.nullcontext() if paced else self.pacer:  # So that its cost is known from the start.
                self.condition.reset()
        self.is_asleep = False

    def get_ready(self) -> bool:
        """Work on the first baseline of a large value, and say whether a change would be found by now."""
        return not isinstance(self.condition, ChangeCondition) or self.condition.get_ready()

    def close(self) -> None:
        if isinstance(self.condition, ChangeCondition):
            self.condition.sweep.abandon()


class Breakpoints(Part, Monitor):
    def __init__(
        self,
        view: View,
        control: Control,
        blame: Blame,
        pacing: Pacing,
        timings: Timings,
        caller: Caller,
        options: Options,
    ) -> None:
        self._view = view
        self._control = control
        self._blame = blame
        self._pacing = pacing
        self._timings = timings
        self._caller = caller
        self._catches = not options.replaying
        self._next_id = 1
        self._on: dict[Trigger, list[Breakpoint]] = {}
        self._checked: list[Breakpoint] = []
        self._exact: list[Breakpoint] = []
        """Those of `_checked` that can afford to check after every system."""
        self._in_frame = False
        self._frame = 0
        self._has_sleepers = False
        self._pending: Stop | None = None
        self.all: dict[int, Breakpoint] = {}
        if options.on_error == "freeze":
            self.add(Settings("error"))

    def close(self) -> None:
        for each in self.all.values():
            each.close()
        self._detach()

    def _detach(self) -> None:
        self._view.world.remove_monitor(self)
        self._blame.remove(self._check)

    def add(self, settings: Settings) -> Breakpoint:
        added = Breakpoint(self._next_id, settings, self._pacing.pacer(paced=settings.paced))
        added.wake(self._view, self._pacing)
        self.all[added.id] = added
        self._next_id += 1
        self._attach()
        return added

    def remove(self, id: int) -> Breakpoint:
        removed = self.all.pop(id)
        removed.close()
        self._attach()
        return removed

    def hand_over(self) -> Any:
        breakpoints = [self.remove(id) for id in list(self.all)]
        return self._next_id, [(each.id, each.settings, each.hits) for each in breakpoints]

    def take_over(self, settings: Any) -> None:
        self._next_id, rows = settings
        self.all = {id: Breakpoint(id, asked, self._pacing.pacer(paced=asked.paced), hits) for id, asked, hits in rows}
        self._wake_sleepers()

    def _wake_sleepers(self) -> None:
        for each in self.all.values():
            if each.is_asleep:
                with contextlib.suppress(CommandError):
                    each.wake(self._view, self._pacing)
        self._attach()

    def _attach(self) -> None:
        self._detach()
        self._on = {}
        self._has_sleepers = any(each.is_asleep for each in self.all.values())
        for each in self.all.values():
            if not each.is_asleep:
                self._on.setdefault(each.settings.on, []).append(each)
        self._checked = self._exact = [*self._on.get("match", ()), *self._on.get("change", ())]
        if self._checked or "despawn" in self._on:
            self._blame.add(self._check)
        if self.all:
            self._view.world.add_monitor(self)  # After Blame, whose last check of a frame may be a hit.

    def frame_started(self) -> None:
        self._in_frame, self._frame = True, self._view.world.frame

    def frame_finished(self) -> None:
        if "slow" in self._on and self._timings.frames:
            self._check_time(self._timings.frames[-1])
        self._leave_frame()

    def between_frames(self) -> None:
        self._leave_frame()  # An exception that the game catches ends a frame without `frame_finished`.
        if self._has_sleepers:
            self._wake_sleepers()

    def _leave_frame(self) -> None:
        self._in_frame = False
        if self._pending is not None:
            self._stop(self._pending)

    @guarded
    def transition_started(self, transition: Transition) -> None:
        entered = None if transition.kind == "pop" else transition.state
        left = None if transition.kind == "push" else transition.before[-1]
        moves: list[tuple[Trigger, str | None]] = [("pop", left), ("push", entered)]
        for on, state in moves:
            for each in self._on.get(on, ()):
                if state is not None and each.settings.state in (None, state):
                    frames, system = calling_frames(), self._view.running_system
                    actor = Actor(current_cause(self._view, self._caller), system.name if system else None)
                    place = describe_place(self._view, [(frame, frame.f_lineno) for frame in frames])
                    self._hit(each, actor, state=state, traceback=format_frames(frames), **place)

    @guarded
    def despawning(self, ids: Ids, state: str | None) -> None:
        self._check(self._blame.actor)  # The system that makes an entity match may well despawn it too.
        for each in self._on.get("despawn", ()):
            # No later check could find them, so it is never paced. It costs in proportion to the dying.
            if isinstance(each.condition, MatchCondition) and (covered := each.condition.first_among(ids)) is not None:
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
        for each in self._checked:
            assert each.condition
            each.condition.reset()  # What a load brings in has neither changed nor started to match.

    @guarded
    def _check(self, actor: Actor) -> None:
        if "despawn" in self._on:
            search(self._view.world)
        asks_all = actor.ends_frame or self._pacing.is_free
        for each in self._checked if asks_all else self._exact:
            if each.condition is not None and each.pacer.is_due(actor.ends_frame):
                culprit = Actor(each.pacer.cause("")) if each.pacer.has_skipped else actor
                with each.pacer:
                    hit = each.condition.check()
                if hit is not None:
                    self._hit(each, culprit, **hit)
        if asks_all:
            self._exact = [each for each in self._checked if each.pacer.is_exact]

    def _check_time(self, time: FrameTime) -> None:
        ms = round(time.inside * 1000, 3)
        for each in self._on["slow"]:
            if ms > (each.settings.ms or 0):
                system, seconds = next(iter(time.slowest()), (None, 0.0))
                cause = f"system {system}, with {seconds * 1000:.1f} ms" if system else "no system"
                collector = f"; the garbage collector took {time.collector * 1000:.1f} ms"
                self._hit(each, Actor(cause + collector * (time.collector > time.inside / 10), system), ms=ms)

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
        stop = Stop(breakpoint.id, frame, actor.system, on=breakpoint.settings.on, cause=actor.cause, **details)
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
