"""Where and when commands run, and what a failing one can do to the game."""

import asyncio
import json
import threading
import time

import pytest
from websockets.asyncio.client import connect

import tecs
from debugserver import CommandError, DebugServer
from tests.debugserver.harness import PATIENCE, Enemy, RawSocket, eventually, kind, request, text_frame


def test_commands_run_on_the_games_thread_after_startup_and_before_the_frame(world, server, wire):
    order = []
    world.add_system(lambda dt, world: order.append("startup"), phase=tecs.Phase.STARTUP)
    world.add_system(lambda dt, world: order.append("first"), phase=tecs.Phase.FIRST)
    server.command(lambda: order.append(threading.current_thread()), name="note")
    wire.start("note")
    wire.settle()
    assert order == []
    world.update(0.01)
    assert order == ["startup", threading.current_thread(), "first"]


def test_each_command_starts_and_ends_with_a_barrier(world, server, wire):
    server.command(lambda world: (len(world), world.spawn(Enemy))[0], name="count_then_spawn")
    world.spawn(Enemy)
    id = wire.start("count_then_spawn")
    wire.settle()
    server.poll()
    assert (wire.result(id), len(world)) == (4, 5)


def test_a_frame_serves_at_least_one_request_and_stops_when_its_time_is_spent(world, server, wire):
    frames = []

    @server.command
    def slow():
        frames.append(world.frame)
        time.sleep(0.003)

    for _ in range(3):
        wire.start("slow")
    wire.settle()
    for _ in range(3):
        world.update(0.01)
    assert frames == [0, 1, 2]


def test_clients_take_turns(world, server, dial):
    served = []
    server.command(lambda who: served.append(who), name="note")
    for who, requests in (("a", 50), ("b", 2), ("c", 1)):
        wire = dial(server)
        for _ in range(requests):
            wire.start("note", who)
        wire.settle()
    while len(served) < 7:
        world.update(0.01)
    assert "".join(served[:7]) == "abcabaa"


def test_poll_says_whether_a_command_changed_the_world(server, wire):
    def poll_after(method, *params):
        wire.start(method, *params)
        wire.settle()
        return server.poll()

    assert server.poll() is False
    assert poll_after("info") is False
    assert poll_after("watch", "info") is False
    assert poll_after("step", 1, None, "Nonsense") is False
    assert poll_after("record.start") is False
    assert poll_after("step") is True
    assert server.poll() is False


def test_poll_serves_commands_as_they_arrive_for_its_whole_timeout(server, wire):
    polling = threading.Thread(target=server.poll, args=[10 * PATIENCE])
    polling.start()
    assert [wire.call("step")["frame"] for _ in range(3)] == [1, 2, 3]
    assert polling.is_alive()
    server.close()
    polling.join(PATIENCE)
    assert not polling.is_alive()


def test_poll_inside_a_system_shows_no_half_frame(world, server, wire):
    def blocks_for_input(dt, world):
        wire.start("freeze")
        wire.settle()
        assert not server.poll()

    world.add_system(blocks_for_input)
    world.update(0.01)
    assert not world.frozen
    assert server.poll()


def test_a_command_may_update_the_world_or_poll(server, wire):
    server.command(lambda world: [world.update(0.01), server.poll(), world.frame][-1], name="turn")
    ids = [wire.start("turn"), wire.start("turn")]
    wire.settle()
    eventually(lambda: server.poll() and not server.poll())
    assert [wire.result(id) for id in ids] == [1, 2]


@pytest.fixture
def blocking_game(server):
    """A game that sleeps until `on_request` wakes it. Gives the threads that woke it."""
    woken, wakers, over = threading.Semaphore(0), set(), threading.Event()
    server.on_request = lambda: (wakers.add(threading.current_thread()), woken.release())

    def play():
        while woken.acquire() and not over.is_set():
            server.poll()

    game = threading.Thread(target=play, daemon=True)
    game.start()
    yield wakers
    over.set()
    woken.release()
    game.join(PATIENCE)


def test_on_request_wakes_a_blocked_game_from_the_servers_thread(blocking_game, wire):
    assert wire.call("info")["entities"] == 3
    assert [thread.name for thread in blocking_game] == ["tecs debug server"]


def test_a_blocked_game_is_woken_for_long_steps_and_watches(blocking_game, server, wire):
    ticks = iter(range(10**6))
    server.command(lambda: next(ticks), name="tick", read_only=True)
    assert wire.call("step", 20_000)["frame"] == 20_000
    watch = wire.call("watch", "tick", None, 50)["watch"]
    assert [wire.update(watch)["result"] for _ in range(3)] == [0, 1, 2]


def test_an_on_request_that_raises_is_logged_and_harms_nothing(server, live, caplog):
    server.on_request = lambda: 1 / 0
    assert live.call("info")["entities"] == live.call("info")["entities"] == 3
    assert "ZeroDivisionError" in caplog.text


