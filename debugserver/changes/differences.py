"""Where two baselines differ, and how that is shown."""

import sys
from collections.abc import Iterator
from itertools import islice, zip_longest
from types import FunctionType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from debugserver.changes.baselines import Fields, Members, Trail, path_of
from debugserver.protocol.paths import Step
from debugserver.values.foreign import describe
from debugserver.values.records import MISSING
from debugserver.values.shapes import PLAIN_TYPES
from debugserver.values.showing import show, show_number
from tecs.introspect import View

MOST_LISTED = 100
"""The most differences listed for one component. One more then stands for the rest."""
_VALUE_BUDGET = 2_000

Kind = Literal["set", "add", "remove", "more"]
_Pair = tuple[Trail, Any, Any]


class Difference(NamedTuple):
    """`old` and `new` are strict JSON, and null on the side where the place does not exist."""

    kind: Kind
    path: str
    old: Any
    new: Any


def differences(view: View, name: str, old: Any, new: Any) -> list[Difference]:
    """Compare two baselines of what is called `name`. Either may be `MISSING`."""
    found = list(islice(_unequal(name, old, new), MOST_LISTED + 1))
    listed = [difference(view, path_of(trail), before, after) for trail, before, after in found[:MOST_LISTED]]
    if len(found) > MOST_LISTED:
        listed.append(difference(view, name, old, new)._replace(kind="more"))
    return listed


def difference(view: View, path: str, old: Any, new: Any) -> Difference:
    kind: Kind = "add" if old is MISSING else "remove" if new is MISSING else "set"
    before, after = _shown(view, old), _shown(view, new)
    if type(old) is Fields and type(new) is Fields and old.cls is not new.cls:
        # `Idle()` and `Chasing()` would otherwise look alike.
        before, after = {"$type": old.cls.__name__, **before}, {"$type": new.cls.__name__, **after}
    return Difference(kind, path, before, after)


def same_scalar(old: Any, new: Any) -> bool:
    """A NaN that stays NaN is no change, and neither is 3 becoming 3.0. 1 becoming True is one."""
    if old == new:
        return (type(old) is bool) == (type(new) is bool)
    return bool(old != old and new != new)


def unequal_items(old: NDArray[Any], new: NDArray[Any]) -> NDArray[np.bool_]:
    """Where two arrays of one shape and type differ."""
    unequal: NDArray[np.bool_] = (old != new) & ((old == old) | (new == new))
    return unequal


def _shown(view: View, value: Any) -> Any:
    if type(value) is float or type(value) is int:
        return show_number(value)
    return None if value is MISSING else show(view, value, _VALUE_BUDGET)


def _unequal(name: str, old: Any, new: Any) -> Iterator[_Pair]:
    """The innermost places that differ, in order. It keeps its own stack, since nesting has no limit."""
    levels: list[Iterator[_Pair]] = [iter([(name, old, new)])]
    entered: set[tuple[int, int]] = set()
    while levels:
        for trail, before, after in levels[-1]:
            if before is after or (id(before), id(after)) in entered:
                continue
            if (parts := _parts(trail, before, after)) is not None:
                entered.add((id(before), id(after)))
                levels.append(parts)
                break
            if not _same_whole(before, after):
                yield trail, before, after
        else:
            levels.pop()


def _parts(trail: Trail, old: Any, new: Any) -> Iterator[_Pair] | None:
    """The parts of two values side by side, or None if they are better compared whole."""
    cls = type(old)
    if cls is not type(new):
        return None
    if cls is dict or (cls is Fields and old.cls is new.cls):
        return (((trail, key), old.get(key, MISSING), new.get(key, MISSING)) for key in {**old, **new})
    # A short list that grew reads best whole. In a long one, the change would be beyond the cut.
    if cls is list and (len(old) == len(new) or min(len(old), len(new)) > MOST_LISTED):
        return (((trail, at), a, b) for at, (a, b) in enumerate(zip_longest(old, new, fillvalue=MISSING)) if a is not b)
    if cls is np.ndarray and (old.shape, old.dtype) == (new.shape, new.dtype):
        places = np.argwhere(unequal_items(old, new))[: MOST_LISTED + 1].tolist()
        return ((_extended(trail, place), old.item(*place), new.item(*place)) for place in places)
    return None


def _extended(trail: Trail, steps: list[Step]) -> Trail:
    for step in steps:
        trail = (trail, step)
    return trail


def _same_whole(old: Any, new: Any) -> bool:
    cls = type(old)
    if cls in PLAIN_TYPES and type(new) in PLAIN_TYPES:
        return same_scalar(old, new)
    if cls is not type(new) or cls in (list, Fields, np.ndarray, FunctionType):
        return False
    if cls is Members:
        return bool(old.identity == new.identity)
    if cls in (bytes, bytearray):
        return bool(old == new)
    # A date or a path is its text. A Surface is itself, and another of the same size is a change.
    package = str(cls.__module__).partition(".")[0]
    return (package == "numpy" or package in sys.stdlib_module_names) and describe(old) == describe(new)
