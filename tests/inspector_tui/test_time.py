"""Replays and the past of a live game: scrubbing, asking why, and trying a fix."""

import asyncio
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from textual import events

from debugserver.client import ChildGame, Client, connect, connect_sync
from debugserver.client.replaying import replay_url, start_replay
from inspector_tui.game.health import gone
from inspector_tui.game.track import Track

PLAY = [sys.executable, "-m", "debugserver.play"]
RED, BLUE = (255, 0, 0), (0, 0, 255)

ESPER_GAME = """
import time, esper

class Name:
    def __init__(self, text):
        self.text = text

class Hunger:
    level = 0

class Starve(esper.Processor):
    def process(self):
        for _, hunger in esper.get_component(Hunger):
            hunger.level += 1

esper.create_entity(Name("rock"))
esper.create_entity(Name("cat"), Hunger())
esper.add_processor(Starve())
while True:
    esper.process()
    time.sleep(0.05)
"""

FIXING_EDITOR = """
import pathlib, sys
file, number = pathlib.Path(sys.argv[2]), int(sys.argv[1]) - 1
lines = file.read_text().split("\\n")
lines[number] = lines[number].replace("-= 4", "-= 3")
file.write_text("\\n".join(lines))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    shutil.copy(Path(__file__).with_name("shop.py"), folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TECS_DATA_DIR", str(folder / "data"))
        patch.setenv("TECS_RUNTIME_DIR", str(folder / "run"))
        subprocess.run([*PLAY, "--output", "crash.replay", "shop.py"], cwd=folder, capture_output=True, check=False)
        yield folder


@pytest.fixture(scope="module")
def replay(folder):
    with start_replay(folder / "crash.replay", cwd=folder) as child:
        yield replay_url(child)


@pytest.fixture
def at_crash(replay, folder):
    """The replay's URL. Any edit to the game is taken back afterwards."""
    with connect_sync(replay) as game:
        game.seek()
    yield replay
    shutil.copy(Path(__file__).with_name("shop.py"), folder)


def colour(user):
    style = user.style_of("▀", "Picture")
    return style.color and tuple(style.color.triplet)


async def test_three_keys_lead_from_a_crash_to_its_cause_and_a_fix(at_crash, folder, start, monkeypatch):
    (folder / "editor.py").write_text(FIXING_EDITOR)
    monkeypatch.setenv("EDITOR", f'"{Path(sys.executable).as_posix()}" "{(folder / "editor.py").as_posix()}"')
    user = await start(at_crash, size=(80, 24))
    await user.sees("◆ replay frame 400 of 400", "CRASHED in frame 400 ZeroDivisionError", "100 / stall.price")
    await user.sees("▶ street", "1 keeper", "y why")

    await user.press("y")
    await user.sees("200 4 → 0 haggle shop.py:25 stall.price -= 4", "E edit line", "R retry")
    await user.press("R")
    await user.sees("STILL FAILS ZeroDivisionError")
    await user.press("E", "R")
    await user.sees("FIXED Changed: haggle")

    await user.press("escape")
    await user.click("4 → 0", times=2)
    await user.sees("frame 200 of 400", "▶ sale", "Stall.price 4")
    await user.press("o")
    await user.sees("A replay shows what happened")

    await user.press("escape", *"/Stall.price == 0", "enter", "S", *"350", "enter")
    await user.sees("frame 350 of 400", "1 of 1", "verified")
    await user.click("when", within="Footer")
    await user.sees("200 1 started to match by haggle")


async def test_every_pane_follows_the_scrubber_and_a_burst_is_one_seek(at_crash, start, monkeypatch):
    seeks, call = [], Client.call_with_progress

    def noted(self, method, params, report):
        seeks.extend([params] * (method == "tecs.seek"))
        return call(self, method, params, report)

    monkeypatch.setattr(Client, "call_with_progress", noted)
    user = await start(at_crash, size=(160, 48))
    await user.sees("stall.price 0", "▕street▏", "▕sale▏", "✖")
    await user.press("f")
    await user.sees("1 Stall.price 0", "4 ┤", "0 ┤", "┴sale", within="DockedCharts")
    await user.until(lambda: colour(user) == BLUE)

    await user.press("{", "{")
    await user.sees("▶ sale", "customer", "1 Stall.price 4")
    await user.misses("CRASHED")
    await user.until(lambda: colour(user) == RED)
    frame = user.app.game.link.status("frame")

    seeks.clear()
    await user.press(*",,,,,..")
    await user.sees(f"frame {frame - 3} of 400", "▶ street", "verified")
    assert seeks == [{"frame": frame - 3}]
    await user.misses("customer")

    x, y = user.app.screen.query_one("Scrubber").region.offset
    for kind, column in ((events.MouseDown, 10), (events.MouseMove, 60), (events.MouseMove, 75), (events.MouseUp, 75)):
        user.app.post_message(kind(None, x + column, y, 0, 0, 1, False, False, False, x + column, y))
    await user.sees("frame 200 of 400", "▶ sale", "verified")

    await user.press("4", "end")
    await user.sees("street > sale", "crash", "Diff 400 → 200")
    await user.press("enter")
    await user.sees("CRASHED")


