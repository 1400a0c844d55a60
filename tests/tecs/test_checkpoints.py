import enum
import gc
import logging
import random
import threading
import tracemalloc
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
import pygame
import pytest

import tecs
from tests.tecs import sample_game
from tests.tecs.parts import Health, Position, heard


class Brain:
    """A plain class, with no declared fields."""

    def __init__(self, memory=None):
        self.memory = memory

    def remember(self, event):
        self.memory = event


@dataclass(slots=True)
class Body:
    at: object


def test_a_checkpoint_restores_any_number_of_times_with_no_registration():
    world = tecs.World()
    entity = world.spawn(Brain([{"seen": 1}]), Position(1, 0))
    checkpoint = world.checkpoint()
    for _ in range(3):
        world.get(entity, Brain).memory[0]["seen"] += 1
        world.get(entity, Position).x += 1
        world.restore(checkpoint)
        assert (world.get(entity, Brain).memory, world.get(entity, Position).x) == ([{"seen": 1}], 1)


class Path(list):
    pass


@pytest.mark.parametrize("count", [1, 10])
@pytest.mark.parametrize(
    ("make", "change"),
    [
        (lambda: pygame.Vector2(1, 2), lambda value: value.scale_to_length(9)),
        (lambda: pygame.Rect(1, 2, 3, 4), lambda value: value.move_ip(1, 1)),
        (lambda: np.array([1.0]), lambda value: value.fill(2)),
        (lambda: ([1], frozenset({1})), lambda value: value[0].clear()),
        (lambda: deque([1], 2), deque.clear),
        (lambda: Path([1]), Path.clear),
        (lambda: defaultdict(list, a=[1]), lambda value: value["a"].clear()),
        (lambda: OrderedDict(a=1), OrderedDict.clear),
        (lambda: Counter("a"), Counter.clear),
        (lambda: {sample_game.Item("a")}, set.clear),
        (lambda: bytearray(b"a"), bytearray.clear),
        (lambda: SimpleNamespace(items=[1]), lambda value: value.items.clear()),
        (sample_game.hero, lambda value: value.quest.steps.clear()),
    ],
)
def test_game_data_is_copied(world, make, change, count):
    ids = world.spawn_many(count, [Body(make()) for _ in range(count)])
    checkpoint = world.checkpoint()
    for _ in range(2):
        change(world.get(ids[0], Body).at)
        world.restore(checkpoint)
        restored = world.get(ids[0], Body).at
        assert (type(restored), restored) == (type(make()), make())


def test_a_components_own_random_generators_rewind(world):
    entity = world.spawn(Brain((random.Random(1), np.random.default_rng(1))))
    checkpoint = world.checkpoint()
    drawn = [generator.random() for generator in world.get(entity, Brain).memory]
    world.restore(checkpoint)
    assert [generator.random() for generator in world.get(entity, Brain).memory] == drawn


def test_a_type_with_a_codec_is_copied_through_it(world):
    world.register_codec(pygame.Mask, lambda mask: mask.get_size(), pygame.Mask)
    mask = pygame.Mask((2, 3))
    entity = world.spawn(Body(mask))
    world.restore(world.checkpoint())
    restored = world.get(entity, Body).at
    assert (restored is mask, restored.get_size()) == (False, (2, 3))


def test_what_is_not_game_data_stays_by_reference(world, tmp_path):
    world.register(Health, transient=True)
    window = world.resources.add(Brain(), persist=False)
    with (tmp_path / "log").open("w") as file:
        kept = [pygame.Surface((1, 1)), threading.Lock(), threading.Event(), file, logging.getLogger("game"), Body]
        kept += [enum.Enum("Side", "LEFT").LEFT, lambda: 0, world, world.random, world.query(Body), Health(), window]
        entity = world.spawn(Body(kept.copy()), kept[-2])
        world.restore(world.checkpoint())
    assert list(map(id, world.get(entity, Body).at)) == list(map(id, kept))
    assert world.get(entity, Health) is kept[-2]


