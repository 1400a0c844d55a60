"""The line on which the game stopped, and its variables. Those that outlast the line can be asked about."""

import re
from pathlib import PureWindowsPath
from typing import Any

from textual.content import Content

from debugserver.protocol.display import show_value
from debugserver.protocol.ids import format_id
from inspector_tui.game.game import Game
from inspector_tui.game.places import Place
from inspector_tui.game.targets import Pointer, Subject
from inspector_tui.game.values import is_number, leaves, variables_by_path
from inspector_tui.kit.keys import key
from inspector_tui.kit.reader import TextReader
from inspector_tui.kit.rows import Line
from inspector_tui.kit.text import BAD, MUTED, code, fit, line, place, spread
from inspector_tui.widgets.answers import Answer
from inspector_tui.widgets.fields import Leaf

_VARIABLE = re.compile(r"\w*")
_WIDEST_PATH = 30


class Locals(Answer, Pointer):
    HELP_TITLE = "Locals"
    HEADING_LINES = 1

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.stop: dict[str, Any] = {}
        self._dead = game.link.feed(self, "references", lambda: {} if self._is_now() else None, hz=None)
        self._variables = game.link.feed(self, "variables", lambda: {} if self._is_now() else None, hz=None)
        self._full_names: dict[str, str] = {}

    def on_mount(self) -> None:
        self._dead.subscribe(self, self._start_over)
        self._variables.subscribe(self, self._start_over)

    def show_stop(self, stop: dict[str, Any]) -> None:
        self.stop = stop
        self.point_at(None)
        for feed in (self._dead, self._variables):
            feed.clear()
            feed.ask_again()

    def _is_now(self) -> bool:
        """Whether the world stands at this stop, and not after some earlier write."""
        return bool(self.stop) and self.stop == self._game.link.stop

    def _start_over(self) -> None:
        """More is known, so the likeliest value may be another. A cursor that the user has moved stays."""
        if not self.index_of(self.cursor):
            self.point_at(None)
        self.rebuild()

    def heading(self) -> Content:
        return code(self.stop.get("code") or "").pad_left(1)

    def placeholder(self) -> Content:
        return self.heading() + "\n" + line(("It has no variables.", MUTED))

    def build(self) -> list[Line]:
        where = self.source()
        self.set_titles(line("Locals", (f" at {place(*where)}" if where else "", "$text-primary")))
        found = sorted(map(Leaf._make, leaves(self._gather()).items()), key=self._suspicion, reverse=True)
        width = min(_WIDEST_PATH, max((len(leaf.path) for leaf in found), default=0))
        return [Line(self._draw(leaf, width), leaf.path, leaf) for leaf in found]

    def _gather(self) -> dict[str, Any]:
        """The locals, and the globals that the line names. Notes the full name of each that is a game's variable."""
        values, self._full_names = dict(self.stop.get("locals") or {}), {}
        module = PureWindowsPath(self.stop.get("file") or "").stem
        function = re.findall(r'^  File ".*", line \d+, in (\w+)$', self.stop.get("traceback") or "", re.MULTILINE)
        for path, value in variables_by_path(self._variables.result).items():
            *scope, name = path.split(".")
            is_global = scope[-1] == module and name not in values and self._column_of(Leaf(name, value)) >= 0
            if is_global or (scope[-1:] == function[-1:] and module in scope and values.get(name, ...) == value):
                values[name], self._full_names[name] = value, path
        return values

    def picked(self, row: Line) -> None:
        if (target := self._target_of(row.subject)) and isinstance(target.entity, int):
            self._game.selection.choose(target.entity)

    def _draw(self, leaf: Leaf, width: int) -> Content:
        path = fit(line((leaf.path, "$text-primary" if self._column_of(leaf) >= 0 else "")), width)
        owner = line((str(self._target_of(leaf) or ""), MUTED))
        text = format_id(leaf.value) if leaf.path in (self.stop.get("ids") or ()) else show_value(leaf.value)
        value = (f"{format_id(leaf.value)} (dead)", BAD) if self._is_dead(leaf) else text
        return spread(line("   ", path, "  ", value), owner, self.width)

    def _is_dead(self, leaf: Leaf) -> bool:
        """Whether it is a reference to an entity that has gone."""
        dead, place = (self._dead.result or {}).get("references", []), self._target_of(leaf)
        wanted = place and (place.entity or 0, place.path, leaf.value)
        return any((each["entity"], each["path"], each["target"]) == wanted for each in dead)

    def _suspicion(self, leaf: Leaf) -> tuple[bool, bool, bool, bool, int]:
        """First a dead reference; then what the world holds, the line names, is empty or NaN, and is named last."""
        is_odd = not leaf.value or (isinstance(leaf.value, dict) and is_number(leaf.value))
        column = self._column_of(leaf)
        return self._is_dead(leaf), self._target_of(leaf) is not None, column >= 0, is_odd, column

    def _column_of(self, leaf: Leaf) -> int:
        """Where the line last names a value, a list that it is in, or a variable that is called as its field is."""
        path = leaf.path.partition("[")[0]
        names = "|".join(map(re.escape, (path, path.rpartition(".")[2])))
        found = re.finditer(rf"(?<![\w.])({names})\b", self.stop["code"] or "")
        return max((each.start() for each in found), default=-1)

    def _target_of(self, leaf: Leaf) -> Subject | None:
        name = _VARIABLE.findall(leaf.path)[0]
        owner = (self.stop.get("owners") or {}).get(name)
        if not owner and name in self._full_names:
            owner = {"entity": None, "path": self._full_names[name]}
        return Subject(owner["entity"], owner["path"] + leaf.path.removeprefix(name)) if owner else None

    def target(self) -> Subject | None:
        if self.chosen and self._is_dead(self.chosen):
            return Subject(self.chosen.value, "alive")
        return self._target_of(self.chosen) if self.chosen else None

    def is_on_number(self) -> bool:
        return is_number(self.chosen.value) and not self._is_dead(self.chosen)

    def source(self) -> Place | None:
        return (self.stop["file"], self.stop["line"]) if self.stop.get("file") else None

    @key("v enter", "view", when=lambda self: self.current)
    def view(self) -> None:
        self.app.push_screen(TextReader(self.chosen.path, line(show_value(self.chosen.value, exact=True))))
