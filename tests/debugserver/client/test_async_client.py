import asyncio
import enum
import logging
import math
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

import tecs
from debugserver import CommandError, DebugServer, NoGameError, connect
from debugserver.core.caller import Caller
from debugserver.core.declare import declare
from debugserver.core.registry import CommandRegistry
from debugserver.protocol.limits import MAX_WATCHES
from debugserver.server.debug_server import service_of
from tests.debugserver.harness import Health


@pytest.fixture
async def server(world):
    async with DebugServer(world, name="asteroids") as server:
        yield server


@pytest.fixture
async def game(server):
    async with connect(server.url) as game:
        yield game


async def test_params_go_by_position_by_name_or_both(game):
    assert (await game.call("push", state="pause"))["top"] == "pause"
    assert (await game.pop())["top"] == "game"
    assert (await game.entities("Enemy"))["total"] == 2
    assert len((await game.entities("Enemy", limit=1))["entities"]) == 1


async def test_custom_and_dotted_commands_are_methods_even_when_added_later(server, game):
    await game.catalog()

    @server.command(name="cheat.add")
    def add(self: int, method: int = 0) -> int:
        return self + method

    assert await game.cheat.add(1, method=2) == 3
    assert await game.call("cheat.add", self=5) == 5


@pytest.mark.parametrize(
    ("method", "args", "params", "code", "kind", "said"),
    [
        ("push", ["puase"], {}, -32000, "unknown_state", "'pause'"),
        ("psuh", [], {}, -32601, "unknown_command", "'push'"),
        ("psuh", ["a"], {"b": 1}, -32601, "unknown_command", "'push'"),
        ("entities", ["Enemy"], {"limt": 1}, -32602, "invalid_params", "'limt'"),
        ("push", ["pause"], {"state": "pause"}, -32602, "invalid_params", "twice"),
        ("push", ["pause", 1, 2], {"state": "pause"}, -32602, "invalid_params", "Too many"),
        ("push", ["x" * 2**20], {}, -32000, "limit", "bytes"),
    ],
    ids=lambda value: str(value)[:16],
)
async def test_a_refusal_is_a_command_error_and_the_connection_goes_on(game, method, args, params, code, kind, said):
    with pytest.raises(CommandError, match=said) as caught:
        await game.call(method, *args, **params)
    assert (caught.value.code, caught.value.kind, caught.value.data["kind"]) == (code, kind, kind)
    assert (await game.states())["stack"] == ["game"]


async def test_values_that_json_lacks_reach_the_game_whole(server, game):
    class Suit(enum.Enum):
        CUPS = "cups"

    @dataclass
    class Card:
        worth: float

    received = []

    @server.command
    def take(value: Any) -> None:
        received.extend(value)

    await game.take([math.nan, -math.inf, 2**70, np.int64(3), np.array([0.5]), (1, 2), Suit.CUPS, Card(math.inf)])
    assert math.isnan(received[0])
    assert received[1:] == [-math.inf, 2**70, 3, [0.5], [1, 2], "cups", {"worth": math.inf}]


async def test_a_value_that_cannot_be_sent_is_refused_before_it_leaves(game):
    cycle = []
    cycle.append(cycle)
    with pytest.raises(CommandError, match="nest"):
        await game.set("player", "Health.hp", cycle)
    with pytest.raises(TypeError, match="object"):
        await game.set("player", "Health.hp", object())


async def test_a_reply_may_be_larger_than_a_request(world, game):
    for _ in range(1_000):
        world.spawn(tecs.Name("n" * 600), tecs.EntityKey(f"{world.random.random():600}"))
    page = await game.entities(limit=1_000, values=["Name", "EntityKey"])
    assert len(str(page)) > 2**20


async def test_calls_overlap_and_a_cancelled_one_harms_no_other(game):
    abandoned = asyncio.create_task(game.wait(state="pause"))
    waiting = asyncio.create_task(game.wait(state="pause"))
    await game.info()
    abandoned.cancel()
    await game.push("pause")
    assert await waiting == {"frame": 0}
    assert (await game.states())["top"] == "pause"


