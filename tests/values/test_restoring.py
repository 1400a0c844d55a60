"""What a restore gives back: the same objects if asked, whole copies, and a list of what it could not rewind."""

import copy
import ctypes
import gc
import itertools
import random
import threading
import weakref
from collections import deque
from dataclasses import dataclass, field

import numpy as np
import pygame
import pytest

import tecs
from tecs.introspect import View
from tests.tecs.parts import Health


@dataclass(eq=False)
class Bag:
    items: object = None


@dataclass(slots=True, eq=False)
class Slot:
    items: object = None


@dataclass(frozen=True)
class Mode:
    name: str
    moves: list = field(default_factory=list)


class Thing:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    def poke(self): ...


@pytest.fixture
def world():
    return tecs.World()


@pytest.fixture(params=[False, True], ids=["copying", "in place"])
def restore(request, world):
    return lambda checkpoint: world.restore(checkpoint, in_place=request.param)


# In place


@pytest.mark.parametrize("cls", [Bag, Slot])
@pytest.mark.parametrize("count", [1, 10])
def test_what_the_game_holds_gets_its_values_back_even_after_a_despawn(world, cls, count):
    held = [cls([n]) for n in range(count)]
    ids = world.spawn_many(count, held).tolist()
    checkpoint = world.checkpoint()
    for _ in range(2):
        held[0].items = None
        held[-1].items and held[-1].items.clear()
        world.despawn(ids[0])
        world.set(ids[-1], cls()) if count > 1 else world.commit()
        world.restore(checkpoint, in_place=True)
        assert [world.get(entity, cls) for entity in ids] == held
        assert [each.items for each in held] == [[n] for n in range(count)]


@pytest.mark.parametrize("cls", [Bag, Slot])
@pytest.mark.parametrize("count", [1, 10])
@pytest.mark.parametrize(
    ("make", "change"),
    [
        (lambda: [1], list.clear),
        (lambda: {"a": 1}, dict.clear),
        (lambda: {1}, set.clear),
        (lambda: deque([1], 3), deque.clear),
        (lambda: bytearray(b"a"), bytearray.clear),
        (lambda: np.ones(1), lambda value: value.fill(2)),
        (lambda: pygame.Vector2(1, 2), lambda value: value.update(0, 0)),
        (lambda: Health(1), lambda value: setattr(value, "hp", 2)),
        (lambda: ([1],), lambda value: value[0].clear()),
    ],
)
def test_what_the_game_took_hold_of_after_the_checkpoint_is_restored_too(world, cls, count, make, change):
    entity = world.spawn_many(count, [cls(cls(make())) for _ in range(count)])[0]
    checkpoint = world.checkpoint()
    outer = world.get(entity, cls)
    inner, value = outer.items, outer.items.items
    change(value)
    world.restore(checkpoint, in_place=True)
    assert world.get(entity, cls) is outer
    assert (outer.items is inner, inner.items is value, value) == (True, True, make())


def test_constants_keep_their_identity_and_are_not_given_each_others_values(world):
    idle, chase, patrol, rest = Mode("idle", [1]), Mode("chase"), Thing(speed=1), Thing(speed=0)
    first, second = world.spawn(Bag(idle), Slot(patrol)), world.spawn(Slot(Thing(speed=5)))
    checkpoint = world.checkpoint()
    world.get(first, Bag).items, world.get(first, Slot).items, world.get(second, Slot).items = chase, rest, rest
    world.restore(checkpoint, in_place=True)
    assert (world.get(first, Bag).items is idle, world.get(first, Slot).items is patrol) == (True, True)
    assert (chase.name, rest.speed, world.get(second, Slot).items.speed) == ("chase", 0, 5)


def test_a_killed_sprite_is_back_in_the_games_group_without_its_later_attributes(world):
    sprite = pygame.sprite.Sprite(group := pygame.sprite.Group())
    entity = world.spawn(sprite)
    checkpoint = world.checkpoint()
    sprite.kill()
    sprite.dying = True
    world.restore(checkpoint, in_place=True)
    assert group.sprites() == [world.get(entity, pygame.sprite.Sprite)] == [sprite]
    assert not hasattr(sprite, "dying")


