"""The app: it connects the screens to the link, and the keyboard to the keys."""

import os

from textual import events
from textual.app import App

from debugserver.client import ChildGame
from inspector_tui.game.game import Game
from inspector_tui.kit import keys
from inspector_tui.kit.field import TextField
from inspector_tui.kit.graphics import Graphics
from inspector_tui.kit.text import state_colours
from inspector_tui.screens.lobby import Lobby
from inspector_tui.screens.main import MainScreen


class Inspector(App[str]):
    """`target` is a game's URL, name or pid, or a child process. The app's result is a note to print."""

    CSS_PATH = "inspector.tcss"
    TITLE = "tecs-inspect"
    ENABLE_COMMAND_PALETTE = False  # Textual's searches in the background, and so falls behind a burst of keys.

    def __init__(self, target: str | ChildGame | None = None, graphics: Graphics | None = None) -> None:
        # Textual's own answer to NO_COLOR is shades of grey, unless it keeps to the terminal's colours.
        colourless = "NO_COLOR" in os.environ
        super().__init__(ansi_color=colourless or None)
        if colourless:
            self.theme = "ansi-dark"
        self.game = Game(self, target, graphics)

    def get_default_screen(self) -> MainScreen:
        return MainScreen(self.game)

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return state_colours(self.current_theme)

    async def on_main_screen_listening(self) -> None:
        """Attach only once the screen can hear of it. A game that is there at once needs no lobby."""
        link = self.game.link
        self.install_screen(Lobby(link), "lobby")
        if isinstance(link.finder.target, ChildGame):
            await self.push_screen("lobby")
        link.subscribe(self, self._wait_in_lobby)
        link.start()

    def _wait_in_lobby(self) -> None:
        if not self.game.link.has_attached and not any(isinstance(each, Lobby) for each in self.screen_stack):
            self.push_screen("lobby")

    async def on_event(self, event: events.Event) -> None:
        # Each key takes full effect before the next is read. Were they queued for the focused widget, the
        # `o` of a quickly typed `:spawn foo` would pop the game's top state.
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.app_focus = True
            self.clear_notifications()
            if isinstance(self.focused, TextField) and event.is_printable:
                self.focused.take_typing(event.character or "")
                return
            if keys.press(self.screen, event):
                return
        await super().on_event(event)

    def on_unmount(self) -> None:
        self.game.past.close()

    async def action_quit(self) -> None:
        self.exit(await self.game.link.exit_note())

    async def action_help_quit(self) -> None:  # type: ignore[override]
        """Ctrl-C quits, as it does in any other terminal program."""
        await self.action_quit()
