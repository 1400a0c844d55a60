"""`print`: the times that a line ran, each with the value of an expression.

A first pass, newest stretch first, finds where the line ran and the condition held. A second evaluates the expression
at only those that are wanted.
"""

from collections import deque
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from types import CodeType, FrameType
from typing import Any, NamedTuple

from msgspec import Struct

from debugserver.inspection.query.objects import Comparer
from debugserver.inspection.values.showing import show, show_text
from debugserver.live.callstack import show_variables, variables_of
from debugserver.protocol.errors import CommandError, quoted
from debugserver.replay.queries.expressions import Expression, SideEffect, describe, locals_at
from debugserver.replay.queries.lines import LineVisitor
from debugserver.replay.queries.source import LineSyntax, Location, own_lines
from debugserver.replay.workers import Probe, ReplayedGame, Replays
from debugserver.replay.workers.work import cores
from tecs import World
from tecs.introspect import View

_VALUE_BUDGET = 4_000

Pass = tuple[int, int]
"""An update, and how often the line has already run in it."""


class LineHit(Struct):
    """`value` is null where there is an `error`."""

    frame: int
    update: int
    system: str | None
    value: Any = None
    error: str | None = None


class Branch(Struct):
    """A statement that encloses a line, and the frame in which it last ran. It is null for an uncalled function."""

    line: int
    code: str
    frame: int | None


class Printed(Struct, omit_defaults=True):
    """`searched_from` is the earliest frame that was looked at, and `code` the line as it was recorded.

    With no hits, `passes` counts the times that the condition was false, or else `branch` says how near the game came.
    """

    hits: list[LineHit]
    searched_from: int
    code: str
    passes: int = 0
    branch: Branch | None = None


class Seen(NamedTuple):
    hits: dict[Pass, LineHit]
    """The newest, oldest first."""
    passes: int
    branches: dict[int, int]
    """The frame in which each last ran, by its line."""


def find_line_hits(
    replays: Replays, location: Location, expression: Expression | None, condition: Expression | None, limit: int
) -> Printed:
    wanted: list[list[Pass]] = []
    searched_from, missing, passes, branches = replays.now, limit, 0, dict[int, int]()
    for start, _, seen in replays.search(LineProbe(location, expression, condition, limit)):
        searched_from, passes, branches = start, passes + seen.passes, seen.branches | branches
        if newest := [*seen.hits][-missing:]:
            wanted.append(newest)
        if not (missing := missing - len(newest)):
            break

    def evaluate(passes: list[Pass]) -> Collection[LineHit]:
        probe = LineProbe(location, expression, condition, limit, wanted=passes)
        return replays.run(probe, passes[0][0], passes[-1][0] + 1).hits.values()

    with ThreadPoolExecutor(cores(), "tecs print") as pool:
        hits = [hit for found in pool.map(evaluate, wanted) for hit in reversed([*found])]
    code = show_text(location.source.code_at(location.line), _VALUE_BUDGET)
    if hits or passes:
        return Printed(hits, replays.frame_at(searched_from), code, 0 if hits else passes)
    return Printed([], replays.frame_at(searched_from), code, branch=_nearest(location, branches))


def _nearest(location: Location, ran: dict[int, int]) -> Branch | None:
    syntax = LineSyntax(location)
    if line := next((each for each in reversed(syntax.branches) if each in ran), None):
        return Branch(line, location.source.code_at(line), ran[line])
    if syntax.function is None:
        return None
    return Branch(syntax.function.lineno, location.source.code_at(syntax.function.lineno), ran.get(0))


