"""`tecs-debug mcp`: each of a game's commands as an MCP tool, over stdio.

An assistant starts this once and keeps it, while the game starts, ends and starts again. So the game is
looked for all the time, and the built-in commands are listed until one has been reached.
"""

import asyncio
import contextlib
import json
import re
import signal
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.exceptions import MCPError

from debugserver.client import Client, CommandError, NoGameError, Progress, connect
from debugserver.protocol.catalog import Catalog, CommandInfo
from debugserver.protocol.errors import did_you_mean, quoted
from debugserver.protocol.reports import built_in_name
from debugserver.server.offline import built_in_document

_INSTRUCTIONS = """\
These tools inspect and change a running game that is built on the tecs entity-component-system, esper or pygame.
Start with `info`, `states` and `components`. `freeze` holds the game still, and `step` advances it.
A `where` param is a filter, such as `Enemy and Health.hp < 5`. An `entity` param is an id or a key.
To play: `screenshot`, then `input_key` or `input_click`, then `step`. `why` names the line that wrote a value.
`print` shows the variables at any line in the past, `coverage` the lines that never ran, and `pixel` who drew there.
A dot in a command's name is an underscore in its tool's."""

# They speak of a connection's notifications and request ids, which an assistant never sees.
_LEFT_OUT = ("watch", "unwatch", "rpc.cancel")
_LONGEST_NAME = 64
_LOOK_AGAIN_SECONDS = 0.5


def serve(target: str | None, wait: float) -> None:
    """Serve until standard input ends."""
    # The thread that reads the input cannot be cancelled, so Ctrl-C must end the process outright.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(_Bridge(target, wait).run())


class _Bridge:
    def __init__(self, target: str | None, wait: float) -> None:
        self._target, self._wait = target, wait
        self._game: Client | None = None
        self._connecting = asyncio.Lock()
        self._catalog = Catalog(built_in_document())
        """The commands of the game that was reached last."""
        self._listed: list[types.Tool] | None = None
        self._session: ServerSession | None = None
        self._listeners = InMemorySubscriptionBus()

    async def run(self) -> None:
        server = Server(
            "tecs-debug",
            version=version("tecs"),
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._listeners),
        )
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        following = asyncio.create_task(self._follow_game())
        try:
            async with stdio_server() as (reader, writer):
                await server.run(reader, writer, options)
        finally:
            following.cancel()
            if self._game:
                await self._game.close()

    async def _list_tools(
        self, context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        self._listed = None
        with contextlib.suppress(NoGameError):
            await self._reach_game(self._wait)
        self._listed, self._session = _tools(self._catalog), context.session
        return types.ListToolsResult(tools=self._listed)

    async def _call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        reports: list[asyncio.Task[None]] = []

        before = latest = 0.0

        def report(progress: Progress) -> None:
            """Each stage of the work counts from nothing, and MCP's progress may only rise."""
            nonlocal before, latest
            done, total, text = progress
            if before + done < latest:
                before = latest
            if before + done > latest or not reports:
                latest = before + done
                reports.append(asyncio.create_task(context.session.report_progress(latest, before + total, text)))

        try:
            game = await self._reach_game(self._wait)
        except NoGameError as error:
            self._command_for(params.name, str(error))
            return _text_result(str(error), is_error=True)
        method = self._command_for(params.name)
        try:
            result = await game.call_with_progress(method, params.arguments or {}, report)
        except CommandError as error:
            return _text_result(f"{error}\n{json.dumps(error.data, ensure_ascii=False)}", is_error=True)
        except NoGameError as error:
            return _text_result(str(error), is_error=True)
        await asyncio.gather(*reports)
        png = result.pop("png", None) if built_in_name(method, self._catalog) == "screenshot" else None
        structured = result if isinstance(result, dict) else None
        reply = _text_result(json.dumps(result, ensure_ascii=False), structured_content=structured)
        if png:
            reply.content.insert(0, types.ImageContent(data=png, mime_type="image/png"))
        return reply

    def _command_for(self, tool: str, trouble: str = "") -> str:
        offered = _offered(self._catalog)
        if tool in offered:
            return offered[tool].name
        message = f"There is no tool named {quoted(tool)}.{did_you_mean(tool, offered)} {trouble}"
        raise MCPError(types.INVALID_PARAMS, message.rstrip())

    async def _follow_game(self) -> None:
        """Nothing else would tell an assistant of tools that it cannot know to call."""
        while True:
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)
            if self._listed is not None:
                with contextlib.suppress(NoGameError, CommandError):
                    await self._reach_game(wait=0)

    async def _reach_game(self, wait: float) -> Client:
        async with self._connecting:
            if self._game is None or self._game.closed:
                if self._game:
                    await self._game.close()
                self._game = await connect(self._target, wait)
            self._catalog = await self._game.catalog()
            if self._listed is not None and self._listed != (tools := _tools(self._catalog)):
                self._listed = tools
                # Newer hosts subscribe to this, and older ones get it on their session.
                await self._listeners.publish(ToolsListChanged())
                if self._session:
                    await self._session.send_tool_list_changed()
            return self._game


def _text_result(text: str, **fields: Any) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], **fields)


def _offered(catalog: Catalog) -> dict[str, CommandInfo]:
    """The commands by names that every host takes. Where two would share one, it goes to the one so named."""
    offered = {}
    for command in catalog:
        if built_in_name(command.name, catalog) not in _LEFT_OUT:
            name = stem = re.sub(r"[^A-Za-z0-9_-]", "_", command.name)[:_LONGEST_NAME]
            number = 1
            while name in offered or (name != command.name and name in catalog):
                number += 1
                name = f"{stem[: _LONGEST_NAME - 1 - len(str(number))]}_{number}"
            offered[name] = command
    return offered


def _tools(catalog: Catalog) -> list[types.Tool]:
    return [
        types.Tool(
            name=name,
            description=command.description or f"The game's own command {command.name}.",
            input_schema=_input_schema(command, catalog),
            annotations=types.ToolAnnotations(read_only_hint=command.access == "read", open_world_hint=False),
        )
        for name, command in _offered(catalog).items()
    ]


def _input_schema(command: CommandInfo, catalog: Catalog) -> dict[str, Any]:
    """One object of all the params. A tool's schema stands alone, so it carries what it refers to."""
    properties = {param.name: param.schema for param in command.params}
    required = [param.name for param in command.params if param.required]
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    used: dict[str, Any] = {}
    while missing := set(_references([properties, used])) - used.keys():
        used |= {name: catalog.definitions[name] for name in sorted(missing)}
    text = json.dumps({**schema, "$defs": used} if used else schema)
    standalone: dict[str, Any] = json.loads(text.replace('"#/components/schemas/', '"#/$defs/'))
    return standalone


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(reference := node.get("$ref"), str):
            yield reference.rpartition("/")[2]
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from _references(item)
