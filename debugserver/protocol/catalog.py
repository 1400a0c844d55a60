"""A game's commands as a client knows them: the `rpc.discover` document, made easy to ask."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from debugserver.protocol.errors import CommandError, did_you_mean, invalid_param, quoted

Schema = Mapping[str, Any]

BUILT_IN_PREFIX = "tecs."
"""In front of a built-in command's name, it reaches that command even if the game has taken the name."""


@dataclass(frozen=True)
class ParamInfo:
    name: str
    required: bool
    schema: Schema
    options: tuple[Schema, ...]
    """The schema's alternatives, with unions flattened and references followed."""
    description: str

    @property
    def role(self) -> str | None:
        """What the param stands for, such as "state" or "filter". A list has the role of its items."""
        items = [option["items"] for option in self.options if isinstance(option.get("items"), dict)]
        return next((each["x-role"] for each in (*self.options, *items) if "x-role" in each), None)

    @property
    def choices(self) -> list[Any]:
        """The values to pick from, if the schema lists them."""
        return [choice for option in self.options for choice in option.get("enum", ())]

    @property
    def types(self) -> list[str]:
        """The JSON types that the param takes. Empty if it takes anything."""
        return json_types(self.options)


@dataclass(frozen=True)
class CommandInfo:
    name: str
    description: str
    access: str
    """One of "read", "debugger" and "write"."""
    params: tuple[ParamInfo, ...]
    built_in: bool = True
    """False for a game's own command, whatever its name."""

    @property
    def summary(self) -> str:
        """The description's first paragraph, on one line."""
        return " ".join(self.description.partition("\n\n")[0].split())

    @property
    def usage(self) -> str:
        words = [param.name.upper() if param.required else f"[{param.name}]" for param in self.params]
        return " ".join([self.name, *words])

    def param(self, name: str) -> ParamInfo:
        by_name = {param.name: param for param in self.params}
        if name not in by_name:
            hint = did_you_mean(name, by_name)
            raise invalid_param(name, f"{self.name} has no param {quoted(name)}.{hint} Usage: {self.usage}")
        return by_name[name]


class Catalog:
    """Every command of one game, custom ones too."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        self.definitions: Mapping[str, Schema] = document.get("components", {}).get("schemas", {})
        """The schemas that a `$ref` names."""
        self._listed = [self._read_command(method) for method in document["methods"]]
        prefixed = (replace(each, name=BUILT_IN_PREFIX + each.name) for each in self._listed if each.built_in)
        self._commands = {each.name: each for each in (*prefixed, *self._listed)}

    def __iter__(self) -> Iterator[CommandInfo]:
        return iter(self._listed)

    def __contains__(self, name: object) -> bool:
        return name in self._commands

    def command(self, name: str) -> CommandInfo:
        """The command of that name, or the error that the game would give."""
        if name not in self._commands:
            hint = did_you_mean(name, [each.name for each in self._listed])
            raise CommandError("unknown_command", f"There is no command named {quoted(name)}.{hint}")
        return self._commands[name]

    def options(self, schema: Schema) -> tuple[Schema, ...]:
        """A schema's alternatives. Each inherits what was said of the whole, such as its role."""
        shared = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf")}
        if "$ref" in schema:
            parts = [self.definitions[schema["$ref"].rpartition("/")[2]]]
        elif "anyOf" in schema:
            parts = schema["anyOf"]
        else:
            return (schema,)
        return tuple({**option, **shared} for part in parts for option in self.options(part))

    def _read_command(self, method: Mapping[str, Any]) -> CommandInfo:
        description = method.get("description") or method.get("summary", "")
        params = tuple(map(self._read_param, method["params"]))
        return CommandInfo(method["name"], description, method["x-access"], params, method.get("x-built-in", True))

    def _read_param(self, param: Mapping[str, Any]) -> ParamInfo:
        options = self.options(param["schema"])
        description = next((each["description"] for each in (param, *options) if each.get("description")), "")
        return ParamInfo(param["name"], param.get("required", False), param["schema"], options, description)


_JSON_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def json_type(value: object) -> str:
    return _JSON_TYPES[type(value)]


def json_types(options: tuple[Schema, ...]) -> list[str]:
    """The JSON types that these alternatives allow, in their order. Empty if one allows anything."""
    types: list[str] = []
    for option in options:
        if "type" in option:
            types.append(option["type"])
        elif "enum" in option:
            types += map(json_type, option["enum"])
        else:
            return []
    return list(dict.fromkeys(types))