async def test_a_live_games_past_opens_while_it_plays_on_and_outlasts_it(folder, start, cleanup):
    child = cleanup.enter_context(ChildGame([*PLAY, "shop.py", "live"], cwd=folder))
    game = await cleanup.enter_async_context(connect(await child.wait_for_url_async()))
    user = await start(child, size=(80, 24))
    await user.sees("● live", "pop sale", "keeper")

    await user.click("B past")
    await user.sees("◆ replay", "N live", "verified")
    await user.enter("S150")
    await user.sees("frame 150 of", "▶ sale", "1 keeper")
    assert not (await game.info())["frozen"]
    await user.press("N")
    await user.sees("● live", "▶ street", "1 keeper")

    child.process.kill()
    await user.sees("The game has exited", "B replay it")
    await user.press("B")
    await user.sees("◆ replay", "pop sale")
    await user.misses("STALE")


async def test_an_esper_game_shows_its_components_and_processors_and_no_stack(start, cleanup, tmp_path):
    pytest.importorskip("esper")
    (tmp_path / "pets.py").write_text(ESPER_GAME)
    user = await start(cleanup.enter_context(ChildGame([*PLAY, "pets.py"], cwd=tmp_path)), size=(80, 24))
    await user.sees("Hunger 1", "Name 2", "Starve", "id name components", "1 rock", "B past")
    assert not {"Stack", "push", "pop"} & set(user.words().split())
    await user.click("Hunger", within="Components")
    await user.sees("1 of 2", "2 cat", "Hunger.level")


async def test_a_why_names_only_the_frame_that_it_was_answered_for(start, cleanup, tmp_path):
    pytest.importorskip("esper")
    (tmp_path / "pets.py").write_text(ESPER_GAME)
    user = await start(cleanup.enter_context(ChildGame([*PLAY, "pets.py"], cwd=tmp_path)), size=(120, 36))
    await user.until(lambda: user.app.game.playhead.frame > 10)
    await user.click("Hunger", within="Components")
    await user.sees("1 of 2", "Hunger.level")
    await user.click("Hunger.level")
    await user.press("y")
    await user.sees("Why 2 Hunger.level", "newest first")
    await user.misses("Hunger.level in frame")  # A live game has moved on by the time that it answers.

    await user.press("enter")
    await user.sees("◆ replay", "verified", "m more")
    await user.until(lambda: not user.app.game.playhead.is_moving)
    await user.press("m")
    await user.sees(f"Why 2 Hunger.level in frame {user.app.game.playhead.frame:,}")


async def test_a_replay_that_diverges_stands_at_its_last_true_frame(folder, start, cleanup):
    record = [*PLAY, "--output", "odd.replay", "shop.py", "odd"]
    await asyncio.to_thread(subprocess.run, record, cwd=folder, capture_output=True)
    user = await start(cleanup.enter_context(start_replay(folder / "odd.replay", cwd=folder)))
    await user.sees("DIVERGED", "Only the frames up to", "▶ street", "Stall.sold 0.0")


async def test_a_file_that_is_no_recording_is_explained(start, cleanup, tmp_path):
    (tmp_path / "notes.replay").write_text("not one")
    user = await start(cleanup.enter_context(start_replay(tmp_path / "notes.replay")))
    await user.sees("it is not a recording")
    assert "{" not in user.words()


def test_a_freeze_takes_no_room_on_the_track_and_of_frames_that_recur_the_newest_is_meant():
    marks = [(0, 0, 0), (100, 100, 2), (900, 100, 2), (901, 20, 2)]
    track = Track.of_overview(
        {
            "marks": [{"update": update, "frame": frame, "seconds": seconds} for update, frame, seconds in marks],
            "transitions": [{"update": 50, "frame": 50, "stack": ["a"]}],
            "updates": 1_000,
            "frames": 119,
            "seconds": 4,
            "ms": [1, 0, 2, 3],
            "stops": [],
            "crash": None,
        }
    )
    assert (track.share_at(100), track.share_at(900), track.ms) == (0.5, 0.5, [1, 2, 3])
    assert [track.convert(frame, "frame", "position") for frame in (10, 70, 999)] == [10, 951, 1_000]
    assert [track.transition_beside(50, way) for way in (-1, 1)] == [0, 1_000]


DANGLING = """
from dataclasses import dataclass
import tecs

@dataclass
class Shot:
    speed: float
    target: tecs.Entity

world = tecs.World()
creep = world.spawn(tecs.Name("creep"))
world.spawn(Shot(0.0, creep))

@world.system
def bury(dt, world):
    if world.frame == 5:
        world.despawn(creep)

@world.system
def fly(dt, world):
    for _, shot in world.query(Shot):
        name = world.get(shot.target, tecs.Name)
        shot.speed = len(name.value)

while True:
    world.update(0.1)
"""


async def test_a_game_that_crashes_on_a_dead_reference_leads_to_who_despawned_it(start, cleanup, tmp_path):
    (tmp_path / "shots.py").write_text(DANGLING)
    child = cleanup.enter_context(ChildGame([*PLAY, "shots.py"], env={"TECS_FROZEN": "1"}, cwd=tmp_path))
    user = await start(child)
    await user.sees("frozen", "creep")
    await user.press("space")
    await user.sees("STALE", "replay it")
    child.process.wait()
    assert gone(child.output()).reason.endswith("AttributeError: 'NoneType' object has no attribute 'value'")
    await user.press("B")
    await user.sees("CRASHED", "shot.target 1 (dead)")
    await user.press("y")
    await user.sees("bury shots.py:17 world.despawn(creep)")
