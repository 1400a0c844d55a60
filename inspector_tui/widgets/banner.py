"""The band under the header that says why the game is stopped, or why the data is stale."""

from typing import Any

from textual.content import Content

from debugserver.protocol.display import show_value
from debugserver.protocol.ids import format_id
from inspector_tui.game.game import Game
from inspector_tui.game.health import Outage
from inspector_tui.kit.keys import key
from inspector_tui.kit.reader import TextReader
from inspector_tui.kit.text import BAD, line, lines, rough
from inspector_tui.widgets.band import Band, News
from inspector_tui.widgets.breakpoints import describe
from inspector_tui.widgets.changes import change_text
from inspector_tui.widgets.entities import show_entities


class Banner(Band):
    HELP_TITLE = "When the game is stopped or stuck"

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game, self._link = game, game.link

    @property
    def stop(self) -> dict[str, Any]:
        return self._link.stop

    def on_mount(self) -> None:
        for source in (self._link, self._link.info, self._game.breakpoints):
            source.subscribe(self, lambda: self.tell(self._news()))

    def _news(self) -> News | None:
        if outage := self._link.outage:
            return self._stale(outage)
        replay = self._link.replay
        if replay and (divergence := replay["divergence"]) and self._link.status("frame") >= replay["verified_to"]:
            advice = f"Only the frames up to {replay['verified_to']:,} can be shown."
            return News("-bad", "DIVERGED", divergence["message"], advice, {"w": "more"})
        if self.stop:
            return self._stopped(is_crash=replay is not None and replay["crash"] == self.stop)
        if paths := self._link.status("not_rewound"):
            advice = "A checkpoint cannot copy these, so they are as they were before the rewind."
            return News("-notable", "NOT REWOUND", ", ".join(paths), advice, {"w": "all"})
        return None

    def _stale(self, outage: Outage) -> News:
        finder = self._link.finder
        hints = {"w": "output" if outage.is_gone else "stack"} if outage.details else {}
        second = outage.place
        if outage.is_gone:
            second = f"Waiting for {finder.name or 'it'} to start again."
            hints |= ({"B": "replay it"} if self._game.past.can_open else {}) | {"G": "other games"}
        return News("-notable", "STALE", outage.reason, second, hints)

    def _stopped(self, is_crash: bool) -> News:
        hints = {"w": "traceback" if is_crash else "why"} | ({"e": "entity"} if self.stop["entity"] else {})
        hints |= {} if is_crash else {"space": "run"}
        title = f"{'CRASHED' if is_crash else 'STOPPED'} in frame {self.stop['frame']:,}"
        return News("-bad", title, self._what(), self._who(), hints)

    def _what(self) -> str:
        known = (self._game.breakpoints.result or {}).get("breakpoints", [])
        fired = next((each for each in known if each["id"] == self.stop["breakpoint"]), None)
        if self.stop["on"] == "change":
            return f"{self.stop['path']} {change_text(self._game, self.stop).plain}"
        if self.stop["on"] == "slow":
            return f"a frame took {rough(self.stop['ms'])} ms"
        return str(self.stop["error"] or describe(fired or {"on": self.stop["on"]}))

    def _who(self) -> str:
        entity = "" if not self.stop["entity"] else f"entity {format_id(self.stop['entity'])}, "
        return f"{entity}by {self.stop['cause']}"

    def _has_details(self) -> bool:
        return bool(self._link.outage.details if self._link.outage else self.news)

    @key("w", "", "Show why: the cause, traceback and locals", anywhere=True, when=_has_details)
    def explain(self) -> None:
        if outage := self._link.outage:
            self.app.push_screen(TextReader(outage.reason, lines(outage.details.rstrip())))
            return
        assert self.news
        if not self.stop or self.news.title == "DIVERGED":
            self.app.push_screen(
                TextReader(self.news.title.capitalize(), lines(f"{self.news.first}\n\n{self.news.second}"))
            )
            return
        parts = [lines(self._what(), f"bold {BAD}"), line(self._who())]
        if variables := self.stop["locals"]:
            parts += [Content(), line(("Locals", "bold"))]
            parts += [line(f"  {name} = {show_value(value)}") for name, value in variables.items()]
        if traceback := self.stop["traceback"]:
            parts += [Content(), lines(traceback.rstrip())]
        self.app.push_screen(TextReader(self.news.title.capitalize(), Content("\n").join(parts)))

    @key("e", "", "Select the entity that stopped the game", anywhere=True, when=lambda self: self.stop.get("entity"))
    def select_entity(self) -> None:
        self._game.selection.choose(self.stop["entity"])
        show_entities(self)
