"""Giving one object the contents of another of its class."""

from collections import deque
from itertools import repeat
from typing import Any

import numpy as np

from tecs.fields import is_frozen
from tecs.values.attributes import apply_each, attributes_of, clear_attributes, is_plain_class, set_attributes
from tecs.values.known import known
from tecs.values.model import Copying
from tecs.values.models import container_base


def can_update(resource: Any, saved: Any) -> bool:
    """Whether a load may put saved contents into a resource. A frozen one may be one of the game's constants."""
    return type(resource) is type(saved) and not is_frozen(type(resource)) and can_overwrite(resource, saved)


def update_resource(resource: Any, saved: Any) -> bool:
    return can_update(resource, saved) and overwrite(resource, saved)


def can_overwrite(target: Any, source: Any) -> bool:
    cls = type(target)
    if isinstance(target, np.ndarray):
        return target.flags.writeable and (target.shape, target.dtype) == (source.shape, source.dtype)
    if known(cls).copying is not None:
        return known(cls).copying is Copying.NATIVE
    return container_base(cls) not in (None, tuple, frozenset) or is_plain_class(cls)


def overwrite(target: Any, source: Any) -> bool:
    """Give `target` the contents of `source`, which they then share. False if its type cannot change."""
    if type(target) is not type(source) or not can_overwrite(target, source):
        return False
    base = container_base(type(target))
    if isinstance(target, np.ndarray):
        np.ndarray.__setitem__(target, ..., source)
    elif known(type(target)).copying is Copying.NATIVE:
        known(type(target)).assign(target, source)
    elif isinstance(target, dict):
        base.clear(target)
        apply_each(base.__setitem__, repeat(target), base.keys(source), base.values(source))
    elif base is deque:
        deque.__init__(target, source, source.maxlen)
    elif base is not None:
        base.__init__(target, source)
    clear_attributes(target)
    set_attributes(target, attributes_of(source).items())
    return True
