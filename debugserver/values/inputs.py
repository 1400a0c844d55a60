"""JSON from a client, turned into the type of the field that it is meant for.

It takes what the value walk shows: a list for a tuple or set, a name for an enum member, an object for a
record, the encoded form for a type with a codec. Nothing in the world changes here.
"""

import collections.abc as abc
import copy
import enum
import json
import typing
from collections import deque
from types import NoneType
from typing import Any, get_args, get_origin

import numpy as np

from debugserver.protocol.errors import CommandError, did_you_mean, failure, quoted
from debugserver.protocol.paths import format_step
from debugserver.values.hints import class_of, hint_text, item_hint, options
from debugserver.values.records import MISSING, Untyped, record_of
from debugserver.values.shapes import Shape, Shapes, base_of, scalar, shown_keys

_TAGS = frozenset({"$float", "$int", "$type", "$repr", "$cycle", "$more"})
_CONCRETE: dict[type, type] = {
    **dict.fromkeys((abc.Iterable, abc.Collection, abc.Sequence, abc.MutableSequence), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
    **dict.fromkeys((abc.Mapping, abc.MutableMapping), dict),
}


class _MismatchError(Exception):
    """The data is not of this type at all. Its argument, if any, says more about what is."""


def convert(shapes: Shapes, data: Any, hint: Any, where: str, current: Any = MISSING) -> Any:
    """The value that `data` stands for, or a `bad_value` refusal that names `where` and what it takes.

    `current` is what the field holds now. It supplies the type where the hint does not.
    """
    _refuse_tag(data, where)
    if hint is Untyped:
        hint = _hint_like(current)
    choices = options(hint)
    if type(data) in choices and not isinstance(data, list | dict):
        return data
    details, refusals = "", []
    for option in choices:
        try:
            return _as_option(shapes, data, option, where, current)
        except _MismatchError as mismatch:
            details += "".join(mismatch.args)
        except CommandError as refusal:
            refusals.append(refusal)
    given = json.dumps(data, ensure_ascii=False)
    given = given if len(given) <= 80 else given[:79] + "…"
    message = f"{where} takes {hint_text(hint)}, not {given}.{details}"
    raise refusals[0] if refusals else CommandError("bad_value", message)


def _hint_like(current: object) -> Any:
    if current is MISSING or current is None:
        return Any
    # Code with no annotations mixes its numbers freely.
    return int | float if type(current) in (int, float) else type(current)


def _as_option(shapes: Shapes, data: Any, option: Any, where: str, current: Any) -> Any:
    if get_origin(option) is typing.Literal:
        return _as_literal(data, get_args(option))
    cls = class_of(option)
    if cls is None:
        return _as_anything(shapes, data, where, current)
    if typing.is_typeddict(cls):
        return _as_mapping(shapes, data, option, dict, where, current)
    cls = type(current) if cls in type(current).__mro__ and type(current) is not bool else cls
    cls = _CONCRETE.get(cls, cls)
    match shapes.of(cls):
        case Shape.SCALAR:
            return _as_scalar(data, cls)
        case Shape.SEQUENCE if issubclass(cls, np.ndarray):
            return _as_array(data, current)
        case Shape.SEQUENCE | Shape.SET:
            return _as_collection(shapes, data, option, cls, where, current)
        case Shape.MAPPING:
            return _as_mapping(shapes, data, option, cls, where, current)
        case Shape.RECORD:
            return _as_record(shapes, data, cls, where)
        case Shape.CODED:
            return _as_coded(shapes, data, cls, where)
    raise _MismatchError(f" The debugger can make a {cls.__name__} only if the game registers a codec.")


def _as_anything(shapes: Shapes, data: Any, where: str, current: Any) -> Any:
    """A field that may hold anything keeps its present type, such as tuple, if the data fits that."""
    if current is not MISSING and type(current) not in (NoneType, bool, int, float, str):
        try:
            return _as_option(shapes, data, type(current), where, current)
        except (_MismatchError, CommandError):
            pass
    pending = [data]
    for part in pending:
        _refuse_tag(part, where)
        pending += part.values() if type(part) is dict else part if type(part) is list else ()
    return data


def _refuse_tag(data: Any, where: str) -> None:
    """Numbers' tags were read on arrival. The others mark what was not shown, which writing back would lose."""
    if type(data) is dict and (tags := _TAGS.intersection(data)):
        raise CommandError("bad_value", f"{where} cannot take a {min(tags)} tag: it stands for no value.")


def _as_literal(data: Any, allowed: tuple[Any, ...]) -> Any:
    for value in allowed:
        if type(shown := scalar(value)) is type(data) and shown == data:
            return value
    raise _MismatchError


def _as_scalar(data: Any, cls: type) -> Any:
    if issubclass(cls, enum.Enum):
        return _as_member(data, cls)
    if issubclass(cls, np.integer) and type(data) is int:
        limits = np.iinfo(cls)
        if not limits.min <= data <= limits.max:
            raise _MismatchError(f" Its range is {limits.min} to {limits.max}.")
        return cls(data)
    if issubclass(cls, float | np.floating) and type(data) in (int, float):
        return _as_float(data, cls)
    if type(data) is bool and cls in (bool, np.bool_):
        return cls(data)
    if type(data) in (int, str) and issubclass(cls, type(data)) and cls is not bool:
        return _call(cls, data)
    raise _MismatchError


def _as_float(number: float, cls: type) -> Any:
    if cls is float and abs(number) > 2**53:
        return number  # A float would round this int, and Python lets an int stand for a float.
    try:
        with np.errstate(over="raise"):
            return cls(number)
    except ArithmeticError:
        raise _MismatchError(" That is too large for it.") from None


def _as_member(data: Any, cls: type[enum.Enum]) -> enum.Enum:
    members = cls.__members__
    if isinstance(data, str) and data in members:
        return members[data]
    if isinstance(data, str) and issubclass(cls, enum.Flag) and set(data.split("|")) <= set(members):
        return cls(sum({members[name].value for name in data.split("|")}))
    for member in members.values():
        if type(member.value) is type(data) and member.value == data:
            return member
    if type(data) is int and issubclass(cls, enum.Flag):
        return typing.cast("enum.Enum", _call(cls, data))
    raise _MismatchError(f"{did_you_mean(str(data), members)} Its members: {', '.join(members)}.")


def _as_array(data: Any, current: Any) -> Any:
    if not isinstance(data, list):
        raise _MismatchError
    array = _call(np.array, data)
    dtype = current.dtype if type(current) is np.ndarray else array.dtype
    kinds = {"b": "b", "i": "iu", "u": "iu", "f": "iuf"}.get(dtype.kind, "")
    if array.size and array.dtype.kind not in kinds:
        raise _MismatchError(f" Its items must be {dtype if kinds else 'numbers'}.")
    with np.errstate(over="raise"):
        return _call(np.array, data, dtype)


def _as_collection(shapes: Shapes, data: Any, hint: Any, cls: type, where: str, current: Any) -> Any:
    if not isinstance(data, list):
        raise _MismatchError
    arguments = get_args(hint)
    is_fixed = class_of(hint) is tuple and arguments and arguments[-1] is not ...
    if is_fixed and len(arguments) != len(data):
        raise _MismatchError(f" It has {len(arguments)} items.")
    values = list(data)
    if is_fixed or not _are_ready_numbers(data, item_hint(hint, 0)):
        for index, item in enumerate(data):
            old = shapes.child(current, index)
            values[index] = convert(shapes, item, item_hint(hint, index), f"{where}[{index}]", old)
    if cls is deque and type(current) is deque:
        return deque(values, current.maxlen)
    return _call(cls, values)


def _are_ready_numbers(data: list[Any], hint: Any) -> bool:
    """A long list is nearly always of numbers, and converting each one would hold up the game."""
    choices = options(hint)
    return all(kind in (int, float) and (kind in choices or Any in choices) for kind in set(map(type, data)))


def _as_mapping(shapes: Shapes, data: Any, hint: Any, cls: type, where: str, current: Any) -> Any:
    if not isinstance(data, dict):
        raise _MismatchError
    old: Any = current if type(current) is cls else {}
    keys = shown_keys(old)
    # An emptied copy keeps what else the mapping had, such as a defaultdict's factory.
    result = _call(copy.copy, old) if old is current else _call(cls)
    base_of(result).clear(result)
    for text, item in data.items():
        key = keys[text] if text in keys else _as_key(shapes, text, (*get_args(hint), Any)[0], f"A key of {where}")
        value = convert(shapes, item, item_hint(hint, text), where + format_step(text), dict.get(old, key, MISSING))
        base_of(result).__setitem__(result, key, value)
    return result


def _as_key(shapes: Shapes, text: str, hint: Any, where: str) -> Any:
    """JSON's keys are strings, so the key 3 arrives as "3" and (1, 2) as "(1, 2)"."""
    try:
        return convert(shapes, text, hint, where)
    except CommandError as refusal:
        try:
            data = json.loads(f"[{text[1:-1]}]" if text.startswith("(") else text)
        except (ValueError, RecursionError):
            raise refusal from None
        return convert(shapes, data, hint, where)


def _as_record(shapes: Shapes, data: Any, cls: type, where: str) -> Any:
    record = record_of(cls)
    if isinstance(data, list) and issubclass(cls, tuple) and len(data) == len(record.hints):
        data = dict(zip(record.hints, data, strict=True))
    if not isinstance(data, dict):
        raise _MismatchError(" Give its fields as an object.")
    arguments = record.arguments
    hints = record.hints | {name: hint for name, (hint, _) in arguments.items()}
    for name in data:
        if name not in hints:
            known = f" Its fields: {', '.join(hints)}." if hints else " It has no fields."
            raise CommandError("bad_value", f"{where} has no field {quoted(name)}.{did_you_mean(name, hints)}{known}")
    for name, (hint, required) in arguments.items():
        if required and name not in data:
            raise CommandError("bad_value", f"{where}.{name} has no default. It takes {hint_text(hint)}.")
    values = {name: convert(shapes, item, hints[name], f"{where}.{name}") for name, item in data.items()}
    try:
        instance = cls(**{name: value for name, value in values.items() if name in arguments})
    except Exception as error:
        raise failure("bad_value", f"{where} could not be made from these fields", error) from None
    for name in values.keys() - arguments.keys():
        record.set(instance, name, values[name])
    return instance


def _as_coded(shapes: Shapes, data: Any, cls: type, where: str) -> Any:
    codec = shapes.codec(cls)
    assert codec is not None
    if fields := codec.fields:
        if isinstance(data, list) and len(data) == len(fields):
            data = dict(zip(fields, data, strict=True))
        if not isinstance(data, dict) or set(data) != set(fields):
            raise _MismatchError(f" Give it as an object with {', '.join(fields)}.")
        data = {name: convert(shapes, data[name], hint, f"{where}.{name}") for name, hint in fields.items()}
    return _call(codec.decode, data)


def _call(make: abc.Callable[..., Any], *arguments: object) -> Any:
    """Call a constructor or a codec, whose complaint becomes part of the refusal."""
    try:
        return make(*arguments)
    except Exception as error:
        raise _MismatchError(failure("bad_value", " It was rejected", error).message) from None
