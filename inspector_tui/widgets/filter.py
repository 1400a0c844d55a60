"""The filter bar above the entity list and the map."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Label

from inspector_tui.game.completion import complete_filter
from inspector_tui.game.game import NO_STATE, Game
from inspector_tui.kit.field import Suggestion, TextField
from inspector_tui.kit.keys import activate
from inspector_tui.kit.text import KEY, MUTED, line
from inspector_tui.widgets.entities import EntityList, show_entities
from inspector_tui.widgets.map import MapView

_LONGEST_STATE = 16


class FilterBar(Horizontal):
    HELP_TITLE = "Filters"
    HELP = """\
A bare name means "has this component". Tab completes.
    Enemy and not Paused          0 < Position.x <= 50
    "orc" in Name.value           state == "game" or state is None"""

    def __init__(self, game: Game, entities: EntityList, plot: MapView) -> None:
        super().__init__()
        self._game, self._entities, self._plot = game, entities, plot
        self._field = FilterField(game)
        self._summary = Label()
        self._drawn = Content()

    def compose(self) -> ComposeResult:
        yield from (Label(line(("/", KEY))), self._field, self._summary)

    def on_mount(self) -> None:
        for source in (self._game.scope, self._game.states, self._game.link.info, self._entities.feed, self._plot.feed):
            source.subscribe(self, self._summarise)

    def edit(self) -> None:
        activate(self._field)
        self._field.set_text(self._game.scope.filter)
        self._field.select_all()
        self._field.suggest()

    def _summarise(self) -> None:
        scope, result = self._game.scope, (self._plot if self._plot.display else self._entities).feed.result
        text = Content()
        if scope.state is not None:
            name = line(NO_STATE if scope.state[0] is None else self._game.styled(scope.state[0]))
            text += line(("in ", MUTED), name.truncate(_LONGEST_STATE, ellipsis=True), "  ")
        if result and (scope.where or self._plot.display):
            text += line(f"{result['total']:,}", (f" of {self._game.link.status('entities', 0):,}", MUTED))
        if text != self._drawn:
            self._summary.update(text, layout=text.cell_length != self._drawn.cell_length)
            self._drawn = text


class FilterField(TextField):
    def __init__(self, game: Game) -> None:
        self._game = game
        super().__init__("filter, like Enemy and Health.hp < 5")

    def on_mount(self) -> None:
        self._game.vocabulary.subscribe(self, self.suggest)
        self._game.scope.subscribe(self, lambda: self.set_text(self._game.scope.filter))

    def on_focus(self) -> None:
        self._game.vocabulary.refresh()
        self.suggest()

    def on_blur(self) -> None:
        # Text that was never applied must not stand above the list as if it had been.
        if self.screen.focused not in (None, self):
            self.set_text(self._game.scope.filter)

    def take_typing(self, text: str) -> None:
        """Typing replaces the old filter, unless it starts with a space, as ` and Boss` does."""
        if text == " " and self.selected_text == self.value:
            self.cursor_position = len(self.value)
        super().take_typing(text)

    def find_suggestions(self) -> list[Suggestion]:
        return complete_filter(self._game, self.value, self.cursor_position)

    def submit(self) -> None:
        self._game.scope.change(self.value, self._game.scope.state)
        show_entities(self)

    def cancel(self) -> None:
        show_entities(self)
        self.set_text(self._game.scope.filter)
