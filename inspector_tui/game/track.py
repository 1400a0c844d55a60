"""A *track* is a run laid along one axis, for the scrubber and the plots to draw.

A *position* on it is an update of a recorded run, since frame numbers can recur. With no black box it is a frame.
The axis counts only the frames that ran, its *length*, so that a long freeze takes no room.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

_FRAMES_PER_SECOND = 60


class Mark(NamedTuple):
    position: int
    frame: int
    seconds: float
    length: int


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
        end = {"update": overview["updates"], "frame": overview["frames"], "seconds": overview["seconds"]}
        stretches: list[Mapping[str, Any]] = [*overview["marks"], end]
        start, *rest = stretches
        marks, ms = [Mark(start["update"], start["frame"], start["seconds"], 0)], []
        for each, worst in zip(rest, overview["ms"], strict=True):
            updates, frames = each["update"] - marks[-1].position, each["frame"] - marks[-1].frame
            ran = frames if 0 <= frames <= updates else updates  # Otherwise the frame jumped, as at a load.
            marks.append(Mark(each["update"], each["frame"], each["seconds"], marks[-1].length + ran))
            ms += [worst] if ran else []
        spans = [Span(each["update"], each["frame"], each["stack"]) for each in overview["transitions"]]
        stops = [each["update"] for each in overview["stops"]]
        return cls(marks, spans, ms, 0, stops, overview["crash"] is not None)

    @classmethod
    def of_frames(
        cls, first: int, last: int, spans: list[Span], frames: Sequence[Mapping[str, Any]], stops: Sequence[int]
    ) -> "Track":
        marks = [Mark(frame, frame, frame / _FRAMES_PER_SECOND, frame - first) for frame in (first, last)]
        return cls(marks, spans, [each["ms"] for each in frames], frames[0]["frame"] if frames else last, stops)

    @property
    def first(self) -> int:
        return self.marks[0].position

    @property
    def last(self) -> int:
        return self.marks[-1].position

    def share_at(self, position: int) -> float:
        """How far along the axis a position is, from 0 to 1."""
        return self.convert(position, "position", "length") / length if (length := self.marks[-1].length) else 1

    def position_at(self, share: float) -> float:
        return self.last if share >= 1 else self.convert(share * self.marks[-1].length, "length", "position")

    def convert(self, value: float, unit: str, wanted: str) -> float:
        """Roughly, from one of a mark's fields to another. Of frames that recur, the newest is meant."""
        marks, given, result = self.marks, attrgetter(unit), attrgetter(wanted)
        after = len(marks) if unit == "frame" else bisect_right(marks, value, key=given) + 1
        for index in reversed(range(1, min(after, len(marks)))):
            low, high = given(marks[index - 1]), given(marks[index])
            if low <= value <= high and low < high:
                start, end = result(marks[index - 1]), result(marks[index])
                return float(start + (end - start) * (value - low) / (high - low))
        return float(result(marks[0 if value <= given(marks[0]) else -1]))

    def transition_beside(self, position: int, direction: int) -> int:
        """Where the next or the previous stack began, or else that end of the track."""
        positions = sorted({self.first, *(max(self.first, span.position) for span in self.spans), self.last})
        index = bisect_right(positions, position) if direction > 0 else bisect_left(positions, position) - 1
        return positions[max(0, min(index, len(positions) - 1))]
