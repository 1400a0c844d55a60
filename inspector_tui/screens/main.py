"""The main screen: where each pane goes, and the keys that move between them."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget

from inspector_tui.game.game import Game
from inspector_tui.kit.field import Popup
from inspector_tui.kit.footer import Footer
from inspector_tui.kit.keys import activate, described, key, run_from_palette
from inspector_tui.kit.layout import Panes
from inspector_tui.kit.prompt import Option, Prompt, Question, ask
from inspector_tui.kit.reader import TextReader
from inspector_tui.kit.rows import RowList
from inspector_tui.screens.help import help_text
from inspector_tui.widgets.banner import Banner
from inspector_tui.widgets.breakpoints import BreakpointsPane
from inspector_tui.widgets.console import Console
from inspector_tui.widgets.drawer import Drawer
from inspector_tui.widgets.fixing import VerdictPane
from inspector_tui.widgets.header import Header
from inspector_tui.widgets.history import HistoryPane
from inspector_tui.widgets.scrubber import Scrubber
from inspector_tui.widgets.stack import StackPane
from inspector_tui.widgets.stateless import Components, ProcessorsPane
from inspector_tui.widgets.workspace import Workspace

_PANES = "RowList, MapView, ScreenView, Scrubber"


class MainScreen(Screen[None]):
    HELP_TITLE = "Getting around"
    AUTO_FOCUS = "EntityList"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-medium"), (160, "-wide")]  # noqa: RUF012 (Textual's own declaration)
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012

    class Listening(Message):
        """Every pane is mounted, and will hear what the game says."""

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game

    def compose(self) -> ComposeResult:
        game = self._game
        drawer = Drawer(game)
        yield Header(game)
        yield Scrubber(game)
        yield Banner(game)
        yield VerdictPane(game, drawer)
        with Horizontal(id="body"):
            with Panes(id="side"):
                yield StackPane(game)
                yield Components(game)
                yield BreakpointsPane(game)
                yield HistoryPane(game)
                yield ProcessorsPane(game)
            yield Workspace(game)
        yield drawer
        yield Console(game)
        yield Footer()
        yield Prompt()
        yield Popup()

    def on_mount(self) -> None:
        link = self._game.link
        # Whatever was hidden or shown, a layout follows. So this is all that hidden panes need to watch nothing.
        self.screen_layout_refresh_signal.subscribe(self, lambda _: link.sync_feeds(), immediate=True)
        link.subscribe(self, self._mark)
        self._game.playhead.subscribe(self, self._mark)
        link.info.subscribe(self, self._mark)
        link.info.subscribe(self, self.refresh_bindings)
        self.post_message(self.Listening())

    def watch_focused(self, focused: Widget | None) -> None:
        if isinstance(focused, RowList):
            focused.arrive()

    def _mark(self) -> None:
        link = self._game.link
        self.set_class(link.outage is not None or self._game.playhead.is_slow, "-stale")
        if link.info.result is None:
            return
        for name, is_so in {
            "-read-only": link.status("read_only"),
            "-replay": link.replay,
            "-stateless": link.is_stateless,
            "-plain": link.is_plain,
        }.items():
            self.set_class(bool(is_so), name)

    @key("?", "help", "Show the help", anywhere=True)
    def show_help(self) -> None:
        self.app.push_screen(TextReader("Help", help_text(self)))

    @key("ctrl+p", "palette", "Search all actions", anywhere=True)
    def show_palette(self) -> None:
        def options() -> list[Option]:
            return [Option(each.key.help, f"{each.section}: {each.key.shown}", value=each) for each in described(self)]

        ask(self, Question("do", run_from_palette, options, only_options=True, placeholder="search for an action"))

    @key("ctrl+t", "", "Change the theme", anywhere=True)
    def choose_theme(self) -> None:
        options = [Option(name, "dark" if each.dark else "light") for name, each in self.app.available_themes.items()]
        ask(self, Question("theme", partial(setattr, self.app, "theme"), lambda: options, only_options=True))

    @key("tab", "pane", "Go to the next pane", anywhere=True)
    def next_pane(self) -> None:
        self.focus_next(_PANES)

    @key("shift+tab", anywhere=True)
    def previous_pane(self) -> None:
        self.focus_previous(_PANES)

    @key("escape", anywhere=True)
    def back(self) -> None:
        self.query_one(Console).close()
        if (verdict := self.query_one(VerdictPane)).news:
            verdict.close()
            return
        self.query_one(Drawer).close()
        activate(self.query_one(Workspace).tabs.current)

    @key("G", "games", "Attach to another game", anywhere=True)
    def choose_game(self) -> None:
        self.app.push_screen("lobby")
