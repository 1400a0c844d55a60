"""An operation is one thing to do to a world. Applying it gives its inverse, so undo and redo are the same act."""

import abc
from collections.abc import Sequence
from itertools import islice
from statistics import median_low
from typing import Any

from debugserver.protocol.errors import CommandError
from tecs.introspect import Effect, Kind, Models, View

_OBJECT_BYTES = 64
_WEIGHED_PARTS = 5
_WEIGHED_LEVELS = 4


class GoneError(CommandError):
    """What a change is meant for no longer exists."""


class Operation(abc.ABC):
    @abc.abstractmethod
    def apply(self, view: View) -> "Operation":
        """Stage the change, or refuse it with a `CommandError` and leave the world as it was."""

    def weight(self, models: Models) -> int:
        """Roughly how many bytes it keeps alive."""
        return 0

    def follow(self, effect: Effect) -> None:  # noqa: B027
        """A state's policy is acting on its entities."""

    def discard(self, view: View) -> None:  # noqa: B027
        """It will never be applied."""


class Operations(Operation):
    """Several changes: all or nothing."""

    def __init__(self, changes: Sequence[Operation], skips_the_gone: bool = False) -> None:
        self._changes = changes
        self._skips_the_gone = skips_the_gone

    def apply(self, view: View) -> Operation:
        inverses: list[Operation] = []
        gone = None
        for change in self._changes:
            try:
                inverses.append(change.apply(view))
            except CommandError as error:
                if not (self._skips_the_gone and isinstance(error, GoneError)):
                    for inverse in reversed(inverses):
                        inverse.apply(view)
                    raise
                gone = error
        if gone and not inverses:
            raise gone
        # Last first, since two entities may share the object that was changed.
        return Operations(inverses[::-1], skips_the_gone=True)

    def weight(self, models: Models) -> int:
        return _scaled(
            [_OBJECT_BYTES * 8 + each.weight(models) for each in self._changes[:_WEIGHED_PARTS]], len(self._changes)
        )


def weigh(models: Models, value: Any, seen: set[int] | None = None, levels: int = _WEIGHED_LEVELS) -> int:
    """Roughly how many bytes a value holds, going by its first few parts."""
    seen = set() if seen is None else seen
    if id(value) in seen and type(value) not in (int, float):
        return 8
    seen.add(id(value))
    model = models.of(type(value))
    own = _OBJECT_BYTES + (len(value) if type(value) in (str, bytes, bytearray) else model.size(value))
    if not levels or model.kind is Kind.ARRAY:
        return own
    if model.kind is Kind.RECORD:
        fields = islice(model.fields(value).values(), 4 * _WEIGHED_PARTS)
        return own + sum(weigh(models, part, seen, levels - 1) for part in fields)
    weights = [weigh(models, part, seen, levels - 1) for part in islice(model.items(value), _WEIGHED_PARTS)]
    return own + _scaled(weights, model.length(value))


def _scaled(weights: list[int], count: int) -> int:
    # The median, since the first of them pays for whatever they share.
    return sum(weights) + median_low(weights) * (count - len(weights)) if weights else 0
