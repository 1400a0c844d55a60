"""The steps of an update. All of this runs in a worker."""

import math
from collections.abc import Sequence
from types import CodeType, FrameType
from typing import NamedTuple

from debugserver.inspection.mirrored import SearchedWorld
from debugserver.replay.queries.hits import LineHit, LineProbe
from debugserver.replay.queries.lines import LineVisitor
from debugserver.replay.queries.source import SourceText
from debugserver.replay.queries.values import WatchedValue
from debugserver.replay.workers import Probe, ReplayedGame
from debugserver.replay.workers.probes import Playing
from tecs import World
from tecs.introspect import View


class Step(NamedTuple):
    file: int
    """Its place among the sources."""
    line: int
    depth: int
    """How many of the game's calls are under way."""
    is_exception: bool = False


class Watch(NamedTuple):
    """A value as `why` names it."""

    entity: int | None
    path: str
    scope: str | None = None
    """That of the variable at which it starts, if it does."""


class Stepper(LineVisitor):
    """Counts the steps of all the game's code."""

    def __init__(self, sources: Sequence[SourceText]) -> None:
        super().__init__()
        self.sources = sources
        self._files: dict[str, int] = {}

    def stepped(self, frame: FrameType, step: Step, previous: int, went_back: bool) -> None:
        raise NotImplementedError

    def numbering(self, code: CodeType) -> dict[int, int] | None:
        for index, source in enumerate(self.sources):
            if source.holds(code):
                self._files[code.co_filename] = index
                return source.numbering_of(code) or {line: line for _, _, line in code.co_lines() if line}
        return None

    def stack(self, frame: FrameType | None) -> list[FrameType]:
        """The game's frames, innermost first."""
        frames = []
        while frame is not None:
            if self.numbers_of(frame.f_code) is not None:
                frames.append(frame)
            frame = frame.f_back
        return frames

    def place_of(self, frame: FrameType) -> tuple[int, int]:
        """A line that a `reload` has since changed keeps its old number."""
        numbers = self.numbers_of(frame.f_code) or {}
        return self._files[frame.f_code.co_filename], numbers.get(frame.f_lineno, frame.f_lineno)

    def visit(self, frame: FrameType, line: int, previous: int, went_back: bool) -> None:
        self.stepped(frame, Step(*self.place_of(frame), len(self.stack(frame))), previous, went_back)

    def raised(self, frame: FrameType) -> None:
        self.stepped(frame, Step(*self.place_of(frame), len(self.stack(frame)), True), 0, False)


class Listed(NamedTuple):
    steps: list[Step]
    hits: list[tuple[int, int, LineHit]]
    """The number of each step at which a breakpoint was hit, which one, and what its expression gave."""
    writes: list[tuple[int, int]]
    """Each step that changed a watched value, and the last before that showed."""


class StepLister(Probe[Listed], Stepper):
    """For one update."""

    def __init__(
        self, sources: Sequence[SourceText], breakpoints: Sequence[LineProbe] = (), watches: Sequence[Watch] = ()
    ) -> None:
        Stepper.__init__(self, sources)
        self._breakpoints, self._watches = breakpoints, watches
        self._listed = Listed([], [], [])
        self._latest: dict[int, int] = {}
        """The last step at each depth."""
        self._running = 0
        self.runs_code = any(each.runs_code for each in breakpoints)
        self.needs_picture = any(each.needs_picture for each in breakpoints)

    def begin(self, scene: ReplayedGame) -> None:
        for each in self._breakpoints:
            each.prepare(scene)
        self._values = watched_values(scene, self._watches)
        self.follow_game()

    def following(self, scene: ReplayedGame) -> None:
        self._look()
        self._values = watched_values(scene, self._watches)

    def end(self, scene: ReplayedGame) -> Listed:
        self.switch(False)
        self._look()
        for each in self._breakpoints:
            each.check_for_effects()
        return self._listed

    def stepped(self, frame: FrameType, step: Step, previous: int, went_back: bool) -> None:
        self._look()
        self._running = self._latest[step.depth] = len(self._listed.steps)
        self._listed.steps.append(step)
        for index, each in enumerate(() if step.is_exception else self._breakpoints):
            is_there = (self.sources[step.file], step.line) == each.location
            if is_there and (hit := each.hit_at(frame, previous, went_back)):
                self._listed.hits.append((self._running, index, hit))

    def returning(self, frame: FrameType) -> None:
        if self._values:
            self._look()
            self._running = self._latest.get(len(self.stack(frame)) - 1, self._running)

    def _look(self) -> None:
        if [change for value in self._values for change in value.changes()]:
            self._listed.writes.append((self._running, len(self._listed.steps) - 1))


def watched_values(scene: ReplayedGame, watches: Sequence[Watch]) -> list[WatchedValue]:
    view = scene.view if scene.has_world else View(World(seed=0))
    values = [WatchedValue(view, each.entity, each.path) for each in watches]
    for each in values:
        each.changes()
    return values


class NextChange(Probe[int | None]):
    """The first update in which a watched value changes."""

    def __init__(self, watches: Sequence[Watch]) -> None:
        self._watches = watches
        self._found: int | None = None

    def begin(self, scene: ReplayedGame) -> None:
        self._values = watched_values(scene, self._watches)

    following = begin

    def entering(self, scene: ReplayedGame) -> None:
        if self._found is None and [change for value in self._values for change in value.changes()]:
            self._found = scene.update - 1
            scene.stop()

    def end(self, scene: ReplayedGame) -> int | None:
        self.entering(scene)
        return self._found


class ShallowUpdates(Probe[list[int]], Stepper):
    """The updates that have a step at some depth or less. It is for stepping over a call that lasts many frames."""

    def __init__(self, sources: Sequence[SourceText], depth: float, first: bool) -> None:
        Stepper.__init__(self, sources)
        self._depth, self._wants_first = depth, first
        self._found: dict[int, None] = {}

    def begin(self, scene: ReplayedGame) -> None:
        self._scene = scene
        self.follow_game()

    entering = begin

    def end(self, scene: ReplayedGame) -> list[int]:
        self.switch(False)
        return [*self._found]

    def stepped(self, frame: FrameType, step: Step, previous: int, went_back: bool) -> None:
        if step.depth <= self._depth and not step.is_exception:
            self._found[self._scene.playback.update] = None
            if self._wants_first:
                self._scene.stop()


class Halter(Stepper):
    """Stands the worker at a step, in the middle of the game's code."""

    def __init__(self, scene: ReplayedGame, sources: Sequence[SourceText]) -> None:
        super().__init__(sources)
        self._scene = scene
        self.goal: float = math.inf
        self.count = -1
        self.frames: list[FrameType] = []
        """The game's, innermost first, while it stands."""

    def stepped(self, frame: FrameType, step: Step, previous: int, went_back: bool) -> None:
        self.count += 1
        if self.count == self.goal:
            self.frames = self.stack(frame)
            if self._scene.has_world and isinstance(self._scene.world, SearchedWorld):
                self._scene.world.game_has_run()
            with self._scene.playback.pause():
                self._scene.stand()
            self.frames = []


halters: list[Halter] = []
"""This worker's, once it has one."""


def go_to(scene: ReplayedGame, sources: Sequence[SourceText], number: int) -> Playing[bool]:
    """Play on to a step of the present update, and say whether it came."""
    if not halters:
        halters.append(Halter(scene, sources))
        scene.drawing.skip(False)
        halters[0].follow_game()
    halters[0].goal = number
    yield
    return bool(halters[0].frames)
