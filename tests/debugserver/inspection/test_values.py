import array
import collections
import functools
import json
import logging
import math
import pathlib
import threading
import weakref
from dataclasses import dataclass

import numpy as np
import pygame
import pytest

from tests.debugserver.commands.zoo import (
    Body,
    Box,
    Brain,
    Cell,
    Item,
    Layer,
    Money,
    Plain,
    Small,
    Stats,
    trapped_values,
)
from tests.debugserver.harness import Position


@pytest.fixture
def shown(world, game):
    def shown(value):
        fields = game.entity(world.spawn(Box(value, other=[1, [2]])))["values"]["Box"]
        json.dumps(fields, allow_nan=False)
        assert fields["other"] == [1, [2]], "One field hid another."
        return fields["value"]

    return shown


def test_values_of_every_sort_have_a_json_form(shown):
    cases = [
        (math.nan, {"$float": "nan"}),
        ([math.inf, -math.inf], [{"$float": "inf"}, {"$float": "-inf"}]),
        ([2**53, -(2**53)], [2**53, -(2**53)]),
        ([2**53 + 1, -(2**70)], [{"$int": str(2**53 + 1)}, {"$int": str(-(2**70))}]),
        ([np.float32(0.5), np.int8(3), np.bool_(True), np.longdouble(2)], [0.5, 3, True, 2.0]),
        ([np.uint64(2**63), np.float64("nan")], [{"$int": str(2**63)}, {"$float": "nan"}]),
        ([np.arange(4).reshape(2, 2), np.array(7)], [[[0, 1], [2, 3]], 7]),
        ([(1, "é"), {3, 1, 2}, collections.deque([1]), array.array("b", [4])], [[1, "é"], [1, 2, 3], [1], [4]]),
        ({1: "a", (1, 2): "b", None: "c", Layer.AIR: "d"}, {"1": "a", "(1, 2)": "b", "None": "c", "AIR": "d"}),
        ({1: "number", "1": "text"}, {"1 #2": "number", "1": "text"}),
        ({"$float": "nan"}, {"'$float'": "nan"}),
        ([Layer.AIR | Layer.GROUND, Layer(0)], ["GROUND|AIR", 0]),
        ([Item("gem"), Cell(1, 2)], [{"name": "gem", "count": 1}, {"x": 1, "y": 2}]),
        (Plain(), {"hp": 10, "label": "plain"}),
        (pygame.Vector2(0.1234567891234, 2), {"x": 0.1234567891234, "y": 2.0}),
        ("a\ud800", {"$type": "str", "$repr": "a\\ud800"}),
        (b"\x00", {"$type": "bytes", "$repr": "b'\\x00'"}),
        (1j, {"$type": "complex", "$repr": "1j"}),
        (pathlib.PurePosixPath("a"), {"$type": "PurePosixPath", "$repr": "PurePosixPath('a')"}),
    ]
    for value, expected in cases:
        assert shown(value) == expected


def test_components_of_every_family_show_their_fields(world, game):
    values = game.entity(world.spawn(Brain(), Stats(), Small(3, 0.5, True, 2**60), Body(), Plain()))["values"]
    assert values == {
        "Brain": {"mode": "IDLE", "rank": "GRUNT", "layer": "GROUND", "side": "left", "target": None, "born": 0},
        "Stats": {"speed": 1.0, "alive": True, "home": {"x": 0, "y": 0}},
        "Small": {"level": 3, "heat": 0.5, "lit": True, "score": {"$int": str(2**60)}},
        "Body": {
            "pos": {"x": 0.0, "y": 0.0},
            "rect": {"x": 0, "y": 0, "w": 8, "h": 8},
            "color": {"r": 1, "g": 2, "b": 3, "a": 255},
        },
        "Plain": {"hp": 10, "label": "plain"},
    }


def test_foreign_objects_are_named_and_not_entered(world, server, shown):
    foreign = [object(), threading.Lock(), threading.Event(), logging.getLogger("x"), world, server, math, Item]
    foreign += [len, shown, world.spawn, pygame.Surface((2, 2)), world.query(Position), 10**5000, iter([1])]
    for value in foreign:
        tag = shown(value)
        assert set(tag) == {"$type", "$repr"}
        assert tag["$type"] == type(value).__name__
        assert server.url.partition("token=")[2] not in tag["$repr"]


