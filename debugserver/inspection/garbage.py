"""Keeping Python's garbage collector from work that would find nothing."""

import gc


class CollectorPaused:
    """A context in which no collection starts by itself."""

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            gc.enable()
