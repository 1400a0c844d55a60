"""Objects that the game gives to a queue or an event, which must come back out of it as the same objects.

Each is a *loan*, with a number. A replay lends its own objects in the same order, so the number stands for one.
"""

import weakref
from collections import deque
from typing import Any

from debugserver.core.cpython import unshared

_SCALARS = (type(None), bool, int, float, str, bytes)
_MOST_HELD = 10_000
_FEWEST_TO_SWEEP = 4


class Loans:
    """A replay's loans. It keeps each object until the file says that the recorded run was done with it."""

    def __init__(self, most: int | None = None) -> None:
        self.objects: dict[int, Any] = {}
        self._next = 0
        self._most = most

    def lend(self, value: object) -> None:
        if type(value) is tuple and self._most is None:  # An equal tuple will do, if it holds the same objects.
            for each in value:
                self.lend(each)
        elif type(value) not in _SCALARS:
            self._next += 1
            self._keep(self._next - 1, value)

    def number_of(self, value: object) -> int | None:
        return None

    def find(self, address: int) -> Any:
        """While recording: a lent object by its `id`, or None if it has gone."""

    def _keep(self, number: int, value: object) -> None:
        self.objects[number] = value
        if self._most is not None:
            self.objects.pop(number - self._most - 1, None)


class WeakLoans(Loans):
    """A recorder's loans, which keep nothing alive.

    A list or dict allows no weak reference. It is held, and let go at the first sweep that finds no other holder.
    """

    def __init__(self) -> None:
        super().__init__()
        self._numbers: dict[int, int] = {}
        self._references: dict[int, weakref.ref[Any]] = {}
        self._ended: deque[int] = deque()
        self._sweep_at = _FEWEST_TO_SWEEP

    def number_of(self, value: object) -> int | None:
        return self._numbers.get(id(value))

    def find(self, address: int) -> Any:
        return self._references[address]() if address in self._references else self.objects.get(address)

    def ended(self) -> list[int]:
        """The loans that have ended since the last call."""
        if self.objects:
            self._sweep()
        return [self._ended.popleft() for _ in range(len(self._ended))]

    def _keep(self, number: int, value: object) -> None:
        key = id(value)
        self._end(key)
        try:
            self._references[key] = weakref.ref(value, lambda _: self._end(key))
        except TypeError:
            if len(self.objects) >= self._sweep_at:
                self._sweep()
            self.objects[key] = value
        self._numbers[key] = number

    def _end(self, key: int) -> None:
        if (number := self._numbers.pop(key, None)) is not None:
            self._ended.append(number)
            self._references.pop(key, None)
            self.objects.pop(key, None)

    def _sweep(self) -> None:
        held = self.objects
        for key, is_unshared in zip(list(held), unshared(held.values()), strict=True):
            if is_unshared or len(held) > _MOST_HELD:
                self._end(key)
        self._sweep_at = len(held) + max(_FEWEST_TO_SWEEP, len(held) // 4)
