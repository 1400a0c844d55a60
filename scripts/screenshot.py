"""Make docs/inspector.svg from the real inspector on the real demo: `python -m scripts.screenshot`."""

import asyncio
import re
import sys
from pathlib import Path

from textual.pilot import Pilot

from debugserver.client import connect
from inspector_tui.app import Inspector
from inspector_tui.cli import play_demo

PICTURE = Path(__file__).parents[1] / "docs" / "inspector.svg"
SIZE = (160, 46)
FRAMES, FRAME_SHOWN = 7_200, 4_812
PATIENCE_SECONDS = 600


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
    svg = re.sub(r'<text (class="[^"]*" x="[^"]*") y="([^"]*)" textLength=("[^"]*")[^>]*>▀+</text>', _half_block, svg)
    svg = svg.replace("font-family: Fira Code, monospace", "font-family: Fira Code, Menlo, Consolas, monospace")
    return svg.replace("<svg ", '<svg xml:space="preserve" ', 1)


def _half_block(text: re.Match[str]) -> str:
    """No font fills exactly half a cell, so the game's pixels become rectangles."""
    return (
        f'<rect {text[1]} y="{float(text[2]) - 18.5:.1f}" width={text[3]} height="12.2" shape-rendering="crispEdges"/>'
    )


if __name__ == "__main__":
    Path(sys.argv[1] if sys.argv[1:] else PICTURE).write_text(asyncio.run(take()), "utf-8")
