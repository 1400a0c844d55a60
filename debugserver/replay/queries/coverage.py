"""`coverage`: the lines that ran in a whole run, and those that never did."""

from collections import defaultdict
from types import CodeType, FrameType
from typing import Any

from msgspec import Struct

from debugserver.replay.queries.lines import LineTracer, Trace
from debugserver.replay.queries.source import SourceText, games_files, lines_with_code, own_lines
from debugserver.replay.workers import Probe, ReplayedGame, Replays


class FileCoverage(Struct):
    file: str
    executed: list[int]
    missing: list[int]


class Coverage(Struct):
    files: list[FileCoverage]


def find_coverage(replays: Replays, sources: list[SourceText], is_all: bool) -> Coverage:
    """`sources` are the files as they are where the user stands. With `is_all`, those imported later count too."""
    ran: dict[SourceText, set[int]] = defaultdict(set)
    for _, _, found in replays.search(_CoverageProbe(sources, is_all), stop=replays.updates):
        for source, lines in found.items():
            ran[source] |= lines
    files = []
    for source in sorted({each.file: each for each in (*ran, *sources)}.values()):
        every, executed = lines_with_code(source.text), ran[source]
        files.append(FileCoverage(source.file, sorted(every & executed), sorted(every - executed)))
    return Coverage(files)


class _CoverageProbe(Probe[dict[SourceText, set[int]]], LineTracer):
    """A function is traced only until each of its lines has run."""

    def __init__(self, sources: list[SourceText], is_all: bool) -> None:
        LineTracer.__init__(self)
        self._sources, self._is_all = sources, is_all
        self._codes: list[tuple[CodeType, SourceText | None, set[int]]] = []
        """Each with its lines that have yet to run."""
        self._followers: dict[int, Trace | None] = {}

    def begin(self, scene: ReplayedGame) -> None:
        self.follow_game()

    entering = begin

    def end(self, scene: ReplayedGame) -> dict[SourceText, set[int]]:
        self.switch(False)
        ran: dict[SourceText, set[int]] = defaultdict(set)
        for code, source, left in self._codes:
            if source is not None:
                lines, moved = own_lines(code) - left, source.numbering_of(code)
                ran[source] |= lines if moved is None else {moved[line] for line in lines if line in moved}
        return dict(ran)

    def called(self, frame: FrameType, event: str, argument: object) -> Trace | None:
        try:
            return self._followers[id(frame.f_code)]
        except KeyError:
            return self._meet(frame.f_code)

    def follower(self, frame: FrameType) -> Trace | None:
        return self.called(frame, "call", None)

    def _meet(self, code: CodeType) -> Trace | None:
        known = [*self._sources, *(games_files() if self._is_all else ())]
        source, left = next((each for each in known if each.holds(code)), None), own_lines(code)

        def follow(frame: FrameType, event: str, argument: object) -> Any:
            if frame.f_lineno in left and event == "line":
                left.remove(frame.f_lineno)
                if not left:
                    self._followers[id(code)] = None
                    frame.f_trace_lines = False
            return follow

        self._codes.append((code, source, left))
        return self._followers.setdefault(id(code), None if source is None else follow)
