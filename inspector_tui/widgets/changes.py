"""The changes to a traced entity, each with its cause."""

from collections.abc import Mapping
from typing import Any

from textual.content import Content

from debugserver.protocol.display import show_value
from inspector_tui.game.trace import Change, Trace
from inspector_tui.kit.keys import key
from inspector_tui.kit.rows import Tail
from inspector_tui.kit.text import BAD, GOOD, MUTED, fit, line
from inspector_tui.screens.reader import Reader

_NARROWEST_CHANGE = 16


def old_to_new(change: Mapping[str, Any]) -> Content:
    return line(show_value(change["old"]), (" → ", MUTED), show_value(change["new"]))


def culprit(change: Change) -> str:
    return f"by {change['cause'].removeprefix('system ')}"


class Changes(Tail[Change]):
    def __init__(self, trace: Trace) -> None:
        super().__init__()
        self._trace = trace
        self._path: str | None = None

    def on_mount(self) -> None:
        self._trace.listen(self, self._take)

    def narrow_to(self, path: str | None) -> None:
        if path != self._path:
            self._path = path
            self.follow()
            self._take()

    def _take(self) -> None:
        self.display = self._trace.reference is not None
        self.border_title = line("Changes", f" to {self._path}" if self._path else "")
        self.border_subtitle = "older ones dropped" if self._trace.has_gaps and not self._path else None
        self.show(self._trace.changes(self._path))

    def identify(self, row: Change) -> int:
        return int(row["seq"])

    def placeholder(self) -> Content:
        return line(("Nothing has changed yet. Let the game run, or press . to step.", MUTED))

    def draw(self, row: Change) -> Content:
        frame, cause, what = line((f"{row['frame']:>6,} ", MUTED)), line((f" {culprit(row)}", MUTED)), self._what(row)
        room = max(_NARROWEST_CHANGE, self.width - frame.cell_length - cause.cell_length)
        return frame + fit(what, min(room, what.cell_length + 1)) + cause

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
        assert change
        facts = {"entity": str(change["entity"]), "path": change["path"] or "(all of it)", "cause": change["cause"]}
        facts |= {name: show_value(change[name], exact=True) for name in ("old", "new")}
        text = Content("\n").join(line((f"{name:>7}  ", MUTED), fact) for name, fact in facts.items())
        self.app.push_screen(Reader(f"Frame {change['frame']:,}: {change['kind']}", text))
