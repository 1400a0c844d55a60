"""A worker's own process: it runs the game from the file, and answers calls wherever it stands.

It starts no thread, so that it can be forked.
"""

import inspect
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from time import process_time
from typing import Any, NoReturn

from debugserver.commands.builtin import built_in_commands
from debugserver.core import scopes
from debugserver.core.options import Options
from debugserver.core.registry import CommandRegistry
from debugserver.live import adapters
from debugserver.protocol.errors import CommandError, failure
from debugserver.recording.file.summary import read_summary
from debugserver.recording.replay_session import Driver, ReplaySession
from debugserver.replay.workers.probes import Playing, ReplayedGame, RunPosition
from debugserver.replay.workers.worker import Opening
from debugserver.server.replaying import remote
from debugserver.server.replaying.crashes import CrashTracker
from debugserver.server.service import Parts
from tecs import World

if sys.platform == "linux":
    from debugserver.server.replaying import forking


class WorkerProcess(Driver):
    def __init__(self, link: Connection, opening: Opening) -> None:
        self._link = link
        self._playback = ReplaySession(read_summary(opening.path), self, trust=opening.trust, todays_code=opening.today)
        self._scene = ReplayedGame(self._playback, self._stand)
        self._crashes = CrashTracker(self._playback)
        self._parts: Parts | None = None
        self._serving = self._serve()
        self._cost = 0.0
        self._resumed_at = process_time()
        self._is_first = True

    def run(self) -> NoReturn:
        scopes.offer(self._playback.modules)
        self._stand()
        self._playback.run(tempfile.gettempdir(), before=lambda: adapters.install(self._playback))

    def follow(self, world: World, options: Options | None, catalog: CommandRegistry | None) -> None:
        settings = remote.hand_over(self._scene)
        if self._parts is not None:
            self._parts.close()
        name, folder = (options.name, options.snapshot_dir) if options else (self._playback.summary.header.name, None)
        self._parts = Parts(world, remote.replay_options(name, folder), catalog or CommandRegistry(built_in_commands()))
        self._scene.parts = self._parts.by_class
        self._crashes.follow(self._parts.view)
        remote.take_over(self._scene, settings)
        if self._scene.probe is not None:
            self._scene.probe.following(self._scene)

    def entered(self) -> None:
        scene = self._scene
        scene.update, scene.ended, scene.crash = self._playback.update, False, self._crashes.standing()
        # Any earlier, holding them would keep alive what the game had let go of.
        scopes.last_frames[:] = scopes.loop_frames() if self._playback.cursor.is_last else ()
        self._stand()

    def execute(self, name: str, params: Any) -> None:
        remote.run_recorded(self._scene, name, params)

    def acting(self, name: str) -> AbstractContextManager[None]:
        return remote.acting(self._scene, name)

    def ended(self, error: BaseException | None) -> None:
        scene = self._scene
        if not scene.has_world:  # It crashed as it started, and has only its crash to show.
            self.follow(World(seed=0), None, None)
        scene.update, scene.ended = self._playback.update + 1, True
        scene.crash = self._crashes.standing() if error is None else self._crashes.fatal(error)
        while True:
            self._stand()

    def _stand(self) -> None:
        self._scene.crash_frames = self._crashes.frames
        self._cost += process_time() - self._resumed_at
        next(self._serving)
        self._resumed_at = process_time()

    def _serve(self) -> Playing[None]:
        self._answer(os.getpid())
        while True:
            try:
                message = self._link.recv_bytes()
            except (EOFError, OSError):
                self._leave()
            try:
                with self._playback.permit("pickle.find_class"):
                    function, arguments = pickle.loads(message)
                self._answer((yield from self._call(function, arguments)))
            except CommandError as refusal:
                self._answer(None, refusal)
            except Exception as error:
                self._answer(None, failure("command_failed", "The replay failed", error))

    def _call(self, function: Callable[..., Any] | None, arguments: tuple[Any, ...]) -> Playing[Any]:
        if function is None:
            return self._fork()
        result = function(self._scene, *arguments)
        return (yield from result) if inspect.isgenerator(result) else result

    def _answer(self, result: object, error: CommandError | None = None) -> None:
        scene, playback = self._scene, self._playback
        can_fork = sys.platform == "linux" and forking.can_fork(playback.scratch)
        place = RunPosition(
            scene.update,
            scene.ended,
            playback.verified_update,
            scene.crash,
            playback.mismatch,
            self._cost,
            can_fork,
            self._crashes.update,
            scene.drawing.has_picture,
            playback.variables_mismatch,
            playback.doubt,
        )
        message = pickle.dumps((place, result, error and error.to_wire()))
        try:
            self._link.send_bytes(message)
        except OSError:
            self._leave()

    def _fork(self) -> int:
        """Both processes answer this call. The child's socket comes after it, since a replay can open none."""
        if sys.platform == "linux":
            if self._is_first:
                forking.adopt_orphans()
            link = Connection(recv_handle(self._link))
            with self._playback.permit("os.fork"):
                is_child = forking.fork(lambda: self._playback.scratch)
            if is_child:
                self._is_first, self._link, link = False, link, self._link
            link.close()
        return os.getpid()

    def _leave(self) -> NoReturn:
        try:
            self._playback.close()
            if sys.platform == "linux" and self._is_first:
                forking.outlive_forks()
        finally:
            os._exit(0)
