"""Lists that draw only their visible lines.

A list has `count` rows, of which it may hold only a *window*. A row's *identity* stays the same from one
refresh to the next, and the cursor sticks to it. A row without one is a caption, which the cursor skips.
"""

from collections.abc import Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.widgets import Input

from inspector_tui.kit.keys import Transient, key
from inspector_tui.kit.text import MUTED, line
from inspector_tui.kit.viewport import Viewport

Row = TypeVar("Row")


class RowList(Viewport, Generic[Row], can_focus=True):
    KEEPS_CURSOR = False
    """The cursor shows even without the focus."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Row] = ()
        self.cursor: Hashable | None = None
        self._first = 0
        self._index = 0  # Where the cursor is, or was last seen.
        self._awaits_row = False

    # What a subclass says

    def identify(self, row: Row) -> Hashable | None:
        raise NotImplementedError

    def draw(self, row: Row) -> Content:
        raise NotImplementedError

    def heading(self) -> Content:
        return Content()

    def placeholder(self) -> Content:
        """What to say in place of no rows."""
        return Content()

    def holds_still(self) -> bool:
        """Whether the visible rows stay where they are on screen when others come or go above them."""
        return False

    def picked(self, row: Row) -> None:
        """The user moved the cursor to this row."""

    def clicked(self, row: Row, times: int) -> None:
        if times == 2:
            self.app.simulate_key("enter")

    # Rows

    @property
    def current(self) -> Row | None:
        """The row under the cursor."""
        row = self.row_at(self._index)
        return row if row is not None and self.cursor is not None and self.identify(row) == self.cursor else None

    @property
    def cursor_line(self) -> int:
        """The cursor's line in the widget's content."""
        return self._index - self.top + self.HEADING_LINES

    def row_at(self, index: int) -> Row | None:
        return self.rows[index - self._first] if 0 <= index - self._first < len(self.rows) else None

    def index_of(self, identity: Hashable | None) -> int | None:
        indexes = (index for index, row in enumerate(self.rows, self._first) if self.identify(row) == identity)
        return None if identity is None else next(indexes, None)

    def show(self, rows: Sequence[Row], first: int = 0, count: int | None = None) -> None:
        """Replace the rows. The cursor stays on its row, and in view if it was."""
        had_current, was_in_view = self.current is not None, self.cursor_is_in_view()
        visible = range(self.top, self.top + self.page) if self.holds_still() else ()
        anchors = [(self.identify(row), index) for index in visible if (row := self.row_at(index)) is not None]
        self.rows, self._first, self.count = rows, first, len(rows) if count is None else count
        slide = next((now - was for identity, was in anchors if (now := self.index_of(identity)) is not None), 0)
        self.top = max(0, min(self.top + slide, self.last_top))
        self._index = max(0, self._index + slide)
        if self._awaits_row:
            self._take_row(min(self._index, max(0, self.count - 1)))
        else:
            self.point_at(self.cursor)
            if was_in_view:
                self.scroll_to_cursor()
        if had_current != (self.current is not None):
            self.screen.refresh_bindings()
        self.redraw()

    def point_at(self, identity: Hashable | None) -> None:
        """Put the cursor on a row, here or not, without scrolling."""
        self.cursor, self._awaits_row = identity, False
        if (index := self.index_of(identity)) is not None:
            self._index = index
        self.redraw()

    def go_to(self, index: int, direction: int = 1) -> None:
        """Move the cursor, past any captions, and scroll to it."""
        index = max(0, min(index, self.count - 1))
        self._scroll_into_view(index)
        onward = range(index, self.count if direction > 0 else -1, direction)
        backward = range(index, -1 if direction > 0 else self.count, -direction)
        for candidates in (onward, backward):
            for each in candidates if self.count else ():
                if (row := self.row_at(each)) is None or self.identify(row) is not None:
                    self._take_row(each)
                    if candidates is onward:
                        self._scroll_into_view(each)
                    return

    def _take_row(self, index: int) -> None:
        row = self.row_at(index)
        self._index, self._awaits_row = index, row is None
        if row is not None:
            self.cursor = self.identify(row)
            self.picked(row)
        self.redraw()

    def cursor_is_in_view(self) -> bool:
        return self.current is not None and self.top <= self._index < self.top + self.page

    def take_room(self, room: Size) -> None:
        was_in_view = bool(self.room.height) and self.cursor_is_in_view()
        super().take_room(room)
        # What takes the room for typing soon gives it back.
        if was_in_view and not isinstance(self.screen.focused, Input | Transient):
            self.scroll_to_cursor()

    def scroll_to_cursor(self) -> None:
        if self.current is not None and not self.cursor_is_in_view():
            self._scroll_into_view(self._index)

    def _scroll_into_view(self, index: int) -> None:
        if self.room.height:
            self.jump(min(index, max(self.top, index - self.page + 1)))

    def _move(self, rows: int) -> None:
        direction = 1 if rows > 0 else -1
        if self._awaits_row or self.current is not None:
            wanted = self._index + rows
            self.go_to(wanted, direction)
            # Captions beyond the last row that the cursor can be on must be reachable too.
            if self._index != wanted and self.room.height:
                self.jump(self.top + direction if abs(rows) == 1 else wanted)
        else:
            self.go_to(max(self.top, min(self._index, self.top + self.page - 1)), direction)

    # Keys and mouse

    @key("up k")
    def move_up(self) -> None:
        self._move(-1)

    @key("down j")
    def move_down(self) -> None:
        self._move(1)

    @key("pageup")
    def move_page_up(self) -> None:
        self._move(-self.page)

    @key("pagedown")
    def move_page_down(self) -> None:
        self._move(self.page)

    @key("home")
    def move_to_start(self) -> None:
        self.go_to(0)

    @key("end")
    def move_to_end(self) -> None:
        self.go_to(self.count - 1, -1)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y < self.HEADING_LINES or offset.x >= self.width:
            return
        index = self.top + offset.y - self.HEADING_LINES
        if (row := self.row_at(index)) is not None and self.identify(row) is not None:
            self._take_row(index)
            self.clicked(row, event.chain)
            self.screen.refresh_bindings()

    def on_focus(self) -> None:
        self.redraw()

    def on_blur(self) -> None:
        self.redraw()

    def arrive(self) -> None:
        """The focus has come here. Unlike `on_focus`, this happens before the next key."""
        if self.current is None and not self._awaits_row:
            self.go_to(self.top)

    def offer_cursor(self) -> None:
        """For a list that gets the focus before its rows. With no cursor, the footer would lack its keys."""
        if self.count and self.cursor is None and self.screen.focused is self:
            self.arrive()
            self.screen.refresh_bindings()

    # Drawing

    def line_at(self, y: int) -> Content:
        if not self.count:
            wrapped = self.placeholder().wrap(max(8, self.width - 2))
            return wrapped[y].pad_left(1) if y < len(wrapped) else Content()
        if y < self.HEADING_LINES:
            return self.heading()
        index = self.top + y - self.HEADING_LINES
        if (row := self.row_at(index)) is not None:
            return self.draw(row)
        return line((" …", MUTED)) if index < self.count else Content()

    def has_cursor_at(self, y: int) -> bool:
        is_there = y >= self.HEADING_LINES and y == self.cursor_line
        return is_there and (self.has_focus or self.KEEPS_CURSOR) and (self._awaits_row or self.current is not None)


class Line(NamedTuple):
    text: Content
    identity: Hashable | None = None
    subject: Any = None
    """What the line stands for."""


class LineList(RowList[Line]):
    """A short list, whose lines are all made at once to fit its size."""

    def build(self) -> list[Line]:
        raise NotImplementedError

    def rebuild(self) -> None:
        self.show(self.build())

    def identify(self, row: Line) -> Hashable | None:
        return row.identity

    def draw(self, row: Line) -> Content:
        return row.text

    def resized(self) -> None:
        self.rebuild()


class Tail(RowList[Row]):
    """A list that grows at its end. It follows the end until the user scrolls away or picks a row."""

    def __init__(self) -> None:
        super().__init__()
        self._at_end = True

    @property
    def _follows(self) -> bool:
        return self._at_end and self.cursor is None

    def holds_still(self) -> bool:
        return not self._follows

    def show(self, rows: Sequence[Row], first: int = 0, count: int | None = None) -> None:
        follows = self._follows
        super().show(rows, first, count)
        if follows:
            self.follow()
        else:
            self._at_end = self.top == self.last_top

    @key("end", "follow", when=lambda self: not self._follows)
    def move_to_end(self) -> None:
        self.follow()

    def follow(self) -> None:
        self.point_at(None)
        self._index = self.count
        self.jump(self.count)

    def arrive(self) -> None:
        """Taking the focus is no reason to stop following."""

    def resized(self) -> None:
        if self._follows:
            self.follow()

    def jump(self, top: int) -> None:
        super().jump(top)
        self._at_end = self.top == self.last_top
