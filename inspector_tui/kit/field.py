"""A one-line text field with suggestions, and the popup that lists them."""

from dataclasses import replace
from typing import ClassVar, NamedTuple

from rich.highlighter import Highlighter
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region
from textual.widget import Widget
from textual.widgets import Input

from debugserver.protocol.text import printable
from inspector_tui.kit.keys import key
from inspector_tui.kit.text import MUTED, fit, line

_MOST_LINES = 10
_WIDEST_LABEL = 52


class Suggestion(NamedTuple):
    label: str
    note: str
    text: str
    """What the whole field becomes, with the cursor at `cursor`."""
    cursor: int
    style: str = ""


class _Sanitizer(Highlighter):
    """Stands a mark in for each character that a terminal would act on, keeping the text's length."""

    def highlight(self, text: Text) -> None:
        text.plain = "".join(each if printable(each) == each else "�" for each in text.plain)


class TextField(Input):
    # With priority, an editing key acts before the next key is read, as the app's own keys do.
    BINDINGS: ClassVar[list[BindingType]] = [
        replace(each, priority=True) for each in Input.BINDINGS if isinstance(each, Binding)
    ]

    def __init__(self, placeholder: str = "") -> None:
        self.suggestions: list[Suggestion] = []
        self.highlighted: int | None = None
        super().__init__(placeholder=placeholder, highlighter=_Sanitizer(), select_on_focus=False, compact=True)
        self.cursor_blink = False

    # What a subclass says

    def find_suggestions(self) -> list[Suggestion]:
        return []

    def submit(self) -> None:
        raise NotImplementedError

    def cancel(self) -> None:
        raise NotImplementedError

    # Text and suggestions

    def take_typing(self, text: str) -> None:
        self.replace(text, *self.selection)

    def set_text(self, text: str, cursor: int | None = None) -> None:
        self.value = text
        self.cursor_position = len(text) if cursor is None else cursor

    def suggest(self) -> None:
        """Bring the suggestions up to date. The highlight stays on its suggestion."""
        if self.is_attached and self.screen.focused is self:
            held = None if self.highlighted is None else self.suggestions[self.highlighted].text
            found = self.find_suggestions()
            self.offer(found, next((index for index, each in enumerate(found) if each.text == held), None))

    def offer(self, suggestions: list[Suggestion], highlighted: int | None = None) -> None:
        self.suggestions, self.highlighted = suggestions, highlighted
        self.screen.query_one(Popup).place()
        self.screen.refresh_bindings()

    def watch_value(self) -> None:
        self.highlighted = None
        self.suggest()

    def watch_selection(self) -> None:
        self.suggest()

    # Keys

    @key("enter", "ok")
    def enter(self) -> None:
        if self.highlighted is None:
            self.submit()
        else:
            self.complete()

    @key("tab", lambda self: "complete" if self.suggestions else "")
    def complete(self) -> None:
        if self.suggestions:
            chosen = self.suggestions[self.highlighted or 0]
            self.highlighted = None
            self.set_text(chosen.text, chosen.cursor)

    @key("down")
    def highlight_next(self) -> None:
        self.move_highlight(1)

    @key("up shift+tab")
    def highlight_previous(self) -> None:
        self.move_highlight(-1)

    @key("escape", "cancel")
    def escape(self) -> None:
        self.cancel()

    def move_highlight(self, step: int) -> None:
        if self.suggestions:
            start = min(step, 0) if self.highlighted is None else self.highlighted + step
            self.offer(self.suggestions, start % len(self.suggestions))


class Popup(Widget):
    """Lists the suggestions of the focused field, beside it. A screen with fields has one."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._region = Region()

    @property
    def _field(self) -> TextField | None:
        focused = self.screen.focused
        return focused if isinstance(focused, TextField) and focused.suggestions else None

    def on_mount(self) -> None:
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self.place())
        self.watch(self.screen, "focused", self.place)

    def place(self) -> None:
        field = self._field
        # A field that has just appeared has no place until the next layout.
        self.display = field is not None and bool(field.region)
        if field is None or not self.display:
            return
        screen, beside = self.screen.size, field.region
        notes = max(line(each.note).cell_length for each in field.suggestions)
        width = min(screen.width, self._label_width(field) + notes + (6 if notes else 4))
        height = min(len(field.suggestions), _MOST_LINES) + 2
        y = beside.bottom if beside.y < screen.height // 2 else beside.y - height
        word_start = max(0, field.suggestions[0].cursor - len(field.suggestions[0].label))
        region = Region(max(0, min(beside.x + word_start - 2, screen.width - width)), y, width, height)
        if region != self._region:
            self._region = region
            self.styles.offset, self.styles.width, self.styles.height = (region.x, y), width, height
        hidden = len(field.suggestions) - _MOST_LINES - self._first_shown(field)
        self.border_subtitle = f"{hidden} more" if hidden > 0 else None

    def render(self) -> Content:
        if (field := self._field) is None:
            return Content()
        first, label_width, rows = self._first_shown(field), self._label_width(field), []
        for index, each in enumerate(field.suggestions[first : first + _MOST_LINES], first):
            row = line(" ", fit(line((each.label, each.style)), label_width), "  ", (each.note, MUTED))
            row = fit(row.rstrip(), self.size.width)
            rows.append(line((row.plain, "reverse bold")) if index == field.highlighted else row)
        return Content("\n").join(rows)

    def on_click(self, event: events.Click) -> None:
        if (field := self._field) and (offset := event.get_content_offset(self)) is not None:
            field.highlighted = min(self._first_shown(field) + offset.y, len(field.suggestions) - 1)
            field.enter()

    def on_mouse_scroll_down(self) -> None:
        if field := self._field:
            field.move_highlight(1)

    def on_mouse_scroll_up(self) -> None:
        if field := self._field:
            field.move_highlight(-1)

    def _first_shown(self, field: TextField) -> int:
        return max(0, (field.highlighted or 0) - _MOST_LINES + 1)

    def _label_width(self, field: TextField) -> int:
        return min(_WIDEST_LABEL, max(line(each.label).cell_length for each in field.suggestions))
