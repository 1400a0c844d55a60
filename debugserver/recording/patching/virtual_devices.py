"""A second keyboard and mouse, beside the real ones.

Their events go into pygame's own queue. pygame's functions that report a state know nothing of posted events, so
each is wrapped to add what these devices hold.
"""

import contextlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from debugserver.recording.patching.display import wrap_everywhere
from debugserver.recording.patching.wrapping import Wrapper, original

Point = tuple[int, int]

_SCANCODES = 512
_WHEEL_UP, _WHEEL_DOWN = 4, 5


class VirtualKey(NamedTuple):
    code: int
    text: str = ""
    shifted: str = ""
    """Its text while shift is down."""
    modifier: int = 0
    """Its bit in `get_mods`."""


Button = VirtualKey | int
"""A key, or a mouse button by pygame's number."""


class Devices:
    def __init__(self, pygame: Any) -> None:
        self._pygame = pygame
        self._presses: Counter[Button] = Counter()
        self._down: set[Button] = set()
        self._just_pressed: set[Button] = set()
        self._just_released: set[Button] = set()
        self._position: Point | None = None
        self._real_position: Point = (0, 0)
        self._unread_motion = (0, 0)
        key, mouse = pygame.key, pygame.mouse
        # Indexed by a key's code, this gives its place among the states.
        self._scancodes = key.ScancodeWrapper(range(_SCANCODES))
        self._undo = wrap_everywhere(
            {
                (key, "get_pressed"): _then(lambda real: self._with_keys(real, self._down)),
                (key, "get_just_pressed"): _then(lambda real: self._with_keys(real, self._just_pressed)),
                (key, "get_just_released"): _then(lambda real: self._with_keys(real, self._just_released)),
                (key, "get_mods"): _then(lambda real: real | _modifiers(self._down)),
                (key, "get_focused"): _then(lambda real: True),
                (mouse, "get_pressed"): _then(lambda real: _with_buttons(real, self._down)),
                (mouse, "get_just_pressed"): _then(lambda real: _with_buttons(real, self._just_pressed)),
                (mouse, "get_just_released"): _then(lambda real: _with_buttons(real, self._just_released)),
                (mouse, "get_pos"): _then(lambda real: self._pointer() or real),
                (mouse, "get_rel"): _then(self._with_motion),
                (mouse, "get_focused"): _then(lambda real: real or self._pointer() is not None),
                (mouse, "set_pos"): _then(self._forget_position),
            }
        )

    def close(self) -> None:
        self.release(list(self._presses.elements()))
        self._undo()

    def press(self, buttons: Iterable[Button]) -> None:
        """A button that two presses share goes down with the first, and comes up with the last."""
        for button in buttons:
            self._presses[button] += 1
            self._down.add(button)
            if self._presses[button] == 1:
                self._just_pressed.add(button)
                self._announce(button, is_down=True)

    def release(self, buttons: Iterable[Button]) -> None:
        for button in reversed(list(buttons)):
            self._presses -= Counter([button])
            if button not in self._presses:
                self._down.discard(button)
                self._just_released.add(button)
                self._announce(button, is_down=False)

    def repeat(self, key: VirtualKey) -> None:
        self._announce(key, is_down=True)

    def type(self, key: VirtualKey, shift: bool) -> None:
        modifiers = self._pygame.KMOD_LSHIFT if shift else 0
        self._just_pressed.add(key)
        self._just_released.add(key)
        self._post_key(key, True, modifiers)
        self._post_key(key, False, modifiers)

    def move(self, to: Point) -> None:
        start = self._where()
        self._position, self._real_position = to, self._real_pointer()
        if to != start:
            rel = (to[0] - start[0], to[1] - start[1])
            self._unread_motion = (self._unread_motion[0] + rel[0], self._unread_motion[1] + rel[1])
            buttons = tuple(int(number in self._presses) for number in (1, 2, 3))
            self._post("MOUSEMOTION", pos=to, rel=rel, buttons=buttons, touch=False)

    def scroll(self, x: int, y: int) -> None:
        # pygame still reports the wheel as two buttons too, and many games read only those.
        for is_down in (True, False) * abs(y):
            self._announce(_WHEEL_UP if y > 0 else _WHEEL_DOWN, is_down)
        self._post("MOUSEWHEEL", x=x, y=y, precise_x=float(x), precise_y=float(y), flipped=False, touch=False)

    def end_frame(self, still_down: Iterable[Button]) -> None:
        """A press that is over stops showing at once, or a frozen game's loop would go on acting on it."""
        self._down = set(still_down)
        self._just_pressed.clear()
        self._just_released.clear()

    def _announce(self, button: Button, is_down: bool) -> None:
        if isinstance(button, VirtualKey):
            self._post_key(button, is_down, _modifiers(self._presses))
        else:
            kind = "MOUSEBUTTONDOWN" if is_down else "MOUSEBUTTONUP"
            self._post(kind, pos=self._where(), button=button, clicks=1, touch=False)

    def _post_key(self, key: VirtualKey, is_down: bool, modifiers: int) -> None:
        pygame = self._pygame
        text = key.shifted if modifiers & pygame.KMOD_SHIFT else key.text
        if modifiers & pygame.KMOD_CTRL and text.isascii() and text.isalpha():
            text = chr(ord(text.upper()) - ord("@"))
        kind = "KEYDOWN" if is_down else "KEYUP"
        self._post(kind, key=key.code, mod=modifiers, unicode=text, scancode=self._scancode(key))
        is_shortcut = modifiers & (pygame.KMOD_CTRL | pygame.KMOD_ALT | pygame.KMOD_META)
        if is_down and text >= " " and text != "\x7f" and not is_shortcut:
            self._post("TEXTINPUT", text=text)

    def _post(self, kind: str, **fields: object) -> None:
        events = self._pygame.event
        with contextlib.suppress(self._pygame.error):  # The window has closed, or nothing empties the queue.
            original(events, "post")(events.Event(getattr(self._pygame, kind), **fields, window=None))

    def _scancode(self, key: VirtualKey) -> int:
        """0 for a key that the keyboard's layout lacks."""
        with contextlib.suppress(self._pygame.error):
            return int(self._scancodes[key.code])
        return 0

    def _with_keys(self, real: Any, buttons: Collection[Button]) -> Any:
        if not buttons:
            return real
        states = list(tuple.__iter__(real))
        for scancode in filter(None, (self._scancode(each) for each in buttons if isinstance(each, VirtualKey))):
            states[scancode] = True
        return type(real)(states)

    def _with_motion(self, real: Point) -> Point:
        (x, y), self._unread_motion = self._unread_motion, (0, 0)
        return real[0] + x, real[1] + y

    def _pointer(self) -> Point | None:
        """Where this mouse put the pointer, unless the real one has moved it since."""
        if self._position is not None and self._real_pointer() != self._real_position:
            self._position = None
        return self._position

    def _where(self) -> Point:
        return self._pointer() or self._real_pointer()

    def _real_pointer(self) -> Point:
        with contextlib.suppress(self._pygame.error):
            position: Point = original(self._pygame.mouse, "get_pos")()
            return position
        return self._real_position

    def _forget_position(self, result: object) -> object:
        self._position = None
        return result


def _then(amend: Callable[[Any], Any]) -> Wrapper:
    return lambda inner: lambda *args, **kwargs: amend(inner(*args, **kwargs))


def _with_buttons(real: tuple[bool, ...], buttons: Collection[Button]) -> tuple[bool, ...]:
    return tuple(is_down or number in buttons for number, is_down in enumerate(real, start=1))


def _modifiers(buttons: Iterable[Button]) -> int:
    return sum(each.modifier for each in buttons if isinstance(each, VirtualKey))
