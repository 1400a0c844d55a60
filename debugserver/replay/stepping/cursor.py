"""Where the user stands in a run, and where each kind of move leads."""

import math
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from debugserver.inspection.query.variables import Holders, Meanings
from debugserver.protocol.errors import CommandError
from debugserver.replay.queries.expressions import Expression
from debugserver.replay.queries.hits import LineHit, LineProbe
from debugserver.replay.queries.source import Location, SourceText, games_files
from debugserver.replay.queries.why import Question, find_writes
from debugserver.replay.stepping.steps import Listed, NextChange, ShallowUpdates, Step, StepLister, Watch, go_to
from debugserver.replay.workers import Hung, ReplayedGame, Replays
from debugserver.replay.workers.run import Run
from debugserver.replay.workers.work import Work
from debugserver.replay.workers.worker import CAN_FORK, Worker

_UPDATES_KEPT = 8
MOST_LOGGED = 1_000

Reason = Literal["step", "breakpoint", "data breakpoint", "exception", "entry", "end"]


class Moment(NamedTuple):
    update: int
    step: int


class Breakpoint(NamedTuple):
    location: Location
    condition: Expression | None = None
    message: str | None = None
    """For one that only logs: a format, with a `{}` for each value of `expression`."""
    expression: Expression | None = None

    def probe(self, **options: Any) -> LineProbe:
        return LineProbe(
            self.location, self.expression, self.condition, MOST_LOGGED, evaluates=bool(self.expression), **options
        )


class Arrival(NamedTuple):
    moment: Moment
    reason: Reason
    breakpoint: Breakpoint | None = None


def _sources(scene: ReplayedGame) -> list[SourceText]:
    return games_files()


