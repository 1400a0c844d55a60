"""The manual's regression test, in a clone of a repository on a machine that has never run the game."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "how-to" / "prove-a-fix.md").read_text("utf-8")
(MANUALS_TEST,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
BUG = (ROOT / "examples" / "bugs" / "crash.py").read_text("utf-8")
LOOP = "\nworld = create_world()\nwhile True:\n    world.update(1 / 60)\n"


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


@pytest.mark.skipif(shutil.which("git") is None, reason="It needs git.")
def test_a_recording_travels_with_the_history_that_holds_its_source(tmp_path, monkeypatch):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    (origin / "tests").mkdir(parents=True)
    (origin / "game.py").write_text(BUG + LOOP, "utf-8")
    git(origin, "init")
    git(origin, "add", ".")
    git(origin, "commit", "-m", "Add the game")
    play = [sys.executable, "-m", "debugserver.play", "--output", "tests/ghost.replay", "game.py"]
    assert subprocess.run(play, cwd=origin, capture_output=True).returncode == 1
    (origin / "game.py").write_text(BUG.replace("/ body.mass", "/ (body.mass or 1)") + LOOP, "utf-8")
    git(origin, "add", ".")
    git(origin, "commit", "-m", "Fix the crash")
    git(tmp_path, "clone", origin, clone)
    origin.rename(tmp_path / "gone")

    monkeypatch.setenv("TECS_DATA_DIR", str(tmp_path / "empty"))
    monkeypatch.chdir(clone)
    names = {}
    exec(MANUALS_TEST, names)
    names["test_the_ghost_no_longer_crashes_the_game"]()

    (clone / "game.py").write_text(BUG.replace("80.0", "90.0") + LOOP, "utf-8")
    ran = subprocess.run(
        [sys.executable, "-m", "debugserver.cli.replay", "tests/ghost.replay", "retry"], capture_output=True
    )
    assert (ran.returncode, b"still_fails" in ran.stdout) == (1, True)
