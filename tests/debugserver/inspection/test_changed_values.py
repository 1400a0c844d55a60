"""What counts as a change inside a component. A trace and a diff must agree on it."""

import copy
import datetime
import enum
import math
import random
from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pygame
import pytest

from debugserver.inspection.query.syntax import parse_path
from tests.debugserver.harness import Position

NAN = {"$float": "nan"}


@dataclass
class Box:
    it: Any = None


@dataclass(slots=True)
class Item:
    count: int = 1
    parts: list = field(default_factory=list)


class Mood(enum.Enum):
    CALM = 1
    ANGRY = 2


class Cell(NamedTuple):
    x: int
    y: int


@dataclass
class Idle: ...


@dataclass
class Chasing: ...


class Touchy:
    """Its code must never run."""

    def __init__(self, value):
        self.value = value
        self._private = 0

    def __eq__(self, other):
        raise SystemExit

    __repr__ = __hash__ = __bool__ = __eq__

    @property
    def doubled(self):
        raise SystemExit


class Money:
    def __init__(self, cents):
        self._cents = cents


def chain(depth):
    nested = [0]
    for _ in range(depth):
        nested = [nested]
    return nested


def innermost(nested):
    while isinstance(nested[0], list):
        nested = nested[0]
    return nested


def loop():
    box = Box([1])
    box.it.append(box)
    return box


def put(value):
    return lambda box: setattr(box, "it", value)


def put_item(key, value):
    return lambda box: box.it.__setitem__(key, value)


def put_field(name, value):
    return lambda box: setattr(box.it, name, value)


CASES = {
    "a number turns NaN": (1.0, put(math.nan), [("", 1.0, NAN)]),
    "NaN stays NaN": (math.nan, put(float("nan")), []),
    "an equal value": ([1, "ab", 2.5], put([1.0, "".join("ab"), 2.5]), []),
    "one turns True": (1, put(True), [("", 1, True)]),
    "a huge int": (2**70, put(2**70 + 1), [("", {"$int": str(2**70)}, {"$int": str(2**70 + 1)})]),
    "a NumPy scalar": (np.float32(1), put(np.float32(2)), [("", 1.0, 2.0)]),
    "an enum": (Mood.CALM, put(Mood.ANGRY), [("", "CALM", "ANGRY")]),
    "None becomes a record": (None, put(Item()), [("", None, {"count": 1, "parts": []})]),
    "another class": (Idle(), put(Chasing()), [("", {"$type": "Idle"}, {"$type": "Chasing"})]),
    "a field in a list": ([Item()], lambda box: setattr(box.it[0], "count", 2), [("[0].count", 1, 2)]),
    "a short list grows": (Item(), lambda box: box.it.parts.append(1), [(".parts", [], [1])]),
    "a deque turns": (deque([1, 2]), lambda box: box.it.rotate(), [("[0]", 1, 2), ("[1]", 2, 1)]),
    "a named tuple": (Cell(1, 2), put(Cell(1, 3)), [(".y", 2, 3)]),
    "a key is renamed": (
        {"a": 1},
        lambda box: box.it.update({"b c": box.it.pop("a")}),
        [(".a", 1, None), ("['b c']", None, 1)],
    ),
    "a set": ({1}, lambda box: box.it.add(2), [("", [1], [1, 2])]),
    "an equal set of tuples": ({(n, "x") for n in range(50)}, put({(n, "x") for n in reversed(range(50))}), []),
    "a new attribute": (Box(), put_field("extra", 1), [(".extra", None, 1)]),
    "a deleted slot": (Item(), lambda box: delattr(box.it, "count"), [(".count", 1, None)]),
    "no game code runs": (Touchy(1), put(Touchy(2)), [(".value", 1, 2)]),
    "a private field": (Touchy(1), put_field("_private", 1), []),
    "a cycle": (loop(), lambda box: box.it.it.__setitem__(0, 2), [(".it[0]", 1, 2)]),
    "a vector": (pygame.Vector2(1, 2), put_field("x", 3), [(".x", 1.0, 3.0)]),
    "a vector of NaN": (pygame.Vector2(math.nan, 2), lambda box: None, []),
    "a codec": (Money(1), put_field("_cents", 2), [(".cents", 1, 2)]),
    "an array": (np.full((2, 3_000), np.nan), put_item((1, 2_999), 1), [("[1][2999]", NAN, 1.0)]),
    "an equal date": (datetime.date(2000, 1, 1), put(datetime.date(2000, 1, 1)), []),
    "an item beyond the cut": (list(range(5_000)), put_item(4_999, 0), [("[4999]", 4_999, 0)]),
    "an append beyond the cut": (list(range(5_000)), lambda box: box.it.append(7), [("[5000]", None, 7)]),
    "a key beyond the cut": ({f"k{n}": 0 for n in range(3_000)}, put_item("k2999", 1), [(".k2999", 0, 1)]),
    "a depth beyond the cut": (chain(100), lambda box: innermost(box.it).__setitem__(0, 1), [("[0]" * 101, 0, 1)]),
}