class LineProbe(Probe[Seen], LineVisitor):
    """It only finds the hits, unless it `evaluates` at each, or at those that are `wanted`."""

    def __init__(
        self,
        location: Location,
        expression: Expression | None,
        condition: Expression | None,
        limit: int,
        wanted: Collection[Pass] = (),
        evaluates: bool = False,
        first: bool = False,
    ) -> None:
        LineVisitor.__init__(self)
        self.location, self._expression, self._condition = location, expression, condition
        self._wanted, self._evaluates, self._wants_first = {*wanted}, evaluates or bool(wanted), first
        self._hits: deque[tuple[Pass, LineHit]] = deque(maxlen=limit)
        self._branches: dict[int, int] = {}
        self._passes, self._pass = 0, (-2, 0)
        self._effect_of: Expression | None = None
        evaluated = [each for each in (condition, expression if self._evaluates else None) if each is not None]
        self.runs_code = any(each.may_run_code for each in evaluated)
        self.needs_picture = any(each.is_python for each in evaluated)
        self._names = {name for each in (expression, condition) if each is not None for name in each.names}

    def prepare(self, scene: ReplayedGame) -> None:
        self._scene, self._syntax = scene, LineSyntax(self.location)
        self._lines = {self.location.line, *self._syntax.branches}
        self._empty = View(World(seed=0))

    def begin(self, scene: ReplayedGame) -> None:
        self.prepare(scene)
        self.follow_game()

    def entering(self, scene: ReplayedGame) -> None:
        self.follow_game()

    def end(self, scene: ReplayedGame) -> Seen:
        self.switch(False)
        self.check_for_effects()
        return Seen(dict(self._hits), self._passes, self._branches)

    def check_for_effects(self) -> None:
        if self._effect_of is not None:
            message = f"{quoted(self._effect_of.text)} changes the game, so later hits would be wrong. Only read."
            raise CommandError("side_effect", message)

    def numbering(self, code: CodeType) -> dict[int, int] | None:
        source = self.location.source
        if not source.holds(code):
            return None
        moved = source.numbering_of(code) or {line: line for _, _, line in code.co_lines() if line}
        # An earlier version of its function, before a `reload`, may lack the line and still have run.
        is_its_function = code.co_name == getattr(self._syntax.function, "name", None)
        is_near = is_its_function and moved.get(code.co_firstlineno) == getattr(self._syntax.function, "lineno", None)
        return moved if is_near or self.location.line in map(moved.get, own_lines(code)) else None

    def visit(self, frame: FrameType, line: int, previous: int, went_back: bool) -> None:
        if not previous:
            self._branches[0] = self._frame()
        if line == self.location.line:
            self.hit_at(frame, previous, went_back)
        elif line in self._lines:
            self._branches[line] = self._frame()

    def hit_at(self, frame: FrameType, previous: int, went_back: bool) -> LineHit | None:
        if self._effect_of is not None or not self._is_pass(frame, previous, went_back):
            return None
        update = self._scene.playback.update
        self._pass = update, self._pass[1] + 1 if self._pass[0] == update else 0
        self._passes += 1
        if self._wanted and self._pass not in self._wanted:
            return None
        with self._scene.playback.pause():
            return self._take(frame)

    def _is_pass(self, frame: FrameType, previous: int, went_back: bool) -> bool:
        """Python also reports a line as it finishes its statement, and at each turn of a comprehension on it."""
        syntax, code, line = self._syntax, frame.f_code, self.location.line
        if wanted := self._names & syntax.inner_names:
            return wanted.issubset(frame.f_locals)
        if syntax.inner_names:
            is_inner = (
                code.co_name != "<module>" and code.co_name.startswith("<") and code.co_firstlineno == frame.f_lineno
            )
            if is_inner or (previous == line and not syntax.is_loop):
                return False
        return went_back or previous not in syntax.rest

    def _take(self, frame: FrameType) -> LineHit | None:
        view = self._scene.view if self._scene.has_world else self._empty
        system, evaluating = view.running_system, self._condition
        hit = LineHit(self._frame(), max(0, self._pass[0]), system.name if system else None)
        try:
            if evaluating and not Comparer(view.models).is_true(evaluating.value_at(view, frame, is_frequent=True)):
                return None
            if self._evaluates and (evaluating := self._expression):
                hit.value = show(view, evaluating.value_at(view, frame), _VALUE_BUDGET)
            elif self._evaluates:
                is_top = frame.f_code.co_name == "<module>"
                names = variables_of([frame]) if is_top else locals_at(frame)
                hit.value = show_variables(view, {name: each for name, each in names.items() if name.isidentifier()})
        except SideEffect:
            self._effect_of = evaluating
            self._scene.stop()
        except BaseException as error:  # Even `SystemExit`.
            hit.error = describe(error)
        self._hits.append((self._pass, hit))
        if self._wants_first:
            self._scene.stop()
        return hit

    def _frame(self) -> int:
        return self._scene.world.frame if self._scene.has_world else 0
