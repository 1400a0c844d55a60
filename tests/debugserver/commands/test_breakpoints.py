"""Breakpoints: the world stops when the frame ends, and `info` says why."""

import inspect

import pytest

import tecs
from debugserver import DebugServer
from debugserver.protocol.reports import report
from tests.debugserver.harness import Enemy, Health, Position, eventually


def at(world, frame, name, action, **options):
    """Add a system that calls `action()` in one frame."""
    world.add_system(lambda dt, world: world.frame == frame and action(), name=name, **options)


def stop_of(info, *fields):
    assert info["frozen"]
    return tuple(info["stopped"][field] for field in fields)


def test_a_push_stops_the_world_when_its_frame_has_ended_and_says_where(world, game):
    def open_menu():
        reason = "escape"
        world.push_state("pause")
        return reason

    seen = []
    at(world, 2, "keys", open_menu)
    world.add_system(lambda dt, world: seen.append(world.frozen))
    added = game.breakpoint.add("push", "pause")
    assert added == {"id": 1, "on": "push", "state": "pause", "where": None, "hits": 0}
    for _ in range(10):
        world.update(0.1)
    info, line = game.info(), inspect.getsourcelines(open_menu)[1] + 2
    assert (info["frame"], seen) == (3, [False] * 3)
    assert stop_of(info, "breakpoint", "frame", "system", "entity", "state") == (1, 2, "keys", None, "pause")
    assert info["stopped"]["cause"] == f"system keys at test_breakpoints.py:{line}"
    assert info["stopped"]["traceback"].endswith('world.push_state("pause")\n')
    assert info["stopped"]["locals"]["reason"] == "escape"
    assert game.breakpoint.list() == {"breakpoints": [{**added, "hits": 1}]}


def test_a_switch_is_both_a_pop_and_a_push_and_other_states_are_ignored(game):
    for on in ("pop", "push"):
        for state in ("game", "pause", None):
            game.breakpoint.add(on, state)
    game.switch("pause")
    assert [each["hits"] for each in game.breakpoint.list()["breakpoints"]] == [1, 0, 1, 0, 1, 1]
    assert stop_of(game.info(), "breakpoint", "system", "cause", "traceback") == (1, None, "client 1", None)


@pytest.mark.parametrize("leave", [("step",), ("unfreeze",), ("rewind", 0)], ids=lambda call: call[0])
def test_the_reason_stands_until_the_world_runs_or_rewinds(world, game, leave):
    game.record.start()
    game.breakpoint.add("push")
    game.breakpoint.add("match", where="Health.hp == 0")
    game.push("pause")
    game.set("player", "Health.hp", 0)
    game.breakpoint.remove(1)
    world.update(0.1)
    assert stop_of(game.freeze(), "breakpoint") == (1,)
    assert game.call(*leave)["stopped"] is None


def test_a_match_names_the_system_even_if_the_next_one_undoes_it(world, game):
    player = world.by_key("player")
    at(world, 3, "idle", lambda: None)
    at(world, 3, "fling", lambda: world.set(player, Position(500, 0)))
    at(world, 3, "clamp", lambda: world.set(player, Position(0, 0)))
    game.breakpoint.add("match", where="Position.x > 100")
    info = game.step(100)
    assert (info["frame"], *stop_of(info, "frame", "system", "entity")) == (4, 3, "fling", player)


def test_only_starting_to_match_is_a_hit(world, game):
    weak, _ = world.query(include=[Enemy]).entities()
    at(world, 10, "heal", lambda: world.set(weak, Health(9)))
    at(world, 20, "hurt", lambda: world.set(weak, Health(1)))
    at(world, 30, "hatch", lambda: world.spawn(Health(2)))
    game.breakpoint.add("match", where="Health.hp <= 5")
    assert stop_of(game.step(100), "system", "entity") == ("hurt", weak)
    assert stop_of(game.step(100), "system") == ("hatch",)
    assert game.step(100)["stopped"] is None


def test_a_match_made_by_the_games_loop_blames_no_system_and_runs_no_frame(world, game):
    at(world, 0, "innocent", lambda: None)
    game.breakpoint.add("match", where="Health.hp == 0")
    world.set(world.by_key("player"), Health(0))
    world.update(0.1)
    assert stop_of(game.info(), "system", "cause") == (None, "the game, outside any system")
    assert world.frame == 0


