import weakref

import numpy as np
import pytest

import tecs
from tecs import Phase
from tecs.introspect import Effect, Monitor, View
from tests.tecs.parts import Enemy, Health, Position, fail


class Diary(Monitor):
    def __init__(self):
        self.entries = []

    def between_frames(self):
        self.entries.append("between")

    def frame_finished(self):
        self.entries.append("frame")

    def system_finished(self, system, seconds):
        self.entries.append(system.name)

    def system_failed(self, system, error):
        self.entries.append(f"{system.name}: {error}")
        return True

    def transition_started(self, transition):
        self.entries.append((transition.kind, transition.stack))

    def policy_staged(self, effect):
        self.entries.append(effect.action)

    def despawning(self, ids, state):
        self.entries.append((ids.tolist(), state))


@pytest.fixture
def diary(world):
    monitor = Diary()
    world.add_monitor(monitor)
    return monitor.entries


def test_a_monitor_follows_a_frame(world, diary):
    world.add_system(lambda dt, world: (world.push_state("game"), world.spawn()), Phase.STARTUP, "start")
    world.add_system(lambda dt, world: world.pop_state(), name="leave")
    world.update(0)
    leaving = [("pop", ()), "despawn", "despawn", ([1], "game"), "leave"]
    assert diary == [("push", ("game",)), "start", "between", *leaving, "frame"]


def test_a_caught_error_ends_the_frame_and_the_system_rests_while_frozen(world, diary):
    world.add_system(fail, Phase.RENDER)
    world.add_system(print, Phase.LAST)
    world.update(0)
    world.frozen = True
    world.update(0)
    world.step()
    assert diary == ["between", "fail: planted", "frame", "between", "fail: planted", "frame"]


def test_a_caught_startup_error_is_tried_again_when_the_world_runs(world, diary):
    world.add_system(lambda dt, world: world.resources[Health], Phase.STARTUP, "first")
    world.add_system(lambda dt, world: None, Phase.STARTUP, "second")
    world.update(0)
    world.frozen = True
    world.update(0)
    world.resources.add(Health())
    world.step()
    assert diary[1:] == ["between", "between", "first", "second", "frame"]


def test_a_plan_runs_nothing(world):
    world.push_state("game")
    assert View(world).plan("push", "pause") == [Effect("game", "on_blur", "pause", None)]
    assert world.list_states() == ["game"]


@pytest.mark.parametrize("shapes", [1, 12])
def test_pages_stay_put_when_rows_move(world, shapes):
    marks = [type(f"Mark{number}", (tecs.Tag,), {}) for number in range(shapes)]
    ids = [world.spawn(Position(), marks[number % shapes]) for number in range(30)]
    other = world.spawn(Health())
    world.set(ids[11], Enemy)
    world.commit()
    view = View(world)
    placed = [table for table in view.tables() if Position in table.types]
    assert view.page(placed, 10, 5) == view.page(view.tables(), 10, 5) == ids[10:15]
    assert view.page([*placed, np.array([other])], 29, 5) == [ids[29], other]


def test_a_page_is_found_anywhere_in_a_large_world_and_its_rows_with_it():
    world = tecs.World()
    ids = world.spawn_many(30_000, [tecs.Name(str(at)) for at in range(30_000)]).tolist()
    world.despawn_many(ids[5_000:20_000] + ids[::3])
    world.commit()
    view, living = View(world), list(filter(world.is_alive, ids))
    for offset, limit in ((0, 0), (3_300, 100), (6_000, 4_000), (9_990, 50), (10_000, 5)):
        page = view.page(view.tables(), offset, limit)
        assert page == living[offset : offset + limit]
        places = {entity: (table, row) for table, rows in view.locate_all(page).items() for entity, row in rows.items()}
        assert places == {entity: view.locate(entity) for entity in page}


def test_a_checkpoint_opens_as_a_scratch_world(world):
    world.push_state("game")
    entity = world.spawn(Health(1), Position(2, 0))
    checkpoint = world.checkpoint()
    world.pop_state()
    world.commit()
    scratch = View(world).open(checkpoint)
    table, row = View(scratch).locate(entity)
    assert (table.states, table.column(Health)[row].hp, table.column(Position)["x"][row]) == (["game"], 1, 2)
    assert len(world) == 0


def test_a_checkpoint_that_was_opened_for_a_while_leaves_no_components_for_the_collector_and_stays_whole():
    world = tecs.World()
    first, *_ = world.spawn_many(10, [Health(at) for at in range(10)]).tolist()
    checkpoint = world.checkpoint()
    for _ in range(2):
        with View(world).opened(checkpoint, lambda: None) as then:
            [table] = then.tables()
            assert [each.hp for each in table.column(Health)] == list(range(10))
            copy = weakref.ref(table.column(Health)[3])
        assert (copy(), world.get(first, Health).hp) == (None, 0)
