"""Panes that answer one question: why a value or a pixel is so, when a filter matched, and where the time goes."""

import os
from typing import Any

from textual.content import Content
from textual.worker import Worker

from debugserver.client import CommandError, NoGameError
from debugserver.protocol.display import show_fields, show_value
from debugserver.protocol.ids import format_id
from inspector_tui.game.feed import Params
from inspector_tui.game.game import Game
from inspector_tui.game.places import Located, Place
from inspector_tui.game.targets import Subject
from inspector_tui.kit.charts import gauge
from inspector_tui.kit.keys import key
from inspector_tui.kit.reader import TextReader
from inspector_tui.kit.rows import Line, LineList
from inspector_tui.kit.text import BAD, MUTED, code, fit, line, lines, place, spread
from inspector_tui.widgets.changes import cause_of, change_text

Row = dict[str, Any]

_FIRST_LIMIT = 5
_ROOM_FOR_ONE_LINE = 110
_WIDEST_CHANGE = 32


class Answer(LineList, Located):
    KEEPS_CURSOR = True

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game

    @property
    def chosen(self) -> Any:
        """What the cursor is on, while the pane is shown."""
        return self.current.subject if self.display and self.current else None

    def source(self) -> Place | None:
        """The file and line that the cursor stands for."""
        row = self.chosen
        return (row["file"], row["line"]) if row and row.get("file") else None

    def rebuild(self) -> None:
        super().rebuild()
        self.fit_height()
        if self.count and self.current is None:
            self.go_to(0)
            self.screen.refresh_bindings()

    def fit_height(self) -> None:
        self.styles.height = max(2, min(self.count + self.HEADING_LINES, self.screen.size.height // 4)) + 2

    def forget(self) -> None:
        """It is being closed."""


class Asked(Answer):
    """Shows a list in the result of a command that may take long."""

    METHOD = FIELD = IF_NONE = ""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.result: dict[str, Any] = {}
        self._params: Params = {}
        self._question = self._title = self._message = Content()
        self._worker: Worker[None] | None = None

    def lines_of(self, index: int, row: Row) -> list[Content]:
        raise NotImplementedError

    def summary(self) -> str:
        return ""

    def if_none(self) -> str:
        return self.IF_NONE

    def moment(self) -> str:
        """Follows the question in the title, as of each time that it is asked."""
        return ""

    @property
    def found(self) -> list[Row]:
        return list(self.result.get(self.FIELD, []))

    def ask(self, question: Content, params: Params) -> None:
        self._question, self.result, self._message = question, {}, line(("Asking the game…", MUTED))
        self.point_at(None)
        self._fetch(params)

    def _fetch(self, params: Params) -> None:
        async def run() -> None:
            try:
                self.result = await self._game.link.ask(self.METHOD, **params)
                self._message = line((self.if_none(), MUTED))
            except (CommandError, NoGameError) as error:
                self.result, self._message = {}, line((str(error), BAD))
            self.rebuild()

        self.forget()
        self._title, self._params = line(self._question, (self.moment(), MUTED)), params
        self._worker = self.run_worker(run)
        self.rebuild()

    def forget(self) -> None:
        if self._worker:
            self._worker.cancel()

    def build(self) -> list[Line]:
        self.set_titles(self._title, self.summary() if self.result else "")
        rows = []
        for index, row in enumerate(self.found):
            first, *rest = self.lines_of(index, row)
            rows += [Line(first, index, row), *map(Line, rest)]
        return rows or [Line(each.pad_left(1)) for each in self._message.wrap(max(8, self.width - 2))]


class Search(Asked):
    """Its rows are moments of the past, newest first."""

    def summary(self) -> str:
        return "newest first" if self._has_more() else "there is none earlier" if self.found else ""

    def _has_more(self) -> bool:
        return bool(self.found) and len(self.found) == self._params.get("limit")

    @key("enter", "go to frame", "Go to the frame in which it happened", when=lambda self: self.current)
    def go_there(self) -> None:
        if self._game.playhead.can_move:
            self._game.playhead.go_to(self.chosen["update"])
        if self.chosen.get("entity"):
            self._game.selection.choose(self.chosen["entity"])

    @key("m", "more", "Search further back", when=_has_more)
    def search_further(self) -> None:
        self._fetch(self._params | {"limit": self._params["limit"] * 4})


class WritesPane(Search):
    HELP_TITLE = "Why"
    METHOD, FIELD, IF_NONE = "why", "writes", "Nothing changed it in the recorded run before this frame."

    def explain(self, target: Subject) -> None:
        self.ask(line("Why ", (str(target), "$text-primary")), target.params | {"limit": _FIRST_LIMIT})

    def moment(self) -> str:
        # A live game answers for a later frame than the one on the screen.
        return f" in frame {self._game.playhead.frame:,}" if self._game.link.replay else ""

    def change_of(self, row: Row) -> Content:
        return change_text(self._game, row)

    def lines_of(self, index: int, row: Row) -> list[Content]:
        frame = line((f" {row['frame']:>7,}  ", MUTED))
        widest = max(self.change_of(each).cell_length for each in self.found)
        change = fit(self.change_of(row), min(_WIDEST_CHANGE, widest))
        # With no systems, every line has the same cause.
        says_nothing = self._game.link.is_plain and row["file"]
        cause = line("" if says_nothing else row["cause"].removeprefix("system "))
        cause = cause.truncate(self.width // 3, ellipsis=True)
        where = line(cause, (f"  {place(row['file'], row['line'])}" if row["file"] else "", MUTED))
        source = code(row["code"] or "")
        if self.width >= _ROOM_FOR_ONE_LINE:
            return [spread(line(frame, change, "   ", source), where, self.width)]
        return [spread(frame + change, where, self.width), source.pad_left(frame.cell_length)]

    @key("v", "locals", "View the write in full, with its locals", when=lambda self: self.current)
    def view(self) -> None:
        row = self.chosen
        parts = [
            code(row["code"] or ""),
            lines(f"{row['file']}:{row['line']}" if row["file"] else "", MUTED),
            Content(),
        ]
        parts += [line((f"{name:>5}  ", MUTED), row[name]) for name in ("path", "cause")]
        parts += [line((f"{name:>5}  ", MUTED), show_value(row[name], exact=True)) for name in ("old", "new")]
        parts += [Content(), *(line(show_fields({name: value})) for name, value in (row["locals"] or {}).items())]
        if callers := row.get("callers"):
            parts += [Content(), line(("Called from", "bold"))]
            parts += [line(f"  {place(each['file'], each['line'])} in {each['function']}") for each in callers]
        self.app.push_screen(TextReader(f"Frame {row['frame']:,}", Content("\n").join(parts)))


class PixelPane(WritesPane):
    HELP_TITLE = "Who drew a pixel"
    METHOD = "pixel"

    def if_none(self) -> str:
        return "It has the same colour as in the picture before, and no line changed it in between."

    def trace(self, x: int, y: int) -> None:
        self.ask(line("Who drew ", (f"pixel {x}, {y}", "$text-primary")), {"x": x, "y": y})

    def moment(self) -> str:
        return ""

    def summary(self) -> str:
        return "newest first" if self.found else ""

    def change_of(self, row: Row) -> Content:
        return line(_swatch(row["old"]), (" → ", MUTED), _swatch(row["new"]))


def _swatch(rgb: list[int] | None) -> Content:
    if rgb is None:
        return line(("nothing", MUTED))
    name = "#{:02x}{:02x}{:02x}".format(*rgb)
    return line(("██", name), f" {name}")


class HitsPane(Search):
    METHOD, FIELD, IF_NONE = "when", "hits", "It never started to match in the recorded run before this frame."

    def search(self, where: str) -> None:
        self.ask(line("When ", (where, "$text-primary")), {"where": where, "limit": _FIRST_LIMIT})

    def lines_of(self, index: int, row: Row) -> list[Content]:
        entity = f"{format_id(row['entity'])} " if row["entity"] else ""
        cause = (f"  {cause_of(row)}", MUTED)
        return [line((f" {row['frame']:>7,}  ", MUTED), entity, "started to match", cause)]


class ProfilePane(Asked):
    METHOD, FIELD, IF_NONE = "profile", "functions", "It did not run in those frames."

    def measure(self, system: str) -> None:
        self.ask(line("Profile of ", (system, "$text-primary")), {"system": system})

    def summary(self) -> str:
        return f"own ms, total ms and calls, in {self.result['frames']:,} frames"

    def source(self) -> Place | None:
        found = super().source()
        return found if found and os.path.isabs(found[0]) else None

    def lines_of(self, index: int, row: Row) -> list[Content]:
        bar = fit(line((gauge(row["own_ms"] / (self.found[0]["own_ms"] or 1), 10), "$text-primary")), 10)
        figures = line(f"{row['own_ms']:8.2f} ", bar, (f"{row['total_ms']:8.2f}{row['calls']:>8,}×  ", MUTED))
        where = line((place(row["file"], row["line"]) if row["line"] else "", MUTED))
        return [spread(figures + line(row["function"]), where, self.width)]
