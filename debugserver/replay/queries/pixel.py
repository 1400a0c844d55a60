"""`pixel`: the lines that changed one pixel of the picture, as it was drawn."""

import sys
from types import FrameType
from typing import Any, NamedTuple

from msgspec import Struct

from debugserver.protocol.errors import CommandError, invalid_param
from debugserver.recording.patching.display import before_each_flip, has_window, uses_opengl
from debugserver.recording.patching.wrapping import when_imported
from debugserver.replay.queries.lines import LineTracer
from debugserver.replay.queries.watchers import Write, source_line
from debugserver.replay.workers import Probe, ReplayedGame, Replays
from tecs import World
from tecs.introspect import View

_MOST_WRITES = 200
# How many updates are traced at first. A game that did not flip twice in those is traced from further back.
_UPDATES, _GROWTH = 2, 8

Color = list[int]


class Pixel(Struct):
    """`color` is red, green and blue. So are each write's `old` and `new`."""

    color: Color
    writes: list[Write]


class _Drawn(NamedTuple):
    flips: int
    size: tuple[int, int] | None
    color: Color | None
    writes: list[Write]


def find_pixel(replays: Replays, x: int, y: int) -> Pixel:
    back = _UPDATES
    while (drawn := replays.run(_PixelProbe(x, y), max(-1, replays.now - back), replays.now)).flips < 2:
        if back > replays.now:
            break
        back *= _GROWTH
    if drawn.size is None:
        raise CommandError("no_window", "The game has shown no picture on pygame's display surface by this frame.")
    if drawn.color is None:
        raise invalid_param("x" if x >= drawn.size[0] else "y", "The picture is only {}×{}.".format(*drawn.size))
    return Pixel(drawn.color, drawn.writes[::-1][:_MOST_WRITES])


class _PixelProbe(Probe[_Drawn], LineTracer):
    needs_picture = True

    def __init__(self, x: int, y: int) -> None:
        LineTracer.__init__(self)
        self._place = x, y
        self._drawn = _Drawn(0, None, None, [])
        self._writes: list[Write] = []

    def begin(self, scene: ReplayedGame) -> None:
        self._scene, self._color = scene, self._read()
        when_imported("pygame", lambda pygame: before_each_flip(pygame, lambda: self._flipping(pygame)))
        self.follow_game()

    def end(self, scene: ReplayedGame) -> _Drawn:
        self.switch(False)
        return self._drawn

    def passed(self, frame: FrameType | None, line: int) -> None:
        if (color := self._read()) != self._color:
            old, self._color = self._color, color
            if old is not None and color is not None:
                view = self._scene.view if self._scene.has_world else View(World(seed=0))
                system = view.running_system.name if view.running_system else None
                cause = f"system {system}" if system else "the game, outside any system"
                at = source_line(view, self.callers(frame) if frame else [], line)
                update, path = max(0, self._scene.playback.update), "pixel({}, {})".format(*self._place)
                self._writes.append(at.write(view.world.frame, update, system, cause, None, path, old, color))

    def _flipping(self, pygame: Any) -> None:
        if has_window() and not uses_opengl(pygame):
            self._drawn = _Drawn(
                self._drawn.flips + 1, pygame.display.get_surface().get_size(), self._read(), self._writes
            )
            self._writes = []

    def _read(self) -> Color | None:
        surface = sys.modules["pygame"].display.get_surface() if has_window() else None
        is_inside = surface is not None and surface.get_rect().collidepoint(self._place)
        return [*surface.get_at(self._place)][:3] if surface is not None and is_inside else None
