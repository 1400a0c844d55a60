"""The footer: the focused pane's keys on one line, and the keys that always work on the next."""

from textual import events
from textual.content import Content
from textual.widget import Widget

from inspector_tui.kit import keys
from inspector_tui.kit.keys import Action, key
from inspector_tui.kit.text import KEY, MUTED, clickable, line

_IN_CONTEXT = ("y", "C", "E", "R", "L", "f", "W", "backspace", "u", "U")
"""Keys that work anywhere, and have a label only where they matter. They stand among the pane's own."""
_ALWAYS = ("p", "o", "space", ",", ".", "(", ")", "/", ":", "?", "q")
_IF_THERE_IS_ROOM = ("tab", "S", "t", "{", "}", "]", "b", "r", "g", "ctrl+p", ">", "+", "-", "G")
_GAP = "  "


def hint(action: Action) -> Content:
    """A key with its word. Give a click on it to `run_clicked`."""
    if action.locked:
        text = line((f"{action.key.shown} {action.label}", f"{MUTED} strike"))
    else:
        text = line((action.key.shown, KEY), " ", action.label)
    return clickable(text, action.key.names[0])


def run_clicked(widget: Widget, event: events.Click) -> None:
    if action := keys.available(widget.screen).get(event.style.meta.get("target", "")):
        action.run()
        widget.screen.refresh_bindings()


class Footer(Widget):
    HELP_TITLE = "Leaving"
    HELP = "A game that you froze stays frozen."
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._drawn: list[tuple[str, str, str]] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._redraw())

    def _redraw(self) -> None:
        wanted = [(name, action.label, action.locked) for name, action in keys.available(self.screen).items()]
        if wanted != self._drawn:
            self._drawn = wanted
            self.refresh()

    @key("q", "quit", "Quit", anywhere=True)
    def quit(self) -> None:
        self.app.call_next(self.app.action_quit)

    def on_click(self, event: events.Click) -> None:
        run_clicked(self, event)

    def render(self) -> Content:
        actions = keys.available(self.screen)
        shown = {name: each for name, each in actions.items() if name == each.key.names[0] and each.label}
        if self.screen.has_class("-replay"):
            shown = {name: each for name, each in shown.items() if not each.locked}
        first = [name for name in ("enter", *_IN_CONTEXT) if name in shown]
        own = [name for name, each in shown.items() if not each.key.anywhere]
        local = [hint(shown[name]) for name in dict.fromkeys(first + own)]
        shared = {name: hint(each) for name, each in shown.items() if each.key.anywhere}
        while _cells(local) - len(_GAP) > self.size.width > 0:
            local.pop()
        rows = [local, [shared[name] for name in _ALWAYS if name in shared]]
        extras: list[list[Content]] = [[], []]
        for extra in (shared[name] for name in _IF_THERE_IS_ROOM if name in shared):
            for row, taken in zip(rows, extras, strict=True):
                if _cells([*row, *taken, extra]) <= self.size.width:
                    taken.append(extra)
                    break
        return Content("\n").join(map(self._row, rows, extras))

    def _row(self, left: list[Content], right: list[Content]) -> Content:
        start, end = Content(_GAP).join(left), Content(_GAP).join(right)
        return start + end.pad_left(max(0, self.size.width - start.cell_length - end.cell_length))


def _cells(hints: list[Content]) -> int:
    return sum(each.cell_length + len(_GAP) for each in hints)
