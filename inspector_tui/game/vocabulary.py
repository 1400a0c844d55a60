"""The game's names, for completion and for pickers. They are fetched when a text field opens, not watched."""

from typing import Any

from textual.dom import DOMNode

from debugserver.protocol.catalog import Catalog
from inspector_tui.game.feed import Feed
from inspector_tui.game.link import GameLink
from inspector_tui.game.values import is_inside, leaves, variables_by_path
from inspector_tui.kit.observable import Observable

_MOST_KEYS = 200


class Vocabulary(Observable):
    def __init__(self, link: GameLink, owner: DOMNode) -> None:
        super().__init__()
        self.catalog: Catalog | None = None
        self._is_asked = self._for_console = False
        self._components = link.feed(owner, "components", hz=None)
        self._keyed = link.feed(owner, "entities", lambda: {"where": "EntityKey", "limit": _MOST_KEYS}, hz=None)
        self._variables = link.feed(owner, "variables", lambda: {} if self._is_asked else None, hz=None)
        self._console = {
            method: link.feed(owner, method, lambda: {} if self._for_console else None, hz=None)
            for method in ("rpc.discover", "systems", "resources", "snapshot.list")
        }
        self._console["rpc.discover"].subscribe(owner, self._read_catalog)
        for feed in self._feeds():
            feed.subscribe(owner, self.notify)

    def refresh(self, *, for_console: bool = False) -> None:
        self._is_asked, self._for_console = True, for_console
        for feed in self._feeds():
            feed.ask_again()

    def components(self) -> list[dict[str, Any]]:
        return _listed(self._components, "components")

    def paths(self) -> dict[str, str]:
        """The path to each field of each component, with its type."""
        return {path: hint for component in self.components() for path, hint in component["paths"].items()}

    def component_of(self, path: str) -> str | None:
        return max((each["name"] for each in self.components() if is_inside(path, each["name"])), key=len, default=None)

    def keyed_entities(self) -> list[dict[str, Any]]:
        return _listed(self._keyed, "entities")

    def systems(self) -> list[str]:
        return [system["name"] for system in _listed(self._console["systems"], "systems")]

    def resource_paths(self) -> list[str]:
        resources = _listed(self._console["resources"], "resources")
        return list(leaves({resource["name"]: resource["value"] for resource in resources}))

    def variables(self) -> dict[str, Any]:
        return variables_by_path(self._variables.result)

    def snapshots(self) -> list[str]:
        return [snapshot["name"] for snapshot in _listed(self._console["snapshot.list"], "snapshots")]

    def _feeds(self) -> list[Feed]:
        return [self._components, self._keyed, self._variables, *self._console.values()]

    def _read_catalog(self) -> None:
        document = self._console["rpc.discover"].result
        self.catalog = Catalog(document) if document else None


def _listed(feed: Feed, field: str) -> list[dict[str, Any]]:
    return list(feed.result[field]) if feed.result else []
