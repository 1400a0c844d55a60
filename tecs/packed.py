"""Packed components, whose fields are stored as NumPy arrays, and the checks on what goes into them."""

import dataclasses
import math
import operator
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, dataclass_transform, get_origin

import numpy as np
from numpy.typing import NDArray

from tecs.errors import ComponentError
from tecs.fields import fields_of

_PYTHON_TYPES: dict[type, type] = {float: np.float64, int: np.int64, bool: np.bool_}
_REAL = (float, int, np.floating, np.integer, np.bool_)
# For each kind of dtype, the kinds of array that convert to it without changing their meaning.
_ACCEPTED_KINDS = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}


class PackedField:
    """One field of a packed class. Tables use it as the key of that field's array."""

    __slots__ = ("_convert", "dtype", "label", "name", "ready")

    def __init__(self, owner: type, name: str, annotation: Any) -> None:
        self.name = name
        self.label = f"{owner.__name__}.{name}"
        self.dtype = _dtype_for(self.label, annotation)
        self.ready = {"d": float, "?": bool}.get(self.dtype.char)
        """The Python type whose every value fits as it is, if there is one."""
        self._convert = _converter(self.dtype)

    def scalar(self, value: Any) -> Any:
        """Return `value` as this field will hold it, or refuse it."""
        if type(value) is self.ready:
            return value
        try:
            return self._convert(value)
        except TypeError:
            raise ComponentError(f"{self.label} holds {self.dtype}, not {value!r:.80}.") from None
        except OverflowError:
            raise ComponentError(f"{self.label} holds {self.dtype}, which {value!r:.80} overflows.") from None

    def array(self, values: Any, count: int) -> NDArray[Any]:
        """Return a new array of `count` values, from one value or from that many, or refuse them."""
        if isinstance(values, np.ndarray) and values.ndim == 0:
            values = values[()]
        if not isinstance(values, np.ndarray | list | tuple | range):
            return np.full(count, self.scalar(values), self.dtype)
        shape = values.shape if isinstance(values, np.ndarray) else (len(values),)
        if shape != (count,):
            raise ComponentError(f"{self.label} needs one value or {count} of them, but has the shape {shape}.")
        if not isinstance(values, np.ndarray):
            return np.array([self.scalar(value) for value in values], self.dtype)
        if count and values.dtype != self.dtype:
            if values.dtype.kind not in _ACCEPTED_KINDS[self.dtype.kind]:
                raise ComponentError(f"{self.label} holds {self.dtype}, not an array of {values.dtype}.")
            if not np.can_cast(values.dtype, self.dtype) and (finite := values[np.isfinite(values)]).size:
                self.scalar(finite.min().item())
                self.scalar(finite.max().item())
        return np.array(values, self.dtype)


@dataclass_transform()
class Packed:
    """Base class for a component that is stored as one NumPy array per field.

    Declare fields as in a dataclass. Each is a `float`, an `int`, a `bool` or a NumPy scalar type.
    An instance is only a carrier: `spawn` and `set` copy its values into the world.
    """

    __packed_fields__: ClassVar[tuple[PackedField, ...]] = ()

    def __init_subclass__(cls, *, _view: bool = False, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not _view:
            dataclasses.dataclass(cls)
            cls.__packed_fields__ = tuple(PackedField(cls, f.name, f.type) for f in fields_of(cls) or ())


def packed_fields(kind: type) -> tuple[PackedField, ...]:
    """The fields of a packed class; none for any other."""
    return kind.__packed_fields__ if issubclass(kind, Packed) else ()


def _dtype_for(label: str, annotation: Any) -> np.dtype[Any]:
    if get_origin(annotation) is Annotated:
        annotation = annotation.__origin__
    annotation = getattr(annotation, "__supertype__", annotation)  # A NewType is its base type.
    if isinstance(annotation, type):
        scalar = _PYTHON_TYPES.get(annotation, annotation)
        if scalar in np.sctypeDict.values() and np.dtype(scalar).kind in _ACCEPTED_KINDS:
            return np.dtype(scalar)
    raise ComponentError(
        f"{label} is declared as {getattr(annotation, '__name__', annotation)}, but a Packed field is float, int,"
        " bool or a NumPy number type such as np.float32. Use a dataclass for other data."
    )


def _converter(dtype: np.dtype[Any]) -> Callable[[Any], Any]:
    """Make the function that converts one value to `dtype`, raising TypeError or OverflowError."""
    if dtype.kind in "biu":
        flag = dtype.kind == "b"
        low, high = (0, 1) if flag else (np.iinfo(dtype).min, np.iinfo(dtype).max)

        def whole(value: Any) -> Any:
            number = int(value) if isinstance(value, np.bool_) else operator.index(value)
            if not low <= number <= high:
                raise OverflowError
            return bool(number) if flag else number

        return whole

    accepted = _REAL if dtype.kind == "f" else (*_REAL, complex, np.complexfloating)
    largest = float(np.finfo(dtype).max)

    def real(value: Any) -> Any:
        if not isinstance(value, accepted):
            raise TypeError
        if dtype.char == "d":
            return float(value)  # type: ignore[arg-type]
        if largest < abs(complex(value)) < math.inf:
            raise OverflowError
        return dtype.type(value).item()

    return real
