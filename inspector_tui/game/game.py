"""What several panes know about the game, in one place to hand to them."""

from typing import Any

from textual.app import App

from debugserver.client import ChildGame
from inspector_tui.game.link import GameLink
from inspector_tui.game.past import PastModel
from inspector_tui.game.playhead import Playhead
from inspector_tui.game.plots import PlotSet
from inspector_tui.game.selection import ListScope, Selection
from inspector_tui.game.vocabulary import Vocabulary
from inspector_tui.kit.graphics import Graphics
from inspector_tui.kit.text import STATE_STYLES

NO_STATE = "(no state)"

_MOST_EVENTS = 200


class Game:
    def __init__(self, app: App[Any], target: str | ChildGame | None, graphics: Graphics | None) -> None:
        self.graphics = graphics
        self.link = GameLink(app, target)
        self.states = self.link.feed(app, "states", hz=5)
        self.breakpoints = self.link.feed(app, "breakpoint.list", hz=2)
        self.history = self.link.feed(app, "history", lambda: {"limit": _MOST_EVENTS}, hz=5)
        self.past = PastModel(self.link, app)
        self.playhead = Playhead(self.link, app, self.past, self.states, self.history)
        self.plots = PlotSet(self.link, app)
        self.vocabulary = Vocabulary(self.link, app)
        self.reference_paths: set[str] = set()
        """The paths that have been seen to hold an entity."""
        self.scope = ListScope()
        self.selection = Selection(self.link, app)

    def state_names(self) -> list[str]:
        """Every created state, in the order of creation."""
        return [state["name"] for state in self.states.result["states"]] if self.states.result else []

    def style_of(self, state: str | None) -> str:
        """The colour that stands for a state everywhere."""
        names = self.state_names()
        return STATE_STYLES[names.index(state) % len(STATE_STYLES)] if state is not None and state in names else ""

    def top_style(self, stack: list[str]) -> str:
        return (self.style_of(stack[-1]) if stack else "") or "$text-primary"

    def styled(self, state: str) -> tuple[str, str]:
        return state, self.style_of(state)
