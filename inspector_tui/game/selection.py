"""What the user is looking at: a *scope* of entities, and one *selected* entity."""

from typing import Any

from textual.dom import DOMNode

from inspector_tui.game.feed import Params
from inspector_tui.game.link import GameLink
from inspector_tui.kit.observable import Observable


class ListScope(Observable):
    """The typed filter and the chosen state, which the entity list and the map share."""

    def __init__(self) -> None:
        super().__init__()
        self.filter = ""
        self.state: tuple[str | None] | None = None
        """The chosen state in a tuple, since `(None,)` chooses the entities that have no state."""

    def change(self, filter: str, state: tuple[str | None] | None) -> None:
        self.filter, self.state = filter.strip(), state
        self.notify()

    @property
    def where(self) -> str | None:
        """Both as one filter."""
        if self.state is None:
            return self.filter or None
        in_state = "state is None" if self.state[0] is None else f"state == {self.state[0]!r}"
        return f"{in_state} and ({self.filter})" if self.filter else in_state


class Selection(Observable):
    """Follows one entity. Once that is gone, its last row stays."""

    def __init__(self, link: GameLink, owner: DOMNode) -> None:
        super().__init__()
        self.id: int | None = None
        self.key: str | None = None
        self.row: dict[str, Any] | None = None
        """For a moment after a new choice, this is still the previous entity's."""
        self.is_gone = False
        self.trail: list[tuple[int | None, str | None]] = []
        """The ids and keys that `follow` came from."""
        self._link = link
        self._finder = link.finder
        self.feed = link.feed(owner, "entity", self._params, hz=5)
        self.feed.subscribe(owner, self._take_update)
        link.attached.subscribe(owner, self._start_over)

    @property
    def reference(self) -> int | str | None:
        """How to name the entity so that a respawn keeps the name: by its key, if it has one."""
        return self.id if self.key is None else self.key

    @property
    def living_row(self) -> dict[str, Any] | None:
        return self.row if self.row and self.row["id"] == self.id and not self.is_gone else None

    def choose(self, id: int | None, key: str | None = None) -> None:
        """Select an entity by its id, or else whichever has the key."""
        if id is not None and id == self.id:
            return
        self.id, self.key, self.is_gone = id, key, False
        if id is None or self._link.outage:
            self.row = None
        self.feed.ask_again()
        self.notify()

    def follow(self, id: int) -> None:
        """Select an entity that this one refers to."""
        self.trail.append((self.id, self.key))
        self.choose(id)

    def _start_over(self) -> None:
        """A key outlasts a restart, but means nothing in another game, which has a finder of its own."""
        is_restart, self._finder = self._finder is self._link.finder, self._link.finder
        if not self._link.is_same_run:
            self.trail.clear()
            self.choose(None, self.key if is_restart else None)

    def _params(self) -> Params | None:
        return None if self.reference is None else {"entity": self.key if self.id is None else self.id}

    def _take_update(self) -> None:
        if self.feed.answered is None:
            return
        self.is_gone = self.feed.error is not None and self.feed.error.kind == "unknown_entity"
        if row := self.feed.result:
            self.id, self.key, self.row = row["id"], row["key"], row
            self.feed.sync()
        elif not self.is_gone or (self.row and self.row["id"] != self.id):
            self.row = None
        self.notify()
