"""A game's own commands."""

import dataclasses
import enum
import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import UNSET

from debugserver.core.declare import REQUIRED, Command, Param, declare
from debugserver.core.enums import EnumParam, by_name, has_enum
from debugserver.core.openrpc import has_schema
from debugserver.inspection.query.names import find_entity
from debugserver.inspection.values.inputs import Inputs
from debugserver.inspection.values.showing import show
from debugserver.protocol.errors import CommandError, invalid_param
from tecs.introspect import View

# Not a name that a function's own parameter can have.
_VIEW = "the view"


def custom_command(function: Callable[..., Any], name: str | None, read_only: bool) -> Command:
    command = declare(function, "read" if read_only else "write", name)
    if command.long_running or inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"Command {command.name!r} runs between two frames, so it cannot await or yield.")
    for param in command.params.values():
        if not has_schema(by_name(param.type)):
            raise TypeError(
                f"JSON cannot fill the param {param.name!r} of {command.name!r}, which is {param.type!r}. "
                "Take numbers, strings, enums, lists, dicts or dataclasses of those."
            )
    params = {name: _with_names(param) for name, param in command.params.items()}

    def run(**arguments: Any) -> object:
        view = arguments.pop(_VIEW)
        for key, param in params.items():
            if isinstance(param, EnumParam) and key in arguments:
                arguments[key] = _members(view, param, arguments[key])
        # It may return the game's own objects, which only the game's thread may look at.
        try:
            return show(view, function(**arguments))
        except CommandError as refusal:
            refusal.data.update(show(view, refusal.data))
            raise

    result_type = by_name(command.result_type)
    return dataclasses.replace(
        command,
        function=run,
        params=params,
        is_built_in=False,
        injected={**command.injected, _VIEW: View},
        result_type=result_type if has_schema(result_type) else Any,
    )


def _with_names(param: Param) -> Param:
    if not has_enum(param.type):
        return param
    default = param.default
    if isinstance(default, enum.Enum):
        default = default.name
    elif default is not None and default is not REQUIRED:
        default = UNSET  # Its members would be described by their values.
    return EnumParam(param.name, Any, default, param.type)


def _members(view: View, param: EnumParam, data: Any) -> Any:
    """As `set` converts it, so a member's value does too. A name is never digits, and the shell sends those as text."""
    readings = [data, int(data)] if isinstance(data, str) and re.fullmatch("-?[0-9]{1,20}", data) else [data]
    for reading in readings:
        try:
            return Inputs(view.models, partial(find_entity, view)).convert(reading, param.declared, repr(param.name))
        except CommandError as refusal:
            message = refusal.message
    raise invalid_param(param.name, f"The param {message}")
