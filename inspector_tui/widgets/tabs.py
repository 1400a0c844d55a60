"""The box that shows one tab at a time, and names them all in its border."""

from collections.abc import Mapping

from textual import events
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget

from inspector_tui.kit.keys import activate
from inspector_tui.kit.text import KEY, MUTED, clickable, line

_BORDER_CELLS = 6


class Tabs(Vertical):
    weight = 3

    def __init__(self, above: Widget, panes: list[Widget]) -> None:
        super().__init__(above, *panes)
        self._panes = panes
        self._tabs: dict[str, Widget] = {}
        self._numbers: dict[str, int] = {}
        self._drawn: tuple[Widget, int] | None = None
        self.current = panes[0]

    def offer(self, tabs: Mapping[str, Widget | None]) -> None:
        """Name the panes that this game has. A tab with none keeps its number, so that the others keep theirs."""
        self._tabs = {name: pane for name, pane in tabs.items() if pane is not None}
        self._numbers, self._drawn = {name: number for number, name in enumerate(tabs, 1)}, None
        self._draw_titles()

    @property
    def wanted(self) -> int | None:
        return getattr(self.current, "wanted", None)

    def __contains__(self, widget: object) -> bool:
        return widget in self._tabs.values()

    def on_mount(self) -> None:
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._draw_titles())

    def on_click(self, event: events.Click) -> None:
        is_on_border = event.screen_y in (self.region.y, self.region.bottom - 1)
        if is_on_border and (tab := self._tabs.get(event.style.meta.get("target", ""))):
            activate(tab)

    def switch(self, tab: Widget) -> None:
        self.current = tab
        for each in self._panes:
            each.display = each is tab
        self._draw_titles()

    def turn(self, step: int) -> None:
        tabs = list(self._tabs.values())
        activate(tabs[(tabs.index(self.current) + step) % len(tabs)])

    def _draw_titles(self) -> None:
        """Those that the top border has no room for go in the bottom one."""
        room = self.outer_size.width - _BORDER_CELLS
        if (self.current, room) == self._drawn:
            return
        self._drawn = self.current, room
        for gap, is_numbered in (("  ", True), (" ", True), (" ", False)):
            titles = [self._title(self._numbers[name] * is_numbered, name) for name in self._tabs]
            join = line(gap).join
            split = max(index for index in range(len(titles) + 1) if join(titles[:index]).cell_length <= max(0, room))
            if join(titles[split:]).cell_length <= room:
                break
        self.border_title, self.border_subtitle = join(titles[:split]), join(titles[split:])

    def _title(self, number: int, name: str) -> Content:
        style = "bold underline $foreground" if self._tabs[name] is self.current else f"not bold {MUTED} $foreground"
        return clickable(line((f"{number} " if number else "", KEY), (name, style)), name)
