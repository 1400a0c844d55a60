"""Setting breakpoints, and the pane that lists them while there are any."""

from collections.abc import Iterator, Mapping
from typing import Any

from debugserver.protocol.ids import format_id
from inspector_tui.game.game import Game
from inspector_tui.game.targets import Subject, pointed_at
from inspector_tui.game.trace import pace_note
from inspector_tui.kit.keys import key
from inspector_tui.kit.prompt import Option, Question, ask
from inspector_tui.kit.rows import Line, LineList
from inspector_tui.kit.text import BAD, MUTED, NOTABLE, line, spread
from inspector_tui.widgets.stack import StackPane

_MOST_LINES = 4
_SLOW_MS = 25


def describe(point: Mapping[str, Any]) -> str:
    """A breakpoint in a few words."""
    if point["on"] == "error":
        return "error in a system"
    if point["on"] == "change":
        return f"change {Subject(point.get('entity'), point['path'])}"
    if point["on"] == "slow":
        return f"a frame over {point['ms']:g} ms"
    anything = "any state" if point["on"] in ("push", "pop") else "any entity"
    return f"{point['on']} {point.get('state') or point.get('where') or anything}"


class BreakpointsPane(LineList):
    HELP_TITLE = "Breakpoints"
    HELP = "To stop when an entity starts to match something, filter for it first."
    BORDER_TITLE = "Breakpoints"
    weight = 3

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game

    def on_mount(self) -> None:
        self._game.breakpoints.subscribe(self, self.rebuild)

    def build(self) -> list[Line]:
        return [self._line_of(point) for point in self._points()]

    def rebuild(self) -> None:
        super().rebuild()
        # Hiding it under the user would move the focus.
        self.display = bool(self.count) or self.has_focus
        self.want(max(1, min(self.count, _MOST_LINES)))

    def on_blur(self) -> None:
        self.rebuild()

    def _points(self) -> list[dict[str, Any]]:
        return list((self._game.breakpoints.result or {}).get("breakpoints", []))

    def _line_of(self, point: dict[str, Any]) -> Line:
        text = line(("■ ", BAD), (describe(point), self._game.style_of(point["state"])))
        hits = line((pace_note(point), NOTABLE), (f" {point['hits']:,}×" if point["hits"] else "", MUTED))
        return Line(spread(text, hits, self.width), point["id"])

    def _candidates(self) -> Iterator[tuple[dict[str, Any], str]]:
        """Breakpoints worth offering, with what each waits for. Those for what the user is looking at come first."""
        game = self._game
        chosen = game.scope.state[0] if game.scope.state else None
        if (target := pointed_at(self)) and target.path != "alive":
            yield {"on": "change", **target.params}, "this value changes"
        if isinstance(stack := self.screen.focused, StackPane) and stack.current:
            yield from _for_state(stack.current.subject)
        if game.scope.filter:
            yield {"on": "match", "where": game.scope.where}, "an entity starts to match the filter"
            yield {"on": "despawn", "where": game.scope.where}, "an entity that matches is despawned"
        if chosen is not None:
            yield from _for_state(chosen)
        if not game.link.is_plain:
            yield {"on": "error"}, "freeze in place of crashing"
            yield {"on": "slow", "ms": _SLOW_MS}, "and name its slowest system"
        if game.selection.living_row:
            held = game.selection.key
            where = (
                f"id == {format_id(game.selection.living_row['id'])}"
                if held is None
                else f"EntityKey.value == {held!r}"
            )
            yield {"on": "despawn", "where": where}, "the selected entity is despawned"
        for state in () if game.link.is_stateless else (*game.state_names(), None):
            yield from _for_state(state)

    @key("b", "break", "Set a breakpoint", anywhere=True, writes=True)
    def add(self) -> None:
        taken = set(map(describe, self._points()))
        options: dict[str, Option] = {}
        for point, note in self._candidates():
            if (label := describe(point)) not in taken:
                options.setdefault(label, Option(label, note, self._game.style_of(point.get("state")), point))
        ask(self, Question("break on", self._add, options.values, only_options=True))

    def _add(self, point: dict[str, Any]) -> None:
        self._game.link.send("breakpoint.add", **point)

    @key("x delete", "remove", "Remove the breakpoint", writes=True, when=lambda self: self.current)
    def remove_current(self) -> None:
        self._game.link.send("breakpoint.remove", id=self.cursor)


def _for_state(state: str | None) -> Iterator[tuple[dict[str, Any], str]]:
    yield {"on": "push", "state": state}, ""
    yield {"on": "pop", "state": state}, ""