def test_what_a_rewind_brings_back_has_not_started_to_match(world, game):
    game.record.start(every=100)
    game.step()
    game.despawn(where="Enemy")
    game.breakpoint.add("match", where="Enemy")
    game.breakpoint.add("despawn")
    game.rewind(0)
    assert game.step(3)["stopped"] is None


@pytest.mark.parametrize("others", [0, 100])
def test_a_despawn_stops_only_for_an_entity_that_matches(world, game, others):
    weak, strong = world.query(include=[Enemy]).entities()
    crowd = world.spawn_many(2 * others, Position()).tolist()
    at(world, 1, "first", lambda: world.despawn_many([*crowd[:others], weak]))
    at(world, 2, "second", lambda: world.despawn_many([*crowd[others:], strong]))
    game.breakpoint.add("despawn", where="Health.hp == 5")
    assert stop_of(game.step(10), "frame", "system", "entity") == (2, "second", strong)


def test_a_despawn_by_a_policy_names_it_and_a_state_narrows_the_breakpoint(world, game):
    game.breakpoint.add("despawn", "pause")
    game.push("pause")
    button = game.spawn({})["id"]
    game.despawn("player")
    assert game.info()["stopped"] is None
    game.pop()
    cause = "policy on_exit=despawn of state 'pause' (pop 'pause' by client 1)"
    assert stop_of(game.info(), "entity", "cause") == (button, cause)


def divide_by_health(world):
    """Add systems that note their runs. The middle one raises while the player has no health."""
    runs = []

    def share(health):
        runs.append("share")
        return 1 / health.hp

    def draw(dt, world):
        player = world.by_key("player")
        share(world.get(player, Health))

    world.add_system(lambda dt, world: runs.append("before"))
    world.add_system(draw, phase=tecs.Phase.RENDER)
    world.add_system(lambda dt, world: runs.append("after"), phase=tecs.Phase.RENDER)
    world.set(world.by_key("player"), Health(0))
    return runs


def test_a_crash_ends_its_frame_and_is_logged_with_its_traceback_and_locals(world, serve):
    runs = divide_by_health(world)
    with serve(on_error="freeze").client() as game:
        world.update(0.1)
        assert runs == ["before", "share"]
        stopped = game.info()["stopped"]
        assert (stopped["on"], stopped["frame"], stopped["system"]) == ("error", 0, "draw")
        assert stopped["error"] == "ZeroDivisionError: division by zero"
        assert "return 1 / health.hp" in stopped["traceback"]
        assert "loop.py" not in stopped["traceback"]
        assert (stopped["locals"]["health"], stopped["locals"]["draw.player"]) == ({"hp": 0}, 1)
        (record,) = game.logs(level="error")["records"]
        assert "ZeroDivisionError" in record["traceback"]


def test_a_failed_system_is_skipped_while_frozen_and_tried_again_by_step_and_unfreeze(world, game):
    runs = divide_by_health(world)
    game.breakpoint.add("error")
    world.update(0.1)
    world.update(0.1)
    assert runs == ["before", "share", "after"]
    assert stop_of(game.step(5), "frame") == (1,)
    game.set("player", "Health.hp", 1)
    game.unfreeze()
    runs.clear()
    world.update(0.1)
    assert (runs, world.frozen) == (["before", "share", "after"], False)


def test_without_the_breakpoint_a_crash_is_the_games_own(world, game):
    divide_by_health(world)
    game.breakpoint.remove(game.breakpoint.add("error")["id"])
    game.breakpoint.add("match", where="Boss")
    with pytest.raises(ZeroDivisionError):
        world.update(0.1)


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit])
def test_a_wish_to_exit_is_no_crash(world, serve, error):
    def leave():
        raise error

    at(world, 0, "leave", leave)
    serve(on_error="freeze")
    with pytest.raises(error):
        world.update(0.1)


def test_a_crash_at_startup_holds_the_game_at_frame_zero_until_it_is_fixed(world, serve):
    world.set(world.by_key("player"), Health(0))
    at(world, 0, "set_up", lambda: 1 / world.get(1, Health).hp, phase=tecs.Phase.STARTUP)
    with serve(on_error="freeze").client() as game:
        world.update(0.1)
        world.update(0.1)
        assert (world.frame, *stop_of(game.info(), "system")) == (0, "set_up")
        game.set("player", "Health.hp", 1)
        assert game.step()["frame"] == 1


