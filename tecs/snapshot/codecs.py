"""The world's codecs, which are part of its models."""

from typing import Any

from tecs.values import Codec, Models
from tecs.values.known import known, known_base

__all__ = ["Codec", "Codecs", "pygame_base"]


class Codecs(Models):
    register = Models.register_codec

    def find(self, kind: type) -> Codec | None:
        return self.of(kind).codec


def pygame_base(kind: type) -> Any:
    return known_base(kind) if known(kind).number else None
