"""The right-hand side: the tabs, and the detail pane that goes with the first two."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widget import Widget

from inspector_tui.game.game import Game
from inspector_tui.kit.keys import Revealer, activate, key
from inspector_tui.kit.text import KEY, MUTED, clickable, line
from inspector_tui.widgets.detail import Detail
from inspector_tui.widgets.diff import Diff
from inspector_tui.widgets.entities import EntityList
from inspector_tui.widgets.filter import FilterBar
from inspector_tui.widgets.logs import Logs
from inspector_tui.widgets.map import MapView
from inspector_tui.widgets.resources import Resources
from inspector_tui.widgets.systems import Systems
from inspector_tui.widgets.timeline import Timeline

_BORDER_CELLS = 6


class Workspace(Container, Revealer):
    HELP_TITLE = "Tabs"

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._entities, self._map, self._logs = EntityList(game), MapView(game), Logs(game.link)
        timeline = Timeline(game)
        self._tabs: dict[str, Widget] = {
            "Entities": self._entities,
            "Map": self._map,
            "Systems": Systems(game.link),
            "Timeline": timeline,
            "Resources": Resources(game.link),
            "Logs": self._logs,
        }
        self._filter = FilterBar(game, self._entities, self._map)
        self._box = Vertical(self._filter, *self._tabs.values(), id="tabs")
        self._detail, self._diff = Detail(game), Diff(game, timeline)
        # The panes that show with only some tabs.
        self._companions: dict[Widget, list[Widget]] = {
            self._filter: [self._entities, self._map],
            self._detail: [self._entities, self._map],
            self._diff: [timeline],
        }
        self.tab: Widget = self._entities

    def compose(self) -> ComposeResult:
        yield from (self._box, self._detail, self._diff)

    def on_mount(self) -> None:
        self._switch(self.tab)
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._draw_titles())

    def on_click(self, event: events.Click) -> None:
        if event.screen_y == self._box.region.y and (tab := self._tabs.get(event.style.meta.get("target", ""))):
            activate(tab)

    def reveal(self, widget: Widget) -> None:
        for pane in widget.ancestors_with_self:
            tabs = [tab for tab in self._tabs.values() if tab is pane] or self._companions.get(pane, [])  # type: ignore[call-overload]
            if tabs and self.tab not in tabs:
                self._switch(tabs[0])

    def _switch(self, tab: Widget) -> None:
        self.tab = tab
        self.set_class(tab is self._map, "-on-map")
        for each in self._tabs.values():
            each.display = each is tab
        for pane, tabs in self._companions.items():
            pane.display = tab in tabs
        self._draw_titles()

    def _draw_titles(self) -> None:
        for gap, numbered in ((" ─ ", True), ("  ", True), ("  ", False), (" ", False)):
            title = line((gap, MUTED)).join(self._title(name, numbered) for name in self._tabs)
            if title.cell_length + _BORDER_CELLS <= self._box.outer_size.width:
                break
        if title.markup != self._box.border_title:
            self._box.border_title = title

    def _title(self, name: str, numbered: bool) -> Content:
        number = (f"{list(self._tabs).index(name) + 1} " if numbered else "", KEY)
        style = "bold underline $foreground" if self._tabs[name] is self.tab else f"not bold {MUTED} $foreground"
        return clickable(line(number, (name, style)), name)

    @key("/", "filter", "Filter the entities, or search the log", anywhere=True)
    def start_filter(self) -> None:
        if self.tab is self._logs:
            self._logs.search()
        else:
            self._filter.edit()

    @key("]", "next tab", "Show the next tab", anywhere=True)
    def next_tab(self) -> None:
        self._turn(1)

    @key("[", "", "Show the previous tab", anywhere=True)
    def previous_tab(self) -> None:
        self._turn(-1)

    def _turn(self, step: int) -> None:
        tabs = list(self._tabs.values())
        activate(tabs[(tabs.index(self.tab) + step) % len(tabs)])
