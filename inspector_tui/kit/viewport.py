"""A scrolling window on any number of lines, which repaints only those that changed.

Textual's `ScrollView` lays out the whole screen again whenever its length changes, and in a running game the
number of entities changes all the time.
"""

from typing import ClassVar, NamedTuple

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.style import Style

from inspector_tui.kit.keys import key
from inspector_tui.kit.layout import Pane
from inspector_tui.kit.text import MUTED, line

_PAN_CELLS = 12
_WHEEL_LINES = 3
_THUMB = line(("▐", MUTED))


class _Drawn(NamedTuple):
    text: Content
    has_cursor: bool = False
    has_thumb: bool = False

    def looks_like(self, other: "_Drawn") -> bool:
        return self == other and self.text.spans == other.text.spans


class Viewport(Pane):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"viewport--cursor"}
    ALLOW_SELECT = False
    HEADING_LINES = 0

    def __init__(self) -> None:
        super().__init__()
        self.count = 0
        self.top = 0
        self.room = Size()
        """Its size, less the scrollbar, when it was last on screen."""
        self._pan = 0
        self._drawn: list[_Drawn] = []
        self._is_redraw_due = False
        self._titles = (Content(), Content())

    # What a subclass says

    def line_at(self, y: int) -> Content:
        raise NotImplementedError

    def has_cursor_at(self, y: int) -> bool:
        raise NotImplementedError

    def resized(self) -> None:
        """`room` has changed."""

    def prepare(self) -> None:
        """The visible lines are about to be asked for."""

    # Scrolling

    @property
    def width(self) -> int:
        return self.room.width

    @property
    def page(self) -> int:
        """How many rows fit."""
        return max(1, self.room.height - self.HEADING_LINES)

    @property
    def last_top(self) -> int:
        return max(0, self.count - self.page)

    def jump(self, top: int) -> None:
        self.top = max(0, min(top, self.last_top))
        self.redraw()

    def take_room(self, room: Size) -> None:
        self.room = room
        self.top = min(self.top, self.last_top)

    def on_resize(self) -> None:
        self.take_room(Size(max(0, self.size.width - 1), self.size.height))
        self.resized()
        self.redraw()
        self.refresh()  # Even a line whose text is the same was painted for the old width.

    @key("left")
    def pan_left(self) -> None:
        self._pan_to(self._pan - _PAN_CELLS)

    @key("right")
    def pan_right(self) -> None:
        if any(each.text.cell_length > self._pan + self.width for each in self._drawn):
            self._pan_to(self._pan + _PAN_CELLS)

    def _pan_to(self, pan: int) -> None:
        self._pan = max(0, pan)
        self.refresh()

    def on_mouse_scroll_up(self) -> None:
        self.jump(self.top - _WHEEL_LINES)

    def on_mouse_scroll_down(self) -> None:
        self.jump(self.top + _WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (offset := event.get_content_offset(self)) is not None and offset.x == self.width:
            self.capture_mouse()
            self._drag(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._drag(event)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _drag(self, event: events.MouseEvent) -> None:
        y = event.get_content_offset_capture(self).y - self.HEADING_LINES
        self.jump(round(self.last_top * y / max(1, self.page - 1)))

    # Drawing

    def set_titles(self, title: Content, subtitle: str = "") -> None:
        """Set the titles in the border, which repaints everything, only if they changed."""
        if (title, line(subtitle)) != self._titles or title.spans != self._titles[0].spans:
            self.border_title, self.border_subtitle = self._titles = title, line(subtitle)

    def redraw(self) -> None:
        """Bring the lines up to date, once for any number of calls in a row."""
        if not self._is_redraw_due:
            self._is_redraw_due = True
            self.call_next(self._repaint_changes)

    def _repaint_changes(self) -> None:
        self._is_redraw_due = False
        self.prepare()
        old, thumb = self._drawn, self._thumb()
        self._drawn = [_Drawn(self.line_at(y), self.has_cursor_at(y), y in thumb) for y in range(self.room.height)]
        changed = [y for y, new in enumerate(self._drawn) if y >= len(old) or not new.looks_like(old[y])]
        if changed:
            self.refresh(*(Region(0, y, self.width + 1, 1) for y in changed))

    def _thumb(self) -> range:
        if not self.last_top:
            return range(0)
        length = max(1, self.page * self.page // self.count)
        start = self.HEADING_LINES + round((self.page - length) * self.top / self.last_top)
        return range(start, start + length)

    def render_line(self, y: int) -> Strip:
        text, has_cursor, has_thumb = self._drawn[y] if y < len(self._drawn) else _Drawn(Content())
        base = self.visual_style
        if has_cursor and self.app.native_ansi_color:
            text, base = Content(text.plain), base + Style(reverse=self.has_focus, underline=not self.has_focus)
        elif has_cursor:
            base += Style(self.get_visual_style("viewport--cursor").background, bold=self.has_focus)
        pan = self._pan if self.count else 0
        segments = text.truncate(pan + self.width, ellipsis=True).render_segments(base)
        edge = (_THUMB if has_thumb else Content(" ")).render_segments(self.visual_style)
        return Strip([*Strip(segments).crop_extend(pan, pan + self.width, base.rich_style), *edge], self.width + 1)
