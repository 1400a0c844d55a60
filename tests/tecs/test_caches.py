"""`get` and repeated loops keep references of their own, which must never be out of date or outlive an entity."""

import weakref
from dataclasses import dataclass

import pytest

import tecs


@dataclass
class Label:
    text: str


def warmed(world, count):
    ids = [world.spawn(Label("old")) for _ in range(count)]
    world.commit()
    for _ in range(9):
        assert [world.get(entity, Label) for entity, _ in world.query(Label)] == [Label("old")] * count
    return ids


def texts(world, ids):
    """As `get` gives them, having checked that a loop agrees."""
    found = {entity: world.get(entity, Label) for entity in ids}
    assert {entity: label for entity, label in found.items() if label} == dict(iter(world.query(Label)))
    return {label and label.text for label in found.values()}


def test_a_loop_meets_a_replacement_that_is_made_ahead_of_it(world):
    ids, met = warmed(world, 3), []
    for _, label in world.query(Label):
        world.set(ids[-1], Label("new"))
        met.append(label.text)
    assert (met, texts(world, ids)) == (["old", "old", "new"], {"old", "new"})


def test_a_write_into_a_chunks_column_shows_everywhere(world):
    ids = warmed(world, 3)
    [(_, column)] = world.query(Label).chunks()
    for text in "abcdefg":
        column[:] = [Label(text)] * 3
        assert texts(world, ids) == {text}


@pytest.mark.parametrize("count", [2, 10, 100])
@pytest.mark.parametrize("how", ["despawn", "remove", "pop", "load"])
def test_what_leaves_the_world_is_freed_at_the_barrier(world, count, how):
    world.create_state("level")
    world.push_state("level")
    empty = world.checkpoint()
    ids = warmed(world, count)
    labels = [weakref.ref(world.get(entity, Label)) for entity in ids]
    {
        "despawn": lambda: world.despawn_many(ids),
        "remove": lambda: [world.remove(entity, Label) for entity in ids],
        "pop": world.pop_state,
        "load": lambda: world.restore(empty),
    }[how]()
    world.commit()
    assert not any(label() for label in labels)
    assert texts(world, ids) == {None}


def test_a_repeated_loop_still_notices_a_commit(world):
    def spawn_in_a_loop():
        for _ in world.query(Label):
            world.spawn(Label("new"))
            world.commit()

    warmed(world, 3)
    with pytest.raises(tecs.QueryError):
        spawn_in_a_loop()


def test_a_replacement_shows_in_each_place_of_a_ready_row(world):
    entity = world.spawn(tecs.Name("a"), Label("old"))
    world.commit()
    query = world.query(Label, tecs.Name, Label)
    for _ in range(9):
        list(query)
    world.set(entity, Label("new"))
    assert list(query) == [(entity, Label("new"), tecs.Name("a"), Label("new"))]


def test_a_loop_notices_that_its_table_was_emptied_and_filled_again(world):
    def blink_in_a_loop():
        for entity, _ in world.query(Label):
            world.remove(entity, Label)
            world.commit()
            world.set(entity, Label("new"))
            world.commit()

    ids = [world.spawn(Label("old"))]
    world.commit()
    with pytest.raises(tecs.QueryError):
        blink_in_a_loop()
    assert texts(world, ids) == {"new"}


def test_what_a_removed_components_finalizer_stages_is_published_by_the_same_barrier(world):
    first, second = warmed(world, 2)
    weakref.finalize(world.get(first, Label), world.remove, second, Label)
    world.remove(first, Label)
    world.commit()
    assert texts(world, [first, second]) == {None}
