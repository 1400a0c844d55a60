"""Entity ids as people read and type them.

An id's low bits are its *slot*, and the rest its *generation*: how often that slot was used before. So
469762064 reads as `16v7`. JSON keeps the number.
"""

import re

ID_TEXT = re.compile(r"([0-9]{1,8})v([0-9]{1,9})")

_SLOTS = 2**26


def format_id(entity: int) -> str:
    """`16v7`, or just `16` for a slot's first entity, whose id that is."""
    generation, slot = divmod(entity, _SLOTS)
    return f"{slot}v{generation}" if generation > 0 else str(entity)


def parse_id(text: str) -> int | None:
    """The id that `16v7` stands for, or None for any other text."""
    parts = ID_TEXT.fullmatch(text)
    return int(parts[2]) * _SLOTS + int(parts[1]) if parts and int(parts[1]) < _SLOTS else None
