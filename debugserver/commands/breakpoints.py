"""Commands that make the world freeze by itself when something happens."""

from typing import Annotated

from msgspec import UNSET, Struct, UnsetType

from debugserver.core.budget import Pace
from debugserver.core.declare import command
from debugserver.monitors.breakpoints import Breakpoint, Breakpoints, Trigger
from debugserver.protocol.errors import CommandError, invalid_param
from debugserver.protocol.roles import Filter, StateName, about
from debugserver.query.filters import EntityFilter
from debugserver.query.names import check_state
from tecs.introspect import View

MAX_BREAKPOINTS = 64


class BreakpointRow(Struct):
    """`pace` is there only while the breakpoint is too dear to check after every system."""

    id: int
    on: Trigger
    state: str | None
    where: str | None
    hits: int
    pace: Pace | UnsetType = UNSET


class BreakpointList(Struct):
    breakpoints: list[BreakpointRow]


@command("write", "breakpoint.add", changes_world=False)
def add(
    view: View,
    breakpoints: Breakpoints,
    on: Annotated[Trigger, about("What to stop on.")],
    state: StateName | None = None,
    where: Filter | None = None,
) -> BreakpointRow:
    """Freeze the world at the end of the frame in which something happens. `info` then says what.

    `push` and `pop` stop on a transition of `state`, or of any; a switch is both. `match` stops when an
    entity starts to match `where`, and `despawn` when one that matches goes; `state` narrows either to
    that state's entities. `error` stops when a system raises, which then ends its frame and not the game.
    """
    _check_params(on, state, where)
    if state is not None:
        check_state(view, state)
    matching = None if where is None else EntityFilter(view, where)
    if len(breakpoints.all) >= MAX_BREAKPOINTS:
        raise CommandError("limit", f"A game may have {MAX_BREAKPOINTS} breakpoints. Remove some first.")
    return _row(breakpoints.add(on, state, matching))


@command("read", "breakpoint.list")
def list_breakpoints(breakpoints: Breakpoints) -> BreakpointList:
    """List the breakpoints, and how often each was hit."""
    return BreakpointList([_row(each) for each in breakpoints.all.values()])


@command("write", "breakpoint.remove", changes_world=False)
def remove(breakpoints: Breakpoints, id: Annotated[int, about("The id that `breakpoint.add` gave.")]) -> BreakpointRow:
    """Remove a breakpoint. A world that it froze stays frozen."""
    if id not in breakpoints.all:
        known = ", ".join(map(str, breakpoints.all)) or "none"
        raise CommandError("unknown_breakpoint", f"No breakpoint has that id. Breakpoints: {known}.")
    return _row(breakpoints.remove(id))


def _check_params(on: Trigger, state: str | None, where: str | None) -> None:
    if on == "match" and where is None:
        raise invalid_param("where", "A match breakpoint needs the param 'where', as in where=\"Health.hp < 0\".")
    if where is not None and on not in ("match", "despawn"):
        raise invalid_param("where", f"The param 'where' goes with match and despawn, not with {on}.")
    if state is not None and on == "error":
        raise invalid_param("state", "The param 'state' does not go with error.")


def _row(breakpoint: Breakpoint) -> BreakpointRow:
    pace = breakpoint.pacer.pace()
    return BreakpointRow(breakpoint.id, breakpoint.on, breakpoint.state, breakpoint.text, breakpoint.hits, pace)
