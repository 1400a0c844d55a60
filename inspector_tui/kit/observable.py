"""Telling widgets that something changed."""

from collections.abc import Callable

from textual.dom import DOMNode


class Observable:
    """Calls its subscribers at once. Textual's `Signal` would swallow their exceptions."""

    def __init__(self) -> None:
        self._subscribers: list[tuple[DOMNode, Callable[[], object]]] = []

    def subscribe(self, node: DOMNode, callback: Callable[[], object]) -> None:
        """Call back on each change, for as long as the node is in the app."""
        self._subscribers.append((node, callback))

    def notify(self) -> None:
        for node, callback in self._subscribers:
            if node.is_attached and node.app.is_running:
                callback()
