"""A list of paths and live values, edited in place. The detail pane and the Resources tab are both one."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from textual.content import Content
from textual.geometry import Region

from debugserver.protocol.display import show_value
from debugserver.protocol.ids import format_id
from inspector_tui.game.feed import Params
from inspector_tui.game.game import Game
from inspector_tui.game.runs import Change
from inspector_tui.game.targets import Pointer
from inspector_tui.game.values import from_text, is_editable, is_number, leaves, to_text
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.notices import say
from inspector_tui.kit.prompt import Question, ask
from inspector_tui.kit.reader import TextReader
from inspector_tui.kit.rows import RowList
from inspector_tui.kit.text import MUTED, NOTABLE, fit, line
from inspector_tui.widgets.changes import cause_of, change_text

_MOST_CHARACTERS_DRAWN = 400
_VALUE_CELLS = 9
_ROOM_FOR_OLD_VALUES = 72


class Leaf(NamedTuple):
    path: str
    value: Any


class FieldList(RowList[Leaf], Pointer):
    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game, self._link = game, game.link
        self.references: dict[str, dict[str, Any]] = {}
        """The paths whose values are entities, each with its row of `links`."""
        self._values: dict[str, Any] = {}
        self._changed_in: dict[str, int] = {}
        self._path_width = 0

    def write_call(self, path: str) -> tuple[str, Params] | None:
        """The command that writes to a path, with all its params but the value. None if nothing can now."""
        raise NotImplementedError

    def note(self, leaf: Leaf) -> Content:
        """What to say after a value."""
        return Content()

    def text_of(self, leaf: Leaf) -> str:
        if reference := self.references.get(leaf.path):
            name = reference["name"] or "" if reference["alive"] else "(dead)"
            return f"→ {format_id(reference['entity'])} {name}".strip()
        return "" if leaf.value == {} and "." not in leaf.path else show_value(leaf.value)[:_MOST_CHARACTERS_DRAWN]

    def is_on_number(self) -> bool:
        return self.current is not None and is_number(self.current.value) and not self._is_on_reference()

    def on_mount(self) -> None:
        self._link.info.subscribe(self, self._fade_marks)

    def show_values(self, values: Mapping[str, Any], frame: int, *, is_new_subject: bool) -> None:
        self._game.reference_paths.update(self.references)
        old, self._values = self._values, leaves(values, apart=self.references)
        if is_new_subject:
            self._changed_in.clear()
        else:
            marks = self._changed_in | {path: frame for path, new in self._values.items() if old.get(path, ...) != new}
            self._changed_in = {path: marks[path] for path in marks.keys() & self._values.keys()}
        self._path_width = max((line(path).cell_length for path in self._values), default=0)
        self.show([Leaf(*item) for item in self._values.items()])

    @property
    def _path_column(self) -> int:
        return min(self._path_width, self.width * 3 // 5)

    def identify(self, row: Leaf) -> str:
        return row.path

    def draw(self, row: Leaf) -> Content:
        head, dot, rest = row.path.partition(".")
        path = line((head, "$text-primary"), (dot, MUTED), rest)
        if (excess := path.cell_length - self._path_column) > 0:  # Long paths differ at their ends.
            path = line(("…", MUTED), path[excess + 1 :])
        path = fit(path, self._path_column)
        is_fresh = self._just_changed(row.path)
        mark, style = ("•", NOTABLE) if is_fresh else (" ", "")
        note = self.note(row)
        return line((mark, style), path, "  ", (self.text_of(row).ljust(_VALUE_CELLS if note else 0), style), note)

    def change_note(self, change: Change | None) -> Content:
        """Who last changed a value."""
        if change is None or change["frame"] > self._link.status("frame", 0):
            return Content()
        is_roomy = self.width >= _ROOM_FOR_OLD_VALUES
        was = change_text(self._game, change) + " " if is_roomy and change["kind"] == "set" else ""
        return line("  ", was, cause_of(change), f", frame {change['frame']:,}" if is_roomy else "").stylize(MUTED)

    def _just_changed(self, path: str) -> bool:
        """In the last second, or on a frozen game in the last step."""
        frames = 0 if self._link.status("frozen") else self._link.status("fps", 0)
        return path in self._changed_in and abs(self._link.status("frame", 0) - self._changed_in[path]) <= frames

    def _fade_marks(self) -> None:
        if self._changed_in:
            self.redraw()

    def _is_on_reference(self) -> bool:
        return self.current is not None and self.cursor in self.references

    @key("enter", "follow", "Follow the reference", when=_is_on_reference)
    def follow(self) -> None:
        self._game.selection.follow(self.references[str(self.cursor)]["entity"])
        activate(self.screen.query_one("EntityFields"))

    @key("s", "set", "Point the reference at another entity", edits=True, when=_is_on_reference)
    def set_reference(self) -> None:
        self.edit()

    @key("enter", "edit", "Edit the value", edits=True, when=lambda self: self.current)
    def edit(self) -> None:
        leaf = self.current
        assert leaf
        if leaf.value == {} and "." not in leaf.path:
            say(self, f"{leaf.path} has no fields to edit.")
        elif not is_editable(leaf.value):
            say(self, f"{leaf.path} is shown only as a summary, so it cannot be edited here.")
        elif call := self.write_call(leaf.path):
            self._ask_value(leaf, call, to_text(leaf.value))

    def _ask_value(self, leaf: Leaf, call: tuple[str, Params], text: str) -> None:
        def write(typed: str) -> None:
            method, params = call
            self._link.send(method, None, partial(retry, typed), value=from_text(typed, leaf.value), **params)

        def retry(typed: str) -> None:
            if self.screen.focused is self and self.cursor == leaf.path:
                self._ask_value(leaf, call, typed)

        area = self.content_region
        row = Region(area.x, area.y + self.cursor_line, area.width, 1)
        label = leaf.path.ljust(self._path_column)
        ask(self, Question(label, write, text=text, at=row if area.contains_region(row) else None))

    @key("v", "view", "View the whole value", when=lambda self: self.current)
    def view(self) -> None:
        assert self.current
        self.app.push_screen(TextReader(self.current.path, line(show_value(self.current.value, exact=True))))
