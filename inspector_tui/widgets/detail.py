"""The detail pane: the selected entity's live values, and all that can be done to it."""

from typing import Any

from textual.app import ComposeResult

from debugserver.protocol.ids import format_id, parse_id
from inspector_tui.game.entities import title_of
from inspector_tui.game.feed import Params
from inspector_tui.game.game import Game
from inspector_tui.game.trace import TraceModel
from inspector_tui.game.values import from_text, is_inside
from inspector_tui.kit.keys import key
from inspector_tui.kit.layout import Panes
from inspector_tui.kit.prompt import Option, Question, ask
from inspector_tui.widgets.changes import ChangesPane
from inspector_tui.widgets.entities import show_entities
from inspector_tui.widgets.entity_fields import EntityFields


def _can_reshape(pane: "Detail") -> object:
    return not pane.screen.has_class("-plain") and pane.selection.living_row


class Detail(Panes):
    HELP_TITLE = "Details"
    HELP = "A dot marks a value that just changed. In a traced entity, move to a field to see only its changes."

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game, self.selection = game, game.selection
        game.selection.feed.owner = self
        self.trace = TraceModel(game.link, self, self._names)
        self._changes = ChangesPane(game, self.trace)
        self._fields = EntityFields(game, self.trace, self._changes)

    @property
    def wanted(self) -> int:
        return sum(pane.wanted or 0 for pane in (self._fields, self._changes) if pane.display)

    @property
    def weight(self) -> int:
        return sum(pane.weight for pane in (self._fields, self._changes) if pane.display)

    def compose(self) -> ComposeResult:
        yield from (self._fields, self._changes)

    def on_mount(self) -> None:
        self.selection.subscribe(self, self.trace.follow)

    def _names(self) -> list[Params]:
        return [{"entity": each} for each in (self.selection.key, self.selection.id) if each is not None]

    @key("g", "go to", "Go to an entity by its id or key", anywhere=True)
    def go_to_entity(self) -> None:
        def options() -> list[Option]:
            keyed = self._game.vocabulary.keyed_entities()
            return [Option(each["key"], format_id(each["id"])) for each in keyed]

        def go(text: str) -> None:
            id = int(text) if text.isdecimal() else parse_id(text)
            is_key = id is None or any(option.label == text for option in options())
            self.selection.choose(*((None, text) if is_key else (id, None)))
            show_entities(self)

        self._game.vocabulary.refresh()
        ask(self, Question("go to", go, options, placeholder="an id or a key", takes_numbers=True))

    @key("a", "add", "Add a component", edits=True, when=_can_reshape)
    def add_component(self) -> None:
        entity = self.selection.living_row
        assert entity

        def options() -> list[Option]:
            absent = [each for each in self._game.vocabulary.components() if each["name"] not in entity["components"]]
            return [Option(each["name"], " ".join(f["name"] for f in each["fields"]), value=each) for each in absent]

        def fill(component: dict[str, Any]) -> None:
            self._ask_fields(entity["id"], component["name"], [f for f in component["fields"] if f["required"]], {})

        self._game.vocabulary.refresh()
        ask(self, Question(f"add to {title_of(entity)}", fill, options, only_options=True))

    def _ask_fields(self, entity: int, component: str, missing: list[dict[str, Any]], given: Params) -> None:
        """Ask for each field that has no default, then add the component."""
        if not missing:
            self._game.link.send("add", entity=entity, component=component, fields=given)
            return
        field, *rest = missing

        def take(text: str) -> None:
            value = text if field["type"] == "str" else from_text(text)
            self._ask_fields(entity, component, rest, given | {field["name"]: value})

        ask(self, Question(f"{component}.{field['name']}", take, placeholder=field["type"]))

    @key("x", "remove", "Remove a component", edits=True, when=_can_reshape)
    def remove_component(self) -> None:
        entity, path = self.selection.living_row, str(self._fields.cursor)
        assert entity
        options = [Option(name) for name in sorted(entity["components"], key=lambda name: not is_inside(path, name))]

        def remove(name: str) -> None:
            self._game.link.send("remove", entity=entity["id"], component=name)

        ask(self, Question(f"remove from {title_of(entity)}", remove, lambda: options, only_options=True))

    @key("D", "despawn", "Despawn the entity", edits=True, when=_can_reshape)
    def despawn(self) -> None:
        entity = self.selection.living_row
        assert entity

        def answer(word: str) -> None:
            if word == "yes":
                self._game.link.send("despawn", entity=entity["id"])

        label = f"despawn {title_of(entity)}"
        ask(self, Question(f"{label}?", answer, lambda: [Option("yes"), Option("no")], only_options=True))

    @key("escape", "back")
    def back(self) -> None:
        self._changes.narrow_to(None)
        show_entities(self)
