"""Plays the demo game from outside: `pytest examples`.

Each test gets a game of its own, frozen at frame 0. Time passes only in `step`, so nothing sleeps, and a slow
machine gives the same results.
"""

import sys

import pytest

from debugserver import CommandError
from debugserver.testing import launch


@pytest.fixture
def game():
    with launch([sys.executable, "-m", "debugserver.demo", "--entities", "200", "--seed", "1"]) as game:
        yield game


def position(game, entity):
    return game.entity(entity)["values"]["Position"]


def test_a_pause_stops_the_player_until_it_is_popped(game):
    game.push("pause")
    before = position(game, "player")
    game.step(30)
    assert position(game, "player") == before

    game.pop()
    game.step(30)
    assert position(game, "player") != before


def test_shooting_enemies_scores_points(game):
    game.step(600, until="Bullet")
    game.wait(where="Bullet", timeout=0)

    game.step(300)
    assert game.score()["points"] > 0


def test_death_shows_the_game_over_screen_and_then_a_new_player(game):
    first_player = game.entity("player")["id"]
    game.set("player", "Health.hp", 0)
    game.step()
    assert game.states()["stack"] == ["game", "dead"]
    with pytest.raises(CommandError, match="no player"):
        game.heal(50)

    game.step(600, until="Player")
    assert game.states()["stack"] == ["game"]
    assert game.entity("player")["id"] != first_player
