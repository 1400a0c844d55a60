"""The Resources tab."""

from textual.content import Content

from inspector_tui.game.feed import Params
from inspector_tui.game.link import Link
from inspector_tui.kit.keys import activate, key
from inspector_tui.widgets.fields import FieldList


class Resources(FieldList):
    HELP_TITLE = "Resources"

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._feed = link.feed(self, "resources", hz=5)

    def on_mount(self) -> None:
        self._feed.subscribe(self, self._take)

    def _take(self) -> None:
        resources = self._feed.result["resources"] if self._feed.result else []
        values = {resource["name"]: resource["value"] for resource in resources}
        self.show_values(values, self._feed.frame, is_new_subject=not self.count)
        self.offer_cursor()

    def placeholder(self) -> Content:
        return self._feed.if_empty("The world has no resources. A game adds one with world.resources.add(obj).")

    def write_call(self, path: str) -> tuple[str, Params]:
        return "resource.set", {"path": path}

    @key("5", "", "Show the resources", anywhere=True)
    def open(self) -> None:
        activate(self)
