"""Values as the tape holds them: scalars, and lists that start with a letter which says what they stand for."""

import builtins
import pickle
import sys
from typing import Any

import msgspec

from debugserver.recording.inputs.loans import Loans
from debugserver.recording.inputs.privacy import HOME

_SMALLEST_INT, _LARGEST_INT = -(2**63), 2**63 - 1
_LARGEST_HANDED_OVER = 2**20
_CONTAINERS: dict[type, str] = {tuple: "t", list: "l", set: "s", frozenset: "f"}
_BY_LETTER = {letter: kind for kind, letter in _CONTAINERS.items()}


class Unrecordable(Exception):
    """The recorded run had a value here that could not be kept."""


def freeze(value: Any, loans: Loans | None = None) -> Any:
    kind = type(value)
    if kind is float or (kind is int and _SMALLEST_INT <= value <= _LARGEST_INT):  # Most readings.
        return value
    try:
        return _freeze(value, loans)
    except RecursionError:
        return _pickled(value)


def freeze_unless_large(value: Any, loans: Loans) -> Any:
    """For what another thread hands over. A large object is left for that thread to make again in a replay."""
    if type(value).__name__ == "ndarray" and value.nbytes > _LARGEST_HANDED_OVER and loans.number_of(value) is None:
        return ["x", type(value).__name__]
    plain = freeze(value, loans)
    is_large = type(plain) in (list, bytes, str) and len(msgspec.msgpack.encode(plain)) > _LARGEST_HANDED_OVER
    return ["x", type(value).__name__] if is_large else plain


def has_loan(plain: Any) -> bool:
    return type(plain) is list and (plain[0] == "r" or any(map(has_loan, plain[1:])))


def _freeze(value: Any, loans: Loans | None) -> Any:
    kind = type(value)
    if value is None or kind is float or kind is bool or kind is bytes:
        return value
    if kind is int:
        return value if _SMALLEST_INT <= value <= _LARGEST_INT else ["i", hex(value)]
    if kind is str:
        if HOME in value:
            return ["h", *map(freeze, value.split(HOME))]
        return value if value.isascii() else ["u", value.encode("utf-8", "surrogatepass")]
    if loans is not None and (number := loans.number_of(value)) is not None:
        return ["r", number]
    if kind in _CONTAINERS:
        return [_CONTAINERS[kind], *[_freeze(item, loans) for item in value]]
    if kind is dict:
        return ["d", *[_freeze(item, loans) for pair in value.items() for item in pair]]
    return _pickled(value)


def _pickled(value: object) -> list[Any]:
    try:
        return ["p", pickle.dumps(value, 5)]
    except Exception:
        return ["x", type(value).__name__]


def thaw(plain: Any, loans: Loans | None = None) -> Any:
    if type(plain) is not list:
        return plain
    letter, *parts = plain
    if letter in _BY_LETTER:
        return _BY_LETTER[letter]([thaw(part, loans) for part in parts])
    if letter == "d":
        return {thaw(key, loans): thaw(part, loans) for key, part in zip(parts[::2], parts[1::2], strict=True)}
    if letter == "i":
        return int(parts[0], 16)
    if letter in ("h", "u"):
        return thaw_text(plain)
    if letter == "r" and loans is not None:
        return loans.objects[parts[0]]
    if letter == "p":
        return pickle.loads(parts[0])  # The sandbox says what it may import.
    raise Unrecordable(f"a {parts[0]}, which can be neither recorded nor pickled")


def thaw_text(plain: Any) -> str:
    """It unpickles nothing, so it is safe on a stranger's data with no sandbox."""
    match plain:
        case ["h", *parts]:
            return HOME.join(map(thaw_text, parts))
        case ["u", bytes(data)]:
            return data.decode("utf-8", "surrogatepass")
    return str(plain)


def freeze_error(error: Exception) -> list[Any]:
    """An exception, as the names of its classes, nearest first, and its arguments."""
    arguments = error.args
    if isinstance(error, OSError) and error.filename is not None:
        arguments = (error.errno, error.strerror, str(error.filename))
        if (code := getattr(error, "winerror", None)) is not None:
            arguments += (code,)
    names = [f"{kind.__module__}:{kind.__qualname__}" for kind in type(error).__mro__[:-2]]
    return [names, [["l"] if _is_pickled(plain := freeze(each)) else plain for each in arguments], _attributes(error)]


def _attributes(error: Exception) -> dict[str, Any]:
    return {name: plain for name, value in vars(error).items() if not _is_pickled(plain := freeze(value))}


def _is_pickled(plain: Any) -> bool:
    return type(plain) is list and plain[0] in "px"


def thaw_error(plain: list[Any]) -> Exception:
    """It imports nothing, and runs no constructor but Python's own."""
    names, arguments, attributes = plain
    kind = next(filter(None, map(_error_class, names)), Exception)
    native = next(base for base in kind.__mro__ if base.__module__ == builtins.__name__)
    values = [thaw(each) for each in arguments]
    error: Exception = native.__new__(kind, *values)
    native.__init__(error, *values)  # type: ignore[misc]
    vars(error).update({name: thaw(value) for name, value in attributes.items()})
    return error


def _error_class(name: str) -> type[Exception] | None:
    module, _, path = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found if isinstance(found, type) and issubclass(found, Exception) else None
