"""The Logs tab."""

from typing import Any

from textual.content import Content

from inspector_tui.game.link import GameLink
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.prompt import Option, Question, ask
from inspector_tui.kit.reader import TextReader
from inspector_tui.kit.rows import Tail
from inspector_tui.kit.text import BAD, MUTED, NOTABLE, fit, line, lines

Record = dict[str, Any]

_LEVELS = ("debug", "info", "warning", "error", "critical")
_STYLES = {"DEBUG": MUTED, "WARNING": NOTABLE, "ERROR": BAD, "CRITICAL": f"bold {BAD}"}
_ROOM_FOR_LOGGERS = 70
_WIDEST_LOGGER = 16


class LogsPane(Tail[Record]):
    HELP_TITLE = "Logs"
    HEADING_LINES = 1

    def __init__(self, link: GameLink) -> None:
        super().__init__()
        self._link = link
        self._level: str | None = None
        self._search = ""
        self._logger_width = 0
        self._feed = link.feed(self, "logs", lambda: {"level": self._level}, hz=3)

    def on_mount(self) -> None:
        self._link.attached.subscribe(self, self.follow)
        self._feed.subscribe(self, self._take)

    def _take(self) -> None:
        records, wanted = self._feed.result["records"] if self._feed.result else [], self._search.casefold()
        self._logger_width = min(_WIDEST_LOGGER, max((len(record["logger"]) for record in records), default=0))
        self.show([each for each in records if wanted in f"{each['logger']} {each['message']}".casefold()])

    def identify(self, row: Record) -> int:
        return int(row["seq"])

    def placeholder(self) -> Content:
        if self._is_narrowed():
            return self._feed.if_empty("No record matches. Press esc to see them all.")
        return self._feed.if_empty(
            "Nothing is logged yet. Records of Python's logging show here, from the level that the game lets "
            "through: logging.basicConfig(level=logging.INFO) shows more."
        )

    def heading(self) -> Content:
        dropped = self._feed.result["dropped"]
        notes = [self._level and f"{self._level} and up", self._search and f'with "{self._search}"']
        notes.append(f"{dropped:,} older dropped" if dropped else "")
        return line(("  frame level   message  ", "bold"), (", ".join(filter(None, notes)), NOTABLE))

    def draw(self, row: Record) -> Content:
        style = _STYLES.get(row["level"], "")
        level = fit(line((row["level"].lower(), style or MUTED)), 8)
        has_room = self.width >= _ROOM_FOR_LOGGERS
        logger = fit(line((row["logger"], MUTED)), self._logger_width) + " " if has_room else ""
        more = (" (traceback)" if row["traceback"] else "", MUTED)
        return line((f"{row['frame']:>7,} ", MUTED), level, logger, (row["message"], style), more)

    def search(self) -> None:
        question = Question("search", lambda text: self._narrow(self._level, text), text=self._search)
        ask(self, question)

    def _narrow(self, level: str | None, search: str) -> None:
        self._level, self._search = level, search
        self.follow()
        self._feed.sync()
        self._take()

    def _is_narrowed(self) -> bool:
        return bool(self._level or self._search)

    @key("6", "", "Show the log", anywhere=True)
    def open(self) -> None:
        activate(self)

    @key("enter", "details", "Show a record in full, with its traceback", when=lambda self: self.current)
    def explain(self) -> None:
        record = self.current
        assert record
        text = lines("\n\n".join(filter(None, (record["message"], record["traceback"]))))
        self.app.push_screen(TextReader(f"{record['level']} from {record['logger']}, frame {record['frame']:,}", text))

    @key("l", "level", "Choose the lowest level to show")
    def choose_level(self) -> None:
        options = [Option(level, style=_STYLES.get(level.upper(), "")) for level in _LEVELS]
        ask(self, Question("level", lambda level: self._narrow(level, self._search), lambda: options, True))

    @key("escape", "clear", when=_is_narrowed)
    def clear(self) -> None:
        self._narrow(None, "")
