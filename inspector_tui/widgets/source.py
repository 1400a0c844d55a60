"""A file as the game ran it, and the values that an expression had at one of its lines."""

from functools import partial
from typing import Any

from textual.content import Content

from debugserver.protocol.display import show_fields, show_value
from debugserver.protocol.reports.past import why_no_hits
from inspector_tui.game.game import Game
from inspector_tui.game.places import Place
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.prompt import Question, ask
from inspector_tui.kit.reader import TextReader
from inspector_tui.kit.rows import Line
from inspector_tui.kit.text import BAD, MUTED, NOTABLE, code_lines, line, place, spread
from inspector_tui.widgets.answers import Answer, Row, Search

_FIRST_LIMIT = 20
_MOST_CHARACTERS_DRAWN = 400


class SourcePane(Answer):
    HELP_TITLE = "Source"
    HELP = "The file as it was recorded. A dim line, marked with a dot, never ran."

    def __init__(self, game: Game, prints: "PrintPane") -> None:
        super().__init__(game)
        self._prints = prints
        self._opened: Place | None = None
        self._file = self._expression = ""
        self._lines: list[Content] = []
        self._missing: set[int] | None = None
        link = game.link
        self._text = link.feed(self, "source", lambda: self._file_if(not self._lines), hz=None)
        # It replays the whole run, so the text does not wait for it, and it stops while the pane is hidden.
        self._coverage = link.feed(
            self, "coverage", lambda: self._file_if(bool(self._lines) and self._missing is None), hz=None
        )

    def on_mount(self) -> None:
        self._text.subscribe(self, self._take_text)
        self._coverage.subscribe(self, self._take_coverage)

    def open(self, opened: Place) -> None:
        self._opened, self._file, self._lines, self._missing = opened, opened[0], [], None
        for feed in (self._coverage, self._text):
            feed.clear()
            feed.ask_again()

    def _file_if(self, is_wanted: bool) -> dict[str, Any] | None:
        return {"file": self._file} if self._file and is_wanted else None

    def _take_text(self) -> None:
        if self._opened and (result := self._text.result):
            self._file, self._lines = result["file"], code_lines(result["text"])
            self._coverage.sync()
            self.point_at(min(self._opened[1], len(self._lines)))
            self.rebuild()
            self._centre()
            self.screen.refresh_bindings()
        else:
            self.rebuild()

    def _take_coverage(self) -> None:
        if result := self._coverage.result:
            self._missing = {number for file in result["files"] for number in file["missing"]}
        self.rebuild()

    def fit_height(self) -> None:
        """The stylesheet sets it, so that nothing moves when the text comes."""

    def resized(self) -> None:
        super().resized()
        self._centre()

    def _centre(self) -> None:
        self.jump((self.chosen or 0) - 1 - self.page // 2)

    def placeholder(self) -> Content:
        return self._text.if_empty("")

    def build(self) -> list[Line]:
        self.set_titles(line("Source of ", (place(*self._opened) if self._opened else "", "$text-primary")), self._note)
        return [Line(text, number, number) for number, text in enumerate(self._lines, 1)]

    @property
    def _note(self) -> str:
        if self._missing is not None:
            return "· never ran" if self._missing else "every line ran"
        if self._coverage.error:
            return f"which lines ran is not known: {self._coverage.error}"
        return "finding which lines ran…" if self._lines else ""

    def draw(self, row: Line) -> Content:
        number = f"{row.subject:>{len(str(len(self._lines))) + 1}}"
        if row.subject in (self._missing or ()):
            return line((f"{number} · {row.text.plain}", f"{MUTED} italic"))
        is_opened = self._opened and row.subject == self._opened[1]
        return line((f"{number} ▶ ", f"bold {NOTABLE}") if is_opened else (f"{number}   ", MUTED), row.text)

    def source(self) -> Place | None:
        return (self._file, self.chosen) if self.chosen else None

    @key("enter", "print here", "Print an expression each time that this line ran", when=lambda self: self.current)
    def ask_expression(self) -> None:
        where = self.source()
        assert where
        hint = "an expression, or nothing for the locals"
        ask(
            self,
            Question(f"print at {place(*where)}", partial(self._print, where), text=self._expression, placeholder=hint),
        )

    def _print(self, where: Place, expression: str) -> None:
        self._expression = expression.strip()
        activate(self._prints)
        self._prints.search(where, self._expression)


class PrintPane(Search):
    HELP_TITLE = "Print"
    METHOD, FIELD = "print", "hits"

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._where: Place = ("", 0)
        self._expression = self._condition = ""

    def search(self, where: Place, expression: str, condition: str = "") -> None:
        self._where, self._expression, self._condition = where, expression, condition.strip()
        title = line(
            "Print ",
            (expression or "the locals", "$text-primary"),
            f" at {place(*where)}",
            f" if {self._condition}" if self._condition else "",
        )
        params = {"expression": expression or None, "condition": self._condition or None, "limit": _FIRST_LIMIT}
        self.ask(title, {"location": f"{where[0]}:{where[1]}", **params})

    def if_none(self) -> str:
        return " ".join(map(str.strip, why_no_hits(self.result)))

    def source(self) -> Place | None:
        return self._where

    def lines_of(self, index: int, row: Row) -> list[Content]:
        is_locals = not self._expression and isinstance(row["value"], dict)
        text = (show_fields if is_locals else show_value)(row["value"])[:_MOST_CHARACTERS_DRAWN]
        hit = line((f" {row['frame']:>7,}  ", MUTED), (row["error"], BAD) if row["error"] else text)
        return [spread(hit, line((row["system"] or "", MUTED)), self.width)]

    @key("i", "only if", "Keep only the hits where a condition is true")
    def ask_condition(self) -> None:
        narrow = partial(self.search, self._where, self._expression)
        ask(self, Question("only if", narrow, text=self._condition, placeholder="a condition, like hp < 5"))

    @key("v", "view", "View the whole value", when=lambda self: self.current)
    def view(self) -> None:
        text = self.chosen["error"] or show_value(self.chosen["value"], exact=True)
        self.app.push_screen(TextReader(f"Frame {self.chosen['frame']:,}", line(text)))
