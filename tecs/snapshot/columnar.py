"""A column of like objects, held as one tuple per attribute.

A checkpoint keeps its components this way. It is smaller and quicker to take, and above all it adds no
objects for the garbage collector to visit, whose full passes would make a recorded game stutter.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tecs.snapshot.origins import Addresses
from tecs.values.attributes import Key, blanks, write_attribute

_ROWS_PER_STEP = 2_000


class Columnar(NamedTuple):
    cls: type
    attributes: dict[Key, tuple[Any, ...]]
    addresses: Addresses
    """The `id` of each object that the attributes were read from."""
    whole: dict[int, Any]
    """By row, the copies of objects that something else refers to, which must keep their identity."""

    def shared(self, pause: Callable[[], object]) -> list[Any]:
        """The column as objects, which share their attributes' values with it."""
        objects: list[Any] = []
        for start in range(0, len(self.addresses), _ROWS_PER_STEP):
            some = blanks(self.cls, min(_ROWS_PER_STEP, len(self.addresses) - start))
            for key, values in self.attributes.items():
                write_attribute(self.cls, some, key, values[start : start + _ROWS_PER_STEP])
            objects += some
            pause()
        return self.merged(objects, list(self.whole.values()))

    def filled(self, targets: Sequence[Any], copy: Callable[[Sequence[Any]], list[Any]]) -> list[Any]:
        """An object for each row of the attributes, with copies of its values: its target, or else a new one."""
        objects = blanks(self.cls, len(self.addresses), targets)
        for key, values in self.attributes.items():
            write_attribute(self.cls, objects, key, copy(values))
        return objects

    def merged(self, objects: list[Any], whole: Sequence[Any]) -> list[Any]:
        """One object for each row of the attributes and one for each of `whole`, in the column's order."""
        merged: list[Any] = []
        for placed, (row, each) in enumerate(zip(self.whole, whole, strict=True)):
            merged += objects[len(merged) - placed : row - placed]
            merged.append(each)
        return merged + objects[len(merged) - len(whole) :] if merged else objects
