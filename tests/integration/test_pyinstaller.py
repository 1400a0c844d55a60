"""A game that PyInstaller has built records itself, and its file is asked about from the source folder."""

import sys

import pytest

from debugserver.recording.file.summary import read_summary
from tests.debugserver.recording.studio import ROOT, Studio

pytest.importorskip("PyInstaller")

MAIN = """
import debugserver
debugserver.blackbox(keep=1)
import logging, os, tecs
from game import rules
logging.basicConfig(filename="game.log", level="INFO")
world = tecs.World()
with open(os.path.join(os.path.dirname(__file__), "oil.txt")) as file:
    world.spawn(tecs.EntityKey("lamp"), rules.Lamp(int(file.read()), file.name, list({"a", "b", "c", "d", "e"})))
world.add_system(rules.burn)
for _ in range(50):
    logging.info("frame")
    world.update(1 / 60)
"""
RULES = """
from dataclasses import dataclass
@dataclass
class Lamp:
    oil: int
    path: str
    order: list
def burn(dt, world):
    for _, lamp in world.query(Lamp):
        lamp.oil -= 1
        1 / lamp.oil
"""


@pytest.mark.timeout(600)
def test_a_builds_crash_is_verified_explained_and_retried(tmp_path):
    studio = Studio(tmp_path, main=MAIN)
    (studio.folder / "game").mkdir()
    (studio.folder / "game" / "__init__.py").touch()
    (rules := studio.folder / "game" / "rules.py").write_text(RULES)
    (studio.folder / "oil.txt").write_text("9")
    places = ["--distpath", tmp_path / "dist", "--workpath", tmp_path / "build", "--paths", ROOT]
    options = ["--onefile", "--add-data", "oil.txt:.", "--python-option", "hash_seed=7"]
    unused = [f"--exclude-module={name}" for name in ("mcp", "pytest", "setuptools", "hypothesis", "yaml", "PIL")]
    built = studio.run(sys.executable, "-m", "PyInstaller", *places, *options, *unused, "main.py", timeout=550)
    if "ERROR: Python shared library" in built.stderr:
        pytest.skip("PyInstaller needs a Python that has a shared library.")
    assert built.returncode == 0, built.stderr
    for _ in range(2):
        played = studio.run(
            tmp_path / "dist" / "main", cwd=tmp_path / "dist", env={"TECS_DATA_DIR": str(tmp_path / "theirs")}
        )
        assert "ZeroDivisionError" in played.stderr, played.stderr
    [studio.file] = tmp_path.glob("theirs/runs/*/*.replay")
    assert sorted(read_summary(studio.file).sources) == ["game/__init__.py", "game/rules.py", "main.py"]
    assert studio.ask("verify")["divergence"] is None
    assert studio.ask("why", "lamp", "Lamp.oil")["writes"][0]["code"] == "lamp.oil -= 1"
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.com commit -m one"):
        studio.run("git", *command.split())
    rules.write_text(RULES.replace("1 / lamp.oil", "1 / (lamp.oil or 1)"))
    assert studio.ask("retry")["outcome"] == "fixed"
