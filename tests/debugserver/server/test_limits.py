"""Each limit at its edge, and clients that stall or flood."""

import gc
import json
import socket
import time
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.frames import Frame, Opcode

from debugserver import CommandError
from debugserver.server.transport import websocket
from tests.debugserver.harness import PATIENCE, RawSocket, eventually, kind, request, text_frame

MIB = 1 << 20


def padded(message, size):
    return json.dumps(message).ljust(size)


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize("fragments", [1, 3])
def test_a_request_over_one_mebibyte_closes_with_1009(wire, fragments):
    wire.send(padded(request("ping", id=1), MIB))
    assert wire.result(1)["frame"] == 0
    with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012
        wire.socket.send([" " * (MIB // fragments + 1)] * fragments)
        wire.receive()
    assert closed.value.rcvd.code == 1009


@pytest.mark.parametrize("collecting", [True, False])
def test_a_long_request_leaves_the_garbage_collector_as_the_game_set_it(wire, cleanup, collecting):
    cleanup.callback(gc.enable)
    if not collecting:
        gc.disable()
    wire.send(padded(request("ping", id=1), MIB))
    assert (wire.result(1)["frame"], gc.isenabled()) == (0, collecting)


def test_a_reply_over_eight_mebibytes_is_refused(server, live):
    live.call("freeze")  # Lifts the throttle.

    @server.command
    def complain(size: int):
        raise CommandError("long", "x" * size)

    assert live.refusal("complain", 8 * MIB - 200)["data"]["kind"] == "long"
    assert live.refusal("complain", 8 * MIB)["data"]["kind"] == "limit"
    replies = live.batch(*[["complain", [3 * MIB]]] * 3, ["info"])
    assert [kind(reply) for reply in replies[:3]] == ["long", "long", "limit"]
    assert replies[3]["result"]["entities"] == 3


def test_a_request_may_nest_64_deep(server, live):
    server.command(lambda value: None, name="take")
    template = '{"jsonrpc": "2.0", "method": "take", "params": [%s], "id": "mine"}'
    for value in (nested(62), json.dumps('"\\' + "[" * 200), json.dumps([[]] * 200)):
        live.send(template % value)
        assert live.result("mine") is None
    for value in (nested(63), "[[]," * 62 + "0" + "]" * 62, nested(200_000), '{"id": 1, "a":' * 100 + "0" + "}" * 100):
        live.send(template % value)
        assert kind(live.reply("mine")) == "limit"


def test_a_batch_holds_256_requests(live):
    assert len(live.batch(*[["info"]] * 256)) == 256
    live.start_batch(*[["freeze"]] * 257)
    assert kind(live.reply(None)) == "limit"
    assert live.call("info")["frozen"] is False


def test_the_33rd_connection_gets_503_until_one_leaves(server, dial):
    wires = [dial(server) for _ in range(32)]
    with pytest.raises(InvalidStatus, match="503"):
        dial(server)
    wires[0].close()
    dial(server).settle()


def test_sockets_that_never_shake_hands_take_no_place_and_are_dropped(server, dial, cleanup, monkeypatch):
    def silent_socket():
        address = ("127.0.0.1", urlsplit(server.url).port)
        return cleanup.enter_context(socket.create_connection(address, PATIENCE))

    monkeypatch.setattr(websocket, "HANDSHAKE_SECONDS", 10 * PATIENCE)
    oldest = silent_socket()
    for _ in range(10):
        for _ in range(10):
            silent_socket()
        with dial(server) as wire:
            wire.settle()
    assert oldest.recv(1) == b""
    monkeypatch.setattr(websocket, "HANDSHAKE_SECONDS", 0.05)
    assert silent_socket().recv(1) == b""


@pytest.mark.parametrize(("count", "size"), [(256, 0), (4, MIB)])
def test_a_client_with_too_much_waiting_is_not_read_until_some_finishes(server, dial, count, size):
    full, other = dial(server), dial(server)
    for _ in range(count - 1):
        full.send(padded(request("info"), size))
    full.settle()
    full.send(padded(request("info"), size))
    ping = full.start("ping")
    other.settle()
    with pytest.raises(TimeoutError):
        full.socket.recv(0.1)
    server.poll()
    assert full.result(ping)["frame"] == 0


@pytest.mark.parametrize(
    "frame",
    [
        text_frame(request("info", id=1)),
        text_frame(request("rpc.discover", id=1)),
        text_frame("not a request"),
        Frame(Opcode.PING, b"x" * 125).serialize(mask=True),
    ],
    ids=["queued", "immediate", "invalid", "pings"],
)
def test_a_client_that_never_reads_is_no_longer_read_and_delays_nobody(server, live, frame):
    live.call("freeze")
    with RawSocket(server.url) as stalled:
        assert stalled.flood(frame, 64 * MIB) < 64 * MIB
        assert live.call("info")["entities"] == 3


def test_nothing_more_is_made_for_a_client_that_stopped_reading_until_it_reads(serve, dial, play):
    server = serve(timeout=PATIENCE, frozen=True)
    made = []

    @server.command
    def big():
        made.append(time.sleep(0.003))
        return ["x" * 5000] * 100

    other = dial(server)
    play()
    with RawSocket(server.url) as slow:
        slow.send(*[request("big", id=id) for id in range(60)])
        eventually(lambda: made)
        for _ in range(80):
            other.call("info")
        assert len(made) < 30
        assert [slow.receive()["id"] for _ in range(60)] == list(range(60))


def test_a_costly_client_is_held_back_while_the_game_ticks(world, serve, dial, play):
    server = serve(timeout=PATIENCE)

    @server.command
    def burn():
        end = time.thread_time() + 0.01
        while time.thread_time() < end:
            pass
        return world.frame

    wire = dial(server)
    play()
    frames = [wire.result(id) for id in [wire.start("burn") for _ in range(11)]]
    # Unthrottled, they would run on eleven frames in a row.
    assert frames[-1] - frames[0] > 20
