"""The band under the header that says why the game is stopped, or why the data is stale."""

from typing import Any

from textual import events
from textual.content import Content
from textual.widgets import Static

from debugserver.protocol.display import show_value
from debugserver.protocol.ids import format_id
from inspector_tui.game.game import Game
from inspector_tui.game.health import Outage
from inspector_tui.kit.footer import run_clicked
from inspector_tui.kit.keys import key
from inspector_tui.kit.reader import Reader
from inspector_tui.kit.text import BAD, clickable, line, lines, spread
from inspector_tui.widgets.breakpoints import describe
from inspector_tui.widgets.entities import show_entities


class Banner(Static):
    HELP_TITLE = "When the game is stopped or stuck"
    ALLOW_SELECT = False

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game, self._link = game, game.link
        self._drawn = Content()

    @property
    def stop(self) -> dict[str, Any]:
        return self._link.status("stopped") or {}

    def on_mount(self) -> None:
        for source in (self._link, self._link.info, self._game.breakpoints):
            source.subscribe(self, self._redraw)

    def on_resize(self) -> None:
        self._redraw()

    def on_click(self, event: events.Click) -> None:
        run_clicked(self, event)

    def _redraw(self) -> None:
        outage = self._link.outage
        text = self._stale(outage) if outage else self._stopped() if self.stop else Content()
        if text != self._drawn:
            self._drawn = text
            self.update(text)
            self.display = bool(text)
            self.set_class(outage is not None, "-stale")

    def _stale(self, outage: Outage) -> Content:
        waiting = f"Waiting for {self._link.finder.name or 'it'} to start again." if outage.is_gone else ""
        hints = {"w": "output" if outage.is_gone else "stack"} if outage.details else {}
        hints |= {"G": "other games"} if outage.is_gone else {}
        return self._band("STALE", outage.reason, outage.place or waiting, hints)

    def _stopped(self) -> Content:
        hints = {"w": "why"} | ({} if self.stop["entity"] is None else {"e": "entity"}) | {"space": "run"}
        return self._band(f"STOPPED in frame {self.stop['frame']:,}", self._what(), self._who(), hints)

    def _band(self, title: str, first: str, second: str, hints: dict[str, str]) -> Content:
        width = self.size.width or self.screen.size.width - 2
        keys = [clickable(line((f" {name} ", "reverse"), f" {word}"), name) for name, word in hints.items()]
        top = line((title, "bold"), "  ", first).truncate(width, ellipsis=True)
        return top + "\n" + spread(line(second), Content("  ").join(keys), width)

    def _what(self) -> str:
        known = (self._game.breakpoints.result or {}).get("breakpoints", [])
        fired = next((each for each in known if each["id"] == self.stop["breakpoint"]), None)
        return str(self.stop["error"] or describe(fired or {"on": self.stop["on"]}))

    def _who(self) -> str:
        entity = "" if self.stop["entity"] is None else f"entity {format_id(self.stop['entity'])}, "
        return f"{entity}by {self.stop['cause']}"

    def _has_details(self) -> bool:
        return bool(self._link.outage.details if self._link.outage else self.stop)

    @key("w", "", "Show why: the cause, traceback and locals", anywhere=True, when=_has_details)
    def explain(self) -> None:
        if outage := self._link.outage:
            self.app.push_screen(Reader(outage.reason, lines(outage.details.rstrip())))
            return
        parts = [lines(self._what(), f"bold {BAD}"), line(self._who())]
        if variables := self.stop["locals"]:
            parts += [Content(), line(("Locals", "bold"))]
            parts += [line(f"  {name} = {show_value(value)}") for name, value in variables.items()]
        if traceback := self.stop["traceback"]:
            parts += [Content(), lines(traceback.rstrip())]
        title = f"Breakpoint {self.stop['breakpoint']}, in frame {self.stop['frame']:,}"
        self.app.push_screen(Reader(title, Content("\n").join(parts)))

    @key("e", "", "Select the entity that stopped the game", anywhere=True, when=lambda self: self.stop.get("entity"))
    def select_entity(self) -> None:
        self._game.selection.choose(self.stop["entity"])
        show_entities(self)
