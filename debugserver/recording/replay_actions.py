"""Does again, in a replay, what `record_actions` recorded."""

import contextlib
from typing import TYPE_CHECKING

import msgspec

from debugserver.recording.driver import Driver
from debugserver.recording.file.entries import RecordedAction, runs_code
from debugserver.recording.inputs import signals
from debugserver.recording.patching import hashes
from tecs import Checkpoint, World
from tecs.introspect import Host

if TYPE_CHECKING:
    from debugserver.recording.replay_session import ReplaySession


class ActionReplayer:
    def __init__(self, playback: "ReplaySession", driver: Driver) -> None:
        self.is_acting = False
        self._playback = playback
        self._driver = driver
        self._checkpoints: dict[int, Checkpoint] = {}

    def run_due(self, late: bool, everything: bool = False) -> None:
        """Repeat the actions that are due. A step among them enters the next update, whose own then follow."""
        playback = self._playback
        while actions := playback.cursor.actions:
            action = actions[0]
            is_due = everything or (action.at <= playback.points and (late or not action.is_late))
            if self.is_acting and (not everything or action.kind in ("step", "command")):
                return
            if not is_due or (playback.is_busy and action.kind != "signal"):
                return
            was_acting, self.is_acting = self.is_acting, True
            try:
                self._repeat(actions.popleft())
            finally:
                self.is_acting = was_acting

    def _repeat(self, action: RecordedAction) -> None:
        hashes.align()
        if action.kind == "signal":
            signals.deliver(self._playback, action.arguments[0])
        elif action.kind == "command":
            self._command(*action.arguments)
        elif (world := self._playback.world) is not None:
            # The live debugger kept such an error from the game too. Any other shows in the next checksum.
            with contextlib.suppress(Exception):
                self._change(world, action)

    def _command(self, name: str, is_built_in: bool, params: bytes) -> None:
        if runs_code(name):
            self._playback.require_trust(f"The recorded run had the command {name}, which runs code.")
        if self._playback.strict or not (is_built_in and name == "reload"):
            self._driver.execute(f"tecs.{name}" if is_built_in else name, msgspec.json.decode(params))

    def _change(self, world: World, action: RecordedAction) -> None:
        kind, arguments = action.kind, action.arguments
        if kind in ("frozen", "speed"):
            setattr(world, kind, arguments[0])
        elif kind == "checkpoint":
            if arguments[0] in self._playback.summary.restored:
                with self._playback.pause():
                    self._checkpoints[arguments[0]] = world.checkpoint()
        elif kind == "restore":
            with self._driver.acting("rewind"):
                world.restore(self._checkpoints[arguments[0]], *arguments[1], **arguments[2])
        else:
            getattr(Host(world) if kind == "allow_frames" else world, kind)(*arguments[0], **arguments[1])
