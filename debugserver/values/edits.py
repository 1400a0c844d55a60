"""Writing through a path. Every check comes before the one write, so a refused edit changes nothing."""

import copy
from typing import Any

import numpy as np

from debugserver.protocol.errors import CommandError, failure
from debugserver.protocol.paths import Path, Step, no_such_step
from debugserver.values.foreign import type_name
from debugserver.values.hints import item_hint, sole
from debugserver.values.inputs import convert
from debugserver.values.records import MISSING, Untyped, record_of
from debugserver.values.shapes import MAX_ITEMS, Shape, Shapes, base_of, entries, find_key, items, length
from debugserver.values.showing import show


class Edit:
    """One write of JSON `data` at a path."""

    def __init__(self, shapes: Shapes, path: Path, data: Any) -> None:
        self._shapes = shapes
        self._path = path
        self._data = data
        self._is_copying = False
        self.previous: Any = None
        """What the path led to, as it is shown."""

    def apply(self, root: object) -> object:
        """Edit a component or resource. Returns it, or its replacement if it cannot change in place."""
        if not self._path.steps and (fields := self._shapes.members(root)):
            example = self._path.child(next(iter(fields)))
            raise CommandError("bad_value", f"The path must name a field, such as {example}.")
        return self._written(root, type(root), taken=0)

    def _written(self, value: Any, hint: Any, taken: int) -> Any:
        """`value`, which lies `taken` steps along the path, with the rest of the path written."""
        here = Path(self._path.name, self._path.steps[:taken])
        if taken == len(self._path.steps):
            self.previous = show(self._shapes.view, value)
            return convert(self._shapes, self._data, hint, str(here), value)
        step = self._path.steps[taken]
        old = self._shapes.child(value, step)
        if old is MISSING:
            raise self._no_such_step(here, value, step)
        codec = self._shapes.codec(type(value))
        if codec and not self._shapes.is_direct(type(value), step):
            # The encoded form may share lists with the object, and decoding may yet fail.
            self._is_copying = True
            return _attempt(here, codec.decode, self._written(codec.encode(value), Any, taken))
        is_copying = self._is_copying
        new = self._written(old, self._child_hint(here, value, hint, step), taken + 1)
        if new is old and taken + 1 < len(self._path.steps):
            return value
        return _attempt(here.child(step), self._stored, copy.copy(value) if is_copying else value, step, new)

    def _child_hint(self, here: Path, holder: Any, hint: Any, step: Step) -> Any:
        cls = type(holder)
        if codec := self._shapes.codec(cls):
            return codec.fields[str(step)]
        if self._shapes.of(cls) is Shape.RECORD:
            if record_of(cls).is_frozen(str(step)):
                raise CommandError("bad_value", f"{here.child(step)} is frozen.")
            return record_of(cls).hints.get(str(step), Untyped)
        if issubclass(cls, np.ndarray) and holder.dtype != object:
            return holder.dtype.type if holder.ndim == 1 else np.ndarray
        return Untyped if self._is_copying else item_hint(sole(hint), step)

    def _stored(self, holder: Any, step: Any, new: Any) -> Any:
        shape = self._shapes.of(type(holder))
        if shape is Shape.RECORD:
            record_of(type(holder)).set(holder, step, new)
        elif shape is Shape.CODED:
            _set_native(holder, step, new)
        elif shape is Shape.MAPPING:
            dict.__setitem__(holder, find_key(holder, step), new)
        elif base_of(holder) is tuple:
            replaced = items(holder)
            replaced[step] = new
            return tuple.__new__(type(holder), replaced)
        elif base_of(holder) is np.ndarray and holder.ndim > 1 and np.shape(new) != holder.shape[1:]:
            raise ValueError(f"its shape is {holder.shape[1:]}")
        else:
            base_of(holder).__setitem__(holder, step, new)
        return holder

    def _no_such_step(self, here: Path, holder: Any, step: Step) -> CommandError:
        shape = self._shapes.of(type(holder))
        fields = entries(holder, MAX_ITEMS) if shape is Shape.MAPPING else self._shapes.members(holder)
        holds = "None" if holder is None else f"of type {type_name(holder)}"
        if shape is Shape.SEQUENCE:
            holds += f" and length {length(holder)}"
        return no_such_step("bad_value", here, step, fields, holds)


def _set_native(holder: object, name: str, value: object) -> None:
    """Set a field of a pygame type. It is tried on a copy, since a C int may wrap around silently."""
    trial = copy.copy(holder)
    setattr(trial, name, value)
    if type(getattr(trial, name)) is int and getattr(trial, name) != value:
        raise OverflowError("the number is out of its range")
    setattr(holder, name, value)


def _attempt(where: Path, action: Any, *arguments: object) -> Any:
    try:
        return action(*arguments)
    except Exception as error:
        raise failure("bad_value", f"{where} did not take the value", error) from None
