"""Columns of panes, in which the room goes to what has content.

A pane *wants* a height, or else takes whatever is left. Where there is too little, each gets a share by its *weight*.
"""

from collections.abc import Sequence

from textual.containers import Container
from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

_BORDER_LINES = 2


class Pane(Widget):
    """A widget that says how much room it can use."""

    weight = 2
    wanted: int | None = None

    def want(self, lines: int, *, keep: bool = False) -> None:
        """Ask for that many lines inside the border. To `keep` what it had stops the other panes from jumping."""
        if (height := max(lines + _BORDER_LINES, (keep and self.wanted) or 0)) != self.wanted:
            self.wanted = height
            # A container forgets its arrangement only when a child of its own asks for a layout.
            for node in self.ancestors_with_self:
                if isinstance(node, Widget) and isinstance(node.parent, Panes):
                    node.refresh(layout=True)


class Panes(Container):
    def columns(self, panes: list[Widget], width: int) -> list[tuple[int, list[Widget]]]:
        """The displayed panes as columns, each with its width."""
        return [(width, panes)]

    @property
    def layout(self) -> Layout:
        return _SHARING


class _Sharing(Layout):
    def arrange(self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True) -> ArrangeResult:
        assert isinstance(parent, Panes)
        placements, x = [], 0
        for width, panes in parent.columns(children, size.width):
            y = 0
            for pane, height in zip(panes, _share(size.height, panes), strict=True):
                placements.append(WidgetPlacement(Region(x, y, width, height), NULL_OFFSET, NULL_SPACING, pane))
                y += height
            x += width
        return placements


_SHARING = _Sharing()


def _share(room: int, panes: Sequence[Widget]) -> list[int]:
    weights = [getattr(pane, "weight", Pane.weight) for pane in panes]
    wants = [getattr(pane, "wanted", None) or room for pane in panes]
    heights, weight_left = [0] * len(panes), sum(weights)
    # The most modest go first, so that what they leave goes to the others.
    for index in sorted(range(len(panes)), key=lambda index: wants[index] / weights[index]):
        heights[index] = min(wants[index], round(room * weights[index] / weight_left))
        room, weight_left = room - heights[index], weight_left - weights[index]
    if heights:
        heights[-1] += room
    return heights
