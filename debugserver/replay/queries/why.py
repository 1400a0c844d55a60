"""`why`: the last changes to a value, each with its line.

Tracing every line of a run would take too long. So a first pass, newest stretch first, finds the turns that
changed the value, and a second traces only those.
"""

import os
import threading
from collections import deque
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from types import FrameType
from typing import NamedTuple

from msgspec import Struct

from debugserver.core.ownership import is_ours
from debugserver.live.blame import Blame
from debugserver.replay.queries.lines import LineTracer
from debugserver.replay.queries.values import WatchedValue, never_lived
from debugserver.replay.queries.watchers import FoundWrite, Tracing, Turn, Watcher, Write
from debugserver.replay.workers import Probe, ReplayedGame, Replays
from tecs import World
from tecs.introspect import Monitor, System, View

_TRACED_AT_ONCE = 4


class Writes(Struct):
    """`searched_from` is the earliest frame that was looked at."""

    writes: list[Write]
    searched_from: int


class _Found(NamedTuple):
    findings: list[FoundWrite]
    """The newest, oldest first."""
    saw_entity: bool


class Question(NamedTuple):
    entity: int | str | None
    path: str
    limit: int
    is_variable: bool
    systems: Collection[str] = ()
    """Those whose writes are left out."""
    lines: Collection[tuple[str, int]] = ()
    """Likewise, by the real path of the file. Only tracing tells a write's line, so every turn is then traced."""


def find_writes(replays: Replays, question: Question) -> Writes:
    wanted: list[list[FoundWrite]] = []
    searched_from, saw_entity, missing = replays.now, False, question.limit
    for start, _, found in replays.search(_WriteSearch(question)):
        searched_from, saw_entity = start, saw_entity or found.saw_entity
        if newest := found.findings[-missing:]:
            wanted.append(newest)
        if not (missing := missing - len(newest)):
            break
    if not saw_entity:
        raise never_lived(question.entity)

    def trace(findings: list[FoundWrite]) -> list[FoundWrite]:
        if question.lines:
            return findings
        threads, traced = [each for each in findings if each.is_threads], []
        if turns := {each.turn for each in findings if not each.is_threads}:
            traced = replays.run(_WriteSearch(question, turns), min(turns)[0], max(turns)[0] + 1).findings
        return sorted([*traced, *threads], key=lambda each: each.turn)

    with ThreadPoolExecutor(_TRACED_AT_ONCE, "tecs why") as pool:
        writes = [each.write for found in pool.map(trace, wanted) for each in reversed(found)]
    return Writes(writes[: question.limit], replays.frame_at(searched_from))


class _WriteSearch(Probe[_Found], LineTracer, Monitor):
    """The probe of `why`. With no turns to trace, it is the first pass."""

    def __init__(self, question: Question, traced: Collection[Turn] = ()) -> None:
        super().__init__()
        self._question = question
        self._traced = traced
        self._variable: WatchedValue | None = None
        """It belongs to no world, so the watchers of all share it."""
        self._findings: deque[FoundWrite] = deque(maxlen=question.limit)
        self._saw_entity = False
        self._followed: Watcher | None = None
        self._others: dict[Watcher, list[FoundWrite]] = {}
        """Worlds that the game has made and has yet to update, and what happened in them."""
        self._unmade: World | None = None

    def begin(self, scene: ReplayedGame) -> None:
        self._tracing = Tracing(self.callers)
        if self._question.is_variable:
            self._followed = self._watch_other(World(seed=0))
            self._others.clear()
            self._followed.keep = self._keep
        if scene.has_world:
            self._follow(scene).catch_up()
        self._begin_turn((scene.update, 0))

    def entering(self, scene: ReplayedGame) -> None:
        self._end_update(scene)
        self._begin_turn((scene.update, 0))

    def end(self, scene: ReplayedGame) -> _Found:
        self._end_update(scene)
        self.switch(False)
        saw_entity = self._saw_entity or (self._followed is not None and self._followed.value.was_seen)
        return _Found(list(self._findings), saw_entity)

    def system_finished(self, system: System, seconds: float) -> None:
        assert self._followed is not None
        self._followed.look()
        update, count = self._tracing.turn
        self._begin_turn((update, count + 1))

    def passed(self, frame: FrameType | None, line: int) -> None:
        if self._unmade is not None:
            # The game's code runs again, so the constructor has ended.
            world, self._unmade = self._unmade, None
            self._watch_other(world)
        if self._followed is not None:
            self._followed.look(frame, line)
        for watcher in self._others:
            watcher.look(frame, line)

    def calling(self, frame: FrameType) -> None:
        if frame.f_code.co_qualname == "World.__init__" and is_ours(frame) and not self._question.is_variable:
            self._unmade = frame.f_locals["self"]

    def _begin_turn(self, turn: Turn) -> None:
        self._tracing.turn = turn
        self._tracing.is_traced = turn in self._traced or bool(self._question.lines)
        if self._tracing.is_traced and self._followed is not None:
            self._followed.begin_tracing()
        self.switch(self._tracing.is_traced)
        # Or what a new thread writes would be attributed to the line that waits for it.
        threading.settrace(self.called if self._tracing.is_traced else None)

    def _end_update(self, scene: ReplayedGame) -> None:
        if scene.has_world:
            is_same = self._followed is not None and self._followed.view.world is scene.world
            (self._followed if self._followed and is_same else self._follow(scene)).look()

    def _follow(self, scene: ReplayedGame) -> Watcher:
        """Take up the world that the game updates, with whatever was seen as the game filled it."""
        if (before := self._followed) is not None:
            self._saw_entity |= before.value.was_seen
            before.view.world.remove_monitor(self)
            before.view.world.remove_monitor(before)
        world = scene.world
        watcher = next((each for each in self._others if each.view.world is world), None) or self._watch_other(world)
        for finding in self._others.pop(watcher):
            self._keep(finding)
        self._followed, watcher.keep = watcher, self._keep
        if self._traced or self._question.lines:
            watcher.blame = scene.part(Blame)
            watcher.blame.add(watcher.check)
        world.add_monitor(self)
        return watcher

    def _watch_other(self, world: World) -> Watcher:
        view = View(world)
        seen: list[FoundWrite] = []
        value = self._variable or WatchedValue(view, self._question.entity, self._question.path)
        self._variable = value if self._question.is_variable else None
        watcher = Watcher(view, value, self._tracing, seen.append)
        self._others[watcher] = seen
        world.add_monitor(watcher)
        return watcher

    def _keep(self, finding: FoundWrite) -> None:
        write, question = finding.write, self._question
        if write.system in question.systems or (
            write.file and (os.path.realpath(write.file), write.line) in question.lines
        ):
            return
        if not self._traced or (finding.turn in self._traced and not finding.is_threads):
            self._findings.append(finding)
