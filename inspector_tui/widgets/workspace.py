"""The right-hand side: the tabs, and the panes that go with each."""

from functools import partial

from textual.app import ComposeResult
from textual.widget import Widget

from inspector_tui.game.feed import Feed
from inspector_tui.game.game import Game
from inspector_tui.game.trace import TraceModel
from inspector_tui.kit.keys import Revealer, activate, key
from inspector_tui.kit.layout import Panes
from inspector_tui.widgets.detail import Detail
from inspector_tui.widgets.diff import DiffPane
from inspector_tui.widgets.edits import EditsPane
from inspector_tui.widgets.entities import EntityList, show_entities
from inspector_tui.widgets.filter import FilterBar
from inspector_tui.widgets.frames import FramesPane, FramesTab
from inspector_tui.widgets.logs import LogsPane
from inspector_tui.widgets.map import MapCanvas, MapView
from inspector_tui.widgets.picture import Picture, ScreenView
from inspector_tui.widgets.plots import DockedCharts, PlotsPane
from inspector_tui.widgets.resources import ResourcesPane
from inspector_tui.widgets.systems import SystemsPane
from inspector_tui.widgets.tabs import Tabs
from inspector_tui.widgets.timeline import TimelinePane

# Of more, a small map is a smear, and would cost the game more than all the other panes together.
_MOST_ON_MINIMAP = 20_000


class Workspace(Panes, Revealer):
    HELP_TITLE = "Tabs"

    def __init__(self, game: Game) -> None:
        super().__init__()
        entities, plot, timeline = EntityList(game), MapView(game), TimelinePane(game)
        self._logs, self._resources, self._detail = LogsPane(game.link), ResourcesPane(game), Detail(game)
        self._filter = FilterBar(game, entities, plot)
        systems, screen, plots, edits = (
            SystemsPane(game.link),
            ScreenView(game),
            PlotsPane(game),
            EditsPane(game.link),
        )
        tabs: dict[str, Widget] = {
            "Entities": entities,
            "Map": plot,
            "Systems": systems,
            "Timeline": timeline,
            "Resources": self._resources,
            "Logs": self._logs,
            "Screen": screen,
            "Plots": plots,
            "Edits": edits,
        }
        frames = FramesTab(game)
        in_plain = {
            "Systems": ("Frames", frames),
            "Timeline": ("Timeline", None),
            "Resources": ("Variables", self._resources),
        }
        self._usual_tabs = tabs
        self._plain_tabs: dict[str, Widget | None] = dict(in_plain.get(name, (name, tab)) for name, tab in tabs.items())
        self._is_plain = False
        self.tabs = Tabs(self._filter, [*tabs.values(), frames])
        self.tabs.offer(tabs)
        self._link, self._plot_set, self._dock = game.link, game.plots, DockedCharts(game)
        self._picture, minimap = Picture(game, hz=4), MapCanvas(game, hz=2)
        self._picture.border_title, minimap.border_title = "Screen", "Map"
        self._has_window = False
        self._picture.weight = minimap.weight = 3
        # The panes that show with only some tabs. The stylesheet hides more, where there is no room.
        self._companions: dict[Widget, list[Widget]] = {
            self._filter: [entities, plot],
            self._detail: [entities, plot, screen],
            FramesPane(game): [systems],
            DiffPane(game, timeline): [timeline],
            self._resources.changes: [self._resources],
            self._picture.add_class("-preview"): [entities, plot, timeline, self._resources, plots, edits],
            minimap.add_class("-preview"): [entities, screen],
            self._dock: [entities, plot, self._resources, screen],
        }

    def compose(self) -> ComposeResult:
        yield self.tabs
        yield from (pane for pane in self._companions if pane is not self._filter)

    def on_mount(self) -> None:
        self._switch(self.tabs.current)
        for picture in self.query(Picture):
            picture.feed.subscribe(self, partial(self._notice_window, picture.feed))
        self._link.attached.subscribe(self, self._forget_window)
        self._link.info.subscribe(self, self._notice_size)
        self._link.info.subscribe(self, self._notice_engine)
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._watch_plots(), immediate=True)

    def _notice_window(self, feed: Feed) -> None:
        """The map stands in for the picture of a game that has never shown one."""
        self._has_window |= feed.result is not None
        if feed.result or (feed.error and feed.error.kind in ("no_window", "unknown_command")):
            self.set_class(not self._has_window, "-no-window")

    def _notice_size(self) -> None:
        self.set_class(self._link.status("entities", 0) > _MOST_ON_MINIMAP, "-crowded")

    def _notice_engine(self) -> None:
        if self._link.info.result and self._link.is_plain != self._is_plain:
            self._is_plain = self._link.is_plain
            self.tabs.offer(self._plain_tabs if self._is_plain else self._usual_tabs)
            if self.tabs.current not in self.tabs:
                activate(self._usual_tabs["Entities"])

    def _forget_window(self) -> None:
        if not self._link.is_same_run:
            self._has_window = False
            self.remove_class("-no-window")

    def _watch_plots(self) -> None:
        self._plot_set.is_in_view = self.screen.has_class("-tall") or isinstance(self.tabs.current, PlotsPane)
        self._plot_set.feed.sync()

    def columns(self, panes: list[Widget], width: int) -> list[tuple[int, list[Widget]]]:
        main: list[Widget] = [pane for pane in panes if pane in (self.tabs, self._dock)]
        aside = [pane for pane in panes if pane not in main]
        if not aside or not self.screen.has_class("-wide"):
            return [(width, panes)]
        return [(width * 6 // 11, main), (width - width * 6 // 11, aside)]

    def reveal(self, widget: Widget) -> None:
        for pane in widget.ancestors_with_self:
            tabs = [pane] if pane in self.tabs else self._companions.get(pane, [])  # type: ignore[call-overload]
            if tabs and tabs[0] in self.tabs and (self.tabs.current not in tabs or not pane.display):
                self._switch(tabs[0])  # type: ignore[arg-type]

    def _switch(self, tab: Widget) -> None:
        self.tabs.switch(tab)
        self.tabs.weight = 5 if isinstance(tab, MapView | ScreenView) else 3
        self.set_class(isinstance(tab, MapView), "-on-map")
        self.set_class(isinstance(tab, ScreenView), "-on-screen")
        for pane, tabs in self._companions.items():
            pane.set_class(tab not in tabs, "-hidden")

    @property
    def _trace(self) -> TraceModel:
        return self._resources.trace if self._resources.display else self._detail.trace

    def _trace_label(self) -> str:
        if not (self._resources.display or self._detail.display):
            return ""
        return "trace" if self._trace.name is None else "untrace"

    @key(
        "t",
        _trace_label,
        "Trace the selected entity or resource, or stop",
        anywhere=True,
        when=lambda self: self._trace.has_subject,
    )
    def toggle_trace(self) -> None:
        if not self._trace_label():
            show_entities(self)
        self._trace.toggle()

    @key("/", "filter", "Filter the entities, or search the log", anywhere=True)
    def start_filter(self) -> None:
        if self._logs.display:
            self._logs.search()
        else:
            self._filter.edit()

    @key("]", "next tab", "Show the next tab", anywhere=True)
    def next_tab(self) -> None:
        self.tabs.turn(1)

    @key("[", "", "Show the previous tab", anywhere=True)
    def previous_tab(self) -> None:
        self.tabs.turn(-1)
