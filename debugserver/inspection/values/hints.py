"""What annotations say. A *hint* is a resolved annotation; `Any` stands for every one that says nothing."""

import typing
from collections.abc import Iterable, Mapping
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from debugserver.protocol.paths import Step
from tecs.introspect import ENTITY, Model, Untyped, hints_of

_WRAPPERS = (typing.Annotated, typing.Final, typing.Required, typing.NotRequired)


class Entity(int):
    """The option that `tecs.Entity` becomes: the hint of a *reference*."""


def options(hint: Any) -> list[Any]:
    """The members of a union, or the hint alone, with aliases and wrappers taken off."""
    if type(hint) is type or hint is Any:
        return [class_of(hint) or Any]
    origin = get_origin(hint)
    if origin in (typing.Union, UnionType):
        return [option for member in get_args(hint) for option in options(member)]
    if origin is typing.Annotated and any(each is ENTITY for each in hint.__metadata__):
        return [Entity]
    if origin in _WRAPPERS:
        return options(get_args(hint)[0])
    if isinstance(hint, typing.NewType):
        return options(hint.__supertype__)
    if type(hint).__name__ == "TypeAliasType":  # `type X = ...`, which Python 3.11 lacks.
        return options(hint.__value__)
    if type(origin).__name__ == "TypeAliasType":
        return options(origin.__value__)
    if hint is None:
        return [NoneType]
    return [hint if origin is typing.Literal or class_of(hint) else Any]


def sole(hint: Any) -> Any:
    """The one type that a hint allows beside None, or `Any`."""
    others = [option for option in options(hint) if option is not NoneType]
    return others[0] if len(others) == 1 else Any


def is_reference(hint: Any) -> bool:
    return Entity in options(hint)


def field_hint(model: Model, name: str) -> Any:
    """A field's annotation. A plain class may mark a reference on its constructor's parameter of that name."""
    hint = model.annotations.get(name, Untyped)
    if hint is Untyped and not model.is_closed and name in model.arguments:
        given = model.arguments[name][0]
        return given if _mentions_entity(given) else hint
    return hint


def input_hint(model: Model, name: str) -> Any:
    """The hint of a field that a new record is given. The constructor's own comes first."""
    given = model.arguments.get(name, (Any,))[0]
    declared = model.annotations.get(name, Untyped if name not in model.arguments else Any)
    return declared if given in (Any, Untyped) or _mentions_entity(declared) else given


def _mentions_entity(hint: Any) -> bool:
    return hint is ENTITY or any(map(_mentions_entity, get_args(hint)))


def class_of(hint: Any) -> type | None:
    """The class that an option names: `list` for `list[int]`."""
    cls = hint if type(hint) is type or hint is Any else get_origin(hint) or hint
    return cls if isinstance(cls, type) and cls not in (Any, object, Untyped) else None


def item_hint(hint: Any, step: Step) -> Any:
    """The hint of one item of a container."""
    cls, arguments = class_of(hint), get_args(hint)
    if cls is None:
        return Any
    if typing.is_typeddict(cls):
        return hints_of(cls).get(str(step), Any)
    if issubclass(cls, Mapping):
        return arguments[1] if len(arguments) == 2 else Any
    if cls is tuple and arguments and arguments[-1] is not ...:
        return arguments[step] if isinstance(step, int) and -len(arguments) <= step < len(arguments) else Any
    is_uniform = len(arguments) == 1 or (cls is tuple and arguments)
    return arguments[0] if is_uniform and issubclass(cls, Iterable) else Any


def hint_text(hint: Any) -> str:
    """A hint as a person would write it: `list[Item] | None`."""
    return " | ".join(map(_option_text, options(hint)))


def _option_text(option: Any, depth: int = 0) -> str:
    cls, arguments = class_of(option), get_args(option)
    if get_origin(option) is typing.Literal:
        return " | ".join(map(repr, arguments))
    if cls is None or cls is NoneType:
        return "Any" if cls is None else "None"
    # The depth stops at an alias that contains itself.
    if not arguments or depth > 2 or cls.__module__ == "numpy":
        return cls.__name__
    inner = (
        "..." if each is ... else " | ".join(_option_text(member, depth + 1) for member in options(each))
        for each in arguments
    )
    return f"{cls.__name__}[{', '.join(inner)}]"
