"""The probes of `retry`: the recorded code's run from some moment on, and an attempt at the same with today's.

That moment is the end of the frame that the update `after` runs, so that the game's own loop comes after it.
"""

import ast
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from debugserver.asking.draws import Draws, DrawTracer, Site
from debugserver.asking.matches import Hit, Matcher
from debugserver.monitors.control import Stop
from debugserver.past import Probe, Scene
from debugserver.protocol.errors import CommandError
from debugserver.recording.checksums import full_checksum
from debugserver.reload import sources
from debugserver.reload.swap import changed_functions, swap
from tecs.introspect import Monitor

R = TypeVar("R")


@dataclass
class RecordedRun:
    """What the recorded code did, from the moment to the end of the next update."""

    checksum: int | None = None
    draws: Draws = field(default_factory=dict)
    visits: Counter[Site] = field(default_factory=Counter)


@dataclass
class Ending:
    """How an attempt went."""

    changed: list[str] = field(default_factory=list)
    is_tuning: bool = False
    """Whether the edits change nothing but numbers."""
    refusal: tuple[str, str] | None = None
    """The kind and the first place of what could not be swapped in."""
    came_to_moment: bool = False
    """Whether it got there by the recorded course."""
    visits: int = 0
    crash: Stop | None = None
    hit: Hit | None = None
    matched_already: bool = False
    update: int = 0
    diverged_at: int | None = None


class _FromMoment(Probe[R], Monitor, Generic[R]):
    def __init__(self, after: int) -> None:
        self._after = after
        self._has_come = False
        self._tracer: DrawTracer | None = None

    def come(self, scene: Scene) -> None:
        """The game is at the moment."""

    def begin(self, scene: Scene) -> None:
        self._scene = scene
        if scene.update > self._after or not scene.has_world:
            self.frame_finished()
        else:
            scene.world.add_monitor(self)

    def entering(self, scene: Scene) -> None:
        self.frame_finished()  # That update ran no frame.

    def frame_finished(self) -> None:
        if not self._has_come and not self._scene.ended:
            self._has_come = True
            self.come(self._scene)


class Rerun(_FromMoment[RecordedRun]):
    def __init__(self, after: int) -> None:
        super().__init__(after)
        self._recorded = RecordedRun()

    def come(self, scene: Scene) -> None:
        self._recorded.checksum = full_checksum(scene.world)
        self._tracer = DrawTracer()
        self._tracer.switch(True)

    def end(self, scene: Scene) -> RecordedRun:
        if self._tracer is not None:
            self._tracer.switch(False)
            self._recorded.draws, self._recorded.visits = dict(self._tracer.draws), self._tracer.visits
        return self._recorded


@dataclass
class Setup:
    after: int
    recorded: RecordedRun | None
    """None if today's code runs from its first line, and may take any course."""
    is_at_failure: bool
    """Whether the recorded code failed straight after the moment. Chance then falls as it did."""
    site: Site | None
    """The line of the crash, whose visits are counted."""
    never: str | None
    overtime_from: int
    is_swapped: bool = True
    """False if the player has run today's code from the start."""


class Attempt(_FromMoment[Ending]):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup.after)
        self._setup = setup
        self._ending = Ending()
        self._matcher: Matcher | None = None

    def come(self, scene: Scene) -> None:
        setup, ending = self._setup, self._ending
        is_same = setup.is_swapped or setup.recorded is None or setup.recorded.checksum == full_checksum(scene.world)
        ending.came_to_moment = is_same and scene.diverged_at is None
        if setup.is_swapped:
            self._swap()
        if ending.refusal or not ending.came_to_moment:
            scene.stop()
            return
        if setup.never is not None:
            self._matcher = Matcher(setup.never, 1, first=True)
            self._matcher.begin(scene)
            ending.matched_already = bool(len(self._matcher.matching))
        if setup.recorded is not None and setup.is_at_failure:
            self._tracer = DrawTracer(setup.recorded.draws)
            self._tracer.switch(True)

    def _swap(self) -> None:
        edits = sources.differing()
        before = [sources.running[file] for file in edits]
        try:
            self._ending.changed = swap(edits)
            self._ending.is_tuning = list(map(_without_numbers, before)) == list(map(_without_numbers, edits.values()))
        except CommandError as error:
            first = error.data["refused"][0]
            self._ending.refusal = error.kind, f"{sources.short(first['file'])}:{first['line']}: {first['reason']}"
            self._ending.changed = changed_functions(edits) if error.kind == "needs_restart" else []

    def following(self, scene: Scene) -> None:
        if self._matcher is not None:
            self._matcher.following(scene)

    def entering(self, scene: Scene) -> None:
        super().entering(scene)
        setup = self._setup
        if self._matcher is not None:
            self._matcher.entering(scene)
        if scene.crash is not None and scene.update > setup.after + 1:  # The game's server has frozen it.
            scene.stop()
        if scene.update >= setup.overtime_from and scene.has_world:
            scene.world.frozen = False  # As the crash left it.
        if self._tracer is not None and setup.recorded is not None and scene.update > setup.after + 1:
            self._tracer.draws.clear()
            if setup.site is None or self._tracer.visits[setup.site] >= setup.recorded.visits[setup.site]:
                self._tracer.switch(False)

    def end(self, scene: Scene) -> Ending:
        ending = self._ending
        if self._tracer is not None:
            self._tracer.switch(False)
            ending.visits = self._tracer.visits[self._setup.site or ("", "")]
        if self._matcher is not None:
            ending.hit = next(iter(self._matcher.end(scene)), None)
        ending.crash, ending.update, ending.diverged_at = scene.crash, scene.update - 1, scene.diverged_at
        return ending


def _without_numbers(source: bytes) -> str:
    return re.sub(r"Constant\(value=[\d.e+-]+\)", "", ast.dump(ast.parse(source)))
