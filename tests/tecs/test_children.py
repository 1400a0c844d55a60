"""Parents and children. test_model.py covers every order of calls; these cover observers, depth and errors."""

import contextlib
import random

import numpy as np
import pytest

import tecs
from tecs import OnDespawn, OnSpawn
from tecs.snapshot import format
from tests.tecs import sample_game
from tests.tecs.parts import Health, Stats, heard


def test_a_refused_link_changes_nothing(world):
    ship = world.spawn()
    gun = world.spawn(parent=ship)
    dead = world.spawn()
    world.despawn(dead)
    world.commit()
    for parent in (ship, gun):
        with pytest.raises(tecs.HierarchyError, match=f"entity {ship} cannot be a child"):
            world.set_parent(ship, parent)
    for call in (
        lambda: world.set_parent(gun, dead),
        lambda: world.spawn(parent=dead),
        lambda: world.spawn_many(2, parent=dead),
    ):
        with pytest.raises(tecs.UnknownEntityError):
            call()
    world.commit()
    assert (len(world), world.children(ship), world.parent(dead), world.children(dead)) == (2, [gun], None, [])


def test_a_tree_is_heard_children_first_in_the_order_of_the_calls(world):
    ship, rock = world.spawn(), world.spawn()
    left, right = world.spawn_many(2, parent=ship).tolist()
    barrel = world.spawn(parent=left)
    events = heard(world, OnDespawn)
    assert [world.despawn(entity) for entity in (ship, left, rock)] == [True, False, True]
    world.commit()
    assert [event.entity for event in events] == [barrel, left, right, ship, rock]


@pytest.mark.parametrize("by_policy", [False, True])
def test_depth_has_no_limit(world, by_policy):
    world.create_state("level")
    world.push_state("level")
    chain = [world.spawn()]
    for _ in range(5000):
        chain.append(world.spawn(parent=chain[-1], state=None))
    with pytest.raises(tecs.HierarchyError):
        world.set_parent(chain[0], chain[-1])
    world.load_snapshot(world.save_snapshot())
    events = heard(world, OnDespawn)
    world.pop_state() if by_policy else world.despawn(chain[0])
    world.commit()
    assert [event.entity for event in events] == chain[::-1]
    assert len(world) == 0


@pytest.mark.parametrize("by_policy", [False, True])
def test_what_an_observer_attaches_to_the_dying_goes_while_its_parent_is_readable(world, by_policy):
    world.create_state("level")
    world.push_state("level")
    ship = world.spawn(Health(5))
    world.commit()
    log = []
    world.observe(ship, OnDespawn, lambda event: log.append(world.spawn(parent=ship, state=None)))
    world.observe(0, OnSpawn, lambda event: log.append("spawned"))
    world.observe(0, OnDespawn, lambda event: log.append((event.entity, event.state, world.get(ship, Health))))
    world.pop_state() if by_policy else world.despawn(ship)
    world.commit()
    smoke, state = log[0], "level" if by_policy else None
    assert log[1:] == [(ship, state, Health(5)), "spawned", (smoke, state, Health(5))]
    assert len(world) == 0


def test_the_key_of_a_doomed_descendant_is_free_at_once(world):
    world.create_state("level")
    world.push_state("level")
    world.spawn(tecs.EntityKey("sword"), parent=world.spawn(), state=None)
    world.switch_state("level")
    sword = world.spawn(tecs.EntityKey("sword"))
    world.commit()
    assert (world.by_key("sword"), len(world)) == (sword, 1)


def test_many_children_leave_and_the_rest_keep_their_order(world):
    root = world.spawn()
    children = world.spawn_many(300, parent=root)
    world.set_parent(children[0], root)
    world.despawn_many(children[1::2])
    world.commit()
    assert world.children(root) == np.roll(children[::2], -1).tolist()


def test_a_reference_is_a_plain_integer_in_a_packed_field(world):
    class Homing(tecs.Packed):
        target: tecs.Entity = 0

    rock = world.spawn()
    target = world.require(world.spawn(Homing(rock)), Homing).target
    assert (target, type(target)) == (rock, int)


def test_the_sample_of_format_2_holds_a_family_and_state_data():
    world = sample_game.empty_world()
    world.load_snapshot(sample_game.SAMPLES / "version-2.tecs")
    assert [world.require(child, Stats).level for child in world.children(world.by_key("player"))] == [2, 3, 1]
    assert world.state_data("game") == sample_game.Score(2, [1])


@pytest.mark.parametrize(
    ("children", "parents"), [([1, 2], [2, 1]), ([1], [1]), ([1, 1], [2, 3]), ([1], [9]), ([1], [0]), ([1], [])]
)
def test_a_save_whose_links_are_not_trees_is_refused(world, children, parents):
    world.spawn_many(3)
    body = format.unpack(world.save_snapshot())
    body.children, body.parents = (np.array(ids, "<i8").tobytes() for ids in (children, parents))
    with pytest.raises(tecs.SnapshotError, match="damaged"):
        world.load_snapshot(format.pack(body))


@pytest.mark.parametrize("seed", range(30))
def test_whatever_observers_do_each_entity_is_heard_once_after_its_spawn_with_its_parent_readable(world, seed):
    chance, ids, born, died, meddles = random.Random(seed), [], [], [], iter(range(60))

    def act():
        living = [entity for entity in ids if world.is_alive(entity)] or [world.spawn()]
        entity, other, state = chance.choice(living), chance.choice(living), chance.choice(["level", None])
        calls = [
            *[lambda: ids.append(world.spawn(parent=entity, state=state))] * 3,
            *[lambda: world.set_parent(entity, other)] * 3,
            lambda: world.set_parent(entity, None),
            lambda: world.despawn(entity),
            lambda: world.switch_state("level"),
        ]
        with contextlib.suppress(tecs.HierarchyError):
            chance.choice(calls)()

    def hear(event):
        if isinstance(event, OnDespawn):
            assert event.entity in born
            assert world.is_alive(world.parent(event.entity) or event.entity)
        (died if isinstance(event, OnDespawn) else born).append(event.entity)
        if chance.random() < 0.5 and next(meddles, None) is not None:
            act()

    world.create_state("level")
    world.observe(0, OnSpawn, hear)
    world.observe(0, OnDespawn, hear)
    for count in range(1, 121):
        act()
        if count % 20 == 0:
            world.commit()
    assert sorted(died + world.query().entities()) == sorted(born)


def test_children_keep_their_rows_together_after_those_of_plain_spawns(world):
    world.push_state("game")
    parent = world.spawn(Health())
    first, plain, second = (
        world.spawn(Health(), parent=parent),
        world.spawn(Health()),
        world.spawn(Health(), parent=parent),
    )
    world.commit()
    assert world.query(Health).entities() == [parent, plain, first, second]


def test_despawning_from_the_leaves_up_takes_the_children_that_were_skipped(world):
    root = world.spawn()
    first, second = world.spawn(parent=root), world.spawn(parent=root)
    leaf, skipped = world.spawn(parent=first), world.spawn(parent=second)
    assert [world.despawn(entity) for entity in (leaf, first, root, skipped)] == [True, True, True, False]
    world.commit()
    assert len(world) == 0
