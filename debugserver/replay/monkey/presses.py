"""Random input for one run, and simpler input that may fail in the same way."""

import random
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, structs

MOUSE_BUTTONS = ("mouse left", "mouse right")
USUAL_KEYS = ("left", "right", "up", "down", "w", "a", "s", "d", "space", "return", "escape")

_RAREST = 0.05
_GAPS = (2, 6, 20, 60, 200)
_HOLDS = (1, 1, 3, 10, 30, 90, 400)


class Press(Struct, frozen=True, omit_defaults=True):
    """A key or a mouse button, named as for `input.key`, that goes down in `frame` and stays for `frames`."""

    key: str
    frame: int
    frames: int
    x: int | None = None
    y: int | None = None


def generate(
    rng: random.Random, keys: Sequence[str], quits: Mapping[str, float], window: tuple[int, int], frames: int
) -> list[Press]:
    """Each run has its own choice of keys and its own pace, since a key that undoes another hides what that does.

    `quits` has, for each key, the share of its presses on which the game has ended.
    """
    share, gap = rng.choice((0.3, 0.6, 1.0)), rng.choice(_GAPS)
    chosen = [key for key in keys if rng.random() < share * max(_RAREST, 1 - quits.get(key, 0))] or [rng.choice(keys)]
    presses, free_at, frame = [], dict.fromkeys(chosen, 0), 1
    while (frame := frame + int(rng.expovariate(1 / gap))) < frames:
        for key in rng.sample(chosen, min(len(chosen), rng.choice((1, 1, 2, 3)))):
            if free_at[key] <= frame:
                place = map(rng.randrange, window) if key in MOUSE_BUTTONS else ()
                presses.append(press := Press(key, frame, rng.choice(_HOLDS), *place))
                free_at[key] = frame + press.frames + 1
    return presses


def simpler(presses: Sequence[Press], frames: int) -> Iterator[list[Press]]:
    """Inputs with fewer presses, the boldest first. The run fails after `frames`."""
    if not presses:
        return
    yield []
    last = [press for press in presses if press.frame + press.frames >= frames]
    if len(last) < len(presses):
        yield last
    firsts = {press.key: press for press in reversed(presses)}
    if len(presses) > 1:
        yield from ([structs.replace(first, frames=2 * frames)] for first in firsts.values())
    for key, first in firsts.items():
        if len(others := [press for press in presses if press.key != key]) < len(presses) - 1:
            yield others
            yield sorted([*others, structs.replace(first, frames=2 * frames)], key=lambda press: press.frame)
    size = len(presses)
    while size > 1:
        size = (size + 1) // 2
        yield from ([*presses[:start], *presses[start + size :]] for start in range(0, len(presses), size))
