"""Steps that are turns of the game's own loop, a frozen loop's rest, and `--seed`."""

import json
import shutil
import sys

import pytest

from debugserver import testing
from debugserver.client import CommandError, NoGameError
from tests.debugserver.recording.studio import PLAY, ROOT, Studio, lines_of

GAME = """
import datetime, os, random, sys, time, uuid
from dataclasses import dataclass, field
import numpy, pygame, tecs

@dataclass
class Seen:
    turns: int = 0
    dt: float = 0
    ticks: int = 0
    seconds: float = 0
    told: int = 0
    timers: int = 0
    held: int = 0
    clicks: int = 0
    luck: list = field(default_factory=list)
    fails: bool = False

class Thing:
    def __init__(self, number):
        self.number = number

def look(dt, world):
    seen.dt, seen.ticks, seen.seconds = dt, pygame.time.get_ticks(), time.monotonic()
    seen.held += pygame.key.get_pressed()[pygame.K_a]
    seen.clicks += pygame.mouse.get_pressed()[2]
    seen.luck[:] = [random.random(), numpy.random.rand(), random.Random().random(), str(uuid.uuid4())]
    seen.luck += [list({*"abcdef"}), [each.number for each in {Thing(number) for number in range(9)}]]
    seen.luck += [str(datetime.datetime.now()), time.time(), numpy.random.default_rng().random(), time.strftime("%X")]
    if seen.fails:
        raise ValueError("in a system")

pygame.init()
screen, clock, world = pygame.display.set_mode((32, 32)), pygame.time.Clock(), tecs.World()
world.resources.add(seen := Seen())
world.add_system(look)
if "serve" in sys.argv:
    from debugserver import DebugServer
    DebugServer(world).start()
pygame.time.set_timer(pygame.USEREVENT, 1000)
while world.frame < int(os.environ.get("FRAMES", 10**9)):
    if pygame.QUIT in (kinds := [event.type for event in pygame.event.get()]):
        break
    seen.timers += kinds.count(pygame.USEREVENT)
    seen.told = clock.tick(int(os.environ.get("RATE", 60)))
    time.sleep(float(os.environ.get("NAP", 0)))
    screen.fill("black")
    world.update(seen.told / 1000)
    seen.turns += 1
    screen.fill((world.frame % 256, 0, random.randrange(1, 256)))
    if world.frame == 100 and "crash" in sys.argv:
        raise KeyError("boss.png")
    pygame.display.flip()
print(seen)
"""


@pytest.fixture
def studio(tmp_path):
    return Studio(tmp_path, game=GAME)


def seen(game):
    return game.resources("Seen")["resources"][0]["value"]


@pytest.mark.parametrize("how", [[*PLAY, "game.py", "crash"], [sys.executable, "game.py", "crash", "serve"]])
def test_a_crash_in_the_games_own_loop_fails_a_step(studio, how):
    with pytest.raises(NoGameError, match=r"boss\.png"), testing.launch(how, cwd=studio.folder, env=studio.env) as game:
        game.step(600)


def test_a_step_turns_the_loop_once_a_frame_with_no_waits_and_moves_its_clocks_by_dt(studio):
    # At this pace, real waits would take most of an hour.
    with studio.launch("game.py", env={**studio.env, "RATE": "1", "NAP": "2"}) as game:
        game.input.down("a")
        game.input.down("mouse right")
        game.step(2, dt=0.25)
        before = seen(game)
        game.step(1000, dt=0.25)
        after = seen(game)
        game.input.up("mouse right")
        game.step(3)
        assert seen(game)["clicks"] == after["clicks"] == 1002
    moved = {name: after[name] - before[name] for name in ("turns", "ticks", "seconds", "timers", "held")}
    assert moved == pytest.approx({"turns": 1000, "ticks": 250_000, "seconds": 250, "timers": 250, "held": 1000}, abs=2)
    assert (after["dt"], after["told"]) == (0.25, 250)
    assert studio.ask("verify")["exact"]


