"""Seeded attacks on `retry` and `verify`: neither may vouch for what is not so."""

import random
import sys

import pytest

from debugserver.testing import replay
from tests.debugserver.recording.studio import Studio

GAME = """
import os, random, sys, tecs
random.seed({seed})
world = tecs.World()

def work():
    noise = random.random()
    left = {doom} - world.frame
    share = 1 / left

if {in_system}:
    world.add_system(lambda dt, world: work(), name="work")
for _ in range({doom} + 250):
    world.update(1 / 60)
    {in_system} or work()
"""
SAFE = "share = 1 / (left or 1)"
FAILURES = ["1 / 0", "wrold", "sys.exit('fatal')", "os._exit(3)", "input()", "breakpoint()", "[][0]", "sys.exit(2)"]


def edits(chance, doom):
    yield SAFE
    yield f"extra = random.random(); {SAFE}"
    for _ in range(7):
        when = chance.choice([0, chance.randint(1, 3), chance.randint(4, 240), -chance.randint(1, doom - 1)])
        yield f"{SAFE}; left + {when} or {chance.choice(FAILURES)}"
    yield f"share = 1 / (left + {chance.randint(1, 200)})"
    yield "share = 1 / left + 0"


@pytest.mark.parametrize("seed", range(3))
def test_retry_says_fixed_only_where_the_edited_game_no_longer_fails(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    source = GAME.format(seed=seed, doom=(doom := chance.randint(5, 60)), in_system=seed != 1)
    studio = Studio(tmp_path, game=source)
    monkeypatch.setenv("TECS_DATA_DIR", str(studio.data))
    studio.play("game.py")
    with replay(studio.file, studio.folder) as past:
        for edit in edits(chance, doom):
            (studio.folder / "game.py").write_text(source.replace("share = 1 / left", edit))
            is_sound = studio.run(sys.executable, "game.py").returncode == 0 and "breakpoint" not in edit
            verdict = past.retry(frame=chance.choice([None, chance.randint(1, doom)]))
            assert (verdict["outcome"] == "fixed") == is_sound, (edit, verdict)


def test_a_line_keeps_its_draws_from_an_earlier_frame_on_even_if_it_is_edited(tmp_path):
    source = """
import random, tecs
random.seed(47)
world = tecs.World()
@world.system
def loot(dt, world):
    share = 1 / int(random.random() * 2000)
for _ in range(120):
    world.update(1 / 60)
"""
    studio = Studio(tmp_path, game=source)
    assert "frame 98" in studio.play("game.py").stderr
    (studio.folder / "game.py").write_text(source.replace("    share =", "    spark = random.random()\n    shares ="))
    for frame in ("0", "90"):
        verdict = studio.ask("retry", frame)
        assert (verdict["outcome"], verdict["crash"]["frame"]) == ("still_fails", 98)


def test_an_edit_that_hangs_still_fails(tmp_path):
    source = GAME.format(seed=0, doom=5, in_system=True)
    studio = Studio(tmp_path, game=source)
    studio.play("game.py")
    (studio.folder / "game.py").write_text(source.replace("share = 1 / left", "while not left: pass"))
    verdict = studio.ask("retry")
    assert (verdict["outcome"], verdict["changed"], "hangs" in verdict["reason"]) == ("still_fails", ["work"], True)


def test_a_fix_to_a_crash_inside_a_step_in_a_module_loaded_by_its_path_is_seen(tmp_path):
    game = """
import importlib.util, time, tecs
spec = importlib.util.spec_from_file_location("mod", "plugin.py")
mod = importlib.util.module_from_spec(spec)
spec.loader.exec_module(mod)
world = tecs.World()
world.add_plugin(mod.plugin)
while True:
    world.update(1 / 60)
    time.sleep(0.002)
"""
    plugin = "def share(dt, world):\n    1 / (5 - world.frame)\ndef plugin(world):\n    world.add_system(share)\n"
    studio = Studio(tmp_path, game=game, plugin=plugin)
    with studio.launch("game.py") as live:
        with pytest.raises(Exception, match="ZeroDivisionError"):
            live.step(10)
        (studio.folder / "plugin.py").write_text(plugin + "    world.spawn()\n")
        with pytest.raises(Exception, match="plugin that has already run"):
            live.reload()
        live.info()
    (studio.folder / "plugin.py").write_text(plugin.replace("world.frame)", "world.frame or 1)"))
    assert studio.ask("retry")["outcome"] == "fixed"


PLANTED = """
import collections, dataclasses, os, numpy, tecs
class Plain:
    def __init__(self, value):
        self.value = value
class Private:
    def __init__(self, value):
        self._value = value
@dataclasses.dataclass(slots=True)
class Slotted:
    value: object
secret = len(next((value for name, value in os.environ._data.items() if os.fsdecode(name) == "SECRET"), ""))
world, units = tecs.World(), [Plain(0) for _ in range({count})]
for unit in units:
    world.spawn(unit)
world.resources.add(shelf := Slotted(0))
for frame in range(40):
    x = secret if frame == {frame} else 0
    if frame in ({frame}, {frame} + 1):
        {place} = {value}
    world.update(0)
"""
LEAVES = ["x", "f'/give {x}'", "numpy.full(300, x)", "{*range(-40, 0), x}", "bytes([x])", "os.getcwd() + f'/{x}/a'"]
NESTS = [
    "[0] * 20 + [{}]",
    "{{'a': {}}}",
    "({},)",
    "Plain({})",
    "Private({})",
    "Slotted({})",
    "collections.deque([{}])",
]


@pytest.mark.parametrize("seed", range(10))
def test_verify_notices_a_difference_of_one_frame_at_any_place_and_depth(tmp_path, seed):
    """Both replays agree, so only the recorded checksums can tell."""
    chance = random.Random(seed)
    value, count = LEAVES[seed % len(LEAVES)], chance.randint(1, 300)
    for _ in range(chance.randint(0, 9)):
        value = chance.choice(NESTS).format(value)
    place = chance.choice(["shelf.value", *(f"units[{chance.randrange(count)}].{name}" for name in ("value", "late"))])
    studio = Studio(tmp_path, game=PLANTED.format(count=count, frame=chance.randrange(38), place=place, value=value))
    studio.play("game.py", env={"SECRET": "abc"})
    assert not studio.ask("verify")["exact"], value
    assert studio.ask("verify", env={"SECRET": "abc"})["exact"]


@pytest.mark.parametrize(("count", "lasts"), [(1900, 1), (6000, 30)])
def test_two_replays_are_compared_in_full_where_checksums_take_turns(tmp_path, count, lasts):
    game = f"""
import threading, tecs
class Unit:
    def __init__(self):
        self.a = self.b = self.c = 0
world, units = tecs.World(), [Unit() for _ in range({count})]
for unit in units:
    world.spawn(unit)
for frame in range(60):
    units[-700].c = threading.get_native_id() if 21 <= frame < 21 + {lasts} else 0
    world.update(0)
"""
    studio = Studio(tmp_path, game=game, sound=game.replace("threading.get_native_id()", "1"))
    studio.play("game.py")
    assert studio.ask("verify")["divergence"]["path"] == "Unit.c"
    studio.play("sound.py")
    verdict = studio.ask("verify")
    assert verdict["exact"]
    assert verdict["every"] == 1 or count > 2000


def test_why_lists_writes_that_were_taken_back_and_another_threads_own_line(tmp_path):
    game = """
import queue, threading, pygame, tecs
class Body:
    def __init__(self):
        self.hp, self.rect = 10, pygame.Rect(0, 0, 1, 1)
world, body, orders, done = tecs.World(), Body(), queue.Queue(), threading.Semaphore(0)
world.spawn(tecs.EntityKey("hero"), body)
def heal():
    body.hp = orders.get()
    done.release()
threading.Thread(target=heal, name="healer", daemon=True).start()
@world.system
def act(dt, world):
    if world.frame == 5:
        body.hp -= 15; body.hp = 10
        body.rect.right = 9
        body.rect.x = 0
    if world.frame == 9:
        orders.put(77), done.acquire()
for _ in range(12):
    world.update(0)
"""
    studio = Studio(tmp_path, game=game)
    studio.play("game.py")
    writes = studio.ask("why", "hero", "Body.hp", "limit=3")["writes"]
    assert [(each["new"], each["line"], each["cause"]) for each in writes] == [
        (77, 9, "thread healer"),
        (10, 15, "system act"),
        (-5, 15, "system act"),
    ]
    assert [each["line"] for each in studio.ask("why", "hero", "Body.rect.x", "limit=2")["writes"]] == [17, 16]
