"""Plotted numbers, one above another on one axis of frames: the Plots tab, and the pane beneath the other tabs."""

import math
from bisect import bisect_left
from functools import lru_cache

from textual import events
from textual.content import Content

from debugserver.protocol.display import show_value
from inspector_tui.game.game import Game
from inspector_tui.game.plots import PlotData
from inspector_tui.game.targets import Pointer, Subject, pointed_at
from inspector_tui.kit.charts import column_of, curve, joined
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.notices import say
from inspector_tui.kit.rows import Line, LineList
from inspector_tui.kit.text import MUTED, NOTABLE, STATE_STYLES, fit, line, rough
from inspector_tui.widgets.entities import EntityList
from inspector_tui.widgets.map import MapView

_AXIS_CELLS = 8
_FEWEST_LINES = 4
_LINES_WANTED = 6
_CELLS_PER_TICK = 16


class Charts(LineList):
    """A plot's title is a row, and its curve is captions."""

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game, self._set = game, game.plots
        self._span = (0, 1)

    def on_mount(self) -> None:
        for source in (self._set, self._game.playhead):
            source.subscribe(self, self.rebuild)

    def rebuild(self) -> None:
        if self.display:
            super().rebuild()
            self.offer_cursor()

    def on_show(self) -> None:
        self.rebuild()

    def placeholder(self) -> Content:
        return line(("Nothing is plotted. Press f on a number in Details or Resources, or on a filtered list.", MUTED))

    @property
    def _columns(self) -> int:
        return max(2, self.width - _AXIS_CELLS)

    def build(self) -> list[Line]:
        plots = self._set.plots
        if not plots:
            return []
        ends = [frame for plot in plots for frame in (*plot.frames[:1], *plot.frames[-1:])]
        replay, now = self._game.link.replay, self._game.playhead.frame
        first = 0 if replay else min([now, *ends])
        self._span = first, max(first + 1, replay["frames"] if replay else now, *ends)
        height, rules = max(_FEWEST_LINES, (self.page - 1) // len(plots)) - 1, self._rules()
        rows = []
        for index, plot in enumerate(plots):
            style = STATE_STYLES[(5 + index * 2) % len(STATE_STYLES)]
            title = line(" ", (plot.label, f"bold {style}"), "  ", _value_in(plot, now, is_live=not replay))
            rows += [Line(title, plot.label, plot), *map(Line, self._chart(plot, height, style, rules))]
        return [*rows, Line(self._axis())]

    def _column(self, frame: float) -> int:
        return column_of(frame, *self._span, self._columns)

    def _transitions(self) -> list[tuple[int, list[str]]]:
        track, (first, last) = self._game.playhead.track, self._span
        spans = track.spans[1:] if track else []
        return [(self._column(span.frame), span.stack) for span in spans if first <= span.frame <= last]

    def _rules(self) -> dict[int, tuple[str, str]]:
        """The lines that run down behind the curves: transitions, and where the replay stands."""
        rules = {column: ("┊", f"{self._game.top_style(stack)} {MUTED}") for column, stack in self._transitions()}
        return rules | ({self._column(self._game.playhead.frame): ("│", NOTABLE)} if self._game.link.replay else {})

    def _chart(self, plot: PlotData, height: int, style: str, rules: dict[int, tuple[str, str]]) -> list[Content]:
        texts, low, high = _drawn(plot, len(plot.frames), self._span, self._columns, height)
        if not texts:
            return [line(("   " + plot.note, MUTED)), *[Content()] * (height - 1)]
        labels = {height // 2: low} if low == high else {0: high, height - 1: low}
        rows = []
        for y, text in enumerate(texts):
            label = f"{rough(labels[y])} ┤" if y in labels else "│"
            cells = (rules.get(x, (" ", style)) if each == " " else (each, style) for x, each in enumerate(text))
            rows.append(fit(line((label, MUTED)), _AXIS_CELLS, right=True) + joined(cells))
        return rows

    def _axis(self) -> Content:
        """Round frame numbers along a rule, and the name of each state that came to the top."""
        cells, (first, last) = [("─", MUTED)] * self._columns, self._span
        least = max(1, (last - first) * _CELLS_PER_TICK / self._columns)
        step = next(size for each in (1, 2, 5, 10) if (size := each * 10 ** int(math.log10(least))) >= least)
        labels = [(column, "".join(stack[-1:]), self._game.top_style(stack)) for column, stack in self._transitions()]
        labels += [(self._column(at), f"{at:,}", MUTED) for at in range(-(-first // step) * step, last + 1, step)]
        for column, text, style in labels:
            marks = [(each, style) for each in line("┴", text, " ").plain]
            if text.isascii() and cells[column : column + len(marks)] == [("─", MUTED)] * len(marks):
                cells[column : column + len(marks)] = marks
        return fit(line(("frame └", MUTED)), _AXIS_CELLS, right=True) + joined(cells)

    def on_click(self, event: events.Click) -> None:
        offset, playhead = event.get_content_offset(self), self._game.playhead
        row = self.row_at(self.top + offset.y) if offset is not None else None
        if offset is not None and row and not row.subject and self._game.link.replay and playhead.can_move:
            first, last = self._span
            playhead.go_to_frame(round(first + (last - first) * (offset.x - _AXIS_CELLS) / (self._columns - 1)))


class DockedCharts(Charts, can_focus=False):
    BORDER_TITLE = "Plots"

    def rebuild(self) -> None:
        self.set_class(bool(self._set.plots), "-has-plots")
        self.want(len(self._set.plots) * _LINES_WANTED + 1)
        super().rebuild()


class PlotsPane(Charts, Pointer):
    HELP_TITLE = "Plots"
    HELP = "A live game is sampled from now on. A replay shows the whole run, and a click on a curve goes there."

    def target(self) -> Subject | None:
        return self.current.subject.target if self.current else None

    def _subject(self) -> dict[str, object] | None:
        focused = self.screen.focused
        if isinstance(focused, Pointer) and (target := pointed_at(self)):
            return target.params if focused.is_on_number() else None
        where = self._game.scope.where
        return {"count": where} if where and isinstance(focused, EntityList | MapView) else None

    @key(
        "f",
        lambda self: "plot" if self._subject() else "",
        "Plot the number under the cursor, or count the filter's matches",
        anywhere=True,
    )
    def add(self) -> None:
        if subject := self._subject():
            self._set.add(subject)
            if not self.screen.has_class("-tall"):
                activate(self)
        else:
            say(self, "Move to a number of an entity or a resource first, or filter the entities to count them.")

    @key("8", "", "Show the plots", anywhere=True)
    def open(self) -> None:
        activate(self)

    @key("x delete", "remove", "Remove the plot", when=lambda self: self.current)
    def remove_current(self) -> None:
        assert self.current
        self._set.remove(self.current.subject)


def _value_in(plot: PlotData, frame: int, is_live: bool) -> str:
    """The value in that frame, if it was sampled. A live plot and the frame come by separate watches."""
    index = len(plot.frames) - 1 if is_live else bisect_left(plot.frames, frame)
    is_there = 0 <= index < len(plot.frames) and abs(plot.frames[index] - frame) <= (30 if is_live else 0)
    return show_value(plot.values[index]) if is_there else ""


@lru_cache(16)
def _drawn(
    plot: PlotData, count: int, span: tuple[int, int], width: int, height: int
) -> tuple[list[str], float, float]:
    """A plot's curve, with its least and its greatest value. A replay's has too many points to draw at each seek.

    `count` is there for the cache, as the points come after the plot.
    """
    points = [(x, y) for x, y in zip(plot.frames, plot.values, strict=True) if isinstance(y, int | float)]
    if not points:
        return [], 0, 0
    low, high = min(y for _, y in points), max(y for _, y in points)
    return curve(points, span, (low, high), width, height), low, high
