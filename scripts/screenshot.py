"""Make docs/inspector.svg from the real inspector on the real demo: `python -m scripts.screenshot`."""

import asyncio
import re
import sys
from pathlib import Path

from textual.pilot import Pilot

from debugserver.client import connect, start_demo
from inspector_tui.app import Inspector

PICTURE = Path(__file__).parents[1] / "docs" / "inspector.svg"
SIZE = (160, 38)
PATIENCE_SECONDS = 60


async def take() -> str:
    with start_demo(3_000, seed=1) as demo:
        async with connect(await demo.wait_for_url_async()) as game, Inspector(demo).run_test(size=SIZE) as pilot:
            await _until_shown(pilot, "camera")
            await _press(pilot, *"gplayer", "enter", "t", "r", "2")
            await _until_shown(pilot, "Changes")
            await game.step(2_000, until="Player and Health.hp < 90")
            await game.unfreeze()
            await _press(pilot, *"pcutscene", "enter")
            await _until_shown(pilot, "on_blur")
            await asyncio.sleep(2)  # The cutscene's heralds fly into the middle of the map.
            return _standalone(pilot.app.export_screenshot())


async def _press(pilot: Pilot[str], *keys: str) -> None:
    for key in keys:
        pilot.app.simulate_key(key)
    await pilot.pause(0)


async def _until_shown(pilot: Pilot[str], word: str) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        while word not in pilot.app.export_screenshot():
            await asyncio.sleep(0.1)


def _standalone(svg: str) -> str:
    """Drop the web fonts and links, so that showing the picture fetches nothing."""
    svg = re.sub(r"\s*@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = svg.replace("font-family: Fira Code, monospace", "font-family: Fira Code, Menlo, Consolas, monospace")
    return svg.replace("<svg ", '<svg xml:space="preserve" ', 1)


if __name__ == "__main__":
    Path(sys.argv[1] if sys.argv[1:] else PICTURE).write_text(asyncio.run(take()), "utf-8")
