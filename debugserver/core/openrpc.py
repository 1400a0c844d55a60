"""Describes commands as an OpenRPC document, from their declarations."""

import contextlib
from collections.abc import Iterable
from typing import Any

import msgspec

from debugserver.core.declare import REQUIRED, Command, Param
from debugserver.core.enums import EnumParam, by_name
from debugserver.protocol.limits import PROTOCOL_VERSION

Schema = dict[str, Any]


class ParamDescription(msgspec.Struct):
    name: str
    description: str
    required: bool
    schema: Schema


class ResultDescription(msgspec.Struct):
    name: str
    schema: Schema


class MethodDescription(msgspec.Struct):
    name: str
    summary: str
    description: str
    params: list[ParamDescription]
    result: ResultDescription
    access: str = msgspec.field(name="x-access")
    built_in: bool = msgspec.field(name="x-built-in")


class OpenRpc(msgspec.Struct):
    openrpc: str
    info: dict[str, str]
    methods: list[MethodDescription]
    components: dict[str, dict[str, Schema]]


def describe(title: str, commands: Iterable[Command]) -> OpenRpc:
    commands = list(commands)
    # All in one call, which gives two structs of the same name different references.
    types = [hint for each in commands for hint in (*map(_wire_type, each.params.values()), each.result_type)]
    schemas, components = _schemas(types)
    remaining = iter(schemas)
    methods = [
        MethodDescription(
            name=command.name,
            summary=" ".join(command.description.partition("\n\n")[0].split()),
            description=command.description,
            params=[_describe_param(param, next(remaining)) for param in command.params.values()],
            result=ResultDescription("result", next(remaining)),
            access=command.access,
            built_in=command.is_built_in,
        )
        for command in commands
    ]
    info = {"title": title, "version": str(PROTOCOL_VERSION)}
    return OpenRpc("1.3.2", info, methods, {"schemas": components})


def has_schema(hint: object) -> bool:
    try:
        _schemas([hint])
    except (TypeError, NameError, ValueError):
        return False
    return True


def _wire_type(param: Param) -> Any:
    return by_name(param.declared) if isinstance(param, EnumParam) else param.type


def _schemas(types: list[Any]) -> tuple[tuple[Schema, ...], dict[str, Schema]]:
    return msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")


def _describe_param(param: Param, schema: Schema) -> ParamDescription:
    # An optional param's schema is a choice between null and the one that has the role.
    for choice in schema.get("anyOf", []):
        schema = {**{key: choice[key] for key in ("description", "x-role") if key in choice}, **schema}
    if param.default is not REQUIRED and param.default is not msgspec.UNSET:
        with contextlib.suppress(TypeError, ValueError):  # A game's default need not be JSON.
            schema = {**schema, "default": msgspec.json.decode(msgspec.json.encode(param.default))}
    return ParamDescription(param.name, schema.get("description", ""), param.default is REQUIRED, schema)
