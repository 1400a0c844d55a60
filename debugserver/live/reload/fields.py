"""Planning for the fields that classes declare, of which a class has made more than an attribute."""

import ast
import dataclasses
import enum
from types import FunctionType
from typing import Any

from debugserver.live.reload.constants import Namespace, same
from debugserver.live.reload.plan import ABSENT, RefusedError, SwapPlan
from debugserver.live.reload.syntax import Assignment, assigned, names_in, outline
from tecs import Packed

_FIELD_LISTS = ("__attrs_attrs__", "__struct_fields__", "model_fields")


def is_field(scope: Namespace, statement: Assignment) -> bool:
    cls = scope.cls
    if cls is None:
        return False
    if isinstance(statement, ast.AnnAssign) and "ClassVar" not in ast.unparse(statement.annotation):
        return statement.value is None or dataclasses.is_dataclass(cls) or _makes_fields(cls)
    return issubclass(cls, enum.Enum) or assigned(statement) == ("__slots__",)


def plan_field(plan: SwapPlan, scope: Namespace, was: Assignment | None, statement: Assignment) -> None:
    """Only the default of a dataclass's field can change."""
    name, line = assigned(statement)[0], statement.lineno
    label, is_edited = scope.qualified(name), was is None or outline(was.value) != outline(statement.value)
    if was is None:
        plan.refuse(scope.file, line, f"{label} is a new field, which the existing objects lack")
    elif (
        _makes_fields(scope.target) and len({outline(getattr(each, "annotation", 0)) for each in (was, statement)}) > 1
    ):
        plan.refuse(scope.file, line, f"the type of the field {label} has changed")
    elif was.value is None or statement.value is None:
        if is_edited:
            plan.refuse(scope.file, line, f"the field {label} has gained or lost its default")
    elif is_edited or names_in(statement.value) & plan.rebound:
        if (before := scope.value_of(was.value)) is not ABSENT:
            plan.changed += [label] if is_edited else []
            plan.add(scope.file, line, _set_default, plan, scope, name, statement.value, before)
        elif is_edited:
            plan.refuse(scope.file, line, f"the default of the field {label} is no constant")


def _set_default(plan: SwapPlan, scope: Namespace, name: str, node: ast.expr, before: object) -> None:
    scope.check_pure(node)
    if same(value := scope.evaluate(node), before):
        return
    field = vars(scope.target).get("__dataclass_fields__", {}).get(name)
    if scope.cls is None or field is None or _makes_fields(scope.cls):
        raise RefusedError(f"{scope.qualified(name)} would change, and was fixed when its class was made")
    for cls in _with_subclasses(scope.cls):
        initializer = vars(cls).get("__init__")
        if initializer is not None and vars(cls).get("__dataclass_fields__", {}).get(name) is field:
            _replace_default(plan, initializer, name, field.default, value)
    if scope.get(name) is field.default:  # With slots, it is a descriptor.
        plan.set(scope.cls, name, value)
    plan.set(field, "default", value)


def _replace_default(plan: SwapPlan, function: FunctionType, name: str, old: object, new: object) -> None:
    code, defaults = function.__code__, function.__defaults__ or ()
    names = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
    values = (new if each == name and value is old else value for each, value in zip(names, defaults, strict=True))
    plan.set(function, "__defaults__", tuple(values) or None)
    if (function.__kwdefaults__ or {}).get(name, ABSENT) is old:
        plan.set(function, "__kwdefaults__", {**(function.__kwdefaults__ or {}), name: new})


def _makes_fields(cls: Any) -> bool:
    """Whether a class has turned its annotations into something that cannot change."""
    return issubclass(cls, Packed | tuple | dict) or any(hasattr(cls, name) for name in _FIELD_LISTS)


def _with_subclasses(cls: type) -> list[type]:
    children: list[type] = type.__subclasses__(cls)
    return [cls, *(each for child in children for each in _with_subclasses(child))]
