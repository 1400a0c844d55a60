"""`info`, `freeze`, `unfreeze`, `speed` and `step`."""

import os
import time

import pytest

from debugserver import CommandError
from tests.debugserver.harness import Boss, eventually


@pytest.fixture
def game(server):
    with server.client() as game:
        yield game


@pytest.fixture
def dts(world):
    dts = []
    world.add_system(lambda dt, world: dts.append(dt))
    return dts


def test_info_describes_the_game(serve):
    with serve(name="asteroids").client() as game:
        assert game.info() == {
            "name": "asteroids",
            "pid": os.getpid(),
            "protocol": 1,
            "frame": 0,
            "frozen": False,
            "stopped": None,
            "speed": 1,
            "read_only": False,
            "entities": 3,
            "fps": 0,
            "frame_ms": 0,
            "recording": False,
            "not_rewound": [],
            "engine": "tecs",
            "black_box": None,
            "replay": None,
        }


def test_info_measures_the_pace_of_a_running_game_only(world, game):
    world.add_system(lambda dt, world: time.sleep(0.002))
    for _ in range(5):
        world.update(0.01)
    info = game.info()
    assert 0 < info["fps"] <= 500
    assert info["frame_ms"] >= 2
    assert game.ping()["frame"] == 5
    assert game.freeze()["fps"] == 0


def test_a_freeze_outlasts_its_connection(server, live, dial):
    with dial(server) as leaving:
        frame = leaving.call("freeze")["frame"]
    returning = dial(server)
    assert [(info["frozen"], info["frame"]) for info in (live.call("info"), returning.call("info"))] == [
        (True, frame)
    ] * 2
    assert returning.call("unfreeze")["frozen"] is False
    eventually(lambda: returning.call("info")["frame"] > frame)


def test_speed_scales_time(world, game, dts):
    assert game.speed(0.5)["speed"] == 0.5
    world.update(0.2)
    assert dts == [0.1]


def test_step_freezes_and_runs_whole_frames(world, game, dts):
    info = game.step()
    assert (info["frame"], info["frozen"]) == (1, True)
    assert game.step(2, dt=0.25)["frame"] == 3
    assert dts == [world.timestep, 0.25, 0.25]


def test_step_stops_on_the_frame_that_meets_until(world, game):
    world.add_system(lambda dt, world: world.frame == 41 and world.spawn(Boss))
    assert game.step(10, until="Boss")["frame"] == 10
    assert game.step(600, until="Boss")["frame"] == 42


@pytest.mark.parametrize(("params", "kind"), [({"frames": 100_001}, "limit"), ({"until": "Bos"}, "unknown_component")])
def test_a_refused_step_does_not_freeze(world, game, params, kind):
    with pytest.raises(CommandError) as refusal:
        game.step(**params)
    assert (refusal.value.kind, world.frozen, world.frame) == (kind, False, 0)


def test_a_system_that_raises_in_a_step_fails_the_step_and_not_the_game(world, wire, play):
    world.add_system(lambda dt, world: dt == 0.5 and 1 / 0)
    play()
    error = wire.refusal("step", 5, 0.5)
    assert error["data"]["kind"] == "command_failed"
    assert "ZeroDivisionError" in error["data"]["traceback"]
    assert wire.call("step")["frozen"] is True


@pytest.fixture
def long_step(world, wire, play):
    """The id of a step that has begun, and would take minutes."""
    world.add_system(lambda dt, world: time.sleep(0.001))
    play()
    id = wire.start("step", 100_000)
    assert wire.call("info")["frozen"]
    return id


@pytest.mark.parametrize(("method", "frozen"), [("freeze", True), ("unfreeze", False)])
def test_a_long_step_serves_others_and_ends_when_they_say(server, wire, dial, long_step, method, frozen):
    frame = dial(server).call(method)["frame"]
    info = wire.result(long_step)
    assert (info["frame"], info["frozen"]) == (frame, frozen)


def test_a_long_step_keeps_returning_to_the_games_loop(world, wire):
    world.add_system(lambda dt, world: time.sleep(0.001))
    wire.start("step", 100_000)
    wire.settle()
    frames = [world.update(0.01) or world.frame for _ in range(3)]
    assert 0 < frames[0] < frames[1] < frames[2] < 1000


def test_a_long_step_ends_when_its_client_leaves(server, wire, dial, long_step):
    wire.close()
    other = dial(server)
    other.call("info")
    first, second = other.call("info"), other.call("info")
    assert (first["frame"], first["frozen"]) == (second["frame"], True)


def test_steps_sent_together_all_run(live):
    frame = live.call("freeze")["frame"]
    ids = [live.start("step", 700) for _ in range(10)]
    assert max(live.result(id)["frame"] for id in ids) == frame + 7000
