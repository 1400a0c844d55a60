"""What is shown matches, sorts and can be set back."""

import array
import collections
import datetime
import enum
import functools
import json
import random
import re
from dataclasses import dataclass, field, make_dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

import numpy as np
import pygame
import pytest

import tecs
from tecs.introspect import Host
from tests.debugserver.commands.zoo import Box, Cell, Item, Layer, Mode, Money, Plain, Rank, Small


class Heading(pygame.Vector2):
    pass


class Coins(Decimal):
    pass


class Player(pygame.sprite.Sprite):
    def __init__(self, x):
        super().__init__()
        self.image, self.rect = pygame.Surface((1, 1)), pygame.Rect(x, 0, 1, 1)


@pytest.mark.parametrize(
    ("make", "step"),
    [
        *((make, "") for make in (np.float32, np.float16, Decimal, Coins, Fraction)),
        (lambda text: np.array([text], np.float32), "[0]"),
        (lambda text: array.array("f", [float(text)]), "[0]"),
        (lambda text: pygame.FRect(float(text), 0, 1, 1), ".x"),
        (lambda text: Heading(float(text), 0), ".x"),
        (lambda text: {"a": Decimal(text)}, ".a"),
    ],
)
def test_a_number_matches_and_sorts_by_the_digits_that_it_shows(world, game, matching, make, step):
    high, low, middle = (world.spawn(Box(make(text))) for text in ("2.5", "0.1", "0.99"))
    path = f"Box.value{step}"
    shown = game.entity(middle)["values"]["Box"]["value"]
    assert re.search(r"\b0\.99\b|\(99, 100\)", json.dumps(shown))
    for where in (f"{path} == 0.99", f"0.99 <= {path} <= 0.99", f"{path} in [0.99, 7]", f"0.1 < {path} < 2"):
        assert matching(where) == [middle], where
    assert matching("Box", sort=path) == [low, middle, high]
    game.set(high, "Box.value", shown)
    game.set(low, path, 0.99)
    assert matching(f"{path} == 0.99") == [high, low, middle]
    assert len({repr(box.value) + repr(type(box.value)) for _, box in world.query(Box)}) == 1


def test_a_packed_float32_matches_as_shown_and_as_it_is(world, game, matching):
    entity = world.spawn(Small(heat=0.99), Box(0.99))
    assert game.entity(entity)["values"]["Small"]["heat"] == 0.99
    for where in ("== 0.99", f"== {float(np.float32(0.99))}", "== Box.value", "<= 0.99", "< 0.990000001", "< 1e300"):
        assert matching(f"Small.heat {where}") == [entity], where
    assert matching("Small.heat > 0.99 or Small.heat == 0.990000001") == []


def test_numbers_of_mixed_types_sort_together(world, matching):
    numbers = [Fraction(1, 3), Decimal("0.33333333333333333334"), np.float32(0.5), 1, Decimal("1e999999"), "a"]
    entities = [world.spawn(Box(number)) for number in [Decimal("NaN"), *numbers[::-1]]]
    assert matching("Box", sort="Box.value") == entities[::-1]


def test_exact_numbers_are_set_from_numbers_and_from_text(world, game, refused):
    purse = make_dataclass("Wallet", [("coins", Decimal), ("share", Fraction)])(Decimal(1), Fraction(1))
    entity = world.spawn(purse)
    game.set(entity, "Wallet.coins", "2.50")
    game.set(entity, "Wallet.share", "1/3")
    assert (str(purse.coins), purse.share) == ("2.50", Fraction(1, 3))
    for path, value in (("coins", "many"), ("coins", True), ("share", "1/0"), ("share", "1e999999999")):
        refused("bad_value", "set", entity, f"Wallet.{path}", value)
    refused("bad_filter", "entities", "Wallet.coins < 'a'")


