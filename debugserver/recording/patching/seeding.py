"""`--seed`: every source of randomness gives what the seed says, and the game's clocks count frames."""

import os
import random
import sys
import threading
from collections.abc import Callable

from debugserver.recording.patching.callers import steers_game_through_recorder
from debugserver.recording.patching.game_clock import clock
from debugserver.recording.patching.wrapping import Layer, when_imported, wrap


def install(seed: int) -> None:
    # The main thread has its own, whatever the others take.
    main, others = (random.Random(f"urandom {seed} {number}") for number in range(2))

    def seeded(inner: Callable[[int], bytes]) -> Callable[[int], bytes]:
        def urandom(size: int) -> bytes:
            real = inner(size)
            if not steers_game_through_recorder(sys._getframe(1)):
                return real
            return (main if threading.current_thread() is threading.main_thread() else others).randbytes(size)

        return urandom

    def chosen(given: object) -> object:
        return int.from_bytes(os.urandom(16)) if given is None else given

    wrap(os, "urandom", Layer.MIRROR, seeded)
    wrap(random, "_urandom", Layer.MIRROR, seeded)
    wrap(random.Random, "seed", Layer.MIRROR, lambda inner: lambda it, a=None, version=2: inner(it, chosen(a), version))
    wrap(random, "seed", Layer.MIRROR, lambda inner: lambda a=None, version=2: inner(chosen(a), version))
    random.seed(seed)
    when_imported("numpy.random", lambda module: module.seed(seed))
    clock.install()
    clock.fix()
