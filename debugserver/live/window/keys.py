"""Keys by name, on a US keyboard.

A name is what `pygame.key.name` gives (`left ctrl`), a constant with or without its `K_` (`LCTRL`), or one character.
`mouse left`, `mouse middle` and `mouse right` are names too.
A *chord* is names joined by `+`, which go down in that order.
"""

import re
import string
from typing import Any

from debugserver.protocol.errors import CommandError, did_you_mean, quoted
from debugserver.recording.patching.virtual_devices import Button, VirtualKey

_SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))
_UNSHIFTED = {shifted: plain for plain, shifted in _SHIFTED.items()}
_MODIFIERS = ("LSHIFT", "RSHIFT", "LCTRL", "RCTRL", "LALT", "RALT", "LMETA", "RMETA")
_KEYPAD = {
    **{f"KP_{digit}": digit for digit in string.digits},
    **{"KP_PERIOD": ".", "KP_DIVIDE": "/", "KP_MULTIPLY": "*", "KP_MINUS": "-", "KP_PLUS": "+", "KP_ENTER": "\r"},  # noqa: PIE800
}
# pygame's own "enter" is the keypad's, which nobody means.
_USUAL_NAMES = {
    "enter": "RETURN",
    "esc": "ESCAPE",
    "del": "DELETE",
    "shift": "LSHIFT",
    "ctrl": "LCTRL",
    "alt": "LALT",
    "meta": "LMETA",
    "cmd": "LMETA",
}
_MOUSE = {"mouse left": 1, "mouse middle": 2, "mouse right": 3}
_FIRST_KEY_WITHOUT_TEXT = 1 << 30


class KeyNames:
    def __init__(self, pygame: Any) -> None:
        constants = {name[2:]: code for name, code in vars(pygame).items() if name.startswith("K_") and code}
        self._modifiers = {constants[name]: getattr(pygame, f"KMOD_{name}") for name in _MODIFIERS}
        self._keypad = {constants[name]: text for name, text in _KEYPAD.items()}
        self._codes = {
            **{name.lower(): code for name, code in constants.items()},
            **{pygame.key.name(code).lower(): code for code in constants.values()},
            **{name: constants[constant] for name, constant in _USUAL_NAMES.items()},
        }

    def chord(self, text: str) -> tuple[Button, ...]:
        keys: list[Button] = []
        # A plus that follows nothing or another plus, or stands in brackets, is a key.
        for name in re.split(r"(?<=[^+\[])\+(?=.)", text):
            if button := _MOUSE.get(re.sub("[_-]", " ", name.strip().lower())):
                keys.append(button)
                continue
            code = self._code(name)
            if code < _FIRST_KEY_WITHOUT_TEXT and chr(code) in _UNSHIFTED:
                keys.append(self._key(self._codes["shift"]))
                code = ord(_UNSHIFTED[chr(code)])
            keys.append(self._key(code))
        return tuple(dict.fromkeys(keys))

    def typing(self, character: str) -> tuple[VirtualKey, bool]:
        """The key that types a character, and whether it takes shift."""
        character = "\r" if character == "\n" else character
        plain = _UNSHIFTED.get(character, character.lower()[0])
        key = self._key(ord(plain))
        return (key, False) if plain == character else (key._replace(shifted=character), True)

    def _code(self, name: str) -> int:
        if len(name) == 1:
            return ord(name.lower()[0])
        folded = name.strip().lower().removeprefix("k_")
        for spelling in (folded, re.sub("[_-]", " ", folded)):
            if spelling in self._codes:
                return int(self._codes[spelling])
        hint = (
            did_you_mean(folded, [*self._codes, *_MOUSE])
            or " Names are pygame's, such as a, space, left, f1 and ctrl+s."
        )
        raise CommandError("unknown_key", f"No key is named {quoted(name)}.{hint}")

    def _key(self, code: int) -> VirtualKey:
        if code >= _FIRST_KEY_WITHOUT_TEXT:
            text = self._keypad.get(code, "")
            return VirtualKey(code, text, text, self._modifiers.get(code, 0))
        return VirtualKey(code, chr(code), _SHIFTED.get(chr(code), chr(code).upper()[0]))
