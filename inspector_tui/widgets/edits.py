"""The Edits tab: what clients have changed in the game, to undo or to keep as a script."""

from functools import partial
from pathlib import Path
from typing import Any

from textual.content import Content

from inspector_tui.game.link import GameLink
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.notices import say
from inspector_tui.kit.prompt import Question, ask
from inspector_tui.kit.rows import Tail
from inspector_tui.kit.text import MUTED, line, spread

Edit = dict[str, Any]

_UNDOABLE = ("set", "resource.set", "add", "remove", "spawn", "despawn", "reparent", "redo", "undo")


class EditsPane(Tail[Edit]):
    HELP_TITLE = "Edits"
    HEADING_LINES = 1

    def __init__(self, link: GameLink) -> None:
        super().__init__()
        self._link = link
        self._feed = link.feed(self, "edits", hz=2)

    def on_mount(self) -> None:
        self._link.attached.subscribe(self, self.follow)
        self._link.commanded.subscribe(self, self.screen.refresh_bindings)
        self._feed.subscribe(self, self._take)

    def _take(self) -> None:
        self.show(self._feed.result["edits"] if self._feed.result else [])
        self.screen.refresh_bindings()

    def identify(self, row: Edit) -> int:
        return int(row["seq"])

    def placeholder(self) -> Content:
        if self._link.replay:
            return line(("A replay cannot be edited.", MUTED))
        return self._feed.if_empty("Nothing is edited yet. Press enter on a value in Details or Resources to tune it.")

    def heading(self) -> Content:
        return line(("  frame  edit", "bold"))

    def draw(self, row: Edit) -> Content:
        text = line((f"{row['frame']:>7,}  ", MUTED), (row["command"], f"{MUTED} strike" if row["undone"] else ""))
        return spread(text, line(("undone" if row["undone"] else str(row["client"]), MUTED)), self.width)

    @key("9", "", "Show the edits", anywhere=True)
    def open(self) -> None:
        activate(self)

    @key(
        "u",
        lambda self: "undo" if self.has_focus or self._link.last_command in _UNDOABLE else "",
        "Undo the newest edit",
        anywhere=True,
        edits=True,
    )
    def undo(self) -> None:
        self._link.send("undo", lambda edit: say(self, f"Undone: {edit['command']}"))

    @key(
        "U",
        lambda self: "redo" if self.has_focus or self._link.last_command == "undo" else "",
        "Redo the edit that was undone last",
        anywhere=True,
        edits=True,
    )
    def redo(self) -> None:
        self._link.send("redo", lambda edit: say(self, f"Redone: {edit['command']}"))

    @key("s", "export", "Export the edits as a script", when=lambda self: self.count)
    def export(self) -> None:
        def fetch(name: str) -> None:
            self._link.send("edits.export", partial(self._write, name.strip()))

        ask(self, Question("export to", fetch, text="edits.tecs"))

    def _write(self, name: str, result: dict[str, Any]) -> None:
        try:
            with Path(name).expanduser().open("x", encoding="utf-8") as file:
                file.write(result["script"])
        except FileExistsError:
            say(self, f"{name} exists already. Export to another name.", error=True)
        except (OSError, ValueError, RuntimeError) as error:
            say(self, f"{name} was not written: {error}", error=True)
        else:
            say(self, f"Written. On the next start, run: tecs-debug run {name}")
