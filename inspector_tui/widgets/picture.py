"""The game's picture, and the Screen tab, from which it can be played."""

import base64
import re
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.timer import Timer

from debugserver.client import CommandError, NoGameError
from inspector_tui.game.feed import Params
from inspector_tui.game.game import Game
from inspector_tui.kit.graphics import show_png
from inspector_tui.kit.keys import Grabber, activate, key
from inspector_tui.kit.layout import Pane
from inspector_tui.kit.notices import say
from inspector_tui.kit.pixels import half_blocks, pixel_rows, shades
from inspector_tui.kit.prompt import Question, ask
from inspector_tui.kit.text import MUTED, NOTABLE, clickable, line
from inspector_tui.widgets.answers import PixelPane

_SECONDS_HELD = 0.2
"""A terminal never says that a key came up, so it is let go once it has stopped repeating."""
_MOST_HZ_OF_GRAPHICS = 5
_TWO_NUMBERS = re.compile(r"\s*(\d{1,9})[\s,]+(\d{1,9})\s*")
_KEY_NAMES = {"enter": "return", "pageup": "page up", "pagedown": "page down"}


class Picture(Pane):
    ALLOW_SELECT = False
    CAPTION_LINES = 0

    def __init__(self, game: Game, hz: float) -> None:
        super().__init__()
        self._game, self._link = game, game.link
        self._image = game.graphics.widget().add_class("-graphics") if game.graphics else None
        self._png = ""
        hz = min(hz, _MOST_HZ_OF_GRAPHICS) if game.graphics else hz
        self.feed = game.link.feed(self, "screenshot", self._params, hz=hz)
        self._rows: list[tuple[bytes, bytes]] = []
        self._area = Region()

    def compose(self) -> ComposeResult:
        if self._image is not None:
            yield self._image

    def on_mount(self) -> None:
        self.feed.subscribe(self, self._take)

    def on_resize(self) -> None:
        self._take()

    @property
    def _room(self) -> Size:
        return self.size - (0, self.CAPTION_LINES)

    def _params(self) -> Params | None:
        cell = self._game.graphics.cell if self._game.graphics else Size(1, 2)
        width, height = self._room.width * cell.width, self._room.height * cell.height
        return {"width": width, "height": height, "raw": self._image is None} if self._room else None

    def _take(self) -> None:
        if self._game.graphics:
            self._take_graphics(self._game.graphics.cell)
        else:
            self._take_blocks()

    def _centred(self, width: int, height: int) -> Region:
        spare = self._room - (width, height)
        return Region(spare.width // 2, spare.height // 2, width, height)

    def _take_graphics(self, cell: Size) -> None:
        shot, image, area = self.feed.result, self._image, Region()
        assert image is not None
        if shot and self._room:
            width, height = shot["width"] / cell.width, shot["height"] / cell.height
            scale = min(self._room.width / width, self._room.height / height)
            area = self._centred(max(1, round(width * scale)), max(1, round(height * scale)))
            if shot["png"] != self._png:
                self._png = shot["png"]
                show_png(image, base64.b64decode(self._png))
        if area != self._area or not shot:
            self._area, image.display = area, bool(area)
            image.styles.offset, image.styles.width, image.styles.height = (area.x, area.y), area.width, area.height
            self.refresh()

    def _take_blocks(self) -> None:
        shot, old = self.feed.result, self._rows
        self._rows = pixel_rows(base64.b64decode(shot["rgb"]), shot["width"]) if shot else []
        width, height = shot["width"] if shot else 0, len(self._rows)
        area = self._centred(width, height)
        if area != self._area or not shot:
            self._area = area
            self.refresh()
        elif changed := [y for y, row in enumerate(self._rows) if row != old[y]]:
            self.refresh(*(Region(area.x, area.y + y, width, 1) for y in changed))

    def render_line(self, y: int) -> Strip:
        blank = self.visual_style.rich_style
        if not self.feed.result:
            advice = self.feed.error and line((str(self.feed.error), MUTED))
            wrapped = (advice or self.feed.if_empty("")).wrap(max(8, self.size.width - 2))
            return self._strip(wrapped[y].pad_left(1) if y < len(wrapped) else Content())
        if not 0 <= y - self._area.y < len(self._rows):
            return Strip.blank(self.size.width, blank)
        pixels = (shades if self.app.no_color else half_blocks)(*self._rows[y - self._area.y])
        return Strip.join([Strip.blank(self._area.x, blank), pixels]).crop_extend(0, self.size.width, blank)

    def _strip(self, text: Content) -> Strip:
        style = self.visual_style
        return Strip(text.render_segments(style)).crop_extend(0, self.size.width, style.rich_style)

    def _pixel_at(self, event: events.MouseEvent) -> Params | None:
        """Where the mouse is, in the game's own pixels."""
        at = event.screen_offset - self.content_region.offset - self._area.offset
        if not self.feed.result or not self._area.size.contains_point(at):
            return None
        width, height = self.feed.result["display"]
        return {"x": int((at.x + 0.5) * width / self._area.width), "y": int((at.y + 0.5) * height / self._area.height)}

    def _asks_on_click(self) -> bool:
        return self._game.past.exists

    def _ask_pixel(self, x: int, y: int) -> None:
        answer = self.screen.query_one(PixelPane)
        activate(answer)
        answer.trace(x, y)

    def on_click(self, event: events.Click) -> None:
        if event.chain == 1 and self._asks_on_click() and (pixel := self._pixel_at(event)):
            self._ask_pixel(**pixel)


class ScreenView(Picture, Grabber, can_focus=True):
    HELP_TITLE = "Screen"
    HELP = "A click asks which lines drew that pixel. While you play, every key and click goes to the game, until esc."
    CAPTION_LINES = 1

    def __init__(self, game: Game) -> None:
        super().__init__(game, hz=12)
        self._held: dict[str, Timer] = {}
        self._pressed_at: Params | None = None

    def on_mount(self) -> None:
        self.feed.subscribe(self, self._notice_picture)
        self._link.attached.subscribe(self, self.stop_playing)
        self.watch(self.screen, "focused", self.stop_playing)

    def _notice_picture(self) -> None:
        if bool(self.feed.result) != self.has_class("-has-picture"):
            self.toggle_class("-has-picture")
            self.screen.refresh_bindings()

    def render_line(self, y: int) -> Strip:
        if not self.feed.result or y != self.size.height - 1:
            return super().render_line(y)
        if self.grabs:
            text = line("PLAYING: input goes to the game. esc leaves").center(self.size.width, ellipsis=True)
            return self._strip(clickable(text.stylize(f"bold reverse {NOTABLE}"), "escape"))
        width, height = self.feed.result["display"]
        advice = "  click to ask who drew a pixel" if self._asks_on_click() else ""
        return self._strip(line((f"{width}×{height}{advice}", MUTED)).center(self.size.width, ellipsis=True))

    def _send(self, verb: str, **params: object) -> None:
        async def run() -> None:
            try:
                await self._link.ask(f"input.{verb}", **params)
            except (CommandError, NoGameError) as error:
                say(self, str(error), error=True)

        self.app.run_worker(run)  # type: ignore[arg-type]

    # Keys

    def take_key(self, event: events.Key) -> None:
        name, typed = _KEY_NAMES.get(event.key, event.key), event.character if event.is_printable else None
        if typed and typed != " ":
            name = typed
        if typed and not (typed.isascii() and (typed.islower() or typed.isdigit() or typed == " ")):
            self._send("type", text=typed)
        elif self._link.status("frozen"):
            self._send("key", name=name)
        else:
            if name in self._held:
                self._held[name].stop()
            else:
                self._send("down", name=name)
            self._held[name] = self.set_timer(_SECONDS_HELD, partial(self._let_go, name))

    def _let_go(self, name: str) -> None:
        if timer := self._held.pop(name, None):
            timer.stop()
            self._send("up", name=name)

    @key("7", "", "Show the game's screen", anywhere=True)
    def open(self) -> None:
        activate(self)

    @key(
        "enter",
        "play",
        "Pass keys and clicks to the game",
        edits=True,
        when=lambda self: self.feed.result and not self.grabs,
    )
    def start_playing(self) -> None:
        self.grabs = True
        self.screen.add_class("-playing")
        self.refresh()

    @key(
        "d",
        "who drew",
        "Ask which lines drew a pixel",
        when=lambda self: self.feed.result and self._asks_on_click(),
    )
    def choose_pixel(self) -> None:
        def take(text: str) -> None:
            if found := _TWO_NUMBERS.fullmatch(text):
                self._ask_pixel(int(found[1]), int(found[2]))
            else:
                say(self, "Give x and y, counted from the top left, like 10 20.", error=True)

        width, height = self.feed.result["display"]
        ask(self, Question("who drew the pixel at x y", take, text=f"{width // 2} {height // 2}"))

    @key("escape", "stop playing", when=lambda self: self.grabs)
    def stop_playing(self) -> None:
        if self.grabs:
            self.grabs = False
            for name in list(self._held):
                self._let_go(name)
            self.screen.remove_class("-playing")
            self.screen.refresh_bindings()
            self.refresh()

    @key("ctrl+e", "send esc to the game", when=lambda self: self.grabs)
    def send_escape(self) -> None:
        self._send("key", name="escape")

    # Mouse

    def _spot(self, event: events.MouseEvent) -> Params | None:
        return self._pixel_at(event) if self.grabs else None

    def _asks_on_click(self) -> bool:
        return super()._asks_on_click() and not self.grabs

    def on_click(self, event: events.Click) -> None:
        if event.style.meta.get("target"):
            self.stop_playing()
        elif event.chain == 2 and not self.grabs and not self._asks_on_click():
            self.app.simulate_key("enter")

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if (spot := self._spot(event)) and not event.button and not self._link.status("frozen"):
            self._send("move", **spot)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._pressed_at = self._spot(event)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        start, end, self._pressed_at = self._pressed_at, self._spot(event), None
        if start and start == end:
            self._send("click", **start, button=event.button if event.button in (2, 3) else 1)
        elif start and end:
            self._send("drag", **start, to_x=end["x"], to_y=end["y"])

    def on_mouse_scroll_up(self) -> None:
        if self.grabs:
            self._send("scroll", y=1)

    def on_mouse_scroll_down(self) -> None:
        if self.grabs:
            self._send("scroll", y=-1)
