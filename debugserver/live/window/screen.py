"""What the window shows.

Commands run in the middle of the game's loop, where its surface may be half drawn. So a picture is copied at a *flip*,
which is a call of `pygame.display.flip` or `update`, and only while somebody wants one.

A *held* game will not flip again: a frozen one on esper, or under a seed. Its surface is what it last showed, unless it
*draws early*: between a flip and the place where it is held. Only such a game is copied at every flip.
"""

import contextlib
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

from debugserver.core.declare import Part, Resume, Running
from debugserver.core.options import Options
from debugserver.live.window.pictures import Pixels
from debugserver.protocol.errors import CommandError
from debugserver.recording.patching.display import before_each, before_each_flip, find_pygame, uses_opengl
from debugserver.recording.patching.game_clock import clock
from debugserver.recording.patching.wrapping import Undo, when_imported
from tecs.introspect import Monitor, View

# A game that has had some turns, and not flipped for this long, draws no more.
_PATIENCE_SECONDS = 0.1
_FRAMES_BETWEEN_SAMPLES = 30
_SAMPLE_STRIDE = 1021


class Shown(NamedTuple):
    pixels: Pixels
    frame: int


class Screen(Part, Monitor):
    def __init__(self, view: View, options: Options) -> None:
        self._view, self._world = view, view.world
        self._replaying = options.replaying
        self._undo: Undo | None = None
        self._waiting = 0
        self._keeping = False
        self._shown: Shown | None = None
        self._in_frame = self._draws_early = False
        self._sample: tuple[Any, bytes] | None = None
        self._is_holdable = view.host is not None or clock.is_fixed
        if self._is_holdable:
            self._follow_flips()

    def frame_started(self) -> None:
        self._in_frame = True

    def frame_finished(self) -> None:
        self._in_frame = False

    def between_frames(self) -> None:
        if self._sample is not None:
            (pygame, flipped), self._sample = self._sample, None
            self._draws_early |= _sample(pygame) != flipped

    def close(self) -> None:
        self._world.remove_monitor(self)
        if self._undo is not None:
            self._undo()

    @property
    def keeping(self) -> bool:
        """Copy at every flip, for a game whose loop will not turn when it is asked for a picture."""
        return self._keeping

    @keeping.setter
    def keeping(self, keeping: bool) -> None:
        self._keeping = keeping
        if keeping:
            self._follow_flips()

    def take(self) -> Running[Shown]:
        if self._replaying and self._shown is not None:  # The game may have closed its window since.
            return self._shown
        pygame = find_pygame()
        if uses_opengl(pygame):
            message = "The game draws with OpenGL, so its picture is not in the display surface, where this looks."
            raise CommandError("not_supported", message)
        is_held = self._is_holdable and self._world.frozen and not self._view.frames_allowed
        if not (self._keeping or self._replaying or is_held):
            yield from self._await_flip()
        shown = self._shown or self._copy(find_pygame())
        if not (self._waiting or self._keeping or self._is_holdable):
            self._shown = None
        return shown

    def _await_flip(self) -> Running[None]:
        self._follow_flips()
        self._waiting += 1
        try:
            if self._world.frozen:
                # The first flip may show what was drawn before the last change.
                yield Resume.NEXT_UPDATE
            before, give_up = self._shown, perf_counter() + _PATIENCE_SECONDS
            yield Resume.NEXT_UPDATE
            while self._shown is before and perf_counter() < give_up:
                yield Resume.ON_CHANGE
        finally:
            self._waiting -= 1

    def _follow_flips(self) -> None:
        if self._undo is None:
            self._world.add_monitor(self)
            self._undo = when_imported("pygame", self._patch)

    def _patch(self, pygame: Any) -> Undo:
        undo = contextlib.ExitStack()
        undo.callback(before_each_flip(pygame, partial(self._flip, pygame)))
        if self._replaying:
            undo.callback(
                before_each(pygame.display, ["quit"], lambda: self._flip(pygame) if self._shown is None else None)
            )
        return undo.close

    def _flip(self, pygame: Any) -> None:
        self._shown = None
        will_hold = self._is_holdable and self._world.frozen and not self._view.frames_allowed
        wants_copy = self._waiting or self._keeping or self._draws_early or will_hold
        wants_sample = self._is_holdable and self._world.frame % _FRAMES_BETWEEN_SAMPLES == 1
        if not (wants_copy or wants_sample) or pygame.display.get_surface() is None or uses_opengl(pygame):
            return
        if wants_copy:
            self._shown = self._copy(pygame)
        else:
            self._sample = pygame, _sample(pygame)

    def _copy(self, pygame: Any) -> Shown:
        # A frame that flips shows its own outcome, which `world.frame` does not count yet.
        return Shown(Pixels.of(pygame, pygame.display.get_surface()), self._world.frame + self._in_frame)


def _sample(pygame: Any) -> bytes:
    surface = pygame.display.get_surface()
    return b"" if surface is None else memoryview(surface.get_buffer())[::_SAMPLE_STRIDE].tobytes()
