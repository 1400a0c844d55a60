"""States, their hooks, and the stack with its transitions.

A *transition* is a push, pop or switch. It is planned as a list of steps, and run from a queue. That one
mechanism gives previews (read the plan), nesting (drain the queue first) and errors (each step's is kept).
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from tecs.components import Registry, StateTag, TagType
from tecs.errors import (
    ArgumentError,
    DuplicateStateError,
    EmptyStackError,
    Failures,
    TransitionLoopError,
    UnknownStateError,
    check_function,
    suggest,
)
from tecs.events import WORLD, Events, StateBlur, StateEnter, StateExit, StateFocus
from tecs.monitor import Monitors
from tecs.storage.staging import Action, Policy, Staging
from tecs.timers import Timers

if TYPE_CHECKING:
    from tecs.world import World

MAX_NESTED = 32

HookName = Literal["on_enter", "on_blur", "on_focus", "on_exit"]
TransitionKind = Literal["push", "pop", "switch"]
WorldFunction = Callable[["World"], object]


@dataclass(frozen=True)
class Hook:
    """An action to apply to a state's entities, then a function to call with the world."""

    apply: Action | None = None
    call: WorldFunction | None = None


HookLike = Hook | Action | WorldFunction | None


class State(NamedTuple):
    name: str
    tag: type[StateTag]
    hooks: dict[HookName, Hook]
    """Only those that are set."""


class Effect(NamedTuple):
    """One hook's part in a transition."""

    state: str
    hook: HookName
    action: Action | None
    call: WorldFunction | None


class Transition(NamedTuple):
    kind: TransitionKind
    state: str
    """The state that enters, or for a pop the one that leaves."""
    before: tuple[str, ...]
    stack: tuple[str, ...]
    """The stack afterwards, bottom first."""


class _Restack(NamedTuple):
    stack: tuple[str, ...]
    data: tuple[object, ...]
    entered: str | None = None


class _Again(NamedTuple):
    effect: Effect


_Step = Effect | _Again | _Restack | StateBlur | StateEnter | StateExit | StateFocus


class _Task(NamedTuple):
    run: Callable[[], object]
    where: str
    failures: Failures


