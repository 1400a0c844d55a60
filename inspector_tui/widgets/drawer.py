"""The drawer above the footer, which holds one answer at a time, and the keys that ask the questions."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from inspector_tui.game.game import Game
from inspector_tui.game.places import Located, Place
from inspector_tui.game.targets import Pointer, pointed_at
from inspector_tui.kit.editor import open_editor
from inspector_tui.kit.keys import Revealer, activate, key
from inspector_tui.kit.notices import say
from inspector_tui.kit.prompt import Question, ask
from inspector_tui.widgets.answers import Answer, HitsPane, PixelPane, ProfilePane, WritesPane
from inspector_tui.widgets.locals import Locals
from inspector_tui.widgets.source import PrintPane, SourcePane


class Drawer(Vertical, Revealer):
    HELP_TITLE = "Questions"
    HELP = "These need a black box: start the game with tecs-play, or as tecs-inspect game.py."

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game, self._link = game, game.link
        self.writes, self.profile = WritesPane(game), ProfilePane(game)
        self._hits, self._locals = HitsPane(game), Locals(game)
        prints = PrintPane(game)
        self._code = SourcePane(game, prints)
        self._answers: list[Answer] = [self._locals, self.writes, self._hits, self.profile]
        self._answers += [PixelPane(game), self._code, prints]
        self._came_from: list[Widget] = []
        self._has_greeted = False
        self.has_opened_editor = False

    def compose(self) -> ComposeResult:
        yield from self._answers

    def on_mount(self) -> None:
        self._show(None)
        self._link.attached.subscribe(self, self._start_over)
        self._link.info.subscribe(self, self._follow_stop)
        self.watch(self.screen, "focused", self._give_way, init=False)

    @property
    def _shown(self) -> Answer | None:
        return next((answer for answer in self._answers if answer.display), None)

    def _show(self, shown: Widget | None) -> None:
        for answer in self._answers:
            if answer.display and answer is not shown:
                answer.forget()
            answer.display = answer is shown
        self.display = shown is not None
        self.screen.set_class(self.display, "-drawer")
        self.screen.set_class(shown is self._code, "-source")

    def _give_way(self, focused: Widget | None) -> None:
        """On a short screen the source takes the room of the other panes, until one of them is wanted."""
        is_covered = focused is not None and self.screen.query_one("#body") in focused.ancestors
        if is_covered and self.screen.has_class("-short", "-source"):
            self._show(None)

    def reveal(self, widget: Widget) -> None:
        if widget is not self._shown and isinstance(widget, Answer):
            focused = self.screen.focused
            kept = self._came_from if isinstance(focused, Answer) else []
            self._came_from = [each for each in (*kept, focused) if each is not None and each is not widget]
            self._show(widget)

    def close(self) -> None:
        """Go back to where the question was asked."""
        trail = [each for each in self._came_from if each is not self._locals or self._link.stop]
        back, had_focus = trail.pop() if trail else self.screen.query_one("EntityList"), self.has_focus_within
        self._came_from = trail
        self._show(back if isinstance(back, Answer) and had_focus else None)
        if had_focus:
            activate(back)

    def _start_over(self) -> None:
        self._has_greeted = False
        if not self._link.is_same_run:
            self._came_from.clear()
            self.close()

    def _follow_stop(self) -> None:
        """A replay opens on the locals of its crash. They go when the game leaves that moment."""
        stop = self._link.stop
        if self._shown is self._locals and stop != self._locals.stop:
            self.close()
        if self._link.replay and not self._has_greeted:
            self._has_greeted = True
            if stop and not self.writes.display:
                self._open_locals()

    def _open_locals(self) -> None:
        activate(self._locals)
        self._locals.show_stop(self._link.stop)

    def _has_locals(self) -> bool:
        return bool(self._link.stop.get("locals"))

    def _why_label(self) -> str:
        if pointed_at(self):
            return "why" if self._game.past.exists else ""
        return "locals" if self._has_locals() and self._game.past.exists and not self.display else ""

    @key("y", _why_label, "Ask why the value under the cursor is what it is", anywhere=True)
    def why(self) -> None:
        if target := pointed_at(self):
            activate(self.writes)
            self.writes.explain(target)
        elif self.screen.focused is self._locals:
            say(self, "No component or resource holds this variable. Ask about the field that it came from.")
        elif self._has_locals():
            self._open_locals()
        elif isinstance(self.screen.focused, Pointer) or self._game.selection.reference is None:
            say(self, "Move to a value of an entity, a resource or a variable first.")
        else:
            activate(self.screen.query_one("EntityFields"))
            say(self, "Move to a value, and press y again.")

    @key(
        "W",
        lambda self: "when" if self._game.scope.filter and self._game.past.exists and not self.has_focus_within else "",
        "Ask when the filter started to match",
        anywhere=True,
    )
    def when(self) -> None:
        def search(where: str) -> None:
            activate(self._hits)
            self._hits.search(where)

        if self._game.scope.filter and (where := self._game.scope.where):
            search(where)
        else:
            ask(self, Question("when", search, placeholder="a filter, like Player and Health.hp < 5"))

    def _source(self) -> Place | None:
        stop = self._link.stop
        if self._shown:
            return self._shown.source()
        return (stop["file"], stop["line"]) if stop.get("file") else None

    def _place(self) -> Place | None:
        """Unlike `_source`, it may have only the file's name, which is enough to find the recorded text."""
        focused = self.screen.focused
        if isinstance(focused, Located) and not isinstance(focused, Answer) and (found := focused.source()):
            return found
        return None if self._shown is self._code else self._source()

    @key(
        "C",
        lambda self: "source" if self._game.past.exists else "",
        "Show the source around the selected line",
        anywhere=True,
        when=_place,
    )
    def open_source(self) -> None:
        found = self._place()
        assert found
        activate(self._code)
        self._code.open(found)

    @key("E", "edit line", "Open the selected line of source in $EDITOR", anywhere=True, when=_source)
    def edit(self) -> None:
        source = self._source()
        assert source
        self.has_opened_editor = True
        open_editor(self, *source)

    @key("escape", "back", when=lambda self: not self.screen.has_class("-verdict"))
    def escape(self) -> None:
        self.close()
