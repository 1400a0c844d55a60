"""Enums in a game's own commands. The debugger knows a member by its name everywhere, and msgspec by its value."""

import enum
import functools
import inspect
import operator
import typing
from dataclasses import dataclass, is_dataclass
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, TypedDict, get_args, get_origin

from debugserver.core.declare import Param


@dataclass(frozen=True)
class EnumParam(Param):
    """A param whose type has an enum in it. Its `type` lets anything through, for the command to convert."""

    declared: Any = Any

    @property
    def is_skipped_by_null(self) -> bool:
        return Param(self.name, by_name(self.declared), self.default).is_skipped_by_null


def has_enum(hint: Any) -> bool:
    return by_name(hint) is not hint


def by_name(hint: Any, within: dict[type, Any] | None = None) -> Any:
    """A type of the same JSON form, with members' names in place of each enum. Where it has none, the type itself."""
    if isinstance(hint, enum.Enum):
        return hint.name
    if isinstance(hint, enum.EnumType):
        names = tuple(member.name for member in typing.cast("Any", hint))
        return str if issubclass(hint, enum.Flag) else operator.getitem(Literal, names)
    if origin := get_origin(hint):
        arguments = tuple(by_name(each, within) for each in get_args(hint))
        if all(map(operator.is_, arguments, get_args(hint))):
            return hint
        if origin in (typing.Union, UnionType):
            return functools.reduce(operator.or_, arguments)
        return origin[arguments if origin is Annotated or len(arguments) > 1 else arguments[0]]
    if not _is_record(hint):
        return hint
    return within[hint] if within and hint in within else _record_by_name(hint, within or {})


def _is_record(hint: Any) -> bool:
    marks = ("_fields", "__struct_fields__", "__attrs_attrs__", "__required_keys__")
    return isinstance(hint, type) and (is_dataclass(hint) or any(hasattr(hint, mark) for mark in marks))


def _record_by_name(cls: type, within: dict[type, Any]) -> Any:
    try:
        hints = typing.get_type_hints(cls)
    except NameError:
        return cls
    fields = {name: hint for name, hint in hints.items() if get_origin(hint) is not typing.ClassVar}
    if all(by_name(hint, within | {cls: cls}) is hint for hint in fields.values()):
        return cls
    # A twin cannot refer to itself, so where the class does, any object stands for it.
    return _twin(cls, tuple((name, by_name(hint, within | {cls: dict})) for name, hint in fields.items()))


@functools.cache
def _twin(cls: type, fields: tuple[tuple[str, Any], ...]) -> Any:
    """One for each class, so that a schema describes it once."""
    required = getattr(cls, "__required_keys__", None)
    if required is None:
        required = {name for name, each in inspect.signature(cls).parameters.items() if each.default is each.empty}
    members = {name: hint if name in required else NotRequired[hint] for name, hint in fields}
    twin = TypedDict(cls.__name__, members)  # type: ignore[misc]
    twin.__module__, twin.__doc__ = cls.__module__, None
    return twin
