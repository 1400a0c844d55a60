"""The standard library and NumPy types that a save holds without a codec, each as a tuple of simpler values."""

import datetime as dt
import random
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from operator import index
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
import numpy as np
from numpy.typing import NDArray

_FACTORIES: dict[str, Any] = {kind.__name__: kind for kind in (bool, int, float, str, list, tuple, set, dict, deque)}
_FACTORIES["none"] = None


class Form(NamedTuple):
    name: str
    encode: Callable[[Any], tuple[Any, ...]]
    decode: Callable[..., Any]


def _pairs(mapping: dict[Any, Any]) -> tuple[Any, ...]:
    return tuple(mapping), tuple(mapping.values())


def _dict(keys: tuple[Any, ...], values: tuple[Any, ...]) -> dict[Any, Any]:
    return dict(zip(keys, values, strict=True))


def _encode_defaultdict(value: defaultdict[Any, Any]) -> tuple[Any, ...]:
    for name, factory in _FACTORIES.items():
        if value.default_factory is factory:
            return name, *_pairs(value)
    raise ValueError("its default_factory is not a built-in type")


def _encode_moment(value: dt.datetime | dt.time) -> tuple[str]:
    if not isinstance(value.tzinfo, dt.timezone | None):
        raise ValueError("its time zone is not a fixed offset")
    return (value.isoformat(),)


def _decode_random(version: int, state: tuple[int, ...], gauss: float | None) -> random.Random:
    generator = random.Random(0)
    generator.setstate((version, state, gauss))
    return generator


def _encode_array(value: NDArray[Any] | np.generic) -> tuple[Any, ...]:
    dtype: Any = value.dtype
    if dtype.kind == "O":
        return dtype.str, value.shape, tuple(np.ravel(value))
    described: Any = dtype.str
    if dtype.names:
        described = tuple((name, dtype[name].base.str, dtype[name].shape) for name in dtype.names)
    if dtype.hasobject or _dtype(described) != dtype:
        raise ValueError(f"its dtype, {dtype}, is nested, padded or holds objects")
    return described, value.shape, value.tobytes()


def _dtype(described: str | tuple[Any, ...]) -> np.dtype[Any]:
    if isinstance(described, str):
        return np.dtype(described)
    if any(type(field) is not tuple or type(field[-1]) is not tuple for field in described):
        raise ValueError("a dtype's fields are of the wrong types")
    return np.dtype(msgspec.convert(described, list[tuple[str, str, tuple[int, ...]]]))


def _decode_array(described: Any, shape: tuple[int, ...], data: Any) -> NDArray[Any]:
    if isinstance(data, tuple):
        return np.fromiter(data, object, len(data)).reshape(shape)
    return np.frombuffer(data, _dtype(described)).reshape(shape).copy()


_ARRAY = Form("ndarray", _encode_array, _decode_array)
_SCALAR = Form("numpy scalar", _encode_array, lambda *parts: _decode_array(*parts)[()])
_FORMS: dict[type, Form] = {
    bytearray: Form("bytearray", lambda v: (bytes(v),), lambda data: bytearray(memoryview(data))),
    complex: Form("complex", lambda v: (v.real, v.imag), complex),
    range: Form("range", lambda v: (v.start, v.stop, v.step), range),
    deque: Form("deque", lambda v: (tuple(v), v.maxlen), deque),
    OrderedDict: Form("OrderedDict", _pairs, lambda *parts: OrderedDict(_dict(*parts))),
    Counter: Form("Counter", _pairs, lambda *parts: Counter(_dict(*parts))),
    defaultdict: Form("defaultdict", _encode_defaultdict, lambda f, *parts: defaultdict(_FACTORIES[f], _dict(*parts))),
    Decimal: Form("Decimal", lambda v: (str(v),), Decimal),
    Fraction: Form("Fraction", lambda v: v.as_integer_ratio(), lambda *ratio: Fraction(*map(index, ratio))),
    UUID: Form("UUID", lambda v: (v.bytes,), lambda data: UUID(bytes=data)),
    type(Path()): Form("Path", lambda v: (v.as_posix(),), Path),
    dt.date: Form("date", lambda v: (v.isoformat(),), dt.date.fromisoformat),
    dt.time: Form("time", _encode_moment, dt.time.fromisoformat),
    dt.datetime: Form("datetime", _encode_moment, dt.datetime.fromisoformat),
    dt.timedelta: Form("timedelta", lambda v: (v.days, v.seconds, v.microseconds), dt.timedelta),
    random.Random: Form("Random", random.Random.getstate, _decode_random),
    np.ndarray: _ARRAY,
}
_BY_NAME = {form.name: form for form in (*_FORMS.values(), _SCALAR)}
_PART_TYPES = frozenset({tuple, str, bytes, int, float, type(None)})


def form_of(kind: type) -> Form | None:
    return _SCALAR if issubclass(kind, np.generic) else _FORMS.get(kind)


def rebuild(name: str, parts: Any) -> Any:
    # A range or a shared list in place of a tuple would let a few bytes stand for a huge container.
    if type(parts) is not tuple or not _PART_TYPES.issuperset(map(type, parts)):
        raise ValueError(f"the parts of a {name} are of the wrong types")
    return _BY_NAME[name].decode(*parts)
