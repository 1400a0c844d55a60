"""Whole random requests: each is answered, none reaches the game loop, and a refused one changes nothing."""

import json
import logging
import random

import pytest

from benchmarks.random_requests import RandomRequests
from tests.debugserver.harness import Position, eventually, kind, request

WORDS = {
    "state": ["game", "pause", "puase"],
    "component": ["Health", "Position", "Enemy", "Paused", "EntityKey", "Helth"],
    "entity": ["player", "nobody", 1, 2, 3, 4],
    "filter": ["Enemy", "Health.hp < 5", "not Paused", "state is None", "Position.z", "Bos", "id > 2"],
    "path": ["Health.hp", "Position.x", "Position", "Health._x", "EntityKey.value", "Health.hp[0]"],
    "sort": ["-Health.hp", "Position.x", "id", "Enemy"],
    "system": ["drift", "drif"],
    "snapshot": ["one", "two"],
    "components": [
        {"Health": {"hp": 3}, "Enemy": {}},
        {"Position": {}, "Health": {"hp": "x"}},
        {"Enemy": {}},
    ],
    "fields": [{"hp": 1}, {"x": 2.5}, {"value": "player"}],
    "value": [1, 2.5, "text"],
}
# What a refused command must leave as it was, besides the world.
DEBUGGER_STATE = [["info"], ["systems"], ["history"], ["breakpoint.list"], ["trace.list"], ["timeline"]]


def fingerprint(world, replies):
    info, systems, *others = (reply["result"] for reply in replies)
    switches = [system["enabled"] for system in systems["systems"]]
    return world.save_snapshot(), info["frozen"], info["speed"], info["stopped"], switches, others


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_random_requests_are_answered_and_refusals_change_nothing(world, server, wire, caplog, seed):
    @world.system
    def drift(dt, world):
        for _, position in world.query(Position).chunks():
            position.x += dt

    def in_one_batch(*calls):
        ended.clear()
        wire.start_batch(*calls, ["end"])
        wire.settle()
        while not ended:
            server.poll()
        return wire.batch_reply()[:-1]

    requests = RandomRequests(wire.call("rpc.discover"), WORDS, seed)
    kinds, ended = set(), []
    server.command(lambda: ended.append(True), name="end")
    for _ in range(500):
        call = requests.next()
        before = fingerprint(world, in_one_batch(*DEBUGGER_STATE))
        reply, *after = in_one_batch(call, *DEBUGGER_STATE)
        kinds.add(kind(reply) if "error" in reply else "result")
        if "error" in reply:
            assert kind(reply) not in ("command_failed", "hook_failed"), (call, reply)
            assert fingerprint(world, after) == before, (call, reply)
        world.update(0.01)
        wire.unread.clear()
    assert kinds >= {"result", "invalid_params", "unknown_state", "unknown_entity", "bad_filter"}
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []


def test_damaged_messages_never_break_the_connection(live, caplog):
    chance = random.Random(0)
    whole = json.dumps([request("entities", {"where": "Enemy", "values": ["Health"]}, id='a\\"[')] * 30)
    for _ in range(500):
        text = list(whole[chance.randrange(2) : chance.choice([120, None])])
        for _ in range(chance.randint(1, 4)):
            text[chance.randrange(len(text))] = chance.choice(['"', "\\", "[" * 70, "}", ",", "\0", "1", ""])
        live.send("".join(text))
    assert live.call("info")["entities"] == 3
    eventually(lambda: live.call("info") and len(live.unread) >= 500)  # A long read may be overtaken.
    assert len(live.unread) == 500
    assert caplog.text == ""
