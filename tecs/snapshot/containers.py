"""Copying containers, through the methods of their built-in base classes."""

from collections import defaultdict, deque
from functools import partial
from itertools import repeat
from operator import is_
from typing import TYPE_CHECKING, Any

import numpy as np

from tecs.snapshot.overwriting import can_overwrite
from tecs.values.attributes import apply_each, has_dict, own_dict

if TYPE_CHECKING:
    from tecs.snapshot.copying import Copier


def container(copier: "Copier", value: Any) -> Any:
    kind = type(value)
    base, twin = copier.models.of(kind).base, copier.targets.get(id(value))
    if twin is None:
        twin = base.__new__(kind)
    else:
        base.clear(twin)
    if base is deque:
        deque.__init__(twin, (), value.maxlen)
    elif base is defaultdict:
        twin.default_factory = copier.value(value.default_factory)
    return copier.made(twin, value, partial(_fill_container, copier, base))


def _fill_container(copier: "Copier", base: Any, twin: Any, original: Any) -> None:
    if issubclass(base, dict):
        keys, items = copier.column(list(base.keys(original))), copier.column(list(base.values(original)))
        apply_each(base.__setitem__, repeat(twin), keys, items)
    else:
        # A set's members count as referred to: mistaking a newcomer at a dead one's address would change its order.
        items = copier.column(list(base.__iter__(original)), holders=1 if base is set else 2)
        (base.update if base is set else base.extend)(twin, items)
    if type(original) is not base:
        copier.fill_attributes(twin, original)


def immutable(copier: "Copier", value: Any) -> Any:
    # Innermost first and without recursion, since a tuple cannot be made now and filled later.
    pending = [value]
    while pending:
        top = pending[-1]
        base = copier.models.of(type(top)).base
        if inner := [item for item in base.__iter__(top) if type(item) is tuple and id(item) not in copier.memo]:
            pending += inner
            continue
        pending.pop()
        items = copier.column(list(base.__iter__(top)))
        if id(top) in copier.memo:  # A cycle through one of its items has copied it meanwhile.
            continue
        target = copier.targets.get(id(top))
        if target is not None and len(target) == len(items) and all(map(is_, items, base.__iter__(target))):
            copier.made(target, top, copier.fill_attributes)
        elif all(map(is_, items, base.__iter__(top))) and not (has_dict(type(top)) and own_dict(top)):
            copier.made(top, top)
        else:
            copier.made(base.__new__(type(top), items), top, copier.fill_attributes)
    return copier.memo[id(value)]


def array(copier: "Copier", value: Any) -> Any:
    twin = copier.targets.get(id(value))
    if twin is not None and can_overwrite(twin, value):
        twin[...] = value
    elif twin is None or twin.flags.writeable or not np.array_equal(twin, value):
        twin = value.copy(order="K")
    copier.nbytes += 0 if value.flags.owndata else value.nbytes
    return copier.made(twin, value, partial(_fill_array, copier) if value.dtype == object else None)


def _fill_array(copier: "Copier", twin: Any, original: Any) -> None:
    items = copier.column(list(np.asarray(original).flat), holders=3)
    if twin.flags.writeable:
        np.asarray(twin)[...] = np.fromiter(items, object, len(items)).reshape(twin.shape)
