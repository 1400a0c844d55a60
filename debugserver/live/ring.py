"""A bounded log that says what it dropped."""

from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import Annotated, Generic, TypeVar

from msgspec import Meta

T = TypeVar("T")

Since = Annotated[int, Meta(ge=0, description="Give only what came after this `seq`.")]
Limit = Annotated[int, Meta(ge=0, description="The most to give: the newest, or the first after `since`.")]


class Ring(Generic[T]):
    """The newest entries of a sequence. An entry's *seq* is its place in the whole sequence, from 1."""

    def __init__(self, capacity: int) -> None:
        self._entries: deque[T] = deque(maxlen=capacity)
        self.next_seq = 1

    def append(self, entry: T) -> None:
        self._entries.append(entry)
        self.next_seq += 1

    def dropped(self, since: int | None = None) -> int:
        """How many entries after `since` are no longer held."""
        return max(0, self.next_seq - 1 - len(self._entries) - (since or 0))

    def read(self, since: int | None, limit: int | None, keep: Callable[[T], bool] | None = None) -> list[T]:
        """Entries, oldest first. A limit keeps the first ones after `since`, or without it the newest."""
        skipped = min(len(self._entries), max(0, (since or 0) - self.dropped()))
        found = list(filter(keep, islice(self._entries, skipped, None)))
        if limit is None:
            return found
        return found[:limit] if since is not None else found[max(0, len(found) - limit) :]
