"""Whose code a file is, and so at which line an error is reported."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import tecs
from debugserver.core import ownership
from debugserver.core.ownership import CodeOwner
from tests.debugserver.recording.studio import Studio

esper = pytest.importorskip("esper")


def test_each_judgement_has_its_reason(tmp_path):
    (tmp_path / "libs/noise-1.0.dist-info").mkdir(parents=True)
    (tmp_path / "libs/noise-1.0.dist-info/RECORD").write_text("noise/perlin.py,sha256=x,1\n")
    shutil.copy(esper.__file__, tmp_path / "esper.py")
    expected = {
        json.__file__: (CodeOwner.LIBRARY, "standard library"),
        pytest.__file__: (CodeOwner.LIBRARY, "installed"),
        os.path.join(os.path.dirname(tecs.__file__), "..", "tecs", "world.py"): (CodeOwner.WORLD, "tecs"),
        ownership.__file__: (CodeOwner.DEBUGGER, "debugger"),
        str(tmp_path / "libs/noise/perlin.py"): (CodeOwner.LIBRARY, "pip"),
        str(tmp_path / "libs/mine.py"): (CodeOwner.GAME, "no library"),
        str(tmp_path / "esper.py"): (CodeOwner.VENDORED, "esper"),
        str(tmp_path / "esper" / "examples" / "game.py"): (CodeOwner.GAME, "no library"),
    }
    if os.name != "nt":
        (tmp_path / "opt").symlink_to(Path(json.__file__).parent)
        expected[str(tmp_path / "opt" / "decoder.py")] = (CodeOwner.LIBRARY, "standard library")
        (tmp_path / "linked.py").symlink_to(json.__file__)
        expected[str(tmp_path / "linked.py")] = (CodeOwner.LIBRARY, "standard library")
    for file, (owner, words) in expected.items():
        assert (ownership.judge(file).owner, words in ownership.judge(file).reason) == (owner, True), file


@pytest.mark.parametrize(
    "line",
    ["esper.component_for_entity(9, int)", "Checked('text')", "Fixed().x = 2"],
    ids=["a copy of esper", "attrs", "a dataclass's own method"],
)
def test_a_crash_inside_a_library_is_reported_at_the_games_line(tmp_path, line):
    game = f"""
import attrs, dataclasses, esper
@attrs.define
class Checked:
    x: int = attrs.field(validator=attrs.validators.instance_of(int))
@dataclasses.dataclass(frozen=True)
class Fixed:
    x: int = 1
class Work(esper.Processor):
    def process(self):
        {line}
esper.add_processor(Work())
esper.process()
"""
    studio = Studio(tmp_path, game=game)
    shutil.copy(esper.__file__, studio.folder / "esper.py")
    studio.play("game.py")
    assert studio.ask("info")["replay"]["crash"]["code"] == line


def test_a_reload_in_an_oddly_spelt_folder_is_replayed(tmp_path):
    game = """
import sys, time, tecs
sys.path.insert(0, "./../game/../common")
import rules
world = tecs.World()
world.add_system(rules.act)
while world.frame < 4:
    world.update(0)
    time.sleep(0.002)
"""
    studio = Studio(tmp_path, game=game)
    (tmp_path / "common").mkdir()
    (rules := tmp_path / "common" / "rules.py").write_text("def act(dt, world):\n    world.spawn()\n")
    with studio.launch("game.py") as live:
        live.step(1)
        rules.write_text("def act(dt, world):\n    world.spawn(), world.spawn()\n")
        assert live.reload()["changed"]
        assert live.step(2)["entities"] == 5
    assert studio.ask("verify")["exact"]


def test_a_game_given_with_dash_c_has_lines(tmp_path):
    game = """
import debugserver, tecs
world = tecs.World()
world.add_system(lambda dt, world: 1 / 0, name="split")
with debugserver.DebugServer(world, on_error="freeze") as server, server.client() as game:
    world.update(0)
    print(game.info()["stopped"]["line"])
"""
    assert Studio(tmp_path).run(sys.executable, "-c", game).stdout == "4\n"
