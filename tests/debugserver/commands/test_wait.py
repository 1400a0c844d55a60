import pytest

import tecs
from tests.debugserver.harness import Boss, Enemy, kind


def begin(server, wire, **params):
    id = wire.start("wait", **params)
    wire.settle()
    server.poll()
    return id


@pytest.mark.parametrize(
    "params",
    [{}, {"state": "game"}, {"where": "Enemy"}, {"where": "Boss", "count": 0}, {"count": 3}],
)
def test_an_assertion_that_holds_gives_the_frame(server, wire, params):
    assert wire.result(begin(server, wire, timeout=0, **params)) == {"frame": 0}


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"state": "pause"}, "the top state is 'game', not 'pause'"),
        ({"state": "game", "where": "Boss"}, "no entity matches `Boss`"),
        ({"where": "Enemy", "count": 1}, "2, not 1"),
        ({"count": 1}, "3, not 1"),
    ],
)
def test_an_assertion_that_fails_says_why(server, wire, params, reason):
    reply = wire.reply(begin(server, wire, timeout=0, **params))
    assert kind(reply) == "timeout"
    assert reason in reply["error"]["message"]


def test_a_misspelt_name_is_refused_and_not_waited_for(live):
    assert live.refusal("wait", "puase")["data"]["kind"] == "unknown_state"
    assert live.refusal("wait", where="Bos")["data"]["kind"] == "unknown_component"


def test_a_wait_ends_on_the_frame_that_meets_it_and_holds_up_nothing(world, server, wire):
    world.add_system(lambda dt, world: world.frame == 4 and world.spawn(Boss))
    id = begin(server, wire, where="Boss")
    later = wire.start("info")
    wire.settle()
    for _ in range(9):
        world.update(0.01)
    assert wire.receive()["id"] == later
    assert wire.result(id) == {"frame": 5}


def test_a_wait_sees_a_state_that_lasts_one_command(server, wire):
    id = begin(server, wire, state="pause")
    wire.start("push", "pause")
    wire.start("pop")
    wire.settle()
    server.poll()
    assert wire.result(id) == {"frame": 0}


def test_a_wait_sees_a_state_that_lasts_one_frame_of_a_step(world, server, wire):
    script = {6: lambda: world.push_state("pause"), 7: world.pop_state}
    world.add_system(lambda dt, world: script.get(world.frame, int)())
    id = begin(server, wire, state="pause")
    with server.client() as game:
        game.step(20)
    assert wire.result(id) == {"frame": 7}


def test_a_wait_times_out_even_if_the_game_hangs(server, wire):
    reply = wire.reply(begin(server, wire, state="pause", timeout=0.05))
    assert kind(reply) == "timeout"
    assert "'game'" in reply["error"]["message"]


def test_a_wait_may_outlast_the_servers_timeout(world, serve, dial):
    server = serve(timeout=0.3)
    wire = dial(server)
    id = begin(server, wire, state="pause", timeout={"$float": "inf"})
    assert wire.refusal("info")["data"]["kind"] == "not_ticking"
    world.push_state("pause")
    server.poll()
    assert wire.result(id) == {"frame": 0}


def test_a_connection_may_have_64_waits(world, server, wire):
    ids = [begin(server, wire, state="pause", timeout=60) for _ in range(65)]
    assert kind(wire.reply(ids.pop())) == "limit"
    assert wire.result(begin(server, wire, state="game")) == {"frame": 0}
    world.push_state("pause")
    while not server.poll(0.01) and len(wire.unread) < 64:
        wire.settle()
    assert [wire.result(id)["frame"] for id in ids] == [0] * 64
    assert wire.result(begin(server, wire, state="pause")) == {"frame": 0}


def test_a_wait_stays_true_across_a_load(world, server, wire):
    saved = world.save_snapshot()
    world.spawn(Enemy)
    world.update(0.01)
    id = begin(server, wire, where="Enemy", count=2)
    world.load_snapshot(saved)
    server.poll()
    assert wire.result(id) == {"frame": 0}


def test_a_dear_wait_sees_a_condition_that_lasts_one_frame_of_a_step(world, server, wire):
    names = [tecs.Name("calm") for _ in range(50_000)]
    world.spawn_many(len(names), names)
    world.add_system(lambda dt, world: setattr(names[0], "value", "flash" if world.frame == 40 else "calm"))
    id = begin(server, wire, where="Name.value == 'flash'", timeout=60)
    with server.client() as game:
        game.step(43)
    assert wire.result(id)["frame"] == 41
