"""The changes to a traced entity or resource, each with its cause."""

from collections.abc import Mapping
from typing import Any

from textual.content import Content

from debugserver.protocol.display import show_change, show_value
from debugserver.protocol.ids import format_id
from inspector_tui.game.game import Game
from inspector_tui.game.runs import Change, ChangeRun
from inspector_tui.game.trace import TraceModel
from inspector_tui.kit.keys import key
from inspector_tui.kit.reader import TextReader
from inspector_tui.kit.rows import Tail
from inspector_tui.kit.text import BAD, GOOD, MUTED, NOTABLE, line

_FRAME_CELLS = 7
_NARROWEST_CHANGE = 21
_FEWEST_LINES = 3


def change_text(game: Game, change: Mapping[str, Any], with_old: bool = True) -> Content:
    values = change["old"], change["new"]
    is_id = [type(each) is int and change["path"] in game.reference_paths for each in values]
    old, new = (
        format_id(each) if as_id else text
        for each, text, as_id in zip(values, show_change(*values), is_id, strict=True)
    )
    return line(old if with_old else "", (" → ", MUTED), new)


def cause_of(change: Change) -> str:
    return f"by {change['cause'].removeprefix('system ').replace(', system ', ', ')}"


class ChangesPane(Tail[ChangeRun | str]):
    """A row is a run of changes, or the cause of the one above it if that is too long to share its line."""

    weight = 3

    def __init__(self, game: Game, trace: TraceModel) -> None:
        super().__init__()
        self._game, self._trace = game, trace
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
        notes = (self._trace.pace, "older ones dropped" if self._trace.has_dropped(self._path) else "")
        self.set_titles(title, ", ".join(filter(None, notes)))
        rows: list[ChangeRun | str] = []
        for run in self._trace.runs(self._path):
            rows += [run] if self._has_room_for_cause(run) else [run, cause_of(run.whole)]
        self.show(rows)
        if self.has_class("-traced") != (self._trace.name is not None):
            self.toggle_class("-traced")
            self.screen.refresh_bindings()
        self.want(max(_FEWEST_LINES, len(rows)))

    def resized(self) -> None:
        self._take()

    def _has_room_for_cause(self, run: ChangeRun) -> bool:
        return len(cause_of(run.whole) + _count(run)) < self.width - _FRAME_CELLS - _NARROWEST_CHANGE

    def identify(self, row: ChangeRun | str) -> int | None:
        return None if isinstance(row, str) else int(row.first["seq"])

    def placeholder(self) -> Content:
        return line(("Nothing has changed yet. Let the game run, or press . to step.", MUTED))

    def draw(self, row: ChangeRun | str) -> Content:
        if isinstance(row, str):
            return line((row, MUTED)).pad_left(max(1, min(_FRAME_CELLS, self.width - len(row))))
        change = row.whole
        frame = line((f"{change['frame']:,} ".rjust(_FRAME_CELLS), MUTED))
        tail = line((_count(row), NOTABLE), (f" {cause_of(change)}" if self._has_room_for_cause(row) else "", MUTED))
        room = self.width - frame.cell_length - tail.cell_length
        what = self._what(change)
        if what.cell_length > room and change["kind"] == "set":
            what = line((change["path"], "$text-primary"), change_text(self._game, change, with_old=False))
        return frame + what.truncate(room, ellipsis=True) + tail

    def _what(self, change: Change) -> Content:
        path = line((change["path"], "$text-primary"))
        match change["kind"]:
            case "despawn":
                return line((f"{format_id(change['entity'])} despawned", f"bold {BAD}"))
            case "follow":
                return line((f"{format_id(change['entity'])} takes the key", f"bold {GOOD}"))
            case "spawn":
                return line((f"{format_id(change['entity'])} spawned", f"bold {GOOD}"))
            case "add":
                return line(path, (" added", GOOD))
            case "remove":
                return line(path, (" removed", BAD))
            case "more":
                return line(path, (" changed in more places", MUTED))
        return (
            change_text(self._game, change)
            if change["path"] == self._path
            else line(path, " ", change_text(self._game, change))
        )

    @key("enter", "details", "Show a change in full", when=lambda self: self.current)
    def explain(self) -> None:
        run = self.current
        assert isinstance(run, ChangeRun)
        change = run.whole
        facts = {"entity": format_id(change["entity"])} if change["entity"] else {}
        facts |= {"path": change["path"] or "(all of it)", "cause": change["cause"]}
        facts |= {name: show_value(change[name], exact=True) for name in ("old", "new")}
        text = Content("\n").join(line((f"{name:>7}  ", MUTED), fact) for name, fact in facts.items())
        title = f"Frame {change['frame']:,}: {change['kind']}"
        if run.count > 1:
            title = f"Frames {change['frame']:,} to {run.last['frame']:,}: {run.count:,} changes"
        self.app.push_screen(TextReader(title, text))


def _count(run: ChangeRun) -> str:
    return f" ×{run.count:,}" if run.count > 1 else ""
