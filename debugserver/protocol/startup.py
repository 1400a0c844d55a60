"""Keeps a program's first imports quick, and out of the game's way."""

import contextlib
import gc
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def without_typing_extensions() -> Iterator[None]:
    """msgspec imports it if it can, and it patches `typing`, which a game that never asked for it would notice."""
    modules: dict[str, object] = sys.modules  # type: ignore[assignment]
    modules.setdefault("typing_extensions", None)
    try:
        yield
    finally:
        if modules["typing_extensions"] is None:
            del modules["typing_extensions"]


@contextlib.contextmanager
def importing(*, for_game: bool) -> Iterator[None]:
    """Surrounds a program's first imports. Collecting among their objects would be a third of its start and exit.

    They are hidden from the collector for good, unless a game is to run: `reload` and `retry` search its whole heap.
    """
    with contextlib.ExitStack() as undo:
        if gc.isenabled():
            gc.disable()
            undo.callback(gc.enable)
        if for_game:
            undo.enter_context(without_typing_extensions())
        yield
        gc.freeze()
        if for_game:
            gc.unfreeze()  # They are now in the oldest generation.