class StateStack:
    def __init__(
        self, registry: Registry, staging: Staging, events: Events, monitors: Monitors, timers: Timers
    ) -> None:
        self._timers = timers
        self._registry = registry
        self._staging = staging
        self._events = events
        self._monitors = monitors
        self.created: dict[str, State] = {}
        self.stack: tuple[str, ...] = ()
        self.data: tuple[object, ...] = ()
        """What each entry of the stack was given."""
        self.data_types: dict[type, None] = {}
        """The class of every such value so far, by which a load finds it."""
        self.top_tag: type[StateTag] | None = None
        self.settled = True
        """False for the rest of a frame in which the top state changed."""
        self._queue: deque[_Task] = deque()
        self._depth = 0
        self._nested = 0

    def create(self, name: str, hooks: dict[HookName, HookLike]) -> type[StateTag]:
        if not isinstance(name, str) or not name:
            raise ArgumentError(f"a state's name is a non-empty string, not {name!r}.")
        if name in self.created:
            raise DuplicateStateError(f"the state {name!r} was already created. Keep the tag from the first call.")
        checked = {hook: _as_hook(f"{hook} of state {name!r}", given) for hook, given in hooks.items()}
        if checked["on_enter"].apply:
            raise ArgumentError(f"on_enter of state {name!r} takes only a function, not an action.")
        tag: type[StateTag] = TagType(f"State({name!r})", (StateTag,), {"state": name})  # type: ignore[assignment]
        self._registry.state_tags.add(tag)
        self.created[name] = State(name, tag, {key: hook for key, hook in checked.items() if hook != Hook()})
        return tag

    def find(self, name: str) -> State:
        if isinstance(name, str) and name in self.created:
            return self.created[name]
        known = ", ".join(sorted(self.created)) or "none; call world.create_state first"
        raise UnknownStateError(f"no state named {name!r}.{suggest(name, self.created)} Created states: {known}.")

    @property
    def in_transition(self) -> bool:
        return self._depth > 0

    def data_of(self, name: str | None) -> object:
        if name is not None:
            self.find(name)
        entries = zip(reversed(self.stack), reversed(self.data), strict=True)
        return next((data for state, data in entries if name in (None, state)), None)

    def restack(self, stack: tuple[str, ...], data: tuple[object, ...], entered: str | None = None) -> None:
        self.stack, self.data = stack, data
        if entered is not None:
            self.data_types[type(data[-1])] = None
            self._timers.restart(entered)
        self.top_tag = self.created[stack[-1]].tag if stack else None
        self.settled = False

    def plan(self, kind: TransitionKind, name: str, value: object = None) -> tuple[Transition, list[_Step]]:
        """The order of a transition. `value` is the new entry's data, or the result of a pop, which ignores `name`."""
        stack = self.stack
        steps: list[_Step] = []
        if kind == "pop":
            if not stack:
                raise EmptyStackError("cannot pop: the state stack is empty.")
            name, after = stack[-1], stack[:-1]
            steps += [*self._exit(name), _Restack(after, self.data[:-1])]
            if after:
                steps += [*self._effect(after[-1], "on_focus"), StateFocus(after[-1], name, value)]
            return Transition(kind, name, stack, after), steps
        self.find(name)
        if not stack:
            kind = "push"
        elif kind == "push":
            steps += [*self._effect(stack[-1], "on_blur"), StateBlur(stack[-1], name)]
        else:
            steps += self._exit(stack[-1])
        after = (*(stack if kind == "push" else stack[:-1]), name)
        data = (*self.data[: len(after) - 1], value)
        steps += [_Restack(after, data, name), *self._effect(name, "on_enter"), StateEnter(name)]
        return Transition(kind, name, stack, after), steps

    def _effect(self, name: str, hook_name: HookName) -> list[Effect]:
        hook = self.created[name].hooks.get(hook_name)
        return [Effect(name, hook_name, hook.apply, hook.call)] if hook else []

    def _exit(self, name: str) -> list[_Step]:
        effects = self._effect(name, "on_exit")
        # The second despawn takes what the hook and the observers spawned, which would otherwise leak.
        return [
            *effects,
            StateExit(name),
            *[_Again(effect) for effect in effects if effect.action == "despawn"],
        ]

    def request(self, world: "World", kind: TransitionKind, name: str = "", value: object = None) -> None:
        if kind != "pop":
            self.find(name)
        self._nested = self._nested + 1 if self._depth else 0
        if self._nested > MAX_NESTED:
            asked = kind if kind == "pop" else f"{kind} {name!r}"
            raise TransitionLoopError(
                f"hooks and observers requested more than {MAX_NESTED} transitions in a row (the last: {asked})."
                " Two of them probably trigger each other."
            )
        self._depth += 1
        try:
            self.finish()
            transition, steps = self.plan(kind, name, value)
            for notify in self._monitors.transition_started:
                notify(transition)
            failures = Failures()
            for step in steps:
                self._enqueue(world, step, failures)
            self.finish()
        finally:
            self._depth -= 1
        failures.raise_first()

    def finish(self) -> None:
        """Run the rest of the transition in progress, if there is one."""
        while self._queue:
            task = self._queue.popleft()
            try:
                task.run()
            except BaseException as error:
                task.failures.add(error, task.where)

    def _enqueue(self, world: "World", step: _Step, failures: Failures) -> None:
        runs: list[Callable[[], object]] = []
        where = "a transition"
        if isinstance(step, Effect):
            where = f"{step.hook} of state {step.state!r}"
            if step.action:
                runs.append(partial(self._stage, step))
            if step.call:
                runs.append(partial(step.call, world))
        elif isinstance(step, _Again):
            runs.append(partial(self._stage, step.effect))
        elif isinstance(step, _Restack):
            runs.append(partial(self.restack, *step))
        else:
            runs.append(partial(self._announce, step, failures))
        for run in runs:
            self._queue.append(_Task(run, where, failures))

    def _stage(self, effect: Effect) -> None:
        assert effect.action
        self._staging.add_policy(Policy(self.created[effect.state].tag, effect.action))
        for notify in self._monitors.policy_staged:
            notify(effect)

    def _announce(self, event: StateBlur | StateEnter | StateExit | StateFocus, failures: Failures) -> None:
        # A task for each observer, so that one which starts a transition lets the others hear this one first.
        for call in reversed(self._events.observers(WORLD, type(event))):
            where = f"an observer of {type(event).__name__} for state {event.state!r}"
            self._queue.appendleft(_Task(partial(call, event), where, failures))


def _as_hook(role: str, given: HookLike) -> Hook:
    hook = given if isinstance(given, Hook) else Hook(apply=given) if isinstance(given, str) else Hook(call=given)
    actions = get_args(Action)
    if hook.apply is not None and hook.apply not in actions:
        near = suggest(hook.apply, actions)
        raise ArgumentError(f"{role}: no action named {hook.apply!r}.{near} Actions: {', '.join(actions)}.")
    if hook.call is not None:
        check_function(hook.call, role, "world")
    return hook
