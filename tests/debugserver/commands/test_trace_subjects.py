"""Traces on resources and filters, and traces and diffs of what is large or shared."""

from dataclasses import dataclass, field

import pytest

import tecs
from tests.debugserver.harness import Boss, Health, Position, eventually


@dataclass
class Run:
    gold: int = 0


@dataclass(eq=False)
class Sprite:
    x: int = 0
    app: object = None


@dataclass(eq=False)
class App:
    score: int = 0
    cells: object = None
    sprites: list = field(default_factory=list)


@dataclass(eq=False)
class Tile:
    name: int
    cost: int = 1
    neighbours: object = ()


def rows(changes, *fields):
    return [tuple(each[name] for name in fields or ("entity", "path", "old", "new")) for each in changes]


def noted(game, *fields, **params):
    return rows(game.changes(**params)["changes"], *fields)


def test_a_resource_is_traced_as_entity_zero_through_its_removal_and_return(world, game, refused):
    run = world.resources.add(Run())
    assert game.trace.add(resource="Run")["traces"] == [{"entity": 0, "key": None, "alive": True, "resource": "Run"}]
    game.trace.add("player")
    world.add_system(lambda dt, world: setattr(run, "gold", 5), name="earn")
    game.step()
    game.set("player", "Health.hp", 1)
    assert noted(game, "entity", "path", "new", "cause", path="Run.gold") == [(0, "Run.gold", 5, "system earn")]
    world.resources.remove(Run)
    game.step()
    world.resources.add(Run(7))
    assert noted(game, "kind", "old", "new", resource="Run")[1:] == [
        ("remove", {"gold": 5}, None),
        ("add", None, {"gold": 7}),
    ]
    assert len(game.trace.remove(resource="Run")["traces"]) == 1
    refused("unknown_trace", "trace.remove", resource="Run")
    assert "'Run'" in refused("unknown_resource", "trace.add", resource="Rum")
    refused("invalid_params", "trace.add", "player", resource="Run")


def test_a_filter_traces_each_entity_from_its_spawn_or_first_match(world, game):
    player = world.by_key("player")
    game.trace.add(where="Boss")
    world.add_system(lambda dt, world: world.frame == 0 and world.spawn(Boss, Health(9)), name="summon")
    game.step()
    [boss] = world.query(include=[Boss]).entities()
    game.set(player, "Health.hp", 1)
    game.add(player, "Boss")
    game.remove(boss, "Boss")
    game.despawn(boss)
    assert noted(game, "entity", "kind", "cause") == [
        (boss, "spawn", "system summon"),
        (player, "follow", "client 1 (add)"),
        (boss, "remove", "client 1 (remove)"),
        (boss, "despawn", "client 1 (despawn)"),
    ]
    assert noted(game, "new")[0] == ({"Boss": {}, "Health": {"hp": 9}},)
    assert rows(game.trace.list()["traces"], "entity", "where") == [(None, "Boss"), (player, "Boss")]
    game.trace.remove(player)
    game.set(player, "Health.hp", 2)
    assert (len(noted(game)), game.trace.remove(where="Boss")) == (4, {"traces": []})


def test_a_filter_keeps_to_the_limit_and_says_how_many_it_leaves_out(world, game):
    world.spawn_many(300, Boss)
    traces = game.trace.add(where="Boss")["traces"]
    assert (len(traces), traces[0]["untraced"]) == (256, 45)


def test_changes_can_leave_out_components_and_paths(world, game, refused):
    game.trace.add("player")
    for path in ("Position.x", "Position.y", "Health.hp"):
        game.set("player", path, 7)
    game.despawn("player")
    assert noted(game, "path", exclude="Position") == [("Health.hp",), ("",)]
    for both in ("Position.x, Health", ["Position.x", "Health"]):
        assert noted(game, "path", exclude=both) == [("Position.y",), ("",)]
    refused("unknown_component", "changes", exclude="Positon")


def test_a_trace_and_a_diff_show_a_change_of_parent(world, game):
    player, ship = world.by_key("player"), world.spawn(Position())
    game.trace.add(player)
    game.record.start(every=100)
    world.add_system(lambda dt, world: world.frame == 1 and world.set_parent(player, ship), name="board")
    game.step(2)
    assert noted(game, path="parent") == rows(game.diff(0)["changed"]) == [(player, "parent", None, ship)]
    assert noted(game, "cause") == [("system board",)]


@pytest.fixture
def app(world):
    app = App(cells=[0] * 100_000)
    app.sprites = [Sprite(0, app) for _ in range(10)]
    app.ids = world.spawn_many(10, app.sprites).tolist()
    return app


