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


_PYGAME_CODECS: dict[type, Codec] = {}


class Codecs:
    def __init__(self) -> None:
        self._registered: dict[type, Codec] = {}

    def register(self, kind: type, encode: Callable[[Any], Any], decode: Callable[[Any], Any]) -> None:
        if not isinstance(kind, type):
            raise ArgumentError(f"register_codec takes a class, not {kind!r:.80}.")
        check_function(encode, f"the encoder of {kind.__name__}", "value")
        check_function(decode, f"the decoder of {kind.__name__}", "data")
        self._registered[kind] = Codec(encode, decode)

    def find(self, kind: type) -> Codec | None:
        return self._registered.get(kind) or _pygame_codecs().get(kind)

    def for_saving(self, kind: type) -> Codec | None:
        """Like `find`, but a subclass of a pygame type has one too, which takes its attributes along."""
        codec, base = self.find(kind), pygame_base(kind)
        return codec or (base and _inherited(kind, base))

    def types(self) -> list[type]:
        return [*self._registered, *_pygame_codecs()]


def _pygame_codecs() -> dict[type, Codec]:
    # Only a game that has imported pygame can hold its types, so tecs never needs to.
    if not _PYGAME_CODECS and "pygame" in sys.modules:
        for name, fields in _PYGAME_FIELDS.items():
            if kind := getattr(sys.modules["pygame"], name, None):
                _PYGAME_CODECS[kind] = _by_attributes(kind, fields)
    return _PYGAME_CODECS


def pygame_base(kind: type) -> Any:
    """The pygame type with a built-in codec that a class is, or derives from."""
    return next((base for base in _pygame_codecs() if issubclass(kind, base)), None)


def _inherited(kind: type, base: Any) -> Codec:
    inner = _PYGAME_CODECS[base]

    def decode(data: Any) -> Any:
        value = base.__new__(kind)
        base.__init__(value, inner.decode(data[0]))
        for name, item in data[1].items():
            base.__setattr__(value, name, item)
        return value

    def encode(value: Any) -> Any:
        slots = {name: getattr(value, name) for name in getattr(kind, "__slots__", ()) if hasattr(value, name)}
        return inner.encode(value), {**getattr(value, "__dict__", {}), **slots}

    return Codec(encode, decode)


def _by_attributes(kind: type, names: Mapping[str, type]) -> Codec:
    return Codec(
        lambda value: {name: getattr(value, name) for name in names},
        lambda data: kind(*[data[name] for name in names]),
        names,
    )
