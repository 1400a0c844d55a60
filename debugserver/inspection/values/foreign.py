"""A short description of a foreign object: one that the debugger names but does not look inside.

A `__repr__` written by the game could change it, hang or print a gigabyte, so none is ever called.
"""

import gc
import types
import weakref
from typing import Any

from tecs.introspect import class_attribute

MAX_LENGTH = 200

# Their Python `__repr__`s only format what the object holds.
_TRUSTED_MODULES = frozenset({"datetime", "decimal", "fractions", "pathlib", "re", "uuid"})
_INERT = (type, str, int, float, bool, types.NoneType)


def type_name(value: object) -> str:
    """The name of a value's class."""
    return type(value).__name__


def describe(value: Any) -> str:
    """Something like `repr(value)`, at most `MAX_LENGTH` long."""
    try:
        text = _describe(value)
    except Exception:
        text = f"<{type_name(value)} object>"
    return text if len(text) <= MAX_LENGTH else text[: MAX_LENGTH - 1] + "…"


def _describe(value: Any) -> str:
    cls = type(value)
    if cls in (bytes, bytearray):
        return repr(value[:MAX_LENGTH])
    if cls is types.MethodType:
        return f"<method {_describe(value.__func__)} of {type_name(value.__self__)}>"
    if cls in (types.FunctionType, types.BuiltinFunctionType):
        return f"<function {value.__qualname__}>"
    if issubclass(cls, type):
        return type.__repr__(value)
    if cls is types.ModuleType:
        return f"<module {value.__name__}>"
    if issubclass(cls, weakref.ref):  # Its `repr` asks the target for a name.
        return f"<weak reference to {type_name(weakref.ref.__call__(value))}>"
    if cls.__module__.partition(".")[0] in _TRUSTED_MODULES or _has_inert_repr(value):
        return repr(value)
    return f"<{cls.__name__} object>"


def _has_inert_repr(value: object) -> bool:
    """Whether `repr` is native code with no other object's `repr` to call."""
    method = class_attribute(type(value), "__repr__")
    if type(method) is not types.WrapperDescriptorType or method is object.__repr__:
        return False
    return all(type(held) in _INERT for held in gc.get_referents(value))
