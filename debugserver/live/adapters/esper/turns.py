"""Finds the frames and systems in the game's own loop, and holds that loop while the world is frozen.

Clients are served once a turn, at its *gate*: the first of reading input, `process` and a flip. So a held game has
shown its last frame, and has not yet read the input for its next.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

from debugserver.live.adapters.esper.database import is_understood
from debugserver.live.adapters.esper.mirror import Mirror
from debugserver.live.adapters.esper.worlds import Worlds
from debugserver.recording import hooks
from debugserver.recording.patching.display import has_events
from debugserver.recording.patching.game_clock import clock
from debugserver.recording.patching.wrapping import original
from tecs import World
from tecs.introspect import Monitor

_OUR_PACKAGES = (__package__, "tecs")
_HOLD_SECONDS = 1 / 60
# A loop that reads events and shows nothing, waiting for a key, is served after this many readings.
_IDLE_READINGS = 8


class Turns:
    def __init__(self, on_world: Callable[[World], object]) -> None:
        self.mirror = Mirror()
        if hooks.box.replaying:
            self.mirror.world.fill()
        self.worlds = Worlds(self.mirror)
        self._on_world: Callable[[World], object] | None = on_world
        self._busy = False
        """Whether a frame is running, or clients are being served."""
        self._served = False
        self._readings = 0
        self._unshown = False
        """Whether `process` has run since the last flip outside it."""
        self._flips_outside = self._flipped_inside = False

    # What the game calls

    def process(self, owner: Any, call: Callable[[], object]) -> object:
        is_shown = getattr(owner, "_entities", None) is self.mirror.world.originals
        if not (self._is_outermost() and (is_shown or is_understood(owner))):
            return call()
        if not self._served:
            self.worlds.about_to_process(owner)
            self._gate()
        self.worlds.processing(owner)
        self._flips_outside &= not self._unshown
        self._flipped_inside, self._unshown = False, True
        self.mirror.processors.stand_in(owner)
        try:
            return self._frame(call)
        except BaseException as error:
            # The game's traceback should not show the dozen calls that make a frame.
            while (trace := error.__traceback__) and trace.tb_frame.f_globals.get("__package__") in _OUR_PACKAGES:
                BaseException.with_traceback(error, trace.tb_next)
            raise
        finally:
            self.mirror.processors.withdraw()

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
            self.worlds.flipping()
            self._frame(lambda: None)

    def before_input(self, is_events: bool = False) -> None:
        if self._is_outermost():
            self._readings += is_events
            # Drawing may ask where the mouse is, and must not be held half done.
            if not (self._served or (self._unshown and self._flips_outside)) or self._readings > _IDLE_READINGS:
                self._gate()

    # Gates and frames

    def _is_outermost(self) -> bool:
        if self._on_world is not None and not self._busy:
            self.worlds.thread = threading.get_ident()
        return not self._busy and threading.get_ident() == self.worlds.thread

    def _gate(self) -> None:
        self._busy = True
        try:
            self.worlds.choose()
            self.mirror.audit()
            if (on_world := self._on_world) is not None:
                self._on_world = None
                clock.follow(self.mirror.world)
                on_world(self.mirror.world)
            if not self._serve():
                self._hold()
            elif self.mirror.world.frozen and not hooks.box.replaying:
                clock.hold()
            if not self.mirror.world.frozen:
                clock.release()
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
        closer = _Closer(self.mirror.world)
        self.mirror.world.add_monitor(closer)
        clock.hold()
        try:
            while not self._serve():
                original(time, "sleep")(_HOLD_SECONDS)
        finally:
            self.mirror.world.remove_monitor(closer)

    def _frame(self, body: Callable[[], object]) -> object:
        self._busy = True
        try:
            return self.mirror.host.run_frame(body)
        finally:
            self._busy, self._served, self._readings = False, False, 0


class _Closer(Monitor):
    """Ends a hold when the player closes the window, since only the game knows how to end."""

    def __init__(self, world: World) -> None:
        self._world = world

    def update_finished(self) -> None:
        if has_events(["QUIT"]):
            self._world.frozen = False
