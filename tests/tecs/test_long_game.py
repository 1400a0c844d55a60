import gc
import tracemalloc
import weakref

import tecs
from tecs.introspect import View
from tests.tecs.parts import Enemy, Health, Position


def test_a_long_game_holds_no_more_tables_or_memory_than_a_short_one(world):
    world.push_state("game")
    world.spawn_many(500, Position())

    def play(first, last):
        for cycle in range(first, last):
            world.push_state("pause")
            world.observe(world.spawn(Health(), tecs.EntityKey(f"menu {cycle}")), Health, print)
            guest = world.spawn(Position(), tecs.EntityKey(f"guest {cycle}"), state="game")
            world.set(guest, Enemy)
            world.commit()
            world.pop_state()
            assert list(world.query(Health, exclude=[Enemy]))
            world.despawn(guest)
            world.update(1 / 60)
        gc.collect()
        return len(View(world).tables()), tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        (tables, memory), (later_tables, later_memory) = play(0, 100), play(100, 800)
    finally:
        tracemalloc.stop()
    assert later_tables == tables
    assert later_memory - memory < 4_000


def test_an_idle_query_does_not_keep_popped_components_alive(world):
    world.push_state("game")
    health = weakref.ref(world.get(world.spawn(Health()), Health))
    world.commit()
    assert len(list(world.query(Health))) == len(list(world.query(Health).chunks())) == 1
    world.pop_state()
    world.commit()
    assert health() is None
