"""Finds the frames and systems in the game's own loop, and holds that loop while the world is frozen.

Clients are served once a turn, at its *gate*: the first of reading input, `process` and a flip. So a held game has
shown its last frame, and has not yet read the input for its next.
"""

import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from debugserver.esper.database import Database
from debugserver.esper.held_time import HeldTime
from debugserver.esper.mirror import Mirror
from debugserver.patches.wrapping import original
from debugserver.recording import hooks
from tecs import World
from tecs.introspect import Monitor, System

_HOLD_SECONDS = 1 / 60
# A loop that reads events and shows nothing, waiting for a key, is served after this many readings.
_IDLE_READINGS = 8


class Turns:
    def __init__(self, on_world: Callable[[World], object], held_time: HeldTime) -> None:
        self.mirror = Mirror()
        self.thread = threading.get_ident()
        """The game's thread: the first to reach a gate, and until then the one that installed the mirror."""
        self._on_world: Callable[[World], object] | None = on_world
        self._held_time = held_time
        self._busy = False
        """Whether a frame is running, or clients are being served."""
        self._served = False
        self._readings = 0
        self._ever_processed = False
        self._unshown = False
        """Whether `process` has run since the last flip outside it."""
        self._flips_outside = self._flipped_inside = False
        self._next: Any = None
        """The owner of a world to show at the next gate."""
        self._changed = False
        self._switches = 0
        self._classes: list[type] = []
        self._systems: list[System] = []

    # What the game calls

    def creating(self, owner: Any) -> None:
        """The first world is shown from its first entity on, so that each can be traced to the line that made it."""
        if self.mirror.database is None and threading.get_ident() == self.thread:
            self._show(owner)

    def changed(self, owner: Any, entity: Any) -> None:
        mirror = self.mirror
        if owner._entities is not mirror.entities:
            if not self._ever_processed:
                self._next = owner
        elif threading.get_ident() == self.thread:
            self._changed = True
            if self._on_world is not None:
                self._next = None
            mirror.update(entity)
        else:
            mirror.elsewhere.append(entity)

    def cleared(self, owner: Any) -> None:
        if owner._entities is self.mirror.entities and threading.get_ident() == self.thread:
            self.mirror.show(Database(owner))

    def switched(self, module: Any) -> None:
        self._switches += 1
        # A game that goes back and forth in each turn is left in the world that it processes.
        self._next = module if self._switches == 1 or not self._ever_processed else None

    def process(self, owner: Any, call: Callable[[], object]) -> object:
        if not self._is_outermost():
            return call()
        is_first, self._ever_processed = not self._ever_processed, True
        if not self._served:
            self._next = owner if is_first else self._next
            self._list(owner._processors)
            self._gate()
        self._next = None
        self._show(owner)
        if self._unshown:
            self._flips_outside = False
        self._flipped_inside = False
        results, real = [], owner._processors
        self._list(real)
        timed = owner._processors = _Timed(owner, real, self._run_each)
        try:
            self._frame(lambda: results.append(call()))
        finally:
            timed.withdraw()
            self._unshown = True
        return results[0] if results else None

    def before_flip(self) -> None:
        if not self._is_outermost():
            self._flipped_inside = True
            return
        # A flip after `process` only shows that frame, unless it was shown and a new turn has begun.
        self._flips_outside = self._unshown and not (self._flipped_inside and self._served)
        self._unshown = False
        if not self._flips_outside:
            if not self._served:
                self._gate()
            if self._switches:
                self._follow()
            self._frame(lambda: None)

    def before_input(self) -> None:
        # Drawing may ask where the mouse is, and must not be held half done.
        if not self._served and not (self._unshown and self._flips_outside) and self._is_outermost():
            self._gate()

    def before_events(self) -> None:
        if self._is_outermost():
            self._readings += 1
            if self._readings > _IDLE_READINGS:
                self._gate()
            else:
                self.before_input()

    # Gates and frames

    def _is_outermost(self) -> bool:
        if self._on_world is not None and not self._busy:
            self.thread = threading.get_ident()
        return not self._busy and threading.get_ident() == self.thread

    def _gate(self) -> None:
        self._busy = True
        try:
            self._follow()
            self._changed, self._switches = False, 0
            self.mirror.audit()
            if (on_world := self._on_world) is not None:
                self._on_world = None
                on_world(self.mirror.world)
            if not self._serve():
                self._hold()
        finally:
            self._busy, self._served, self._readings = False, True, 0

    def _serve(self) -> bool:
        try:
            return self.mirror.host.between_frames()
        finally:
            self.mirror.serving = False

    def _hold(self) -> None:
        if hooks.box.replaying:
            while not self._serve():
                pass
            return
        closer = _Closer(self.mirror.world, self._held_time)
        self.mirror.world.add_monitor(closer)
        try:
            with self._held_time.hidden():
                while not self._serve():
                    original(time, "sleep")(_HOLD_SECONDS)
        finally:
            self.mirror.world.remove_monitor(closer)

    def _follow(self) -> None:
        owner, self._next = self._next, None
        # A game that never calls `process` stays in the world that it is still changing.
        if owner is not None and (self._switches or self._ever_processed or self._on_world or not self._changed):
            self._show(owner)
            self._list(owner._processors)

    def _show(self, owner: Any) -> None:
        if owner._entities is not self.mirror.entities:
            self.mirror.show(Database(owner))

    def _frame(self, body: Callable[[], object]) -> None:
        self._busy = True
        try:
            self.mirror.host.run_frame(body)
        finally:
            self._busy, self._served, self._readings = False, False, 0

    # Processors

    def _list(self, processors: list[Any]) -> None:
        """Make a system of each processor. None is held, or one that the game removed would go on hearing events."""
        classes = list(map(type, processors))
        if classes != self._classes:
            functions: dict[str, Callable[..., object]] = {}
            for kind in classes:
                name, count = kind.__name__, 1
                while name in functions:
                    count += 1
                    name = f"{kind.__name__}_{count}"
                functions[name] = getattr(kind, "process", kind)
            self._classes, self._systems = classes, self.mirror.host.set_systems(functions)

    def _run_each(self, processors: list[Any]) -> Iterator[Any]:
        """Yield to esper's own loop each processor that is enabled, between the beginning and end of its system."""
        host, classes = self.mirror.host, self._classes
        for position, processor in enumerate(processors):
            if position >= len(classes) or classes[position] is not type(processor):  # One has come or gone.
                self._list(processors)
                classes = self._classes
            if (system := self._systems[position]).enabled:
                host.begin_system(system)
                yield processor
                host.end_system(system)


class _Closer(Monitor):
    """Ends a hold when the player closes the window, since only the game knows how to end."""

    def __init__(self, world: World, held_time: HeldTime) -> None:
        self._world, self._held_time = world, held_time

    def update_finished(self) -> None:
        if self._held_time.is_closing():
            self._world.frozen = False


class _Timed(list[Any]):
    """Stands in for esper's list of processors until its loop begins, so that no class of the game's is patched."""

    def __init__(self, owner: Any, real: list[Any], run_each: Callable[[list[Any]], Iterator[Any]]) -> None:
        super().__init__(real)
        self._owner, self._real, self._run_each = owner, real, run_each

    def __iter__(self) -> Iterator[Any]:
        self.withdraw()
        return self._run_each(self._real)

    def withdraw(self) -> None:
        if self._owner._processors is self:
            self._real[:] = self[:]
            self._owner._processors = self._real
            self.clear()