def test_a_subclass_of_a_vector_acts_as_one_and_keeps_its_class(world, game, matching):
    heading = Heading(1, 2)
    heading._turns = 3
    entity = world.spawn(Box(heading, pygame.Vector2(1, 2)), Heading(1, 2))
    assert matching("Box.value == (1, 2) and Box.value == Box.other and Heading == (1, 2)") == [entity]
    game.set(entity, "Box.value", [3, 4])
    game.set(entity, "Heading", {"x": 3, "y": 4})
    for now in (world.get(entity, Box).value, world.get(entity, Heading)):
        assert (type(now), tuple(now)) == (Heading, (3, 4))
    assert world.get(entity, Box).value._turns == 3


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        (1, "3", 3),
        (1, "three", "three"),
        ("a", "3", "3"),
        (0.5, "1.5", 1.5),
        (True, "False", False),
        ((1, 2), "(3, 4)", (3, 4)),
        ((1, "a"), "(3, 'b')", (3, "b")),
        (Cell(1, 2), "(3, 4)", Cell(3, 4)),
        (Mode.IDLE, "CHASE", Mode.CHASE),
        (np.int8(1), "3", np.int8(3)),
    ],
)
def test_a_new_key_of_an_unannotated_dict_is_like_those_that_are_there(world, game, old, text, new):
    entity = world.spawn(box := Box({old: (1, 2)}))
    game.set(entity, "Box.value", game.entity(entity)["values"]["Box"]["value"] | {text: [3, 4]})
    assert repr(box.value) == repr({old: (1, 2), new: (3, 4)})


def test_arrays_of_text_and_of_one_number_are_set_but_never_cut(world, game, refused):
    entity = world.spawn(level := Plain(np.array(3), np.array([["#", "."]])))
    for path, value in (("hp", 4), ("label", [[".", "."]]), ("label[0][1]", "@")):
        game.set(entity, f"Plain.{path}", value)
    assert (level.hp.shape, level.hp, level.label.tolist()) == ((), 4, [[".", "@"]])
    for path, value in (("label", [["wall"]]), ("label[0]", ["wall", "."]), ("label[0][1]", "wall")):
        refused("bad_value", "set", entity, f"Plain.{path}", value)


def test_sprites_groups_and_events_show_match_and_take_their_data(world, game, matching):
    player = Player(5)
    group, event = pygame.sprite.Group(player), pygame.event.Event(pygame.KEYDOWN, key=32)
    entity = world.spawn(player, Box(group, event))
    shown = game.entity(entity)["values"]
    assert shown["Box"] == {"value": {"sprites": [shown["Player"]]}, "other": {"type": pygame.KEYDOWN, "key": 32}}
    assert matching("Player.rect.x == 5 and Box.value.sprites[0].rect == (5, 0, 1, 1) and Box.other.key == 32")
    for name, value in shown["Box"].items():
        game.set(entity, f"Box.{name}", value)
    game.set(entity, "Box.value.sprites[0].rect.x", 6)
    game.set(entity, "Box.other.key", 13)
    assert (world.get(entity, Box).value, player.rect.x, event.key) == (group, 6, 13)


def test_a_property_that_gives_a_copy_is_given_it_back(world, game, refused):
    class Ship:
        _at = (1, 2)
        at = property(lambda self: pygame.Vector2(self._at), lambda self, at: setattr(self, "_at", tuple(at)))
        ahead = property(lambda self: self.at * 2)

    world.register_properties(Ship, "at", "ahead")
    entity = world.spawn(ship := Ship())
    game.set(entity, "Ship.at.x", 5)
    assert ship._at == (5, 2)
    assert "can only be read" in refused("bad_value", "set", entity, "Ship.ahead.x", 1)
    game.undo()
    assert ship._at == (1, 2)


def test_containers_and_records_compare_by_what_they_hold(world, matching):
    Money.register(world)
    ring = [1]
    ring.append(ring)
    equal = [
        (np.arange(6).reshape(2, 3), [[0, 1, 2], (3, 4, 5)]),
        (np.float32([0.1]), np.float64([0.1])),
        ({"b", "a", (1, 2)}, [(1, 2), "a", "b"]),
        ({1: [Item("gem")]}, {1: collections.deque([Item("gem")])}),
        (np.zeros(2, "?,u1"), np.zeros(2, "?,u1")),
        (Rank.KING, 3),
        (Money(5, [5]), {"cents": 5, "coins": [5]}),
        (ring, [1, ring]),
    ]
    unequal = [(np.zeros((2, 3)), np.zeros((3, 2))), (np.int64([2**53 + 1]), np.float64([2**53])), ([1], [1, 2])]
    unequal += [({1, 2}, [1, 1]), (Item("gem"), Item("key")), (pygame.Surface((1, 1)), pygame.Surface((1, 1)))]
    entities = [world.spawn(Box(*pair)) for pair in equal + unequal]
    assert matching("Box.value == Box.other") == matching("Box.other == Box.value") == entities[: len(equal)]
    assert matching("Box.value != Box.other") == entities[len(equal) :]
    spoilt = [world.spawn(Box(value)) for value in (np.float32([[0, np.nan]]), pygame.Vector2(np.nan, 0))]
    assert matching("Box.value != Box.value") == spoilt
    assert matching("4 in Box.value") == entities[:1]
    assert matching("Box.value < Box.other") == [entities[len(equal) + 2]]


