"""Games with no ECS, under `tecs-play`."""

import contextlib
import sys

import pytest

from debugserver import CommandError, NoGameError, connect_sync, testing
from tests.debugserver.recording.studio import Studio, lines_of

pytest.importorskip("pygame")

CAVE = """
import copy, enum, pickle, random
import pygame
from pygame.locals import *
from settings import *

class Mood(enum.Enum):
    CALM = 1

class Enemy(pygame.sprite.Sprite):
    def __init__(self, *groups):
        super().__init__(*groups)
        self.hp, self.mood, self.rect = 3, Mood.CALM, pygame.Rect(random.randrange(50), 0, 4, 4)

class Bat(Enemy):
    pass

class Hero(pygame.Rect):
    def __init__(self):
        super().__init__(0, 40, 4, 4)
        self.gold = 0

class Coin:
    __slots__ = ("worth",)

class Level:
    def __init__(self):
        self.enemies, self.coins = pygame.sprite.Group(), []

def main():
    screen, level, hero, lives = pygame.display.set_mode(SIZE), Level(), Hero(), 3
    for turn in range(10**6):
        pygame.event.get()
        hero.x += pygame.key.get_pressed()[K_RIGHT]
        if turn % 10 == 0:
            Bat(level.enemies)
            coin = Coin()
            coin.worth = turn
            level.coins = [coin, copy.copy(coin), pickle.loads(pickle.dumps(coin))]
        for enemy in level.enemies:
            enemy.hp -= turn % 5 == 4
            if not enemy.hp:
                enemy.kill()
                lives -= 1
        enemy = None
        screen.fill((turn % 200, lives % 200, 0))
        pygame.display.flip()

pygame.display.init()
main()
"""


@contextlib.contextmanager
def replayed(studio, monkeypatch, **options):
    for name, value in studio.env.items():
        monkeypatch.setenv(name, value)
    with testing.replay(studio.file, studio.folder, **options) as replay:
        yield replay


def listing(game):
    return {row["id"]: row["components"] for row in game.entities()["entities"]}


def test_objects_are_entities_with_the_same_ids_in_a_replay(tmp_path, monkeypatch):
    studio = Studio(tmp_path, game=CAVE, settings="SIZE = (64, 48)")
    with studio.launch("game.py") as game:
        assert game.info()["engine"] == "pygame"
        game.step(22)
        seen = listing(game)
        assert sorted(seen.values()) == [*[["Bat", "Enemy", "enemies"]] * 2, *[["Coin"]] * 3, ["Hero"], ["Level"]]
        [bat] = game.entities("enemies and Enemy.hp == 3")["entities"]
        assert list(game.entity(bat["id"])["values"]) == ["Bat", "enemies"]

        game.set(entity=bat["id"], path="Bat.hp", value=9)
        game.undo()
        game.set(entity=bat["id"], path="Enemy.hp", value=2)
        game.resource.set("lives", 50)
        game.input.down("right")
        game.breakpoint.add("despawn", where="Bat.hp == 0")
        assert game.step(100)["stopped"]["frame"] == 24
        assert game.step(100)["stopped"]["entity"] == bat["id"]
        assert game.variables("lives")["variables"] == [{"scope": "game.main", "name": "lives", "value": 48}]
        assert game.entities("Hero.x == 8")["total"] == 1
        picture = game.screenshot()["png"]

        writes = game.why(entity=bat["id"], path="Bat.hp")["writes"]
        assert [each["new"] for each in writes] == [0, 1, 2, 3, 9]
        assert writes[0]["code"] == "enemy.hp -= turn % 5 == 4"
        assert game.why(entity=bat["id"], path="enemies")["writes"][0]["code"] == "enemy.kill()"
        assert game.why(entity=bat["id"], path="alive")["writes"][-1]["code"] == "Bat(level.enemies)"

    with replayed(studio, monkeypatch) as replay:
        assert replay.verify()["exact"]
        replay.seek(30)
        assert replay.screenshot()["png"] == picture
        assert replay.series(bat["id"], "Bat.hp")["frames"] == list(range(21, 30))
        assert replay.when("count(Bat) == 2", 1)["hits"][0]["frame"] == 20
        replay.seek(22)
        assert listing(replay) == seen


