"""What it costs a game to leave the server on, and to have the real inspector attached."""

import asyncio
import html
import re
from collections.abc import Iterator

from benchmarks.debugger import games
from benchmarks.debugger.host import Frames, Host
from benchmarks.report import Row, duration
from debugserver import connect
from inspector_tui.app import Inspector

PATIENCE_SECONDS = 60


def rows(host: Host, quick: bool) -> Iterator[Row]:
    for entities in (1_000,) if quick else (1_000, 1_000_000):
        cost = host.attached_cost(games.packed, entities, 20 if quick else 3_000)
        work = f"Server attached, no client, {games.SYSTEMS} systems, {entities:,} entities"
        yield Row(work, f"{duration(cost)} a frame", "under 20 µs", cost < 20e-6)

    entities, seconds = (1_000, 0.05) if quick else (100_000, 5)
    url = host.tick(games.packed, entities)
    for where in ("", "Enemy and Position.x < 500")[quick:]:
        frames = asyncio.run(_inspected(host, url, entities, where, seconds))
        yield Row(
            f"Inspector attached, {entities:,} entities, {'a packed' if where else 'no'} filter",
            f"{frames.overhead_share:.1%}; the worst frame {duration(frames.worst_delay)}",
            "under 3% of the game's thread, and 3 ms",
            frames.overhead_share < 0.03 and frames.worst_delay <= 0.003,
        )

    entities, seconds = (100, 0.05) if quick else (2_000, 8)
    frames = asyncio.run(_recorded(host, host.tick(games.typical, entities), entities, seconds))
    work = f"Inspector attached and recording, {entities:,} objects with `Vector2` fields"
    yield Row(work, f"{frames.overhead_share:.1%}", "under 8% of the game's thread", frames.overhead_share < 0.08)


async def _recorded(host: Host, url: str, entities: int, seconds: float) -> Frames:
    async with connect(url) as game:
        await game.record.start()
        frames = await _inspected(host, url, entities, "", seconds)
        assert (await game.info())["recording"]
    return frames


async def _inspected(host: Host, url: str, entities: int, where: str, seconds: float) -> Frames:
    """The game's frames while the inspector shows its entities, with one selected."""
    app = Inspector(url)
    async with app.run_test(size=(160, 50)) as pilot:
        await _until_shown(app, "Position|Body")
        if where:
            await pilot.press("slash", *where, "enter")
            await _until_shown(app, rf"\d of {entities:,}")
        host.frames()
        await asyncio.sleep(seconds)
        return host.frames()


async def _until_shown(app: Inspector, pattern: str) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not re.search(pattern, _screen_text(app)):
            await asyncio.sleep(0.05)


def _screen_text(app: Inspector) -> str:
    return html.unescape(re.sub(r"<[^>]*>", "", app.export_screenshot())).replace("\xa0", " ")