def test_records_compare_by_what_they_hold_at_any_depth(world, matching):
    def nested(core):
        return functools.reduce(lambda inner, _: Box(inner), range(8), core)

    same = world.spawn(Box(nested(1), nested(1)))
    other = world.spawn(Box(nested(1), nested(2)))
    assert (matching("Box.value == Box.other"), matching("Box.value != Box.other")) == ([same], [other])


def test_a_guess_about_a_cycle_does_not_outlive_its_disproof(world, matching):
    def ring(last):
        outer = []
        outer += [[outer], [last]]
        return outer

    one, two = ring(1), ring(2)
    world.spawn(Box(one, two))
    world.spawn(Box(one[0], two[0]))
    assert matching("Box.value == Box.other") == []


def test_the_standard_librarys_values_compare_with_each_other(world, matching):
    makers = (lambda n: datetime.date(2020, 1, n), datetime.timedelta, bytearray)
    equal = [world.spawn(Box(make(1), make(1))) for make in makers]
    less = [world.spawn(Box(make(1), make(2))) for make in makers]
    empty = world.spawn(Box(b"", datetime.date.min))
    assert matching("Box.value == Box.other") == equal
    assert matching("Box.value < Box.other") == less
    assert matching("Box and not Box.value") == [empty]


def test_a_group_and_a_user_list_stand_for_what_they_hold(world, matching):
    class Deck(collections.UserList):
        pass

    player = Player(1)
    full = [world.spawn(Box(*pair)) for pair in ((pygame.sprite.Group(player), player), (Deck(["ace"]), "ace"))]
    empty = [world.spawn(Box(*pair)) for pair in ((pygame.sprite.Group(), player), (Deck(), "ace"))]
    assert matching("Box.other in Box.value") == matching("Box.value") == full
    assert matching("Box.other not in Box.value") == empty


@pytest.mark.parametrize(
    ("value", "where", "reason"),
    [
        (3, "Box.value < 'low'", "(int) and 'low' (str)"),
        ("orc", "3 in Box.value", "3 (int) and Box.value (str)"),
        (range(5), "3 in Box.value", "codec"),
        (datetime.date.min, "Box.value == '0001-01-01'", "codec"),
        (pygame.Vector2(1, 2), "Box.value > 0", "one of its fields"),
        (Item("gem"), "Box.value < 2", "one of its fields"),
        (pygame.Color("red"), "Box.value == (255, 0, 0)", "(r, g, b, a)"),
    ],
)
def test_a_comparison_that_can_work_for_no_entity_is_refused(world, matching, refused, value, where, reason):
    world.spawn_many(30, [Box(None), *(Box(value) for _ in range(29))])
    assert reason in refused("bad_filter", "entities", where)
    world.spawn(Box(0))  # It may be waiting for a value of another type.
    assert matching(f"({where}) and Box.value != 0") == []


def test_flags_with_bits_that_no_member_has_match_and_are_set_as_shown(world, game, matching):
    Mods = enum.IntFlag("Mods", "SHIFT CTRL")
    Keys = make_dataclass("Keys", [("mods", Mods)])
    odd, other = world.spawn(Keys(Mods(9))), world.spawn(Keys(Mods.CTRL))
    shown = game.entity(odd)["values"]["Keys"]["mods"]
    game.set(other, "Keys.mods", shown)
    assert world.get(other, Keys).mods is Mods(9)
    assert matching(f"Keys.mods == {shown!r}") == [odd, other]


def test_members_of_an_enum_are_ordered_by_value_with_no_annotation(world, matching):
    entity = world.spawn(Box(Rank.GRUNT, Rank.CAPTAIN))
    assert matching("Box.value < Box.other and Box.other > 'GRUNT' and Box.value == 1") == [entity]


