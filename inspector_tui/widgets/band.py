"""Two lines under the header, for news that must not be missed."""

from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.widget import Widget

from inspector_tui.kit.footer import run_clicked
from inspector_tui.kit.keys import shown
from inspector_tui.kit.text import clickable, line, spread


class News(NamedTuple):
    mood: str
    """The class that colours it: -bad, -notable or -good."""
    title: str
    first: str
    second: str
    hints: dict[str, str]
    """Keys, each with its word."""


class Band(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.news: News | None = None

    def tell(self, news: News | None) -> None:
        if news != self.news:
            self.news = news
            self.set_classes(news.mood if news else "")
            self.refresh()
            self.screen.refresh_bindings()

    def on_click(self, event: events.Click) -> None:
        run_clicked(self, event)

    def render(self) -> Content:
        if (news := self.news) is None:
            return Content()
        keys = [clickable(line((f" {shown(name)} ", "reverse"), f" {word}"), name) for name, word in news.hints.items()]
        top = line((news.title, "bold"), "  ", news.first).truncate(self.size.width, ellipsis=True)
        return top + "\n" + spread(line(news.second), Content("  ").join(keys), self.size.width)
