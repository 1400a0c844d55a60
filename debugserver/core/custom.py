"""A game's own commands."""

import dataclasses
import enum
import inspect
from collections.abc import Callable
from typing import Any

from debugserver.core.declare import Command, declare
from debugserver.core.openrpc import has_schema
from debugserver.protocol.errors import CommandError
from debugserver.values.showing import show
from tecs.introspect import View

# Not a name that a function's own parameter can have.
_VIEW = "the view"


def custom_command(function: Callable[..., Any], name: str | None, read_only: bool) -> Command:
    command = declare(function, "read" if read_only else "write", name)
    if command.long_running or inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"Command {command.name!r} runs between two frames, so it cannot await or yield.")
    for param in command.params.values():
        if not has_schema(param.type):
            raise TypeError(
                f"JSON cannot fill the param {param.name!r} of {command.name!r}, which is {param.type!r}. "
                "Take numbers, strings, enums, lists, dicts or dataclasses of those."
            )

    def run(**arguments: Any) -> object:
        view = arguments.pop(_VIEW)
        # It may return the game's own objects, which only the game's thread may look at.
        try:
            return show(view, function(**arguments))
        except CommandError as refusal:
            refusal.data.update(show(view, refusal.data))
            raise

    # An enum is shown by its name, which is not what its schema would say.
    is_described = has_schema(command.result_type) and not isinstance(command.result_type, enum.EnumType)

    return dataclasses.replace(
        command,
        function=run,
        is_built_in=False,
        injected={**command.injected, _VIEW: View},
        result_type=command.result_type if is_described else Any,
    )
