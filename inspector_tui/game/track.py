"""A *track* is a run laid along one axis, for the scrubber and the plots to draw.

A *position* on it is an update of a recorded run, since frame numbers can recur. With no black box it is a frame.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

_FRAMES_PER_SECOND = 60


class Mark(NamedTuple):
    position: int
    frame: int
    seconds: float


class Span(NamedTuple):
    """Where a stack began."""

    position: int
    frame: int
    stack: list[str]


@dataclass(frozen=True)
class Track:
    marks: list[Mark]
    """In order, from the first position to the last."""
    spans: list[Span]
    ms: list[float]
    """The worst frame time of each equal stretch from `ms_from` on."""
    ms_from: int = 0
    stops: Sequence[int] = ()
    has_crash: bool = False

    @classmethod
    def of_overview(cls, overview: Mapping[str, Any]) -> "Track":
        marks = [Mark(each["update"], each["frame"], each["seconds"]) for each in overview["marks"]]
        marks.append(Mark(overview["updates"], overview["frames"], overview["seconds"]))
        spans = [Span(each["update"], each["frame"], each["stack"]) for each in overview["transitions"]]
        stops = [each["update"] for each in overview["stops"]]
        return cls(marks, spans, overview["ms"], 0, stops, overview["crash"] is not None)

    @classmethod
    def of_frames(
        cls, first: int, last: int, spans: list[Span], frames: Sequence[Mapping[str, Any]], stops: Sequence[int]
    ) -> "Track":
        marks = [Mark(frame, frame, frame / _FRAMES_PER_SECOND) for frame in (first, last)]
        return cls(marks, spans, [each["ms"] for each in frames], frames[0]["frame"] if frames else last, stops)

    @property
    def first(self) -> int:
        return self.marks[0].position

    @property
    def last(self) -> int:
        return self.marks[-1].position

    def convert(self, value: float, unit: str, wanted: str) -> float:
        """Roughly, from one of a mark's fields to another. Of frames that recur, the newest is meant."""
        for after, before in zip(self.marks[:0:-1], self.marks[-2::-1], strict=True):
            low, high = getattr(before, unit), getattr(after, unit)
            if low <= value <= high and low < high:
                start, end = getattr(before, wanted), getattr(after, wanted)
                return float(start + (end - start) * (value - low) / (high - low))
        return float(getattr(self.marks[0 if value <= getattr(self.marks[0], unit) else -1], wanted))

    def transition_beside(self, position: int, direction: int) -> int:
        """Where the next or the previous stack began, or else that end of the track."""
        positions = sorted({self.first, *(max(self.first, span.position) for span in self.spans), self.last})
        index = bisect_right(positions, position) if direction > 0 else bisect_left(positions, position) - 1
        return positions[max(0, min(index, len(positions) - 1))]
