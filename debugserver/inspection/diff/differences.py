"""Where two values differ, as it is shown."""

from typing import Any, Literal, NamedTuple

from debugserver.inspection.diff.comparing import MOST_LISTED, WHOLE, ArrayIndex, BaselineComparison, Found, Trail
from debugserver.inspection.diff.outlines import Fields
from debugserver.inspection.values.keys import key_text
from debugserver.inspection.values.showing import show, show_number, show_text
from debugserver.protocol.paths import format_step
from tecs.introspect import MISSING, PLAIN_TYPES, Kind, View

_LONGEST_PATH = 500
_VALUE_BUDGET = 2_000
_MOVED_BUDGET = 200


class Difference(NamedTuple):
    """`old` and `new` are strict JSON, and null on the side where the place does not exist."""

    kind: Literal["set", "add", "remove", "more"]
    path: str
    old: Any
    new: Any


def differences(view: View, name: str, old: Any, new: Any) -> list[Difference]:
    """Compare two baselines of what is called `name`. Either may be `MISSING`."""
    return listed(view, name, old, new, BaselineComparison(view.models).find(old, new))


def listed(view: View, name: str, old: Any, new: Any, found: list[Found], then: View | None = None) -> list[Difference]:
    """What a comparison of `old` and `new` has found."""
    shown = [difference(view, path_of(view, trail, name), a, b, then) for trail, a, b in found[:MOST_LISTED]]
    if len(found) > MOST_LISTED:
        shown.append(difference(view, name, old, new, then, is_whole=True)._replace(kind="more"))
    return shown


def difference(
    view: View, path: str, old: Any, new: Any, then: View | None = None, is_whole: bool = False
) -> Difference:
    """`then` is the world of `old`, if that is another. Two records of one class are cut short, unless `is_whole`."""
    classes = [] if type(old) in PLAIN_TYPES else _record_classes(view, old, new)
    budget = _VALUE_BUDGET if is_whole or len(set(classes)) != 1 else _MOVED_BUDGET
    before, after = shown(then or view, old, budget), shown(view, new, budget)
    if type(before) is dict and type(after) is dict and len(set(classes)) == 2:
        # `Idle()` and `Chasing()` would otherwise look alike.
        before, after = {"$type": classes[0].__name__, **before}, {"$type": classes[1].__name__, **after}
    return Difference("add" if old is MISSING else "remove" if new is MISSING else "set", path, before, after)


def _record_classes(view: View, *values: Any) -> list[type]:
    """Their classes, if both are records."""
    classes = [type(each.original if type(each) is Fields else each) for each in values]
    are_records = all(view.models.of(cls).kind is Kind.RECORD for cls in classes)
    return classes if are_records else []


def shown(view: View, value: Any, budget: int = _VALUE_BUDGET) -> Any:
    """A value or a baseline as strict JSON."""
    if type(value) is float or type(value) is int:
        return show_number(value)
    return None if value is MISSING else show(view, value, budget)


def path_of(view: View, trail: Trail, name: str = "") -> str:
    """The text of a trail. `name` stands in for the one that it starts from."""
    steps: list[str] = []
    while not isinstance(trail, str):
        trail, step, _ = trail
        if type(step) is ArrayIndex:
            steps += map(format_step, reversed(step))
        elif step is not WHOLE:
            steps.append(format_step(step if type(step) is int else key_text(view.models, step)))
    return show_text((name or trail) + "".join(reversed(steps)), _LONGEST_PATH)
