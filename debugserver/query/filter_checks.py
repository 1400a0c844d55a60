"""What is settled about a comparison before any entity is read.

A comparison that could never be true is refused, since an empty list would look like an answer.
"""

import enum
from types import NoneType
from typing import Any

import numpy as np

from debugserver.protocol.errors import CommandError, did_you_mean
from debugserver.protocol.paths import Path
from debugserver.query.comparisons import MEMBERSHIPS, ORDERINGS, holds
from debugserver.query.names import check_state
from debugserver.query.syntax import STATE, Comparison, Constant
from debugserver.values.hints import class_of, hint_text, sole
from debugserver.values.shapes import Shape, Shapes
from tecs.introspect import View

_DEEPEST_LIST = 2


def list_levels(node: Comparison) -> int:
    """How many levels of lists must be read from a field to decide the comparison."""
    constants = [side.value for side in (node.left, node.right) if isinstance(side, Constant)]
    if len(constants) != 1:
        return _DEEPEST_LIST
    depth = _list_depth(constants[0])
    if node.operator in MEMBERSHIPS:
        depth = depth + 1 if isinstance(node.left, Constant) else max(0, depth - 1)
    if depth > _DEEPEST_LIST:
        raise CommandError("bad_filter", f"Lists are compared at most {_DEEPEST_LIST} levels deep.")
    return depth


def check_types(node: Comparison, left_hint: Any, right_hint: Any) -> None:
    """Refuse what Python would raise for, such as a number that is less than a string."""
    left, right = _family(left_hint), _family(right_hint)
    if node.operator in MEMBERSHIPS:
        is_wrong = right in ("number", "None") or (right == "text" and left in ("number", "None"))
    else:
        is_wrong = node.operator in ORDERINGS and ("None" in (left, right) or {left, right} == {"number", "text"})
    if is_wrong:
        sides = f"{_text(node.left)} ({hint_text(left_hint)}) and {_text(node.right)} ({hint_text(right_hint)})"
        raise CommandError("bad_filter", f"{node.operator!r} does not work between {sides}.")


def state_constant(view: View, node: Comparison) -> Any:
    """What `state` is compared with, once every name in it is known to be a state's."""
    other = node.right if node.left == STATE else node.left
    if isinstance(other, Path):
        raise CommandError("bad_filter", f'A state\'s name goes in quotes: state == "{other}".')
    is_membership = node.operator in MEMBERSHIPS
    if is_membership and other is node.left and isinstance(other.value, str):
        return other.value  # A part of a name.
    for name in other.value if is_membership and isinstance(other.value, list) else [other.value]:
        if isinstance(name, str):
            check_state(view, name)
        elif name is not None:
            raise CommandError("bad_filter", f'A state\'s name goes in quotes: state == "{name}".')
    return other.value


def enum_comparison(shapes: Shapes, node: Comparison, hint: Any) -> Comparison | None:
    """Restate the comparison of an enum field with a constant in member names, which is what the field gives.

    The constant may be a member's name or its value. Members are ordered by value.
    """
    cls = class_of(sole(hint))
    if cls is None or not issubclass(cls, enum.Enum) or shapes.of(cls) is not Shape.SCALAR:
        return None
    if isinstance(node.right, Constant):
        field, constant = node.left, node.right.value
    elif isinstance(node.left, Constant) and node.operator not in MEMBERSHIPS:
        field, constant = node.right, node.left.value
    else:
        return None
    if node.operator in ORDERINGS:
        values = {name: member.value for name, member in cls.__members__.items()}
        bound = values.get(_member_name(cls, constant)) if isinstance(constant, str) else constant
        pairs = {name: (value, bound) if field is node.left else (bound, value) for name, value in values.items()}
        return Comparison(field, "in", Constant([name for name, (a, b) in pairs.items() if holds(a, node.operator, b)]))
    if node.operator in MEMBERSHIPS and isinstance(constant, list):
        return Comparison(field, node.operator, Constant([_member_name(cls, each) for each in constant]))
    return Comparison(field, node.operator, Constant(_member_name(cls, constant)))


def _member_name(cls: type[enum.Enum], constant: Any) -> Any:
    members = cls.__members__
    if isinstance(constant, str) and constant in members:
        return members[constant].name
    for member in members.values():
        if holds(member.value, "==", constant):
            return member.name
    is_flags = issubclass(cls, enum.Flag) and (constant == 0 or set(str(constant).split("|")) <= set(members))
    if constant is None or is_flags:
        return constant
    advice = f"{did_you_mean(str(constant), members)} Its members: {', '.join(members)}."
    raise CommandError("bad_filter", f"{cls.__name__} has no member {constant!r}.{advice}")


def _list_depth(value: object) -> int:
    return 1 + max(map(_list_depth, value), default=0) if isinstance(value, list) else 0


def _family(hint: Any) -> str | None:
    if hint is NoneType:
        return "None"
    cls = class_of(sole(hint))
    if cls is None or issubclass(cls, enum.Enum):
        return None
    if issubclass(cls, int | float | np.number | np.bool_):
        return "number"
    return "text" if cls is str else None


def _text(side: Path | Constant) -> str:
    return repr(side.value) if isinstance(side, Constant) else str(side)
