"""Hears of each assignment to an attribute of some objects, on any thread, without tracing.

It is only for a process that replays, since it stays in their classes.
"""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from types import FrameType, GetSetDescriptorType

from debugserver.core.cpython import is_written_in_c
from debugserver.recording.patching.hashes import address_of
from debugserver.recording.patching.wrapping import Layer, wrap
from tecs import Packed
from tecs.introspect import Kind, Models


class Assignments:
    def __init__(self, models: Models, assigned: Callable[[FrameType], None]) -> None:
        """`assigned` is called after each, with the frame that made it."""
        self._models = models
        self._assigned = assigned
        self._holders: set[int] = set()
        self._classes: set[type] = set()

    def watch(self, holders: Iterable[object]) -> None:
        """From now on, these and no others."""
        self._holders.clear()
        for holder in holders:
            self._holders.add(address_of(holder))
            if (cls := type(holder)) not in self._classes:
                self._classes.add(cls)
                if self._models.of(cls).kind is Kind.RECORD and not issubclass(cls, tuple):
                    self._hook(cls)

    def _hook(self, cls: type) -> None:
        if not is_written_in_c(cls):
            wrap(cls, "__setattr__", Layer.LOOP, partial(self._telling, issubclass(cls, Packed)))
            return
        for name, each in list(vars(cls).items()):
            if type(each) is GetSetDescriptorType and not name.startswith("_"):
                wrap(cls, name, Layer.LOOP, lambda inner: property(inner.__get__, self._telling(False, inner.__set__)))

    def _telling(self, of_any: bool, inner: Callable[..., None]) -> Callable[..., None]:
        """`of_any` is for a packed component, which is a new view each time."""
        holders = self._holders

        def assign(holder: object, *args: object) -> None:
            inner(holder, *args)
            if of_any or address_of(holder) in holders:
                self._assigned(sys._getframe(1))

        return assign
