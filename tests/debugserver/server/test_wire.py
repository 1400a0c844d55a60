"""JSON-RPC 2.0, as a client written with bare websockets sees it."""

import json
import math

import pytest

from tests.debugserver.harness import eventually, kind, request


def test_params_go_by_name_or_by_position(live):
    assert live.call("speed", factor=2)["speed"] == 2
    assert live.call("speed", 0.5)["speed"] == 0.5


@pytest.mark.parametrize("id", [0, -3, 1.5, "", "a b", None, 2**60])
def test_a_reply_carries_its_request_id(live, id):
    live.send(request("info", id=id))
    reply = live.receive()
    assert (reply["jsonrpc"], reply["id"], type(reply["id"])) == ("2.0", id, type(id))
    assert set(reply) == {"jsonrpc", "id", "result"}


def test_a_notification_runs_and_is_never_answered(live):
    for notification in (request("freeze"), request("nonsense"), request("speed", ["x"]), request("ping")):
        live.send(notification)
    live.send([request("speed", [3]), request("ping")])
    info = live.call("info")
    assert (info["frozen"], info["speed"], live.unread) == (True, 3, [])


@pytest.mark.parametrize("text", ["", "{", "nope", '{"a": NaN}', '"\\ud800"', "{} {}", "1e999", "9" * 5000])
def test_broken_json_is_a_parse_error_and_the_connection_lives(live, text):
    live.send(text)
    reply = live.receive()
    assert (reply["id"], reply["error"]["code"]) == (None, -32700)
    assert live.call("info")["protocol"] == 1


@pytest.mark.parametrize(
    ("message", "id"),
    [
        (7, None),
        ([], None),
        ({}, None),
        (b'{"jsonrpc": "2.0", "method": "info", "id": 1}', None),
        ({"method": "info", "id": 4}, 4),
        ({"jsonrpc": "1.0", "method": "info", "id": 4}, 4),
        ({"jsonrpc": "2.0", "method": 3, "id": 4}, 4),
        (request("info", "text", id=4), 4),
        (request("info", id=True), None),
        (request("info", id=[1]), None),
    ],
)
def test_json_that_is_no_request_is_invalid(wire, message, id):
    wire.send(message)
    reply = wire.receive()
    assert (reply["id"], reply["error"]["code"]) == (id, -32600)


def test_a_message_may_come_in_fragments(wire):
    text = json.dumps(request("ping", id=1))
    wire.socket.send([text[:10], "", text[10:]])
    assert wire.result(1)["frame"] == 0


def test_an_unknown_command_gets_the_nearest_name(wire):
    error = wire.refusal("freze")
    assert error["code"] == -32601
    assert "'freeze'" in error["message"]


@pytest.mark.parametrize(
    ("method", "params", "named"),
    [
        ("step", {"frams": 2}, ["'frams'", "Did you mean 'frames'"]),
        ("step", {"frames": "2"}, ["'frames'", "int", "str"]),
        ("step", {"frames": True}, ["'frames'"]),
        ("step", {"frames": 1.5}, ["'frames'"]),
        ("step", [0], ["'frames'"]),
        ("step", {"dt": -1}, ["'dt'"]),
        ("step", {"dt": {"$float": "nan"}}, ["'dt'"]),
        ("step", {"world": 1}, ["'world'"]),
        ("speed", {}, ["'factor'"]),
        ("speed", [{"$float": "inf"}], ["'factor'"]),
        ("speed", [{"$int": "9" * 400}], ["'factor'"]),
        ("speed", [1, 2], ["Too many", "factor"]),
        ("wait", {"timeout": {"$float": "nan"}}, ["'timeout'"]),
        ("watch", {"method": "info", "hz": 0}, ["'hz'"]),
        ("ping", {"x": 1}, ["'x'", "no params"]),
    ],
)
def test_a_bad_param_is_named(wire, method, params, named):
    wire.send(request(method, params, id=1))
    error = wire.reply(1)["error"]
    assert error["code"] == -32602
    assert [word for word in named if word not in error["message"]] == []


def test_an_error_does_not_echo_a_huge_name(wire):
    assert len(wire.refusal("x" * 500_000)["message"]) < 300
    assert len(wire.refusal("step", **{"x" * 500_000: 1})["message"]) < 300


def test_tagged_numbers_arrive_as_numbers_at_any_depth(server, live):
    seen = []
    server.command(lambda value: seen.append(value), name="take")
    live.call("take", {"a": [{"$float": "-inf"}, {"$int": str(2**70)}, {"$float": "nan"}, {"$int": "x"}]})
    low, big, nan, untouched = seen[0]["a"]
    assert (low, big, math.isnan(nan), untouched) == (-math.inf, 2**70, True, {"$int": "x"})


def test_text_that_utf8_cannot_hold_still_gets_through(serve, dial, play):
    wire = dial(serve(name="caf\udce9"))
    play()
    assert wire.call("info")["name"] == "caf\\udce9"


def test_requests_start_in_order(server, live):
    seen = []
    server.command(lambda number: seen.append(number), name="note")
    ids = [live.start("note", number) for number in range(600)]
    assert [live.receive()["id"] for _ in ids] == ids
    assert seen == list(range(600))


def test_ping_stack_and_discover_skip_the_queue(wire):
    wire.start("freeze")
    assert wire.call("ping")["frame"] == 0
    assert "test_ping_stack_and_discover_skip_the_queue" in wire.call("stack")["stack"]
    assert wire.call("rpc.discover")["methods"]
    assert len(wire.batch(["ping"], ["stack"])) == 2
    assert wire.unread == []


def test_a_batch_answers_each_request_in_order(live):
    live.send(
        [
            request("speed", [2], id="a"),
            request("freeze"),
            5,
            request("nope", id="b"),
            request("info", id="c"),
        ]
    )
    replies = live.receive()
    assert [reply["id"] for reply in replies] == ["a", None, "b", "c"]
    assert [reply["error"]["code"] for reply in replies[1:3]] == [-32600, -32601]
    assert (replies[3]["result"]["speed"], replies[3]["result"]["frozen"]) == (2, True)


def test_no_frame_runs_inside_a_batch_however_long_it_takes(server, live):
    server.command(lambda: sum(range(100_000)), name="work")
    replies = live.batch(*[["info"], ["work"], ["ping"]] * 20)
    assert len({reply["result"]["frame"] for reply in replies[::3] + replies[2::3]}) == 1


def test_in_a_batch_a_wait_asserts_and_a_step_ends_before_the_next_command(live):
    first, _, last, met, unmet = live.batch(
        ["info"], ["step", [3000]], ["info"], ["wait", ["game"]], ["wait", {"state": "pause", "timeout": 999}]
    )
    assert last["result"]["frame"] == first["result"]["frame"] + 3000 == met["result"]["frame"]
    assert kind(unmet) == "timeout"


def test_a_batch_ends_before_the_next_frame_when_another_client_unfreezes_its_step(server, live, dial):
    other = dial(server)
    live.start_batch(["step", [100_000]], ["info"], ["step", [100_000]], ["info"])
    for _ in range(2):
        eventually(lambda: other.call("info")["frozen"])
        other.call("unfreeze")
    frames = [reply["result"]["frame"] for reply in live.batch_reply()]
    assert frames[0] == frames[1] < frames[2] == frames[3]
