"""Whole games replay exactly: the examples, the demo, and programs made at random."""

import random
import shutil

import pytest

from debugserver import NoGameError
from debugserver.recording.file.summary import read_summary
from tests.debugserver.recording.studio import ROOT, Studio, lines_of, run_on


def assert_exact(studio, frame, **options):
    replayed = studio.replay(**options)
    assert replayed.mismatch is None
    assert replayed.outcome["frame"] >= frame
    assert replayed.outcome["verified_to"] > 0
    return replayed


def test_slimes_crashes_and_its_replay_crashes_there_too(tmp_path):
    studio = Studio(tmp_path)
    shutil.copytree(ROOT / "examples" / "slimes", studio.folder, dirs_exist_ok=True)
    with studio.launch("main.py") as game:
        game.set("player", "Player.damage", 3)
        game.call("input.down", name="space")
        game.speed(6)
        game.set("player", "Player.lives", 1000)
        game.unfreeze()
        with pytest.raises(NoGameError, match="ZeroDivisionError"):
            game.wait(where="Player.lives < 0", timeout=90)
    end = read_summary(studio.file).end
    assert (end.kind, end.system) == ("crash", "chase")
    assert assert_exact(studio, end.frame).outcome["error"] == "ZeroDivisionError"


def test_asteroids_replays_exactly(tmp_path):
    studio = Studio(tmp_path)
    with studio.launch("-m", "examples.asteroids", cwd=ROOT) as game:
        for key in ("return", "space", "left", "up", "space", "escape", "escape", "space"):
            game.call("input.key", name=key, frames=2)
            game.step(4)
        frame = run_on(game, 10)
    assert_exact(studio, frame - 20, cwd=ROOT)


def test_the_dungeon_replays_exactly(tmp_path):
    studio = Studio(tmp_path)
    live = studio.play(ROOT / "examples" / "dungeon.py", input="ddd\nss.wa\n" * 4)
    assert assert_exact(studio, 20).lines == lines_of(live.stdout)


def test_the_demo_replays_exactly(tmp_path):
    studio = Studio(tmp_path)
    with studio.launch("-m", "debugserver.demo", "--entities", "60") as game:
        game.step(40)
        game.push("pause")
        game.step(5)
        game.pop()
        frame = run_on(game, 5)
    assert_exact(studio, frame - 20)


PROLOGUE = """
import dataclasses, datetime, os, random, time, uuid
import numpy as np, pygame, tecs
class Thing:
    def __init__(self, value): self.value = value
@dataclasses.dataclass
class Cell:
    value: float
class Mass(tecs.Packed):
    value: float = 0.0
pygame.display.init()
pygame.display.set_mode((8, 8))
clock, things, words, total = pygame.time.Clock(), set(), set(), 0.0
def stored():
    return float(open("note").read()) if os.path.exists("note") else 0.5
def store(value):
    with open("note", "w") as file: file.write(repr(value))
def typed():
    return sum(event.key for event in pygame.event.get(pygame.KEYDOWN))
def rows():
    return [row[0] for row in world.query(Cell)]
"""
READS = [
    "random.random()",
    "world.random.random()",
    "time.perf_counter() % 1",
    "datetime.datetime.now().microsecond",
    "pygame.time.get_ticks()",
    "uuid.uuid4().int % 97",
    "float(np.random.default_rng().random())",
    "stored()",
    "typed()",
    "(things.pop().value if things else 0)",
    "(len(words.pop()) if words else 0)",
    "sum(cell.value for _, cell in world.query(Cell)) % 5",
]
WRITES = [
    "world.spawn(Cell(x), Thing(x))",
    "world.spawn(Mass(x), Cell(total))",
    "rows() and world.despawn(random.choice(rows()))",
    "things.update(Thing(x + n) for n in range(3))",
    "words.update(str(x * n) for n in range(3))",
    "store(x)",
    "pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=os.getpid() % 50 + 97))",
    "world.push_state('b') if world.peek_state() == 'a' else world.pop_state()",
    "random.seed()",
]


def random_program(chance):
    """Some levels, each a world of its own with systems of its own."""
    lines = [PROLOGUE]
    for level in range(12):
        lines += ["world = tecs.World()", "world.create_state('a'); world.create_state('b'); world.push_state('a')"]
        for number, phase in enumerate(chance.choices(["FIRST", "FIXED_UPDATE", "UPDATE", "RENDER", None], k=5)):
            lines += [f"def work{number}(dt, world):", "    global total"]
            for _ in range(3):
                lines += [
                    f"    x = {chance.choice(READS)}; total += x",
                    f"    if x * 1000 % 3 < 2: {chance.choice(WRITES)}",
                ]
            lines += [f"world.add_system(work{number}, tecs.Phase.{phase})" if phase else f"in_loop = work{number}"]
        lines += [
            "for _ in range(25):",
            "    globals().get('in_loop', lambda *_: 0)(0, world)",
            "    world.update(clock.tick() / 1000 + random.choice([0, 0.01, 0.04]))",
            f"    print({level}, world.frame, total, len(world), world.list_states())",
        ]
    return "\n".join(lines)


def test_a_random_program_replays_exactly(tmp_path):
    studio = Studio(tmp_path, game=random_program(random.Random(0)))
    live = studio.play("game.py")
    assert live.returncode == 0, live.stderr
    assert assert_exact(studio, 25).lines == lines_of(live.stdout)
