import contextlib

import pytest

from debugserver import DebugServer
from debugserver.demo import add_commands, create_world
from debugserver.demo.main import main

SCENE_FRAMES = 181


@contextlib.contextmanager
def playing(world):
    with DebugServer(world, frozen=True) as server, server.client() as game:
        add_commands(server)
        world.update(0)
        yield game


@pytest.fixture
def world():
    return create_world(entities=60)


@pytest.fixture
def game(world):
    with playing(world) as game:
        yield game


def everything(game):
    names = [component["name"] for component in game.components()["components"]]
    return game.entities(values=names, limit=1_000), game.resources(), game.states()


def kill_player(game):
    game.set("player", "Health.hp", 0)
    game.step()
    assert game.states()["stack"][-1] == "dead"


def test_it_starts_in_the_game_with_a_player_and_a_permanent_hud(game):
    states = game.states()
    assert (states["stack"], states["untagged"], states["warnings"]) == (["game"], 3, [])
    assert {state["name"] for state in states["states"]} == {"menu", "game", "pause", "cutscene", "dead"}
    assert game.entities("Enemy")["total"] == 60
    assert game.heal(5) == 105


def test_left_alone_it_fights_and_comes_back_from_its_own_cutscene(game):
    game.step(3_000, until="Boss")
    assert game.states()["stack"] == ["game", "cutscene"]
    assert game.score()["kills"] > 50
    assert sum(item["count"] for item in game.entity("player")["values"]["Bag"]["items"]) > 1
    game.step(SCENE_FRAMES)
    assert game.states()["stack"] == ["game"]


def test_the_seed_decides_the_game():
    def after_a_second(seed):
        with playing(create_world(60, seed)) as game:
            game.step(60)
            return everything(game)

    assert after_a_second(1) == after_a_second(1) != after_a_second(2)


def test_a_checkpoint_and_a_save_both_replay_exactly(world, game):
    game.step(200)
    game.summon_boss()
    kill_player(game)
    checkpoint, save = world.checkpoint(), world.save_snapshot()
    game.step(300)
    expected = everything(game)

    world.restore(checkpoint)
    game.step(300)
    assert everything(game) == expected

    fresh = create_world(entities=0, seed=9)
    fresh.load_snapshot(save)
    with playing(fresh) as loaded:
        loaded.step(300)
        assert everything(loaded) == expected


@pytest.mark.parametrize("state", ["menu", "game", "pause", "cutscene", "dead"])
def test_it_never_pops_a_state_that_a_client_pushed(game, state):
    game.push(state)
    game.step(SCENE_FRAMES + 10)
    assert game.states()["stack"] == ["game", state]
    game.pop()
    game.step(61)
    game.wait(state="game", where="Player and not Paused", timeout=0)


@pytest.mark.parametrize("commands", [["pop", "push dead"], ["switch dead"], ["push dead"]])
def test_a_clients_state_is_not_mistaken_for_the_games_own_scene(game, commands):
    kill_player(game)
    for command in commands:
        game.call(*command.split())
    stack = game.states()["stack"]
    game.step(SCENE_FRAMES + 10)
    assert game.states()["stack"] == stack


def test_switching_to_the_game_starts_a_whole_new_one(game):
    player = game.entity("player")["id"]
    game.switch("game")
    assert game.entity("player")["id"] != player
    assert game.entities("Enemy")["total"] == 60


@pytest.mark.parametrize(
    "edit",
    [
        ("pop",),
        ("despawn", None, "id > 0"),
        ("remove", "player", "Position"),
        ("remove", "player", "Health"),
        ("set", "player", "Position.x", float("nan")),
        ("set", "player", "Position.x", float("inf")),
        ("set", "player", "Weapon.damage", 2**70),
        ("spawn", {"Enemy": {}, "Health": {"hp": 0}}),
        ("spawn", {"Player": {}, "Health": {"hp": 0}}),
        ("resource.set", "Arena.drones", -5),
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_it_plays_on_after_careless_edits(game, edit):
    game.step(150)
    game.call(*edit)
    assert game.step(100)["frame"] == 250


def test_a_negative_number_of_entities_is_bad_usage(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--entities", "-1"])
    assert "cannot be negative" in capsys.readouterr().err
