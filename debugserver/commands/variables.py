"""The game's globals, and the locals of its loop."""

from typing import Annotated, Any

from msgspec import Struct

from debugserver.core.declare import command
from debugserver.core.options import Options
from debugserver.inspection.query import variables as known
from debugserver.inspection.query.names import variable_named
from debugserver.inspection.values.fitting import Omitted, fitting
from debugserver.inspection.values.showing import REPLY_BUDGET, show_all
from debugserver.protocol.roles import role
from tecs.introspect import View

# Many variables lead to all of the game, so each gets little room unless it is asked for by name.
_BUDGET_OF_ALL = 100_000


class ShownVariable(Struct):
    scope: str
    name: str
    value: Any


class VariableList(Struct, omit_defaults=True):
    variables: list[ShownVariable]
    omitted: Omitted = 0


@command("read")
def variables(
    view: View,
    options: Options,  # So that it is never read from a capture, which has no variables.
    name: Annotated[str, role("resource_path", "The name of the one variable to give.")] | None = None,
) -> VariableList:
    """The game's globals, and the locals of the functions that its loop runs in.

    Only a game under `tecs-play`, or a replay, has any. A path may start at one, as at a resource.
    """
    known.check_is_true()
    if name is None:
        found = [*known.scopes.listed()]
    else:
        one = variable_named(name)
        found = [(one.scope, one.name, known.scopes.read(one.scope, one.name))]
    values = show_all(view, [value for *_, value in found], _BUDGET_OF_ALL if name is None else REPLY_BUDGET)
    kept = fitting([ShownVariable(scope, name, value) for (scope, name, _), value in zip(found, values, strict=True)])
    return VariableList(kept, len(found) - len(kept))