def test_a_small_field_keeps_its_cause_beside_a_huge_one_that_is_checked_less_often(world, game, app):
    def walk(dt, world):
        app.sprites[0].x += 1

    world.add_system(walk)
    world.add_system(lambda dt, world: app.cells.__setitem__(-1, world.frame), name="dig")
    game.trace.add(app.ids[0])
    trace = eventually(lambda: world.update(0.1) or ("pace" in (listed := game.trace.list()["traces"][0]) and listed))
    assert trace["large"] == ["Sprite.app.cells"]
    for _ in range(3):
        world.update(0.1)
    assert noted(game, "cause", path="Sprite.x") == [("system walk",)] * world.frame
    new, cause = noted(game, "new", "cause", path="Sprite.app.cells")[-1]
    assert (new, cause.partition(":")[0]) == (world.frame - 1, "unknown")
    game.step()
    assert noted(game, "cause", path="Sprite.app.cells")[-1] == ("system dig",)


def test_a_field_is_followed_as_it_grows_large_and_small_again(world, game):
    sprite = Sprite(0, [])
    game.trace.add(world.spawn(sprite))
    game.freeze()
    for size in (20_000, 20_001, 1, 2):
        sprite.app = [0] * size
        game.step()
    assert noted(game, "kind", "path") == [
        ("set", "Sprite.app"),
        ("add", "Sprite.app[20000]"),
        ("set", "Sprite.app"),
        ("set", "Sprite.app"),
    ]


def test_a_big_set_notes_the_members_that_come_and_go(world, game):
    seen = {(n, n) for n in range(9_000)}
    entity = world.spawn(Sprite(0, seen))
    game.trace.add(entity)
    game.record.start(every=100)
    game.step()
    seen.symmetric_difference_update({(0, 0), (-1, 1)})
    expected = [(entity, "Sprite.app", [0, 0], None), (entity, "Sprite.app", None, [-1, 1])]
    assert noted(game) == rows(game.diff(0)["changed"]) == expected


def test_what_is_large_and_shared_is_listed_once_and_a_component_under_its_own_entity(world, game, app):
    for entity in app.ids:
        game.trace.add(entity)
    game.record.start(every=100)
    game.step()
    app.cells[5] = 1
    assert noted(game) == [(app.ids[0], "Sprite.app.cells[5]", 0, 1)]
    app.cells[5], app.sprites[7].x = 0, 3
    assert rows(game.diff(0)["changed"]) == [(app.ids[7], "Sprite.x", 0, 3)]


@pytest.mark.parametrize("edges", [list, set])
def test_a_diff_of_a_shared_graph_finds_a_change_by_a_short_path(world, game, edges):
    tiles = [Tile(at) for at in range(900)]
    for at, tile in enumerate(tiles):
        tile.neighbours = edges(tiles[(at + step) % 900] for step in (1, -1, 30, -30))
    ids = world.spawn_many(200, [Sprite(0, tile) for tile in tiles[:200]]).tolist()
    game.record.start(every=100)
    game.step()
    assert game.diff(0)["total"] == 0
    tiles[840].cost = 2
    changed = game.diff(0)["changed"]
    assert {each["entity"] for each in changed} == {ids[0]}
    assert edges is set or rows(changed, "path", "new") == [("Sprite.app.neighbours[3].neighbours[3].cost", 2)]


def test_a_step_to_another_tile_is_one_change_and_the_graph_is_still_compared(world, game):
    tiles = [Tile(0) for _ in range(900)]
    for at, tile in enumerate(tiles):
        tile.neighbours = [tiles[(at + step) % 900] for step in (1, -1, 30, -30)]
    units = [Sprite(0, [tile]) for tile in tiles[:20]]
    ids = world.spawn_many(20, units).tolist()
    game.trace.add(ids[0])
    game.record.start(every=1)
    game.step()
    for at, unit in enumerate(units):
        unit.app[0] = tiles[2 * at + 1]
    tiles[31].cost = 2
    game.step(2)
    first = [(ids[0], "Sprite.app[0]"), (ids[0], "Sprite.app[0].neighbours[2].cost")]
    assert noted(game, "entity", "path") == first
    for diff in (game.diff(0), game.diff(0, 2)):
        assert rows(diff["changed"], "entity", "path") == first + [(entity, "Sprite.app[0]") for entity in ids[1:]]


def test_a_small_shared_object_is_listed_for_each_holder(world, game):
    health = Health(1)
    ids = world.spawn_many(5, [Sprite(0, [health]) for _ in range(5)]).tolist()
    game.record.start(every=100)
    game.step()
    health.hp = 2
    assert rows(game.diff(0)["changed"]) == [(entity, "Sprite.app[0].hp", 1, 2) for entity in ids]


def test_changes_always_fit_a_reply_and_say_what_was_left_out(world, game):
    name = tecs.Name("")
    game.trace.add(world.spawn(name))
    world.add_system(lambda dt, world: setattr(name, "value", str(world.frame).ljust(1_900)))
    game.step(2_500)
    newest, first = game.changes(), game.changes(since=0)
    assert newest["omitted"] == newest["dropped"] == 2_500 - len(newest["changes"]) > 0
    assert (newest["changes"][-1]["seq"], first["changes"][0]["seq"], first["dropped"]) == (2_500, 1, 0)
