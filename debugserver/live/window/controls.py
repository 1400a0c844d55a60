"""When injected input reaches the game.

Its time is counted in frames that run, so it stands still while the game is frozen. A *cue* is one thing that a
device does in one frame. A frame's cues are *handed over* as control goes back to the game's loop before that frame,
so the game sees them in that frame whether its loop reads them or a system does.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import msgspec

from debugserver.core.declare import Part, Resume, Running
from debugserver.live.window.keys import KeyNames
from debugserver.protocol.errors import CommandError
from debugserver.recording.patching.display import find_pygame, has_window
from debugserver.recording.patching.game_clock import clock
from debugserver.recording.patching.virtual_devices import Button, Devices, Point, VirtualKey
from tecs.introspect import Monitor, View

MAX_CUES = 10_000


class Planned(msgspec.Struct):
    """When the game will see some input."""

    frame: int
    """The first frame that sees it."""
    frames: int
    """How many frames must run until it has seen all that waits, releases too."""


@dataclass(eq=False)
class _Press:
    buttons: tuple[Button, ...]
    start: int
    end: float
    """The first frame without it. A hold has none."""


class _Cue(NamedTuple):
    at: int
    act: Callable[[], None]
    press: _Press | None = None


class _Rig(NamedTuple):
    pygame: Any
    devices: Devices
    keys: KeyNames


class Controls(Part, Monitor):
    """Delivers injected input, frame by frame.

    It patches nothing, and does not follow the world, until it is first used.
    """

    def __init__(self, view: View) -> None:
        self._view, self._world = view, view.world
        self._rig: _Rig | None = None
        self._cues: list[_Cue] = []
        self._presses: list[_Press] = []
        self._frame = 0
        self._is_waiting = False
        """The frame that is running, or else the next."""
        self._frame_has_ended = False
        self._handed_over = False
        self._step_waits = False
        self._in_play = False
        self._mouse_free = self._text_typed = 0

    def close(self) -> None:
        if self._rig is not None:
            self._world.remove_monitor(self)
            self._rig.devices.close()

    def press_key(self, name: str, frames: float) -> Planned:
        chord = self._ready().keys.chord(name)
        ends = [press.end for press in self._presses if press.buttons[-1] == chord[-1] and press.end < math.inf]
        start = max(self._after(max(ends, default=0)), self._text_typed)
        self._press(chord, start, frames)
        return self._planned(start)

    def let_go(self, name: str | None) -> Planned:
        """End presses as soon as each has had a frame, and drop what is queued behind them."""
        keys = self._ready(needs_room=False).keys
        key = None if name is None else keys.chord(name)[-1]
        first = self._next
        if key is None:
            self._cues = [cue for cue in self._cues if cue.at <= first or cue.press]
            self._mouse_free, self._text_typed = min(self._mouse_free, first), 0
        for press in [press for press in self._presses if key is None or key in press.buttons]:
            end = max(first, press.start + 1)
            if press.start > first:
                self._presses.remove(press)
                self._cues = [cue for cue in self._cues if cue.press is not press]
            elif press.end > end:
                self._cues = [cue for cue in self._cues if cue.press is not press or cue.at == press.start]
                self._end(press, end)
        return self._planned(first)

    def type(self, text: str) -> Planned:
        """All in one frame, after the keys that were given before it."""
        _, devices, keys = self._ready()
        starts = [press.start for press in self._presses if isinstance(press.buttons[-1], VirtualKey)]
        at = self._text_typed = max(self._next, self._text_typed, *starts)
        self._cues += [_Cue(at, partial(devices.type, *keys.typing(each))) for each in text.replace("\r\n", "\n")]
        return self._planned(at)

    def use_mouse(self, path: list[Point], button: int | None = None) -> Planned:
        """Go to one point in each frame, with the button down for as long."""
        devices, start = self._ready().devices, self._after(self._mouse_free)
        self._cues += [_Cue(start + index, partial(devices.move, point)) for index, point in enumerate(path)]
        if button is not None:
            self._press((button,), start, len(path))
            self._mouse_free = start + len(path)
        return self._planned(start)

    def scroll(self, x: int, y: int) -> Planned:
        devices, at = self._ready().devices, self._after(self._mouse_free)
        self._cues.append(_Cue(at, partial(devices.scroll, x, y)))
        return self._planned(at)

    def before_frame(self) -> Running[None]:
        """For a step that runs its own frames: while input is in play, let the game's own loop turn, and read it."""
        has_read = self._handed_over and not self._is_due()
        # One turn more after the last input, or what the loop kept of it would count again.
        was_in_play, self._in_play = self._in_play, bool(self._cues or self._presses)
        if has_read or not (self._in_play or was_in_play):
            return
        self._step_waits = True
        try:
            yield Resume.NEXT_UPDATE
            if self._step_waits:  # The step began in `poll`, so no update has ended since.
                yield Resume.NEXT_UPDATE
            self._hand_over()  # Nothing calls `update`, so only a system can read it.
        finally:
            self._step_waits = False

    def needs_turn(self) -> bool:
        """Whether the game's loop has input to read before the next frame."""
        self._catch_up()
        is_held = self._rig is not None and self._presses and not self._handed_over and has_window()
        return self._is_due() or bool(is_held and self._rig and self._rig.pygame.key.get_repeat()[0])

    def after_step(self) -> Running[None]:
        """What the loop does after the last frame is then done too, whenever the next command comes."""
        if self._in_play:
            self._in_play = False
            yield Resume.NEXT_UPDATE

    def update_finished(self) -> None:
        # A loop that only waits for input has no frames by which to time it.
        self._frame_has_ended |= self._is_waiting
        self._is_waiting = bool(self._view.host) and not self._world.frozen
        self._catch_up()
        # Under a seed, it must not matter where one step ends and the next begins.
        is_stepping = self._view.frames_allowed or (
            clock.is_fixed and clock.step_dt is not None and not self._view.host
        )
        if self._step_waits or is_stepping or not self._world.frozen:
            self._step_waits = False
            self._hand_over()

    def frame_finished(self) -> None:
        self._frame_has_ended, self._is_waiting = True, False
        # A host's loop is held between turns, and may read its input after `process`, so there input lasts the turn.
        if not self._view.host:
            self._catch_up()
            if not self._world.frozen:  # A game may run its frames by `step` alone.
                self._hand_over()

    def _catch_up(self) -> None:
        if self._rig is None or not self._frame_has_ended:
            return
        self._frame_has_ended = False
        # A frame that came unannounced, as after `unfreeze`, must not use up what it could not see.
        if not self._is_due():
            self._frame += 1
        self._handed_over = False
        self._presses = [press for press in self._presses if press.end >= self._frame]
        down = [press for press in self._presses if press.start < self._frame < press.end]
        self._rig.devices.end_frame(button for press in down for button in press.buttons)

    def _hand_over(self) -> None:
        if not self._handed_over:
            self._handed_over = True
            self._repeat_key()
        due = [cue for cue in self._cues if cue.at == self._frame]
        self._cues = [cue for cue in self._cues if cue.at != self._frame]
        for cue in due:
            cue.act()

    def _is_due(self) -> bool:
        return any(cue.at == self._frame for cue in self._cues)

    def _repeat_key(self) -> None:
        """As `pygame.key.set_repeat` asks, with each frame taken to last the world's timestep."""
        held = [each for each in self._presses if each.start < self._frame < each.end]
        if held and self._rig and self._rig.pygame.display.get_init():
            newest = max(reversed(held), key=lambda press: press.start)
            delay, interval = (math.ceil(ms / 1000 / self._world.timestep) for ms in self._rig.pygame.key.get_repeat())
            late = self._frame - newest.start - delay
            if (
                delay
                and late >= 0
                and late % max(1, interval) == 0
                and isinstance(key := newest.buttons[-1], VirtualKey)
            ):
                self._rig.devices.repeat(key)

    def _ready(self, needs_room: bool = True) -> _Rig:
        pygame = find_pygame()
        self._catch_up()
        if needs_room and len(self._cues) + len(self._presses) > MAX_CUES:
            raise CommandError("limit", "Too much input is waiting. Let frames run, or drop it with `input.up`.")
        if self._rig is None:
            self._rig = _Rig(pygame, Devices(pygame), KeyNames(pygame))
            self._world.add_monitor(self)
        return self._rig

    @property
    def _next(self) -> int:
        """The first frame that new input can be in time for. A running game's loop may have read its input already."""
        return self._frame + (not self._world.frozen)

    def _after(self, end: float) -> int:
        """When a press may follow another. Behind an unfinished one it leaves a frame, so that both can be seen."""
        return self._next if end <= self._frame else int(end) + 1

    def _press(self, buttons: tuple[Button, ...], start: int, frames: float) -> None:
        assert self._rig is not None
        press = _Press(buttons, start, math.inf)
        self._presses.append(press)
        self._cues.append(_Cue(start, partial(self._rig.devices.press, buttons), press))
        if frames < math.inf:
            self._end(press, start + int(frames))

    def _end(self, press: _Press, at: int) -> None:
        assert self._rig is not None
        press.end = at
        self._cues.append(_Cue(at, partial(self._rig.devices.release, press.buttons), press))

    def _planned(self, start: int) -> Planned:
        last = max((cue.at for cue in self._cues), default=self._frame - 1)
        return Planned(self._world.frame + start - self._frame, last + 1 - self._frame)
