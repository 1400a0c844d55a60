"""Predicates for a system's `run_if`. Like any function of `(dt, world)`, they can be combined and called."""

import math
import os
from collections.abc import Iterator
from types import FunctionType, MethodType
from typing import TYPE_CHECKING

from tecs.errors import ArgumentError, check_function
from tecs.loop import TOLERANCE, check_seconds
from tecs.schedule import Predicate
from tecs.timers import NO_SYSTEM, state_label

if TYPE_CHECKING:
    from tecs.world import World

__all__ = ["after", "both", "either", "every", "in_state", "negate"]


def in_state(*names: str, settled: bool = False) -> Predicate:
    """True while one of these states is on top.

    With `settled`, it is false for the rest of the frame in which the state got there, so that one key
    press cannot both open and close a menu.
    """
    if not names or not all(isinstance(name, str) for name in names):
        raise ArgumentError(f"in_state takes the names of one or more states, not {names!r}.")
    wanted = frozenset(names)

    def is_in_state(dt: float, world: "World") -> bool:
        states = world._states
        if states.stack and states.stack[-1] in wanted:
            return states.settled or not settled
        for name in names:
            if name not in states.created:
                states.find(name)  # A misspelt name raises, instead of being false for ever.
        return False

    is_in_state.__name__ = f"in_state({', '.join(map(repr, names))})"
    return is_in_state


def every(seconds: float, state: str | None = None) -> Predicate:
    """True once in every `seconds`. The timer advances only when it is evaluated.

    With `state`, it starts again each time that state is entered, and stands still while it is off the stack.
    """
    if check_seconds("every's interval", seconds) == 0:
        raise ArgumentError("every's interval must be above 0.")
    return _Timer(float(seconds), True, state)


def after(seconds: float, state: str | None = None) -> Predicate:
    """True once, when `seconds` have passed. It advances, and follows `state`, as `every` does."""
    return _Timer(check_seconds("after's delay", seconds), False, state)


def both(*predicates: Predicate) -> Predicate:
    """True if all are. It stops at the first false one, so a timer behind it stands still."""
    return _Combination(predicates, stop_at=False, gives=False)


def either(*predicates: Predicate) -> Predicate:
    """True if any is. It stops at the first true one."""
    return _Combination(predicates, stop_at=True, gives=True)


def negate(predicate: Predicate) -> Predicate:
    """True if `predicate` is not."""
    return _Combination((predicate,), stop_at=True, gives=False)


class _Timer:
    def __init__(self, seconds: float, repeats: bool, state: str | None) -> None:
        if not isinstance(state, str | None):
            raise ArgumentError(f"a timer's state is the name of one, not {state!r:.80}.")
        self._state = state
        self._seconds = seconds
        self._repeats = repeats

    def __call__(self, dt: float, world: "World") -> bool:
        if self._state is not None and self._state not in world._states.stack:
            world._states.find(self._state)  # A misspelt name raises, instead of being false for ever.
            return False
        timers, system = world._timers, world._loop.system
        name = timers.name(system.name if system else NO_SYSTEM, self)
        elapsed = timers.elapsed.get(name, 0.0) + dt
        due = elapsed + TOLERANCE >= self._seconds
        if due and self._repeats:
            elapsed = max(0.0, (elapsed + TOLERANCE) % self._seconds - TOLERANCE)
        elif due:
            elapsed = -math.inf  # Never due again.
        timers.elapsed[name] = elapsed
        return due

    def __repr__(self) -> str:
        return f"{'every' if self._repeats else 'after'}({self._seconds}{state_label(self._state)})"


class _Combination:
    """Gives `gives` at the first predicate whose truth is `stop_at`, and otherwise the opposite."""

    def __init__(self, predicates: tuple[Predicate, ...], stop_at: bool, gives: bool) -> None:
        for predicate in predicates:
            check_function(predicate, "a predicate", "dt", "world")
        self.predicates = predicates
        self._stop_at = stop_at
        self._gives = gives
        self._stopped_by: Predicate | None = None

    def __call__(self, dt: float, world: "World") -> bool:
        for predicate in self.predicates:
            if bool(predicate(dt, world)) is self._stop_at:
                self._stopped_by = predicate
                return self._gives
        return not self._gives

    def __repr__(self) -> str:
        name = "both" if not self._stop_at else "either" if self._gives else "negate"
        return f"{name}({', '.join(map(_name_of, self.predicates))})"


def refuser(predicate: Predicate) -> str:
    """The name of a predicate that has just said no, or of that part of a `both` which did."""
    if isinstance(predicate, _Combination) and not predicate._stop_at and predicate._stopped_by is not None:
        return refuser(predicate._stopped_by)
    return _name_of(predicate)


def _name_of(predicate: Predicate) -> str:
    if isinstance(predicate, _Timer | _Combination):
        return repr(predicate)
    if not isinstance(predicate, FunctionType | MethodType):
        return type(predicate).__name__
    code = predicate.__code__
    is_lambda = predicate.__name__ == "<lambda>"
    return f"lambda at {os.path.basename(code.co_filename)}:{code.co_firstlineno}" if is_lambda else predicate.__name__


def _timers_in(predicate: Predicate | None) -> Iterator[_Timer]:
    if isinstance(predicate, _Timer):
        yield predicate
    elif isinstance(predicate, _Combination):
        for part in predicate.predicates:
            yield from _timers_in(part)
