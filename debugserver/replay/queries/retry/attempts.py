"""The probes of `retry`: the recorded code's run from some moment on, and an attempt at the same with today's.

That moment is the end of the frame that the update `after` runs, so that the game's own loop comes after it.
"""

import ast
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from debugserver.core import source_files
from debugserver.live.control import Stop
from debugserver.live.reload.swap import changed_functions, swap
from debugserver.protocol.errors import CommandError
from debugserver.replay.queries.retry.randomness import Draws, DrawTracer, Site
from debugserver.replay.queries.when import Hit, Matcher
from debugserver.replay.workers import Probe, ReplayedGame
from tecs.introspect import Monitor

R = TypeVar("R")


@dataclass
class RecordedRun:
    """What the recorded code did, from the moment through the update that failed. `visits` are that one's."""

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
    has_ended: bool = False
    failing_exit: str | None = None
    halt: str | None = None
    ran_edit: bool = False


class _FromMoment(Probe[R], Monitor, Generic[R]):
    def __init__(self, after: int, failure: int) -> None:
        self._after, self._failure = after, failure
        self._has_come = self._is_traced = self._is_near = False
        self._called: set[str] = set()
        self._tracer: DrawTracer | None = None

    def come(self, scene: ReplayedGame) -> None:
        """The game is at the moment."""

    def begin(self, scene: ReplayedGame) -> None:
        self._scene = scene
        if scene.update > self._after or not scene.has_world:
            self._advance()
        else:
            scene.world.add_monitor(self)

    def entering(self, scene: ReplayedGame) -> None:
        self._advance()  # That update ran no frame.

    def frame_finished(self) -> None:
        self._advance()

    def trace(self, scene: ReplayedGame) -> DrawTracer | None:
        """What follows the game's draws from the moment, or else from its first world, on."""

    def _advance(self) -> None:
        scene = self._scene
        if not self._has_come and not scene.ended:
            self._has_come = True
            self.come(scene)
        if self._has_come and not self._is_traced and scene.has_world and not (scene.ended or scene.stopping):
            self._is_traced, self._tracer = True, self.trace(scene)
            if scene.update > self._after:
                scene.world.remove_monitor(self)
                scene.world.add_monitor(self)
            if self._tracer is not None:
                self._tracer.switch(True)
        if self._tracer is not None and not self._is_near and scene.playback.update >= self._failure:
            self._is_near = True
            self._called = {function for function, _ in self._tracer.visits}
            self._tracer.visits.clear()


class Rerun(_FromMoment[RecordedRun]):
    def __init__(self, after: int, failure: int) -> None:
        super().__init__(after, failure)
        self._recorded = RecordedRun()

    def come(self, scene: ReplayedGame) -> None:
        self._recorded.checksum = scene.checksum() if scene.has_world else None

    def trace(self, scene: ReplayedGame) -> DrawTracer:
        return DrawTracer(scene)

    def end(self, scene: ReplayedGame) -> RecordedRun:
        if self._tracer is not None:
            self._tracer.switch(False)
            self._recorded.draws, self._recorded.visits = dict(self._tracer.draws), self._tracer.visits
        return self._recorded


@dataclass
class Setup:
    after: int
    failure: int
    """The last update before the recorded failure."""
    recorded: RecordedRun | None
    """None if today's code is to have random numbers of its own."""
    site: Site | None
    """The line of the crash, whose visits are counted."""
    never: str | None
    overtime_from: int
    is_swapped: bool = True
    """False if the worker has run today's code from the start."""
    is_compared: bool = True
    """Whether it matters where it leaves the recorded course."""


class Attempt(_FromMoment[Ending]):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup.after, setup.failure)
        self._setup = setup
        self._ending = Ending()
        self._matcher: Matcher | None = None
        self._functions: set[str] = set()

    def come(self, scene: ReplayedGame) -> None:
        setup, ending = self._setup, self._ending
        is_same = (
            setup.is_swapped
            or not scene.has_world
            or (setup.recorded is not None and setup.recorded.checksum == scene.checksum())
        )
        ending.came_to_moment = is_same and scene.diverged_at is None
        scene.playback.takes_checksums = setup.is_compared
        if setup.is_swapped:
            self._swap()
        if ending.refusal or not ending.came_to_moment:
            scene.stop()
            return
        if setup.never is not None:
            self._matcher = Matcher(setup.never, 1, first=True)
            self._matcher.begin(scene)
            ending.matched_already = bool(len(self._matcher.matching))

    def trace(self, scene: ReplayedGame) -> DrawTracer | None:
        return None if self._setup.recorded is None else DrawTracer(scene, self._setup.recorded.draws)

    def _swap(self) -> None:
        edits = source_files.differing()
        before = [source_files.running[file] for file in edits]
        try:
            self._functions = set(changed_functions(edits))
            self._ending.changed = swap(edits)
            self._ending.is_tuning = list(map(_without_numbers, before)) == list(map(_without_numbers, edits.values()))
        except CommandError as error:
            first = error.data["refused"][0]
            self._ending.refusal = error.kind, f"{source_files.short(first['file'])}:{first['line']}: {first['reason']}"
            self._ending.changed = changed_functions(edits) if error.kind == "needs_restart" else []

    def following(self, scene: ReplayedGame) -> None:
        if self._matcher is not None:
            self._matcher.following(scene)

    def entering(self, scene: ReplayedGame) -> None:
        super().entering(scene)
        setup = self._setup
        if self._matcher is not None:
            self._matcher.entering(scene)
        if (
            scene.crash is not None and scene.update > max(setup.after, setup.failure * (not setup.is_swapped)) + 1
        ):  # The game's server has frozen it.
            scene.stop()
        if scene.update >= setup.overtime_from and scene.has_world:
            scene.world.frozen = False  # As the crash left it.
        if self._tracer is not None and setup.recorded is not None and scene.update > setup.failure + 1:
            self._tracer.draws.clear()
            if setup.site is None or self._tracer.visits[setup.site] >= setup.recorded.visits[setup.site]:
                self._tracer.switch(False)

    def end(self, scene: ReplayedGame) -> Ending:
        ending = self._ending
        if self._tracer is not None:
            self._tracer.switch(False)
            ending.visits = self._tracer.visits[self._setup.site or ("", "")]
            self._called |= {function for function, _ in self._tracer.visits}
        names = (name.rpartition(".")[2] if name in self._functions else None for name in ending.changed)
        ending.ran_edit = any(name is None or name in self._called for name in names)
        ending.has_ended, ending.halt = scene.ended, scene.playback.halt
        ending.failing_exit = scene.playback.failing_exit
        if self._matcher is not None:
            ending.hit = next(iter(self._matcher.end(scene)), None)
        ending.crash, ending.update, ending.diverged_at = scene.crash, scene.update - 1, scene.diverged_at
        return ending


def _without_numbers(source: bytes) -> str:
    return re.sub(r"Constant\(value=[\d.e+-]+\)", "", ast.dump(ast.parse(source)))
