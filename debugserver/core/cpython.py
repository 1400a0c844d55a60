"""All of the debugger that depends on CPython's insides. Each is checked first, and has a safe way out."""

import _random
import contextlib
import ctypes
import functools
import gc
import random
import re
import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FrameType
from typing import Any

_IMMUTABLE_TYPE = 1 << 8
_ONLY_THE_FRAMES = 3  # References: its own, a variable and an argument.
# `tp_flags` is the 22nd word of a type.
_FLAGS_OFFSET = 21 * ctypes.sizeof(ctypes.c_void_p)


def _raw_position(generator: random.Random) -> bytes:
    return ctypes.string_at(id(generator) + object.__basicsize__, 12)


def _copied_position(generator: random.Random) -> bytes:
    state = _random.Random.getstate(generator)
    return struct.pack("=3I", state[-1], state[0], state[1])


position_of = (
    _raw_position if _raw_position(_probe := random.Random(1)) == _copied_position(_probe) else _copied_position
)
"""A generator's position and its first two words. `getstate` copies all 624, at ten times the cost."""


def _flags_of(cls: type) -> ctypes.c_ulong:
    return ctypes.c_ulong.from_address(id(cls) + _FLAGS_OFFSET)


_HAS_FLAGS = all(_flags_of(cls).value == cls.__flags__ for cls in (int, dict, random.Random))


def is_written_in_c(cls: type) -> bool:
    return bool(cls.__flags__ & _IMMUTABLE_TYPE)


def put(owner: object, name: str, value: object) -> None:
    """`setattr`, even on a class written in C. A subclass in its place would fail the game's type checks.

    Such a class's own code goes on calling the special methods that it had, but for `__init__`.
    """
    if not (isinstance(owner, type) and is_written_in_c(owner)):
        setattr(owner, name, value)
    elif name == "__init__" and _HAS_FLAGS:
        _flags_of(owner).value &= ~_IMMUTABLE_TYPE
        try:
            type.__setattr__(owner, name, value)
        finally:
            _flags_of(owner).value |= _IMMUTABLE_TYPE
    elif type(names := next(iter(gc.get_referents(vars(owner))), None)) is dict:
        names[name] = value
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))


def stack_depth(set_limit: object = sys.setrecursionlimit) -> int:
    """As the recursion limit counts it, for the caller. Only the refusal of a limit that is too low tells."""
    try:
        set_limit(1)  # type: ignore[operator]
    except RecursionError as error:
        if found := re.search(r"depth (\d+)", str(error)):
            return int(found[1]) - (2 if sys.version_info < (3, 12) else 1)
    return 0


@functools.cache
def hash_seed() -> int | None:
    """A value of `PYTHONHASHSEED` that gives this process's hashes, if there is one.

    Python fills its secret from the seed with a linear congruential generator, of which only 24 bits matter.
    """
    try:
        secret = bytes((ctypes.c_ubyte * 16).in_dll(ctypes.pythonapi, "_Py_HashSecret"))
    except ValueError:
        return None
    for low in range(1 << 16) if any(secret) else ():
        first = state = secret[0] << 16 | low
        for byte in secret[1:]:
            if (state := state * 214013 + 2531011 & 0xFFFFFF) >> 16 != byte:
                break
        else:
            return (first - 2531011) * pow(214013, -1, 1 << 24) & 0xFFFFFF or 1 << 24
    return None if any(secret) else 0


def unshared(values: Iterable[object]) -> list[bool]:
    """For each item of a list or value of a dict, whether nothing else refers to it. False if counts cannot tell."""
    [alone], [twice, _] = map(sys.getrefcount, [object()]), map(sys.getrefcount, [object()] * 2)
    return [count == alone != twice for count in map(sys.getrefcount, values)]


def running_loop() -> Callable[[], None]:
    """A function that makes asyncio's running loop this thread's again, as it is not after a fork."""
    events = sys.modules.get("asyncio.events")
    loop = events._get_running_loop() if events is not None and hasattr(events, "_set_running_loop") else None
    return lambda: events._set_running_loop(loop) if events is not None and loop is not None else None


EVENT_LOOP_TURN = "_run_once"
"""The method of an asyncio loop that waits and then runs what is ready. Without it a replay sleeps as the game did."""


def clock_resolution(platform: str, python: str) -> float:
    """That of `time.monotonic` on a machine. An asyncio loop runs a timer that much before it is due."""
    if platform != "win32":
        return 1e-9
    return 1 / 64 if python.startswith(("3.11.", "3.12.")) else 1e-7


def stop_waiting(loop: Any, resolution: float | None) -> None:
    """Make an asyncio loop go straight on to its next timer, and judge which are due as another machine would."""
    if resolution is not None:
        loop._clock_resolution = resolution
    selector = getattr(loop, "_selector", None)
    if selector is not None and "select" not in vars(selector):
        select = selector.select
        selector.select = lambda timeout=None: select(timeout and 0)


def locals_of(frame: FrameType) -> dict[str, Any]:
    """A copy. Before 3.13 the frame keeps one too, which is emptied, or it would keep old values alive."""
    kept = frame.f_locals
    names = dict(kept)
    # A tracer may be about to write it back, and the game may hold it as `locals()`.
    if sys.version_info < (3, 13) and sys.gettrace() is None and sys.getrefcount(kept) <= _ONLY_THE_FRAMES:
        for name in (*frame.f_code.co_varnames, *frame.f_code.co_cellvars, *frame.f_code.co_freevars):
            kept.pop(name, None)
    return names


def set_local(frame: FrameType, name: str, value: object) -> None:
    frame.f_locals[name] = value
    if sys.version_info < (3, 13):
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))


@contextlib.contextmanager
def untraced() -> Iterator[None]:
    """While any tracer is set, all code runs at about half speed, also that which it does not follow."""
    if (tracer := sys.gettrace()) is not None:
        sys.settrace(None)
    try:
        yield
    finally:
        if tracer is not None:
            sys.settrace(tracer)
