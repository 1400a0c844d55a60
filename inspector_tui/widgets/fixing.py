"""The keys that try an edit to the game's source, and the band that says how it went."""

from typing import Any

from textual.worker import Worker

from debugserver.client import CommandError, NoGameError
from inspector_tui.game.game import Game
from inspector_tui.kit.keys import key
from inspector_tui.kit.reader import TextReader
from inspector_tui.kit.text import lines
from inspector_tui.widgets.band import Band, News
from inspector_tui.widgets.drawer import Drawer

_OUTCOMES = {"fixed": "-good", "still_fails": "-bad", "inconclusive": "-notable"}
_HINTS = {"V": "in full", "escape": "close"}


class VerdictPane(Band):
    HELP_TITLE = "Trying a fix"

    def __init__(self, game: Game, drawer: Drawer) -> None:
        super().__init__()
        self._game, self._link, self._drawer = game, game.link, drawer
        self._retrying: Worker[None] | None = None

    def on_mount(self) -> None:
        self._link.attached.subscribe(self, self.close)
        self._link.commanded.subscribe(self, lambda: None if self._retrying else self.close())

    def tell(self, news: News | None) -> None:
        super().tell(news)
        self.screen.set_class(news is not None, "-verdict")

    def close(self) -> None:
        if self._retrying:
            self._retrying.cancel()
        self._retrying = None
        self.tell(None)

    def _crashed(self) -> bool:
        return bool(self._link.replay and self._link.replay["crash"])

    @key(
        "R",
        lambda self: "retry" if self._crashed() and (self._drawer.display or self._link.stop) else "",
        "Retry the crash with today's code, from the selected write",
        anywhere=True,
    )
    def retry(self) -> None:
        async def run() -> None:
            try:
                self._tell_outcome(await self._link.ask("retry", frame=frame))
            except (CommandError, NoGameError) as error:
                self.tell(News("-notable", "NOT RETRIED", str(error), "", _HINTS))
            self._retrying = None

        self.close()
        write = self._drawer.writes.chosen
        frame = write["frame"] if write else None
        start = "the crash" if frame is None else f"frame {frame:,}"
        self.tell(News("-notable", "RETRYING", f"with today's code from {start}…", "", {"escape": "cancel"}))
        self._retrying = self.run_worker(run)

    def _tell_outcome(self, result: dict[str, Any]) -> None:
        crash, changed = result["crash"], f"Changed: {', '.join(result['changed']) or 'nothing'}."
        first, second = (crash["error"], result["reason"] or changed) if crash else (changed, result["reason"] or "")
        self.tell(
            News(_OUTCOMES[result["outcome"]], result["outcome"].replace("_", " ").upper(), first, second, _HINTS)
        )

    @key(
        "L",
        lambda self: "reload" if self._drawer.has_opened_editor or self._link.stop.get("error") else "",
        "Reload the game's edited code",
        anywhere=True,
        edits=True,
    )
    def reload(self) -> None:
        async def run() -> None:
            try:
                changed = (await self._link.call("reload"))["changed"]
            except (CommandError, NoGameError) as error:
                first, _, rest = str(error).partition("\n")
                self.tell(News("-bad", "NOT RELOADED", first, rest or "The old code runs on.", _HINTS))
            else:
                advice = "Press space to run on." if self._link.status("frozen") else ""
                self.tell(News("-good", "RELOADED", ", ".join(changed) or "Nothing has changed.", advice, _HINTS))

        self.run_worker(run)  # type: ignore[arg-type]

    @key("V", "", "Read the outcome in full", anywhere=True, when=lambda self: self.news)
    def explain(self) -> None:
        assert self.news
        self.app.push_screen(
            TextReader(self.news.title.capitalize(), lines(f"{self.news.first}\n\n{self.news.second}"))
        )
