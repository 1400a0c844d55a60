"""The console: any command, in the syntax of `tecs-debug`."""

from collections import deque
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Label

from debugserver.client import CommandError, NoGameError
from debugserver.protocol.catalog import Catalog
from debugserver.protocol.display import block, pairs
from debugserver.protocol.reports import built_in_name, report
from debugserver.protocol.syntax import locate, parse_words
from debugserver.protocol.words import split
from inspector_tui.game.completion import complete_command
from inspector_tui.game.game import Game
from inspector_tui.kit.field import Suggestion, TextField
from inspector_tui.kit.keys import Transient, key
from inspector_tui.kit.rows import RowList
from inspector_tui.kit.text import BAD, KEY, MUTED, line

_MOST_LINES = 5_000
_FEWEST_LINES = 4


class Console(Vertical):
    HELP_TITLE = "Console"
    HELP = """\
It runs what tecs-debug runs, the game's own commands too. Tab completes, and ↑ recalls.
The answer stays until your next key. Each command starts with a colon.
    set player Health.hp 3        step 60 until=Boss        help spawn"""
    BORDER_TITLE = "Console"

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game
        self.output = Output(self)
        self._field = CommandField(game, self)
        self._entry = Horizontal(Label(line((":", KEY))), self._field)
        self._came_from: Widget | None = None

    def compose(self) -> ComposeResult:
        yield self.output
        yield self._entry

    @key(":", "command", "Open the console", anywhere=True)
    def open(self) -> None:
        if not self._is_in_use():
            self._came_from = self.screen.focused
        self.display = self._entry.display = True
        self.screen.add_class("-console")
        self.screen.set_focus(self._field, scroll_visible=False)
        self._game.vocabulary.refresh(for_console=True)

    def close(self) -> None:
        if self._is_in_use():
            self.screen.set_focus(self._came_from, scroll_visible=False)
        self.display = False
        self.screen.remove_class("-console")
        self._field.reset()

    def _is_in_use(self) -> bool:
        return self.screen.focused in (self._field, self.output)

    def run(self, text: str) -> None:
        if text in ("q", "quit", "exit"):
            self.app.call_next(self.app.action_quit)
        elif text == "clear":
            self.output.clear()
        else:
            self.output.begin(text)
            self.screen.set_focus(self.output, scroll_visible=False)
            self._entry.display = False
            self.run_worker(partial(self._answer, text))  # type: ignore[arg-type]

    async def _answer(self, text: str) -> None:
        try:
            if words := split(text):
                self.output.write(await self._result(words))
        except (CommandError, NoGameError) as error:
            self.output.write(block(str(error)), BAD)
            data = error.data if isinstance(error, CommandError) else {}
            if trace := data.get("traceback") or data.get("stack"):
                self.output.write(block(trace), MUTED)

    async def _result(self, words: list[str]) -> list[str]:
        link, width = self._game.link, self.output.width or self.screen.size.width - 4
        async with link.turn:
            catalog = self._game.vocabulary.catalog or Catalog(await link.call("rpc.discover"))
        if words[0] == "help":
            return _help(catalog, words[1:], width)
        if words[0] in ("watch", "unwatch"):
            raise CommandError("bad_value", "The panes are live already. To watch a command, use tecs-debug watch.")
        method, params = parse_words(words, catalog)
        name = built_in_name(method, catalog)
        return report(name, await link.call_as_typed(method, name, params), width).split("\n")


def _help(catalog: Catalog, names: list[str], width: int) -> list[str]:
    if not names:
        return pairs(((command.name, line(command.summary).plain) for command in catalog), width)
    command = catalog.command(names[0])
    params = pairs(((f"  {param.name}", line(param.description).plain) for param in command.params), width)
    return [command.usage, *block(command.description), *params]


class Output(RowList[Content], Transient):
    FOCUS_ON_CLICK = False

    def __init__(self, console: Console) -> None:
        super().__init__()
        self._pane = console
        self._lines: deque[Content] = deque(maxlen=_MOST_LINES)
        self._written = 0

    def identify(self, row: Content) -> None:
        return None

    def draw(self, row: Content) -> Content:
        return row

    def placeholder(self) -> Content:
        return line(("Type a command, or help to list them.", MUTED))

    def begin(self, command: str) -> None:
        self._written = 0
        self.write([f": {command}"], "bold")

    def write(self, texts: list[str], style: str = "") -> None:
        width = self.width or self.screen.size.width - 4
        for text in texts[-_MOST_LINES:]:
            styled = line((text, style))
            pieces = [styled] if styled.cell_length <= width else styled.wrap(width)
            self._lines.extend(pieces)
            self._written += len(pieces)
        self.show(list(self._lines))
        self.styles.height = max(_FEWEST_LINES, min(self._written, self.screen.size.height * 2 // 5))
        self.resized()

    def resized(self) -> None:
        """Show the latest answer from its start, even if its end does not fit."""
        self.jump(self.count - self._written)
        self.screen.refresh_bindings()

    def clear(self) -> None:
        self._lines.clear()
        self.show([])

    @key("escape enter", "close")
    def leave(self) -> None:
        self._pane.close()

    @key("down j", lambda self: "scroll" if self.last_top else "")
    def move_down(self) -> None:
        self.jump(self.top + 1)

    def move_up(self) -> None:
        self.jump(self.top - 1)

    def move_page_down(self) -> None:
        self.jump(self.top + self.page)

    def move_page_up(self) -> None:
        self.jump(self.top - self.page)


class CommandField(TextField):
    def __init__(self, game: Game, console: Console) -> None:
        self._game, self._pane = game, console
        self._history: list[str] = []
        self._recalled = 0
        """How far back in the history the text is. At 0 it is the user's own draft."""
        self._draft = ""
        super().__init__()

    def on_mount(self) -> None:
        self._game.vocabulary.subscribe(self, self.suggest)

    def find_suggestions(self) -> list[Suggestion]:
        catalog = self._game.vocabulary.catalog
        command = locate(self.value, self.cursor_position, catalog).command if catalog else None
        self._pane.border_subtitle = line(command.usage) if command else None
        # A recalled line gets no popup, which would take the arrow keys from the history.
        is_recalled = self._recalled and self.value == self._history[-self._recalled]
        return [] if is_recalled else complete_command(self._game, self.value, self.cursor_position)

    def reset(self) -> None:
        self._recalled = 0
        self.set_text("")

    def submit(self) -> None:
        text = self.value.strip().removeprefix(":").strip()
        self.reset()
        if not text:
            self._pane.close()
            return
        if self._history[-1:] != [text]:
            self._history.append(text)
        self._pane.run(text)

    def move_highlight(self, step: int) -> None:
        if self.suggestions:
            super().move_highlight(step)
        elif 0 <= self._recalled - step <= len(self._history):
            if not self._recalled:
                self._draft = self.value
            self._recalled -= step
            self.set_text(self._history[-self._recalled] if self._recalled else self._draft)

    @key("escape", "close")
    def escape(self) -> None:
        self._pane.close()

    @key("pageup", "scroll back")
    def scroll_back(self) -> None:
        self._pane.output.move_page_up()

    @key("pagedown")
    def scroll_on(self) -> None:
        self._pane.output.move_page_down()
