"""The built wheel works by itself: in a new environment, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from debugserver import NoGameError, testing

pty = pytest.importorskip("pty")

ROOT = Path(__file__).parents[2]


def read_until(terminal, wanted):
    screen = b""
    while not all(text in screen for text in wanted):
        screen += os.read(terminal, 65536)


def follow_the_readme(programs, folder):
    def ask(*words):
        return json.loads(subprocess.run([programs / "tecs-replay", *words], cwd=folder, capture_output=True).stdout)

    headless = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    with testing.launch([programs / "tecs-play", "main.py"], cwd=folder, env=headless) as game:
        game.set("player", "Player.lives", 1000)
        game.call("input.down", name="space")
        game.speed(6)
        game.unfreeze()
        with pytest.raises(NoGameError, match="ZeroDivisionError"):
            game.wait(where="Player.lives < 0", timeout=90)
    slime = ask("entities", "Slime.size == 0")["entities"][0]["id"]
    [write] = ask("why", str(slime), "Slime.size", "limit=1")["writes"]
    assert write["code"] == "slime.size -= shot.damage"
    rules = folder / "rules.py"
    rules.write_text(rules.read_text().replace("size < 0", "size <= 0"))
    assert ask("retry", str(write["frame"]))["outcome"] == "fixed"


@pytest.mark.timeout(280)
def test_the_wheel_installs_and_every_program_runs(tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    pip, programs = (sys.executable, "-m", "pip", "--quiet"), tmp_path / "venv" / "bin"
    run(*pip, "wheel", "--no-deps", ROOT)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"tecs/py.typed", "debugserver/py.typed", "inspector_tui/py.typed"} <= set(archive.namelist())
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(*pip, "--python", programs / "python", "install", "--no-compile", wheel)

    terminal, other_end = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    environment = {**os.environ, "TERM": "xterm-256color", "COLUMNS": "100", "LINES": "30"}
    inspector = subprocess.Popen([programs / "tecs-inspect", "--demo"], cwd=tmp_path, env=environment, **streams)
    os.close(other_end)
    try:
        read_until(terminal, [b"Stack", b"camera"])
        assert json.loads(run(programs / "tecs-debug", "push", "pause"))["top"] == "pause"
    finally:
        inspector.kill()
        inspector.wait()
        os.close(terminal)

    slimes = shutil.copytree(ROOT / "examples" / "slimes", tmp_path / "slimes")
    run(*pip, "--python", programs / "python", "install", "--no-compile", "pygame-ce")
    follow_the_readme(programs, slimes)

    loop = "while random.random() / (9 - world.frame):\n    world.update(0.1)\n"
    (tmp_path / "game.py").write_text("import random, tecs\nworld = tecs.World()\n" + loop)
    assert subprocess.run([programs / "tecs-play", "game.py"], cwd=tmp_path).returncode == 1
    replay = json.loads(run(programs / "tecs-replay", "info"))["replay"]
    assert (replay["crash"]["frame"], replay["crash"]["line"], replay["verified_to"]) == (9, 3, 9)
