"""The Resources tab: the world's resources, and then the game's variables."""

from textual.content import Content

from inspector_tui.game.feed import Params
from inspector_tui.game.game import Game
from inspector_tui.game.targets import Subject
from inspector_tui.game.trace import TraceModel
from inspector_tui.game.values import is_inside, variables_by_path
from inspector_tui.kit.keys import activate, key
from inspector_tui.widgets.changes import ChangesPane
from inspector_tui.widgets.fields import FieldList, Leaf


class ResourcesPane(FieldList):
    HELP_TITLE = "Resources and variables"

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._feed = game.link.feed(self, "resources", hz=5)
        self._variables = game.link.feed(self, "variables", hz=2)
        self._names: list[str] = []
        self.trace = TraceModel(game.link, self, self._chosen)
        self.changes = ChangesPane(game, self.trace)

    def on_mount(self) -> None:
        self._feed.subscribe(self, self._take)
        self._variables.subscribe(self, self._take)
        self.trace.subscribe(self, self.redraw)

    def _take(self) -> None:
        resources = self._feed.result["resources"] if self._feed.result else []
        values = {resource["name"]: resource["value"] for resource in resources}
        # Variables wait for the resources, so that the cursor starts on the first row.
        values |= variables_by_path(self._variables.result if self._feed.answered is not None else None)
        self.references = {link["path"]: link for each in resources for link in each.get("links", ())}
        is_new = values.keys() != set(self._names)
        self._names = sorted(values, key=len, reverse=True)
        self.show_values(values, max(self._feed.frame, self._variables.frame), is_new_subject=is_new)
        self.offer_cursor()

    def _chosen(self) -> list[Params]:
        return [{"resource": name} for name in self._names if is_inside(str(self.cursor), name)][:1]

    def picked(self, row: Leaf) -> None:
        self.trace.follow()

    def target(self) -> Subject | None:
        return self.current and Subject(None, self.current.path)

    def note(self, leaf: Leaf) -> Content:
        return self.change_note(self.trace.last_change(0, leaf.path))

    def placeholder(self) -> Content:
        if self._link.is_plain:
            return self._variables.if_empty("The game has no variables yet.")
        return self._feed.if_empty("The world has no resources. A game adds one with world.resources.add(obj).")

    def write_call(self, path: str) -> tuple[str, Params]:
        return "resource.set", {"path": path}

    @key("5", "", "Show the resources and variables", anywhere=True)
    def open(self) -> None:
        activate(self)