async def test_ending_one_watch_leaves_the_other(game):
    first, second = game.watch("states"), game.watch("entities", where="Paused", hz=100)
    assert (await anext(first))["top"] == "game"
    assert (await anext(second))["total"] == 0
    await first.aclose()
    await game.push("pause")
    assert (await anext(second))["total"] == 3


async def test_leaving_a_watch_in_any_way_frees_its_place(game):
    for _ in range(MAX_WATCHES + 1):
        async for _states in game.watch("states"):
            break
        unanswered = asyncio.ensure_future(anext(game.watch("states")))
        await asyncio.sleep(0)
        unanswered.cancel()
    assert (await anext(game.watch("states")))["top"] == "game"


async def test_a_slow_reader_gets_the_newest_update(game):
    slow, quick = (game.watch("entity", {"entity": "player"}, hz=1000) for _ in range(2))
    await anext(slow)
    for hp in range(10):
        await game.set("player", "Health.hp", hp)
        while (await anext(quick))["values"]["Health"]["hp"] != hp:
            pass
    reads = 1
    while (await anext(slow))["values"]["Health"]["hp"] != 9:
        reads += 1
    assert reads < 5


async def test_a_failing_command_ends_a_watch_but_not_its_updates(world, game):
    results, updates = game.watch("entity", entity="player"), game.watch_updates("entity", entity="player", hz=100)
    await anext(results)
    assert (await anext(updates)).error is None

    await game.despawn("player")
    with pytest.raises(CommandError) as caught:
        await anext(results)
    assert caught.value.kind == (await anext(updates)).error.kind == "unknown_entity"

    player = world.spawn(Health(), tecs.EntityKey("player"))
    assert (await anext(updates)).result["id"] == player


async def test_a_command_that_writes_cannot_be_watched(game):
    with pytest.raises(CommandError):
        await anext(game.watch("pop"))


async def test_a_lost_connection_fails_every_call_and_watch(server, game):
    watch = game.watch("states")
    await anext(watch)
    in_flight = asyncio.gather(game.wait(state="pause"), game.wait(where="Boss"), anext(watch), return_exceptions=True)
    await game.info()
    server.close()
    assert [type(outcome) for outcome in await in_flight] == [NoGameError] * 3
    assert game.closed
    with pytest.raises(NoGameError, match="lost"):
        await game.ping()


async def test_a_long_wait_is_not_mistaken_for_a_silent_game(server):
    async with connect(server.url, timeout=1) as game:
        with pytest.raises(CommandError) as caught:
            await game.wait(state="pause", timeout=1.5)
    assert caught.value.kind == "timeout"


async def test_connect_can_be_awaited_and_closing_leaves_no_task(server):
    before = asyncio.all_tasks()
    game = await connect()
    assert (game.url, game.closed) == (server.url, False)
    await game.close()
    await game.close()
    assert asyncio.all_tasks() == before
    with pytest.raises(NoGameError, match="closed"):
        await game.ping()


async def test_the_token_is_never_logged(server, caplog):
    caplog.set_level(logging.DEBUG)
    async with connect() as game:
        await game.ping()
    assert server.url.partition("token=")[2] not in caplog.text


async def test_long_work_tells_its_progress_and_ends_when_its_call_is_cancelled(world, game):
    work, heard = Future(), asyncio.Queue()

    def search(caller: Caller) -> Future[int]:
        caller.progress()(1, 4, "looking")
        return work

    service_of(world).parts.by_class[CommandRegistry].add(declare(search, "debugger"))
    call = asyncio.create_task(game.call_with_progress("search", {}, heard.put_nowait))
    assert await heard.get() == (1, 4, "looking")
    call.cancel()
    await asyncio.wait([asyncio.wrap_future(work)])
    assert work.cancelled()