def test_what_needs_an_ecs_is_refused(tmp_path):
    with Studio(tmp_path, game=CAVE, settings="SIZE = (64, 48)").launch("game.py") as game:
        for command, params in {
            "push": ["menu"],
            "spawn": [{"Coin": {}}],
            "despawn": [1],
            "add": [1, "Coin"],
            "remove": [1, "Hero"],
            "rewind": [0],
            "breakpoint.add": ["error"],
            "snapshot.save": ["one"],
            "snapshot.load": ["one"],
        }.items():
            with pytest.raises(CommandError) as refusal:
                game.call(command, *params)
            assert refusal.value.kind == "not_supported", command


LOOPS = {
    "waits": """
def menu():
    while pygame.event.wait().type != pygame.KEYDOWN:
        pass
while True:
    pygame.display.flip()
    menu()
    presses += 1
""",
    "spins": """
while True:
    pygame.display.update()
    while not any(event.type == pygame.KEYDOWN for event in pygame.event.get()):
        pass
    presses += 1
""",
    "awaits": """
async def main():
    global presses
    while True:
        presses += sum(event.type == pygame.KEYDOWN for event in pygame.event.get())
        pygame.display.flip()
        await asyncio.sleep(0)
asyncio.run(main())
""",
}


@pytest.mark.parametrize("loop", LOOPS)
def test_a_game_answers_whatever_its_loop(tmp_path, loop):
    start = "import asyncio, pygame\npygame.display.init()\npygame.display.set_mode((8, 8))\npresses = 0"
    studio = Studio(tmp_path, game=start + LOOPS[loop])
    with studio.launch("game.py") as game:
        game.step(3)
        game.input.key("a")
        assert game.step(20, until="presses == 1")["ended_by"] == "until"
        game.unfreeze()
        game.input.key("b")
        game.wait(where="presses == 2")
        game.freeze()
    assert studio.ask("verify")["exact"]


PRYING = """
import abc, dataclasses, enum, gc, inspect, pygame, traceback, typing, weakref
pygame.display.init()
pygame.display.set_mode((8, 8))

class Mixin: pass
class Plain(Mixin):
    def __init__(self, a, b=2):
        self.c = a / b
class Made:
    def __new__(cls, a):
        return super().__new__(cls)
@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: int = 0
class Shape(typing.Protocol):
    def area(self): ...
class Square(Shape): pass
class Loud:
    def __del__(self):
        print("freed")
early = Plain(1)
pygame.display.flip()

class Colour(Mixin, enum.Enum):
    RED = 1
class Arrow(Mixin, pygame.Vector2): pass
@dataclasses.dataclass
class Late(Mixin):
    y: int
def play():
    loud = Loud()
    pygame.display.flip()
    loud = None
    print("after")
play()

print([str(inspect.signature(each)) for each in (Mixin, Plain, Made, Point, Late)], Plain.__init__.__qualname__)
print(Colour(1), Arrow(1, 2) + Arrow(1, 1), Late(3), Point(1), bool(Made(1)), bool(Square()))
print(weakref.ref(early)() is early, vars(early), inspect.getsource(Plain.__init__))
for wrong in (lambda: Mixin(1), lambda: Plain(), lambda: Plain(1, 0)):
    try:
        wrong()
    except (TypeError, ZeroDivisionError) as error:
        print(type(error), [each.name for each in traceback.extract_tb(error.__traceback__)])
"""


def test_numbering_objects_does_not_show(tmp_path):
    studio = Studio(tmp_path, game=PRYING)
    plain, played = studio.run(sys.executable, "game.py"), studio.play("game.py")
    assert (plain.returncode, played.stderr) == (0, "")
    assert lines_of(played.stdout) == lines_of(plain.stdout)
    assert studio.ask("verify")["exact"]


def test_looking_does_not_keep_alive_what_the_game_holds_weakly(tmp_path):
    source = """
import pygame, weakref
class Spark: pass
pygame.display.init()
pygame.display.set_mode((8, 8))
sparks, most = weakref.WeakSet(), 0
while True:
    pygame.event.get()
    sparks.add(spark := Spark())
    most = max(most, len(sparks))
    pygame.display.flip()
"""
    with Studio(tmp_path, game=source).launch("game.py") as game:
        for _ in range(3):
            game.step(1)
            assert game.entities("Spark")["total"] == 1
        assert game.variables("most")["variables"][0]["value"] == 1


def test_a_loading_screen_does_not_make_a_tecs_game_a_plain_one(tmp_path):
    source = """
import pygame
from tecs import World
pygame.display.init()
pygame.display.set_mode((8, 8))
pygame.display.flip()
world = World()
while True:
    world.update(1 / 60)
"""
    with Studio(tmp_path, game=source).launch("game.py") as game:
        assert game.info()["engine"] == "tecs"


