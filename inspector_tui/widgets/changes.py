"""The changes to a traced entity, each with its cause."""

from collections.abc import Mapping
from typing import Any

from textual.content import Content

from debugserver.protocol.display import show_value
from inspector_tui.game.trace import Change, Trace
from inspector_tui.kit.keys import key
from inspector_tui.kit.reader import Reader
from inspector_tui.kit.rows import Tail
from inspector_tui.kit.text import BAD, GOOD, MUTED, line

_FRAME_CELLS = 7
_NARROWEST_CHANGE = 21


def old_to_new(change: Mapping[str, Any]) -> Content:
    return line(show_value(change["old"]), (" → ", MUTED), show_value(change["new"]))


def cause_of(change: Change) -> str:
    return f"by {change['cause'].removeprefix('system ')}"


class Changes(Tail[Change | str]):
    """A row is a change, or the cause of the one above it if that is too long to share its line."""

    def __init__(self, trace: Trace) -> None:
        super().__init__()
        self._trace = trace
        self._path: str | None = None

    def on_mount(self) -> None:
        self._trace.subscribe(self, self._take)

    def narrow_to(self, path: str | None) -> None:
        if path != self._path:
            self._path = path
            self.follow()
            self._take()

    def _take(self) -> None:
        title = line("Changes", f" to {self._path}" if self._path else "")
        self.set_titles(title, "older ones dropped" if self._trace.has_dropped(self._path) else "")
        rows: list[Change | str] = []
        room = self._room_for_cause
        for change in self._trace.changes(self._path):
            rows += [change] if len(cause_of(change)) <= room else [change, cause_of(change)]
        self.show(rows)

    def resized(self) -> None:
        self._take()

    @property
    def _room_for_cause(self) -> int:
        return self.width - _FRAME_CELLS - _NARROWEST_CHANGE - 1

    def identify(self, row: Change | str) -> int | None:
        return None if isinstance(row, str) else int(row["seq"])

    def placeholder(self) -> Content:
        return line(("Nothing has changed yet. Let the game run, or press . to step.", MUTED))

    def draw(self, row: Change | str) -> Content:
        if isinstance(row, str):
            return line((row, MUTED)).pad_left(max(1, min(_FRAME_CELLS, self.width - len(row))))
        frame = line((f"{row['frame']:,} ".rjust(_FRAME_CELLS), MUTED))
        cause = line((f" {cause_of(row)}" if len(cause_of(row)) <= self._room_for_cause else "", MUTED))
        room = self.width - frame.cell_length - cause.cell_length
        what = self._what(row)
        if what.cell_length > room and row["kind"] == "set":
            what = line((row["path"], "$text-primary"), (" → ", MUTED), show_value(row["new"]))
        return frame + what.truncate(room, ellipsis=True) + cause

    def _what(self, change: Change) -> Content:
        path = line((change["path"], "$text-primary"))
        match change["kind"]:
            case "despawn":
                return line((f"{change['entity']} despawned", f"bold {BAD}"))
            case "follow":
                return line((f"{change['entity']} takes the key", f"bold {GOOD}"))
            case "add":
                return line(path, (" added", GOOD))
            case "remove":
                return line(path, (" removed", BAD))
            case "more":
                return line(path, (" changed in more places", MUTED))
        return old_to_new(change) if change["path"] == self._path else line(path, " ", old_to_new(change))

    @key("enter", "details", "Show a change in full", when=lambda self: self.current)
    def explain(self) -> None:
        change = self.current
        assert isinstance(change, dict)
        facts = {"entity": str(change["entity"]), "path": change["path"] or "(all of it)", "cause": change["cause"]}
        facts |= {name: show_value(change[name], exact=True) for name in ("old", "new")}
        text = Content("\n").join(line((f"{name:>7}  ", MUTED), fact) for name, fact in facts.items())
        self.app.push_screen(Reader(f"Frame {change['frame']:,}: {change['kind']}", text))
