"""Codecs: how a type that is not a record turns into plain data and back."""

import sys
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from tecs.errors import ArgumentError, check_function

_PYGAME_FIELDS: dict[str, dict[str, type]] = {
    "Vector2": dict.fromkeys("xy", float),
    "Vector3": dict.fromkeys("xyz", float),
    "Rect": dict.fromkeys("xywh", int),
    "FRect": dict.fromkeys("xywh", float),
    "Color": dict.fromkeys("rgba", int),
}


class Codec(NamedTuple):
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]
    fields: Mapping[str, type] = MappingProxyType({})
    """If not empty, the encoded form is a dict of just these attributes, so they can be read directly."""


class Codecs:
    def __init__(self) -> None:
        self._registered: dict[type, Codec] = {}
        self._pygame: dict[type, Codec] = {}

    def register(self, kind: type, encode: Callable[[Any], Any], decode: Callable[[Any], Any]) -> None:
        if not isinstance(kind, type):
            raise ArgumentError(f"register_codec takes a class, not {kind!r:.80}.")
        check_function(encode, f"the encoder of {kind.__name__}", "value")
        check_function(decode, f"the decoder of {kind.__name__}", "data")
        self._registered[kind] = Codec(encode, decode)

    def find(self, kind: type) -> Codec | None:
        return self._registered.get(kind) or self._built_in().get(kind)

    def types(self) -> list[type]:
        return [*self._registered, *self._built_in()]

    def _built_in(self) -> dict[type, Codec]:
        # Only a game that has imported pygame can hold its types, so tecs never needs to.
        if not self._pygame and "pygame" in sys.modules:
            for name, fields in _PYGAME_FIELDS.items():
                if kind := getattr(sys.modules["pygame"], name, None):
                    self._pygame[kind] = _by_attributes(kind, fields)
        return self._pygame


def _by_attributes(kind: type, names: Mapping[str, type]) -> Codec:
    return Codec(
        lambda value: {name: getattr(value, name) for name in names},
        lambda data: kind(*[data[name] for name in names]),
        names,
    )
