"""The detail pane: the selected entity's live values, and all that can be done to it."""

from typing import Any

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from inspector_tui.game.feed import Params
from inspector_tui.game.game import Game
from inspector_tui.game.trace import Trace
from inspector_tui.game.values import from_text, is_inside
from inspector_tui.kit.keys import key
from inspector_tui.kit.notices import say
from inspector_tui.kit.prompt import Option, Question, ask
from inspector_tui.kit.text import BAD, MUTED, NOTABLE, line
from inspector_tui.widgets.changes import Changes, cause_of, old_to_new
from inspector_tui.widgets.entities import INACTIVE, name_of, show_entities
from inspector_tui.widgets.fields import FieldList, Leaf

_LAST = ("Name", "EntityKey")
_ROOM_FOR_OLD_VALUES = 72


def _has_entity(pane: "Detail") -> object:
    return pane.selection.living_row


class Detail(Vertical):
    HELP_TITLE = "Details"
    HELP = "A dot marks a value that just changed. In a traced entity, move to a field to see only its changes."

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game, self.selection = game, game.selection
        game.selection.feed.owner = self
        self.trace = Trace(game.link, game.selection, self)
        self._changes = Changes(self.trace)
        self._fields = EntityFields(game, self.trace, self._changes)

    def compose(self) -> ComposeResult:
        yield from (self._fields, self._changes)

    def on_mount(self) -> None:
        self.trace.subscribe(self, self._make_room)

    def _make_room(self) -> None:
        if (self.trace.reference is not None) != self.has_class("-traced"):
            self.toggle_class("-traced")
            self.screen.refresh_bindings()

    @key("g", "go to", "Go to an entity by its id or key", anywhere=True)
    def go_to_entity(self) -> None:
        def options() -> list[Option]:
            keyed = self._game.vocabulary.keyed_entities()
            return [Option(each["key"], str(each["id"])) for each in keyed]

        def go(text: str) -> None:
            is_id = text.isdecimal() and all(option.label != text for option in options())
            self.selection.choose(*((int(text), None) if is_id else (None, text)))
            show_entities(self)

        self._game.vocabulary.refresh()
        ask(self, Question("go to", go, options, placeholder="an id or a key", takes_numbers=True))

    @key(
        "t",
        lambda self: "" if not self.display else "trace" if self.trace.reference is None else "untrace",
        "Trace the selected entity, or stop",
        anywhere=True,
        when=lambda self: self.selection.reference is not None,
    )
    def toggle_trace(self) -> None:
        if not self.display:
            show_entities(self)
        self.trace.toggle()

    @key("a", "add", "Add a component", writes=True, when=_has_entity)
    def add_component(self) -> None:
        entity = self.selection.living_row
        assert entity

        def options() -> list[Option]:
            absent = [each for each in self._game.vocabulary.components() if each["name"] not in entity["components"]]
            return [Option(each["name"], " ".join(f["name"] for f in each["fields"]), value=each) for each in absent]

        def fill(component: dict[str, Any]) -> None:
            self._ask_fields(entity["id"], component["name"], [f for f in component["fields"] if f["required"]], {})

        self._game.vocabulary.refresh()
        ask(self, Question(f"add to {entity['id']}", fill, options, only_options=True))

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

    @key("x", "remove", "Remove a component", writes=True, when=_has_entity)
    def remove_component(self) -> None:
        entity, path = self.selection.living_row, str(self._fields.cursor)
        assert entity
        options = [Option(name) for name in sorted(entity["components"], key=lambda name: not is_inside(path, name))]

        def remove(name: str) -> None:
            self._game.link.send("remove", entity=entity["id"], component=name)

        ask(self, Question(f"remove from {entity['id']}", remove, lambda: options, only_options=True))

    @key("D", "despawn", "Despawn the entity", writes=True, when=_has_entity)
    def despawn(self) -> None:
        entity = self.selection.living_row
        assert entity

        def answer(word: str) -> None:
            if word == "yes":
                self._game.link.send("despawn", entity=entity["id"])

        label = f"despawn {entity['id']} {name_of(entity)}".strip()
        ask(self, Question(f"{label}?", answer, lambda: [Option("yes"), Option("no")], only_options=True))

    @key("escape", "back")
    def back(self) -> None:
        self._changes.narrow_to(None)
        show_entities(self)


class EntityFields(FieldList):
    def __init__(self, game: Game, trace: Trace, changes: Changes) -> None:
        super().__init__(game.link)
        self._game, self._selection, self._trace, self._changes = game, game.selection, trace, changes
        self._shown_id: int | None = None

    def on_mount(self) -> None:
        self._selection.subscribe(self, self._take)
        self._trace.subscribe(self, self.redraw)

    def arrive(self) -> None:
        super().arrive()
        if self.current:
            self.picked(self.current)

    def _take(self) -> None:
        row = self._selection.row
        shown_id = row["id"] if row else None
        values = dict(sorted(row["values"].items(), key=_rank)) if row else {}
        self.show_values(values, self._selection.feed.frame, is_new_subject=shown_id != self._shown_id)
        if shown_id != self._shown_id:
            self._changes.narrow_to(None)
            self.screen.refresh_bindings()
        if self._selection.is_gone != self.has_class("-gone"):
            self.toggle_class("-gone")
            self.screen.refresh_bindings()
        self._shown_id = shown_id
        heir = "; g finds its key again" if self._selection.key else ""
        subtitle = f"its last values{heir}" if row and self._selection.is_gone else ""
        self.set_titles(self._title(row) if row else line("Details"), subtitle)

    def _title(self, row: dict[str, Any]) -> Content:
        words = [line(f"{row['id']} {name_of(row)}".strip())]
        if self._selection.is_gone:
            words.append(line((" despawned ", f"bold reverse {BAD}")))
        else:
            words += [line(self._game.styled(state)) for state in row["states"]]
            words += [line((name.lower(), NOTABLE)) for name in INACTIVE if name in row["components"]]
        return Content(" · ").join(words)

    def placeholder(self) -> Content:
        if self._selection.reference is None:
            return line(("Select an entity to see its values here.", MUTED))
        return self._selection.feed.if_empty("It has no components. Press a to add one.")

    def picked(self, row: Leaf) -> None:
        self._changes.narrow_to(row.path)

    def note(self, leaf: Leaf) -> Content:
        change = self._trace.last_change(self._shown_id or 0, leaf.path)
        if change is None:
            return Content()
        is_roomy = self.width >= _ROOM_FOR_OLD_VALUES
        was = old_to_new(change) + " " if is_roomy and change["kind"] == "set" else ""
        return line("  ", was, cause_of(change), f", frame {change['frame']:,}" if is_roomy else "").stylize(MUTED)

    def write_call(self, path: str) -> tuple[str, Params] | None:
        if self._selection.living_row is None:
            say(self, "This entity is gone. These are its last values.")
            return None
        return "set", {"entity": self._selection.id, "path": path}


def _rank(component: tuple[str, Any]) -> int:
    """Components with values come first, then those that the title shows anyway, then tags."""
    name, value = component
    return 2 if value == {} else 1 if name in _LAST else 0
