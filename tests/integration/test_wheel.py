"""The built wheel works by itself: in a new environment, outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pty = pytest.importorskip("pty")

ROOT = Path(__file__).parents[2]


def read_until(terminal, wanted):
    screen = b""
    while not all(text in screen for text in wanted):
        screen += os.read(terminal, 65536)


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

    loop = "while random.random() / (9 - world.frame):\n    world.update(0.1)\n"
    (tmp_path / "game.py").write_text("import random, tecs\nworld = tecs.World()\n" + loop)
    assert subprocess.run([programs / "tecs-play", "game.py"], cwd=tmp_path).returncode == 1
    replay = json.loads(run(programs / "tecs-replay", "info"))["replay"]
    assert (replay["crash"]["frame"], replay["crash"]["line"], replay["verified_to"]) == (9, 3, 9)
