"""Every kind of value against every operation. Each agrees with the others, or is refused with a reason.

A row makes a value that holds a number, says where, and changes it as a game would. It runs under pygame and pygame-ce.
"""

import array
import enum
import importlib
import weakref
from collections import Counter, OrderedDict, UserDict, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace
from typing import Any, NamedTuple

import attrs
import msgspec
import numpy as np
import pygame
import pytest

import tecs
from debugserver import CommandError
from debugserver.inspection.query.syntax import parse_path


@dataclass
class Box:
    it: Any


@dataclass(slots=True)
class Slotted:
    n: float


@dataclass(frozen=True)
class Frozen:
    n: float


@attrs.define
class Defined:
    n: float


class Packet(msgspec.Struct):
    n: float


class Pair(NamedTuple):
    n: float


class Plain:
    def __init__(self, n):
        self.n = n


class Unregistered(Plain): ...


class Finalized(Plain):
    def __del__(self): ...


class Pickled(Plain):
    def __getstate__(self):
        return [self.n]

    def __setstate__(self, state):
        [self.n] = state


class Reduced(Plain):
    def __reduce__(self):
        return Reduced, (self.n,)


class Copied(Plain):
    def __deepcopy__(self, memo):
        return Copied(self.n)


class Private:
    def __init__(self, n):
        self._n = n

    n = property(lambda self: self._n, lambda self, n: setattr(self, "_n", n))


class Money(Private): ...


class Items(list): ...


class Score(int): ...


class Heading(pygame.Vector2):
    def __init__(self, x):
        super().__init__(x, 0)
        self.turns = 0


class Area(pygame.Rect): ...


class Tint(pygame.Color): ...


class Canvas(pygame.Surface):
    def __init__(self, n):
        super().__init__((1, 1))
        self.n = n


class Ship(pygame.sprite.Sprite):
    def __init__(self, x):
        super().__init__()
        self.rect = pygame.Rect(x, 0, 1, 1)


Level = enum.Enum("Level", "A B C")
Rank = enum.IntEnum("Rank", "A B C")
Keys = enum.Flag("Keys", "A B C")
REGISTERED = [Slotted, Frozen, Defined, Packet, Pair, Plain, Finalized, Pickled, Reduced, Copied, Private, Items, Score]
REGISTERED += [Heading, Area, Tint, Level, Rank, Keys]
KEPT_ALIVE = [Plain(0)]


def library(name):
    if name in ("arcade", "pyglet"):
        pytest.importorskip("pyglet").options["shadow_window"] = False
    return pytest.importorskip(name)


def console(n):
    made = library("tcod.console").Console(2, 2)
    made.ch[0, 1] = n
    return made


def fov_map(n):
    made = library("tcod.map").Map(2, 2)
    made.walkable[0, 1] = n > 1
    return made


def body(n):
    made = library("pymunk").Body(1, 1)
    made.position = n, 0
    return made


def shape(n):
    made = library("pymunk").Circle(None, 1)
    made.collision_type = n
    return made


def space(n):
    made = library("pymunk").Space()
    made.add(body(n))
    return made


def sprite_list(n):
    made = library("arcade").SpriteList()
    made.append(library("arcade").Sprite(center_x=n))
    return made


def pyglet_shape(n):
    """With no window there are no vertex lists, so this leaves out the part of a shape that draws."""
    library("pyglet")
    base = importlib.import_module("pyglet.shapes").ShapeBase
    unshown = dict.fromkeys(["_create_vertex_list", "_update_vertices", "_update_translation"], lambda self: None)
    made = object.__new__(type(base)("Dot", (base,), unshown))
    made.x = n
    return made


def assign(name):
    return lambda it, n: setattr(it, name, n)


def put(key):
    return lambda it, n: it.__setitem__(key, n)


class Row(NamedTuple):
    make: Callable[[int], Any]
    """Makes the value that holds 1, 2 or 3."""
    path: str = ""
    change: Callable[[Any, int], object] | None = None
    """With none, the game replaces the value."""
    shown: Callable[[int], Any] = lambda n: n
    written: Callable[[int], Any] | None = None
    """How a filter or a client writes it, if not as it is shown."""
    saves: bool = True
    is_rewound: bool = True
    is_listed: bool = False


def tenths(n):
    return n / 10


def letter(n):
    return "ABC"[n - 1]


def tagged(cls, make):
    return Row(make, shown=lambda n: {"$type": cls.__name__, "$repr": repr(make(n))}, written=lambda n: n / 2)


