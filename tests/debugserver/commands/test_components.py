from dataclasses import make_dataclass

import pygame

from tests.debugserver.commands.zoo import Bag, Body, Box, Brain, Money, Plain, Purse


def described(game):
    return {each["name"]: each for each in game.components()["components"]}


def test_components_lists_known_types_with_fields_and_counts(game):
    types = described(game)
    assert list(types) == ["Boss", "Disabled", "Enemy", "EntityKey", "Health", "Name", "Paused", "Position"]
    counts = [(types[name]["kind"], types[name]["entities"]) for name in ("Boss", "Enemy", "Health", "Position")]
    assert counts == [("tag", 0), ("tag", 2), ("object", 3), ("packed", 3)]
    assert types["Health"]["fields"] == [{"name": "hp", "type": "int", "required": False, "frozen": False}]
    assert types["EntityKey"]["fields"] == [{"name": "value", "type": "str", "required": True, "frozen": True}]


def test_nested_paths_and_positions_come_from_annotations(world, game):
    world.register(Bag, Body, Brain)
    types = described(game)
    assert types["Bag"]["paths"] == {
        "Bag.items": "list[Item]",
        "Bag.counts": "dict[str, int]",
        "Bag.slots": "dict[int, str]",
        "Bag.tags": "set[str]",
        "Bag.size": "tuple[int, int]",
        "Bag.held": "Item | None",
        "Bag.held.name": "str",
        "Bag.held.count": "int",
    }
    assert types["Body"]["paths"]["Body.pos.x"] == "float"
    positions = {name: each["positions"] for name, each in types.items() if each["positions"]}
    assert positions == {"Body": ["Body.pos", "Body.rect"], "Position": ["Position"]}


def test_instances_fill_in_where_annotations_say_nothing(world, game, matching):
    Money.register(world)
    looped = Box(pygame.Vector2())
    looped.other = looped
    world.spawn(Plain(), Purse(Money(1)), looped)
    types = described(game)
    assert types["Plain"]["paths"] == {"Plain.hp": "int", "Plain.label": "str"}
    assert types["Purse"]["paths"]["Purse.money.cents"] == "int"
    assert types["Box"]["positions"][0] == "Box.value"
    for each in types.values():
        for path in each["paths"]:
            matching(path)


def test_archetypes_lists_tables_largest_first(game):
    game.push("pause")
    assert game.archetypes()["archetypes"] == [
        {"entities": 2, "states": ["game"], "components": ["Enemy", "Health", "Paused", "Position"]},
        {"entities": 1, "states": ["game"], "components": ["EntityKey", "Health", "Paused", "Position"]},
    ]


def test_components_too_large_for_a_reply_lose_their_nested_paths(world, game):
    inner = make_dataclass("Inner", [("x" * 3_000 + str(index), int) for index in range(100)])
    world.register(*(make_dataclass(f"Outer{index}", [("inner", inner)]) for index in range(30)))
    result = game.components()
    assert (result["omitted_paths"], "omitted" in result) == (3_000, False)
    assert described(game)["Outer29"]["paths"] == {"Outer29.inner": "Inner"}
