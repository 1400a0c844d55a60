"""Noticing files as they are imported, and as they are saved."""

import os
import sys
from time import monotonic

from debugserver.core import source_files
from debugserver.core.declare import Part
from tecs import World
from tecs.introspect import Monitor

_SECONDS_BETWEEN_LOOKS = 0.25


class Imports(Part, Monitor):
    """Reads each file of the game soon after its import, which is before anybody edits it."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._count = 0
        self.between_frames()
        world.add_monitor(self)

    def close(self) -> None:
        self._world.remove_monitor(self)

    def between_frames(self) -> None:
        if len(sys.modules) != self._count:
            self._count = len(sys.modules)
            source_files.discover()

    frame_finished = between_frames


class SaveWatcher:
    def __init__(self) -> None:
        self._next_look = 0.0
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._is_settling = False

    def saved(self) -> bool:
        """True once for each save, when the files have stopped changing. Call it between frames."""
        if monotonic() < self._next_look:
            return False
        self._next_look = monotonic() + _SECONDS_BETWEEN_LOOKS
        before, self._stamps = self._stamps, {file: _stamp(file) for file in list(source_files.running)}
        was_settling, self._is_settling = self._is_settling, self._stamps != before
        return was_settling and not self._is_settling and bool(source_files.differing())


def _stamp(file: str) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:  # Some editors delete a file as they save it.
        return None
    return status.st_mtime_ns, status.st_size