def test_a_shared_object_is_encoded_once(world, game, matching):
    calls = []
    world.register_codec(Plain, lambda plain: calls.append(1) or {"hp": plain.hp}, Plain)
    shared = Plain()
    world.spawn_many(50, [Box(shared) for _ in range(50)])
    game.entities(values=["Box"])
    assert len(calls) == 1
    assert len(matching("Box.value.hp == 10 and Box.value == Box.value")) == 50
    assert len(calls) < 10


@pytest.mark.parametrize(
    ("hint", "like", "items"),
    [
        (float, 0.0, [1, 2.5, -0.0, 2**70]),
        (str | float, 0.0, [2**70, 1, "a"]),
        (np.uint8, np.uint8(0), [1, 255]),
        (Layer | None, None, ["AIR", 1, "GROUND|AIR", None]),
        (Literal[1, "a"], 1, [1, "a"]),
        (Decimal, Decimal(0), [1, 0.1, "2.50"]),
        (tecs.Entity, 0, [2, "player"]),
        (tuple[int, Mode], (0, Mode.IDLE), [[1, "IDLE"], [2, "chase"]]),
        (set[float], set(), [[], [1], [1, 2.5]]),
        (Item, Item("a"), [{"name": "gem"}, {"count": 2, "name": "key"}]),
        (pygame.Vector2, Heading(), [[1, 2], {"x": 3, "y": 4}]),
        (dict[int, float] | str, "", [{"1": 2}, "a"]),
        (Any, (0, Mode.IDLE), [[1, "CHASE"], [1, "other"], {"a": [1]}, 5]),
        (Any, {"at": (0, 0)}, [{"at": [1, 2]}, {}]),
        (Any, np.float32(0), [1, 0.1, "a"]),
        (Any, Item("a"), [{"name": "gem"}, {"name": 5}]),
        (Any, Rank.KING, [1, 7, "GRUNT"]),
    ],
)
def test_a_long_list_becomes_what_its_items_would_one_by_one(world, game, refused, hint, like, items):
    holder = make_dataclass("Long", [("items", list[hint])])([])
    entity, singly = world.spawn(holder), []
    for item in items:
        holder.items = [like]
        game.set(entity, "Long.items", [item])
        singly += holder.items
    picks = random.Random(0).choices(range(len(items)), k=100)
    holder.items = [like]
    game.set(entity, "Long.items", [items[pick] for pick in picks])
    assert [(type(each), repr(each)) for each in holder.items] == [(type(singly[at]), repr(singly[at])) for at in picks]
    if hint is not Any:
        assert "Long.items[50]" in refused("bad_value", "set", entity, "Long.items", [items[0]] * 50 + [True])


class Score(int):
    pass


class Route(list):
    pass


@dataclass
class Shape:
    sides: int = 0


@dataclass
class Circle:
    radius: float = 1.0
    tags: list = field(default_factory=list)


def test_a_component_may_be_a_number_a_string_or_a_list(world, game, matching):
    entity, other = world.spawn(Score(3), "orc", Route([1])), world.spawn(Score(1))
    assert game.entity(entity)["values"] == {"Route": [1], "Score": 3, "str": "orc"}
    assert matching("Score > 2 and str == 'orc' and Route[0] == 1") == [entity]
    assert matching("Score", sort="Score") == [other, entity]
    game.set(where="Score", path="Score", value=5)
    game.set(entity, "Route", [2])
    assert [type(world.get(entity, cls)) for cls in (Score, Route)] == [Score, Route]
    assert game.add(other, "Route")["values"] == {"Route": [], "Score": 5}
    assert game.entity(game.spawn({"Score": 7, "str": "bat"})["id"])["values"] == {"Score": 7, "str": "bat"}


def test_a_component_may_be_stored_under_a_type_that_is_not_its_class(world, game, matching):
    square, round_ = world.spawn(Shape(4)), world.spawn()
    Host(world).put(round_, Shape, circle := Circle())
    assert (matching("Shape.sides == 4"), matching("Shape.radius == 1")) == ([square], [round_])
    game.set(round_, "Shape.radius", 2)
    game.despawn(round_)
    game.undo()
    assert (world.get(round_, Shape), circle.radius) == (circle, 2)
