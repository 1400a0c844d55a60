"""The state stack: looking at it, changing it, and how it got this way."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any, Literal

from msgspec import Struct, structs

from debugserver.core.declare import command
from debugserver.inspection.query.names import check_is_tecs, check_state
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.fitting import Omitted, fitting
from debugserver.inspection.values.showing import show_all
from debugserver.live.edits.fields import inputs_of
from debugserver.live.history import History, HistoryEvent
from debugserver.live.ring import Limit, Since
from debugserver.protocol.errors import CommandError, failure, invalid_param, quoted
from debugserver.protocol.roles import StateName, about
from tecs import Disabled, Hook, Paused
from tecs.errors import function_name
from tecs.introspect import View

Action = Literal["push", "pop", "switch"]
Data = Annotated[Any, about("Any JSON, for `world.state_data()` to give.")]
Result = Annotated[Any, about("Any JSON, for the state below to get as `StateFocus.result`.")]

_UNDOING = {"pause": "resume", "disable": "enable"}


class PolicyRow(Struct):
    """What a hook does: an action on the state's entities, the name of a function, or both."""

    action: str | None
    call: str | None


class StateSummary(Struct):
    name: str
    entities: int = 0
    paused: int = 0
    disabled: int = 0
    policies: dict[str, PolicyRow] = {}


class StateWarning(Struct):
    kind: Literal["leaked", "duplicate", "never_resumed"]
    state: str
    message: str


class States(Struct):
    """`stack` is bottom first, and `data` goes beside it. `untagged` counts the entities that belong to no state."""

    stack: list[str]
    top: str | None
    states: list[StateSummary]
    untagged: int
    warnings: list[StateWarning]
    data: list[Any]


class EffectRow(Struct):
    """One hook's part in a transition. `entities` counts those that its action covers."""

    state: str
    hook: str
    action: str | None
    entities: int
    call: str | None


class TransitionResult(States):
    effects: list[EffectRow]


class Preview(Struct):
    effects: list[EffectRow]


class EventList(Struct, omit_defaults=True):
    """`dropped` counts the earlier events that are missing: no longer held, or `omitted` from the old end."""

    events: list[HistoryEvent]
    dropped: int
    omitted: Omitted = 0


@command("read")
def states(view: View) -> States:
    """The stack, every created state with its entities and policies, and likely mistakes."""
    summaries = {
        name: StateSummary(name, policies={key: _policy(hook) for key, hook in state.hooks.items()})
        for name, state in paced(view.states().items())
    }
    untagged = 0
    for table in paced(view.tables()):
        size, names = len(table), table.states
        untagged += 0 if names else size
        for name in names:
            summaries[name].entities += size
            summaries[name].paused += size if Paused in table.types else 0
            summaries[name].disabled += size if Disabled in table.types else 0
    stack = view.world.list_states()
    times, top = Counter(stack), view.world.peek_state()
    warnings = [each for name, summary in summaries.items() for each in _warnings(summary, times[name], name == top)]
    return States(stack, top, list(summaries.values()), untagged, warnings, show_all(view, view.state_data()))


@command("write")
def push(view: View, state: StateName, data: Data = None) -> TransitionResult:
    """Push a state onto the stack."""
    return _transition(view, "push", state, partial(view.world.push_state, state, _checked(view, data, "data")))


@command("write")
def pop(view: View, result: Result = None) -> TransitionResult:
    """Pop the top state off the stack."""
    return _transition(view, "pop", None, partial(view.world.pop_state, _checked(view, result, "result")))


@command("write")
def switch(view: View, state: StateName, data: Data = None) -> TransitionResult:
    """Replace the top state with another."""
    return _transition(view, "switch", state, partial(view.world.switch_state, state, _checked(view, data, "data")))


@command("read")
def preview(
    view: View, action: Annotated[Action, about("The transition to look at.")], state: StateName | None = None
) -> Preview:
    """What a push, pop or switch would do, without running any hook."""
    if (state is None) != (action == "pop"):
        need = "takes no state: a pop removes the top one" if action == "pop" else "needs the param 'state'"
        raise invalid_param("state", f"preview {action} {need}.")
    return Preview(_effects(view, action, state))


@command("read")
def history(log: History, since: Since | None = None, limit: Limit | None = None) -> EventList:
    """Recent transitions with their causes, oldest first."""
    events = log.events.read(since, limit)
    kept = fitting(events, newest=since is None)
    omitted = len(events) - len(kept)
    return EventList(kept, log.events.dropped(since) + (omitted if since is None else 0), omitted)


def _checked(view: View, data: Any, param: str) -> Any:
    return inputs_of(view).convert(data, Any, param)


def _transition(view: View, action: Action, state: str | None, run: Callable[[], None]) -> TransitionResult:
    effects = _effects(view, action, state)
    try:
        run()
        view.world.commit()
    except Exception as error:
        stack = ", ".join(map(quoted, view.world.list_states()))
        context = f"The {action} happened, and the stack is now [{stack}], but a hook or observer raised"
        raise failure("hook_failed", context, error) from None
    return TransitionResult(*structs.astuple(states(view)), effects)  # type: ignore[call-arg]


def _effects(view: View, action: Action, state: str | None) -> list[EffectRow]:
    """Plan a transition, or refuse it."""
    check_is_tecs(view, "state stack")
    if state is not None:
        check_state(view, state)
    elif view.world.peek_state() is None:
        raise CommandError("empty_stack", "There is nothing to pop: the state stack is empty.")
    tables = view.tables()
    effects = []
    for planned in view.plan(action, state or ""):
        covered = [table for table in tables if planned.action and planned.state in table.states]
        call = _call_name(planned.call)
        effects.append(EffectRow(planned.state, planned.hook, planned.action, sum(map(len, covered)), call))
        if planned.action == "despawn":
            tables = [table for table in tables if planned.state not in table.states]
    return effects


def _policy(hook: Hook) -> PolicyRow:
    return PolicyRow(hook.apply, _call_name(hook.call))


def _call_name(function: object) -> str | None:
    return None if function is None else function_name(function)


def _warnings(state: StateSummary, times: int, is_top: bool) -> Iterator[StateWarning]:
    name = state.name
    if state.entities and not times:
        count = "1 entity belongs" if state.entities == 1 else f"{state.entities:,} entities belong"
        yield StateWarning("leaked", name, f"{count} to {name!r}, which is not on the stack.")
    if times > 1:
        message = f"{name!r} is on the stack {times} times, and its policies act on the entities of all of them."
        yield StateWarning("duplicate", name, message)
    blur, focus = (state.policies.get(hook, PolicyRow(None, None)) for hook in ("on_blur", "on_focus"))
    undoing = _UNDOING.get(blur.action or "")
    if undoing and focus.action not in (undoing, "despawn"):
        # A function may undo it by hand, so then only entities that stay behind are evidence.
        is_stuck = is_top and (state.paused if blur.action == "pause" else state.disabled)
        if focus.call is None or is_stuck:
            message = f'{name!r} has on_blur="{blur.action}" and nothing undoes it. Add on_focus="{undoing}".'
            yield StateWarning("never_resumed", name, message)