class Cursor:
    """Each method blocks. One that fails, or is cancelled, leaves the user where they stood."""

    def __init__(self, run: Run, work: Work) -> None:
        """It stands at the crash, or at the last line that ran."""
        self._run = run
        self._steps: dict[int, list[Step]] = {}
        self._entry: Worker | None = None
        """At the start of the update in which the user stands, to be forked."""
        self._worker: Worker | None = None
        self.breakpoints: list[Breakpoint] = []
        self.watches: list[Watch] = []
        with run.reach(run.updates, work) as worker:
            self.sources: list[SourceText] = worker.call(_sources)
        self.crash = run.crash
        self.last = self.moment = self._find_last(work)
        self._stand_at(self.last, work)

    @property
    def frame(self) -> int:
        """The one that the present update runs."""
        return self._run.frame_at(self.moment.update)

    def ask(self, work: Work, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function in a worker that stands where the user does. One that it spoils is replaced."""
        self._stand_at(self.moment, work)
        assert self._worker is not None
        try:
            return self._run.pool.call_with_patience(self._worker, work, function, *arguments)
        except CommandError as refusal:
            if refusal.kind == "side_effect":
                self._worker.close()
                self._worker = None
            raise
        except Hung as hung:
            raise hung.refusal() from None

    def step(self, forwards: bool, deeper: float, work: Work, log: Callable[[Breakpoint, LineHit], None]) -> Arrival:
        """To the nearest line that is at most so many calls `deeper`, or to a breakpoint on the way."""
        here = self._listed(self.moment.update, work)[self.moment.step]
        start = self.moment
        if here.is_exception and not forwards:  # The start of this line would look like no move.
            start = self._nearest_step(start, False, here.depth, work) or start
        goal = self._nearest_step(start, forwards, here.depth + deeper, work)
        return self._travel(Arrival(goal, "step") if goal else self._far_end(forwards, work), forwards, work, log)

    def resume(self, forwards: bool, work: Work, log: Callable[[Breakpoint, LineHit], None]) -> Arrival:
        return self._travel(self._far_end(forwards, work), forwards, work, log)

    def _travel(self, goal: Arrival, forwards: bool, work: Work, log: Callable[[Breakpoint, LineHit], None]) -> Arrival:
        start = self.moment
        if goal.moment >= self.last:
            goal = self._far_end(True, work)
        arrival = self._first_stop(goal, forwards, work)
        logged = [*self._logged(min(start, arrival.moment), max(start, arrival.moment), forwards, work)]
        self._stand_at(arrival.moment, work)
        for each in logged if forwards else reversed(logged):
            log(*each)
        return arrival

    def _far_end(self, forwards: bool, work: Work) -> Arrival:
        if forwards:
            return Arrival(self.last, "exception" if self.crash else "end")
        return Arrival(self._nearest_step(Moment(-1, -1), True, math.inf, work) or self.moment, "entry")

    # Steps

    def _find_last(self, work: Work) -> Moment:
        run, crash = self._run, self.crash
        if crash is not None:
            steps = self._listed(run.crash_update, work)
            # A line that has called itself is there more than once, and the first is the deepest.
            raised = [
                at for at, step in enumerate(steps) if step.is_exception and not (at and steps[at - 1].is_exception)
            ]
            if there := [at for at in raised if steps[at].line == crash.line] or raised:
                return Moment(run.crash_update, there[-1])
        if last := self._nearest_step(Moment(run.updates, 0), False, math.inf, work):
            return last
        raise CommandError("not_recorded", "The run has none of the game's lines, so there is nothing to step through.")

    def _listed(self, update: int, work: Work) -> list[Step]:
        if update not in self._steps:
            self._steps[update] = self._replays(work).run(StepLister(self.sources), update, update + 1).steps
            if len(self._steps) > _UPDATES_KEPT:
                del self._steps[max(self._steps, key=lambda each: abs(each - update))]
        return self._steps[update]

    def _nearest_step(self, start: Moment, forwards: bool, depth: float, work: Work) -> Moment | None:
        for update in self._shallow_updates(start.update, forwards, depth, work) if depth else ():
            steps = enumerate(self._listed(update, work))
            moments = [Moment(update, at) for at, step in steps if step.depth <= depth and not step.is_exception]
            if beyond := [each for each in moments if (each > start if forwards else each < start)]:
                return beyond[0 if forwards else -1]
        return None

    def _shallow_updates(self, update: int, forwards: bool, depth: float, work: Work) -> Iterator[int]:
        way, end = 1 if forwards else -1, self._run.updates
        yield from (each for each in (update, update + way) if -1 <= each < end)
        probe, replays = ShallowUpdates(self.sources, depth, first=forwards), self._replays(work)
        if forwards and update + 2 < end:
            yield from replays.run(probe, update + 2, end)
        elif not forwards and update > 0:
            yield from (found[-1] for _, _, found in replays.search(probe, stop=update - 1) if found)

    # Breakpoints

    def _first_stop(self, goal: Arrival, forwards: bool, work: Work) -> Arrival:
        """The first on the way to a goal, or else that."""
        stopping, start = [each for each in self.breakpoints if each.message is None], self.moment
        for update in self._promising_updates(stopping, goal.moment.update, forwards, work):
            listed = self._marked(update, stopping, self.watches, work)
            stops = [Arrival(Moment(update, at), "breakpoint", stopping[index]) for at, index, _ in listed.hits]
            # Going back, one stands before a write, so that its line shows. Going on, one stands after it.
            for at, last in listed.writes if listed.steps else ():
                after = self._nearest_step(Moment(update, last), True, math.inf, work) if forwards else None
                stops.append(Arrival(after or Moment(update, at), "data breakpoint"))
            low, high = sorted((start, goal.moment))
            if stops := [each for each in stops if low <= each.moment <= high and each.moment != start]:
                return (min if forwards else max)(stops, key=lambda each: each.moment)
        return goal

    def _promising_updates(self, stopping: list[Breakpoint], last: int, forwards: bool, work: Work) -> Iterator[int]:
        update = self.moment.update
        wanted: list[Breakpoint | Watch] = [*stopping, *self.watches]
        while wanted:
            yield update
            if update == last:
                return
            nearest = last
            for each in wanted:
                if abs(nearest - update) > 1:
                    found = (
                        self._next(each, update, nearest, work)
                        if forwards
                        else self._previous(each, update, nearest, work)
                    )
                    nearest = nearest if found is None else (min if forwards else max)(nearest, found)
            update = nearest

    def _next(self, wanted: Breakpoint | Watch, after: int, before: int, work: Work) -> int | None:
        replays = self._replays(work)
        if isinstance(wanted, Watch):
            return replays.run(NextChange([wanted]), after + 1, before)
        return next((update for update, _ in replays.run(wanted.probe(first=True), after + 1, before).hits), None)

    def _previous(self, wanted: Breakpoint | Watch, before: int, after: int, work: Work) -> int | None:
        replays = self._replays(work, now=before)
        if isinstance(wanted, Breakpoint):
            found = (seen.hits for _, _, seen in replays.search(wanted.probe(), start=after + 1))
            return next((max(hits)[0] for hits in found if hits), None)
        try:
            for write in find_writes(replays, Question(*wanted[:2], 1, wanted.scope is not None)).writes:
                return write.update if write.update < before else -1
        except CommandError as refusal:
            if refusal.kind != "unknown_entity":  # It was spawned later.
                raise
        return None

    def _logged(self, low: Moment, high: Moment, forwards: bool, work: Work) -> Iterator[tuple[Breakpoint, LineHit]]:
        """Oldest first."""
        if not (logging := [each for each in self.breakpoints if each.message is not None]):
            return
        start = low if forwards else high
        for update in dict.fromkeys((low.update, high.update)):
            if update > low.update + 1:
                between = (self._replays(work).run(each.probe(), low.update + 1, update).hits for each in logging)
                hits = [
                    (place, each, hit)
                    for each, found in zip(logging, between, strict=True)
                    for place, hit in found.items()
                ]
                yield from (each[1:] for each in sorted(hits, key=lambda each: each[0]))
            for at, index, hit in self._marked(update, logging, [], work).hits:
                if low <= Moment(update, at) <= high and Moment(update, at) != start:
                    yield logging[index], hit

    def _marked(self, update: int, breakpoints: list[Breakpoint], watches: list[Watch], work: Work) -> Listed:
        lister = StepLister(self.sources, [each.probe() for each in breakpoints], watches)
        return self._replays(work).run(lister, update, update + 1)

    # Workers

    def _replays(self, work: Work, now: int | None = None) -> Replays:
        names: Holders = {}
        for each in self.watches:
            if each.scope is not None:
                name = each.path.removeprefix(f"{each.scope}.").replace("[", ".").partition(".")[0]
                names.setdefault(name, []).append((each.scope, 0))
        return Replays(self._run, self._run.updates if now is None else now, work, Meanings(names) if names else None)

    def _stand_at(self, moment: Moment, work: Work) -> None:
        worker, self._worker = self._worker, None
        is_behind = (
            worker is not None and worker.is_idle and self.moment.update == moment.update and self.moment <= moment
        )
        if worker is not None and not is_behind:
            worker.close()
        if worker is None or not is_behind or self.moment != moment:
            worker = worker if worker is not None and is_behind else self._at_entry(moment.update, work)
            if not worker.call(go_to, self.sources, moment.step, work=work):
                worker.close()
                raise CommandError("diverged", "Two replays of this frame ran different lines, so it cannot be shown.")
        self._worker, self.moment = worker, moment
        self._run.pool.stay_behind(moment.update)

    def _at_entry(self, update: int, work: Work) -> Worker:
        if self._entry is None or self._entry.place.update != update or not self._entry.is_idle:
            self._entry = self._run.reach(update, work, with_picture=True)
        if CAN_FORK and self._entry.place.can_fork:
            return self._run.pool.own(self._entry.fork(work))
        worker, self._entry = self._entry, None
        return worker
