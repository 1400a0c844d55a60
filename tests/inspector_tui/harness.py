"""A user at the inspector: presses keys, clicks on text, and reads the screen."""

import asyncio
import inspect
import re
import sys
import time
from dataclasses import dataclass, field

from rich.cells import cell_len
from rich.style import Style
from textual import events
from textual._context import active_app

import tecs

PATIENCE = 90 if sys.platform == "win32" else 30  # Under Wine, a process takes seconds to start.
LARGE = (160, 44)


class Position(tecs.Packed):
    x: float = 0.0
    y: float = 0.0


@dataclass
class Health:
    hp: int = 10


@dataclass
class Sign:
    text: str


@dataclass
class Bag:
    items: list = field(default_factory=list)


class Enemy(tecs.Tag): ...


@dataclass
class Score:
    points: int = 0


def arena():
    """A HUD (1), and in the state `game` a player (2), an orc (3) and a bat (4). The enemies drift."""
    world = tecs.World(seed=1)
    world.register(Position, Health, Sign, Bag, Enemy)
    world.resources.add(Score())
    world.create_state("game", on_blur="pause", on_focus="resume")
    world.create_state("pause", on_enter=open_menu)
    world.spawn(tecs.Name("hud"), Sign("hello"))
    world.push_state("game")
    world.spawn(tecs.EntityKey("player"), Position(), Health())
    world.spawn(tecs.Name("orc"), Position(10, 10), Health(7), Enemy)
    world.spawn(tecs.Name("bat"), Position(20, 20), Health(3), Enemy)
    world.add_system(drift)
    world.commit()
    return world


def open_menu(world):
    world.spawn(tecs.Name("menu"))


def drift(dt, world):
    for _, position in world.query(Position, include=[Enemy], exclude=tecs.INACTIVE):
        position.x += 1


class User:
    def __init__(self, pilot):
        self._pilot = pilot

    @property
    def pilot(self):
        # The app runs in another task, and Textual finds it through this variable.
        active_app.set(self._pilot.app)
        return self._pilot

    @property
    def app(self):
        return self.pilot.app

    async def press(self, *keys):
        """Press keys with no pause between them, as fast typing or a paste does."""
        for key in keys:
            name, character = ("space", " ") if key in (" ", "space") else (key, key if len(key) == 1 else None)
            self.app.post_message(events.Key(name, character))
        await self.pilot.pause(0)

    async def enter(self, text):
        await self.press(*text, "enter")

    async def choose(self, opener, text):
        """Open a prompt and pick from it, once its list has come from the game."""
        await self.press(opener, *text)
        await self.until(lambda: re.search(f"[│┃] {re.escape(text)}", self.text("Popup")))
        await self.press("enter")

    async def click(self, text, within=None, times=1):
        await self.sees(text, within=within)
        region = self._region(within)
        y, line = next((y, line) for y, line in enumerate(self.text(within).split("\n")) if text in line)
        await self.pilot.click(offset=(region.x + cell_len(line[: line.index(text)]), region.y + y), times=times)

    def strips(self, within=None):
        region = self._region(within)
        whole = self.app.screen._compositor.render_strips()
        return [strip.crop(region.x, region.right) for strip in whole[region.y : region.bottom]]

    def text(self, within=None):
        return "\n".join(strip.text.rstrip() for strip in self.strips(within))

    def words(self, within=None):
        """The text with wrapping, padding and borders taken out."""
        return " ".join(re.sub("[│┃▐▌]", " ", self.text(within)).split())

    def style_of(self, text, within=None):
        styles = (segment.style for strip in self.strips(within) for segment in strip if text in segment.text)
        return next(styles, Style())

    async def sees(self, *texts, within=None):
        await self.until(lambda: all(map(self.words(within).__contains__, texts)), f"Never saw {texts}")

    async def misses(self, text, within=None):
        await self.until(lambda: text not in self.words(within), f"Still saw {text!r}")

    async def until(self, condition, problem="The condition never held"):
        deadline = time.monotonic() + PATIENCE
        while not (await value if inspect.isawaitable(value := condition()) else value):
            assert self.app.is_running, "The inspector has ended."
            assert time.monotonic() < deadline, f"{problem}:\n{self.text()}"
            await asyncio.sleep(0.025)

    def _region(self, within):
        if within is None:
            return self.app.screen.size.region
        return max((pane.region for pane in self.app.screen.query(f"{within}, {within}Pane")), key=bool)
