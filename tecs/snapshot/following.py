"""Copying what refers to an object without owning it: a bound method, a `partial` or a weak reference.

It *follows* the object: to its copy if that is part of the world, and otherwise to the object itself.
"""

import weakref
from functools import partial
from operator import is_
from types import MethodType
from typing import TYPE_CHECKING, Any

from tecs.values.attributes import apply_each

if TYPE_CHECKING:
    from tecs.snapshot.copying import Copier


class _Silenced(weakref.ref[Any]):
    """A checkpoint's weak reference, whose callback must not be called when the checkpoint goes."""

    __slots__ = ("callback",)
    callback: Any


def callback(copier: "Copier", function: Any) -> Any:
    if isinstance(function, partial):
        before = (function.func, *function.args, *function.keywords.values())
        after, positional = list(map(copier.follow, before)), 1 + len(function.args)
        keywords = dict(zip(function.keywords, after[positional:], strict=True))
        return function if all(map(is_, before, after)) else partial(after[0], *after[1:positional], **keywords)
    owner = copier.follow(function.__self__)
    if owner is function.__self__:
        return function
    return MethodType(function.__func__, owner) if type(function) is MethodType else getattr(owner, function.__name__)


def weak_reference(copier: "Copier", value: Any) -> Any:
    cls = type(value)
    old = _referent(value)
    new = copier.follow(old)
    if new is old:
        return value
    if cls in weakref.ProxyTypes:
        return weakref.proxy(new)
    if cls is weakref.WeakMethod:
        return weakref.WeakMethod(new)
    if cls is _Silenced:
        return weakref.ref(new, copier.follow(value.callback))
    if cls is not weakref.ref:
        return copier.refuse(value)
    if value.__callback__ is None:
        return weakref.ref(new)
    silenced = _Silenced(new)
    silenced.callback = copier.follow(value.__callback__)
    return silenced


def _referent(reference: Any) -> Any:
    cls = type(reference)
    if cls not in weakref.ProxyTypes:
        return reference() if cls is weakref.WeakMethod else weakref.ref.__call__(reference)
    try:
        return reference.__repr__.__self__  # A proxy gives its object away only through a bound method.
    except (ReferenceError, AttributeError):
        return None


def weak_container(copier: "Copier", value: Any) -> Any:
    base = copier.models.of(type(value)).base
    twin = copier.targets.get(id(value))
    if twin is None:
        twin = base.__new__(type(value))
        base.__init__(twin)

    def fill(twin: Any, value: Any) -> None:
        base.clear(twin)
        if base is weakref.WeakSet:
            base.update(twin, list(map(copier.follow, base.__iter__(value))))
            return
        keys, items = list(base.keys(value)), list(base.values(value))
        if base is weakref.WeakKeyDictionary:
            keys, items = list(map(copier.follow, keys)), copier.column(items)
        else:
            keys, items = copier.column(keys), list(map(copier.follow, items))
        apply_each(partial(base.__setitem__, twin), keys, items)

    return copier.made(twin, value, fill)
