# Generated from the commands' declarations by `python -m scripts.client_stub`. Do not edit.

from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, TypeVar

Reply = TypeVar("Reply")

class _Rpc(Generic[Reply]):
    def discover(self) -> Reply:
        """Describe every command, the game's own too, as an OpenRPC document."""
    def cancel(self, id: int | str) -> Reply:
        """End a request that is under way, such as a long read, a `wait` or a `step`. It fails as
        `cancelled`."""

class _Resource(Generic[Reply]):
    def set(self, path: str, value: Any) -> Reply:
        """Change one field of a resource. The value must be of the field's type."""

class _Edits(Generic[Reply]):
    def export(self) -> Reply:
        """The edits that stand, one line for each path, as a script for `tecs-debug run` on the next
        start."""

class _System(Generic[Reply]):
    def enable(self, name: str) -> Reply:
        """Turn a system back on."""
    def disable(self, name: str) -> Reply:
        """Turn a system off, until it is enabled or the server closes."""

class _Breakpoint(Generic[Reply]):
    def add(
        self, on: Literal["despawn", "error", "match", "pop", "push"], state: str | None = ..., where: str | None = ...
    ) -> Reply:
        """Freeze the world at the end of the frame in which something happens. `info` then says
        what."""
    def list(self) -> Reply:
        """List the breakpoints, and how often each was hit."""
    def remove(self, id: int) -> Reply:
        """Remove a breakpoint. A world that it froze stays frozen."""

class _Trace(Generic[Reply]):
    def add(self, entity: int | str) -> Reply:
        """Start noting every change to an entity, for `changes` to show."""
    def list(self) -> Reply:
        """List the traced entities."""
    def remove(self, entity: int | str) -> Reply:
        """Stop tracing an entity, by both key and id. The changes that were noted stay."""

class _Record(Generic[Reply]):
    def start(self, budget_mb: float = ..., every: int | None = ...) -> Reply:
        """Take a checkpoint now and more as the game runs, for `rewind` and `diff`."""
    def stop(self, discard: bool = ...) -> Reply:
        """Take no more checkpoints. Those already taken stay, unless discarded."""

class _Snapshot(Generic[Reply]):
    def save(self, name: str) -> Reply:
        """Save the world under a name, replacing any snapshot of that name."""
    def load(self, name: str) -> Reply:
        """Replace the world with a saved one."""
    def list(self) -> Reply:
        """List this game's snapshots, by name."""

class _Input(Generic[Reply]):
    def key(self, name: str, frames: int = ...) -> Reply:
        """Press a key, and let it go some frames later."""
    def down(self, name: str) -> Reply:
        """Hold a key down until `input.up`, even if this client leaves."""
    def up(self, name: str | None = ...) -> Reply:
        """Let a key go. With no name, let everything go, and drop the input that is queued."""
    def type(self, text: str) -> Reply:
        """Type text, all in one frame."""
    def click(self, x: float, y: float, button: Literal["left", "middle", "right"] | int = ...) -> Reply:
        """Move the mouse and press a button, which comes up in the frame after."""
    def move(self, x: float, y: float) -> Reply:
        """Move the mouse."""
    def drag(self, x: float, y: float, to_x: float, to_y: float, frames: int = ...) -> Reply:
        """Press the left button, move in a straight line, and let go. It takes at least two frames."""
    def scroll(self, y: int, x: int = ...) -> Reply:
        """Turn the mouse's wheel."""

