"""Samples numbers after every frame, so that a spike is never missed."""

import contextlib
import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from debugserver.core.declare import Part
from debugserver.inspection.query.sampling import Measure
from debugserver.live.guard import guarded
from debugserver.live.pacing import Pacer, Pacing
from debugserver.protocol.errors import CommandError
from debugserver.protocol.limits import FRAMES_KEPT
from tecs.introspect import Monitor, View

Number = int | float


@dataclass
class Plot:
    id: int
    entity: int | str | None
    path: str | None
    count: str | None
    pacer: Pacer
    read: Callable[[], Number | None] | None = None
    """None after a replay has gone back to before the world knew the names."""
    frames: deque[int] = field(default_factory=lambda: deque(maxlen=FRAMES_KEPT))
    values: deque[Number] = field(default_factory=lambda: deque(maxlen=FRAMES_KEPT))

    def connect(self, view: View) -> None:
        """Check its names against the world, or refuse."""
        self.read = Measure(self.entity, self.path, self.count).reader(view)

    def sample(self, frame: int) -> None:
        while self.frames and self.frames[-1] >= frame:  # A rewind has undone those frames.
            self.frames.pop()
            self.values.pop()
        while self.frames and self.frames[0] <= frame - FRAMES_KEPT:
            self.frames.popleft()
            self.values.popleft()
        if self.read is not None and (value := self.read()) is not None:
            self.frames.append(frame)
            self.values.append(value)


class Plots(Part, Monitor):
    def __init__(self, view: View, pacing: Pacing) -> None:
        self._view = view
        self._pacing = pacing
        self._next_id = 1
        self.all: dict[int, Plot] = {}

    def close(self) -> None:
        self._view.world.remove_monitor(self)

    def add(self, entity: int | str | None, path: str | None, count: str | None) -> Plot:
        plot = Plot(self._next_id, entity, path, count, self._pacing.pacer(each_system=False))
        plot.connect(self._view)
        self.all[plot.id] = plot
        self._next_id += 1
        self._view.world.add_monitor(self)
        return plot

    def remove(self, id: int) -> Plot:
        plot = self.all.pop(id)
        if not self.all:
            self.close()
        return plot

    def hand_over(self) -> Any:
        plots = [self.remove(id) for id in list(self.all)]
        return self._next_id, [(plot.id, plot.entity, plot.path, plot.count) for plot in plots]

    def take_over(self, settings: Any) -> None:
        self._next_id, rows = settings
        for id, entity, path, count in rows:
            self.all[id] = Plot(id, entity, path, count, self._pacing.pacer(each_system=False))
            self._view.world.add_monitor(self)

    @guarded
    def frame_finished(self) -> None:
        for plot in self.all.values():
            if plot.pacer.is_due(ends_frame=True):
                with plot.pacer, contextlib.suppress(CommandError):
                    if plot.read is None:
                        plot.connect(self._view)
                    plot.sample(self._view.world.frame)


def thinned(frames: Sequence[int], values: Sequence[Number], width: int | None) -> tuple[list[int], list[Number]]:
    """At most `width` points: the lowest and the highest of each stretch, and then the newest. A NaN is highest."""
    frames, values = list(frames), list(values)
    if width is None or len(values) <= width:
        return frames, values
    highs = [math.inf if value != value else value for value in values]
    stretches, kept = max(1, (width - 1) // 2), []
    for at in range(stretches):
        stretch = range(len(values) * at // stretches, len(values) * (at + 1) // stretches)
        kept += sorted({min(stretch, key=highs.__getitem__), max(stretch, key=highs.__getitem__)})
    if len(kept) < width and kept[-1] != len(values) - 1:
        kept.append(len(values) - 1)
    return [frames[at] for at in kept[-width:]], [values[at] for at in kept[-width:]]