def test_a_checkpoint_does_not_keep_a_despawned_component_alive(world):
    held = Bag()
    ids = world.spawn_many(10, [held, *(Bag() for _ in range(9))])
    checkpoint = world.checkpoint()
    references = [weakref.ref(world.get(entity, Bag)) for entity in ids]
    del held
    for entity in ids:
        world.despawn(entity)
    world.commit()
    assert [reference() for reference in references] == [None] * 10
    world.restore(checkpoint, in_place=True)
    assert len(world.query(Bag)) == 10


def test_another_worlds_checkpoint_is_not_restored_in_place(world):
    with pytest.raises(tecs.ArgumentError, match="another world"):
        world.restore(tecs.World().checkpoint(), in_place=True)


# Weak references


@pytest.mark.parametrize("count", [1, 10])
@pytest.mark.parametrize("target_first", [True, False])
@pytest.mark.parametrize(
    ("refer", "follow"),
    [
        (weakref.ref, lambda ref: ref()),
        (lambda target: weakref.ref(target, id), lambda ref: ref.__callback__ is id and ref()),
        (weakref.proxy, lambda proxy: proxy.poke.__self__),
        (lambda target: weakref.WeakMethod(target.poke), lambda method: method().__self__),
        (lambda target: weakref.WeakSet([target]), lambda members: next(iter(members))),
        (lambda target: weakref.WeakValueDictionary(a=target), lambda values: values["a"]),
        (lambda target: weakref.WeakKeyDictionary({target: 1}), lambda keys: next(iter(keys))),
    ],
)
def test_weak_references_follow(world, restore, refer, follow, target_first, count):
    outside = Thing()
    holder = None if target_first else world.spawn(Bag())
    target = world.spawn_many(count, [Thing(hp=1) for _ in range(count)])[0]
    holder = holder or world.spawn(Bag())
    world.get(holder, Bag).items = [refer(world.get(target, Thing)), refer(outside)]
    checkpoint = world.checkpoint()
    for _ in range(2):
        world.get(target, Thing).hp = 0
        restore(checkpoint)
        inner, outer = map(follow, world.get(holder, Bag).items)
        assert (inner is world.get(target, Thing), inner.hp, outer is outside) == (True, 1, True)
        del inner
        world.set(target, Thing())


def test_a_dropped_checkpoint_calls_no_weak_references_callback(world):
    calls, target = [], Thing()
    world.spawn(target, Bag(weakref.ref(target, calls.append)))
    world.checkpoint()
    gc.collect()
    assert calls == []


# A class's own way


class Cached:
    """Its state leaves out one attribute that it rebuilds, one that it does not, and gives a third as None."""

    def __init__(self, inner=None):
        self.inner, self.image, self.sound = inner, pygame.Surface((1, 1)), object()
        self.twice = 2 * len(inner or ())

    def __getstate__(self):
        return {"inner": self.inner, "sound": None}

    def __setstate__(self, state):
        vars(self).update(state)
        self.twice = 2 * len(self.inner or ())

    def __len__(self):
        return 1 + self.twice // 2


def test_what_getstate_leaves_out_is_rebuilt_or_kept(world, restore):
    cached = Cached([1, 2])
    image, sound, cached.twice = cached.image, cached.sound, "stale"
    entity = world.spawn(cached)
    restore(world.checkpoint())
    assert vars(world.get(entity, Cached)) == {"inner": [1, 2], "twice": 4, "image": image, "sound": sound}


def test_setstate_gets_its_state_whole_however_deep_it_lies(world, restore):
    chain = None
    for _ in range(300):
        chain = Cached(chain)
    entity = world.spawn(chain)
    restore(world.checkpoint())
    assert len(world.get(entity, Cached)) == 300


class Cloned(Thing):
    def __deepcopy__(self, memo):
        clone = memo[id(self)] = Cloned()
        vars(clone).update(copy.deepcopy(vars(self), memo))
        return clone


def test_a_cycle_through_deepcopy_stays_one_cycle(world, restore):
    cloned = Cloned(part=Bag())
    cloned.part.items = cloned
    entity = world.spawn(cloned, cloned.part)
    restore(world.checkpoint())
    cloned = world.get(entity, Cloned)
    assert (cloned.part.items is cloned, cloned.part is world.get(entity, Bag)) == (True, True)


class Refusing(Thing):
    def __deepcopy__(self, memo):
        memo[id(self)] = Refusing()
        raise NotImplementedError


class Unpicklable(Thing):
    def __getstate__(self):
        raise TypeError


class Broken(Thing):
    def __setstate__(self, state):
        raise OSError


