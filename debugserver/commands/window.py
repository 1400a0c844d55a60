"""Commands that see and play a pygame game."""

import base64
import math
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from debugserver.core.declare import Running, command
from debugserver.live.window.controls import Controls, Planned
from debugserver.live.window.pictures import encode_png
from debugserver.live.window.screen import Screen, Shown
from debugserver.protocol.limits import MAX_REPLY_BYTES, MAX_STEP_FRAMES
from debugserver.protocol.roles import about
from debugserver.recording import hooks

_BUTTONS = {"left": 1, "middle": 2, "right": 3}
_MOST_AT_ONCE = 1_000

KeyName = Annotated[str, Meta(max_length=100), about("A key, such as `space`, `a`, `left` or `ctrl+s`.")]
Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6), about("In the display surface's pixels, from its top left.")]
MouseButton = Literal["left", "middle", "right"] | Annotated[int, Meta(ge=1, le=3)]
Notches = Annotated[int, Meta(ge=-100, le=100)]
Side = Annotated[int, Meta(ge=1)]


class Screenshot(msgspec.Struct, kw_only=True):
    png: str | UnsetType = UNSET
    rgb: str | UnsetType = UNSET
    width: int
    height: int
    frame: int
    display: tuple[int, int]
    """The size before scaling, in which the mouse's coordinates are."""
    changed_assets: list[str] | UnsetType = UNSET
    """In a replay: it was drawn with these files as they are today, which is not what the player saw."""


@command("read")
def screenshot(
    screen: Screen,
    width: Annotated[Side, about("Scale it down to this width.")] | None = None,
    height: Annotated[Side, about("Scale it down to this height.")] | None = None,
    raw: Annotated[bool, about("Give `rgb`, three bytes for each pixel, in place of `png`.")] = False,
) -> Running[Future[Screenshot]]:
    """Take a picture of the game's window, as a PNG in base64.

    It is what the game next shows, or last showed if it draws no more. Scaling keeps its shape.
    """
    shown = yield from screen.take()
    worker = ThreadPoolExecutor(1, "tecs screenshot")
    try:
        return worker.submit(_develop, shown, width, height, raw, hooks.box.changed_assets())
    finally:
        worker.shutdown(wait=False)


def _develop(shown: Shown, most_width: int | None, most_height: int | None, raw: bool, assets: list[str]) -> Screenshot:
    pixels = shown.pixels
    scale = min(1.0, (most_width or math.inf) / pixels.width, (most_height or math.inf) / pixels.height)
    while True:
        width, height = (max(1, round(side * scale)) for side in (pixels.width, pixels.height))
        image = pixels.image(width, height)
        text = base64.b64encode(image.tobytes() if raw else encode_png(image)).decode()
        if len(text) < 0.99 * MAX_REPLY_BYTES:
            break
        scale *= 0.95 * math.sqrt(MAX_REPLY_BYTES / len(text))
    png, rgb = (UNSET, text) if raw else (text, UNSET)
    display = (pixels.width, pixels.height)
    return Screenshot(
        png=png, rgb=rgb, width=width, height=height, frame=shown.frame, display=display, changed_assets=assets or UNSET
    )


@command("write", "input.key")
def key(
    controls: Controls,
    name: KeyName,
    frames: Annotated[int, Meta(ge=1, le=MAX_STEP_FRAMES), about("How many frames it stays down.")] = 1,
) -> Planned:
    """Press a key, and let it go some frames later.

    Like all input, it waits while the game is frozen, so `step` next. Different keys overlap, and presses of
    one key follow each other.
    """
    return controls.press_key(name, frames)


@command("write", "input.down")
def down(controls: Controls, name: KeyName) -> Planned:
    """Hold a key down until `input.up`, even if this client leaves."""
    return controls.press_key(name, math.inf)


@command("write", "input.up")
def up(controls: Controls, name: KeyName | None = None) -> Planned:
    """Let a key go. With no name, let everything go, and drop the input that is queued."""
    return controls.let_go(name)


@command("write", "input.type")
def type_text(controls: Controls, text: Annotated[str, Meta(max_length=_MOST_AT_ONCE)]) -> Planned:
    """Type text, all in one frame."""
    return controls.type(text)


@command("write", "input.click")
def click(controls: Controls, x: Coordinate, y: Coordinate, button: MouseButton = "left") -> Planned:
    """Move the mouse and press a button, which comes up in the frame after."""
    return controls.use_mouse([(round(x), round(y))], _BUTTONS[button] if isinstance(button, str) else button)


@command("write", "input.move")
def move(controls: Controls, x: Coordinate, y: Coordinate) -> Planned:
    """Move the mouse."""
    return controls.use_mouse([(round(x), round(y))])


@command("write", "input.drag")
def drag(
    controls: Controls,
    x: Coordinate,
    y: Coordinate,
    to_x: Coordinate,
    to_y: Coordinate,
    frames: Annotated[int, Meta(ge=1, le=_MOST_AT_ONCE), about("How many frames the button stays down.")] = 5,
) -> Planned:
    """Press the left button, move in a straight line, and let go. It takes at least two frames."""
    moves = max(1, frames - 1)
    shares = [index / moves for index in range(moves + 1)]
    path = [(round(x + (to_x - x) * share), round(y + (to_y - y) * share)) for share in shares]
    return controls.use_mouse(path, _BUTTONS["left"])


@command("write", "input.scroll")
def scroll(
    controls: Controls,
    y: Annotated[Notches, about("Notches up, or down if negative.")],
    x: Annotated[Notches, about("Notches to the right.")] = 0,
) -> Planned:
    """Turn the mouse's wheel."""
    return controls.scroll(x, y)
