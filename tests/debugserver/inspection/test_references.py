"""Families and references, on the wire."""

from dataclasses import dataclass, field

import pytest

import tecs
from debugserver.commands import components, entities, resources, states
from debugserver.commands.map import draw_map
from debugserver.inspection.slicing import Task
from debugserver.protocol.ids import format_id, parse_id
from tecs.introspect import View
from tests.debugserver.commands.zoo import Box, Run, Turret
from tests.debugserver.harness import Enemy, Health, Position

PLAYER, WEAK, STRONG = 1, 2, 3


class Homing(tecs.Packed):
    target: tecs.Entity = 0


@dataclass
class Order:
    after: "Order | None" = None


@dataclass
class Attack(Order):
    victim: tecs.Entity = 0


@dataclass
class Mind:
    orders: list[Order] = field(default_factory=list)
    threat: dict[tecs.Entity, float] = field(default_factory=dict)
    roles: dict[str, tecs.Entity] = field(default_factory=dict)
    last_hit: tuple[int, tecs.Entity] = (PLAYER, 0)


class Leash:
    def __init__(self, owner: tecs.Entity):
        self.owner = owner


def dead_entity(world):
    world.despawn(dead := world.spawn(Health(1)))
    world.commit()
    return dead


def test_an_id_can_be_written_as_slot_and_generation(world, game, matching, refused):
    assert (format_id(469762064), format_id(16), parse_id("16v7"), parse_id("16")) == ("16v7", "16", 469762064, None)
    dead_entity(world)
    reborn = world.spawn(Turret(), tecs.Name("4v1"))
    assert game.entity("4v1")["id"] == reborn
    game.set("4v1", "Turret.target", "4v1")
    assert matching("id == 4v1 and Turret.target in [4v1] and Name.value == '4v1'") == [reborn]
    refused("unknown_entity", "entity", "4v2")
    namesake = world.spawn(tecs.EntityKey("4v1"))
    assert game.entity("4v1")["id"] == namesake


def test_rows_and_filters_know_parents(world, game, matching):
    assert matching("parent is None") == [PLAYER, WEAK, STRONG]
    child = game.spawn({}, parent="player")["id"]
    assert game.reparent(WEAK, "player")["parent"] == PLAYER
    assert [game.entity(PLAYER)[key] for key in ("parent", "children")] == [None, 2]
    for where in (
        "parent == 1",
        "parent == 'player'",
        "parent",
        "parent < 9",
        "parent.Health.hp == 10",
        "parent.Health",
    ):
        assert matching(where) == [WEAK, child], where
    assert matching("parent is None") == matching("parent != 1") == [PLAYER, STRONG]
    assert game.reparent(WEAK)["parent"] is None


def test_a_child_is_spawned_in_its_parents_state(world, game, refused):
    game.push("pause")
    assert game.entity(game.spawn({}, parent=PLAYER)["id"])["states"] == ["game"]
    assert game.entity(game.spawn({}, state=None, parent=PLAYER)["id"])["states"] == []
    refused("unknown_entity", "spawn", {}, parent=99)
    refused("bad_value", "reparent", PLAYER, world.children(PLAYER)[0])
    assert "reparent" in refused("bad_value", "set", WEAK, "parent", PLAYER)


def test_a_games_own_component_named_parent_keeps_the_word(world, game, matching):
    world.register(Box, name="parent")
    entity = world.spawn(Box(3))
    world.set_parent(WEAK, PLAYER)
    game.set(entity, "parent.value", 4)
    assert matching("parent") == matching("parent.value == 4") == [entity]


def test_entities_are_listed_as_a_tree_and_around_one(world, game):
    first, second = world.spawn(Enemy), world.spawn(parent=STRONG)
    world.set_parent(first, STRONG)
    world.set_parent(PLAYER, first)

    def listed(**params):
        return [(row["id"], row["depth"]) for row in game.entities(tree=True, **params)["entities"]]

    assert listed() == [(WEAK, 0), (STRONG, 0), (second, 1), (first, 1), (PLAYER, 2)]
    assert listed(offset=2, limit=2) == [(second, 1), (first, 1)]
    assert listed(where="Health", sort="-Health.hp") == [(PLAYER, 0), (STRONG, 0), (WEAK, 0)]
    for params in ({}, {"tree": True}, {"sort": "-id"}):
        assert game.entities(around=STRONG, limit=3, **params)["entities"][1]["id"] == STRONG
    assert game.entities("Enemy", around="player", offset=1)["offset"] == 1


@pytest.mark.parametrize("copies", [1, 20])
def test_a_path_goes_through_a_reference(world, matching, copies):
    dead = dead_entity(world)
    bare = world.spawn()
    aimed = {
        target: [world.spawn(Turret(target, [target]), Homing(target or 0), Leash(target)) for _ in range(copies)]
        for target in (WEAK, PLAYER, None, dead, bare, -1, 2**60)
    }
    for start in ("Turret.target", "Turret.seen[0]", "Homing.target", "Leash.owner"):
        assert matching(f"{start}.Health.hp < 5") == matching(f"{start}.Enemy") == aimed[WEAK]
        assert matching(f"{start}.Position.x != 1") == matching(f"{start} == 'player'") == aimed[PLAYER]
        assert matching(f"{start}.EntityKey.value == 'player'") == aimed[PLAYER]
    assert matching("Turret", sort="-Turret.target.Health.hp")[: 2 * copies] == aimed[PLAYER] + aimed[WEAK]
    assert matching("'player' in Turret.seen") == aimed[PLAYER]
    second = world.spawn(Turret(aimed[WEAK][0]))
    assert matching("Turret.target.Turret.target.Health.hp == 3") == [second]


