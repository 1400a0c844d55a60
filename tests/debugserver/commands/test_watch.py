import itertools
import socket
import time

import pytest

from tests.debugserver.harness import Enemy, RawSocket, eventually, request


@pytest.fixture
def box(server):
    """A value that the command `peek` shows, with a count of its runs."""
    box = {"value": 0, "runs": 0}

    @server.command(read_only=True)
    def peek(divide: int = 1):
        box["runs"] += 1
        return 10 // box["value"] if divide == 0 else box["value"]

    return box


def after_more_runs(box):
    runs = box["runs"]
    eventually(lambda: box["runs"] > runs + 2)


def test_the_first_update_comes_at_once_and_after_the_reply(world, wire, box):
    id = wire.start("watch", "peek", None, 0.001)
    wire.settle()
    world.update(0.01)
    reply, update = wire.receive(), wire.receive()
    assert reply["id"] == id
    params = {"watch": reply["result"]["watch"], "frame": 0, "result": 0}
    assert update == {"jsonrpc": "2.0", "method": "watch.update", "params": params}


def test_an_update_comes_only_when_the_result_changes(live, box):
    watch = live.call("watch", "peek", [], 200)["watch"]
    assert live.update(watch)["result"] == 0
    after_more_runs(box)
    box["value"] = 1
    assert live.update(watch)["result"] == 1


def test_a_failure_is_an_update_and_the_watch_goes_on(live, box):
    watch = live.call("watch", "peek", {"divide": 0}, 200)["watch"]
    update = live.update(watch)
    assert (update["error"]["data"]["kind"], "result" in update) == ("command_failed", False)
    box["value"] = 2
    assert live.update(watch)["result"] == 5


def test_updates_come_no_faster_than_asked(server, live):
    server.command(lambda: time.perf_counter(), name="clock", read_only=True)
    watch = live.call("watch", "clock", [], 50)["watch"]
    times = [live.update(watch)["result"] for _ in range(11)]
    assert times[-1] - times[0] > 9 / 50


def test_cancelling_one_of_two_watches_leaves_the_other(live, box):
    first, second = (live.call("watch", "peek", [], 200)["watch"] for _ in range(2))
    assert live.update(first)["result"] == live.update(second)["result"] == 0
    live.call("unwatch", first)
    for box["value"] in (1, 2):
        assert live.update(second)["result"] == box["value"]
    assert live.unread == []


def test_a_watch_belongs_to_its_connection(server, live, dial):
    watch = live.call("watch", "info")["watch"]
    assert dial(server).refusal("unwatch", watch)["data"]["kind"] == "unknown_watch"
    live.call("unwatch", watch)
    assert live.refusal("unwatch", watch)["data"]["kind"] == "unknown_watch"


def test_a_watch_ends_with_its_connection(server, live, dial, box):
    with dial(server) as leaving:
        leaving.call("watch", "peek", [], 1000)
    live.call("info")
    runs = box["runs"]
    for _ in range(20):
        live.call("info")
    assert box["runs"] == runs


@pytest.mark.parametrize(
    ("params", "kind"),
    [
        (["freeze"], "not_watchable"),
        (["wait"], "not_watchable"),
        (["watch", ["info"]], "not_watchable"),
        (["inf"], "unknown_command"),
        (["info", {"x": 1}], "invalid_params"),
    ],
)
def test_only_a_valid_read_can_be_watched(live, params, kind):
    assert live.refusal("watch", *params)["data"]["kind"] == kind


def test_a_connection_may_have_64_watches(server, live, dial, box):
    watches = [reply["result"]["watch"] for reply in live.batch(*[["watch", ["peek"]]] * 64)]
    assert live.refusal("watch", "peek")["data"]["kind"] == "limit"
    dial(server).call("watch", "peek")
    live.call("unwatch", watches[0])
    live.call("watch", "peek")


def test_a_costly_watch_slows_down_and_a_cheap_one_does_not(server, live):
    counter = itertools.count()
    server.command(lambda: next(counter), name="cheap", read_only=True)
    server.command(lambda: time.sleep(0.01) or time.perf_counter(), name="costly", read_only=True)
    costly, cheap = (live.call("watch", name, [], 100)["watch"] for name in ("costly", "cheap"))
    times = [live.update(costly)["result"] for _ in range(8)]
    assert times[7] - times[5] > 2 * 0.01 / 0.05
    assert [live.update(cheap)["result"] for _ in range(8)] == list(range(8))
    assert len([message for message in live.unread if message["params"]["watch"] == costly]) < 4


def test_a_slow_client_gets_the_newest_result_and_not_a_backlog(server, live, box):
    server.command(lambda: [box["value"], *["x" * 9000] * 50], name="big", read_only=True)
    with RawSocket(server.url) as slow:
        slow.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)  # Or the system holds megabytes for it.
        slow.send(request("watch", ["big", [], 1000]))
        slow.receive()
        for box["value"] in range(1, 301):
            live.call("info")
        seen = [slow.receive()["params"]["result"][0]]
        while seen[-1] != 300:
            seen.append(slow.receive()["params"]["result"][0])
    assert len(seen) < 10


def test_a_watch_stays_true_when_time_goes_backwards(world, server):
    start = world.checkpoint()
    with server.client() as game:
        game.step(50)
        world.spawn(Enemy)
        updates = game.watch_updates("entities", where="Enemy", hz=200)
        assert next(updates).result["total"] == 3
        world.restore(start)
        update = next(updates)
        assert (update.frame, update.result["total"]) == (0, 2)
