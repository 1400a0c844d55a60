"""Gives the game as much stack as `python` would, however many frames of ours lie beneath it.

So a `RecursionError` comes at the same call in a run and in its replay.
"""

import sys

from debugserver.recording.patching.wrapping import Layer, original, wrap

_extra = 0


def install() -> None:
    wrap(sys, "getrecursionlimit", Layer.BLACK_BOX, lambda inner: lambda: inner() - _extra)
    wrap(sys, "setrecursionlimit", Layer.BLACK_BOX, lambda inner: lambda limit, /: inner(_with_extra(limit)))


def allow_for(frames: int) -> int:
    """Leave so many frames out of the limit. Gives how many were before."""
    global _extra
    before, _extra = _extra, frames
    original(sys, "setrecursionlimit")(min(2**31 - 1, original(sys, "getrecursionlimit")() + frames - before))
    return before


def _with_extra(limit: int) -> int:
    return limit + _extra if type(limit) is int and 0 < limit < 2**31 - _extra else limit
