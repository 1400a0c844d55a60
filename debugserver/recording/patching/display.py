"""Finding the game's pygame, and standing between the two. Nothing here imports pygame."""

import sys
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from debugserver.protocol.errors import CommandError
from debugserver.recording.patching.wrapping import Layer, Undo, Wrapper, original, wrap


def find_pygame() -> Any:
    """The game's pygame, if it has a window open."""
    pygame = sys.modules.get("pygame")
    if pygame is None or not hasattr(pygame, "display"):
        raise CommandError("no_window", "This game has no window: it has not imported pygame.")
    if pygame.display.get_surface() is None:
        raise CommandError("no_window", "This game has no window open from pygame.display.set_mode.")
    return pygame


def has_window() -> bool:
    display = getattr(sys.modules.get("pygame"), "display", None)
    return display is not None and display.get_surface() is not None


def has_events(kinds: list[str]) -> bool:
    """Keep the window alive, and tell whether an event of one of these kinds waits for the game."""
    pygame: Any = sys.modules.get("pygame")
    if not (hasattr(pygame, "display") and pygame.display.get_init()):
        return False
    return bool(original(pygame.event, "peek")([getattr(pygame, kind) for kind in kinds]))


def uses_opengl(pygame: Any) -> bool:
    flags = pygame.display.get_surface().get_flags()
    if not flags & pygame.OPENGL or flags & pygame.SCALED:
        return False
    # SDL also sets that flag where it shows an ordinary surface through OpenGL. Only the real thing refuses this.
    try:
        original(pygame.display, "update")([])
    except pygame.error:
        return True
    return False


def before_each_flip(pygame: Any, action: Callable[[], object]) -> Undo:
    return before_each(pygame.display, ["flip", "update"], action)


def before_each(module: ModuleType, names: list[str], action: Callable[[], object]) -> Undo:
    def announcing(inner: Any) -> Any:
        def call(*args: Any, **kwargs: Any) -> Any:
            action()
            return inner(*args, **kwargs)

        return call

    return wrap_everywhere({(module, name): announcing for name in names})


def wrap_everywhere(wrappers: Mapping[tuple[ModuleType, str], Wrapper], layer: Layer = Layer.WINDOW) -> Undo:
    """Wrap those of these functions that exist, also where the game already took one by `from … import`."""
    places = [place for place in wrappers if hasattr(*place)]
    by_id = {id(original(*place)): place for place in places}
    undos = [wrap(*place, layer, wrappers[place]) for place in places]
    taken = [
        (names, name, value)
        for module in list(sys.modules.values())
        if type(module) is ModuleType and not by_id.keys().isdisjoint(map(id, (names := vars(module)).values()))
        for name, value in list(names.items())
        if id(value) in by_id
    ]
    for names, name, value in taken:
        names[name] = getattr(*by_id[id(value)])

    def undo() -> None:
        for names, name, value in taken:
            if names.get(name) is getattr(*by_id[id(value)]):
                names[name] = value
        for each in undos:
            each()

    return undo
