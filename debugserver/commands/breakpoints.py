"""Commands that make the world freeze by itself when something happens."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from debugserver.core.budget import Pace
from debugserver.core.caller import Caller
from debugserver.core.declare import Running, command
from debugserver.inspection.mirrored import PLAIN
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.names import check_state, find_entity
from debugserver.live.breakpoints.checking import Breakpoint, Breakpoints, Settings, Trigger
from debugserver.protocol.errors import CommandError, invalid_param
from debugserver.protocol.roles import EntityRef, FieldPath, Filter, Paced, StateName, about
from tecs.introspect import View

MAX_BREAKPOINTS = 64

# For each param, the triggers that take it. For some triggers, the param that they need, with an example.
_TAKEN_BY = {
    "state": ("push", "pop", "match", "despawn"),
    "where": ("match", "despawn"),
    "entity": ("change",),
    "path": ("change",),
    "ms": ("slow",),
}
_NEEDS = {"match": ("where", '"Health.hp < 0"'), "change": ("path", "Run.gold"), "slow": ("ms", "25")}


class BreakpointRow(Struct):
    """`cost_ms` is that of one check, made after every system. `pace` is there while a `paced` one skips some."""

    id: int
    on: Trigger
    state: str | None
    where: str | None
    hits: int
    entity: int | str | UnsetType = UNSET
    path: str | UnsetType = UNSET
    ms: float | UnsetType = UNSET
    pace: Pace | UnsetType = UNSET
    cost_ms: float | UnsetType = UNSET


class BreakpointList(Struct):
    breakpoints: list[BreakpointRow]


@command("write", "breakpoint.add", changes_world=False)
def add(
    view: View,
    breakpoints: Breakpoints,
    caller: Caller,
    on: Annotated[Trigger, about("What to stop on.")],
    state: StateName | None = None,
    where: Filter | None = None,
    entity: EntityRef | None = None,
    path: FieldPath | None = None,
    ms: Annotated[float, Meta(gt=0), about("The longest that a frame may take.")] | None = None,
    paced: Paced = False,
) -> Running[BreakpointRow]:
    """Freeze the world at the end of the frame in which something happens. `info` then says what.

    `push` and `pop` stop on a transition of `state`, or of any; a switch is both. `match` stops when an
    entity starts to match `where`, and `despawn` when one that matches goes; `state` narrows either to
    that state's entities. `error` stops when a system raises, which then ends its frame and not the game.
    `change` stops when the value at `path` changes, in `entity` or with none in a resource, and `slow` after a
    frame of more than `ms`. None misses, though a `match` or `change` in a large world may slow the game.
    """
    settings = Settings(on, state, where, entity, path, ms, paced)
    _check_params(settings)
    if on == "error" and view.host == PLAIN:
        message = "A game with no ECS has no systems whose errors could be caught. Open its crash with tecs-replay."
        raise CommandError("not_supported", message)
    if state is not None:
        check_state(view, state)
        if on == "match" and where is not None and EntityFilter(view, where, allow_world=True).is_about_world:
            raise invalid_param("state", "The param 'state' chooses entities, and this filter names only resources.")
    if entity is not None:
        find_entity(view, entity)
    if len(breakpoints.all) >= MAX_BREAKPOINTS:
        raise CommandError("limit", f"A game may have {MAX_BREAKPOINTS} breakpoints. Remove some first.")
    added = breakpoints.add(settings)
    yield from caller.until(lambda: added.id not in breakpoints.all or added.get_ready())
    return _row(added)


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


def _check_params(settings: Settings) -> None:
    on = settings.on
    if on in _NEEDS and getattr(settings, _NEEDS[on][0]) is None:
        name, example = _NEEDS[on]
        raise invalid_param(name, f"A {on} breakpoint needs the param {name!r}, as in {name}={example}.")
    for name, triggers in _TAKEN_BY.items():
        if getattr(settings, name) is not None and on not in triggers:
            raise invalid_param(name, f"The param {name!r} goes with {' and '.join(triggers)}, not with {on}.")


def _row(breakpoint: Breakpoint) -> BreakpointRow:
    on, state, where, entity, path, ms, _ = breakpoint.settings
    given = (UNSET if entity is None else entity, path or UNSET, ms or UNSET)
    cost = breakpoint.pacer.cost_ms if on in ("match", "change") else UNSET
    return BreakpointRow(breakpoint.id, on, state, where, breakpoint.hits, *given, breakpoint.pacer.pace(), cost)
