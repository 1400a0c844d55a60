"""Traces and `change` breakpoints on values that are too large to read within a frame."""

import gc
import random
from dataclasses import dataclass, field

import pytest

import tecs
from debugserver.inspection.diff import sensors, sweeps
from debugserver.live.traces.subjects import Traces
from tests.debugserver.server.fake_clock import Client, Game

TILES = 700


@dataclass(eq=False)
class Tile:
    cost: int = 0
    items: list = field(default_factory=list)


@dataclass
class Level:
    tiles: list


class Marker:
    """Its codec tells when a check has come this far."""


@pytest.fixture
def game(monkeypatch):
    """Each pause of a check ends its slice."""
    monkeypatch.setattr(sweeps, "_LONG_SECONDS", 0)
    monkeypatch.setattr(sweeps, "_SLICE_SECONDS", 0)
    monkeypatch.setattr(sensors, "_SENSORS_AT_ONCE", 200)
    game = Game()
    game.tiles = [Tile() for _ in range(TILES)]
    game.world.spawn(Level(game.tiles), tecs.EntityKey("level"))
    game.play(frames=1)
    yield game
    game.parts.close()


def changes(client):
    return [(each.path, each.old, each.new) for each in client.call("changes").changes]


def play_until(game, condition):
    assert any(game.play(frames=1) or condition() for _ in range(20_000))


def test_a_trace_answers_once_it_has_read_the_whole_value_and_the_game_plays_meanwhile(game):
    client = Client(game)
    [trace] = client.call("trace.add", "level").traces
    assert game.world.frame > 10
    assert (trace.large, trace.pace.every > 1, gc.isenabled()) == (["Level.tiles"], True, True)
    game.tiles[-1].cost = 5
    [change] = client.call("changes").changes
    assert (change.path, change.old, change.new) == (f"Level.tiles[{TILES - 1}].cost", 0, 5)
    assert change.cause.startswith("unknown")


@pytest.mark.parametrize("write", ["cost", "items"])
def test_a_change_breakpoint_finds_a_write_and_blames_nobody(game, write):
    client = Client(game)
    client.call("breakpoint.add", on="change", entity="level", path="Level", paced=True)
    assert game.world.frame > 10
    game.play(frames=30)
    setattr(game.tiles[3], write, {"cost": 1, "items": [1]}[write])
    play_until(game, lambda: game.world.frozen)
    stop = client.call("info").stopped
    assert (stop.path, stop.new, stop.system) == (f"Level.tiles[3].{write}", getattr(game.tiles[3], write), None)
    assert stop.cause.startswith("unknown")


@pytest.mark.parametrize("seed", range(3))
def test_writes_during_checks_are_each_noted_once_in_order_also_across_a_freeze(game, seed):
    client, rng = Client(game), random.Random(seed)
    client.call("trace.add", "level")
    for turn in range(1, 60):
        rng.choice(game.tiles[::50]).cost = turn
        if rng.random() < 0.1:
            rng.choice(game.tiles).items = []
        game.world.frozen = rng.random() < 0.05
        game.play(frames=rng.randrange(1, 3 if game.world.frozen else 40))
    game.world.frozen = True
    costs = dict.fromkeys((f"Level.tiles[{at}].cost" for at in range(TILES)), 0)
    for path, old, new in changes(client):
        assert costs[path] == old < new
        costs[path] = new
    assert list(costs.values()) == [tile.cost for tile in game.tiles]


def test_stepping_is_exact_even_if_a_check_was_midway(game):
    def dig(dt, world):
        game.tiles[9].cost += world.frozen

    client = Client(game)
    game.world.add_system(dig)
    client.call("trace.add", "level")
    client.call("breakpoint.add", on="change", entity="level", path="Level.tiles", paced=True)
    game.play(frames=3)
    assert client.call("step", 5).stopped.system == "dig"
    assert [(each.new, each.cause) for each in client.call("changes").changes] == [(1, "system dig")]


def test_a_trace_that_nobody_asks_about_goes_on_by_itself(game):
    Client(game).call("trace.add", "level")
    game.tiles[0].cost = 5
    play_until(game, lambda: game.parts.by_class[Traces].changes.next_seq > 1)


def test_a_value_that_goes_midway_is_no_error(game, caplog):
    client = Client(game)
    client.call("trace.add", "level")
    game.world.spawn(Level(cellar := [Tile() for _ in range(TILES)]), tecs.EntityKey("cellar"))
    client.call("trace.add", "cellar")
    game.tiles[:] = [Tile(1) for _ in game.tiles]
    game.play(frames=50)
    client.call("despawn", "level")
    cellar[0].cost = 1
    assert [each.kind for each in client.call("changes").changes] == ["despawn", "set"]
    assert not caplog.records


def test_a_dict_that_grows_while_it_is_read_is_neither_called_unreadable_nor_missed(game):
    mixed = {str(at) if at % 2 else at: 0 for at in range(9_000)}
    game.world.spawn(Level(mixed), tecs.EntityKey("chart"))
    client = Client(game).ask("trace.add", "chart")
    while not client.results:
        game.play(frames=1)
        mixed[f"new{len(mixed)}"] = 1
    added = [(f"Level.tiles.{key}", None, 1) for key in list(mixed)[9_000:]]
    assert changes(client)[:100] == added[:100]


def test_a_small_field_that_comes_to_lead_to_something_huge_is_one_change_and_no_stall(game):
    def travel(dt, world):
        unit.cost, unit.items = 1, huge

    reads = []
    game.world.register_codec(Marker, reads.append, lambda data: Marker())
    huge = [Tile(items=[Tile() for _ in range(200)]) for _ in range(50)]
    huge[-1].items[-1].items = Marker()
    game.world.spawn(unit := Tile(), tecs.EntityKey("unit"))
    client = Client(game)
    client.call("trace.add", "unit")
    game.world.add_system(travel)
    game.play(frames=1)
    assert not reads
    noted = game.parts.by_class[Traces].changes.read(None, None)
    assert [(each.path, each.old, each.cause) for each in noted] == [
        ("Tile.cost", 0, "system travel"),
        ("Tile.items", [], "system travel"),
    ]
    game.world.frozen = True
    assert (len(changes(client)), len(reads) > 0) == (2, True)
