import collections
import dataclasses
import math
from dataclasses import dataclass, field

import numpy as np
import pygame
import pytest

import tecs
from tests.debugserver.commands.zoo import (
    Bag,
    Body,
    Box,
    Brain,
    Cell,
    Item,
    Layer,
    Mode,
    Money,
    Plain,
    Purse,
    Rank,
    Small,
    Stats,
    trapped_values,
)
from tests.debugserver.harness import Enemy, Health, Position


@pytest.fixture
def hero(world):
    Money.register(world)
    bag = Bag([Item("gem", 3)], {"gold": 5}, {1: "sword"})
    box = Box(np.zeros((2, 2), np.uint8), (1, 2))
    parts = (Health(), Position(), Body(), Brain(), Stats(), Small(), Plain(), Purse(Money(5, [5])))
    return world.spawn(bag, box, *parts, tecs.EntityKey("hero"))


def test_spawn_builds_components_from_fields_and_defaults(world, game):
    world.register(Bag, Body, Plain, Brain)
    components = {
        "Health": {"hp": 3},
        "Enemy": {},
        "Position": {"y": 2},
        "Bag": {"items": [{"name": "gem"}], "slots": {"2": "axe"}, "tags": ["a"]},
        "Body": {"pos": {"x": 1, "y": 2}},
        "Plain": {"hp": 1},
        "Brain": {"mode": "CHASE"},
    }
    entity = game.spawn(components)["id"]
    assert world.has(entity, Enemy)
    assert (world.get(entity, Health), world.get(entity, Position)) == (Health(3), Position(0, 2))
    assert world.get(entity, Bag) == Bag([Item("gem")], slots={2: "axe"}, tags={"a"})
    assert world.get(entity, Body).pos == pygame.Vector2(1, 2)
    assert (world.get(entity, Plain).hp, world.get(entity, Brain).mode) == (1, Mode.CHASE)


def test_spawn_tags_with_the_top_state_unless_told(game):
    for params, states in (({}, ["game"]), ({"state": "pause"}, ["pause"]), ({"state": None}, [])):
        assert game.entity(game.spawn({}, **params)["id"])["states"] == states


def test_a_refused_spawn_makes_nothing_and_uses_no_id(world, game, refused):
    @dataclass
    class Checked:
        size: int = 0

        def __post_init__(self):
            raise ValueError("never right")

    world.register(Checked, Small)
    assert "Did you mean 'Health'?" in refused("unknown_component", "spawn", {"Enemy": {}, "Helth": {}})
    assert "Did you mean 'hp'?" in refused("bad_value", "spawn", {"Health": {"hpp": 1}})
    assert "Health.hp takes int" in refused("bad_value", "spawn", {"Health": {"hp": "x"}})
    assert "Name.value has no default" in refused("bad_value", "spawn", {"Name": {}})
    assert "never right" in refused("bad_value", "spawn", {"Checked": {}})
    assert "Small.score" in refused("bad_value", "spawn", {"Small": {"score": 2**70}})
    refused("bad_value", "spawn", {"Enemy": {"x": 1}})
    refused("unknown_state", "spawn", {}, "gaem")
    refused("duplicate_key", "spawn", {"EntityKey": {"value": "player"}})
    assert game.spawn({}) == {"id": 4}


def test_despawn_takes_exactly_one_of_an_entity_and_a_filter(world, game, refused):
    refused("invalid_params", "despawn")
    refused("invalid_params", "despawn", "player", "Enemy")
    assert game.despawn(where="Boss") == {"despawned": 0}
    assert game.despawn("player") == {"despawned": 1}
    refused("unknown_entity", "despawn", 1)
    world.spawn_many(100, Enemy, tecs.Paused)
    assert game.despawn(where="Enemy") == {"despawned": 102}
    assert len(world) == 0