class BuiltinCommands(Generic[Reply]):
    rpc: _Rpc[Reply]
    resource: _Resource[Reply]
    edits: _Edits[Reply]
    system: _System[Reply]
    breakpoint: _Breakpoint[Reply]
    trace: _Trace[Reply]
    record: _Record[Reply]
    snapshot: _Snapshot[Reply]
    input: _Input[Reply]
    def ping(self) -> Reply:
        """Check that the server answers, even while the game is stuck."""
    def stack(self) -> Reply:
        """Show where the game's thread is now, even while it is stuck."""
    def info(self) -> Reply:
        """Show the game's name, frame, size and pace, and whether it is frozen."""
    def states(self) -> Reply:
        """The stack, every created state with its entities and policies, and likely mistakes."""
    def push(self, state: str) -> Reply:
        """Push a state onto the stack."""
    def pop(self) -> Reply:
        """Pop the top state off the stack."""
    def switch(self, state: str) -> Reply:
        """Replace the top state with another."""
    def preview(self, action: Literal["pop", "push", "switch"], state: str | None = ...) -> Reply:
        """What a push, pop or switch would do, without running any hook."""
    def history(self, since: int | None = ..., limit: int | None = ...) -> Reply:
        """Recent transitions with their causes, oldest first."""
    def entities(
        self,
        where: str | None = ...,
        state: str | None = ...,
        values: Sequence[str] | None = ...,
        sort: str | None = ...,
        offset: int = ...,
        limit: int = ...,
    ) -> Reply:
        """List entities, paused and disabled ones too."""
    def entity(self, entity: int | str) -> Reply:
        """One entity with all of its values."""
    def spawn(self, components: Mapping[str, Any], state: str | None = ...) -> Reply:
        """Create an entity from component types that the world knows."""
    def despawn(self, entity: int | str | None = ..., where: str | None = ...) -> Reply:
        """Despawn one entity, or all that match a filter."""
    def set(self, entity: int | str, path: str, value: Any) -> Reply:
        """Change one field of a component. The value must be of the field's type."""
    def add(self, entity: int | str, component: str, fields: Mapping[str, Any] | None = ...) -> Reply:
        """Give an entity a component, or replace the one that it has."""
    def remove(self, entity: int | str, component: str) -> Reply:
        """Take a component from an entity, if it has one."""
    def components(self) -> Reply:
        """Every component type that the world knows, with its fields and how many entities have it."""
    def archetypes(self) -> Reply:
        """The tables that entities are stored in, the largest first."""
    def resources(self) -> Reply:
        """Every resource with its value."""
    def edits(self) -> Reply:
        """Each `set`, `resource.set`, `add`, `remove`, `spawn`, `despawn` and `reparent` so far, oldest
        first."""
    def undo(self, skip: int = ...) -> Reply:
        """Take back the newest edit that stands. The objects that were there come back, and so do
        ids."""
    def redo(self) -> Reply:
        """Make the edit that was last undone again. A new edit ends that chance."""
    def systems(self) -> Reply:
        """Every system in run order, with the time that it takes."""
    def frames(self, limit: int | None = ..., slowest: bool = ..., width: int | None = ...) -> Reply:
        """The time that each of the last 3,600 frames took, oldest first, with its slowest systems."""
    def profile(self, frames: int = ..., system: str | None = ...) -> Reply:
        """Profile the next frames, or one system in them, and give the functions with the most time of
        their own."""
    def logs(self, since: int | None = ..., level: int | str | None = ..., limit: int | None = ...) -> Reply:
        """Recent records from Python's `logging`, oldest first."""
    def map(self, width: int, height: int, where: str | None = ..., position: str | None = ...) -> Reply:
        """Count entities by cell and state, on a grid that spans them all."""
    def unwatch(self, watch: int) -> Reply:
        """End one of this connection's watches."""
    def wait(
        self, state: str | None = ..., where: str | None = ..., count: int | None = ..., timeout: float = ...
    ) -> Reply:
        """Wait until `state` is on top and an entity matches `where`."""
    def freeze(self) -> Reply:
        """Stop the world's time. The game still draws, and stays frozen when this client leaves."""
    def unfreeze(self) -> Reply:
        """Let the world's time run again."""
    def speed(self, factor: float) -> Reply:
        """Slow the world down or speed it up, by scaling each frame's `dt`."""
    def step(self, frames: int = ..., dt: float | None = ..., until: str | None = ...) -> Reply:
        """Freeze the world, and run some frames as fast as possible."""
    def changes(
        self, since: int | None = ..., entity: int | str | None = ..., limit: int | None = ..., path: str | None = ...
    ) -> Reply:
        """Recent changes to the traced entities, oldest first, each with its cause."""
    def timeline(self) -> Reply:
        """List the frames that have a checkpoint, and the memory that they hold."""
    def rewind(self, frame: int) -> Reply:
        """Go to the newest checkpoint at or before a frame, and freeze."""
    def diff(self, from_frame: int, to_frame: int | None = ..., where: str | None = ..., limit: int = ...) -> Reply:
        """Show what was spawned, despawned and changed between two frames."""
    def screenshot(self, width: int | None = ..., height: int | None = ..., raw: bool = ...) -> Reply:
        """Take a picture of the game's window, as a PNG in base64."""
    def reload(self) -> Reply:
        """Put the edits that you have saved into the running game, and keep its state."""
    def eval(self, code: str) -> Reply:
        """Run Python code in the game, if its server has `allow_eval=True`."""
