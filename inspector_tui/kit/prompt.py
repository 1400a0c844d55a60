"""The prompt: one line that asks for a value or a choice, while the screen behind it stays live."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.geometry import Region
from textual.widget import Widget
from textual.widgets import Label

from inspector_tui.kit.field import Suggestion, TextField
from inspector_tui.kit.keys import key
from inspector_tui.kit.notices import say
from inspector_tui.kit.text import fit, line

_FOOTER_LINES = 2


class Option(NamedTuple):
    label: str
    note: str = ""
    style: str = ""
    value: Any = None
    """What choosing it gives, if not its label."""


@dataclass(frozen=True)
class Question:
    label: str
    then: Callable[[Any], object]
    """Gets the chosen option's value, or else the typed text."""
    options: Callable[[], Iterable[Option]] = tuple
    only_options: bool = False
    takes_numbers: bool = False
    """A typed number is the answer, and no search for the options that hold its digits."""
    text: str = ""
    placeholder: str = ""
    at: Region | None = None
    """The line of the screen to cover, if not the one above the footer."""


def ask(asker: Widget, question: Question) -> None:
    asker.screen.query_one(Prompt).open(question)


class Prompt(Horizontal):
    def __init__(self) -> None:
        super().__init__()
        self._label = Label()
        self._answer = _Answer(self)
        self._came_from: Widget | None = None

    def compose(self) -> ComposeResult:
        yield self._label
        yield self._answer

    def on_mount(self) -> None:
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._place())
        self.watch(self.screen, "focused", self._focus_moved)

    def open(self, question: Question) -> None:
        if not self.display:
            self._came_from = self.screen.focused
        self.display = True
        self.screen.set_focus(self._answer, scroll_visible=False)
        self._answer.pose(question)
        self._place()
        label = line(question.label)
        self._label.update(fit(label, min(label.cell_length, self._spot(question).width * 2 // 3)))

    def close(self) -> None:
        self.screen.set_focus(self._came_from, scroll_visible=False)
        self.display = False

    def _spot(self, question: Question) -> Region:
        width, height = self.screen.size
        return question.at or Region(0, height - _FOOTER_LINES - 1, width, 1)

    def _place(self) -> None:
        spot = self._spot(self._answer.question)
        if self.display and spot != self.region:
            self.styles.offset, self.styles.width = (spot.x, spot.y), spot.width

    def _focus_moved(self) -> None:
        # Nothing has the focus while the terminal's window does not, and what was typed must outlast that.
        if self.screen.focused not in (None, self._answer):
            self.display = False


class _Answer(TextField):
    def __init__(self, prompt: Prompt) -> None:
        self._prompt = prompt
        self._options: list[Option] = []
        self.question = Question("", print)
        super().__init__()

    def pose(self, question: Question) -> None:
        self.question, self.placeholder, self.highlighted = question, question.placeholder, None
        self.set_text(question.text)
        self.select_all()
        self.suggest()

    def find_suggestions(self) -> list[Suggestion]:
        typed = self.value.casefold()
        found = [each for each in self.question.options() if _has_words(each.label.casefold(), typed)]
        if self.question.takes_numbers and typed[:1].isdecimal():
            found = [each for each in found if each.label == typed]
        if typed:
            found.sort(key=lambda each: (each.label != self.value, not each.label.casefold().startswith(typed)))
        self._options = found
        return [Suggestion(each.label, each.note, each.label, len(each.label), each.style) for each in found]

    def offer(self, suggestions: list[Suggestion], highlighted: int | None = None) -> None:
        super().offer(suggestions, (highlighted or 0) if suggestions else None)

    @key("enter", lambda self: "choose" if self.suggestions else "ok")
    def enter(self) -> None:
        question, answer = self.question, self.value
        if self.highlighted is not None:
            option = self._options[self.highlighted]
            answer = option.label if option.value is None else option.value
        elif question.only_options:
            say(self, "Nothing in the list has that text.")
            return
        self._prompt.close()
        question.then(answer)

    def cancel(self) -> None:
        self._prompt.close()


def _has_words(label: str, typed: str) -> bool:
    return all(word in label for word in typed.split())