def test_set_writes_in_the_fields_own_type_and_gives_the_previous_value(world, game, hero):
    cases = [
        ("Health.hp", 3, 10, 3),
        ("Position.x", 2, 0.0, 2.0),
        ("Small.level", 255, 0, 255),
        ("Bag.items[0].count", 4, 3, 4),
        ("Bag.items[-1]", {"name": "key"}, {"name": "gem", "count": 4}, Item("key")),
        ("Bag.counts['gold']", 6, 5, 6),
        ("Bag.slots[1]", "axe", "sword", "axe"),
        ("Bag.tags", ["a"], [], {"a"}),
        ("Bag.size", [2, 3], [1, 1], (2, 3)),
        ("Bag.size[1]", 4, 3, 4),
        ("Bag.held", {"name": "torch"}, None, Item("torch")),
        ("Body.pos.x", 4, 0.0, 4.0),
        ("Body.pos", [1, 2], {"x": 4.0, "y": 0.0}, pygame.Vector2(1, 2)),
        ("Body.rect.w", 9, 8, 9),
        ("Brain.mode", "chase", "IDLE", Mode.CHASE),
        ("Brain.rank", "KING", "GRUNT", Rank.KING),
        ("Brain.layer", "GROUND|AIR", "GROUND", Layer.GROUND | Layer.AIR),
        ("Brain.side", "right", "left", "right"),
        ("Brain.target", 2, None, 2),
        ("Brain.target", None, 2, None),
        ("Stats.speed", 2, 1.0, 2.0),
        ("Stats.home", [1, 2], {"x": 0, "y": 0}, Cell(1, 2)),
        ("Stats.home.x", 5, 1, 5),
        ("Plain.hp", 7.5, 10, 7.5),
        ("Box.value[1][0]", 9, 0, np.uint8(9)),
        ("Box.other", [3, 4], [1, 2], (3, 4)),
        ("Box.other", "anything", [3, 4], "anything"),
    ]
    scope = {
        cls.__name__: world.get(hero, cls) for cls in (Health, Position, Small, Bag, Body, Brain, Stats, Plain, Box)
    }
    for path, value, previous, stored in cases:
        assert game.set("hero", path, value) == {"previous": previous}, path
        found = eval(path, scope)
        assert (found, type(found)) == (stored, type(stored)), path


def test_set_goes_through_a_games_codec(world, game, hero, refused):
    assert game.set(hero, "Purse.money.cents", 9) == {"previous": 5}
    assert game.set(hero, "Purse.money.coins[0]", 2) == {"previous": 5}
    assert vars(world.get(hero, Purse).money) == {"_cents": 9, "_coins": [2]}
    assert "no debts" in refused("bad_value", "set", hero, "Purse.money.cents", -1)
    world.get(hero, Purse).money._cents = -1
    refused("bad_value", "set", hero, "Purse.money.coins[0]", 3)


def test_a_component_that_is_itself_a_codec_type_can_be_set(world, game, hero):
    world.set(hero, Money(1))
    game.set(hero, "Money.cents", 2)
    assert world.get(hero, Money)._cents == 2


def test_a_subclass_of_a_pygame_type_has_its_fields_and_its_own(world, game, matching):
    class Heading(pygame.Vector2):
        pass

    world.register(Heading)
    entity = game.spawn({"Heading": {"x": 1, "y": 2}})["id"]
    world.get(entity, Heading).turning = True
    game.set(entity, "Heading.x", 3)
    assert game.entity(entity)["values"] == {"Heading": {"x": 3.0, "y": 2.0, "turning": True}}
    assert matching("Heading.x > 2") == [entity]


def test_a_wrong_value_names_the_field_and_what_it_takes(hero, refused):
    cases = [
        *(("Health.hp", value, "int") for value in ("3", 1.5, True, None, [], math.nan)),
        ("Position.x", "far", "float"),
        ("Position.x", 10**400, "overflows"),
        ("Small.level", 256, "0 to 255"),
        ("Small.heat", 1e300, "float32"),
        ("Small.lit", 1, "bool"),
        ("Small.score", 2**70, "int64"),
        ("Bag.items", [{"name": "a", "count": "b"}], "Bag.items[0].count takes int"),
        ("Bag.size", [1], "tuple[int, int]"),
        ("Bag.held", 3, "Item | None"),
        ("Bag.slots", {"left": "axe"}, "int"),
        ("Body.pos", {"x": 1}, "x, y"),
        ("Body.pos.x", "a", "float"),
        ("Body.rect.x", 2**40, "did not take"),
        ("Body.color.r", 300, "did not take"),
        ("Brain.mode", "CHSE", "Did you mean 'CHASE'?"),
        ("Brain.side", "up", "'left' | 'right'"),
        ("Plain.label", 3, "str"),
        ("Box.value[0]", [1], "shape"),
        ("Box.value[0][0]", -1, "0 to 255"),
        ("Box.other", [1, {"$more": 5}], "$more"),
        ("Box.other", {"$type": "Lock", "$repr": "<lock>"}, "tag"),
    ]
    for path, value, expected in cases:
        message = refused("bad_value", "set", hero, path, value)
        assert path in message
        assert expected in message


