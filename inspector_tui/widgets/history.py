"""The transitions so far, each with who asked for it."""

from typing import Any

from textual.content import Content

from inspector_tui.game.game import Game
from inspector_tui.game.places import Located, Place, place_in
from inspector_tui.kit.keys import key
from inspector_tui.kit.reader import TextReader
from inspector_tui.kit.rows import Line, Tail
from inspector_tui.kit.text import MUTED, line, spread


def transition(game: Game, event: dict[str, Any]) -> Content:
    return line(f"{event['kind']} ", game.styled(event["state"]))


class HistoryPane(Tail[Line], Located):
    HELP_TITLE = "History"
    BORDER_TITLE = "History"

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game
        self._feed = game.history

    def on_mount(self) -> None:
        self._game.link.attached.subscribe(self, self.follow)
        self._game.states.subscribe(self, self.redraw)
        self._game.link.info.subscribe(self, self.redraw)
        self._feed.subscribe(self, self._rebuild)

    def resized(self) -> None:
        self._rebuild()

    def identify(self, row: Line) -> int | None:
        return row.subject["seq"] if row.subject else None

    def draw(self, row: Line) -> Content:
        if row.subject is None:
            return row.text
        return spread(transition(self._game, row.subject), line((f"{row.subject['frame']:,}", MUTED)), self.width)

    def placeholder(self) -> Content:
        advice = "" if self._game.link.status("read_only") or self._game.link.replay else " Press p to push a state."
        return self._feed.if_empty(f"No transition seen yet.{advice}")

    def _rebuild(self) -> None:
        events = self._feed.result["events"] if self._feed.result else []
        rows = [Line(line((f"{events[0]['seq'] - 1:,} earlier", MUTED)))] if events and events[0]["seq"] > 1 else []
        for event in events:
            rows += [Line(Content(), subject=event), Line(line((f"  {self._short(event['cause'])}", MUTED)))]
        self.show(rows)

    def source(self) -> Place | None:
        """That of the newest transition, until another is picked."""
        row = self.current or next((each for each in reversed(self.rows) if each.subject), None)
        return place_in(row.subject["cause"]) if row else None

    def _short(self, cause: str) -> str:
        """In a narrow pane the filler words give way, so that the file and line stay."""
        return cause if len(cause) + 2 <= self.width else cause.removeprefix("system ").replace(" at ", " ")

    @key("enter", "details", "Show a transition's cause and the stack after it", when=lambda self: self.current)
    def explain(self) -> None:
        assert self.current
        event = self.current.subject
        stack = Content(", ").join(line(self._game.styled(name)) for name in event["stack"]) or line("empty")
        text = [
            transition(self._game, event),
            line(("by ", MUTED), event["cause"]),
            line(("stack afterwards, bottom first: ", MUTED), stack),
        ]
        self.app.push_screen(TextReader(f"Frame {event['frame']:,}", Content("\n").join(text)))
