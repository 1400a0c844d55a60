"""Writes debugserver/client/builtin.pyi, which shows the built-in commands to editors and type checkers.

Run `python -m scripts.client_stub` after changing a command's name, params or first paragraph.
"""

import json
import subprocess
import sys
import textwrap
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from debugserver.offline import built_in_document
from debugserver.protocol.catalog import Catalog, CommandInfo, Schema

STUB = Path(__file__).parent.parent / "debugserver" / "client" / "builtin.pyi"

HEADER = """\
# Generated from the commands' declarations by `python -m scripts.client_stub`. Do not edit.

from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, TypeVar

Reply = TypeVar("Reply")
"""
SIMPLE_TYPES = {
    "null": "None",
    "boolean": "bool",
    "integer": "int",
    "number": "float",
    "string": "str",
    "object": "Mapping[str, Any]",
}


def generate() -> str:
    catalog = Catalog(built_in_document())
    methods: defaultdict[str, list[str]] = defaultdict(list)
    for command in catalog:
        if command.name != "watch":  # Each client has a `watch` of its own, which yields the updates.
            family, _, name = command.name.rpartition(".")
            methods[family].append(_method(name, command, catalog))
    undotted = methods.pop("")
    classes = [_class(f"_{family.title()}", members) for family, members in methods.items()]
    families = [f"{family}: _{family.title()}[Reply]" for family in methods]
    source = "\n".join([HEADER, *classes, _class("BuiltinCommands", families + undotted)])
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(STUB)]
    return subprocess.run(formatter, input=source, capture_output=True, check=True, encoding="utf-8").stdout


def _class(name: str, members: list[str]) -> str:
    return f"class {name}(Generic[Reply]):\n" + textwrap.indent("\n".join(members), "    ")


def _method(name: str, command: CommandInfo, catalog: Catalog) -> str:
    # Python lets no required param follow an optional one.
    required = len(list(takewhile(lambda param: param.required, command.params)))
    params = [
        f"{param.name}: {_annotation(param.schema, catalog)}{'' if index < required else ' = ...'}"
        for index, param in enumerate(command.params)
    ]
    docstring = textwrap.fill(f'"""{command.summary}"""', 100, initial_indent="    ", subsequent_indent="    ")
    return f"def {name}({', '.join(['self', *params])}) -> Reply:\n{docstring}"


def _annotation(schema: Schema, catalog: Catalog) -> str:
    names = []
    for option in catalog.options(schema):
        if "enum" in option:
            names.append(f"Literal{json.dumps(option['enum'])}")
        elif option.get("type") == "array":
            names.append(f"Sequence[{_annotation(option.get('items', {}), catalog)}]")
        else:
            names.append(SIMPLE_TYPES.get(option.get("type", ""), "Any"))
    return " | ".join(sorted(dict.fromkeys(names), key=lambda name: name == "None"))


if __name__ == "__main__":
    STUB.write_text(generate(), encoding="utf-8")
