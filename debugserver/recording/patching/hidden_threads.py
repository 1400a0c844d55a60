"""Keeps the debugger's threads out of the game's sight: a game that joins every thread would wait for ever."""

import threading
from collections.abc import Callable

from debugserver.recording.patching.wrapping import Layer, wrap

_OURS = "tecs "
"""How the name of each of ours starts."""


def hide_ours() -> None:
    def listing(inner: Callable[[], list[threading.Thread]]) -> Callable[[], list[threading.Thread]]:
        return lambda: [thread for thread in inner() if not thread.name.startswith(_OURS)]

    wrap(threading, "enumerate", Layer.BLACK_BOX, listing)
    wrap(threading, "active_count", Layer.BLACK_BOX, lambda inner: lambda: len(threading.enumerate()))
