"""Finds the frames in a game's own loop, and holds that loop while the world is frozen.

A *turn* is one round of that loop. Clients are served once in each, at its *gate*: the first of reading input and a
flip. So a held game has shown its last frame, and has not yet read the input for its next.
"""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from debugserver.recording import hooks
from debugserver.recording.patching.display import has_events, wrap_everywhere
from debugserver.recording.patching.game_clock import clock
from debugserver.recording.patching.wrapping import Layer, Undo, original
from tecs import World
from tecs.introspect import Host, Monitor

_now = original(time, "perf_counter")

_HOLD_SECONDS = 1 / 60
# A loop that reads events and shows nothing, waiting for a key, is served after this many readings.
_IDLE_READINGS = 8


class Turns:
    """An adapter overrides what its engine needs."""

    def __init__(self, world: World, on_world: Callable[[World], object]) -> None:
        """`on_world` gets the world once, on the game's thread, just before clients could first be served."""
        self.host = Host(world)
        self.thread = threading.get_ident()
        """The game's: the first to reach a gate."""
        self._on_world: Callable[[World], object] | None = on_world
        self._busy = False
        """Whether a frame is running, or clients are being served."""
        self._served = False
        self._readings = 0

    def before_flip(self) -> None:
        if self._is_outermost():
            if not self._served:
                self._gate()
            self._frame(lambda: None)

    def before_input(self, is_events: bool = False) -> None:
        if self._is_outermost():
            self._readings += is_events
            if self._readings > _IDLE_READINGS:
                self._idle()
            elif not (self._served or self._is_drawing()):
                self._gate()

    def _is_drawing(self) -> bool:
        """Drawing may ask where the mouse is, and must not be held half done."""
        return False

    def _catch_up(self) -> None:
        """The game has come to a gate."""

    def _idle(self) -> None:
        """The game keeps reading input, and shows nothing."""
        self._gate()

    def _is_outermost(self) -> bool:
        if self._on_world is not None and not self._busy:
            self.thread = threading.get_ident()
        return not self._busy and threading.get_ident() == self.thread

    def _gate(self) -> None:
        world, self._busy = self.host.world, True
        try:
            self._catch_up()
            if (on_world := self._on_world) is not None:
                self._on_world = None
                clock.follow(world)
                on_world(world)
            if not self._serve():
                self._hold()
            elif world.frozen and not hooks.box.replaying:
                clock.hold()
            if not world.frozen:
                clock.release()
        finally:
            self._busy, self._served, self._readings = False, True, 0

    def _serve(self) -> bool:
        return self.host.between_frames()

    def _hold(self) -> None:
        if hooks.box.replaying:
            while not self._serve():
                pass
            return
        closer = _Closer(self.host.world)
        self.host.world.add_monitor(closer)
        clock.hold()
        try:
            # Under `tecs-play` the server rests meanwhile, so there are few of these for a replay to repeat.
            while (began := _now()) and not self._serve():
                original(time, "sleep")(max(0, began + _HOLD_SECONDS - _now()))
        finally:
            self.host.world.remove_monitor(closer)

    def _frame(self, body: Callable[[], object]) -> object:
        self._busy = True
        try:
            return self.host.run_frame(body)
        finally:
            self._busy, self._served, self._readings = False, False, 0


def follow_loop(pygame: Any, before_flip: Callable[[], None], before_input: Callable[[bool], None]) -> Undo:
    """Wrap the calls of pygame's by which a turn is recognised."""
    actions = (
        (pygame.display, ("flip", "update"), before_flip),
        (pygame.event, ("get", "poll", "wait", "pump"), partial(before_input, True)),
        (pygame.key, ("get_pressed",), partial(before_input, False)),
        (pygame.mouse, ("get_pressed", "get_pos"), partial(before_input, False)),
    )
    wrappers = {(owner, name): partial(_preceded, action) for owner, names, action in actions for name in names}
    return wrap_everywhere(wrappers, Layer.LOOP)


def _preceded(action: Callable[[], None], inner: Any) -> Any:
    """Runs `action` while Python looks up `__call__`, so that the layers beneath still see the game as the caller."""

    def look_up(self: object) -> Any:
        action()
        return inner

    return type("Preceded", (), {"__call__": property(look_up)})()


class _Closer(Monitor):
    """Ends a hold when the player closes the window, since only the game knows how to end."""

    def __init__(self, world: World) -> None:
        self._world = world

    def update_finished(self) -> None:
        if has_events(["QUIT"]):
            self._world.frozen = False