ROWS = {
    "int": Row(int),
    "str": Row(letter, shown=letter),
    "int subclass": Row(Score),
    "float32": Row(lambda n: np.float32(n / 10), shown=tenths),
    "Decimal": tagged(Decimal, lambda n: Decimal(str(n / 2))),
    "Fraction": tagged(Fraction, lambda n: Fraction(n, 2)),
    "Enum": Row(Level, shown=letter),
    "IntEnum": Row(Rank, shown=letter),
    "Flag": Row(lambda n: Keys[letter(n)], shown=letter),
    "list": Row(lambda n: [n], "[0]", put(0)),
    "list subclass": Row(lambda n: Items([n]), "[0]", put(0)),
    "tuple": Row(lambda n: (n, 0), "[0]"),
    "deque": Row(lambda n: deque([n], 2), "[0]", put(0)),
    "array.array": Row(
        lambda n: array.array("f", [n / 10]), "[0]", lambda it, n: put(0)(it, n / 10), tenths, saves=False
    ),
    "ndarray": Row(lambda n: np.float32([[n / 10]]), "[0][0]", lambda it, n: it.fill(n / 10), tenths),
    "structured array": Row(lambda n: np.array([(n,)], [("n", "u1")]), "[0].n", lambda it, n: it["n"].fill(n)),
    "dict": Row(lambda n: {"n": n}, ".n", put("n")),
    "OrderedDict": Row(lambda n: OrderedDict(n=n), ".n", put("n")),
    "defaultdict": Row(lambda n: defaultdict(int, n=n), ".n", put("n")),
    "Counter": Row(lambda n: Counter(n=n), ".n", put("n")),
    "UserDict": Row(lambda n: UserDict(n=n), ".data.n", put("n"), saves=False),
    "weak dict": Row(
        lambda n: weakref.WeakKeyDictionary({KEPT_ALIVE[0]: n}), "['<Plain object>']", put(KEPT_ALIVE[0]), saves=False
    ),
    "dataclass": Row(Box, ".it", assign("it")),
    "slots": Row(Slotted, ".n", assign("n")),
    "frozen": Row(Frozen, ".n"),
    "attrs": Row(Defined, ".n", assign("n")),
    "Struct": Row(Packet, ".n", assign("n")),
    "named tuple": Row(Pair, ".n"),
    "namespace": Row(lambda n: SimpleNamespace(n=n), ".n", assign("n"), saves=False),
    "plain class": Row(Plain, ".n", assign("n")),
    "unregistered class": Row(Unregistered, ".n", assign("n"), saves=False),
    "__del__": Row(Finalized, ".n", assign("n"), saves=False, is_rewound=False, is_listed=True),
    "__getstate__": Row(Pickled, ".n", assign("n")),
    "__reduce__": Row(Reduced, ".n", assign("n")),
    "__deepcopy__": Row(Copied, ".n", assign("n")),
    "safe property": Row(Private, ".n", assign("n")),
    "codec": Row(Money, ".cents", assign("n")),
    "Vector2": Row(lambda n: pygame.Vector2(n, 0), ".x", assign("x")),
    "Vector3": Row(lambda n: pygame.Vector3(0, 0, n), ".z", assign("z")),
    "Vector2 subclass": Row(Heading, ".x", assign("x")),
    "Rect": Row(lambda n: pygame.Rect(0, 0, n, 1), ".w", assign("w")),
    "Rect subclass": Row(lambda n: Area(0, 0, n, 1), ".w", assign("w")),
    "Color": Row(lambda n: pygame.Color(n, 0, 0), ".r", assign("r")),
    "Color subclass": Row(lambda n: Tint(n, 0, 0), ".r", assign("r")),
    "Sprite": Row(Ship, ".rect.x", lambda it, n: setattr(it.rect, "x", n), saves=False),
    "Group": Row(
        lambda n: pygame.sprite.Group(Ship(n)),
        ".sprites[0].rect.x",
        lambda it, n: setattr(it.sprites()[0].rect, "x", n),
        saves=False,
    ),
    "GroupSingle": Row(
        lambda n: pygame.sprite.GroupSingle(Ship(n)),
        ".sprites[0].rect.x",
        lambda it, n: setattr(it.sprite.rect, "x", n),
        saves=False,
    ),
    "Surface subclass": Row(Canvas, ".n", assign("n"), saves=False),
    "Event": Row(lambda n: pygame.event.Event(pygame.KEYDOWN, key=n), ".key", assign("key"), saves=False),
    "tcod Console": Row(console, ".ch[0][1]", lambda it, n: put((0, 1))(it.ch, n), saves=False),
    "tcod Map": Row(
        fov_map, ".walkable[0][1]", lambda it, n: put((0, 1))(it.walkable, n > 1), lambda n: n > 1, saves=False
    ),
    "pymunk Body": Row(body, ".position.x", lambda it, n: setattr(it, "position", (n, 0)), saves=False),
    "pymunk Shape": Row(shape, ".collision_type", assign("collision_type"), saves=False),
    "pymunk Space": Row(
        space, ".bodies[0].position.x", lambda it, n: setattr(next(iter(it.bodies)), "position", (n, 0)), saves=False
    ),
    "pyglet shape": Row(pyglet_shape, ".x", assign("x"), saves=False, is_listed=True),
    "arcade SpriteList": Row(
        sprite_list, ".sprites[0].center_x", lambda it, n: setattr(it[0], "center_x", n), saves=False, is_listed=True
    ),
    "arcade Sprite": Row(
        lambda n: library("arcade").Sprite(center_x=n), ".center_x", assign("center_x"), saves=False, is_listed=True
    ),
}
if hasattr(pygame, "FRect"):
    ROWS["FRect"] = Row(lambda n: pygame.FRect(n / 10, 0, 1, 1), ".x", lambda it, n: setattr(it, "x", n / 10), tenths)


