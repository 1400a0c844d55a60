"""A box over the screen for long text: the help, a traceback, a whole value."""

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from inspector_tui.kit.footer import Footer
from inspector_tui.kit.keys import key
from inspector_tui.kit.text import line


class TextReader(ModalScreen[None]):
    def __init__(self, title: str, text: Content) -> None:
        super().__init__()
        self._box = VerticalScroll(Static(text))
        self._box.border_title = line(title)

    def compose(self) -> ComposeResult:
        yield self._box
        yield Footer()

    def on_click(self, event: events.Click) -> None:
        if not self._box.region.contains_point(event.screen_offset):
            self.close()

    @key("escape enter ?", "close")
    def close(self) -> None:
        if self.is_active:
            self.dismiss()

    @key("down j", "scroll")
    def line_down(self) -> None:
        self._box.scroll_down(animate=False)

    @key("up k")
    def line_up(self) -> None:
        self._box.scroll_up(animate=False)
