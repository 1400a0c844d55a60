import pytest

import tecs
from tests.tecs.parts import Enemy, Health, Position


def test_filters_combine_and_nothing_is_excluded_implicitly(world):
    plain, enemy = world.spawn(Health()), world.spawn(Health(), Enemy)
    paused, placed = world.spawn(Health(), tecs.Paused), world.spawn(Position())
    world.commit()
    assert world.query(Health).entities() == [plain, enemy, paused]
    assert world.query(Health, exclude=tecs.INACTIVE).entities() == [plain, enemy]
    assert list(world.query(Health, include=[Enemy])) == [(enemy, Health())]
    assert list(world.query(any_of=[Enemy, Position])) == [(enemy,), (placed,)]
    assert world.query(Enemy, Health).single() == (enemy, Enemy(), Health())


def test_a_query_finds_the_first_entity_of_a_new_shape(world):
    query = world.query(Health)
    assert list(query) == list(query.chunks()) == []
    entity = world.spawn(Health(), Enemy)
    world.commit()
    assert [(ids.tolist(), list(healths)) for ids, healths in query.chunks()] == [([entity], [Health()])]


def test_an_equal_query_is_the_same_object(world):
    assert world.query(Health, exclude=[Enemy]) is world.query(Health, exclude=(Enemy,))


def test_single_says_how_many_it_found(world):
    with pytest.raises(tecs.QueryError, match=r"query\(Health\) matches 0"):
        world.query(Health).single()


def test_loops_nest_and_may_change_anything(world):
    world.push_state("game")
    world.spawn_many(3, [Health(), Health(), Health()])
    world.commit()
    query, pairs = world.query(Health), 0
    for entity, _ in query:
        world.despawn(entity)
        world.spawn(Health())
        world.push_state("pause")
        pairs += sum(1 for _ in query)
    assert pairs == 9


@pytest.mark.parametrize("kind", [Health, Position])
@pytest.mark.parametrize("loop", [iter, tecs.Query.chunks])
@pytest.mark.parametrize("change", ["spawn", "pop", "load"])
def test_a_loop_that_outlives_a_change_of_structure_raises(world, kind, loop, change):
    world.push_state("game")
    world.spawn(Health(), Position())
    world.spawn(Health(), Position(), Enemy)
    save = world.save_snapshot()
    changes = {
        "spawn": lambda: world.spawn(Health(), Position()),
        "pop": lambda: world.switch_state("game"),
        "load": lambda: world.load_snapshot(save),
    }
    with pytest.raises(tecs.QueryError, match="defer"):
        [(changes[change](), world.commit()) for _ in loop(world.query(kind))]


def test_a_commit_that_changes_nothing_leaves_a_loop_alone(world):
    entity = world.spawn(Health())
    world.commit()
    assert len([(world.remove(entity, Enemy), world.commit()) for _ in world.query(Health)]) == 1


def test_a_filter_is_read_anew_at_each_call_however_it_is_written(world):
    kinds = [Enemy]
    query = world.query(Health, include=kinds)
    for _ in range(2):
        assert all(world.query(Health, include=each) is query for each in (kinds, (Enemy,), Enemy, iter(kinds)))
    kinds.append(Position)
    assert world.query(Health, include=kinds) is world.query(Health, include=(Enemy, Position)) is not query