async def test_async_with_serves_on_its_event_loop_with_no_ticking_world(world):
    async with DebugServer(world) as server, connect(server.url, proxy=None) as socket:
        server.command(lambda: threading.get_ident(), name="thread")

        async def call(method, *params):
            await socket.send(json.dumps(request(method, params, id=1)))
            return json.loads(await socket.recv())["result"]

        assert await call("thread") == threading.get_ident()
        assert (await call("step", 20_000))["frame"] == 20_000
        asyncio.get_running_loop().call_later(0.05, world.push_state, "pause")
        assert await call("wait", "pause") == {"frame": 20_000}


def test_a_request_that_is_not_started_in_time_fails_and_never_runs(world, serve, dial):
    wire = dial(serve(timeout=0.05))
    wire.send(request("speed", [2]))
    wire.start_batch(["speed", [3]], ["nonsense"])
    error = wire.refusal("freeze")
    assert (error["code"], error["data"]["kind"]) == (-32000, "not_ticking")
    assert "test_a_request_that_is_not_started_in_time" in error["data"]["stack"]
    assert [kind(reply) for reply in wire.batch_reply()] == ["not_ticking", "unknown_command"]
    assert wire.call("ping")["idle_s"] >= 0.05
    world.update(0.01)
    assert (world.frozen, world.speed) == (False, 1)


def test_a_command_that_has_started_may_outlast_the_timeout(serve, dial, play):
    server = serve(timeout=0.5)
    started, release = threading.Event(), threading.Event()
    server.command(lambda: started.set() or release.wait(PATIENCE), name="block")
    wire = dial(server)
    play()
    blocked = wire.start("block")
    started.wait(PATIENCE)
    assert "in wait" in wire.refusal("info")["data"]["stack"]
    release.set()
    assert wire.result(blocked) is True


def test_a_reply_does_not_wait_for_a_later_command_that_hangs(server, wire):
    release = threading.Event()
    server.command(lambda: release.wait(PATIENCE * 2), name="block")
    quick = wire.start("info")
    wire.start("block")
    wire.settle()
    threading.Thread(target=server.poll).start()
    assert wire.result(quick)["entities"] == 3
    release.set()


@pytest.mark.parametrize(
    "error",
    [ValueError("boom"), RecursionError(), StopIteration(), GeneratorExit(), asyncio.CancelledError()],
)
def test_a_failing_command_gives_its_traceback_and_the_game_runs_on(server, live, error):
    @server.command
    def explode():
        raise error

    failure = live.refusal("explode")
    assert (failure["code"], failure["data"]["kind"]) == (-32000, "command_failed")
    assert type(error).__name__ in failure["message"]
    assert "in explode" in failure["data"]["traceback"]
    assert live.call("info")["entities"] == 3


def test_an_error_that_cannot_be_printed_or_encoded_is_still_answered(server, live):
    class UnprintableError(Exception):
        def __str__(self):
            raise RuntimeError

    @server.command
    def explode(unprintable: bool):
        raise UnprintableError if unprintable else CommandError("mine", "no", culprit=object())

    assert "UnprintableError" in live.refusal("explode", True)["message"]
    assert live.refusal("explode", False)["data"]["culprit"]["$type"] == "object"


def test_an_observer_that_raises_at_the_closing_barrier_is_a_hook_failure(world, server, wire):
    world.observe(0, tecs.OnSpawn, lambda event: 1 / 0)
    server.command(lambda world: world.spawn(Enemy), name="summon")
    id = wire.start("summon")
    wire.settle()
    assert server.poll()
    error = wire.reply(id)["error"]
    assert (error["data"]["kind"], len(world)) == ("hook_failed", 4)
    assert "ZeroDivisionError" in error["data"]["traceback"]


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit])
def test_a_wish_to_exit_always_reaches_the_game(world, server, wire, error):
    @server.command
    def leave():
        raise error

    id = wire.start("leave")
    wire.settle()
    with pytest.raises(error):
        world.update(0.01)
    assert kind(wire.reply(id)) == "interrupted"
    wire.start("freeze")
    wire.settle()
    world.update(0.01)
    assert world.frozen


def test_a_client_that_leaves_takes_back_its_requests_but_not_its_notifications(world, server, dial):
    seen = []
    server.command(lambda number: seen.append(number), name="note")
    with dial(server) as wire:
        wire.start("freeze")
        for number in range(200):
            wire.send(request("note", [number]))
    eventually(lambda: (server.poll(), len(seen) == 200)[1])
    assert (seen, world.frozen) == (list(range(200)), False)


def test_a_client_that_vanishes_in_the_middle_of_a_request_harms_nobody(server, live):
    with RawSocket(server.url) as raw:
        raw.socket.sendall(text_frame(request("freeze", id=1))[:-5])
    assert live.call("info")["frozen"] is False
