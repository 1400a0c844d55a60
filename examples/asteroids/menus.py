"""The main menu, the pause overlay and game over, with saving and loading."""

import logging
from collections.abc import Callable

import platformdirs
import pygame

import tecs
from tecs import INACTIVE, Name, Phase

from .components import Menu, Progress
from .window import Keyboard, Window

log = logging.getLogger("asteroids")

SAVE_FILE = platformdirs.user_data_path("tecs-asteroids") / "game.save"


def plugin(world: tecs.World) -> None:
    world.create_state("menu", on_enter=open_main_menu, on_blur="disable", on_focus="enable")
    world.create_state("pause", on_enter=open_pause, on_blur="disable", on_focus="enable")
    world.create_state("game over", on_enter=open_game_over, on_blur="disable", on_focus="enable")
    world.add_system(toggle_pause, phase=Phase.PRE_UPDATE)
    world.add_system(use_menu, phase=Phase.PRE_UPDATE)


def open_main_menu(world: tecs.World) -> None:
    note = "Arrows steer     Space fires     Esc pauses"
    world.spawn(Name("main menu"), Menu("ASTEROIDS", ["New game", "Load", "Quit"], note))


def open_pause(world: tecs.World) -> None:
    world.spawn(Name("pause menu"), Menu("PAUSED", ["Resume", "Save", "Load", "Main menu"]))


def open_game_over(world: tecs.World) -> None:
    note = world.state_data() or ""
    world.spawn(Name("game over"), Menu("GAME OVER", ["New game", "Load", "Main menu"], note))


def toggle_pause(dt: float, world: tecs.World) -> None:
    if world.resources[Keyboard].take(pygame.K_ESCAPE, pygame.K_p):
        if world.peek_state() == "level":
            world.push_state("pause")
        elif world.peek_state() == "pause":
            world.pop_state()


def use_menu(dt: float, world: tecs.World) -> None:
    if (menu := _open_menu(world)) is None:
        return
    keyboard = world.resources[Keyboard]
    move = keyboard.take(pygame.K_DOWN, pygame.K_s) - keyboard.take(pygame.K_UP, pygame.K_w)
    menu.selected = (menu.selected + move) % len(menu.items)
    if keyboard.take(pygame.K_RETURN, pygame.K_KP_ENTER):
        ACTIONS[menu.items[menu.selected]](world)


def new_game(world: tecs.World) -> None:
    back_to_main_menu(world)
    world.resources.add(Progress())
    world.push_state("level")


def back_to_main_menu(world: tecs.World) -> None:
    while world.peek_state() not in ("menu", None):
        world.pop_state()


def save(world: tecs.World) -> None:
    try:
        SAVE_FILE.parent.mkdir(parents=True, exist_ok=True)
        world.save_snapshot(SAVE_FILE)
    except (OSError, tecs.SnapshotError):
        log.exception("Saving failed")
        _tell(world, "The game could not be saved")
    else:
        _tell(world, "Saved")


def load(world: tecs.World) -> None:
    """The save holds the stack too, so the game comes back paused, as it was saved."""
    if not SAVE_FILE.exists():
        _tell(world, "There is no saved game yet")
        return
    try:
        world.load_snapshot(SAVE_FILE)
    except (OSError, tecs.SnapshotError):
        log.exception("Loading failed")
        _tell(world, "The saved game could not be loaded")
    else:
        _tell(world, "Loaded", select_first=True)


def close_window(world: tecs.World) -> None:
    world.resources[Window].open = False


ACTIONS: dict[str, Callable[[tecs.World], object]] = {
    "New game": new_game,
    "Resume": tecs.World.pop_state,
    "Save": save,
    "Load": load,
    "Main menu": back_to_main_menu,
    "Quit": close_window,
}


def _open_menu(world: tecs.World) -> Menu | None:
    """The menus of covered states are disabled, so this is the top state's."""
    return next((menu for _, menu in world.query(Menu, exclude=INACTIVE)), None)


def _tell(world: tecs.World, note: str, select_first: bool = False) -> None:
    # Looked up afresh, because a load replaces every component object.
    if menu := _open_menu(world):
        menu.note = note
        if select_first:
            menu.selected = 0
