"""Globals, and the locals of a game's loop, as places where a path may start."""

import sys

import pytest

from debugserver import CommandError, testing
from tests.debugserver.recording.studio import Studio

FX = "combo, shake, LIMIT = 0, 0.5, 9\n"
GAME = """
import dataclasses, fx, {engine}
from fx import *
score, shake, nothing = 0, 1.5, None

@dataclasses.dataclass
class App:
    best: int = 0

def count():
    global score
    score += 10
    fx.combo += 1

def main():
    lives, app = 3, App()
    {setup}
    while True:
        {update}
        count()
        app.best = max(app.best, score)
        lives -= score == 50

main()
"""
ENGINES = {
    "tecs": ("world = tecs.World()", "world.update(1 / 60)"),
    "esper": ("esper.create_entity(App())", "esper.process()"),
    "pygame": ("pygame.display.set_mode((8, 8))", "pygame.display.flip()"),
}


def studio_for(tmp_path, engine):
    setup, update = ENGINES[engine]
    return Studio(tmp_path, fx=FX, game=GAME.format(engine=engine, setup=setup, update=update))


@pytest.mark.parametrize("engine", ENGINES)
def test_variables_work_wherever_a_resource_does(tmp_path, engine):
    studio = studio_for(tmp_path, engine)
    with studio.launch("game.py") as game:
        game.step(100, until="score >= 30")
        listed = {f"{each['scope']}.{each['name']}": each["value"] for each in game.variables()["variables"]}
        assert listed.keys() - {"game.main.world"} == {
            *("game.score", "game.shake", "game.nothing", "game.main.lives", "game.main.app"),
            *("fx.combo", "fx.shake", "fx.LIMIT"),
            "game.combo",  # A copy that has fallen behind.
        }
        with pytest.raises(CommandError, match=r"game\.shake or fx\.shake"):
            game.why(path="shake")

        game.trace.add(resource="fx.combo")
        game.breakpoint.add("change", path="lives")
        stop = game.step(100)["stopped"]
        assert (stop["path"], stop["old"], stop["new"]) == ("lives", 3, 2)
        assert game.changes()["changes"][0]["new"] == listed["fx.combo"] + 1

        assert game.resource.set("game.main.lives", 9)["previous"] == 2
        game.resource.set("nothing", [1])
        game.resource.set("app.best", 1000)
        game.undo()
        with pytest.raises(CommandError):
            game.resource.set("score", "many")
        game.step(1)
        game.step(1)
        assert game.resources("lives")["resources"][0]["value"] == 9

        assert [each["code"] for each in game.why(path="lives")["writes"]] == [
            None,
            "lives -= score == 50",
            "lives, app = 3, App()",
        ]
        assert game.why(path="game.shake")["writes"][0]["code"] == "score, shake, nothing = 0, 1.5, None"
        assert game.why(path="app.best", limit=1)["writes"][0]["code"] == "app.best = max(app.best, score)"
        assert len(game.when("app.best > 20 and lives == 3")["hits"]) == 1
        assert {20, 30, 40} <= set(game.series("score")["values"])
    assert studio.ask("verify")["exact"]


def test_a_rewind_names_the_variables_that_it_left_behind(tmp_path):
    with studio_for(tmp_path, "tecs").launch("game.py") as game:
        game.step(1)
        game.record.start()
        frame = game.info()["frame"]
        game.step(2)
        assert set(game.rewind(frame)["not_rewound"]) == {"game.score", "fx.combo", "game.main.app"}


def test_a_game_with_only_a_server_offers_none(tmp_path):
    source = "import debugserver, tecs\nsecret, w = 1, tecs.World()\nwith debugserver.DebugServer(w):\n"
    studio = Studio(tmp_path, game=source + "    while True: w.update(0)")
    with testing.launch([sys.executable, "game.py"], cwd=studio.folder) as game:
        assert game.variables()["variables"] == []
        with pytest.raises(CommandError, match="no resource named"):
            game.resources("secret")


FICKLE = """
import threading, tecs
world = tecs.World()
for turn in range(9):
    world.update(0)
    luck = threading.get_native_id() * (turn > 3)
"""


def test_checksums_cover_variables(tmp_path):
    studio = Studio(tmp_path, game=FICKLE)
    studio.play("game.py")
    divergence = studio.ask("verify")["divergence"]
    assert (divergence["reason"], divergence["path"]) == ("nondeterministic", "game.luck")


def test_a_players_replay_whose_variables_differ_still_shows_its_world(tmp_path):
    studio = Studio(tmp_path, game="import debugserver\ndebugserver.blackbox('runs')\n" + FICKLE)
    studio.run(sys.executable, "game.py")
    [studio.file] = (studio.folder / "runs").glob("*.replay")
    assert studio.ask("info")["frame"] == 9
    refused = studio.run(sys.executable, "-m", "debugserver.cli.replay", studio.file, "variables")
    assert "variables are not as recorded" in refused.stderr


def test_a_long_variable_that_differs_is_never_shown_wrong_though_it_is_noticed_late(tmp_path):
    game = """
import threading, tecs
world, cells = tecs.World(), [0] * 3000
for turn in range(300):
    world.update(0)
    cells[1000] = threading.get_native_id() * (turn > 100)
"""
    studio = Studio(tmp_path, game=game)
    studio.play("game.py")
    with testing.replay(studio.file, studio.folder) as past:
        for frame in (103, 105, 299):
            past.seek(frame)
            with pytest.raises(CommandError, match="variables are not as recorded"):
                past.resources("cells")
        past.seek(30)
        assert past.resources("cells")["resources"][0]["value"][0] == 0
        past.step(80)
        with pytest.raises(CommandError, match="variables are not as recorded"):
            past.variables()
