"""A game's own commands, and the document that describes every command."""

import enum
import json
import re
import threading
from dataclasses import dataclass

import numpy as np
import pytest

import tecs
from debugserver import CommandError, DebugServer
from debugserver.protocol.roles import StateName
from tests.debugserver.harness import Health


class Element(enum.Enum):
    FIRE = "fire"
    ICE = "ice"


@dataclass
class Spell:
    element: Element
    power: float = 1.0


def described(wire, name):
    return next(method for method in wire.call("rpc.discover")["methods"] if method["name"] == name)


def test_a_function_becomes_a_command_with_help_and_a_schema(world, server, live):
    live.call("rpc.discover")

    @server.command
    def heal(world: tecs.World, amount: int = 10) -> int:
        """Heal the player.

        It never overheals.
        """
        health = world.require(world.by_key("player"), Health)
        health.hp += amount
        return health.hp

    assert [live.call("heal"), live.call("heal", 1), live.call("heal", amount=2)] == [20, 21, 23]
    assert live.refusal("heal", "lots")["data"]["param"] == "amount"
    assert described(live, "heal") == {
        "name": "heal",
        "summary": "Heal the player.",
        "description": "Heal the player.\n\nIt never overheals.",
        "params": [
            {
                "name": "amount",
                "description": "",
                "required": False,
                "schema": {"type": "integer", "default": 10},
            }
        ],
        "result": {"name": "result", "schema": {"type": "integer"}},
        "x-access": "write",
        "x-built-in": False,
    }


def test_params_become_their_declared_types(server, live):
    seen = []

    @server.command(name="magic.cast")
    def cast(spell: "Spell", w: "tecs.World", *, at: tuple[int, int] = (0, 0)) -> "NotImportedHere":  # noqa: F821
        seen.append((spell, len(w), at))

    live.call("magic.cast", {"element": "ice"}, [1, 2])
    assert seen == [(Spell(Element.ICE), 3, (1, 2))]
    assert "'spell'" in live.refusal("magic.cast", {"element": "mud"})["message"]


class Way(enum.Enum):
    UP = (0, -1)
    DOWN = (0, 1)


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


@dataclass
class Plan:
    ways: list[Way]
    level: Level = Level.LOW
    then: "Plan | None" = None


@pytest.mark.parametrize(
    ("hint", "sent", "received"),
    [
        (Element | None, "ICE", Element.ICE),
        (Element | None, None, None),
        (Way, "UP", Way.UP),
        (list[Level], ["HIGH", "LOW"], [Level.HIGH, Level.LOW]),
        (tuple[Element, int], ["ICE", 2], (Element.ICE, 2)),
        (dict[Element, Way], {"FIRE": "DOWN"}, {Element.FIRE: Way.DOWN}),
        (Spell, {"element": "ICE", "power": 2.0}, Spell(Element.ICE, 2.0)),
        (
            Plan,
            {"ways": [], "level": "HIGH", "then": {"ways": ["UP"], "level": "LOW", "then": None}},
            Plan([], Level.HIGH, Plan([Way.UP])),
        ),
    ],
)
def test_an_enum_goes_by_its_members_names_wherever_it_stands(server, live, hint, sent, received):
    seen = []

    @server.command
    def echo(value: hint) -> hint:
        seen.append(value)
        return value

    assert (live.call("echo", value=sent), seen) == (sent, [received])
    jsonschema = pytest.importorskip("jsonschema")
    method, components = described(live, "echo"), live.call("rpc.discover")["components"]
    for schema in (method["params"][0]["schema"], method["result"]["schema"]):
        validator = jsonschema.Draft202012Validator({**schema, "components": components})
        assert validator.is_valid(sent)
        assert not validator.is_valid("ice")


def test_an_enums_value_is_still_taken_and_a_wrong_name_gets_the_nearest(server, live):
    @server.command
    def pick(level: Level = Level.HIGH) -> int:
        return level.value

    assert [live.call("pick", given) for given in (1, "1", "LOW", None)] == [1, 1, 1, 2]
    assert described(live, "pick")["params"][0]["schema"]["default"] == "HIGH"
    refusal = live.refusal("pick", "HIHG")
    assert (refusal["code"], "Did you mean 'HIGH'?" in refusal["message"]) == (-32602, True)


def test_a_games_own_command_wins_over_a_later_built_in_which_keeps_a_prefixed_name(server, live):
    server.command(lambda: "mine", name="screenshot")
    assert live.call("screenshot") == "mine"
    assert live.refusal("tecs.screenshot")["data"]["kind"] == "no_window"
    assert [described(live, name)["x-built-in"] for name in ("screenshot", "tecs.screenshot")] == [False, True]


def test_a_game_may_subclass_its_world():
    class Arena(tecs.World): ...

    def frame(arena: Arena) -> int:
        return arena.frame

    with DebugServer(Arena()) as server, server.client() as game:
        server.command(frame)
        game.step(3)
        assert game.frame() == 3


def test_any_result_is_sent_as_strict_json(server, live):
    @server.command
    def odd() -> threading.Thread:
        return [np.float32(1.5), float("nan"), 2**70, Health(3), threading.Lock()]

    *plain, lock = live.call("odd")
    assert plain == [1.5, {"$float": "nan"}, {"$int": str(2**70)}, {"hp": 3}]
    assert set(lock) == {"$type", "$repr"}
    assert described(live, "odd")["result"]["schema"] == {}


def test_a_command_may_refuse_with_a_kind_of_its_own(server, live):
    @server.command
    def buy():
        raise CommandError("too_poor", "That costs 5 gold.", price=5)

    error = {"code": -32000, "message": "That costs 5 gold.", "data": {"kind": "too_poor", "price": 5}}
    assert live.refusal("buy") == error


async def waits(): ...
def yields():
    yield


def takes_anything(*values): ...
def takes_a_thread(thread: threading.Thread): ...
def takes_the_unknown(thing: "Unknown"): ...  # noqa: F821
def ping(): ...


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (waits, "await"),
        (yields, "yield"),
        (takes_anything, "values"),
        (takes_a_thread, "thread"),
        (takes_the_unknown, "thing"),
        (ping, "already a command named 'ping'"),
    ],
)
def test_a_function_that_cannot_be_a_command_is_refused_when_it_is_added(server, function, named):
    with pytest.raises((TypeError, ValueError), match=named):
        server.command(function)


def test_a_role_shows_in_the_schema_even_of_an_optional_param(server, wire):
    @server.command
    def visit(state: StateName | None = None): ...

    assert described(wire, "visit")["params"][0]["schema"]["x-role"] == "state"


def test_every_built_in_command_is_described_with_a_result_object(wire):
    document = wire.call("rpc.discover")
    schemas = document["components"]["schemas"]
    assert document["openrpc"].startswith("1.")
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document))) <= set(schemas)
    for method in document["methods"]:
        assert method["summary"], method["name"]
        assert schemas[method["result"]["schema"]["$ref"].rpartition("/")[2]]["type"] == "object"