@pytest.mark.parametrize("count", [2, 10])
def test_shared_references_stay_shared(world, count):
    score = world.resources.add(Health(1))
    ids = world.spawn_many(count, [Body(pygame.Vector2()) for _ in range(count)])
    world.get(ids[1], Body).at = world.get(ids[0], Body).at
    squad = world.spawn_many(count, [Brain([score, world.get(ids[1], Body)])] * count)
    checkpoint = world.checkpoint()
    score.hp = 2
    world.restore(checkpoint)
    assert world.get(ids[0], Body).at is world.get(ids[1], Body).at
    assert world.get(squad[0], Brain) is world.get(squad[1], Brain)
    assert list(map(id, world.get(squad[0], Brain).memory)) == [id(score), id(world.get(ids[1], Body))]
    assert score.hp == 1


def test_a_resource_that_refers_to_itself_is_restored_in_place(world):
    brain = world.resources.add(Brain())
    brain.memory = [brain]
    checkpoint = world.checkpoint()
    brain.memory, brain.extra = None, 1
    world.resources.add(Health())
    world.restore(checkpoint)
    assert (vars(brain), Health in world.resources) == ({"memory": [brain]}, False)


@pytest.mark.parametrize("wrap", [Brain, lambda inner: [inner], lambda inner: (inner,)])
def test_a_long_chain_is_copied_to_its_end(world, wrap):
    chain = end = {"count": 1}
    for _ in range(5_000):
        chain = wrap(chain)
    entity = world.spawn(Body(chain))
    checkpoint = world.checkpoint()
    end["count"] = 2
    world.restore(checkpoint)
    link = world.get(entity, Body).at
    while not isinstance(link, dict):
        link = link.memory if isinstance(link, Brain) else link[0]
    assert link == {"count": 1}


def test_bound_methods_follow_their_objects_and_entity_observers_are_kept(world):
    brain = Brain()
    entity = world.spawn(brain, Body(brain.remember))
    world.observe(entity, Health, brain.remember)
    events = heard(world, Health, address=entity)
    checkpoint = world.checkpoint()
    world.despawn(entity)
    world.commit()
    world.restore(checkpoint)
    world.emit(entity, Health(3))
    restored = world.get(entity, Brain)
    assert (restored.memory, events, brain.memory) == (Health(3), [Health(3)], None)
    assert world.get(entity, Body).at.__self__ is restored


def test_a_callback_follows_an_object_met_later_and_leaves_an_outside_one_alone(world):
    app, brain, items = Brain(), Brain(), []
    entity = world.spawn(Body([app.remember, partial(brain.remember, 1), items.append]))
    owner = world.spawn(Body([brain, items]))
    world.restore(world.checkpoint())
    outside, later, append = world.get(entity, Body).at
    outside(0), later(), append(2)
    brain, items = world.get(owner, Body).at
    assert (app.memory, brain.memory, items) == (0, 1, [2])


@pytest.mark.parametrize("alike", [True, False])
def test_a_graph_of_objects_that_hash_by_value_is_copied(world, alike):
    class Room:
        def __hash__(self):
            return hash(self.name)

    rooms = [Room() for _ in range(6)]
    for number, room in enumerate(rooms):
        room.doors, room.name = set(), number
    for room in rooms:
        room.doors.update(rooms)
    if not alike:
        rooms[0].locked = True
    entity = world.spawn(Body(rooms))
    world.restore(world.checkpoint())
    restored = world.get(entity, Body).at
    assert all(room.doors == set(restored) for room in restored)


def test_held_checkpoints_give_the_garbage_collector_little_to_visit(world):
    world.spawn_many(1_000, [Body(n + 0.5) for n in range(1_000)], [Health(n) for n in range(1_000)])
    world.checkpoint()
    gc.collect()
    before = len(gc.get_objects())
    held = [world.checkpoint() for _ in range(10)]
    assert len(gc.get_objects()) - before < 50 * len(held)


@pytest.mark.parametrize(
    "make", [lambda n: Body(n + 0.5), lambda n: Brain([n + 0.5] * 3), lambda n: Body(np.zeros(50))]
)
def test_a_checkpoint_knows_its_size(world, make):
    gc.collect()
    tracemalloc.start()
    world.spawn_many(2_000, [make(n) for n in range(2_000)], Position())
    checkpoint = world.checkpoint()
    world.restore(tecs.World().checkpoint())
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 0.9 * held < checkpoint.nbytes < 2 * held