@pytest.mark.filterwarnings("ignore:This class may perform poorly")
@pytest.mark.parametrize("name", ROWS)
def test_every_operation_agrees(world, game, matching, name):
    row = ROWS[name]
    path, written = "Box.it" + row.path, row.written or row.shown
    world.register(*REGISTERED)
    world.register_properties(Private, "n")
    world.register_codec(Money, lambda money: {"cents": money.n}, lambda data: Money(data["cents"]))
    other, entity = world.spawn(Box(row.make(2))), world.spawn(box := Box(row.make(1)))
    cls = type(box.it)

    def shown():
        value = game.entity(entity)["values"]["Box"]
        for step in parse_path(path, "bad_value").steps:
            value = value[step]
        assert type(world.get(entity, Box).it) is cls
        return value

    def change(n):
        held = world.get(entity, Box)
        row.change(held.it, n) if row.change else setattr(held, "it", row.make(n))

    def rows(changes):
        return [(each["old"], each["new"]) for each in changes if each["path"] == path]

    # Show, filter and sort
    assert shown() == row.shown(1)
    assert matching(f"{path} == {written(1)!r}") == [entity]
    assert matching("Box", sort=path) == [entity, other]

    # Trace and diff
    game.trace.add(entity)
    game.record.start(every=100)
    world.add_system(lambda dt, world: world.frame == 1 and change(3), name="change")
    game.step(1)
    assert game.diff(0)["total"] == len(game.changes()["changes"]) == 0
    game.step(2)
    traced = game.changes()["changes"]
    assert rows(traced) == rows(game.diff(0)["changed"]) == [(row.shown(1), row.shown(3))]
    assert {each["cause"] for each in traced} == {"system change"}

    # Set
    game.set(entity, path, written(1))
    assert matching(f"{path} == {written(1)!r}") == [entity]
    assert shown() == row.shown(1)

    # Checkpoint
    checkpoint, held = world.checkpoint(), box.it
    assert checkpoint.not_rewound == ["Box.it"] * row.is_listed
    for in_place in (True, False):
        change(3)
        world.restore(checkpoint, in_place=in_place)
        assert shown() == row.shown(1 if row.is_rewound else 3)
        assert not in_place or (world.get(entity, Box) is box and box.it is held)

    # Save
    if row.saves:
        save = world.save_snapshot()
        change(3)
        world.load_snapshot(save)
        assert shown() == row.shown(1)
    else:
        with pytest.raises(tecs.SnapshotError, match=r"Box\.it.*register_codec"):
            world.save_snapshot()


def test_a_property_that_can_only_be_read_is_refused_with_that_reason(world, game):
    entity = world.spawn(Box(body(1)))
    with pytest.raises(CommandError, match="can only be read"):
        game.set(entity, "Box.it.mass", -1)


def test_only_a_property_can_be_named_as_safe(world):
    with pytest.raises(tecs.ArgumentError, match="no property 'nn'"):
        world.register_properties(Private, "nn")
