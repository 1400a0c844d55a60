"""The seam through which a tool or another library runs frames, and chooses ids and types."""

import pytest

import tecs
from tecs.introspect import Host, Monitor, View
from tests.tecs.parts import Enemy, Health, Position


class Log(Monitor):
    def __init__(self, world):
        self.lines = []
        world.add_monitor(self)

    def between_frames(self):
        self.lines.append("between")

    def update_finished(self):
        self.lines.append("back")

    def frame_finished(self):
        self.lines.append("frame")

    def system_finished(self, system, seconds):
        self.lines.append(system.name)

    def loaded(self):
        self.lines.append("loaded")


@pytest.fixture
def host():
    host = Host(tecs.World())
    host.take_over("other")
    return host


def test_allowed_frames_run_one_in_each_later_update(world):
    dts = []
    world.add_system(lambda dt, world: dts.append(dt))

    class Stepper(Monitor):
        def between_frames(self):
            world.remove_monitor(self)
            Host(world).allow_frames(2, 0.5)

    world.frozen, world.speed = True, 3
    world.add_monitor(Stepper())
    frames = []
    for _ in range(4):
        world.update(1)
        frames.append(world.frame)
    assert (frames, dts, world.frozen) == ([0, 1, 2, 2], [0.5, 0.5], True)


def test_freezing_again_cancels_allowed_frames(world):
    world.frozen = True
    Host(world).allow_frames(5)
    world.update(1)
    assert View(world).frames_allowed == 4
    world.frozen = True
    world.update(1)
    assert world.frame == 1


def test_monitors_hear_a_host_as_they_hear_update(host):
    log = Log(host.world)
    [system] = host.set_systems({"move": print})

    def body():
        host.begin_system(system)
        host.spawn_as(7, {Health: Health(1)})
        host.end_system(system)
        assert len(host.world) == 1

    assert host.between_frames()
    host.run_frame(body)
    assert log.lines == ["between", "back", "move", "frame"]
    assert host.set_systems({"draw": len, "move": print})[1] is system
    host.world.frozen = True
    assert not host.between_frames()
    with pytest.raises(tecs.ScheduleError, match="on other"):
        host.world.update(1)


def test_a_host_stores_any_value_under_any_id_and_type(host):
    world, view = host.world, View(host.world)
    host.spawn_as(5000, {list: [1], Health: 3})
    host.put(5000, tuple, (2,))
    assert view.foresee(5000) == {list, Health, tuple}
    world.commit()
    assert list(world.query(list, Health, tuple)) == [(5000, [1], 3, (2,))]
    assert (view.is_uniform(list), view.is_uniform(Health)) == (True, False)
    with pytest.raises(tecs.ArgumentError, match="5000"):
        host.spawn_as(5000, {})


def test_a_hosts_scattered_ids_survive_saves_and_checkpoints(host):
    world, log = host.world, Log(host.world)
    host.replace_all({3: {Health: Health(3)}, 900: {Health: Health(9)}})
    checkpoint, save = world.checkpoint(), world.save_snapshot()
    for go_back in (lambda: world.restore(checkpoint), lambda: world.load_snapshot(save)):
        host.replace_all({4: {}})
        go_back()
        assert list(world.query(Health)) == [(3, Health(3)), (900, Health(9))]
        assert host.can_spawn_as(4)
    assert log.lines == ["loaded"] * 5


@pytest.mark.parametrize("count", [1, 100])
def test_a_reserved_entity_comes_back_with_its_id_and_observers(world, count):
    host, hits = Host(world), []
    ids = world.spawn_many(count, Enemy).tolist()
    world.observe(ids[0], str, hits.append)
    host.reserve(ids)
    world.despawn_many(ids)
    world.commit()
    world.emit(ids[0], "unheard")
    others = world.spawn_many(count).tolist()
    tecs.World().load_snapshot(world.save_snapshot())
    host.spawn_as(ids[0], {Position: Position(1, 2), Enemy: Enemy(), tecs.EntityKey: tecs.EntityKey("a")})
    host.release(ids)
    world.commit()
    world.emit(ids[0], "heard")
    assert (world.by_key("a"), world.get(ids[0], Position), hits) == (ids[0], Position(1, 2), ["heard"])
    assert not any(map(host.can_spawn_as, ids))
    later = world.spawn_many(count).tolist()
    assert len({*ids, *others, *later}) == 3 * count
