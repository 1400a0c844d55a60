"""Cutting a list of rows to what one reply can carry."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from debugserver.inspection.slicing import yield_to_game
from debugserver.protocol.limits import MAX_REPLY_BYTES
from debugserver.protocol.messages import encode
from debugserver.protocol.roles import about

T = TypeVar("T")

Omitted = Annotated[int, about("How many rows were left out, since a reply could not hold them.")]
"""For a result's field `omitted: Omitted = 0`. With `omit_defaults=True`, a whole reply does not mention it."""

_ENVELOPE_BYTES = 512
_BYTES_AT_ONCE = 100_000


def fitting(rows: Sequence[T], newest: bool = False, beside: object = None) -> list[T]:
    """The first rows, or the last if `newest`, that fit in a reply which also holds `beside`."""
    room = MAX_REPLY_BYTES - _ENVELOPE_BYTES - len(encode(beside))
    ordered = list(reversed(rows) if newest else rows)
    kept, count = 0, 1
    while chunk := ordered[kept : kept + count]:
        yield_to_game()
        size = len(encode(chunk)) - 1
        if size <= room:
            kept, room = kept + len(chunk), room - size
            count = min(16 * count, 1 + count * _BYTES_AT_ONCE // size)
        elif count > 1:
            count = 1
        else:
            break
    return ordered[:kept][::-1] if newest else ordered[:kept]