def test_a_crash_is_shown_in_place_of_an_earlier_hit_in_its_frame(world, game):
    at(world, 0, "menu", lambda: world.push_state("pause"))
    at(world, 0, "later", lambda: world.defer(lambda world: world.require(1, tecs.Name)))
    game.breakpoint.add("push")
    game.breakpoint.add("error")
    on, system, error = stop_of(game.step(), "on", "system", "error")
    assert (on, system) == ("error", None)
    assert "entity 1 has no Name" in error


def test_a_crash_with_hostile_locals_and_message_is_small_and_strict_json(world, live):
    def crash(dt, world):
        huge, nan = [list(range(1_000))] * 1_000, float("nan")
        raise ValueError("\ud800" + "x" * 1_000_000, len(huge), nan)

    live.call("breakpoint.add", "error")
    live.call("freeze")
    world.add_system(crash)
    live.call("unfreeze")
    stopped = eventually(lambda: live.call("info")["stopped"])
    assert stopped["locals"]["nan"] == {"$float": "nan"}
    assert "in crash" in stopped["traceback"]
    assert len(str(stopped)) < 50_000


def test_bad_breakpoints_are_refused_and_not_added(game, refused):
    assert "'where'" in refused("invalid_params", "breakpoint.add", "match", "Enemy")
    assert "'where'" in refused("invalid_params", "breakpoint.add", "push", where="Enemy")
    assert "'state'" in refused("invalid_params", "breakpoint.add", "error", "game")
    assert "'on'" in refused("invalid_params", "breakpoint.add", "spawn")
    assert "'pause'" in refused("unknown_state", "breakpoint.add", "push", "puase")
    assert "'Health'" in refused("unknown_component", "breakpoint.add", "despawn", where="Helth")
    refused("unknown_breakpoint", "breakpoint.remove", 1)
    assert game.breakpoint.list() == {"breakpoints": []}
    for _ in range(64):
        game.breakpoint.add("pop")
    refused("limit", "breakpoint.add", "pop")


class CountingWorld(tecs.World):
    def __init__(self):
        super().__init__()
        self.monitors = set()

    def add_monitor(self, monitor):
        self.monitors.add(monitor)
        super().add_monitor(monitor)

    def remove_monitor(self, monitor):
        self.monitors.discard(monitor)
        super().remove_monitor(monitor)


def switch_everything_on(game):
    game.trace.add(game.spawn({})["id"])
    game.breakpoint.add("match", where="Paused")
    game.breakpoint.add("error")
    game.record.start()


def test_nothing_follows_the_world_until_it_is_switched_on_or_once_it_is_off():
    world = CountingWorld()
    with DebugServer(world) as server, server.client() as game:
        always = set(world.monitors)
        switch_everything_on(game)
        added = {type(monitor).__name__ for monitor in world.monitors - always}
        assert added == {"Blame", "Breakpoints", "CheckpointStore", "Traces"}
        game.trace.remove(1)
        game.breakpoint.remove(1)
        game.breakpoint.remove(2)
        game.record.stop(discard=True)
        assert world.monitors == always


def test_closing_the_server_detaches_everything():
    world = CountingWorld()
    at(world, 0, "crash", lambda: 1 / 0)
    with DebugServer(world) as server, server.client() as game:
        switch_everything_on(game)
        game.add(1, "Paused")
        assert world.frozen
    assert (world.monitors, world.frozen) == (set(), False)
    with pytest.raises(ZeroDivisionError):
        world.update(0.1)


def test_a_stop_says_which_locals_are_ids_and_its_report_spells_them(world, game):
    world.despawn(2)
    world.commit()
    reused = world.spawn(Enemy())

    def fail(dt, world):
        target, date = reused, 1_700_000_000
        raise ValueError(target + date)

    world.add_system(fail)
    game.breakpoint.add(on="error")
    stepped = game.step()
    assert "target" in stepped["stopped"]["ids"]
    lines = [line.split() for line in report("step", stepped, 100).splitlines()]
    assert ["target", "2v1"] in lines
    assert ["date", "1700000000"] in lines
    assert report("step", {**stepped, "stopped": None}, 100) == "Frame 1, with 3 entities."