def test_set_reaches_only_what_is_shown_and_not_frozen(world, hero, refused):
    world.set(1, Box(world, math))
    assert "frozen" in refused("bad_value", "set", hero, "Brain.born", 1)
    for path in (
        *("Plain._secret", "Plain['_secret']", "Plain.new", "Health.__class__", "Health.__dict__['hp']", "Health"),
        *("Bag.items[5].count", "Bag.counts['silver']", "Bag.held.name", "Body.rect.centerx", "Health.hp.real"),
        *("", "Health.hp = 1", "Health.hp()", "Position.z", "Position[0]"),
    ):
        refused("bad_value", "set", hero, path, 1)
    for path in ("Box.value.frozen", "Box.value.speed", "Box.other.pi"):
        refused("bad_value", "set", 1, path, 1)
    assert "Did you mean 'hp'?" in refused("bad_value", "set", hero, "Health.hpp", 1)
    assert "has no Bag" in refused("unknown_component", "set", 1, "Bag.size", [1, 2])


def test_set_runs_none_of_the_games_code(world, game):
    calls = []
    for value, step in zip(trapped_values(calls), (".y", ".y", "[0]", ".x"), strict=False):
        assert game.set(world.spawn(Box(value)), f"Box.value{step}", 2) == {"previous": 1}
    assert calls == []


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 2**70, -(2**70) - 1])
def test_numbers_that_json_lacks_survive_a_round_trip(world, game, value):
    source, target = world.spawn(Box([value]), Stats(value)), world.spawn(Box(), Stats())
    shown = game.entity(source)["values"]
    game.set(target, "Box.value", shown["Box"]["value"])
    game.set(target, "Stats.speed", shown["Stats"]["speed"])
    assert repr((world.get(target, Box), world.get(target, Stats))) == repr((Box([value]), Stats(value)))


def test_every_shown_field_can_be_set_to_itself(world, game, hero):
    @dataclass
    class Mixed:
        queue: collections.deque = field(default_factory=lambda: collections.deque([1], maxlen=3))
        tally: dict = field(default_factory=lambda: collections.defaultdict(int, {(1, 2): 3, Mode.IDLE: 4}))

    world.set(hero, Mixed())
    before = game.entity(hero)["values"]
    for name in before.keys() - {"EntityKey"}:
        for key in before[name].keys() - {"born"}:
            assert game.set(hero, f"{name}.{key}", before[name][key]) == {"previous": before[name][key]}
    assert game.entity(hero)["values"] == before
    assert repr(world.get(hero, Mixed)) == repr(Mixed())
    assert world.get(hero, Box).value.dtype == np.uint8


def test_add_and_remove_give_the_row_afterwards(world, game, refused):
    row = game.add("player", "Name", {"value": "Ada"})
    assert (row["name"], row["values"]["Name"]) == ("Ada", {"value": "Ada"})
    assert "Boss" in game.add("player", "Boss")["components"]
    assert game.add("player", "Health", {"hp": 1})["values"]["Health"] == {"hp": 1}
    assert game.remove("player", "Health") == game.remove("player", "Health") == game.entity("player")
    assert game.remove("player", "EntityKey")["key"] is None
    assert not world.has(1, Health)
    game.add(2, "EntityKey", {"value": "orc"})
    refused("duplicate_key", "add", 3, "EntityKey", {"value": "orc"})
    refused("bad_value", "add", 3, "Health", {"hp": "x"})
    refused("unknown_component", "remove", 3, "Helth")
    refused("unknown_entity", "add", 99, "Boss")


def test_resources_are_listed_and_set(world, game, refused):
    Money.register(world)
    bag = world.resources.add(Bag([Item("gem")]))
    world.resources.add(Money(3), persist=False)
    assert game.resource.set("Bag.items[0].count", 2) == {"previous": 1}
    assert game.resource.set("Money.cents", 4) == {"previous": 3}
    assert bag.items == [Item("gem", 2)]
    assert game.resources()["resources"][1] == {
        "name": "Money",
        "value": {"cents": 4, "coins": []},
        "persistent": False,
    }
    assert "Did you mean 'Bag'?" in refused("unknown_resource", "resource.set", "Bags.size", [1, 2])
    assert "Bag.size takes" in refused("bad_value", "resource.set", "Bag.size", 3)


def test_two_resources_with_one_name_can_both_be_reached(world, game):
    world.resources.add(Health(1))
    other = world.resources.add(type("Health", (Plain,), {})(2))
    assert [each["name"] for each in game.resources()["resources"]] == ["Health", "Health_2"]
    game.resource.set("Health_2.hp", 5)
    assert other.hp == 5


def test_an_annotation_that_is_out_of_reach_leaves_the_check_to_the_present_value(world, game, refused):
    look = dataclasses.make_dataclass("Look", [("name", "OnlyForTypeCheckers"), ("size", "int")])
    entity = world.spawn(look("orc", 1))
    refused("bad_value", "set", entity, "Look.name", 5)
    refused("bad_value", "set", entity, "Look.size", 1.5)
    assert game.set(entity, "Look.name", "bat") == {"previous": "orc"}
