"""What a game with no states shows in their place: esper's components and processors, or classes and groups."""

from textual.content import Content

from inspector_tui.game.game import Game
from inspector_tui.kit.charts import gauge
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.rows import Line, LineList
from inspector_tui.kit.text import MUTED, fit, line, spread
from inspector_tui.widgets.entities import show_entities

_BAR_CELLS = 5


class Components(LineList):
    weight = 3

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game
        self._feed = game.link.feed(self, "components", hz=2)

    def on_mount(self) -> None:
        for source in (self._feed, self._game.scope, self._game.link.info):
            source.subscribe(self, self.rebuild)

    def build(self) -> list[Line]:
        is_plain = self._game.link.is_plain
        self.set_titles(line("Classes" if is_plain else "Components"))
        used = [each for each in (self._feed.result or {}).get("components", []) if each["entities"]]
        most = max((each["entities"] for each in used), default=0)
        classes: list[Line] = []
        groups: list[Line] = []
        for each in sorted(used, key=lambda each: each["name"]):
            name, count = each["name"], each["entities"]
            label = line(" ", (name, "bold underline" if name == self._game.scope.filter else ""))
            rows = groups if is_plain and each["kind"] == "tag" else classes
            rows.append(Line(_measured(label, f"{count:,}", count / most, self.width), name))
        return [*classes, Line(Content()), Line(line(("Groups", "bold"))), *groups] if groups else classes

    def placeholder(self) -> Content:
        is_plain = self._game.link.is_plain
        return self._feed.if_empty("The game has no objects now." if is_plain else "No entity has a component yet.")

    def clicked(self, row: Line, times: int) -> None:
        self.choose()

    @key("0", anywhere=True, when=lambda self: self.display)
    def open(self) -> None:
        activate(self)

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
