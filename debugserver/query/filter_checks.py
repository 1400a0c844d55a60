"""What is settled about a comparison before any entity is read.

A comparison that could never be true is refused, since an empty list would look like an answer.
"""

import enum
from decimal import Decimal
from fractions import Fraction
from types import NoneType
from typing import Any

import numpy as np

from debugserver.protocol.errors import CommandError, did_you_mean
from debugserver.protocol.paths import Path
from debugserver.query.names import check_state
from debugserver.query.objects import MEMBERSHIPS, ORDERINGS, Comparer
from debugserver.query.syntax import STATE, Comparison, Constant
from debugserver.values.hints import class_of, hint_text, sole
from tecs.introspect import Kind, Models, View

_DEEPEST_LIST = 2


def check_types(node: Comparison, left_hint: Any, right_hint: Any) -> None:
    """Refuse what Python would raise for, such as a number that is less than a string."""
    for side, is_container in ((node.left, False), (node.right, node.operator in MEMBERSHIPS)):
        if isinstance(side, Constant) and _list_depth(side.value) - is_container > _DEEPEST_LIST:
            raise CommandError("bad_filter", f"A list in a filter is at most {_DEEPEST_LIST} levels deep.")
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


def check_members(models: Models, node: Comparison, hint: Any) -> None:
    """Refuse the comparison of an enum field with a constant that is neither a member's name nor its value."""
    cls = class_of(sole(hint))
    if cls is None or not issubclass(cls, enum.Enum) or models.of(cls).kind is not Kind.ENUM:
        return
    if isinstance(node.right, Constant):
        constant = node.right.value
    elif isinstance(node.left, Constant) and node.operator not in MEMBERSHIPS:
        constant = node.left.value
    else:
        return
    if node.operator not in ORDERINGS or isinstance(constant, str):
        for each in constant if node.operator in MEMBERSHIPS and isinstance(constant, list) else [constant]:
            _check_member(models, cls, each)


def _check_member(models: Models, cls: type[enum.Enum], constant: Any) -> None:
    members, comparer = cls.__members__, Comparer(models)
    is_flags = issubclass(cls, enum.Flag) and (type(constant) is int or set(str(constant).split("|")) <= set(members))
    if constant is None or is_flags or any(comparer.holds(member, "==", constant) for member in members.values()):
        return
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
    if issubclass(cls, int | float | Decimal | Fraction | np.number | np.bool_):
        return "number"
    return "text" if cls is str else None


def _text(side: Path | Constant) -> str:
    return repr(side.value) if isinstance(side, Constant) else str(side)
