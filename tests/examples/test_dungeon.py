import sys

import pytest

from debugserver.testing import launch
from tests.debugserver.harness import eventually


@pytest.fixture
def start(request):
    return lambda **options: launch(
        [sys.executable, request.config.rootpath / "examples/dungeon.py", "--seed", "1"], **options
    )


def type_line(game, keys):
    game.child.process.stdin.write(f"{keys}\n".encode())
    game.child.process.stdin.flush()


def shows(game, text):
    """Wait until the last screen has the text."""
    return eventually(lambda: text in game.child.output().rpartition("\n> \n")[2])


def test_it_answers_and_redraws_while_it_waits_for_a_key(start):
    with start(frozen=False) as game:
        health = game.watch("entity", entity="player", hz=100)
        next(health)
        game.set("player", "Fighter.hp", 7)
        assert next(health)["values"]["Fighter"]["hp"] == 7
        shows(game, "HP 7/20   Turn 1")

        type_line(game, "dd")
        game.wait(where="Name.value == 'hero' and Position.x == 4", timeout=60)
        assert game.info()["frame"] == 3

        type_line(game, "q")
        assert game.child.process.wait(60) == 0


def test_the_hero_fights_descends_dies_and_starts_again(start):
    with start(frozen=False) as game:
        rat = {"Monster": {}, "Name": {"value": "rat"}, "Position": {"x": 3, "y": 2}, "Fighter": {"hp": 3, "damage": 1}}
        game.spawn(rat)
        type_line(game, "d")
        shows(game, "The hero kills the rat.")

        game.add("stairs", "Position", {"x": 2, "y": 3})
        type_line(game, "s")
        shows(game, "Depth 2")

        game.spawn({**rat, "Fighter": {"hp": 3, "damage": 99}})
        type_line(game, ".")
        game.wait(state="dead", timeout=60)

        type_line(game, "r")
        shows(game, "Depth 1   HP 20/20")
        assert game.states()["stack"] == ["floor"]


def test_while_frozen_keys_wait_for_a_step_and_a_rewind_takes_turns_back(start):
    with start() as game:
        game.record.start()
        type_line(game, "dd")
        shows(game, "`unfreeze`: 2.")
        game.step()
        assert game.entity("player")["values"]["Position"] == {"x": 3, "y": 2}
        game.rewind(0)
        assert game.entity("player")["values"]["Position"] == {"x": 2, "y": 2}

        game.child.process.stdin.close()
        assert game.child.process.wait(60) == 0
