"""Loops over the game's data that let the game run meanwhile."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from time import perf_counter
from typing import TypeVar

from debugserver.inspection.slicing import yield_to_game

T = TypeVar("T")

_SIZED = frozenset({list, dict, type({}.items())})
_FIRST_CHUNK = 64
_LARGEST_CHUNK = 4_096
_CHUNK_SECONDS = 0.001


def paced(items: Iterable[T]) -> Iterable[T]:
    """The same items, with a `yield_to_game` about every millisecond of whatever consumes them, `map` and `set` too."""
    if type(items) in _SIZED and len(items) <= _FIRST_CHUNK:  # type: ignore[arg-type]
        return items
    return chain.from_iterable(_chunks(iter(items)))


def _chunks(items: Iterator[T]) -> Iterator[list[T]]:
    size = _FIRST_CHUNK
    while True:
        yield_to_game()
        began = perf_counter()
        if not (chunk := list(islice(items, size))):
            return
        yield chunk
        size = min(size * 4, _LARGEST_CHUNK) if perf_counter() - began < _CHUNK_SECONDS else max(size // 4, 1)
