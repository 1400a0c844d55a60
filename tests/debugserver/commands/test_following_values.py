"""Breakpoints, waits, steps and plots that follow one value, often a resource's."""

import math
import time
from dataclasses import dataclass, field

import pytest

import tecs
from debugserver import CommandError
from tests.debugserver.harness import Enemy, Health, Position


@dataclass
class Run:
    gold: float = 100
    wave: int = 1
    towers: list[str] = field(default_factory=list)


@pytest.fixture
def run(world):
    return world.resources.add(Run())


def at(world, frame, action, name="script"):
    world.add_system(lambda dt, world: world.frame == frame and action(), name=name)


def stop_of(result, *fields):
    return tuple(result["stopped"][name] for name in fields)


def test_a_change_of_a_resource_stops_with_the_system_and_both_values(world, game, run):
    at(world, 7, lambda: setattr(run, "gold", 40), "upkeep")
    assert game.breakpoint.add("change", path="Run.gold")["path"] == "Run.gold"
    result = game.step(100)
    assert result["ended_by"] == "breakpoint"
    assert stop_of(result, "frame", "system", "entity", "path", "old", "new") == (
        7,
        "upkeep",
        None,
        "Run.gold",
        100,
        40,
    )


def test_a_change_inside_a_value_gives_the_place(world, game, run):
    run.towers.append("arrow")
    at(world, 2, lambda: run.towers.__setitem__(0, "cannon"))
    game.breakpoint.add("change", path="Run")
    assert stop_of(game.step(9), "path", "old", "new") == ("Run.towers[0]", "arrow", "cannon")


def test_a_change_of_a_packed_field_is_seen_and_a_nan_that_stays_is_none(world, game):
    player = world.by_key("player")
    at(world, 3, lambda: setattr(world.require(player, Position), "x", math.nan))
    game.breakpoint.add("change", entity="player", path="Position.x")
    assert stop_of(game.step(9), "entity", "old", "new") == (player, 0, {"$float": "nan"})
    assert game.step(9)["ended_by"] == "frames"


def test_a_change_breakpoint_follows_a_key_and_stops_when_the_value_goes(world, game):
    player = world.by_key("player")
    at(world, 1, lambda: world.despawn(player), "bury")
    at(world, 4, lambda: world.spawn(Health(3), tecs.EntityKey("player")), "respawn")
    game.breakpoint.add("change", entity="player", path="Health.hp")
    assert stop_of(game.step(9), "system", "entity", "old", "new") == ("bury", player, 10, None)
    assert stop_of(game.step(9), "system", "entity", "new") == ("respawn", world.by_key("player"), 3)


def test_a_rewind_is_no_change(world, game, run):
    game.record.start()
    run.gold = 1
    game.breakpoint.add("change", path="Run.gold")
    game.rewind(0)
    assert game.step(3)["stopped"] is None


def test_a_slow_frame_stops_and_names_its_slowest_system(world, game):
    at(world, 5, lambda: time.sleep(0.3), "autosave")
    game.breakpoint.add("slow", ms=250)
    frame, system, ms = stop_of(game.step(100), "frame", "system", "ms")
    assert (frame, system, ms > 250) == (5, "autosave", True)


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        ("invalid_params", {"on": "change"}),
        ("invalid_params", {"on": "slow"}),
        ("invalid_params", {"on": "push", "ms": 3}),
        ("invalid_params", {"on": "match", "where": "Run.gold > 1", "state": "game"}),
        ("unknown_resource", {"on": "change", "path": "Rnu.gold"}),
        ("bad_filter", {"on": "change", "path": "Run.glod"}),
        ("bad_filter", {"on": "despawn", "where": "Run.gold > 1"}),
        ("unknown_entity", {"on": "change", "entity": "plaer", "path": "Health.hp"}),
    ],
)
def test_a_breakpoint_that_could_never_stop_is_refused(game, refused, run, kind, params):
    refused(kind, "breakpoint.add", **params)
    assert game.breakpoint.list()["breakpoints"] == []


def test_a_condition_on_resources_holds_with_no_entities(world, game, run):
    world.despawn_many(world.query().entities())
    world.add_system(lambda dt, world: setattr(run, "wave", 1 + world.frame // 10), name="waves")
    result = game.step(100, until="Run.wave == 3")
    assert (result["ended_by"], result["frame"]) == ("until", 21)
    assert game.wait(where="Run.wave == 3", timeout=0) == {"frame": 21}
    with pytest.raises(CommandError, match="is false"):
        game.wait(where="Run.wave == 4", timeout=0)
    game.breakpoint.add("match", where="Run.wave >= 5")
    assert stop_of(game.step(100), "frame", "system", "entity") == (40, "waves", None)
    assert game.step(30)["ended_by"] == "frames"


def test_a_step_says_that_a_client_ended_it(live):
    id = live.start("step", 100_000)
    live.call("freeze")
    assert live.result(id)["ended_by"] == "client"


@pytest.mark.parametrize("spike", [9_000, -9_000])
def test_a_plot_keeps_a_spike_of_one_frame_however_it_is_thinned(world, game, run, spike):
    world.add_system(lambda dt, world: setattr(run, "gold", spike if world.frame == 1_234 else world.frame % 7))
    assert game.plot.add("Run.gold")["label"] == "Run.gold"
    for _ in range(3_700):
        world.update(1 / 60)
    [whole] = game.plots()["plots"]
    assert whole["frames"] == list(range(101, 3_701))
    for width in (2, 3, 80):
        [plot] = game.plots(width)["plots"]
        assert len(plot["values"]) <= width
        assert plot["frames"][plot["values"].index(spike)] == 1_235


def test_plots_count_entities_and_leave_out_frames_with_no_value(world, game):
    at(world, 1, lambda: world.spawn(Enemy), "spawn")
    at(world, 2, lambda: world.despawn(world.by_key("player")), "bury")
    count, _ = game.plot.add(count="Enemy"), game.plot.add("player", "Health.hp")
    game.step(4)
    assert [(plot["frames"], plot["values"]) for plot in game.plots()["plots"]] == [
        ([1, 2, 3, 4], [2, 3, 3, 3]),
        ([1, 2], [10, 10]),
    ]
    game.plot.remove(count["id"])
    assert [plot["label"] for plot in game.plots()["plots"]] == ["player Health.hp"]


def test_a_plot_forgets_the_frames_that_a_rewind_undid(world, game, run):
    world.add_system(lambda dt, world: setattr(run, "gold", run.gold + 1))
    game.record.start(every=2)
    game.plot.add(path="Run.gold")
    game.step(6)
    game.rewind(2)
    game.resource.set("Run.gold", 0)
    game.step(1)
    assert game.plots()["plots"][0]["values"] == [101, 102, 1]


def test_what_cannot_be_plotted_is_refused(game, refused, run):
    assert "Only a number" in refused("bad_filter", "plot.add", "Run.towers")
    refused("invalid_params", "plot.add")
    refused("unknown_plot", "plot.remove", 1)
