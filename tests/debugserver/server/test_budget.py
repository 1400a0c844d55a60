"""Each mechanism that rations the game's time, on a fake clock."""

import pytest

import tecs
from tests.debugserver.server.fake_clock import MS, Client, Dear, Game


@pytest.fixture
def game():
    game = Game()
    yield game
    game.parts.close()


# Requests


@pytest.mark.parametrize("clients", [1, 10])
def test_floods_get_a_tenth_of_the_time_between_them_in_equal_parts(game, clients):
    for label in range(clients):
        Client(game).ask("burn", 3, label, times=1_200 // clients)
    assert 0.09 < game.play(30) < 0.11
    assert min(game.runs.values()) > 0.9 * max(game.runs.values())


def test_a_light_client_is_not_held_beside_a_flood_which_borrows_what_it_leaves(game):
    Client(game).ask("burn", 3, "flood", times=1_000)
    game.play(2)
    light, began = Client(game), game.now
    for _ in range(50):
        light.ask("burn", 0.1)
        game.play(frames=2)
        assert light.results.pop() is None
        game.play(0.2)
    assert game.spent["flood"] / (game.now - began + 2) > 0.09


def test_an_ordinary_burst_is_never_held(game):
    client = Client(game).ask("burn", 3, times=20)
    game.play(frames=20)
    assert len(client.results) == 20


def test_one_heavy_command_does_not_hold_a_quiet_client(game):
    client = Client(game).ask("burn", 0.1).ask("burn", 500).ask("burn", 1)
    game.play(frames=2)
    assert len(client.results) == 3


def test_heavy_commands_in_a_row_hold_a_client_for_two_seconds_each_at_most(game):
    client = Client(game).ask("burn", 1_000, times=3).ask("burn", 0)
    game.play(4)
    assert len(client.results) == 3
    game.play(2)
    assert len(client.results) == 4


def test_work_that_overruns_the_gap_between_frames_is_charged_double(game):
    Client(game).ask("burn", 50, times=100)
    assert 0.04 < game.play(60) < 0.06


def test_a_frozen_game_holds_nobody(game):
    game.world.frozen = True
    client = Client(game).ask("burn", 10, times=100)
    game.play(frames=100)
    assert len(client.results) == 100


def test_short_work_is_free_while_the_game_idles_in_poll(game):
    game.play(frames=1)
    client = Client(game).ask("burn", 3, times=200)
    game.parts.scheduler.poll(0.7, done=lambda: not game.parts.mailbox or not client.account.is_due())
    assert game.runs[None] == 200


def test_requests_get_two_milliseconds_before_a_frame_and_clients_take_turns(game):
    first, second = Client(game).ask("burn", 0.6, times=9), Client(game).ask("burn", 0.6, times=9)
    game.play(frames=1)
    assert (len(first.results), len(second.results)) == (2, 2)


def test_the_time_that_a_client_is_held_does_not_count_towards_the_timeout(cleanup):
    game = Game(timeout=0.5)
    cleanup.callback(game.parts.close)
    client = Client(game).ask("burn", 60, times=5)
    game.play(10)
    assert len(client.results) == 5


# Watches


def test_a_cheap_watch_keeps_its_rate_and_dear_ones_get_their_shares(game):
    for ms in (0.05, 10, 20):
        Client(game).ask("watch", "burn", [ms, ms], 10)
    assert 0.035 < game.play(60) < 0.045
    assert game.runs[0.05] > 500
    assert min(game.spent[10], game.spent[20]) > 60 * 0.04 / 3


def test_watches_that_fall_due_together_are_spread_over_frames(game):
    client = Client(game)
    for _ in range(4):
        client.ask("watch", "burn", [0.7], 1)
    game.play(0.5)
    assert max(game.play(frames=1) for _ in range(120)) == pytest.approx(0.7 * MS * 60)


def test_a_watch_goes_on_at_once_after_the_process_was_stopped(game):
    Client(game).ask("watch", "be_stopped", [], 10)
    while game.runs["stopped"] < 20:
        game.play(frames=1)
    game.play(1)
    assert game.runs["stopped"] >= 26


# Monitors


def add_systems(game, count, bite_at):
    dear = Dear(0)

    def bite(dt, world):
        dear.hp -= world.frame == bite_at

    for index in range(count):
        game.world.add_system(bite if index == 1 else lambda dt, world: None, name=f"system {index}")
    return dear


@pytest.mark.parametrize("period", [1 / 60, 0.0001])
def test_a_breakpoint_that_the_game_can_afford_is_exact_however_fast_its_frames_come(game, period):
    dear = add_systems(game, 5, bite_at=2_000)
    dear.ms = 0.1
    game.world.spawn(dear)
    client = Client(game)
    client.call("breakpoint.add", on="match", where="Dear.hp < 10", paced=True)
    game.play(frames=2_005, period=period)
    stop = client.call("info").stopped
    assert (stop.frame, stop.system) == (2_000, "system 1")
    assert not client.call("breakpoint.list").breakpoints[0].pace


@pytest.mark.parametrize(("ms", "every"), [(0.7, 1), (10, pytest.approx(9, abs=1))])
def test_a_dear_breakpoint_checks_less_often_and_says_so_but_is_exact_in_a_step(game, ms, every):
    dear = add_systems(game, 50, bite_at=700)
    dear.ms = ms
    game.world.spawn(dear)
    client = Client(game)
    client.call("breakpoint.add", on="match", where="Dear.hp < 10", paced=True)
    assert game.play(frames=600) < 0.1
    pace = client.call("breakpoint.list").breakpoints[0].pace
    assert (pace.cost_ms, pace.every) == (pytest.approx(ms, rel=0.2), every)
    game.play(frames=120)
    stop = client.call("info").stopped
    assert 700 <= stop.frame < 700 + pace.every + 2
    assert (stop.system, stop.cause) == (None, "unknown: too expensive to check after every system")
    dear.hp = 10
    game.world.add_system(lambda dt, world: setattr(dear, "hp", 0), name="smite", before="system 30")
    assert client.call("step", 5).stopped.system == "smite"


def test_all_monitors_share_a_tenth_and_a_cheap_one_stays_exact_beside_dear_ones(game):
    dear = add_systems(game, 20, bite_at=None)
    dear.ms = 4
    game.world.spawn(dear, tecs.EntityKey("dear"))
    client = Client(game)
    for _ in range(3):
        client.call("breakpoint.add", on="match", where="Dear.hp < 0", paced=True)
        client.ask("wait", None, "Dear.hp < 0", None, 1e6, True)
    client.call("breakpoint.add", on="match", where="Health.hp < 0", paced=True)
    game.play(1)
    assert 0.06 < game.play(20) < 0.1
    assert [bool(row.pace) for row in client.call("breakpoint.list").breakpoints] == [True, True, True, False]


def test_a_breakpoint_is_exact_again_once_it_is_cheap(game):
    dear = add_systems(game, 20, bite_at=None)
    dear.ms = 5
    game.world.spawn(dear)
    client = Client(game)
    client.call("breakpoint.add", on="match", where="Dear.hp < 0", paced=True)
    game.play(1)
    assert client.call("breakpoint.list").breakpoints[0].pace
    dear.ms = 0.01
    game.play(2)
    assert not client.call("breakpoint.list").breakpoints[0].pace


def test_a_breakpoint_and_a_wait_never_miss_by_default_and_give_their_cost(game):
    dear = add_systems(game, 5, bite_at=300)
    dear.ms = 5
    game.world.spawn(dear)
    client = Client(game)
    assert client.call("breakpoint.add", on="match", where="Dear.hp < 10").cost_ms == pytest.approx(5, rel=0.2)
    reached = client.call("wait", None, "Dear.hp < 10", None, 1e6)
    assert (reached.frame, reached.cost_ms, bool(reached.pace)) == (301, pytest.approx(5, rel=0.2), False)
    assert client.call("info").stopped.system is not None


def test_a_wait_that_was_paced_says_so(game):
    dear = add_systems(game, 2, bite_at=300)
    dear.ms = 20
    game.world.spawn(dear)
    reached = Client(game).call("wait", None, "Dear.hp < 10", None, 1e6, True)
    assert 300 < reached.frame <= 301 + reached.pace.every
    assert reached.pace.cost_ms == pytest.approx(20, rel=0.2)
