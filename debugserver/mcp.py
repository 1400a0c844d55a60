"""`tecs-debug mcp`: each of a game's commands as an MCP tool, over stdio.

An assistant starts this once and keeps it, while the game starts, ends and starts again. So the game is
looked for on each request, and the built-in commands are listed while there is none.
"""

import asyncio
import json
import signal
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from debugserver.client import Client, CommandError, NoGameError, connect
from debugserver.offline import built_in_document
from debugserver.protocol.catalog import Catalog, CommandInfo

_INSTRUCTIONS = """\
These tools inspect and change a running game that is built on the tecs entity-component-system.
Start with `info`, `states` and `components`. `freeze` holds the game still, and `step` advances it.
A `where` param is a filter, such as `Enemy and Health.hp < 5`. An `entity` param is an id or a key.
Updates from `watch` are not passed on: use `wait`, or call a tool again."""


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
        self._listed: list[types.Tool] | None = None

    async def run(self) -> None:
        server = Server(
            "tecs-debug",
            version=version("tecs"),
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        try:
            async with stdio_server() as (reader, writer):
                await server.run(reader, writer, options)
        finally:
            if self._game:
                await self._game.close()

    async def _list_tools(
        self, context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        self._listed = None
        try:
            catalog = await (await self._reach_game(context)).catalog()
        except NoGameError:
            catalog = Catalog(built_in_document())
        self._listed = _tools(catalog)
        return types.ListToolsResult(tools=self._listed)

    async def _call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            game = await self._reach_game(context)
            result = await game.call(params.name, **(params.arguments or {}))
        except CommandError as error:
            return _text_result(f"{error}\n{json.dumps(error.data, ensure_ascii=False)}", is_error=True)
        except NoGameError as error:
            return _text_result(str(error), is_error=True)
        structured = result if isinstance(result, dict) else None
        return _text_result(json.dumps(result, ensure_ascii=False), structured_content=structured)

    async def _reach_game(self, context: ServerRequestContext[Any]) -> Client:
        async with self._connecting:
            if self._game is None or self._game.closed:
                if self._game:
                    await self._game.close()
                self._game = await connect(self._target, self._wait)
                if self._listed is not None and self._listed != _tools(await self._game.catalog()):
                    await context.session.send_tool_list_changed()
            return self._game


def _text_result(text: str, **fields: Any) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], **fields)


def _tools(catalog: Catalog) -> list[types.Tool]:
    return [
        types.Tool(
            name=command.name,
            description=command.description or f"The game's own command {command.name}.",
            input_schema=_input_schema(command, catalog),
            annotations=types.ToolAnnotations(read_only_hint=command.access == "read", open_world_hint=False),
        )
        for command in catalog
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