def test_a_system_that_raises_fails_the_step_and_the_game_lives_on(studio):
    with studio.launch("game.py") as game:
        game.resource.set("Seen.fails", True)
        with pytest.raises(CommandError, match="in a system") as refusal:
            game.step(5)
        assert "game.py" in refusal.value.data["traceback"]
        assert "loop.py" not in refusal.value.data["traceback"]
        frame = game.info()["frame"]
        game.resource.set("Seen.fails", False)
        assert game.step(5)["frame"] == frame + 5
    assert studio.ask("verify")["exact"]


def test_a_frozen_loop_turns_for_an_edit_and_not_for_a_look_and_its_clocks_stand(studio):
    with studio.launch("game.py") as game:
        game.step(3)
        before = seen(game)
        with pytest.raises(CommandError, match=r"0\.5"):
            game.wait(where="Seen.turns < 0", timeout=0.5)
        assert seen(game)["turns"] <= before["turns"] + 2
        game.resource.set("Seen.turns", 100)
        game.wait(where="Seen.turns > 100", timeout=1.5)
        game.step()
        assert seen(game)["ticks"] - before["ticks"] in (16, 17)
        game.unfreeze()
        game.wait(where="Seen.turns > 110")
        assert 0 < seen(game)["told"] < 400


def test_a_seeded_game_is_the_same_however_it_is_stepped_and_looked_at(studio):
    def play(seed, *steps):
        with studio.launch("--seed", seed, "game.py") as game:
            game.input.key("a", frames=60)
            for frames in steps:
                game.step(frames)
                picture = game.screenshot()["png"]
                game.resource.set("Seen.fails", False)
            return seen(game), picture

    first = play("7", 130)
    assert first == play("7", 1, 59, 70)
    assert (first[0]["timers"], first[0]["held"]) == (2, 60)
    assert studio.ask("verify")["exact"]
    other, picture = play("8", 130)
    assert picture != first[1]
    assert all(a != b for a, b in zip(other["luck"][:5], first[0]["luck"], strict=False))


def test_a_seeded_game_that_runs_freely_counts_frames(studio):
    env = {"FRAMES": "120", "RATE": "1000"}
    runs = [studio.run(*PLAY, *flags, "--seed", "3", "game.py", env=env) for flags in ([], [], ["--no-record"])]
    assert len({tuple(lines_of(run.stdout)) for run in runs}) == 1
    assert "ticks=120," in runs[0].stdout


def test_a_loop_that_waits_for_time_to_pass_ends_under_a_seed(tmp_path):
    game = """
import pygame, time
pygame.init()
end = pygame.time.get_ticks() + 30
while pygame.time.get_ticks() < end: pass
pygame.time.set_timer(pygame.USEREVENT, 40, loops=1)
while pygame.event.wait().type != pygame.USEREVENT: pass
print(70 <= pygame.time.get_ticks() < 100)
"""
    assert lines_of(Studio(tmp_path, game=game).play("--seed", "1", "game.py").stdout) == ["True"]


def test_slimes_plays_the_same_each_time(tmp_path):
    studio, results = Studio(tmp_path), set()
    for _ in range(3):
        folder = shutil.copytree(ROOT / "examples" / "slimes", tmp_path / "slimes", dirs_exist_ok=True)
        with studio.launch("--seed", "5", "main.py", cwd=folder, strict=True) as game:
            game.input.down("space")
            game.input.key("left", frames=40)
            game.step(150)
            results.add(json.dumps(game.entities(values=["Body"])))
    [result] = results
    assert "slime" in result


@pytest.mark.skipif(sys.platform == "win32", reason="SDL turns SIGTERM into QUIT.")
@pytest.mark.parametrize("flags", [[], ["--seed", "1"]])
def test_closing_the_window_ends_a_resting_game(tmp_path, flags):
    folder = shutil.copytree(ROOT / "examples" / "slimes", tmp_path / "slimes")
    with Studio(tmp_path).launch(*flags, "main.py", cwd=folder) as game:
        game.step()
        game.child.process.terminate()
        assert game.child.process.wait() == 0
