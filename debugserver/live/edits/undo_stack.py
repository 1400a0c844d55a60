"""The edits that clients have made, newest last, with what it takes to undo each.

All that it does follows from the commands and the world, never from a clock, so a replay does the same.
"""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain

from msgspec import Struct

from debugserver.core.caller import Caller
from debugserver.core.declare import Part
from debugserver.live.edits.changes import Operation
from debugserver.live.edits.script import ScriptLine, standing
from debugserver.protocol.errors import CommandError, quoted
from tecs.introspect import Effect, Monitor, View

_MOST_LISTED = 1_000
_MOST_EXPORTED = 10_000
_LINE_BYTES = 16_000_000
_UNDO_BYTES = 64_000_000


class Edit(Struct):
    """`command` is a line of script that does the same."""

    seq: int
    frame: int
    command: str
    undone: bool
    client: str | None


@dataclass(eq=False)
class _Entry:
    seq: int
    frame: int
    client: str | None
    line: ScriptLine
    undone: bool = False
    change: Operation | None = None
    """What undoes it, or does it again if it is undone."""
    weight: int = 0
    obstacle: str = ""
    """Why there is no change any more."""

    @cached_property
    def command(self) -> str:
        return str(self.line)

    def listed(self) -> Edit:
        return Edit(self.seq, self.frame, self.command, self.undone, self.client)


class UndoStack(Part, Monitor):
    def __init__(self, view: View, caller: Caller) -> None:
        self._view = view
        self._caller = caller
        self._entries: deque[_Entry] = deque()
        self._undoable: deque[_Entry] = deque()
        self._redoable: list[_Entry] = []
        self._older: list[ScriptLine] = []
        """The edits that stand, but are too old to be listed or undone."""
        self._weight = self._line_bytes = self._older_bytes = 0
        self.dropped = 0
        """How many edits are no longer listed."""
        self.forgotten = 0
        """How many of those stand, but can no longer be exported."""
        view.world.add_monitor(self)

    def close(self) -> None:
        self._view.world.remove_monitor(self)
        for entry in self._entries:
            self._let_go(entry, "The server has closed.")

    def record(self, line: ScriptLine, inverse: Operation) -> None:
        """Note an edit that has just been applied."""
        entry = _Entry(self.dropped + len(self._entries) + 1, self._view.world.frame, self._caller.client, line)
        while self._redoable:
            self._let_go(self._redoable.pop(), "")
        self._entries.append(entry)
        self._undoable.append(entry)
        self._line_bytes += line.size
        while len(self._entries) > _MOST_LISTED or self._line_bytes > _LINE_BYTES:
            self._age()
        self._hold(entry, inverse)

    def undo(self, skip: int) -> Edit:
        """`skip` passes over so many of the newest edits, which then stand for good."""
        earlier = len(self._undoable) - skip - 1
        if earlier < 0:
            raise CommandError("nothing_to_undo", f"There is no {'earlier ' if skip else ''}edit to undo.")
        advice = f" `undo skip={skip + 1}` leaves it, and undoes the edit before." if earlier else ""
        self._flip(self._undoable[earlier], "undo", advice)
        for _ in range(skip):
            self._let_go(self._undoable.pop(), "")
        self._redoable.append(self._undoable.pop())
        return self._redoable[-1].listed()

    def redo(self) -> Edit:
        if not self._redoable:
            raise CommandError("nothing_to_redo", "There is no undone edit to do again.")
        self._flip(self._redoable[-1], "redo")
        self._undoable.append(self._redoable.pop())
        return self._undoable[-1].listed()

    def listed(self) -> list[Edit]:
        return [entry.listed() for entry in self._entries]

    def lines(self) -> list[ScriptLine]:
        """The edits that are not undone."""
        return [*self._older, *(entry.line for entry in self._entries if not entry.undone)]

    def policy_staged(self, effect: Effect) -> None:
        for entry in self._entries:
            if entry.change is not None:
                entry.change.follow(effect)

    def loaded(self) -> None:
        for entry in self._entries:
            self._let_go(entry, "The world has been loaded or rewound since.")

    def _flip(self, entry: _Entry, verb: str, advice: str = "") -> None:
        try:
            if entry.change is None:
                raise CommandError("gone", entry.obstacle)
            inverse = entry.change.apply(self._view)
        except CommandError as error:
            message = f"Cannot {verb} edit {entry.seq}, {quoted(entry.command)}. {error}{advice}"
            raise CommandError(f"cannot_{verb}", message, seq=entry.seq) from None
        entry.undone = not entry.undone
        self._hold(entry, inverse)

    def _hold(self, entry: _Entry, change: Operation) -> None:
        """Older edits make room. This one is held whatever it weighs, since the world held as much a moment ago."""
        weight = change.weight(self._view.models)
        self._weight += weight - entry.weight
        entry.change, entry.weight = change, weight
        for other in chain(self._undoable, self._redoable):
            if self._weight <= _UNDO_BYTES:
                break
            if other is not entry:
                self._let_go(other, "Later edits have taken the memory that is set aside for undo.")

    def _let_go(self, entry: _Entry, obstacle: str) -> None:
        if entry.change is not None:
            entry.change.discard(self._view)
            self._weight -= entry.weight
            entry.change, entry.weight, entry.obstacle = None, 0, obstacle

    def _age(self) -> None:
        entry = self._entries.popleft()
        self.dropped += 1
        self._line_bytes -= entry.line.size
        self._let_go(entry, "")
        if self._undoable[0] is entry:
            self._undoable.popleft()
        if not entry.undone:
            self._older.append(entry.line)
            self._older_bytes += entry.line.size
        if len(self._older) > 2 * _MOST_EXPORTED or self._older_bytes > _LINE_BYTES:
            lines = standing(self._older)
            sizes = accumulate(line.size for line in reversed(lines[-_MOST_EXPORTED:]))
            kept = sum(size <= _LINE_BYTES // 2 for size in sizes)
            self.forgotten += len(lines) - kept
            self._older = lines[len(lines) - kept :]
            self._older_bytes = sum(line.size for line in self._older)