def test_mistakes_in_a_path_through_a_reference_are_named(world, refused):
    world.spawn(Turret(), Box(WEAK))
    assert "Did you mean 'Health'" in refused("unknown_component", "entities", "Turret.target.Helth.hp < 5")
    assert "Did you mean 'hp'" in refused("bad_filter", "entities", "Turret.target.Health.hpp < 5")
    assert "tecs.Entity" in refused("bad_filter", "entities", "Box.value.Health.hp < 5")


def test_set_takes_a_key_for_a_reference_and_goes_through_one(world, game, refused):
    turret = world.spawn(Turret(), Homing(), Mind(), Leash(0))
    world.resources.add(Run())
    refused("unknown_entity", "set", turret, "Turret.target.Health.hp", 1)
    assert "Did you mean 'player'" in refused("unknown_entity", "set", turret, "Turret.target", "playr")
    for path in ("Turret.target", "Homing.target", "Leash.owner"):
        game.set(turret, path, "player")
    game.set(turret, "Turret.seen", ["player", WEAK])
    game.set(turret, "Mind.threat", {"player": 1, "2": 2})
    game.resource.set("Run.boss", "player")
    assert world.get(turret, Turret) == Turret(PLAYER, [PLAYER, WEAK])
    assert (world.get(turret, Homing).target, world.get(turret, Mind).threat) == (PLAYER, {PLAYER: 1, WEAK: 2})
    assert game.set(turret, "Leash.owner.Health.hp", 4) == {"previous": 10}
    game.resource.set("Run.boss.Position.x", 4)
    assert (world.get(PLAYER, Health), world.get(PLAYER, Position).x) == (Health(4), 4)
    assert world.get(game.spawn({"Turret": {"target": "player"}})["id"], Turret).target == PLAYER


def test_links_and_references_find_every_annotated_id(world, game):
    dead = dead_entity(world)
    world.set(WEAK, tecs.Name("orc"))
    world.resources.add(Run(gold=WEAK, boss=WEAK))
    mind = Mind([Order(Attack(victim=WEAK))], {WEAK: 1.0}, {"rival": dead}, (PLAYER, WEAK))
    mind.orders[0].after.after = mind.orders[0]
    entity = world.spawn(Turret(None, [dead]), Homing(WEAK), mind, Leash(WEAK), Box(WEAK))
    to_orc = ["Homing.target", "Leash.owner", "Mind.orders[0].after.victim", "Mind.threat", "Mind.last_hit[1]"]
    row = game.entity(entity)
    assert row["values"]["Homing"] == {"target": WEAK}
    assert [link["path"] for link in row["links"] if link["alive"]] == to_orc
    assert row["links"][0] == {"path": "Homing.target", "entity": WEAK, "name": "orc", "alive": True}
    assert game.resources()["resources"][0]["links"][0]["path"] == "Run.boss"

    found = game.references(WEAK)
    assert {(each["entity"], each["path"]) for each in found["references"]} == {
        (0, "Run.boss"),
        *((entity, path) for path in to_orc),
    }
    assert game.references() == game.references(dead)
    assert game.references()["references"] == [
        {"entity": entity, "path": path, "target": dead, "alive": False}
        for path in ("Mind.roles.rival", "Turret.seen[0]")
    ]
    assert game.references("player") == {"references": [], "total": 0}


def test_references_that_many_entities_share_are_counted_for_each(world, game):
    seen = [dead_entity(world)] * 5_000
    world.spawn_many(5_000, [Turret(seen=seen) for _ in range(5_000)], Homing(seen[0]))
    found = game.references(limit=3)
    assert (len(found["references"]), found["total"]) == (3, 5_000 * 5_001)


def test_a_read_that_is_spread_over_frames_describes_the_captured_moment(world):
    world.resources.add(Health(1))
    world.resources.add(Run(gold=4, boss=WEAK), persist=False)
    world.push_state("pause", data=Box(3))
    turrets = [Turret(WEAK + index % 2) for index in range(300)]
    world.spawn_many(300, turrets, Homing(WEAK), parent=PLAYER)
    world.commit()
    where = "Turret.target.Health.hp < Run.gold and parent == 'player' or Health.hp == 10"
    reads = [
        lambda view: entities.entities(view, where, values=["Turret"], sort="-id", tree=True),
        lambda view: entities.references(view, WEAK),
        lambda view: draw_map(view, 4, 4),
        *(components.components, components.archetypes, resources.resources, states.states),
    ]
    live = View(world)
    expected, scratch = [read(live) for read in reads], View(live.open(live.capture()))
    task, slices = Task(lambda: [read(scratch) for read in reads]), 0
    while not task.advance(0):
        turrets[slices % 300].target, slices = None, slices + 1
        world.resources[Run].gold = 0
        world.despawn(PLAYER)
        world.commit()
    assert slices > 100
    assert task.result == expected
