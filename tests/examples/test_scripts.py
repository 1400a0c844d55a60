import runpy
import sys

import pytest

from debugserver.cli import main
from debugserver.testing import launch


@pytest.fixture
def demo():
    with launch([sys.executable, "-m", "debugserver.demo"]) as game:
        yield game


@pytest.fixture
def examples(request):
    return request.config.rootpath / "examples"


def test_the_script_file_passes_and_fails_when_the_game_is_broken(demo, examples, capsys):
    assert main(["run", str(examples / "pause.tecs")]) == 0
    demo.system.disable("move")
    assert main(["run", str(examples / "pause.tecs")]) == 1
    assert "pause.tecs:21: " in capsys.readouterr().err


def test_the_python_script_wins_its_boss_fight(demo, examples, capsys):
    runpy.run_path(str(examples / "boss_fight.py"))
    assert capsys.readouterr().out.startswith("boss 300 hp   player 500 hp\n")
    assert demo.score()["points"] > 500
