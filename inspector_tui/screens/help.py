"""The help, put together from each widget's `HELP_TITLE`, `HELP` and keys."""

from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget

from inspector_tui.kit.keys import actions_of
from inspector_tui.kit.text import KEY, MUTED, line, lines

_MOVING = "The arrows, page keys, home and end move in any list. A key marked * needs the focus in its pane."


def help_text(screen: Screen[None]) -> Content:
    parts = [line((_MOVING, MUTED))]
    for widget in screen.walk_children(Widget, with_self=True):
        if title := getattr(widget, "HELP_TITLE", None):
            parts += [Content(), line((title, "bold underline"))]
        if about := getattr(widget, "HELP", None):
            parts.append(lines(about, MUTED))
        for action in actions_of(widget):
            if action.key.help:
                mark = "  " if action.key.anywhere else "* "
                off = (" (off here)" if action.locked else "", MUTED)
                parts.append(line((f"{action.key.shown:>7} ", KEY), (mark, MUTED), action.key.help, off))
    return Content("\n").join(parts)
