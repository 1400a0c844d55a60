"""Writes debugserver/client/builtin.pyi, which shows the built-in commands to editors and type checkers.

Run `python -m scripts.client_stub` after changing a command's name, params, result or first paragraph.
"""

import json
import keyword
import re
import subprocess
import sys
import textwrap
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from debugserver.protocol.catalog import Catalog, CommandInfo, Schema
from debugserver.server.offline import built_in_document

STUB = Path(__file__).parent.parent / "debugserver" / "client" / "builtin.pyi"

HEADER = """\
# Generated from the commands' declarations by `python -m scripts.client_stub`. Do not edit.

from collections.abc import Coroutine, Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict
"""
SIMPLE_TYPES = {"null": "None", "boolean": "bool", "integer": "int", "number": "float", "string": "str"}
# What a method of each client gives for a result.
CLIENTS = {"Sync": "{}", "Async": "Coroutine[Any, Any, {}]"}


def generate() -> str:
    document = built_in_document()
    catalog = Catalog(document)
    results = {method["name"]: _result_type(method["result"]["schema"]) for method in document["methods"]}
    records = [_record(name, schema) for name, schema in catalog.definitions.items()]
    clients = [each for client in CLIENTS for each in _client(client, catalog, results)]
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(STUB)]
    source = "\n".join([HEADER, *records, *clients])
    return subprocess.run(formatter, input=source, capture_output=True, check=True, encoding="utf-8").stdout


def _client(client: str, catalog: Catalog, results: dict[str, str]) -> list[str]:
    """A class for each family of dotted commands, and then one for the client."""
    families = {command.name.rpartition(".")[0] for command in catalog}
    methods: defaultdict[str, list[str]] = defaultdict(list)
    for command in catalog:
        if command.name != "watch":  # Each client has a `watch` of its own, which yields the updates.
            family, _, name = (f"{command.name}.__call__" if command.name in families else command.name).rpartition(".")
            methods[family].append(_method(name, command, catalog, CLIENTS[client].format(results[command.name])))
    undotted = methods.pop("")
    classes = [_class(f"_{client}{family.title()}Commands", members) for family, members in methods.items()]
    attributes = [f"{family}: _{client}{family.title()}Commands" for family in methods]
    return [*classes, _class(f"{client}Commands", attributes + undotted)]


def _class(name: str, members: list[str]) -> str:
    return f"class {name}:\n" + textwrap.indent("\n".join(members), "    ")


def _method(name: str, command: CommandInfo, catalog: Catalog, result: str) -> str:
    # Python lets no required param follow an optional one.
    required = len(list(takewhile(lambda param: param.required, command.params)))
    params = [
        f"{param.name}: {_param_type(param.schema, catalog)}{'' if index < required else ' = ...'}"
        for index, param in enumerate(command.params)
    ]
    docstring = textwrap.fill(f'"""{command.summary}"""', 100, initial_indent="    ", subsequent_indent="    ")
    return f"def {name}({', '.join(['self', *params])}) -> {result}:\n{docstring}"


def _param_type(schema: Schema, catalog: Catalog) -> str:
    names = []
    for option in catalog.options(schema):
        if option.get("type") == "array":
            names.append(f"Sequence[{_param_type(option.get('items', {}), catalog)}]")
        else:
            names.append("Mapping[str, Any]" if option.get("type") == "object" else _result_type(option))
    return _union(names)


def _result_type(schema: Schema) -> str:
    match schema:
        case {"$ref": reference}:
            return _record_name(reference.rpartition("/")[2])
        case {"anyOf": options}:
            return _union(list(map(_result_type, options)))
        case {"enum": choices}:
            return f"Literal{json.dumps(choices)}".replace("null", "None")
        case {"type": "array"}:
            items = schema.get("prefixItems") or [schema.get("items") or {}]
            return f"list[{_union(list(map(_result_type, items)))}]"
        case {"type": "object"}:
            return f"dict[str, {_result_type(schema.get('additionalProperties') or {})}]"
    return SIMPLE_TYPES.get(schema.get("type", ""), "Any")


def _union(names: list[str]) -> str:
    return " | ".join(sorted(dict.fromkeys(names), key=lambda name: name == "None"))


def _record(name: str, schema: Schema) -> str:
    if "properties" not in schema:
        return f"{_record_name(name)} = {_result_type(schema)}"
    fields = {key: _result_type(each) for key, each in schema["properties"].items()}
    for key, each in schema["properties"].items():
        if key not in schema["required"] and "default" not in each:
            fields[key] = f"NotRequired[{fields[key]}]"
    if fields and all(key.isidentifier() and not keyword.iskeyword(key) for key in fields):
        return _class(f"{_record_name(name)}(TypedDict)", [f"{key}: {hint}" for key, hint in fields.items()])
    members = ", ".join(f'"{key}": {hint}' for key, hint in fields.items())
    return f'{_record_name(name)} = TypedDict("{_record_name(name)}", {{{members}}})'


def _record_name(name: str) -> str:
    """Private, since it does not exist when the program runs."""
    return "_" + re.sub(r"\W", "_", name)


if __name__ == "__main__":
    STUB.write_text(generate(), encoding="utf-8")