class Selfish(Thing):
    def __reduce__(self):
        return Selfish, ([self],)


class Closing(Thing):
    def __del__(self): ...


class Worker(threading.Thread): ...


def buffered():
    data = (ctypes.c_int * 1)()
    return Thing(data=data, pointer=ctypes.cast(data, ctypes.POINTER(ctypes.c_int)))


@pytest.mark.parametrize("count", [1, 10])
@pytest.mark.parametrize(
    "make",
    [
        *(lambda cls=cls: cls(a=1) for cls in (Refusing, Unpicklable, Broken, Selfish, Closing)),
        buffered,
        Worker,
        lambda: (n for n in range(3)),
    ],
)
def test_what_cannot_be_copied_whole_stays_by_reference_and_is_listed(world, restore, make, count):
    kept = [make() for _ in range(count)]
    ids = world.spawn_many(count, [Bag(each) for each in kept], [Slot([each]) for each in kept])
    checkpoint = world.checkpoint()
    restore(checkpoint)
    assert [world.get(entity, Bag).items for entity in ids] == kept == [world.get(e, Slot).items[0] for e in ids]
    assert checkpoint.not_rewound == ["Bag.items", "Slot.items"]


@pytest.mark.filterwarnings("ignore:Pickle, copy, and deepcopy support")
@pytest.mark.parametrize(
    "make",
    [
        lambda: iter([1, 2, 3]),
        lambda: iter({1: 0, 2: 0, 3: 0}),
        lambda: iter(range(1, 4)),
        lambda: map(abs, [1, 2, 3]),
        lambda: map(abs, (n for n in (1, 2, 3))),
        lambda: itertools.cycle([1, 2, 3]),
        lambda: itertools.count(1),
    ],
)
def test_an_iterator_is_rewound_or_listed(world, restore, make):
    entity = world.spawn(Bag(make()))
    next(world.get(entity, Bag).items)
    checkpoint = world.checkpoint()
    next(world.get(entity, Bag).items)
    restore(checkpoint)
    assert (next(world.get(entity, Bag).items), checkpoint.not_rewound) in [(2, []), (3, ["Bag.items"])]


def test_assets_constants_and_what_is_transient_are_not_listed(world):
    world.register(Closing, transient=True)
    keys = pygame.key.ScancodeWrapper((False,) * 4)
    world.spawn(Bag([pygame.Surface((1, 1)), keys, len, random.Random, world, object()]), Closing())
    world.resources.add(Thing(deep=Thing(_lock=threading.Lock())))
    assert world.checkpoint().not_rewound == ["Thing.deep._lock"]


def test_what_holds_a_mirrored_librarys_objects_stays_by_reference_unless_it_is_a_component(world, restore):
    class Processor: ...

    View(world).models.keep_holders_of(Processor)
    application = Thing(processors=[Processor()], score=0)
    entity = world.spawn(Bag(application), Slot(application.processors[0]))
    checkpoint = world.checkpoint()
    application.score, world.get(entity, Slot).items = 1, None
    restore(checkpoint)
    assert (world.get(entity, Bag).items is application, application.score, checkpoint.not_rewound) == (True, 1, [])
    assert world.get(entity, Slot).items is application.processors[0]


# Libraries


def test_a_mask_is_rewound(world, restore):
    entity = world.spawn(Bag(pygame.Mask((2, 2))))
    world.get(entity, Bag).items.set_at((1, 0))
    checkpoint = world.checkpoint()
    world.get(entity, Bag).items.fill()
    restore(checkpoint)
    assert (world.get(entity, Bag).items.count(), world.get(entity, Bag).items.get_at((1, 0))) == (1, 1)


def test_a_restored_console_can_be_drawn_on(world, restore):
    console = pytest.importorskip("tcod.console").Console
    entity = world.spawn(Bag(console(4, 1)))
    world.get(entity, Bag).items.print(0, 0, "ab")
    checkpoint = world.checkpoint()
    world.get(entity, Bag).items.clear()
    restore(checkpoint)
    del checkpoint
    gc.collect()
    world.get(entity, Bag).items.print(2, 0, "cd")
    assert bytes(world.get(entity, Bag).items.ch[0].tolist()) == b"abcd"


