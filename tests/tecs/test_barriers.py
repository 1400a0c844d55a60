import pytest

import tecs
from tecs import OnDespawn, OnSpawn
from tests.tecs.parts import Enemy, Health, Position, fail, heard


def test_structure_waits_for_the_barrier_and_values_do_not(world):
    doomed, changed = world.spawn(Health()), world.spawn(Health(), Enemy)
    world.commit()
    world.despawn(doomed)
    world.set(changed, Position())
    world.remove(changed, Enemy)
    world.set(changed, Health(1))
    new = world.spawn(Health())
    assert (world.is_alive(doomed), world.has(changed, Position), world.has(changed, Enemy)) == (True, False, True)
    assert (world.get(changed, Health).hp, world.query(Health).entities()) == (1, [doomed, changed])
    world.commit()
    assert (world.is_alive(doomed), world.has(changed, Position), world.has(changed, Enemy)) == (False, True, False)
    assert sorted(world.query(Health).entities()) == [changed, new]


def test_each_system_sees_what_the_one_before_staged(world):
    seen = []
    world.spawn(Enemy)
    for _ in range(2):
        world.add_system(lambda dt, world: (seen.append(len(world)), world.spawn(Enemy)))
    world.update(0)
    assert (seen, len(world)) == ([1, 2], 3)


def test_the_last_of_remove_and_set_wins(world):
    kept, lost = world.spawn(Position()), world.spawn()
    world.commit()
    world.remove(kept, Position)
    world.set(kept, Position(1, 0))
    world.get(kept, Position).y = 2
    world.set(lost, Position())
    world.remove(lost, Position)
    world.commit()
    assert list(world.query(Position)) == [(kept, Position(1, 2))]


def test_set_and_remove_do_not_revive(world):
    entity = world.spawn(Health())
    world.despawn(entity)
    world.set(entity, Enemy)
    world.remove(entity, Health)
    world.commit()
    assert not world.is_alive(entity)


def test_a_system_that_raises_leaves_a_usable_world(world):
    name = world.add_system(lambda dt, world: fail(world.spawn(Enemy)))
    with pytest.raises(ValueError, match="planted"):
        world.update(0)
    world.remove_system(name)
    world.update(0)
    assert (len(world), world.frame) == (1, 1)


def test_spawns_and_despawns_are_heard_at_the_barrier_in_call_order(world):
    old = world.spawn()
    world.commit()
    events = heard(world, OnSpawn, OnDespawn)
    first = world.spawn(Health())
    world.despawn(old)
    [second] = world.spawn_many(1, Position()).tolist()
    third = world.spawn(Health())
    world.despawn_many([first])
    assert events == []
    world.commit()
    assert events == [OnSpawn(first), OnDespawn(old), OnSpawn(second), OnSpawn(third), OnDespawn(first)]


def test_on_despawn_names_the_state_whose_policy_did_it(world):
    world.push_state("game")
    shot, left, late = (world.spawn(Health(hp)) for hp in range(3))
    deaths = []
    world.observe(0, OnDespawn, lambda event: deaths.append((world.get(event.entity, Health).hp, event.state)))
    own = heard(world, OnDespawn, address=left)
    world.despawn(shot)
    world.pop_state()
    world.despawn(late)
    world.commit()
    assert sorted(deaths) == [(0, None), (1, "game"), (2, "game")]
    assert own == [OnDespawn(left, "game")]


def test_an_entitys_observers_go_with_it(world):
    entity = world.spawn()
    events = heard(world, Health, address=entity)
    world.emit(entity, Health(1))
    world.despawn(entity)
    world.commit()
    world.emit(entity, Health(2))
    assert events == [Health(1)]
    with pytest.raises(tecs.UnknownEntityError):
        world.observe(entity, Health, print)


def test_observers_run_in_order_and_can_be_cancelled_mid_event(world):
    calls = []
    world.observe(0, Health, lambda event: (calls.append(1), second.cancel()))
    second = world.observe(0, Health, lambda event: calls.append(2))
    world.observe(0, Health, lambda event: calls.append(3))
    world.emit(0, Health())
    assert calls == [1, 3]


def test_what_observers_stage_joins_the_same_barrier(world):
    def drop_loot(event):
        world.spawn(tecs.Name("loot"))
        world.commit()
        assert len(world.query(tecs.Name)) == 0

    world.observe(0, OnDespawn, drop_loot)
    world.despawn(world.spawn())
    world.commit()
    assert len(world.query(tecs.Name)) == 1


def test_a_runaway_observer_is_stopped_after_64_rounds(world):
    world.observe(0, OnSpawn, lambda event: world.spawn())
    world.spawn()
    with pytest.raises(tecs.BarrierError, match="64 rounds"):
        world.commit()
    world.update(0)
    assert len(world) == 65


def test_a_barrier_finishes_before_raising_an_observers_error(world):
    world.observe(0, OnSpawn, fail)
    events = heard(world, OnSpawn)
    world.spawn_many(3)
    with pytest.raises(ValueError, match="planted"):
        world.commit()
    assert (len(events), len(world)) == (3, 3)


def test_defer_waits_for_the_update_or_the_barrier_and_otherwise_runs_at_once(world):
    calls = []
    world.defer(lambda world: calls.append("at once"))
    world.observe(0, OnSpawn, lambda event: (world.defer(lambda world: calls.append("after")), calls.append("in")))
    world.spawn()
    world.commit()
    world.add_system(lambda dt, world: (world.defer(lambda world: calls.append(world.frame)), world.commit()))
    world.add_system(lambda dt, world: calls.append("last"))
    world.update(0)
    assert calls == ["at once", "in", "after", "last", 1]


def test_setting_a_component_on_a_despawned_entity_drops_the_one_that_was_staged(world):
    """So the entity does not move before it goes, which shows in the order of the rows that stay."""
    ids = [world.spawn(Position()) for _ in range(4)]
    world.commit()
    world.set(ids[1], Health())
    world.despawn_many(ids[:2])
    world.set(ids[1], Health())
    world.commit()
    assert world.query().entities() == [ids[3], ids[2]]
