"""`retry` on recordings of games that crash, and edits that do or do not fix them."""

import contextlib

import pytest

from debugserver.testing import replay

GAME = """
import gc, random
from dataclasses import dataclass
import numpy as np
import tecs

SPEED = 1.0
chance = np.random.default_rng(3)

@dataclass
class Body:
    mass: float
    x: float = 0.0

def roll():
    return random.random()

def sparkle(dt, world):
    pass

def move(dt, world):
    for _, body in world.query(Body):
        body.x += SPEED

def wave(dt, world):
    if world.frame == 10:
        world.spawn(Body(mass=0.0))

def accelerate(body):
    return 1 / body.mass

def gust(dt, world):
    for _, body in world.query(Body):
        if WHEN:
            accelerate(body)

def main():
    random.seed(2)
    world = tecs.World(seed=1)
    world.spawn(Body(1.0))
    for system in (sparkle, move, wave, gust):
        world.add_system(system)
    gc.freeze()
    for _ in range(2_000):
        world.update(1 / 60)

main()
"""
BY_CHANCE = "roll() < 0.3 and world.random.random() < 0.3 and chance.random() < 0.1 and world.frame > 20"
FIX = "1 / body.mass", "1 / (body.mass or 1)"
DRAWS = "    pass", "    roll(), world.random.random(), chance.random()"


class Case:
    def __init__(self, script, client):
        self.script, self.client, self.source = script, client, script.read_text()

    def retry(self, *edits, **params):
        source = self.source
        for old, new in edits:
            assert old in source
            source = source.replace(old, new)
        self.script.write_text(source)
        return self.client.retry(**params)


@pytest.fixture(scope="module")
def crashed(record, tmp_path_factory):
    with contextlib.ExitStack() as stack:

        def open_case(condition):
            script = tmp_path_factory.mktemp("retry") / "game.py"
            script.write_text(GAME.replace("WHEN", condition))
            return Case(script, stack.enter_context(replay(record(script), script.parent)))

        yield open_case


@pytest.fixture(scope="module")
def lucky(crashed):
    return crashed(BY_CHANCE)


@pytest.fixture(scope="module")
def wall(crashed):
    """It crashes in frame 40, as the weightless body comes to a wall."""
    return crashed("29.5 < body.x < 31")


def test_a_crash_still_fails_before_its_fix_and_is_fixed_after_it(lucky):
    before = lucky.retry()
    assert (before["outcome"], before["changed"], before["crash"]["system"]) == ("still_fails", [], "gust")
    assert "`why 2 Body.mass`" in before["reason"]
    assert "frame=" in before["reason"]
    assert lucky.retry(FIX) == {"outcome": "fixed", "changed": ["accelerate"], "crash": None, "reason": None}


def test_an_edit_that_shifts_chance_neither_hides_the_crash_nor_spoils_the_fix(lucky):
    recorded = lucky.client.info()["replay"]["crash"]
    shifted = lucky.retry(DRAWS)
    assert (shifted["outcome"], shifted["crash"]["frame"]) == ("still_fails", recorded["frame"])
    in_place = lucky.retry(("        if roll", "        roll()\n        if roll"))
    assert (in_place["outcome"], in_place["crash"]["frame"]) == ("still_fails", recorded["frame"])
    assert lucky.retry(DRAWS, FIX)["outcome"] == "fixed"


def test_an_edit_that_only_puts_the_crash_off_or_steers_past_it_is_no_fix(wall):
    slower = wall.retry(("SPEED = 1.0", "SPEED = 0.1"))
    assert (slower["outcome"], slower["crash"]["frame"] > 40) == ("still_fails", True)
    assert wall.retry(("SPEED = 1.0", "SPEED = 9.0"))["outcome"] == "inconclusive"
    stopped = wall.retry(("body.x += SPEED", "body.x += SPEED if body.mass else 0"))
    assert (stopped["outcome"], stopped["reason"]) == ("fixed", "It no longer comes to the line of the crash.")


def test_a_fix_of_the_cause_must_come_before_the_cause(wall):
    cause = "mass=0.0", "mass=2.0"
    assert wall.retry(cause)["outcome"] == "still_fails"
    (write,) = wall.client.why(entity=2, path="Body.mass")["writes"]
    result = wall.retry(cause, frame=write["frame"])
    assert (write["frame"], result["outcome"]) == (10, "fixed")
    assert "another course" in result["reason"]
    assert wall.retry(cause, frame=0)["outcome"] == "fixed"
    assert wall.retry(frame=0)["outcome"] == "still_fails"


def test_a_fix_that_crashes_in_another_way_still_fails(wall):
    result = wall.retry(("1 / body.mass", "1 / body.weight"))
    assert (result["outcome"], result["crash"]["error"].partition(":")[0]) == ("still_fails", "AttributeError")


def test_never_makes_a_match_the_failure(wall):
    never = "Body.mass == 0"
    assert wall.retry(FIX, never=never)["outcome"] == "still_fails"
    assert wall.retry(("mass=0.0", "mass=2.0"), never=never)["outcome"] == "fixed"
    assert "already" in wall.retry(("mass=0.0", "mass=2.0"), never=never, frame=20)["reason"]


def test_code_that_cannot_be_swapped_in_runs_from_the_start_and_counts_only_on_the_same_course(lucky):
    loop = "range(2_000)", "range(3_000)"
    assert lucky.retry(loop)["outcome"] == "still_fails"
    fixed = lucky.retry(loop, FIX)
    assert (fixed["outcome"], fixed["changed"]) == ("fixed", ["accelerate", "main"])
    elsewhere = lucky.retry(loop, DRAWS)
    assert (elsewhere["outcome"], "game.py:44" in elsewhere["reason"]) == ("inconclusive", True)


def test_a_syntax_error_is_inconclusive_and_has_its_line(wall):
    result = wall.retry(("1 / body.mass", "1 /"))
    assert (result["outcome"], "game.py:30: SyntaxError" in result["reason"]) == ("inconclusive", True)
