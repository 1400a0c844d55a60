"""A file that the game reads again is recorded as what has changed in it.

A *delta* is a list of steps. Each is new bytes, or `[offset, length]` for a stretch of the content before.
"""

from time import perf_counter

Delta = list[bytes | tuple[int, int]]

_BLOCK = 1024
_REACH = 2**15
_SEARCH_SECONDS = 0.008


def delta_of(old: bytes, new: bytes) -> Delta:
    """It follows bytes that an insertion has moved, for as long as the game can spare."""
    steps: Delta = []
    view, searched = memoryview(new), 0.0
    at = shift = misses = unmatched = 0
    while at < len(new):
        if length := _matching(old, view, at, shift):
            steps += [new[unmatched:at]] if unmatched < at else []
            steps.append((at + shift, length))
            at = unmatched = at + length
            misses = 0
            continue
        misses += 1
        # One changed block says nothing of a move. After that, look further and further, and ever more seldom.
        if misses > 1 and misses.bit_count() == 1 and searched < _SEARCH_SECONDS:
            near, reach, began = at + shift, _REACH * misses, perf_counter()
            found = old.find(view[at : at + _BLOCK], max(0, near - reach), near + reach)
            searched += perf_counter() - began  # Only this counts, or a busy machine would give up too soon.
            if found >= 0:
                shift = found - at
                continue
        at += _BLOCK
    return [*steps, new[unmatched:]] if unmatched < len(new) else steps


def _matching(old: bytes, new: memoryview, start: int, shift: int) -> int:
    """How many bytes are the same from `start` on, in whole blocks or up to the end."""
    at = start
    for size in (_BLOCK, 64 * _BLOCK, _BLOCK):
        while at < len(new) and old.startswith(new[at : at + size], at + shift):
            at += size
            if at == start + _BLOCK:
                break
        if at == start:
            break
    return min(at, len(new)) - start


def apply(old: bytes, delta: Delta, most: int) -> bytes:
    view = memoryview(old)
    parts = [step if isinstance(step, bytes) else view[step[0] : step[0] + step[1]] for step in delta]
    if sum(map(len, parts)) > most:
        raise ValueError("the file's content is larger than any that is recorded")
    return b"".join(parts)
