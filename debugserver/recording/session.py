"""What recording and playing back have in common: the patches, and counting updates and points.

A *point* is a place in an update by which the debugger's actions are timed: each reading of an input, the end of a
frame, a `poll`, and a change of the followed world.
"""

import os
import platform
import sys
import threading
import traceback
from collections.abc import Sequence
from importlib import metadata
from types import ModuleType
from typing import Any

from debugserver.core.cpython import stack_depth
from debugserver.core.options import Options
from debugserver.core.ownership import is_games
from debugserver.core.registry import CommandRegistry
from debugserver.core.scopes import Modules
from debugserver.inspection.mirrored import MirroredWorld
from debugserver.recording.checksums.format2 import checksums as format2
from debugserver.recording.checksums.per_update import Checksums
from debugserver.recording.checksums.portable import Paths
from debugserver.recording.following import Follower
from debugserver.recording.formats import Format
from debugserver.recording.inputs import credentials, files, machine, pygame_basics, signals, standard, tape, threads
from debugserver.recording.inputs.loans import Loans
from debugserver.recording.inputs.tape import Input, InputCall, Tape
from debugserver.recording.patching import hashes, recursion
from debugserver.recording.patching.wrapping import when_imported
from debugserver.recording.program import Program
from tecs import World
from tecs.introspect import Monitor, System, View

AnyChecksums = Checksums | format2.SampledChecksums | format2.MirroredChecksums

POLL = Input("debugserver", "poll", stand_in=lambda call, last: False, waits=lambda call: 0)
_EDITS_KEY = "debugserver.reload.sources.edited"  # Files hold it, so it stays whatever the function is called.
_LIBRARIES = ("numpy", "pygame", "esper", "pymunk", "tcod")


def versions() -> tuple[str, str, str]:
    """Those of tecs, Python and the platform."""
    try:
        tecs = metadata.version("tecs")
    except metadata.PackageNotFoundError:  # It was copied or frozen into the game.
        tecs = "unknown"
    return tecs, platform.python_version(), sys.platform


class Session(Follower, Tape, Monitor):
    def __init__(self, program: Program, format: Format, loans: Loans, recorded_folders: Sequence[str] = ()) -> None:
        Follower.__init__(self)
        Tape.__init__(self, format, loans)
        self.program = program
        self.modules = Modules(program.scope)
        self.update = -1
        self.failed_system: str | None = None
        """The system that the latest exception came out of."""
        self.points = 0
        self._failures = 0
        self._failure: int | None = None
        self._checksums: AnyChecksums
        self._paths = Paths([program.home, os.getcwd(), *recorded_folders])
        self._allowed_for: int | None = None
        self._is_in_step = False

    def _listen(self, seed: int) -> None:
        """Patch every input. What the game reads from here on is recorded, or replayed."""
        edited = Input(
            "debugserver.core.source_files",
            "edited",
            self._record_edits,
            self._replay_edits,
            key=lambda name, call: _EDITS_KEY,
            applies_to=lambda frame: True,
        )
        tape.install(
            self,
            [
                *standard.INPUTS,
                *pygame_basics.INPUTS,
                *files.INPUTS,
                *credentials.INPUTS,
                *machine.INPUTS,
                *threads.INPUTS,
                edited,
            ],
        )
        standard.install(self, seed)
        pygame_basics.install(self)
        threads.install(self)
        files.install(self)
        hashes.install(self.format)
        signals.install(self)
        for name in _LIBRARIES:
            when_imported(name, self._library_imported)
        self.install()

    def _library_imported(self, module: ModuleType) -> None:
        version = getattr(module, "__version__", None) or getattr(module, "version", None)
        edition = "-ce" if getattr(module, "IS_CE", False) else ""
        self._note_library(module.__name__, f"{version if isinstance(version, str) else '?'}{edition}")

    def advancing(self, world: World, is_step: bool = False, dt: float = 0) -> None:
        if not self.paused or world is self.world:
            super().advancing(world, is_step, dt)

    def _follow(self, world: World, options: Options | None, catalog: CommandRegistry | None) -> None:
        if self.thread is not None:
            self.thread = threading.get_ident()
        # A game's server has a thread, from which `on_request` may wake the game through a queue.
        self.has_threads = self.has_threads or options is not None
        if world is not self.world:
            if self.world is not None:
                self.world.remove_monitor(self)
            world.add_monitor(self)  # Before any of a server's, so that an update is entered before its commands.
            self._checksums = self.checksums_of(world)
        super()._follow(world, options, catalog)

    def checksums_of(self, world: World) -> AnyChecksums:
        if not self.format.has_sampled_checksums:
            return Checksums(world, self._paths, lambda: self.thread_writes, self.modules)
        return format2.MirroredChecksums(world) if isinstance(world, MirroredWorld) else format2.SampledChecksums(world)

    @property
    def is_busy(self) -> bool:
        return self.world is not None and View(self.world).busy

    def _checksum(self) -> int:
        """A step that the debugger takes may come at another line in a replay, where the variables differ."""
        is_in_step, self._is_in_step = self._is_in_step, False
        if isinstance(self._checksums, Checksums):
            return self._checksums.take(self.update, with_variables=not is_in_step)
        return self._checksums.take(self.update)

    def between_frames(self) -> None:
        self._enter()

    def frame_started(self) -> None:
        if self._is_stepping:
            self._is_stepping, self._is_in_step = False, True
            self._enter()
            # A command's step has other frames beneath it in a replay.
            self._allowed_for = recursion.allow_for(stack_depth())

    def frame_finished(self) -> None:
        if self._allowed_for is not None:
            recursion.allow_for(self._allowed_for)
            self._allowed_for = None

    def system_failed(self, system: System | None, error: Exception) -> bool:
        Session.frame_finished(self)
        self._failures += 1
        self._failure, self.failed_system = id(error), None if system is None else system.name
        return False

    def _system_of(self, error: BaseException | None) -> str | None:
        return self.failed_system if id(error) == self._failure else None

    # What each side does in its own way

    def _enter(self) -> None:
        raise NotImplementedError

    def _note_library(self, name: str, version: str) -> None:
        raise NotImplementedError

    def _record_edits(self, call: InputCall, edits: dict[str, bytes]) -> Any:
        raise NotImplementedError

    def _replay_edits(self, call: InputCall, plain: Any) -> dict[str, bytes]:
        raise NotImplementedError


def crash_of(ending: BaseException | None) -> BaseException | None:
    """The exception that ended a program, also where the game caught it only to report it and exit with an error."""
    if isinstance(ending, SystemExit):
        cause = ending.__context__
        return cause if ending.code and isinstance(cause, Exception) and came_through_game(cause) else None
    return ending


def came_through_game(error: BaseException) -> bool:
    return any(is_games(frame) for frame, _ in traceback.walk_tb(error.__traceback__))
