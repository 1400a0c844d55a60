"""JSON from a client, turned into a number, a string or an enum member of a given class."""

import enum
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from debugserver.inspection.values.showing import LARGEST_EXACT_INT
from debugserver.protocol.errors import did_you_mean, failure

_EXACT_NUMBER = re.compile(r"Decimal\('(?P<digits>[^']+)'\)|Fraction\((?P<over>-?\d{1,200}), (?P<under>\d{1,200})\)")
_BITS = re.compile(r"[1-9][0-9]{0,40}|0x[0-9a-f]{1,40}")
_LARGEST_EXPONENT = 4_000


class MismatchError(Exception):
    """The data is not of this type at all. Its argument, if any, says more about what is."""


def attempt(make: Callable[..., Any], *arguments: object) -> Any:
    """Call a constructor or a codec, whose complaint becomes part of the refusal."""
    try:
        return make(*arguments)
    except Exception as error:
        raise MismatchError(failure("bad_value", " It was rejected", error).message) from None


def as_scalar(data: Any, cls: type) -> Any:
    if issubclass(cls, np.integer) and type(data) is int:
        limits = np.iinfo(cls)
        if not limits.min <= data <= limits.max:
            raise MismatchError(f" Its range is {limits.min} to {limits.max}.")
        return cls(data)
    if issubclass(cls, float | np.floating) and type(data) in (int, float):
        return _as_float(data, cls)
    if type(data) is bool and cls in (bool, np.bool_):
        return cls(data)
    if type(data) in (int, str) and issubclass(cls, type(data)) and cls is not bool:
        return attempt(cls, data)
    raise MismatchError


def _as_float(number: float, cls: type) -> Any:
    if cls is float and abs(number) > LARGEST_EXACT_INT:
        return number  # A float would round this int, and Python lets an int stand for a float.
    try:
        with np.errstate(over="raise"):
            return cls(number)
    except ArithmeticError:
        raise MismatchError(" That is too large for it.") from None


def as_exact_number(data: Any, cls: type) -> Any:
    """A Decimal or a Fraction, from a number, from text such as "2.50" or "1/3", or from the tag that shows it."""
    if (tagged := read_number_tag(data)) is not None:
        data = str(tagged)
    if type(data) not in (int, float, str):
        raise MismatchError
    text = str(data)  # So that 0.1 is a tenth.
    if issubclass(cls, Fraction) and "/" not in text and attempt(_exponent, text) > _LARGEST_EXPONENT:
        raise MismatchError(" That has too many digits.")
    return attempt(cls, text)


def _exponent(text: str) -> int:
    return abs(Decimal(text).adjusted())


def read_number_tag(data: Any) -> Decimal | Fraction | None:
    is_tag = type(data) is dict and data.keys() == {"$type", "$repr"}
    if not is_tag or not (parts := _EXACT_NUMBER.fullmatch(str(data["$repr"]))):
        return None
    try:
        return Decimal(parts["digits"]) if parts["digits"] else Fraction(int(parts["over"]), int(parts["under"]))
    except ArithmeticError:
        return None


def as_member(data: Any, cls: type[enum.Enum]) -> Any:
    members = cls.__members__
    if isinstance(data, str) and data in members:
        return members[data]
    if isinstance(data, str) and issubclass(cls, enum.Flag) and (flags := read_flags(data, cls)) is not None:
        return attempt(cls, flags)
    for member in members.values():
        if type(member.value) is type(data) and member.value == data:
            return member
    if type(data) is int and issubclass(cls, enum.Flag):
        return attempt(cls, data)
    raise MismatchError(f"{did_you_mean(str(data), members)} Its members: {', '.join(members)}.")


def read_flags(text: str, cls: type[enum.Flag]) -> int | None:
    """The bits of `A|B`. Those that no member has are shown as a last number, as in `A|8`."""
    members, (*names, last) = cls.__members__, text.split("|")
    if not members.keys() >= set(names) or not (last in members or (names and _BITS.fullmatch(last))):
        return None
    bits: int = members[last].value if last in members else int(last, 0)
    return reduce(or_, (members[name].value for name in names), bits)


def as_array(data: Any, current: Any) -> Any:
    """An array of the present one's item type."""
    is_array = type(current) is np.ndarray
    if not isinstance(data, list) and not (is_array and current.ndim == 0):
        raise MismatchError
    array = attempt(np.array, data)
    dtype = current.dtype if is_array else array.dtype
    kinds = {"b": "b", "i": "iu", "u": "iu", "f": "iuf", "U": "U"}.get(dtype.kind, "")
    # NumPy would cut longer text short, silently.
    if array.size and (array.dtype.kind not in kinds or (kinds == "U" and array.itemsize > dtype.itemsize)):
        raise MismatchError(f" Its items must be {dtype if kinds else 'numbers or text'}.")
    with np.errstate(over="raise"):
        return attempt(np.array, data, dtype)
