"""*Actions*: what the debugger, or a signal, does to a game. They are recorded here, for `replay_actions`.

A command that edits the world is recorded as itself. One whose effect depends on the clock or on a client, such as
`step` or `rewind`, is not: what it does to the world is, call by call.
"""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from debugserver.core.declare import Command
from debugserver.inspection.mirrored import MirroredWorld
from debugserver.recording.file import entries
from debugserver.recording.file.entries import ActionKind, RecordedAction
from debugserver.recording.inputs.tape import InputCall
from debugserver.recording.patching import hashes
from debugserver.recording.patching.callers import Role, roles
from debugserver.recording.patching.wrapping import Layer, wrap
from debugserver.recording.program import Program
from debugserver.recording.record_session import RecordSession, guarded
from debugserver.recording.session import POLL
from tecs import Checkpoint, World
from tecs.introspect import Host

_BY_EFFECT = ("freeze", "unfreeze", "speed", "step", "rewind", "breakpoint.", "input.")
_METHODS: dict[ActionKind, type] = {
    "step": World,
    "commit": World,
    "checkpoint": World,
    "restore": World,
    "allow_frames": Host,
    "fill": MirroredWorld,
}
_SETTINGS: tuple[ActionKind, ...] = ("frozen", "speed")


def _is_repeated(command: Command) -> bool:
    by_effect = command.is_built_in and command.name.removeprefix("tecs.").startswith(_BY_EFFECT)
    return command.access == "write" and command.changes_world and not command.long_running and not by_effect


class ActionRecordSession(RecordSession):
    def __init__(self, program: Program, name: str, is_shipped: bool) -> None:
        super().__init__(program, name, is_shipped)
        self._is_late = self._is_polling = False
        self._in_command = False
        """Whether a command that a replay will repeat is running, so that its calls need no recording."""
        self._has_stepped = False
        self._barriers = 0
        self._checkpoints: dict[int, int] = {}
        self._next_checkpoint = 0

    def _listen(self, seed: int) -> None:
        super()._listen(seed)
        for kind, owner in _METHODS.items():
            wrap(owner, kind, Layer.BLACK_BOX, functools.partial(self._noting_calls, kind))
        for kind in _SETTINGS:
            wrap(World, kind, Layer.BLACK_BOX, functools.partial(self._noting_changes, kind))

    def _act(self, kind: ActionKind, *arguments: Any) -> RecordedAction:
        action = RecordedAction(kind, self.points, self._is_late, list(arguments))
        self._put(entries.ACTION, action)
        hashes.align()
        return action

    @contextlib.contextmanager
    def _as(self, paused: bool, in_command: bool) -> Iterator[None]:
        before = self.paused, self._in_command
        self.paused, self._in_command = int(paused), in_command
        try:
            yield
        finally:
            self.paused, self._in_command = before

    # What the server tells

    def poll(self, serve: Callable[[], bool]) -> bool:
        if not self.is_active or self.is_busy:
            return serve()
        if roles[sys._getframe(2).f_code.co_filename] is Role.TOOL:  # An event loop was woken, at a time of its own.
            self._is_late = True
            try:
                return serve()
            finally:
                self._is_late = False
        self.points += 1
        self._is_polling = True
        try:
            return bool(self.read(POLL, "poll", InputCall(self, serve, (), {})))
        finally:
            self._is_polling = False

    def flush(self) -> Path | None:
        if self._is_polling:
            self._put(entries.WAITING, None)
        return super().flush()

    @contextlib.contextmanager
    def command(self, command: Command, params: Any) -> Iterator[None]:
        is_repeated = self.path is not None and _is_repeated(command)
        if is_repeated:
            self._note_command(command, params)
        try:
            with self._as(paused=not is_repeated, in_command=is_repeated):
                yield
        finally:
            # A test may kill the game as soon as it has its answer.
            if not command.long_running and (command.access == "write" or self._has_stepped):
                self._flush_steps()

    def _flush_steps(self) -> None:
        self._has_stepped = False
        self._flush()

    def between_frames(self) -> None:
        self._enter()
        if self._has_stepped:
            self._flush_steps()

    @guarded
    def _note_command(self, command: Command, params: Any) -> None:
        name = command.name.removeprefix("tecs.") if command.is_built_in else command.name
        self._act("command", name, command.is_built_in, msgspec.json.encode(params or {}))
        self._mark("reload" if command.is_built_in and name == "reload" else "command", name)

    def error_caught(self) -> None:
        self._put(entries.CAUGHT, self._failures)

    @guarded
    def stopped(self, stop: object) -> None:
        self._mark("stop", str(getattr(stop, "on", "")))
        self._journal.due_at = 0

    def signalled(self, number: int) -> None:
        self._put(entries.ACTION, RecordedAction("signal", self.points, True, [int(number)]))

    # What the debugger does to the world

    def barrier_finished(self) -> None:
        self._barriers += 1

    def _is_debuggers(self, world: object) -> bool:
        if world is not self.world or self.path is None:
            return False
        return bool(self.paused) or roles[sys._getframe(2).f_code.co_filename] is Role.TOOL

    def _noting_changes(self, kind: ActionKind, inner: Any) -> property:
        def change(world: World, value: Any) -> None:
            inner.fset(world, value)
            if self._is_debuggers(world):
                self._act(kind, inner.fget(world))

        return property(inner.fget, change, doc=inner.__doc__)

    def _noting_calls(self, kind: ActionKind, inner: Callable[..., Any]) -> Callable[..., Any]:
        def call(owner: Any, *args: Any, **kwargs: Any) -> Any:
            if not self._is_debuggers(owner.world if kind == "allow_frames" else owner) or self.is_busy:
                return inner(owner, *args, **kwargs)
            if self._in_command:
                return inner(owner, *args, **kwargs)
            if kind == "checkpoint":
                return self._checkpoint(inner, owner)
            if kind == "restore":
                action = self._act(kind, self._checkpoints.get(id(args[0]), -1), args[1:], kwargs)
            else:
                action = self._act(kind, args, kwargs)
            self._has_stepped = self._has_stepped or kind == "step"
            if kind == "allow_frames" and not args[0]:  # The step has ended, and its loop may now rest.
                self._flush()
            barriers = self._barriers
            with self._as(paused=False, in_command=False):
                result = inner(owner, *args, **kwargs)
            # There are two of these for each command, and most find nothing to publish.
            if kind == "commit" and barriers == self._barriers and self.path is not None:
                self._journal.withdraw(action)
            return result

        return call

    def _checkpoint(self, take: Callable[[World], Checkpoint], world: World) -> Checkpoint:
        world.commit()  # Apart, since a replay skips the checkpoints that nobody goes back to.
        number = self._next_checkpoint = self._next_checkpoint + 1
        self._act("checkpoint", number)
        with self._as(paused=True, in_command=True):
            checkpoint = take(world)
        self._checkpoints[id(checkpoint)] = number
        return checkpoint
