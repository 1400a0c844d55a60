import sys

import pytest

from debugserver.testing import launch

HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}


@pytest.fixture
def start(request):
    argv = [sys.executable, "-m", "examples.asteroids", "--seed", "1"]
    return lambda: launch(argv, env=HEADLESS, cwd=request.config.rootpath, strict=True)


@pytest.fixture
def game(start):
    with start() as game:
        yield game


def tap(game, *keys):
    for key in keys:
        game.input.key(key)
        game.step()


def stack(game):
    return game.states()["stack"]


def bodies(game):
    return game.entities("Body", values=["Body"], limit=1_000)["entities"]


def progress(game):
    return next(each["value"] for each in game.resources()["resources"] if each["name"] == "Progress")


def put_on_a_rock(game, entity):
    rock = game.entities("Rock", values=["Body"])["entities"][0]
    game.set(entity, "Body.pos", rock["values"]["Body"]["pos"])


def test_a_whole_game_is_played_with_the_keys(game):
    tap(game, "return")
    assert stack(game) == ["menu", "level"]

    game.input.key("up", 20)
    game.step(20)
    game.wait(where="Ship and Body.pos.y < 290 and Body.vel.y < 0", timeout=0)

    tap(game, "space")
    put_on_a_rock(game, game.entities("Bullet")["entities"][0]["id"])
    game.step()
    game.wait(where="Rock.size == 2", count=2, timeout=0)

    game.despawn(where="Rock")
    game.step()
    assert progress(game) == {"level": 2, "score": 20, "lives": 3}

    for _ in range(3):
        game.set("player", "Ship.shield", 0)
        put_on_a_rock(game, "player")
        game.step()
    assert stack(game) == ["menu", "level", "game over"]
    game.wait(where="'reached level 2' in Menu.note", timeout=0)

    tap(game, "return")
    assert (stack(game), progress(game)) == (["menu", "level"], {"level": 1, "score": 0, "lives": 3})

    tap(game, "escape", "up", "return")
    assert stack(game) == ["menu"]
    game.wait(where="Body", count=0, timeout=0)


def test_a_game_saved_in_the_pause_menu_goes_on_the_same_in_a_new_process(start):
    with start() as game:
        tap(game, "down", "return")
        game.wait(where="'no saved game' in Menu.note", timeout=0)
        tap(game, "up", "return", "space", "escape", "down", "return")
        game.wait(where="Menu.note == 'Saved'", timeout=0)
        tap(game, "escape")
        game.step(30)
        expected = bodies(game)

    with start() as game:
        tap(game, "down", "return")
        assert stack(game) == ["menu", "level", "pause"]
        tap(game, "return")
        game.step(30)
        assert bodies(game) == expected


def test_the_window_draws_while_frozen_and_is_right_after_a_rewind(game):
    def picture():
        return game.screenshot()["png"]

    tap(game, "return")
    game.record.start()
    frame, before = game.info()["frame"], picture()

    game.set("player", "Body.pos.x", 100)
    assert picture() != before

    tap(game, "space")
    game.step(20)
    tap(game, "escape")
    game.rewind(frame)
    assert picture() == before


def test_the_window_can_be_closed_while_frozen(game):
    game.close_window()
    assert game.child.process.wait(60) == 0
