"""What is settled about a comparison before any entity is read.

A comparison that could never be true is refused, since an empty list would look like an answer.
"""

import enum
import re
from decimal import Decimal
from fractions import Fraction
from types import NoneType
from typing import Any

import numpy as np

from debugserver.inspection.query.names import check_state
from debugserver.inspection.query.objects import MEMBERSHIPS, ORDERINGS, SIMPLE, Comparer, length_of, plain
from debugserver.inspection.query.paths import CheckedPath, values_at
from debugserver.inspection.query.syntax import STATE, Comparison, Constant, Operand
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.hints import class_of, hint_text, is_reference, sole
from debugserver.inspection.values.scalars import read_flags
from debugserver.protocol.errors import CommandError, did_you_mean
from debugserver.protocol.paths import Path
from tecs.introspect import MISSING, Kind, Models, Untyped, View

_DEEPEST_LIST = 2


def check_types(node: Comparison, left_hint: Any, right_hint: Any) -> None:
    """Refuse what Python would raise for, such as a number that is less than a string."""
    for side, is_container in ((node.left, False), (node.right, node.operator in MEMBERSHIPS)):
        if isinstance(side, Constant) and _list_depth(side.value) - is_container > _DEEPEST_LIST:
            raise CommandError("bad_filter", f"A list in a filter is at most {_DEEPEST_LIST} levels deep.")
    if _would_raise(_family(left_hint), node.operator, _family(right_hint)):
        raise _mismatch(node, left_hint, right_hint)


def check_values(view: View, node: Comparison, path: CheckedPath) -> None:
    """Refuse the comparison of a field with a constant, if it can work for none of the field's present values."""
    is_left = isinstance(node.left, Path)
    constant = node.right if is_left else node.left
    if not isinstance(constant, Constant) or constant.value is None or _family(path.hint) or path.is_bare:
        return
    if node.operator in ("!=", "is", "is not") or (is_left and node.operator == "not in"):
        return  # These are true of values that are unlike.
    for few in (True, False):
        sample, advice = MISSING, None
        for value in paced(values_at(view, path, few)):
            if value is not None and value is not MISSING:
                sample, advice = value, _obstacle(view.models, value, path.hint, node.operator, constant.value, is_left)
                if advice is None:
                    return
        if advice is None:
            return
    left, right = (sample, constant.value) if is_left else (constant.value, sample)
    raise _mismatch(node, type(left), type(right), advice or "")


def check_length(view: View, path: CheckedPath) -> None:
    """Refuse `len` of what is a number, or has no length in any entity."""
    if _family(path.hint) == "number":
        raise CommandError("bad_filter", f"{path.path} is a number, which has no len.")
    sample = None
    for value in paced(values_at(view, path, few=False)):
        if length_of(value) is not None:
            return
        sample = sample if value is None or value is MISSING else value
    if sample is not None:
        message = f"{path.path} ({hint_text(type(sample))}) has no len here. Text, collections and arrays have one."
        raise CommandError("bad_filter", message)


def check_equality(view: View, node: Comparison, path: CheckedPath) -> None:
    """Refuse `hp == "3"`, and a misspelt member of an enum, where no present value and no annotation allows it."""
    is_left = isinstance(node.left, Path)
    other = node.right if is_left else node.left
    if not isinstance(other, Constant) or path.is_bare or is_reference(path.hint):
        return
    if node.operator in MEMBERSHIPS and is_left and isinstance(other.value, list):
        constants = other.value
    elif node.operator in ("==", "!="):
        constants = [other.value]
    else:
        return
    for constant in constants:
        family = _family(type(constant))
        is_unlike = family in ("number", "text") and family != _family(path.hint)
        if (
            is_unlike
            and _never_equal(view, path, constant, few=True)
            and (problem := _never_equal(view, path, constant))
        ):
            raise problem


def _never_equal(view: View, path: CheckedPath, constant: Any, few: bool = False) -> CommandError | None:
    declared = class_of(sole(path.hint)) if _family(path.hint) else None
    if declared is None and path.hint not in (Any, Untyped):
        return None
    # A field that holds 0 or "", and has no annotation, may be waiting for a value of another type.
    kinds = {type(each): each for each in paced(values_at(view, path, few)) if each is not None and each is not MISSING}
    problem = None
    for cls, value in (kinds | ({declared: True} if declared else {})).items():
        if view.models.of(cls).kind is Kind.ENUM:
            try:
                _check_member(view.models, cls, constant)
            except CommandError as refusal:
                problem = refusal
                continue
            return None
        if _family(cls) in (None, _family(type(constant))) or not (declared or value or _meant(constant, cls)):
            return None
        meant = _meant(constant, cls)
        advice = f" Did you mean {meant}?" if meant else ""
        message = f"{path.path} ({hint_text(cls)}) can never equal {constant!r} ({hint_text(type(constant))}).{advice}"
        problem = problem or CommandError("bad_filter", message)
    return problem


def _meant(constant: Any, cls: type) -> str | None:
    if not isinstance(constant, str):
        return f'"{constant}", in quotes' if cls is str else None
    text = constant.strip().capitalize()
    return f"{text}, with no quotes" if re.fullmatch(r"True|False|[-+]?[\d.]+(e[-+]?\d+)?", text) else None


def _obstacle(models: Models, value: object, hint: Any, symbol: str, constant: Any, is_left: bool) -> str | None:
    """None if the comparison can work, and otherwise any advice."""
    model = models.of(type(value))
    # A field that holds 0, "" or a sentinel may be waiting for a value of another type.
    if model.cls is object or (model.kind in SIMPLE and not plain(models, value)):
        return None
    if model.kind is Kind.CODED or (model.kind is Kind.ARRAY and not np.asarray(value).ndim):
        return None  # It stands for another value, which can be anything.
    if model.kind in SIMPLE:
        left, right = (_family(type(each)) for each in ((value, constant) if is_left else (constant, value)))
        return "" if _would_raise(left, symbol, right) else None
    if model.kind is Kind.OPAQUE:
        return " The debugger looks inside that type only if the game registers a codec."
    # A plain class in a field that could hold anything is not enough to go by.
    is_typical = model.is_closed or class_of(sole(hint)) is not None
    if symbol in ORDERINGS and is_typical and not isinstance(constant, list):
        return " Compare one of its fields or items."
    if symbol == "==" and model.positions and not (type(constant) is list and len(constant) == len(model.positions)):
        return f" Compare it with ({', '.join(model.positions)})."
    return None


def _would_raise(left: str | None, symbol: str, right: str | None) -> bool:
    if symbol in MEMBERSHIPS:
        return right in ("number", "None") or (right == "text" and left in ("number", "None"))
    return symbol in ORDERINGS and ("None" in (left, right) or {left, right} == {"number", "text"})


def _mismatch(node: Comparison, left_hint: Any, right_hint: Any, advice: str = "") -> CommandError:
    sides = f"{_text(node.left)} ({hint_text(left_hint)}) and {_text(node.right)} ({hint_text(right_hint)})"
    return CommandError("bad_filter", f"{node.operator!r} does not work between {sides}.{advice}")


def state_constant(view: View, node: Comparison) -> Any:
    """What `state` is compared with, once every name in it is known to be a state's."""
    other = node.right if node.left == STATE else node.left
    if not isinstance(other, Constant):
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
    is_flags = issubclass(cls, enum.Flag) and (type(constant) is int or read_flags(str(constant), cls) is not None)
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


def _text(side: Operand) -> str:
    return repr(side.value) if isinstance(side, Constant) else str(side)
