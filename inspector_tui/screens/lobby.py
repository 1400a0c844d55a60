"""The screen before a game: it waits for one, or offers a choice."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from debugserver.client import ChildGame, running_games
from inspector_tui.game.link import GameLink
from inspector_tui.kit.footer import Footer
from inspector_tui.kit.keys import key
from inspector_tui.kit.rows import Line, LineList
from inspector_tui.kit.text import BAD, GOOD, MUTED, line, lines

_SECONDS_BETWEEN_LISTINGS = 0.5
_TWO_LINES = "    from debugserver import DebugServer\n    DebugServer(world).start()"


class Lobby(Screen[None]):
    def __init__(self, link: GameLink) -> None:
        super().__init__()
        self._link = link
        self._advice = Static()
        self._games = _Games(link)

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = "tecs inspector"
            yield self._advice
            yield self._games
        yield Footer()

    def on_mount(self) -> None:
        self._link.subscribe(self, self._update)
        self._link.attached.subscribe(self, self.leave)
        self.set_interval(_SECONDS_BETWEEN_LISTINGS, self._update)

    def on_screen_resume(self) -> None:
        self._update()

    def _update(self) -> None:
        if self.is_current:
            self._games.rebuild()
            self._games.display = self._games.count > 0
            self._advice.update(self._advise())
            if self._games.count and self._games.current is None:
                self.set_focus(self._games)
                self._games.go_to(0)
                self.refresh_bindings()

    def _advise(self) -> Content:
        finder = self._link.finder
        if isinstance(finder.target, ChildGame) and not self._link.has_attached:
            return lines(finder.problem, BAD) if finder.problem else line("Starting the game…")
        problem = lines(f"{finder.problem}\n\n", BAD) if finder.problem else Content()
        if self._games.count:
            return problem + line(("Choose a game.", "bold"))
        return Content.assemble(
            problem,
            ("Waiting for a game…", "bold"),
            "\n\nStart it with ",
            ("tecs-play game.py", GOOD),
            ", or have it run these two lines:\n\n",
            (_TWO_LINES, GOOD),
            ("\n\nTo look around first, quit and run: tecs-inspect --demo", MUTED),
        )

    @key("escape", "back", when=lambda self: self._link.has_attached)
    def leave(self) -> None:
        if self.is_active:
            self.app.pop_screen()


class _Games(LineList):
    def __init__(self, link: GameLink) -> None:
        super().__init__()
        self._link = link

    def build(self) -> list[Line]:
        is_starting = isinstance(self._link.finder.target, ChildGame) and not self._link.has_attached
        games = [] if is_starting else running_games()
        return [Line(line(" ", game.name, (f"  pid {game.pid}", MUTED)), game.url) for game in games]

    def clicked(self, row: Line, times: int) -> None:
        self.attach()

    @key("enter", "attach", when=lambda self: self.current)
    def attach(self) -> None:
        self._link.choose(str(self.cursor))
