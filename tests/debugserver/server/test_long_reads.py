"""Reading work that is too long for one frame."""

import gc
import weakref

import pytest

from debugserver.inspection.slicing import Task, yield_to_game
from debugserver.server.dispatch import reading
from tecs.introspect import View
from tests.debugserver.harness import Health, eventually, kind

UNITS = 20_000


@pytest.fixture
def crowd(world, monkeypatch):
    """Everyone loses a point in each frame, and any read that pauses counts as long."""
    monkeypatch.setattr(reading, "FIRST_SLICE_SECONDS", 0)
    monkeypatch.setattr(reading, "_CAPTURE_SECONDS", 0)
    monkeypatch.setattr("debugserver.server.dispatch.scheduler.SHORT_PIECE_SECONDS", 0)
    monkeypatch.setattr("debugserver.server.dispatch.scheduler.BUDGET_SECONDS", 0.0001)
    world.despawn_many(world.query(Health).entities())
    healths = [Health(0) for _ in range(UNITS)]
    world.spawn_many(UNITS, healths)

    def tire(dt, world):
        for health in healths[:: UNITS // 100]:
            health.hp -= 1

    world.add_system(tire)


def play_until_replied(world, wire, id):
    def has_reply():
        world.update(0.01)
        wire.settle()
        return any(isinstance(each, list) or each.get("id") == id for each in wire.unread)

    eventually(has_reply)


def test_a_long_read_lets_frames_pass_and_still_describes_one_moment(world, wire, crowd):
    world.update(0.01)
    id = wire.start("entities", where="Health.hp < 0", values=["Health"], sort="Health.hp")
    wire.settle()
    play_until_replied(world, wire, id)
    page = wire.result(id)
    assert world.frame > 2
    assert (page["total"], {row["values"]["Health"]["hp"] for row in page["entities"]}) == (100, {-1})


def test_a_batch_with_long_reads_keeps_its_order_and_sees_its_own_writes(world, wire, crowd):
    count = ["entities", {"where": "Health.hp == 7", "limit": 0}]
    wire.start_batch(count, ["spawn", [{"Health": {"hp": 7}}]], count, ["entities", ["Helth"]])
    wire.settle()
    play_until_replied(world, wire, None)
    before, _, after, misspelt = wire.batch_reply()
    assert (before["result"]["total"], after["result"]["total"], kind(misspelt)) == (0, 1, "unknown_component")


def test_a_long_read_can_be_cancelled_and_holds_up_no_other_request(world, wire, crowd):
    id = wire.start("entities", where="Health.hp < 0")
    cancel = wire.start("rpc.cancel", id)
    wire.settle()
    play_until_replied(world, wire, cancel)
    assert (wire.result(cancel), kind(wire.reply(id))) == ({"cancelled": True}, "cancelled")
    again = wire.start("rpc.cancel", id)
    wire.settle()
    play_until_replied(world, wire, again)
    assert wire.result(again) == {"cancelled": False}


def test_a_long_read_can_be_watched(world, wire, crowd, play):
    play()
    watch = wire.call("watch", "entities", {"where": "Health.hp < 0", "values": ["Health"], "limit": 1})["watch"]
    for update in (wire.update(watch), wire.update(watch)):
        assert update["result"]["entities"][0]["values"]["Health"]["hp"] == -update["frame"]


def test_a_wait_and_a_step_can_be_cancelled(world, live):
    for id in (live.start("wait", "pause", None, None, 60), live.start("step", 100_000)):
        live.call("rpc.cancel", id)
        assert kind(live.reply(id)) == "cancelled"
    assert live.call("info")["frame"] < 100_000


@pytest.mark.parametrize("ending", ["done", "left", "closed"])
def test_the_collector_waits_for_a_long_read_and_comes_back_however_that_ends(world, server, wire, crowd, ending):
    threshold = gc.get_threshold()
    id = wire.start("entities", where="Health.hp < 0")
    wire.settle()
    world.update(0.01)
    assert gc.get_threshold()[0] == 0
    {"done": lambda: play_until_replied(world, wire, id), "left": wire.close, "closed": server.close}[ending]()
    eventually(lambda: gc.get_threshold() == threshold)


def test_no_collection_comes_on_top_of_a_capture(world, wire, crowd, monkeypatch):
    def capture(view):
        could_collect.append(gc.isenabled())
        return take(view)

    could_collect, take = [], View.capture
    monkeypatch.setattr(View, "capture", capture)
    id = wire.start("entities", where="Health.hp < 0")
    play_until_replied(world, wire, id)
    assert (could_collect, gc.isenabled()) == ([False], True)


def test_a_task_that_is_dropped_midway_lets_go_of_what_it_was_reading():
    def read():
        scratch = Health(0)
        seen.append(weakref.ref(scratch))
        yield_to_game()

    seen, task = [], Task(read)
    assert not task.advance(0)
    assert seen[0]() is not None
    del task
    assert seen[0]() is None
