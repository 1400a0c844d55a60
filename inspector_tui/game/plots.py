"""The plotted numbers. A live game samples them from now on, and a replay gives the whole run at once."""

from dataclasses import dataclass, field
from typing import Any

from textual.app import App
from textual.worker import Worker

from debugserver.client import CommandError, NoGameError
from inspector_tui.game.feed import Params
from inspector_tui.game.link import GameLink
from inspector_tui.game.targets import Subject
from inspector_tui.kit.observable import Observable

_LIVE_POINTS = 400
_MOST_POINTS = 100_000


@dataclass(eq=False)
class PlotData:
    subject: Params
    """An `entity` and a `path`, or a `count`."""
    frames: list[int] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)
    note: str = ""
    """Why it has no values."""
    id: int | None = None
    fetch: Worker[None] | None = None

    @property
    def target(self) -> Subject | None:
        return Subject(self.subject.get("entity"), self.subject["path"]) if "path" in self.subject else None

    @property
    def label(self) -> str:
        return str(self.target or f"count of {self.subject['count']}")


class PlotSet(Observable):
    def __init__(self, link: GameLink, app: App[Any]) -> None:
        super().__init__()
        self.plots: list[PlotData] = []
        self.is_in_view = False
        """Some pane would show them, if there were any."""
        self._link, self._app = link, app
        self._is_whole = False
        self.feed = link.feed(app, "plots", self._params, hz=4)
        self.feed.subscribe(app, self._take_samples)
        link.info.subscribe(app, self._notice_replay)
        link.attached.subscribe(app, self._start_over)

    def add(self, subject: Params) -> None:
        if any(plot.subject == subject for plot in self.plots):
            return
        if self._link.replay:
            self.plots.append(self._whole(subject))
            self.notify()
        else:
            self._link.send("plot.add", **subject)

    def remove(self, plot: PlotData) -> None:
        if plot.fetch:
            plot.fetch.cancel()
            self.plots.remove(plot)
            self.notify()
        else:
            self._link.send("plot.remove", id=plot.id)

    def _params(self) -> Params | None:
        return {"width": _LIVE_POINTS} if self.is_in_view and self._link.info.result and not self._link.replay else None

    def _take_samples(self) -> None:
        if self.feed.result:
            self.plots = [
                PlotData(_subject_of(each), each["frames"], each["values"], "No number yet.", each["id"])
                for each in self.feed.result["plots"]
            ]
            self.notify()

    def _start_over(self) -> None:
        self._is_whole = False
        self.plots = [PlotData(plot.subject, note="…") for plot in self.plots] if self._link.is_same_run else []
        self.notify()

    def _notice_replay(self) -> None:
        self.feed.sync()
        if self._link.replay and not self._is_whole:
            self._is_whole = True
            self.plots = [self._whole(plot.subject) for plot in self.plots]
            self.notify()

    def _whole(self, subject: Params) -> PlotData:
        async def fetch() -> None:
            try:
                result = await self._link.ask("series", **subject, to_frame=last, width=_MOST_POINTS)
                plot.frames, plot.values, plot.note = result["frames"], result["values"], "It was never a number."
            except (CommandError, NoGameError) as error:
                plot.note = str(error)
            self.notify()

        last = self._link.status("replay")["frames"]
        plot = PlotData(subject, note="Reading the whole run…")
        plot.fetch = self._app.run_worker(fetch)
        return plot


def _subject_of(row: dict[str, Any]) -> Params:
    return {name: row[name] for name in ("entity", "path", "count") if row.get(name)}
