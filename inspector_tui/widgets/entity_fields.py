"""The selected entity's values, a line for each."""

from typing import Any

from textual.content import Content

from debugserver.protocol.ids import format_id
from inspector_tui.game.entities import INACTIVE, title_of
from inspector_tui.game.feed import Params
from inspector_tui.game.game import Game
from inspector_tui.game.targets import Subject
from inspector_tui.game.trace import TraceModel
from inspector_tui.kit.keys import key
from inspector_tui.kit.notices import say
from inspector_tui.kit.text import BAD, MUTED, NOTABLE, line
from inspector_tui.widgets.changes import ChangesPane
from inspector_tui.widgets.entities import show_entities
from inspector_tui.widgets.fields import FieldList, Leaf

_LAST = ("Name", "EntityKey")
_FEWEST_LINES = 4
_PARENT, _CHILDREN = "parent", "(children)"


class EntityFields(FieldList):
    def __init__(self, game: Game, trace: TraceModel, changes: ChangesPane) -> None:
        super().__init__(game)
        self._selection, self._trace, self._changes = game.selection, trace, changes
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
        self.references = {link["path"]: link for link in row["links"]} if row else {}
        if row and row["parent"]:
            values[_PARENT] = row["parent"]
            self.references[_PARENT] = {"entity": row["parent"], "name": None, "alive": True}
        if row and row["children"]:
            values[_CHILDREN] = row["children"]
        self.show_values(values, self._selection.feed.frame, is_new_subject=shown_id != self._shown_id)
        if shown_id != self._shown_id:
            self._changes.narrow_to(None)
            if self.screen.focused is self:
                self.arrive()
            self.screen.refresh_bindings()
        if self._selection.is_gone != self.has_class("-gone"):
            self.toggle_class("-gone")
            self.screen.refresh_bindings()
        self._shown_id = shown_id
        self.want(max(_FEWEST_LINES, self.count), keep=True)
        heir = "; g finds its key again" if self._selection.key else ""
        subtitle = f"its last values{heir}" if row and self._selection.is_gone else ""
        self.set_titles(self._title(row) if row else line("Details"), subtitle)

    def _title(self, row: dict[str, Any]) -> Content:
        words = [line(title_of(row))]
        if self._selection.is_gone:
            words.append(line((" despawned ", f"bold reverse {BAD}")))
        else:
            words += [line(self._game.styled(state)) for state in row["states"]]
            words += [line((name.lower(), NOTABLE)) for name in INACTIVE if name in row["components"]]
        return Content(" · ").join(words)

    def placeholder(self) -> Content:
        if self._selection.reference is None:
            return line(("Select an entity to see its values here.", MUTED))
        if self._selection.is_gone and self._selection.id is not None:
            return line(f"There is no entity {format_id(self._selection.id)}: it was despawned, or never existed.")
        return self._selection.feed.if_empty("It has no components. Press a to add one.")

    def picked(self, row: Leaf) -> None:
        self._changes.narrow_to(row.path)

    def note(self, leaf: Leaf) -> Content:
        return self.change_note(self._trace.last_change(self._shown_id or 0, leaf.path))

    def target(self) -> Subject | None:
        if self._shown_id is None or self.cursor == _CHILDREN:
            return None
        if self._selection.living_row is None or self.current is None:
            return Subject(self._shown_id, "alive")
        return Subject(self._selection.reference, self.current.path)

    def is_on_number(self) -> bool:
        return super().is_on_number() and self.cursor != _CHILDREN

    @key("enter", "list them", when=lambda self: self.current and self.cursor == _CHILDREN)
    def list_children(self) -> None:
        self._game.scope.change(f"parent == {format_id(self._shown_id or 0)}", None)
        show_entities(self)

    @key("backspace", "back", "Go back from a reference", anywhere=True, when=lambda self: self._selection.trail)
    def go_back(self) -> None:
        self._selection.choose(*self._selection.trail.pop())

    def write_call(self, path: str) -> tuple[str, Params] | None:
        if self._selection.living_row is None:
            say(self, "This entity is gone. These are its last values.")
            return None
        if path in (_PARENT, _CHILDREN):
            say(self, "The console's reparent command changes a family.")
            return None
        return "set", {"entity": self._selection.id, "path": path}


def _rank(component: tuple[str, Any]) -> int:
    """Components with values come first, then those that the title shows anyway, then tags."""
    name, value = component
    return 2 if value == {} else 1 if name in _LAST else 0
