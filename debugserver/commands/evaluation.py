"""The `eval` command: Python code, run inside the game."""

import ast
import builtins
import contextlib
import io
import sys
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

import tecs
from debugserver.core.declare import Part, command
from debugserver.core.options import Options
from debugserver.core.scopes import is_games_module
from debugserver.inspection.query import variables
from debugserver.inspection.values.showing import show, show_text
from debugserver.protocol.errors import CommandError, failure
from debugserver.protocol.paths import Path
from debugserver.protocol.roles import about
from tecs.introspect import View

_FILE_NAME = "<eval>"
_LONGEST_OUTPUT = 500_000


class Evaluated(msgspec.Struct):
    value: Any
    output: str


class _Names(dict[str, Any]):
    """Behind its own names stand the globals of the game's script, as they are now, and then its other variables."""

    def __missing__(self, name: str) -> Any:
        if name not in (script := vars(sys.modules["__main__"])) and not hasattr(builtins, name):
            if found := variables.find_variable(Path(name)):
                return variables.scopes.read(found[0].scope, name)
            if is_games_module(module := sys.modules.get(name, sys)):
                return module
        return script[name]


class EvalNames(Part):
    """The names that evaluated code has defined, kept from one `eval` to the next."""

    def __init__(self, given: Mapping[str, Any] | None = None) -> None:
        self.names = _Names({"tecs": tecs, **(given or {}), "__name__": "__eval__"})


@command("write", "eval")
def evaluate(
    view: View,
    options: Options,
    scope: EvalNames,
    code: Annotated[str, about("An expression, or statements.")],
) -> Evaluated:
    """Run Python code in the game, if its server has `allow_eval=True`.

    `world` and `tecs` are in scope, and so are names from earlier calls and the game's variables. To assign
    to one of those, use `resource.set`. It gives the value of the last expression, and what the code printed. In a
    replay it runs in a copy, so it changes nothing, and keeps no names.
    """
    if not options.allow_eval:
        raise CommandError(
            "not_allowed", "eval is off. Start the game with allow_eval=True, or `tecs-play --allow-eval`."
        )
    return run_code(view, code, scope)


def run_code(view: View, code: str, scope: EvalNames) -> Evaluated:
    scope.names["world"] = view.world
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            value = _run(code, scope.names)
    except Exception as error:
        failed = failure("command_failed", "The code raised", error)
        failed.data["output"] = show_text(printed.getvalue(), _LONGEST_OUTPUT)
        raise failed from None
    return Evaluated(show(view, value), show_text(printed.getvalue(), _LONGEST_OUTPUT))


def _run(code: str, names: dict[str, Any]) -> object:
    module = ast.parse(code, _FILE_NAME)
    last = module.body[-1] if module.body else None
    if not isinstance(last, ast.Expr):
        exec(compile(module, _FILE_NAME, "exec"), names)
        return None
    module.body.pop()
    exec(compile(module, _FILE_NAME, "exec"), names)
    return eval(compile(ast.Expression(last.value), _FILE_NAME, "eval"), names)
