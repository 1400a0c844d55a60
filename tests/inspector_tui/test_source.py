"""Reading the recorded source, printing at a line, and asking who drew a pixel; and a game with no ECS."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tecs
from debugserver.client import ChildGame, connect_sync
from debugserver.client.replaying import replay_url, start_replay
from inspector_tui.kit.text import code_lines
from tests.inspector_tui.harness import LARGE

PLAY = [sys.executable, "-m", "debugserver.play"]
ORCHARD = Path(tecs.__file__).parents[1] / "examples" / "orchard.py"

MENU_GAME = """
import time, tecs

def open_menu(dt, world):
    if world.frame == 3:
        world.push_state("menu")  # [bold]as typed\x1b[2J

world = tecs.World()
world.create_state("menu")
world.add_system(open_menu)
coins = 7
while True:
    world.update(0.02)
    time.sleep(0.02)
"""

CLICKED_GAME = """
import pygame

screen, clicks = pygame.display.set_mode((40, 40)), 0
while True:
    clicks += sum(event.type == pygame.MOUSEBUTTONDOWN for event in pygame.event.get())
    screen.fill("black")
    screen.fill("red")
    pygame.display.flip()
    pygame.time.wait(20)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orchard")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TECS_DATA_DIR", str(folder / "data"))
        patch.setenv("TECS_RUNTIME_DIR", str(folder / "run"))
        yield folder


@pytest.fixture(scope="module")
def replay(folder):
    shutil.copy(ORCHARD, folder)
    subprocess.run([*PLAY, "--output", "crash.replay", "orchard.py"], cwd=folder, capture_output=True, check=False)
    with start_replay(folder / "crash.replay", cwd=folder) as child:
        yield replay_url(child)


@pytest.fixture
def at_crash(replay, start):
    async def at_crash(size=(80, 24)):
        with connect_sync(replay) as game:
            game.seek()
        user = await start(replay, size)
        await user.sees("lives -2", within="Locals")
        return user

    return at_crash


@pytest.fixture
def play(folder, start, cleanup):
    async def play(source):
        (folder / "played.py").write_text(source)
        return await start(cleanup.enter_context(ChildGame([*PLAY, str(folder / "played.py")])), LARGE)

    return play


async def click_middle(user, pane):
    """The picture's edges move as it gets more room, but its middle is always on it."""
    await user.until(lambda: "▀" in (rows := user.text(pane).split("\n"))[len(rows) // 2])
    await user.pilot.click(offset=tuple(map(int, user._region(pane).center)))


async def test_a_crash_leads_to_its_source_a_print_and_the_frame_of_a_hit(at_crash):
    user = await at_crash()
    await user.sees("C source")
    await user.press("C")
    await user.sees("56 ▶ bar = pygame.Surface", '61 · print(f"You caught', "enter print here")
    assert user.style_of("You caught").color != user.style_of("darkgreen").color

    await user.press("down", "enter", *"lives", "enter")
    await user.sees("Print lives at orchard.py:57", "181 1")
    await user.enter("ilives == 3")
    await user.sees("if lives == 3", "120 3")
    await user.press("enter")
    await user.sees("frame 120 of 182", "Apple 2", "Groups", "apples 2")

    await user.press("2")
    await user.sees("*.rect x 0 to")
    await user.press("C")
    await user.sees("57 ▶")
    await user.press(*["down"] * 4, "enter", "enter")
    await user.sees("The line never ran.")
    await user.press("escape", "1")
    await user.sees("Classes", "Basket")
    await user.misses("Source of")


async def test_a_global_on_the_crashed_line_leads_to_its_writes_and_their_callers(at_crash):
    user = await at_crash()
    await user.press("y")
    await user.sees("Why orchard.lives", "lives -= 1")
    await user.press("v")
    await user.sees("Called from orchard.py:51 in main")
    await user.press("escape", "C")
    await user.sees("37 ▶ lives -= 1", "34 · score += 1")


async def test_a_pixel_is_asked_about_by_key_or_by_click(at_crash):
    user = await at_crash(LARGE)
    await user.press("7")
    await user.sees("d who drew")
    await user.enter("dleft")
    await user.sees("Give x and y")
    await user.enter("d5, 5")
    await user.sees("Who drew pixel 5, 5", "#ffffff", "screen.blit(bar, (4, 4))")
    await user.press("escape", "1")
    await user.misses("Who drew")
    await click_middle(user, "Picture")
    await user.sees("Who drew pixel")


async def test_a_plain_game_offers_only_what_it_has(play):
    user = await play(CLICKED_GAME)
    await user.sees("Classes", "3 Frames 5 Variables")
    await user.press("r", "4", "p", "3")
    await user.sees("worst ms")
    assert not any(word in user.words() for word in ("Systems", "Timeline", "Processors", "Stack", "push", "record"))


async def test_a_click_goes_to_a_live_game_only_while_playing(play):
    user = await play(CLICKED_GAME)
    await user.sees("Classes")
    await user.press("7")
    await click_middle(user, "ScreenView")
    await user.sees("Who drew pixel", 'screen.fill("red")')
    await user.press("escape", "enter")
    await user.sees("PLAYING")
    await click_middle(user, "ScreenView")
    await user.press("escape", "5")
    await user.sees("played.clicks 1")


async def test_a_transition_opens_its_source_as_plain_text(play):
    user = await play(MENU_GAME)
    await user.sees("▶ menu")
    await user.click("push menu", within="History")
    await user.press("C")
    await user.sees(r'6 ▶ world.push_state("menu") # [bold]as typed\x1b[2J')
    assert "\x1b" not in user.text()


async def test_variables_are_edited_traced_and_completed_as_resources_are(play):
    user = await play(MENU_GAME)
    await user.sees("▶ menu")
    await user.press("5")
    await user.click("played.coins")
    await user.press("t")
    await user.sees("Changes")
    await user.press("enter", "9", "enter")
    await user.sees("played.coins 9", "7 → 9")
    await user.press(*"/coi")
    await user.sees("coins variable", within="Popup")


async def test_a_skipped_system_says_what_skipped_it(world, attach):
    def is_night(dt, world):
        return False

    world.add_system(lambda dt, world: None, name="howl", run_if=is_night)
    user = await attach(world)
    await user.press("3", ".")
    await user.sees("howl skipped by is_night")


def test_coloured_source_keeps_its_line_numbers():
    source = '\n\nx = """a\n\x0cb"""\n\ny = 1'
    assert [each.plain for each in code_lines(source)] == ["", "", 'x = """a', r'\x0cb"""', "", "y = 1"]
