"""Who made each change to the watched value.

A *turn* is a part of an update that ends with a system, or with the game's own loop after the last one. A watcher
looks at the end of each. In a turn that is *traced* it looks after each line too, and so can name the line. A turn
holds the barrier for all that was staged in it.
"""

import threading
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

from msgspec import Struct

from debugserver.core.ownership import is_debuggers, is_games
from debugserver.inspection.query.columns import Ids
from debugserver.inspection.values.showing import show_text
from debugserver.live.blame import Actor, Blame
from debugserver.live.callstack import ids_among, show_locals
from debugserver.live.reload.versions import locate
from debugserver.replay.queries.assignments import Assignments
from debugserver.replay.queries.lines import caller_of_world
from debugserver.replay.queries.values import ValueChange, WatchedValue
from tecs import Disabled, Paused
from tecs.introspect import Effect, Monitor, System, Transition, View

Turn = tuple[int, int]
"""An update, and how many systems have finished in it."""

_LONGEST_LINE = 500
_MOST_CALLERS = 8
_TAGS = {"pause": Paused, "resume": Paused, "disable": Disabled, "enable": Disabled}


class CallSite(Struct):
    function: str
    file: str
    line: int


class Write(Struct):
    """`file`, `line`, `code` and `locals` are null where no line of the game's made it. `cause` says what did.

    `ids` names the locals that are an entity's id. `callers` led to the line, and are innermost first.
    """

    frame: int
    update: int
    system: str | None
    file: str | None
    line: int | None
    code: str | None
    old: Any
    new: Any
    locals: dict[str, Any] | None
    entity: int | None
    path: str
    cause: str
    ids: list[str] | None = None
    callers: list[CallSite] = []


class FoundWrite(NamedTuple):
    write: Write
    turn: Turn
    is_threads: bool = False
    """Whether another thread made it. In a second replay it may come in another turn, so it has its line at once."""


class SourceLine(NamedTuple):
    file: str | None = None
    line: int | None = None
    code: str | None = None
    locals: dict[str, Any] | None = None
    ids: list[str] | None = None
    callers: tuple[CallSite, ...] = ()

    def write(
        self, frame: int, update: int, system: str | None, cause: str, entity: int | None, path: str, old: Any, new: Any
    ) -> Write:
        file, line, code, variables, ids, callers = self
        return Write(frame, update, system, file, line, code, old, new, variables, entity, path, cause, ids, [*callers])


def source_line(view: View, frames: list[FrameType], line: int) -> SourceLine:
    """For the line of the innermost of the game's frames."""
    if not frames:
        return SourceLine()
    code = frames[0].f_code
    line, text = locate(code, line)
    shown = show_locals(view, frames)
    callers = tuple(
        CallSite(each.f_code.co_name, each.f_code.co_filename, locate(each.f_code, each.f_lineno)[0])
        for each in frames[1 : 1 + _MOST_CALLERS]
    )
    return SourceLine(code.co_filename, line, show_text(text, _LONGEST_LINE), shown, ids_among(view, shown), callers)


class _Origin(NamedTuple):
    frame: int
    actor: Actor
    line: SourceLine


class Tracing:
    """What the watchers of one run share."""

    def __init__(self, callers: Callable[[FrameType], list[FrameType]]) -> None:
        self.callers = callers
        self.turn: Turn = (-1, 0)
        self.is_traced = False