@pytest.mark.parametrize("space_is_a_resource", [True, False])
def test_physics_goes_on_from_the_checkpoint(world, restore, space_is_a_resource):
    pymunk = pytest.importorskip("pymunk")
    space, body, later = pymunk.Space(), pymunk.Body(1, 1), pymunk.Body(1, 1)
    space.gravity, body.hits = (0, 10), []
    space.add(body, shape := pymunk.Circle(body, 1))
    entity = world.spawn(Bag(body))
    space_is_a_resource and world.resources.add(space)

    def fall():
        for _ in range(5):
            space.step(0.1)
        return world.get(entity, Bag).items.position

    fall()
    checkpoint = world.checkpoint()
    expected = fall()
    body.hits.append(1)
    body.mass = 5
    space.remove(shape, body)
    space.add(later)
    restore(checkpoint)
    assert (list(space.bodies), list(space.shapes), body.hits, body.mass) == ([body], [shape], [], 1)
    assert (fall(), checkpoint.not_rewound) == (expected, [])


def test_a_killed_arcade_sprite_is_back_in_its_list(world, restore):
    pytest.importorskip("pyglet").options["shadow_window"] = False
    arcade = pytest.importorskip("arcade")
    sprites = arcade.SpriteList()
    sprites.extend([first := arcade.Sprite(), second := arcade.Sprite()])
    world.spawn(Bag(first))
    checkpoint = world.checkpoint()
    first.kill()
    restore(checkpoint)
    assert (list(sprites), checkpoint.not_rewound) == ([first, second], ["Bag.items"])


# Memory, and captures


def test_a_checkpoint_knows_the_size_of_what_it_keeps_by_reference(world):
    world.register(Slot, transient=True)
    images = [pygame.Surface((100, 100), depth=32) for _ in range(3)]
    samples, image = np.zeros(1_000), images[2]
    world.spawn(Bag([images[0], images[0], Closing(samples=samples), lambda: image]), Slot({"a": images[1]}))
    assert world.checkpoint().kept == {**dict.fromkeys(map(id, images), 40_000), id(samples): 8_000}


def test_a_capture_holds_one_moment_of_everything_and_runs_no_hook(world):
    class Touchy(Thing):
        def __getstate__(self):
            raise SystemExit

        __deepcopy__ = __getstate__

    world.register(Slot, transient=True)
    world.register_codec(Health, lambda health: [health.hp], lambda data: 1 / 0)
    window = world.resources.add(Thing(n=1), persist=False)
    world.resources.add(Bag())
    ids = world.spawn_many(5_000, [Bag(1) for _ in range(5_000)], [Slot(1) for _ in range(5_000)])
    odd = world.spawn(Touchy(n=1), Closing(n=1), Health(1))
    capture, pauses = View(world).capture(), []
    world.get(ids[0], Bag).items = world.get(ids[0], Slot).items = world.get(odd, Health).hp = 2
    window.n = world.get(odd, Touchy).n = world.get(odd, Closing).n = 2

    then = View(View(world).open(capture, lambda: pauses.append(1)))
    records = [then.world.get(ids[0], Bag), then.world.get(ids[0], Slot), then.world.resources[Thing]]
    records += [then.world.get(odd, Touchy), then.world.get(odd, Closing)]
    assert [[*then.models.of(type(each)).fields(each).values()] for each in records] == [[1]] * 5
    assert then.models.open(then.world.get(odd, Health))[1] == [1]
    assert (len(pauses) > 4, list(then.world.resources)) == (True, [Thing, Bag])
    with pytest.raises(tecs.ArgumentError, match="capture"):
        world.restore(capture)


@pytest.mark.parametrize("in_place", [False, True])
def test_a_generator_keeps_what_it_has_beside_its_bits(in_place):
    class Dice:
        def __init__(self):
            self.modern, self.seeds = np.random.default_rng(1), np.random.SeedSequence(2)
            self.bits, self.legacy, self.plain = np.random.PCG64(3), np.random.RandomState(4), random.Random(5)

        def roll(self):
            children = (
                self.modern.spawn(1)[0].random(),
                self.bits.spawn(1)[0].random_raw(),
                self.seeds.spawn(1)[0].state,
            )
            return children, self.legacy.normal(), self.plain.gauss(), self.modern.integers(9, dtype="u4")

    world = tecs.World()
    entity = world.spawn(dice := Dice())
    dice.roll()
    checkpoint, expected = world.checkpoint(), dice.roll()
    for _ in range(2):
        world.restore(checkpoint, in_place)
        assert world.get(entity, Dice).roll() == expected
