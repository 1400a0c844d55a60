import asyncio
import base64
import json
import os
import re
import sys
from dataclasses import dataclass

import pytest

from debugserver import DebugServer, connect
from debugserver.testing import launch
from tests.debugserver.harness import small_world
from tests.integration.test_playing import GAME, HEADLESS, PLAY

jsonschema, mcp = pytest.importorskip("jsonschema"), pytest.importorskip("mcp")

ODD_NAME = "龍 " * 40


@dataclass
class Prize:
    gold: int


@dataclass
class Chest:
    prizes: list[Prize]


def bury(chest: Chest) -> int:
    """Bury a chest."""
    return sum(prize.gold for prize in chest.prizes)


def assistant(**options):
    bridge = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "debugserver.cli", "mcp"], env=dict(os.environ)
    )
    return mcp.Client(bridge, **options)


async def test_every_command_is_a_tool_that_works():
    async with DebugServer(small_world()) as server, connect() as game, assistant() as client:
        server.command(bury)
        server.command(lambda: "own", name="trace_list")
        server.command(lambda: "odd", name=ODD_NAME)
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert all(re.fullmatch("[A-Za-z0-9_-]{1,64}", name) for name in tools)
        assert {each.name for each in await game.catalog() if each.name.replace(".", "_") not in tools} == {
            *("watch", "unwatch", "rpc.cancel", ODD_NAME)
        }
        assert tools["bury"].description == "Bury a chest."
        assert (tools["states"].annotations.read_only_hint, tools["pop"].annotations.read_only_hint) == (True, False)

        chest = jsonschema.Draft202012Validator(tools["bury"].input_schema)
        assert chest.is_valid({"chest": {"prizes": [{"gold": 3}]}})
        assert not chest.is_valid({"chest": {"prizes": [{"gold": "three"}]}})
        assert (await client.call_tool("bury", {"chest": {"prizes": [{"gold": 3}]}})).content[0].text == "3"

        pushed = await client.call_tool("push", {"state": "pause"})
        assert pushed.structured_content == json.loads(pushed.content[0].text)
        assert (await game.states())["stack"] == pushed.structured_content["stack"] == ["game", "pause"]

        refused = await client.call_tool("push", {"state": "puase"})
        assert refused.is_error
        assert "Did you mean 'pause'" in refused.content[0].text

        names = ("trace_list", "trace_list_2", "_" * 64)
        texts = [(await client.call_tool(name)).content[0].text for name in names]
        assert texts == ['"own"', '{"traces": []}', '"odd"']
        with pytest.raises(mcp.MCPError, match="Did you mean 'push'"):
            await client.call_tool("psuh")


async def test_the_bridge_waits_for_a_game_and_follows_its_restarts():
    tools_changed = asyncio.Event()

    async def notice(message):
        if isinstance(message, mcp.types.ToolListChangedNotification):
            tools_changed.set()

    async with assistant(mode="legacy", message_handler=notice) as client:
        assert "push" in [tool.name for tool in (await client.list_tools()).tools]
        for name in ("first", "second"):
            missing = await client.call_tool("info")
            assert missing.is_error
            assert os.environ["TECS_RUNTIME_DIR"] in missing.content[0].text
            async with DebugServer(small_world(), name=name) as server:
                server.command(bury)
                assert (await client.call_tool("info")).structured_content["name"] == name
                await tools_changed.wait()


async def test_a_host_on_the_newest_protocol_hears_of_a_games_own_commands_without_calling_anything():
    async with assistant() as client, client.listen(tools_list_changed=True) as changes:
        assert "bury" not in [tool.name for tool in (await client.list_tools()).tools]
        async with DebugServer(small_world()) as server:
            server.command(bury)
            await anext(aiter(changes))
            assert "bury" in [tool.name for tool in (await client.list_tools()).tools]


async def test_an_assistant_looks_presses_a_key_steps_looks_again_and_asks_why():
    with launch([*PLAY, GAME, "loop"], env=HEADLESS):
        async with assistant() as client:
            before = await client.call_tool("screenshot")
            await client.call_tool("switch", {"state": "play"})
            await client.call_tool("input_key", {"name": "right", "frames": 3})
            await client.call_tool("step", {"frames": 3})
            after = await client.call_tool("screenshot", {"width": 160})
            why = await client.call_tool("why", {"entity": "player", "path": "Basket.x", "limit": 1})
    assert (before.content[0].mime_type, base64.b64decode(before.content[0].data)[1:4]) == ("image/png", b"PNG")
    assert before.content[0].data != after.content[0].data
    assert after.structured_content == {"width": 160, "height": 120, "frame": 3, "display": [160, 120]}
    (write,) = why.structured_content["writes"]
    assert (write["code"], write["new"]) == ("basket.x += basket.speed * dt", 86)
