"""The Map tab. The game counts its entities on a grid, one *cell* to a character, so any number can be drawn."""

import math
from collections import defaultdict
from functools import cache
from itertools import groupby
from typing import Any

from rich.segment import Segment
from rich.style import Style as RichStyle
from textual import events
from textual.content import Content
from textual.strip import Strip
from textual.style import Style

from debugserver.protocol.limits import MAX_MAP_CELLS
from inspector_tui.game.feed import Params
from inspector_tui.game.game import NO_STATE, Game
from inspector_tui.game.values import leaves
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.layout import Pane
from inspector_tui.kit.prompt import Option, Question, ask
from inspector_tui.kit.text import MUTED, NOTABLE, line, rough, spread

Cell = dict[str, Any]
Place = tuple[int, int]

_CROWDS = "·•●"
_SELECTED = "◆"
_AUTOMATIC = "(automatic)"


class MapCanvas(Pane):
    ALLOW_SELECT = False

    def __init__(self, game: Game, hz: float = 4) -> None:
        super().__init__()
        self._game = game
        self._position: str | None = None
        self._cells: dict[Place, Cell] = {}
        self._marked: Place | None = None
        self._strips: list[Strip] | None = None
        self.feed = game.link.feed(self, "map", self._params, hz=hz)

    def on_mount(self) -> None:
        self.feed.subscribe(self, self._take)
        self._game.scope.subscribe(self, self._start_over)
        self._game.selection.subscribe(self, self._move_mark)
        self.app.theme_changed_signal.subscribe(self, lambda _: self._redraw())

    def on_resize(self) -> None:
        self._redraw()

    def _params(self) -> Params | None:
        width, height = self.size.width, self.size.height - 1
        if width < 1 or height < 1:
            return None
        grid = {"width": width, "height": min(height, MAX_MAP_CELLS // width)}
        return grid | {"where": self._game.scope.where, "position": self._position}

    def _start_over(self) -> None:
        self.feed.clear()
        self.feed.ask_again()

    def _take(self) -> None:
        shared: dict[Place, list[Cell]] = defaultdict(list)
        for cell in self.feed.result["cells"] if self.feed.result else ():
            shared[cell["x"], cell["y"]].append(cell)
        # Where states share a cell, what moves shows over what is paused, and the few over the many.
        self._cells = {place: min(cells, key=lambda c: (_is_paused(c), c["count"])) for place, cells in shared.items()}
        self._redraw()

    def _redraw(self) -> None:
        self._strips, self._marked = None, self._selected_place()
        self.refresh()

    def _move_mark(self) -> None:
        if self.display and self._selected_place() != self._marked:
            self._redraw()

    def _selected_place(self) -> Place | None:
        result, entity = self.feed.result, self._game.selection.living_row
        if not result or not result["bounds"] or not entity:
            return None
        values, bounds, place = leaves(entity["values"]), result["bounds"], []
        for axis, size in (("x", result["width"]), ("y", result["height"])):
            value = _find(values, f"{result['position']}.{axis}")
            low, high = bounds[f"min_{axis}"], bounds[f"max_{axis}"]
            if not isinstance(value, int | float):
                return None
            share = 0.5 if high == low else (value / 2 - low / 2) / (high / 2 - low / 2)
            # The entity's values may be a few frames newer than the map, and so just outside it.
            if not -0.1 <= share <= 1.1 or (high == low and not math.isclose(value, low, rel_tol=0.1, abs_tol=1)):
                return None
            place.append(max(0, min(size - 1, int(share * size))))
        return place[0], place[1]

    # Drawing

    def render_line(self, y: int) -> Strip:
        if self._strips is None:
            self._strips = self._plot() if self._cells else list(map(self._strip, self._placeholder()))
        strip = self._strips[y] if y < len(self._strips) else Strip([])
        return strip.crop_extend(0, self.size.width, self.visual_style.rich_style)

    def _strip(self, text: Content) -> Strip:
        return Strip(text.render_segments(self.visual_style))

    def _placeholder(self) -> list[Content]:
        result = self.feed.result
        if result and result["position"] is None:
            text = self.feed.if_empty("Nothing here has a numeric x and y. A component or field with both is plotted.")
        else:
            text = self.feed.if_empty("Nothing to plot. Press c to plot another position, or / to change the filter.")
        return [each.pad_left(1) for each in text.wrap(max(8, self.size.width - 2))]

    def _plot(self) -> list[Strip]:
        @cache
        def resolve(style: str) -> RichStyle:
            return (self.visual_style + Style.parse(style)).rich_style

        width, height = self.feed.result["width"], self.feed.result["height"]
        colours = {name: self._game.style_of(name) for name in self._game.state_names()}
        largest = math.log(max(4, *(cell["count"] for cell in self._cells.values())) + 1)
        grid = [[(" ", "")] * width for _ in range(height)]
        for (x, y), cell in self._cells.items():
            crowd = _CROWDS[int(math.log(cell["count"]) / largest * len(_CROWDS))]
            grid[y][x] = crowd, colours.get(cell["state"], "") + (f" {MUTED}" if _is_paused(cell) else " bold")
        if place := self._marked:
            grid[place[1]][place[0]] = _SELECTED, "reverse bold"
        runs = ([(style, "".join(mark for mark, _ in run)) for style, run in groupby(row, _style)] for row in grid)
        strips = [Strip([Segment(text, resolve(style)) for style, text in row], width) for row in runs]
        return [*strips, self._strip(self._legend())]

    def _legend(self) -> Content:
        result = self.feed.result
        states = dict.fromkeys(cell["state"] for cell in result["cells"] if not self._game.link.is_stateless)
        names = [line(("• " + (name or NO_STATE), self._game.style_of(name)), " ") for name in states]
        if result["unplaced"]:
            names.insert(0, line((f"{result['unplaced']:,} not finite ", NOTABLE)))
        bounds = {name: rough(value) for name, value in result["bounds"].items()}
        spans = " x {min_x} to {max_x}, y {min_y} to {max_y} ".format(**bounds)
        left, right = line(" ", *names), line((result["position"], "$text-primary"), (spans, MUTED))
        is_roomy = left.cell_length + right.cell_length < self.size.width
        return spread(left, right if is_roomy else line((result["position"], "$text-primary")), self.size.width)

    def on_click(self, event: events.Click) -> None:
        self._select_nearest((event.x, event.y), list(self._cells))

    def _select_nearest(self, origin: Place, places: list[Place]) -> None:
        if places:
            # A character is about twice as tall as it is wide.
            nearest = min(places, key=lambda place: math.hypot(place[0] - origin[0], 2 * (place[1] - origin[1])))
            self._game.selection.choose(self._cells[nearest]["entity"])


class MapView(MapCanvas, can_focus=True):
    HELP_TITLE = "Map"
    HELP = "Larger dots are larger crowds, and dim ones are paused or disabled. Arrows and clicks select."

    def _select_towards(self, dx: int, dy: int) -> None:
        x, y = self._marked or (self.size.width // 2, self.size.height // 2)
        ahead = [place for place in self._cells if (place[0] - x) * dx + (place[1] - y) * dy > 0]
        self._select_nearest((x, y), ahead if self._marked else list(self._cells))

    @key("left")
    def select_left(self) -> None:
        self._select_towards(-1, 0)

    @key("right", "select")
    def select_right(self) -> None:
        self._select_towards(1, 0)

    @key("up")
    def select_above(self) -> None:
        self._select_towards(0, -1)

    @key("down")
    def select_below(self) -> None:
        self._select_towards(0, 1)

    @key("2", "", "Show the map", anywhere=True)
    def open(self) -> None:
        activate(self)

    @key("enter", "details", when=lambda self: self._game.selection.reference)
    def go_to_details(self) -> None:
        activate(self.screen.query_one("EntityFields"))

    @key("c", "position", "Choose the position to plot")
    def choose_position(self) -> None:
        def options() -> list[Option]:
            paths = [path for each in self._game.vocabulary.components() for path in each["positions"]]
            return [*map(Option, paths), Option(_AUTOMATIC)]

        def plot(path: str) -> None:
            self._position = None if path == _AUTOMATIC else path
            self._start_over()

        self._game.vocabulary.refresh()
        ask(self, Question("plot", plot, options))

    @key("escape", "clear", when=lambda self: self._game.scope.where)
    def clear(self) -> None:
        self._game.scope.change("", None)


def _is_paused(cell: Cell) -> bool:
    return bool(cell["paused"] == cell["count"])


def _style(drawn: tuple[str, str]) -> str:
    return drawn[1]


def _find(values: dict[str, Any], path: str) -> Any:
    """A path that starts with `*` starts at any component."""
    if not path.startswith("*"):
        return values.get(path)
    return next((value for each, value in values.items() if each.partition(".")[2] == path[2:]), None)