@pytest.fixture
def changes_made(world, game):
    """Has a system edit a component, and gives the changes on which the trace and the diff agree."""

    def changes_made(box, edit, is_large=False):
        world.register_codec(Money, lambda money: {"cents": money._cents}, lambda data: Money(data["cents"]))
        game.trace.add(world.spawn(box))
        game.record.start(every=100)
        world.add_system(lambda dt, world: world.frame == 1 and edit(box), name="edit")
        game.step(3)
        traced, compared = game.changes()["changes"], game.diff(0)["changed"]
        assert is_large or {(change["frame"], change["cause"]) for change in traced} <= {(1, "system edit")}
        traced, compared = ([(each["path"], each["old"], each["new"]) for each in rows] for rows in (traced, compared))
        assert traced == compared
        return traced

    return changes_made


@pytest.mark.parametrize("case", CASES)
def test_a_change_is_shown_at_its_innermost_path(changes_made, case):
    value, edit, expected = CASES[case]
    assert changes_made(Box(value), edit) == [("Box.it" + path, old, new) for path, old, new in expected]


@pytest.mark.parametrize(
    ("value", "edit"),
    [
        ("x" * 50_000, put("x" * 49_999 + "y")),
        (bytearray(5_000), put_item(4_999, 1)),
        (pygame.Surface((1, 1)), put(pygame.Surface((1, 1)))),
        (chain(3_000), lambda box: innermost(box.it).__setitem__(0, 1)),
    ],
    ids=["text", "bytes", "surface", "depth"],
)
def test_a_change_that_cannot_be_shown_is_still_noted_and_is_small(changes_made, value, edit):
    (change,) = changes_made(Box(value), edit, is_large=isinstance(value, list))
    assert len(str(change)) < 6_000


def test_a_million_changes_at_once_are_summed_up(world, game):
    box = Box(np.zeros(1_000_000))
    game.trace.add(world.spawn(box))
    box.it.fill(1)
    *listed, rest = game.changes()["changes"]
    assert [change["path"] for change in listed] == [f"Box.it[{index}]" for index in range(100)]
    assert (rest["kind"], rest["path"], rest["new"]["it"][0]) == ("more", "Box", 1.0)


def test_a_packed_nan_is_one_change(world, game):
    game.trace.add("player")
    game.set("player", "Position.x", NAN)
    game.record.start()
    world.add_system(lambda dt, world: world.set(world.by_key("player"), Position(math.nan, 0)))
    game.step(5)
    assert [change["new"] for change in game.changes()["changes"]] == [NAN]
    assert game.diff(0)["total"] == 0


def test_a_codec_that_raises_does_not_reach_the_game(world, game):
    world.register_codec(Money, lambda money: 1 // money._cents, Money)
    box = Box(Money(1))
    game.trace.add(world.spawn(box))
    box.it._cents = 0
    world.update(0.1)
    world.update(0.1)
    assert [change["new"] for change in game.changes()["changes"]] == ["<could not be read: ZeroDivisionError>"]


def random_value(chance, depth=0):
    inner = [random_value(chance, depth + 1) for _ in range(chance.randrange(3) if depth < 3 else 0)]
    return chance.choice([chance.randrange(3), "s", None, inner, dict(zip("ab", inner, strict=False)), Box(inner)])


def scramble(chance, holder):
    """Make one random edit somewhere inside a box, list or dict."""
    places = vars(holder) if isinstance(holder, Box) else holder
    keys = list(range(len(places)) if isinstance(places, list) else places)
    key = chance.choice(keys) if keys else None
    if key is not None and isinstance(places[key], Box | list | dict) and chance.random() < 0.8:
        scramble(chance, places[key])
    elif key is not None and not isinstance(holder, Box) and chance.random() < 0.2:
        del places[key]
    elif isinstance(places, list) and (key is None or chance.random() < 0.3):
        places.append(random_value(chance))
    else:
        places["a" if key is None else key] = random_value(chance)


def replay(values, change):
    path = parse_path(change["path"], "bad_value")
    *steps, last = path.name, *path.steps
    for step in steps:
        values = values[step]
    assert (None if change["kind"] == "add" else values[last]) == change["old"]
    if change["kind"] == "remove":
        del values[last]
    else:
        values[last] = copy.deepcopy(change["new"])


def test_replaying_the_changes_of_random_edits_gives_the_entity_as_it_is(world, game):
    chance, box = random.Random(6), Box([])
    entity = world.spawn(box)
    for _ in range(3):
        world.add_system(lambda dt, world: scramble(chance, box))
    game.trace.add(entity)
    values, seq = game.entity(entity)["values"], 0
    for _ in range(40):
        game.step(5)
        for change in game.changes(since=seq)["changes"]:
            replay(values, change)
            seq = change["seq"]
        assert values == game.entity(entity)["values"]
    assert seq > 300
