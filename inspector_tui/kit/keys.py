"""Keys. Each is declared once, on its widget's method, and the footer, help and palette follow from that.

    @key("p", "push", "Push a state", anywhere=True, edits=True)
    def push(self) -> None: ...

A key works while the focus is in its widget, or else `anywhere` on the screen. An *action* is a key
together with the widget that it belongs to.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeGuard, TypeVar

from textual import events
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input

from inspector_tui.kit.notices import say

Method = TypeVar("Method", bound=Callable[[Any], None])

_SHOWN = {
    "escape": "esc",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "ctrl+p": "^p",
    "ctrl+t": "^t",
    "ctrl+e": "^e",
    "backspace": "bksp",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


@dataclass(frozen=True)
class Key:
    names: tuple[str, ...]
    label: str | Callable[[Any], str]
    """A word for the footer. Without one, the key is not there."""
    help: str
    """A phrase for the help and the palette. Without one, the key is in neither."""
    anywhere: bool
    writes: bool
    """It controls the game, so a read-only game turns it off."""
    edits: bool
    """It changes what happens in the game, so a replay turns it off too."""
    when: Callable[[Any], object]
    """Whether the widget has something for it to act on."""

    @property
    def shown(self) -> str:
        return shown(self.names[0])


class Action(NamedTuple):
    widget: Widget
    key: Key
    method: str

    @property
    def label(self) -> str:
        return self.key.label if isinstance(self.key.label, str) else self.key.label(self.widget)

    @property
    def section(self) -> str:
        """The title of the part of the help that it is in."""
        return next(filter(None, (getattr(node, "HELP_TITLE", "") for node in self.widget.ancestors_with_self)), "")

    @property
    def applies(self) -> bool:
        return bool(self.key.when(self.widget))

    @property
    def locked(self) -> str:
        """Why the key is off, if it is."""
        screen = self.widget.screen
        if self.key.edits and screen.has_class("-replay"):
            return "A replay shows what happened, so it cannot be changed."
        if self.key.writes and screen.has_class("-read-only"):
            return "This game is read-only. Start its DebugServer without read_only=True to change it."
        return ""

    def run(self) -> None:
        if self.locked:
            say(self.widget, self.locked)
        else:
            getattr(self.widget, self.method)()


class Revealer:
    """A container that may hide some of its widgets, and shows one on request."""

    def reveal(self, widget: Widget) -> None:
        raise NotImplementedError


class Transient:
    """A widget that holds the focus only until a key that is not its own."""

    def leave(self) -> None:
        raise NotImplementedError


class Grabber:
    """A widget that, while it `grabs`, takes every key that is not its own."""

    grabs = False

    def take_key(self, event: events.Key) -> None:
        raise NotImplementedError


def key(
    names: str,
    label: str | Callable[[Any], str] = "",
    help: str = "",
    *,
    anywhere: bool = False,
    writes: bool = False,
    edits: bool = False,
    when: Callable[[Any], object] = lambda widget: True,
) -> Callable[[Method], Method]:
    """Bind a method to some keys, with spaces between them. A printable key is named by its character."""

    def declare(method: Method) -> Method:
        vars(method)["key"] = Key(tuple(names.split()), label, help, anywhere, writes or edits, edits, when)
        return method

    return declare


def shown(name: str) -> str:
    """A key's name as the user sees it."""
    return _SHOWN.get(name, name)


def actions_of(widget: Widget) -> list[Action]:
    return [Action(widget, each, method) for method, each in _declared(type(widget)).items()]


def described(screen: Screen[Any]) -> Iterator[Action]:
    """Every action on the screen that has help."""
    return (action for action in _everywhere(screen) if action.key.help)


def available(screen: Screen[Any]) -> dict[str, Action]:
    """What each key would do now. The focused widget's keys come first, and win."""
    focused = screen.focused
    around = [node for node in (focused or screen).ancestors_with_self if isinstance(node, Widget)]
    actions = [action for widget in around for action in actions_of(widget) if not action.key.anywhere]
    if not isinstance(focused, Input) and not _grabs(focused):
        actions += [action for action in _everywhere(screen) if action.key.anywhere]
    found: dict[str, Action] = {}
    for action in actions:
        for name in action.key.names if action.applies else ():
            found.setdefault(name, action)
    return found


def press(screen: Screen[Any], event: events.Key) -> bool:
    """Run the key's action, if it has one."""
    name = event.character if event.is_printable and event.key != "space" else event.key
    focused = screen.focused
    if isinstance(focused, Transient) and not any(name in each.key.names for each in actions_of(focused)):
        focused.leave()
        screen.refresh_bindings()
    action = available(screen).get(name or "")
    if action:
        action.run()
        screen.refresh_bindings()
    elif _grabs(focused):
        focused.take_key(event)
        return True
    return action is not None


def run_from_palette(action: Action) -> None:
    """Run an action as the palette does, wherever the focus is."""
    applied = action.applies
    if not action.key.anywhere:
        activate(action.widget)
    if applied:
        action.run()
    else:
        say(action.widget, f"There is nothing to do that to yet. Once there is, its key is {action.key.shown}.")


def activate(widget: Widget) -> None:
    """Show a widget and focus it, at once."""
    for node in widget.ancestors:
        if isinstance(node, Revealer):
            node.reveal(widget)
    widget.screen.set_focus(widget, scroll_visible=False)


def _grabs(widget: object) -> TypeGuard[Grabber]:
    return isinstance(widget, Grabber) and widget.grabs


def _everywhere(screen: Screen[Any]) -> Iterator[Action]:
    return (action for widget in screen.walk_children(Widget, with_self=True) for action in actions_of(widget))


@cache
def _declared(cls: type) -> dict[str, Key]:
    found: dict[str, Key] = {}
    for base in cls.__mro__:
        for name, member in vars(base).items():
            if callable(member) and isinstance(declared := getattr(member, "key", None), Key):
                found.setdefault(name, declared)
    return found