class Watcher(Monitor):
    """Watches one world."""

    def __init__(self, view: View, value: WatchedValue, tracing: Tracing, keep: Callable[[FoundWrite], None]) -> None:
        self.view = view
        self.value = value
        self.keep = keep
        self.blame: Blame | None = None
        self._tracing = tracing
        self._expected: object = None
        self._staged: _Origin | None = None
        self._transition: tuple[str, SourceLine] = ("", SourceLine())
        self._frame: int | None = None
        """The frame that is running. `world.frame` counts it before what it deferred has run."""
        self._looking = threading.RLock()
        self._is_looking = False
        self._thread = threading.get_ident()
        self._assignments = Assignments(view.models, self._assigned)

    def catch_up(self) -> None:
        """Take the value as it is, with no change to report."""
        self.value.changes()
        self._assignments.watch(self.value.holders())
        self._frame = self.view.world.frame

    def begin_tracing(self) -> None:
        self._expected, self._staged = self.value.expected(), None

    def look(self, frame: FrameType | None = None, line: int = 0, origin: Callable[[], _Origin] | None = None) -> None:
        """Attribute what has changed to a line that has just run, or to an origin, or else to whoever has the world."""
        with self._looking:
            if not self._is_looking:  # A codec is the game's code, and is traced as any other.
                self._look(frame, line, origin)

    def _assigned(self, caller: FrameType) -> None:
        """A system may take back what it wrote, and another thread is not traced, so each assignment is looked at."""
        frames = (frame for frame, _ in traceback.walk_stack(caller))
        frame = next((each for each in frames if is_games(each) and each.f_code.co_name != "__setattr__"), None)
        if threading.get_ident() != self._thread:
            self.look(frame, frame.f_lineno if frame else 0)
        elif not self._tracing.is_traced:
            self.look()
        elif frame is caller:
            self.look(frame, caller.f_lineno)

    def _look(self, frame: FrameType | None, line: int, origin: Callable[[], _Origin] | None) -> None:
        self._is_looking = True
        try:
            changes = self.value.changes()
            if frame is None or changes:
                self._assignments.watch(self.value.holders())
            expected = self.value.expected() if self._tracing.is_traced else self._expected
            if not changes and expected == self._expected:
                return
            now = origin() if origin else self._origin(self._tracing.callers(frame) if frame else [], line)
            for change in changes:
                self._report(change, (change.is_staged and self._staged) or now)
            if expected != self._expected:
                self._expected, self._staged = expected, None if changes and not frame else now
        finally:
            self._is_looking = False

    def _report(self, change: ValueChange, origin: _Origin) -> None:
        turn, (frame, actor, line) = self._tracing.turn, origin
        write = line.write(frame, max(0, turn[0]), actor.system, actor.cause, *change[:4])
        self.keep(FoundWrite(write, turn, threading.get_ident() != self._thread))

    def check(self, actor: Actor) -> None:
        """Blame calls this after each command."""
        self.look(origin=lambda: self._origin([])._replace(actor=actor))

    def frame_started(self) -> None:
        self.look()
        self._frame = self.view.world.frame

    def frame_finished(self) -> None:
        if self._tracing.is_traced:
            self.look()
        self._frame = None

    def system_failed(self, system: System | None, error: Exception) -> bool:
        self.look()
        return False

    def update_finished(self) -> None:
        self.look()

    def transition_started(self, transition: Transition) -> None:
        if self._tracing.is_traced:
            self.look()
            origin = self._asker()
            self._transition = f"{transition.kind} {transition.state!r} by {origin.actor.cause}", origin.line

    def policy_staged(self, effect: Effect) -> None:
        asked, line = self._transition
        now = self._origin([])
        cause = f"policy {effect.hook}={effect.action} of state {effect.state!r} ({asked})"
        policy = now._replace(actor=Actor(cause, now.actor.system), line=line)
        self.look(origin=lambda: policy)
        entity, tag = self.value.entity, self.view.states()[effect.state].tag
        is_tagging = self.value.component is _TAGS.get(effect.action or "", object)
        if is_tagging and entity is not None and self.view.world.has(entity, tag):
            self._staged = policy

    def despawning(self, ids: Ids, state: str | None) -> None:
        self.look(origin=self._asker)  # The blow that kills comes before the death.

    def barrier_finished(self) -> None:
        if self._tracing.is_traced:
            self.look(origin=self._asker)
            self._staged = None

    def loaded(self) -> None:
        self._staged = self._frame = None
        self.look(origin=self._loader)

    def _loader(self) -> _Origin:
        caller, origin = caller_of_world(), self._asker()
        if caller is not None and is_debuggers(caller.f_code.co_filename):
            cause = (
                f"a load by {origin.actor.cause}" if origin.actor.cause.endswith(")") else "a rewind by the debugger"
            )
        elif self.view.host:
            return self._origin([])._replace(actor=Actor(f"a change to another of {self.view.host}'s worlds"))
        else:
            cause = f"a load by {origin.actor.cause}"
        return origin._replace(actor=origin.actor._replace(cause=cause))

    def _asker(self) -> _Origin:
        """The line that has called the world, if the game did."""
        caller = caller_of_world() if self._tracing.is_traced else None
        return self._origin(self._tracing.callers(caller), caller.f_lineno) if caller else self._origin([])

    def _origin(self, frames: list[FrameType], line: int = 0) -> _Origin:
        system = self.view.running_system
        if threading.get_ident() != self._thread:
            actor = Actor(f"thread {threading.current_thread().name}", system.name if system else None)
        elif system:
            actor = Actor(f"system {system.name}", system.name)
        else:
            actor = Actor(self.blame.actor.cause if self.blame else "the game, outside any system")
        frame = self.view.world.frame if self._frame is None else self._frame
        return _Origin(frame, actor, source_line(self.view, frames, line))