def test_a_program_with_nothing_to_attach_to_is_told_why(tmp_path):
    assert "never showed a pygame picture" in Studio(tmp_path, game="print(1)").play("game.py").stderr


LATE = """
import pygame, threading
pygame.display.set_mode((8, 8))
class Map:
    def __init__(self):
        self.size = 1
def think():
    return sum(range(200_000))
maps = []
for turn in range(10**6):
    pygame.event.get()
    think()
    if turn == 2:
        import late
        boss = late.Boss()
        loader = threading.Thread(target=lambda: maps.append(Map()))
    if turn == 5:
        loader.start()
        loader.join()
    pygame.display.flip()
"""


def test_objects_of_a_late_class_or_of_another_thread_are_found_and_profile_sees_the_loop(tmp_path):
    studio = Studio(tmp_path, game=LATE, late="class Boss:\n    def __init__(self):\n        self.hp = 50")
    with studio.launch("game.py") as game:
        game.step(62)
        assert listing(game) == {1: ["Boss"], 2: ["Map"]}
        assert [(each["new"], each["code"]) for each in game.why(entity=1, path="Boss.hp")["writes"]] == [(50, None)]
        assert "think" in [each["function"] for each in game.profile(2)["functions"]]
    assert [each["components"] for each in studio.ask("entities")["entities"]] == [["Boss"], ["Map"]]


HERD = """
import pygame
class Goat(pygame.sprite.Sprite):
    def __init__(self, *groups):
        super().__init__(*groups)
        self._age, self.rect = 0, pygame.Rect(1, 2, 3, 4)
    age = property(lambda self: self._age)
def main():
    herd, everyone = pygame.sprite.Group(), []
    for turn in range(400):
        if turn in (30, 60, 300):
            everyone.append(Goat(herd))
        if turn == 200:
            everyone[0].kill()
        pygame.display.flip()
pygame.display.set_mode((8, 8))
for _ in range(5):
    pygame.display.flip()
main()
"""


@pytest.mark.parametrize("forks", ["1", "0"])
def test_a_groups_name_means_the_same_all_through_the_past(tmp_path, monkeypatch, forks):
    studio = Studio(tmp_path, game=HERD)
    studio.env["TECS_REPLAY_FORKS"] = forks
    studio.play("game.py")
    with replayed(studio, monkeypatch) as game:

        def when(where):
            return [(hit["frame"], hit["entity"]) for hit in game.when(where)["hits"]]

        assert when("Goat and herd and Goat.rect.bottom == 6") == [(305, 3), (65, 2), (35, 1)]
        assert [each["frame"] for each in game.why(entity=1, path="herd")["writes"]] == [205, 35]
        for size in ("count(herd)", "len(herd)", "len(herd.sprites)", "len(main.herd)") if forks == "1" else ():
            assert when(f"{size} == 2") == [(305, None), (65, None)]
        with pytest.raises(CommandError, match="is a property"):
            game.why(entity=1, path="Goat.age")


def test_a_client_is_told_of_the_crash_that_ends_a_step(tmp_path):
    studio = Studio(tmp_path, game=HERD + "1 / 0")
    with studio.launch("game.py") as game, connect_sync(game.url) as other:
        with pytest.raises(NoGameError, match="crashed with ZeroDivisionError"):
            other.step(1000)
        with pytest.raises(NoGameError):
            game.info()


CROWD = """
import os, pygame
GUST = any(os.fsdecode(name) == "GUST" for name in os.environ._data)  # Unseen by the recorder.
class Leaf:
    def __init__(self):
        self.x, self.y = 0, 0
leaves = [Leaf() for _ in range(3000)]
pygame.display.set_mode((8, 8))
for turn in range(600):
    leaves[1500].x += GUST and turn == 300
    pygame.display.flip()
"""


def test_no_frame_is_shown_after_one_of_many_objects_has_left_the_recorded_run(tmp_path, monkeypatch):
    studio = Studio(tmp_path, game=CROWD)
    studio.env["GUST"] = "1"
    studio.play("game.py")
    del studio.env["GUST"]
    found = studio.ask("verify")["divergence"]
    assert 300 < found["frame"] < 400
    with replayed(studio, monkeypatch, frame=0) as game:
        assert game.seek(200)["frame"] == 200
        with pytest.raises(CommandError, match="left the recorded run"):
            game.seek(599)
        with pytest.raises(CommandError, match="left the recorded run"):
            game.seek(301)
