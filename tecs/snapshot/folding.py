"""A column of like objects, held as one tuple per attribute.

A checkpoint keeps its components this way. It is smaller and quicker to take, and above all it adds no
objects for the garbage collector to visit, whose full passes would make a recorded game stutter.
"""

from collections.abc import Callable, Sequence
from itertools import repeat
from types import MemberDescriptorType
from typing import Any, NamedTuple

from tecs.snapshot.attributes import apply_each, blanks, has_dict, own_dict, read_slot, slots_of, write_slot

Attributes = dict[MemberDescriptorType | str, Sequence[Any]]
"""A column for each slot, and for each name in the objects' `__dict__`."""


def read_attributes(kind: type, objects: Sequence[Any]) -> Attributes | None:
    """The objects' attributes, or None unless all have the same ones."""
    dicts = list(map(own_dict, objects)) if has_dict(kind) else [{}]
    try:
        columns: Attributes = {slot: read_slot(kind, slot, objects) for slot in slots_of(kind)}
        columns.update({name: [each[name] for each in dicts] for name in dicts[0]})
    except (AttributeError, KeyError):
        return None
    return columns if len(set(map(len, dicts))) == 1 else None


def write_attribute(kind: type, objects: list[Any], key: MemberDescriptorType | str, values: Sequence[Any]) -> None:
    if not isinstance(key, str):
        write_slot(kind, key, objects, values)
    elif hasattr(type(getattr(kind, key, None)), "__set__"):
        apply_each(dict.__setitem__, map(own_dict, objects), repeat(key), values)
    else:
        apply_each(object.__setattr__, objects, repeat(key), values)  # Spares each object a real dict.


class Folded(NamedTuple):
    kind: type
    size: int
    attributes: Attributes
    whole: dict[int, Any]
    """By row, the objects that something else refers to, which must keep their identity."""

    def unfold(self, copy: Callable[[Sequence[Any]], list[Any]]) -> list[Any]:
        objects = blanks(self.kind, self.size - len(self.whole))
        for key, column in self.attributes.items():
            write_attribute(self.kind, objects, key, copy(column))
        if not self.whole:
            return objects
        whole, rest = dict(zip(self.whole, copy(list(self.whole.values())), strict=True)), iter(objects)
        return [whole[row] if row in whole else next(rest) for row in range(self.size)]
