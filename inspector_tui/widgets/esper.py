"""What an esper game, which has no states, shows in their place: its components, and its processors."""

from textual.content import Content

from inspector_tui.game.game import Game
from inspector_tui.kit.charts import gauge
from inspector_tui.kit.keys import key
from inspector_tui.kit.rows import Line, LineList
from inspector_tui.kit.text import MUTED, fit, line, spread
from inspector_tui.widgets.entities import show_entities

_BAR_CELLS = 5


class Components(LineList):
    BORDER_TITLE = "Components"
    weight = 3

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game
        self._feed = game.link.feed(self, "components", hz=2)

    def on_mount(self) -> None:
        for source in (self._feed, self._game.scope):
            source.subscribe(self, self.rebuild)

    def placeholder(self) -> Content:
        return self._feed.if_empty("No entity has a component yet.")

    def build(self) -> list[Line]:
        counts = {each["name"]: each["entities"] for each in (self._feed.result or {}).get("components", [])}
        rows = []
        for name in sorted(filter(counts.get, counts)):
            label = line(" ", (name, "bold underline" if name == self._game.scope.filter else ""))
            rows.append(
                Line(_measured(label, f"{counts[name]:,}", counts[name] / max(counts.values()), self.width), name)
            )
        return rows

    def clicked(self, row: Line, times: int) -> None:
        self.choose()

    @key("enter", "show entities", when=lambda self: self.current)
    def choose(self) -> None:
        scope = self._game.scope
        scope.change("" if scope.filter == self.cursor else str(self.cursor), None)
        show_entities(self)


class ProcessorsPane(LineList, can_focus=False):
    BORDER_TITLE = "Processors"
    BORDER_SUBTITLE = "ms"

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._feed = game.link.feed(self, "systems", hz=2)

    def on_mount(self) -> None:
        self._feed.subscribe(self, self.rebuild)

    def placeholder(self) -> Content:
        return self._feed.if_empty("The game has added no processor.")

    def build(self) -> list[Line]:
        systems = (self._feed.result or {}).get("systems", [])
        self.want(max(2, len(systems)), keep=True)
        slowest = max((each["mean_ms"] for each in systems), default=0) or 1
        labels = [line(" ", (each["name"], "" if each["enabled"] else f"{MUTED} strike")) for each in systems]
        return [
            Line(_measured(label, f"{each['mean_ms']:.2f}", each["mean_ms"] / slowest, self.width))
            for label, each in zip(labels, systems, strict=True)
        ]


def _measured(label: Content, figure: str, share: float, width: int) -> Content:
    return spread(label, line(figure, " ", fit(line((gauge(share, _BAR_CELLS), "$text-primary")), _BAR_CELLS)), width)
