"""The changes to the selected entity or resource, while it is traced."""

from collections import deque
from collections.abc import Callable
from typing import Any

from textual.widget import Widget

from inspector_tui.game.feed import Params
from inspector_tui.game.link import GameLink
from inspector_tui.game.runs import Change, ChangeRun, Runs
from inspector_tui.game.values import is_inside
from inspector_tui.kit.observable import Observable

_PAGE = 1_000
_KEPT_PER_PATH = 200
_MOST_PATHS = 500
_SECONDS_BETWEEN_PAGES = 0.25


class TraceModel(Observable):
    """Keeps changes by path too, so that a position which changes every frame does not push out the rare ones.

    `names` gives the ways to name what is selected, as params of `trace.add`, the best first. Call `follow` when
    they may have changed.
    """

    def __init__(self, link: GameLink, owner: Widget, names: Callable[[], list[Params]]) -> None:
        super().__init__()
        self.name: Params | None = None
        """The name by which the selection is traced, if it is."""
        self._missed_some = False
        self._link, self._owner, self._names = link, owner, names
        self._runs = Runs()
        self._by_path: dict[str, deque[Change]] = {}
        self._newest = self._since = 0
        self._traces = link.feed(owner, "trace.list", hz=2)
        self._changes = link.feed(owner, "changes", self._params, hz=1 / _SECONDS_BETWEEN_PAGES)
        self._traces.subscribe(owner, self.follow)
        self._changes.subscribe(owner, self._take_changes)

    @property
    def has_subject(self) -> bool:
        return bool(self._names())

    def toggle(self) -> None:
        self._link.send("trace.remove" if self.name else "trace.add", **(self.name or self._names()[0]))

    def runs(self, path: str | None) -> list[ChangeRun]:
        """Oldest first: each change that touches a path, with despawns and respawns, or else all of them, folded."""
        if path is None:
            return list(self._runs.kept)
        related = [each for each in self._by_path if each in ("", "EntityKey") or _overlap(path, each)]
        changes = (change for each in related for change in self._by_path[each])
        return [ChangeRun.of(change) for change in sorted(changes, key=lambda change: change["seq"])]

    def has_dropped(self, path: str | None) -> bool:
        """Whether `runs` leaves older ones out."""
        kept: list[deque[Any]] = [each for at, each in self._by_path.items() if path and _overlap(path, at)]
        return self._missed_some or any(len(each) == each.maxlen for each in kept or [self._runs.kept])

    @property
    def pace(self) -> str:
        rows = self._traces.result["traces"] if self._traces.result else []
        return next((pace_note(row) for row in rows if _name_of(row) == self.name), "")

    def last_change(self, entity: int, path: str) -> Change | None:
        return next((change for change in reversed(self._by_path.get(path, ())) if change["entity"] == entity), None)

    def follow(self) -> None:
        traced = list(map(_name_of, self._traces.result["traces"] if self._traces.result else []))
        name = next((each for each in self._names() if each in traced), None)
        if name != self.name:
            self.name, self._missed_some, self._runs = name, False, Runs()
            self._newest = self._since = 0
            self._by_path.clear()
            self._changes.sync()
            self.notify()

    def _params(self) -> Params | None:
        return self.name and self.name | {"since": self._since, "limit": _PAGE}

    def _take_changes(self) -> None:
        result = self._changes.result
        fresh = [change for change in result["changes"] if change["seq"] > self._newest] if result else []
        if not fresh:
            return
        self._missed_some |= bool(result["dropped"])
        for change in fresh:
            self._runs.add(change)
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


def pace_note(monitor: dict[str, Any]) -> str:
    """How often a trace or a breakpoint is checked, if that is too expensive to do after each system."""
    if not (pace := monitor.get("pace")):
        return ""
    return "once a frame" if pace["every"] <= 1 else f"every {pace['every']:,} frames"


def _name_of(trace: dict[str, Any]) -> Params:
    if trace.get("resource"):
        return {"resource": trace["resource"]}
    return {"entity": trace["entity"] if trace["key"] is None else trace["key"]}


def _overlap(one: str, other: str) -> bool:
    return is_inside(one, other) or is_inside(other, one)
