"""Whole screens, compared with the text files in snapshots/. TECS_UPDATE_SNAPSHOTS=1 rewrites them."""

import asyncio
import contextlib
import os
import re
from pathlib import Path

import pytest

from tests.inspector_tui.harness import LARGE, Position

FOLDER = Path(__file__).with_name("snapshots")
SIZES = pytest.mark.parametrize("size", [(80, 24), LARGE], ids=["small", "large"])


def without_times(user):
    return re.sub(r"(?m)^ [▁-█ ]+[\d.e-]+ ms$", " (frame times)", user.text())


async def matches(user, name):
    width, height = user.app.size
    file = FOLDER / f"{name}-{width}x{height}.txt"
    if os.environ.get("TECS_UPDATE_SNAPSHOTS"):
        await asyncio.sleep(1)  # There is nothing yet to compare with, and so no condition to wait on.
        file.write_text(without_times(user) + "\n", "utf-8")
    expected = file.read_text("utf-8").removesuffix("\n")
    with contextlib.suppress(AssertionError):
        await user.until(lambda: without_times(user) == expected)
    assert without_times(user) == expected


@SIZES
async def test_the_screens(world, attach, size):
    user = await attach(world, size=size, frozen=True)
    await matches(user, "start")

    await user.enter("g3")
    await user.sees("3 orc", within="Detail")
    await user.press("t", ".", ".", *"bpush pause", "enter", *"ppause", "enter", *"/Health.hp < 9", "enter")
    await matches(user, "stopped")

    await user.press("space", "2", "escape", *":pu")
    await matches(user, "map-and-console")


async def test_with_no_color_nothing_is_coloured_and_the_cursor_still_shows(world, attach, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    user = await attach(world)
    await user.until(lambda: user.style_of("hud", "EntityList").reverse)
    styles = [segment.style for strip in user.strips() for segment in strip if segment.style]
    assert all(colour is None or colour.is_default for style in styles for colour in (style.color, style.bgcolor))


async def test_a_light_theme_has_darker_state_colours(user):
    on_dark = user.style_of("game", "Stack").color.triplet
    user.app.theme = "textual-light"
    await user.until(lambda: sum(user.style_of("game", "Stack").color.triplet) < sum(on_dark) * 0.7)


async def test_any_size_of_terminal_can_be_drawn(user):
    await user.press("t", "r", "space")
    for size in ((20, 6), (1, 1)):
        await user.pilot.resize_terminal(*size)
        for keys in (*"23456789", "1p", ["escape", *":p"], ["escape"]):
            await user.press(*keys)
            assert len(user.strips()) == size[1]
    await user.pilot.resize_terminal(80, 24)
    await user.sees("orc", "q quit")


async def test_the_scrollbar_moves_to_the_new_edge_when_the_terminal_widens(world, attach):
    world.spawn_many(30, Position())
    user = await attach(world, size=(80, 24))
    await user.sees("Position", within="EntityList")
    await user.until(lambda: "▐" in user.text("EntityList"))
    await user.pilot.resize_terminal(100, 24)
    edge = user.app.screen.query_one("EntityList").size.width - 1
    await user.until(lambda: {row.find("▐") for row in user.text("EntityList").split("\n")} == {-1, edge})
