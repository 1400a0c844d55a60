"""The `eval` command: Python code, run inside the game."""

import ast
import contextlib
import io
import sys
from typing import Annotated, Any

import msgspec

import tecs
from debugserver.core.declare import Part, command
from debugserver.core.options import Options
from debugserver.inspection.values.showing import show, show_text
from debugserver.protocol.errors import CommandError, failure
from debugserver.protocol.roles import about
from tecs import World
from tecs.introspect import View

_FILE_NAME = "<eval>"
_LONGEST_OUTPUT = 500_000


class Evaluated(msgspec.Struct):
    value: Any
    output: str


class _Names(dict[str, Any]):
    """Behind its own names stand the globals of the game's script, as they are now."""

    def __missing__(self, name: str) -> Any:
        return vars(sys.modules["__main__"])[name]


class EvalNames(Part):
    """The names that evaluated code has defined, kept from one `eval` to the next."""

    def __init__(self) -> None:
        self.names = _Names(__name__="__eval__", tecs=tecs)


@command("write", "eval")
def evaluate(
    world: World,
    view: View,
    options: Options,
    scope: EvalNames,
    code: Annotated[str, about("An expression, or statements.")],
) -> Evaluated:
    """Run Python code in the game, if its server has `allow_eval=True`.

    `world` and `tecs` are in scope, and so are names from earlier calls and the globals of `__main__`. To assign
    to one of those, `import __main__`. It gives the value of the last expression, and what the code printed.
    """
    if not options.allow_eval:
        raise CommandError("not_allowed", "eval is off. The game turns it on with allow_eval=True.")
    scope.names["world"] = world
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
