"""Playing a whole pygame game from a test, and what a test that fails leaves behind."""

import base64
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pygame
import pytest

from debugserver import CommandError, NoGameError
from debugserver.cli import main
from debugserver.testing import launch, replay

GAME = str(Path(__file__).with_name("catch_game.py"))
PLAY = [sys.executable, "-m", "debugserver.play"]
# SDL would turn the signal that ends a game into an event, which no system of a frozen game reads.
HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "SDL_NO_SIGNAL_HANDLERS": "1"}


def start(reads_in="system", on_error="raise", **options):
    return launch([sys.executable, GAME, reads_in, on_error], env=HEADLESS, **options)


def play_to_the_end(game):
    game.input.click(70, 50)
    game.step(2)
    game.input.type("Zoë!")
    game.input.key("return")
    game.step()
    game.input.key("right", 15)
    game.step(5)
    game.input.down("left")
    game.step(20)
    game.input.up()
    frame = game.step(1_000, until="Basket.lives == 0")["frame"]
    game.wait(state="game over", timeout=0)
    return frame, game.entity("player")["values"]["Basket"]


def test_a_game_is_played_to_its_end_with_one_result_wherever_it_reads_input():
    with start("loop") as first, start("system") as second:
        results = [play_to_the_end(first), play_to_the_end(second)]
    assert results[0] == results[1]
    assert (results[0][1]["name"], results[0][1]["x"]) == ("Zoë!", 80 + 2 * 5 - 2 * 10)


def test_the_shell_saves_a_screenshot_of_a_frozen_game_and_of_a_running_one(tmp_path, capsys):
    with start("loop") as game:
        for name in ("frozen.png", "running.png"):
            assert main(["screenshot", "--output", str(tmp_path / name)]) == 0
            assert json.loads(capsys.readouterr().out).keys() == {"file", "width", "height", "frame", "display"}
            assert pygame.image.load(tmp_path / name).get_at((70, 50)) == pygame.Color("green")
            game.unfreeze()
        assert main(["screenshot", "--output", str(tmp_path)]) == 2
        assert "Cannot write" in capsys.readouterr().err


def crash_unseen(game):
    game.input.key("f1")
    game.unfreeze()
    while game.ping()["frame"] == 0:
        pass
    game.states()
    game.states()


@pytest.mark.parametrize("on_error", ["freeze", "raise"])
def test_a_crash_fails_a_strict_block_though_no_call_showed_it(on_error):
    with (
        pytest.raises((CommandError, NoGameError), match="ZeroDivisionError"),
        start("system", on_error, strict=True) as game,
    ):
        crash_unseen(game)


def test_a_crash_in_a_step_is_an_error_if_strict_and_otherwise_a_warning():
    with start("system", "freeze", strict=True) as strict, start("system", "freeze") as lenient:
        for game in (strict, lenient):
            game.input.key("f1")
        with pytest.raises(CommandError, match=r"(?s)frame 0.*basket.lives //= 0"):
            strict.step(5)
        with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
            assert lenient.step(5)["stopped"]["on"] == "error"


FAILING_TESTS = f"""
import sys, pytest
from debugserver.testing import launch

def start():
    return launch({[*PLAY, GAME, "loop"]}, env={HEADLESS})

@pytest.fixture(scope="module")
def game():
    with start() as game:
        yield game

def test_that_crashes_in_a_block():
    with start() as game:
        game.step(2)
        game.input.key("f1")
        game.step()

def test_with_a_fixture(game):
    assert game.step(3)["frame"] == 4
"""


def test_a_failures_report_says_where_its_evidence_is(tmp_path, monkeypatch):
    (tmp_path / "test_game.py").write_text(FAILING_TESTS)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    command = [sys.executable, "-m", "pytest", "-p", "debugserver.pytest_plugin", "--assert=plain", "-rN"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    pictures = re.findall(r"Screenshot: (.*)", report)
    assert [pygame.image.load(path).get_at((70, 50)) for path in pictures] == [pygame.Color("green")] * 2, report
    with replay(re.findall(r"Replay: (.*)", report)[1], tmp_path) as run:
        assert run.info()["frame"] == 3


def picture(game):
    return pygame.image.tobytes(pygame.image.load(io.BytesIO(base64.b64decode(game.screenshot()["png"]))), "RGB")


def test_injected_input_is_recorded_and_a_replay_shows_each_frame_as_it_was(tmp_path):
    with launch([*PLAY, "--output", tmp_path / "run.replay", GAME, "loop"], env=HEADLESS) as game:
        game.input.click(70, 50)
        game.step(2)
        game.input.key("return")
        game.input.key("right", 6)
        live = {game.step(3)["frame"]: picture(game) for _ in range(3)}
        game.step()
    assert len(set(live.values())) == 3
    with replay(tmp_path / "run.replay") as run:
        assert run.verify()["exact"]
        for frame in (8, 5, 11):
            run.seek(frame)
            assert picture(run) == live[frame]
        with pytest.raises(CommandError) as refusal:
            run.input.key("left")
        assert refusal.value.kind == "read_only"


@pytest.fixture
def x_display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    argv = ["Xvfb", "-displayfd", "1", "-screen", "0", "160x120x24", "-nolisten", "tcp"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield {"DISPLAY": f":{server.stdout.readline().strip()}", "SDL_VIDEODRIVER": "x11", "SDL_AUDIODRIVER": "dummy"}
        server.terminate()


def test_real_keys_work_beside_injected_ones_in_a_real_window_and_both_replay(x_display, tmp_path):
    def person(*words):
        subprocess.run(["xdotool", *words], env=os.environ | x_display, check=True)

    with launch([*PLAY, "--output", tmp_path / "run.replay", GAME, "loop"], env=x_display, frozen=False) as game:
        person("mousemove", "70", "50", "click", "1")
        game.wait(state="name")
        person("keydown", "Right", "type", "Ab")
        game.wait(where="Basket.name == 'Ab' and Basket.speed > 0")
        game.input.type("c")
        game.input.down("left")
        game.wait(where="Basket.name == 'Abc' and Basket.speed == 0")
        game.freeze()
        game.step(2)
    with replay(tmp_path / "run.replay") as run:
        assert run.verify()["exact"]
        assert run.entity("player")["values"]["Basket"]["name"] == "Abc"