def test_a_codec_gives_the_form_and_its_failure_spoils_only_its_field(world, shown):
    Money.register(world)
    assert shown(Money(5)) == {"cents": 5, "coins": []}
    world.register_codec(Item, lambda item: 1 / 0, Item)
    assert shown(Item("a")) == {"$type": "Item", "$repr": "<could not be read: ZeroDivisionError>"}
    world.register_codec(Item, lambda item: item, Item)
    assert shown(Item("a"))["$type"] == "Item"


def test_a_packed_view_in_a_field_shows_its_values_while_its_entity_lives(world, shown):
    entity = world.spawn(Position(1, 2))
    view = world.get(entity, Position)
    assert shown(view) == {"x": 1.0, "y": 2.0}
    world.despawn(entity)
    assert shown(view) == {}


def test_a_cycle_is_tagged_and_a_shared_object_is_not(shown):
    ring, item = [1], Item("gem")
    ring.append(ring)
    assert shown(ring) == [1, {"$cycle": True}]
    assert shown([item, item]) == [{"name": "gem", "count": 1}] * 2


def test_what_is_cut_says_how_much_is_missing(shown):
    *head, more = shown(list(range(1_000_000)))
    assert head == list(range(len(head)))
    assert more == {"$more": 1_000_000 - len(head)}
    mapping = shown(dict.fromkeys(range(5000)))
    assert mapping.pop("$more") + len(mapping) == 5000
    text = shown("x" * 1_000_000)
    assert len(text["$repr"]) + text["$more"] == 1_000_000
    deep = shown(functools.reduce(lambda inner, _: [inner], range(2000), []))
    while isinstance(deep, list):
        (deep,) = deep
    assert deep == {"$more": 1}


def test_a_large_graph_is_shown_around_its_start_and_not_over_and_over(shown):
    tiles = [Box(at) for at in range(2_500)]
    for tile in tiles:
        tile.other = [tiles[(tile.value + step) % len(tiles)] for step in (1, -1, 50, -50)]
    start = shown(tiles[100])
    assert [near["value"] for near in start["other"]] == [101, 99, 150, 50]
    assert len(json.dumps(start)) < 200_000


def test_a_reply_is_bounded_however_its_values_branch(shown):
    doubling = functools.reduce(lambda inner, _: [inner, inner], range(60), [])
    boxes = functools.reduce(lambda inner, _: Box(inner, inner), range(60), None)
    for value in (doubling, boxes, [["\0" * 5000] * 1000] * 1000, np.zeros((1000, 1000))):
        assert len(json.dumps(shown(value))) < 7_000_000


def test_a_page_shares_one_budget_and_every_row_keeps_its_small_fields(world, game):
    huge = list(range(100_000))
    world.spawn_many(1000, [Box(huge, index) for index in range(1000)])
    page = game.entities("Box", values=["Box"], limit=1000)
    assert len(json.dumps(page)) < 1_000_000
    assert [row["values"]["Box"]["other"] for row in page["entities"]] == list(range(1000))
    assert page["entities"][-1]["values"]["Box"]["value"][:3] == [0, 1, 2]


def test_inspecting_runs_none_of_the_games_code(world, game, matching):
    calls = []
    for value in trapped_values(calls):
        weak = weakref.ref(value) if type(value).__weakrefoffset__ else None
        world.spawn(Box(value, [value, {value: 1}, functools.partial(print, value), weak]), state=None)
        world.spawn(Box(value), state="pause")
        assert game.entities(values=["Box"])["total"]
        for where in ("Box.value", "Box.value == 1", "1 < Box.value", "1 in Box.value", "Box.value.y == 1"):
            matching(where)
        matching("Box.value in Box.other or Box.value == Box.other", sort="Box.value")
        game.components()
        game.map(4, 4)
        game.despawn(where='state == "pause"')
    assert calls == []


def test_a_property_is_never_run_shown_or_set(world, game, refused):
    @dataclass
    class Lazy:
        real: int = 1

        @property
        def costly(self):
            raise SystemExit("A property ran.")

        @functools.cached_property
        def cached(self):
            raise SystemExit("A property ran.")

    entity = world.spawn(Lazy())
    assert game.entity(entity)["values"] == {"Lazy": {"real": 1}}
    for name in ("costly", "cached"):
        refused("bad_filter", "entities", f"Lazy.{name} == 1")
        refused("bad_value", "set", entity, f"Lazy.{name}", 1)


def test_a_field_that_was_deleted_is_left_out(world, game, matching):
    item = Item("gem")
    del item.count
    entity, whole = world.spawn(item), world.spawn(Item("key"))
    assert game.entity(entity)["values"] == {"Item": {"name": "gem"}}
    assert matching("Item.count != 7") == [whole]
