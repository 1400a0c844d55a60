"""Make docs/inspector.svg from the real inspector on the real demo: `python -m scripts.screenshot`."""

import asyncio
import html
import re
import sys
from pathlib import Path

from textual.pilot import Pilot

from debugserver.client import connect
from inspector_tui.app import Inspector
from inspector_tui.cli import play_demo

PICTURE = Path(__file__).parents[1] / "docs" / "inspector.svg"
SIZE = (160, 48)
FRAMES, FRAME_SHOWN = 6_000, 4_812
PATIENCE_SECONDS = 600

# A character's cell in Rich's pictures, and the places of a braille character's bits in it.
_WIDTH, _HEIGHT, _BASELINE = 12.2, 24.4, 18.5
_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
_TEXT = re.compile(r'<text class="(?P<class>[^"]*)" x="(?P<x>[^"]*)" y="(?P<y>[^"]*)"[^>]*>(?P<text>[^<]*)</text>')


async def take() -> str:
    with play_demo() as demo:
        async with connect(await demo.wait_for_url_async()) as game, Inspector(demo).run_test(size=SIZE) as pilot:
            await _until_shown(pilot, "camera")
            await game.step(FRAMES - (await game.freeze())["frame"])
            await _press(pilot, "B")
            await _until_shown(pilot, "verified")
            await _press(pilot, *"gplayer", "enter", "7", *f"S{FRAME_SHOWN}", "enter")
            await _until_shown(pilot, f"{FRAME_SHOWN:,}", "verified", "Weapon")
            await _press(pilot, "tab", *["down"] * 4, "f", "y")
            await _until_shown(pilot, "combat.py", "┤")
            await asyncio.sleep(2)  # The last panes catch up.
            return _standalone(pilot.app.export_screenshot())


async def _press(pilot: Pilot[str], *keys: str) -> None:
    for key in keys:
        pilot.app.simulate_key(key)
    await pilot.pause(0)


async def _until_shown(pilot: Pilot[str], *words: str) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not all(map(pilot.app.export_screenshot().__contains__, words)):
            await asyncio.sleep(1)


def _standalone(svg: str) -> str:
    """Drop the web fonts and links, so that showing the picture fetches nothing."""
    svg = re.sub(r"\s*@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = _TEXT.sub(_as_shapes, svg)
    svg = svg.replace("font-family: Fira Code, monospace", "font-family: Fira Code, Menlo, Consolas, monospace")
    return svg.replace("<svg ", '<svg xml:space="preserve" ', 1)


def _as_shapes(element: re.Match[str]) -> str:
    """Draw pixels and plots as shapes, since few fonts make half blocks and braille fill exactly their cells."""
    text, left, top = html.unescape(element["text"]), float(element["x"]), float(element["y"]) - _BASELINE
    if set(text) == {"▀"}:
        boxes = [(left, top, len(text) * _WIDTH, _HEIGHT / 2)]
    else:
        boxes = [
            (left + (index + (0.1 + x / 2)) * _WIDTH, top + (0.05 + y / 4) * _HEIGHT, 4, 4)
            for index, each in enumerate(text)
            for bit, (x, y) in enumerate(_DOTS)
            if ord(each) >> 8 == 0x28 and ord(each) >> bit & 1
        ]
    path = "".join(f"M{x:.1f} {y:.1f}h{width:.1f}v{height:g}h-{width:.1f}z" for x, y, width, height in boxes)
    return f'<path class="{element["class"]}" d="{path}" shape-rendering="crispEdges"/>' if boxes else element[0]


if __name__ == "__main__":
    Path(sys.argv[1] if sys.argv[1:] else PICTURE).write_text(asyncio.run(take()), "utf-8")
