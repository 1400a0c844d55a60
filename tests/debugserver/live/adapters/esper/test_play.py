"""An esper game in its own process, under `tecs-play` and then `tecs-replay`."""

import subprocess
import sys

import pytest

from debugserver.client import ChildGame, CommandError, connect_sync
from debugserver.testing import launch, replay
from tests.debugserver.harness import eventually

pytest.importorskip("esper")

GAME = """\
import pygame
from pygame.display import flip

import esper


class Name:
    def __init__(self, text):
        self.text = text


class Body:
    def __init__(self):
        self.x = self.speed = 0


class Movement(esper.Processor):
    def process(self):
        for _, body in esper.get_component(Body):
            body.x += body.speed
            assert body.x < 100


pygame.display.set_mode((8, 8))
body = Body()
esper.create_entity(Name("hero"), body)
esper.add_processor(Movement())
while not pygame.event.get(pygame.KEYDOWN):
    flip()
while True:
    if pygame.event.get(pygame.KEYDOWN):
        body.speed += 1
    esper.process()
    flip()
"""
SPARKS = """\
import os, time
import esper

class Spark:
    def __init__(self):
        self.age = self.glow = 0

class Burn(esper.Processor):
    def process(self):
        esper.create_entity(Spark())
        for entity, each in esper.get_component(Spark):
            each.age += 1
            each.glow += entity == 30
            if each.age == 50:
                esper.delete_entity(entity)

esper.add_processor(Burn())
for _ in range(100):
    esper.process()
"""


def test_a_client_that_comes_late_finds_the_world_and_its_edits_replay_exactly(tmp_path):
    (tmp_path / "game.py").write_text(SPARKS + "print('late')\nwhile True:\n    esper.process()\n    time.sleep(0.005)")
    with ChildGame([sys.executable, "-m", "debugserver.play", "game.py"], cwd=tmp_path) as child:
        url = child.wait_for_url()
        eventually(lambda: "late" in child.output())
        with connect_sync(url) as game:
            frame = game.freeze()["frame"]
            assert [row["id"] for row in game.entities()["entities"]] == list(range(frame - 48, frame + 1))
            game.despawn(frame - 3)
            game.set(frame, "Spark.glow", 5)
            assert game.spawn({"Spark": {}})["id"] == frame + 1
            game.step(20)
            assert game.verify()["exact"]
            assert game.why(frame - 40, "Spark.glow")["writes"][-1]["frame"] == frame - 41


def test_a_crash_under_reload_knows_its_entity_though_nobody_had_looked(tmp_path):
    (tmp_path / "game.py").write_text(SPARKS.replace("esper.delete_entity(entity)", "print('crash') or 1 / 0"))
    with ChildGame([sys.executable, "-m", "debugserver.play", "--reload", "game.py"], cwd=tmp_path) as child:
        url = child.wait_for_url()
        eventually(lambda: "crash" in child.output())
        with connect_sync(url) as game:
            assert game.info()["stopped"]["owners"]["each"] == {"entity": 1, "path": "Spark"}


@pytest.mark.parametrize(
    "glow",
    [
        "pygame.Vector2(0, odd)",
        "['red', 'blue'][odd]",
        "odd if entity == 30 else pygame.Surface((1, 1))",
    ],
)
def test_a_difference_in_one_component_is_noticed_though_nobody_looked_into_the_run(tmp_path, monkeypatch, glow):
    differing = f"odd = entity == 30 and 'BRIGHT' in map(os.fsdecode, os.environ._data); each.glow = {glow}"
    (tmp_path / "game.py").write_text("import pygame\n" + SPARKS.replace("each.glow += entity == 30", differing))
    subprocess.run([sys.executable, "-m", "debugserver.play", "--output", "run.replay", "game.py"], cwd=tmp_path)
    monkeypatch.setenv("BRIGHT", "1")
    with replay(tmp_path / "run.replay", cwd=tmp_path, frame=0) as past:
        divergence = past.verify()["divergence"]
    assert 20 < divergence["frame"] < 40


@pytest.mark.filterwarnings("ignore:The game stopped on an error")
def test_a_game_is_played_edited_rewound_and_replayed_to_its_crash(tmp_path):
    (tmp_path / "game.py").write_text(GAME)
    with launch([sys.executable, "-m", "debugserver.play", "--output", "run.replay", "game.py"], cwd=tmp_path) as game:
        assert game.step(2)["frame"] == 2
        game.input.key("return")
        game.step(3)
        game.record.start(every=1)
        game.trace.add(1)
        game.input.key("space")
        game.step(2)
        hero = game.entity(1)
        assert (hero["name"], hero["values"]["Body"]) == ("hero", {"x": 2, "speed": 1})
        causes = {change["path"]: change["cause"] for change in game.changes()["changes"]}
        assert causes == {"Body.speed": "the game, outside any system", "Body.x": "system Movement"}
        for refused in (lambda: game.speed(2), lambda: game.push("menu"), game.pop):
            with pytest.raises(CommandError) as caught:
                refused()
            assert caught.value.kind == "not_supported"
        game.rewind(5)
        game.despawn(1)
        game.undo()
        game.set(1, "Body.speed", 30)
        game.breakpoint.add("error")
        assert game.step(9)["stopped"]["system"] == "Movement"
    with replay(tmp_path / "run.replay", cwd=tmp_path, frame=7) as past:
        assert past.entity(1)["values"]["Body"] == {"x": 60, "speed": 30}
        assert past.why(1, "Body.x")["writes"][0]["code"] == "body.x += body.speed"


def test_a_step_takes_no_waits_and_moves_an_esper_games_clocks_by_dt(tmp_path):
    (tmp_path / "game.py").write_text("""
import esper, pygame
class Told:
    ms = total = 0
pygame.init()
screen, clock = pygame.display.set_mode((8, 8)), pygame.time.Clock()
esper.create_entity(told := Told())
while pygame.QUIT not in [event.type for event in pygame.event.get()]:
    told.ms, told.total = clock.tick(1), pygame.time.get_ticks()
    esper.process()
    pygame.display.flip()
""")
    with launch([sys.executable, "-m", "debugserver.play", "--seed", "1", "game.py"], cwd=tmp_path) as game:
        game.step(501, dt=0.1)
        assert game.entity(1)["values"]["Told"] == {"ms": 100, "total": 50_000}
