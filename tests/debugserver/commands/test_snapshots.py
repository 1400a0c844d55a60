import os
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest

from debugserver import CommandError
from tests.debugserver.harness import Enemy


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "not yet made"


@pytest.fixture
def game(serve, folder):
    with serve(snapshot_dir=folder).client() as game:
        yield game


def refusal(call, *params):
    with pytest.raises(CommandError) as raised:
        call(*params)
    return raised.value


def test_a_saved_world_is_listed_and_comes_back(world, game, folder):
    assert game.snapshot.list()["snapshots"] == []
    saved = game.snapshot.save("boss room-2_é")
    world.spawn(Enemy)
    world.push_state("pause")
    game.step(3)
    info = game.snapshot.load("boss room-2_é")
    assert (info["frame"], info["entities"], world.list_states()) == (0, 3, ["game"])
    assert game.snapshot.list()["snapshots"] == [saved]
    assert [path.stat().st_size for path in folder.iterdir()] == [saved["bytes"]]


@pytest.mark.parametrize("name", ["", " ", "../up", "/tmp/x", "a\\b", "a.b", "a\n", "a\0", "C:x", "x" * 300])
def test_a_name_is_never_a_path(game, tmp_path, name):
    assert refusal(game.snapshot.save, name).kind == refusal(game.snapshot.load, name).kind == "bad_value"
    assert list(tmp_path.iterdir()) == []


def test_a_missing_snapshot_gets_the_nearest_name(game):
    game.snapshot.save("level one")
    error = refusal(game.snapshot.load, "level on")
    assert error.kind == "unknown_snapshot"
    assert "'level one'" in error.message


def test_a_damaged_snapshot_changes_nothing(world, game):
    path = Path(game.snapshot.save("a")["path"])
    path.write_bytes(path.read_bytes()[:-1])
    world.spawn(Enemy)
    assert (refusal(game.snapshot.load, "a").kind, len(world)) == ("snapshot_failed", 4)


def test_a_world_that_cannot_be_saved_says_why(world, game):
    @dataclass
    class Door:
        lock: object

    world.spawn(Door(threading.Lock()))
    assert "Door" in refusal(game.snapshot.save, "a").message
    assert game.snapshot.list()["snapshots"] == []


@pytest.mark.skipif(sys.platform != "linux", reason="Only there does a variable move the data directory.")
def test_each_game_has_a_folder_of_its_own_in_the_users_data(serve):
    with serve(name="../one").client() as one, serve(name="two").client() as two:
        assert Path(one.snapshot.save("a")["path"]).resolve().is_relative_to(os.environ["XDG_DATA_HOME"])
        assert two.snapshot.list()["snapshots"] == []
