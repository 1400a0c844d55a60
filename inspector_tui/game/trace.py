"""The changes to the selected entity, while it is traced."""

from collections import deque
from typing import Any

from textual.widget import Widget

from inspector_tui.game.feed import Params
from inspector_tui.game.link import Link
from inspector_tui.game.selection import Selection
from inspector_tui.game.values import is_inside
from inspector_tui.kit.observable import Observable

Change = dict[str, Any]

_PAGE = 1_000
_KEPT = 1_000
_KEPT_PER_PATH = 200
_MOST_PATHS = 500
_SECONDS_BETWEEN_PAGES = 0.25


class Trace(Observable):
    """Keeps changes by path too, so that a position which changes every frame does not push out the rare ones."""

    def __init__(self, link: Link, selection: Selection, owner: Widget) -> None:
        super().__init__()
        self.reference: int | str | None = None
        """The id or key by which the selection is traced, if it is."""
        self._missed_some = False
        self._link, self._selection, self._owner = link, selection, owner
        self._recent: deque[Change] = deque(maxlen=_KEPT)
        self._by_path: dict[str, deque[Change]] = {}
        self._newest = self._since = 0
        self._traces = link.feed(owner, "trace.list", hz=2)
        self._changes = link.feed(owner, "changes", self._params, hz=1 / _SECONDS_BETWEEN_PAGES)
        self._traces.subscribe(owner, self._find_reference)
        self._changes.subscribe(owner, self._take_changes)
        selection.subscribe(owner, self._find_reference)

    def toggle(self) -> None:
        method = "trace.add" if self.reference is None else "trace.remove"
        entity = self._selection.reference if self.reference is None else self.reference
        self._link.send(method, entity=entity)

    def changes(self, path: str | None) -> list[Change]:
        """Oldest first: those that touch a path, with despawns and respawns, or else the latest of any."""
        if path is None:
            return list(self._recent)
        related = [each for each in self._by_path if each in ("", "EntityKey") or _overlap(path, each)]
        return sorted((change for each in related for change in self._by_path[each]), key=lambda change: change["seq"])

    def has_dropped(self, path: str | None) -> bool:
        """Whether `changes` leaves older ones out."""
        kept = [self._recent] if path is None else [each for at, each in self._by_path.items() if _overlap(path, at)]
        return self._missed_some or any(len(each) == each.maxlen for each in kept)

    def last_change(self, entity: int, path: str) -> Change | None:
        return next((change for change in reversed(self._by_path.get(path, ())) if change["entity"] == entity), None)

    def _params(self) -> Params | None:
        return None if self.reference is None else {"entity": self.reference, "since": self._since, "limit": _PAGE}

    def _find_reference(self) -> None:
        traces = self._traces.result["traces"] if self._traces.result else []
        traced = [trace["entity"] if trace["key"] is None else trace["key"] for trace in traces]
        reference = next((each for each in (self._selection.key, self._selection.id) if each in traced), None)
        if reference != self.reference:
            self.reference, self._missed_some = reference, False
            self._newest = self._since = 0
            self._recent.clear()
            self._by_path.clear()
            self._changes.sync()
            self.notify()

    def _take_changes(self) -> None:
        result = self._changes.result
        fresh = [change for change in result["changes"] if change["seq"] > self._newest] if result else []
        if not fresh:
            return
        self._missed_some |= bool(result["dropped"])
        self._recent.extend(fresh)
        for change in fresh:
            kept = self._by_path.pop(change["path"], deque(maxlen=_KEPT_PER_PATH))
            kept.append(change)
            self._by_path[change["path"]] = kept
        while len(self._by_path) > _MOST_PATHS:
            del self._by_path[next(iter(self._by_path))]
        self._newest = fresh[-1]["seq"]
        # A new watch answers at once, so moving on at once would fetch every frame.
        self._owner.set_timer(0.001 if len(result["changes"]) == _PAGE else _SECONDS_BETWEEN_PAGES, self._move_on)
        self.notify()

    def _move_on(self) -> None:
        self._since = self._newest
        self._changes.sync()


def _overlap(one: str, other: str) -> bool:
    return is_inside(one, other) or is_inside(other, one)
