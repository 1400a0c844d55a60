import copy
import dataclasses

import numpy as np
import pytest

import tecs
from tecs import EntityKey
from tests.tecs.parts import Enemy, Health, Position, Stats


def test_a_view_stays_with_its_entity_through_growth_moves_and_merges(world):
    world.push_state("game")
    first = world.spawn(Position(-1, 0))
    entity = world.spawn(Position(1, 0))
    view = world.get(entity, Position)
    for change in (
        lambda: None,
        lambda: world.spawn_many(5_000, Position()),
        lambda: world.despawn(first),
        lambda: world.set(entity, tecs.Paused),
        lambda: world.push_state("pause"),
        lambda: world.set(entity, Health()),
    ):
        change()
        view.x += 1
        world.commit()
    assert world.get(entity, Position).x == 7
    assert sum(column.x.sum() for _, column in world.query(Position).chunks()) == 7


def test_a_view_raises_once_its_component_or_entity_is_gone(world):
    entity = world.spawn(Position())
    view = world.get(entity, Position)
    world.remove(entity, Position)
    world.commit()
    with pytest.raises(tecs.MissingComponentError):
        view.x = 1
    world.despawn(entity)
    world.commit()
    world.spawn(Position())
    with pytest.raises(tecs.UnknownEntityError):
        _ = view.x


def test_a_view_behaves_like_its_class(world):
    class Arrow(tecs.Packed):
        x: float = 0.0

        def doubled(self):
            return type(self)(self.x * 2).x

    view = world.get(world.spawn(Arrow(2)), Arrow)
    assert (isinstance(view, Arrow), view.doubled(), view) == (True, 4, Arrow(2))
    assert repr(view) == repr(Arrow(2.0))
    assert dataclasses.replace(view, x=3) == Arrow(3)
    detached, twin = copy.copy(view), world.spawn(view)
    view.x = 9
    assert (detached.x, world.get(twin, Arrow).x) == (2, 2)
    with pytest.raises(AttributeError, match="Did you mean 'x'"):
        view.X = 1


def test_spawn_copies_the_values_out_of_the_instance(world):
    template, ids = Position(), []
    for x in range(3):
        template.x = x
        ids.append(world.spawn(template))
    world.commit()
    assert [world.get(entity, Position).x for entity in ids] == [0, 1, 2]


@pytest.mark.parametrize("scalar", [np.bool_, np.uint8, np.int16, np.uint64, np.float16, np.float32, np.complex64])
def test_any_numpy_number_type_is_a_field(world, scalar):
    kind = type("Cell", (tecs.Packed,), {"__annotations__": {"value": scalar}})
    first, second = world.spawn(kind(0)), world.spawn(kind(0))
    world.commit()
    world.get(second, kind).value = 1
    world.despawn(first)
    world.load_snapshot(world.save_snapshot())
    [(_, column)] = world.query(kind).chunks()
    assert (column.value.dtype, column.value.tolist()) == (scalar, [1])


@pytest.mark.parametrize("annotation", [str, list[int], np.floating, np.str_])
def test_other_field_types_are_refused_with_the_class(annotation):
    with pytest.raises(tecs.ComponentError, match=r"Cell\.value"):
        type("Cell", (tecs.Packed,), {"__annotations__": {"value": annotation}})


@pytest.mark.parametrize(
    ("field", "value"),
    [("level", 128), ("level", 1.5), ("gold", 2**63), ("gold", "1"), ("awake", 2), ("weight", 1e39), ("weight", None)],
)
def test_a_value_that_does_not_fit_is_refused_on_every_way_in(world, field, value):
    entity = world.spawn(Stats())
    for write in (
        lambda: world.spawn(Stats(**{field: value})),
        lambda: world.set(entity, dataclasses.replace(Stats(level=2), **{field: value})),
        lambda: setattr(world.get(entity, Stats), field, value),
        lambda: world.spawn_many(2, Stats(**{field: value})),
        lambda: world.spawn_many(2, Stats(**{field: [0, value]})),
        lambda: world.spawn_many(2, Stats(**{field: np.array([value, value])})),
    ):
        with pytest.raises(tecs.ComponentError, match=f"Stats.{field}"):
            write()
    world.commit()
    assert list(world.query(Stats)) == [(entity, Stats())]


def test_spawn_many_takes_scalars_arrays_lists_and_tags(world):
    x, healths = np.arange(3.0), [Health(hp) for hp in range(3)]
    ids = world.spawn_many(3, Position(x, 5), healths, Enemy, [EntityKey(key) for key in "abc"])
    x[:] = -1
    healths.clear()
    assert world.by_key("c") == ids[2]
    expected = [(entity, Position(n, 5), Health(n)) for n, entity in enumerate(ids.tolist())]
    ids[:] = 0
    world.commit()
    assert list(world.query(Position, Health, include=[Enemy])) == expected


@pytest.mark.parametrize(
    "arguments",
    [
        (-1, Enemy),
        (2.0, Enemy),
        (10**12, Position()),
        (2, Position(np.zeros(3))),
        (2, Position(np.zeros((2, 1)))),
        (2, Health()),
        (2, [Health()]),
        (2, [Health(), Enemy()]),
        (2, [Health, Health]),
        (2, [EntityKey("a"), EntityKey("a")]),
        (2, [EntityKey("a"), EntityKey("taken")]),
    ],
)
def test_bad_bulk_input_changes_nothing(world, arguments):
    world.spawn(EntityKey("taken"))
    before = world.save_snapshot()
    with pytest.raises(tecs.TecsError):
        world.spawn_many(*arguments)
    assert world.save_snapshot() == before
    assert world.by_key("a") is None


def test_no_entities_is_a_valid_count(world):
    assert world.spawn_many(0, Position(), [], Enemy).tolist() == []
    world.despawn_many([])
    world.commit()
    assert len(world) == 0


@pytest.mark.parametrize(
    "wrong", [[1, "2"], [False, True], np.arange(1.0, 51.0), np.ones(50, bool), np.ones((50, 2), int), 1]
)
def test_despawn_many_refuses_what_are_not_ids_before_anything_changes(world, wrong):
    world.spawn_many(50, Enemy)
    with pytest.raises(tecs.ArgumentError):
        world.despawn_many(wrong)
    world.commit()
    assert len(world) == 50


def test_assigning_to_a_column_writes_into_it(world):
    ids = world.spawn_many(2, Position(), Stats())
    world.commit()
    for chunk_ids, position, stats in world.query(Position, Stats).chunks():
        position.x = np.array([1, 2])
        position.y = 7
        position.x += 1
        with pytest.raises(tecs.ComponentError, match=r"Stats\.gold"):
            stats.gold = 1.5
        with pytest.raises(tecs.ComponentError, match="overflows"):
            stats.level = np.array([1, 200])
        with pytest.raises(AttributeError):
            position.z = 1
        with pytest.raises(ValueError, match="read-only"):
            chunk_ids[0] = 0
    assert world.get(ids[1], Position) == Position(3, 7)
