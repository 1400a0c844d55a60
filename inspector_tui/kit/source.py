"""Telling widgets that something changed."""

from collections.abc import Callable

from textual.dom import DOMNode


class Source:
    """Calls its listeners at once. Textual's `Signal` would swallow their exceptions."""

    def __init__(self) -> None:
        self._listeners: list[tuple[DOMNode, Callable[[], object]]] = []

    def listen(self, node: DOMNode, callback: Callable[[], object]) -> None:
        """Call back on each change, for as long as the node is in the app."""
        self._listeners.append((node, callback))

    def announce(self) -> None:
        for node, callback in self._listeners:
            if node.is_attached and node.app.is_running:
                callback()
