"""The Timeline tab: the recording's transitions and checkpoints, to rewind to and to compare.

A *moment* is a row of it. A transition's moment stands for the first checkpoint after it. With a black box and
no checkpoints, the moments are the recorded run's own, and each stands for its frame.
"""

from bisect import bisect_left, bisect_right
from typing import Any, NamedTuple

from textual.content import Content

from inspector_tui.game.game import NO_STATE, Game
from inspector_tui.game.places import Located, Place, place_in
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.notices import say
from inspector_tui.kit.observable import Observable
from inspector_tui.kit.rows import Tail
from inspector_tui.kit.text import BAD, MUTED, NOTABLE, clock, counted, line
from inspector_tui.widgets.history import transition

_FRAMES_PER_ROW = 60


class TimelineRow(NamedTuple):
    frame: int
    seq: int
    """A transition's, or 0 for a checkpoint."""
    facts: dict[str, Any]
    position: int | None = None
    """Where it is on the track, if it is a moment of a recorded run."""


class TimelinePane(Tail[TimelineRow], Located):
    HELP_TITLE = "Timeline"
    HELP = (
        "It lists about a checkpoint a second, and ← and → go through all of them. The diff runs from the cursor to "
        "the mark, or else to now. Letting the game run after a rewind forgets what came later."
    )
    HEADING_LINES = 1
    KEEPS_CURSOR = True

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game, self._link = game, game.link
        self._feed = game.link.feed(self, "timeline", lambda: None if game.link.replay else {}, hz=2)
        self.mark: int | None = None
        self.moved = Observable()
        """Notifies that other frames may be wanted in the diff."""

    @property
    def frames(self) -> list[int]:
        return list(self._feed.result["frames"]) if self._feed.result else []

    @property
    def chosen_frame(self) -> int | None:
        """The checkpoint under the cursor."""
        moment, frames = self.current, self.frames
        if moment is None or not moment.seq or moment.position is not None:
            return moment.frame if moment else None
        after = bisect_right(frames, moment.frame)
        return frames[after] if after < len(frames) else None

    def on_mount(self) -> None:
        self._feed.subscribe(self, self._rebuild)
        self._game.playhead.subscribe(
            self, lambda: self._rebuild() if self.display and self._shows_run else self.redraw()
        )
        self._link.attached.subscribe(self, self.follow)

    @property
    def _shows_run(self) -> bool:
        return self._game.past.exists and not self.frames

    def arrive(self) -> None:
        self._rebuild()

    def _rebuild(self) -> None:
        self.show(self._run_moments() if self._shows_run else self._checkpoint_moments())
        if self._shows_run and self.current is None:
            here = self._game.playhead.position
            self.go_to(sum((moment.position or 0) <= here for moment in self.rows) - 1)
        self.moved.notify()

    @key("end", lambda self: "follow" if self.cursor and not self._shows_run else "")
    def move_to_end(self) -> None:
        if self._shows_run:
            self.go_to(self.count - 1)
        else:
            self.follow()

    def _run_moments(self) -> list[TimelineRow]:
        if (track := self._game.playhead.track) is None:
            return []
        events: list[tuple[int, int, dict[str, Any]]]
        events = [(span.position, span.frame, {"stack": span.stack}) for span in track.spans]
        events += [(at, round(track.convert(at, "position", "frame")), {"end": "stop"}) for at in track.stops]
        events += [(track.last, track.marks[-1].frame, {"end": "crash"})] if track.has_crash else []
        events.sort(key=lambda event: event[0])
        return [TimelineRow(frame, seq, facts, at) for seq, (at, frame, facts) in enumerate(events, 1)]

    def _checkpoint_moments(self) -> list[TimelineRow]:
        result = self._feed.result or {"checkpoints": [], "transitions": []}
        self.mark = self.mark if self.mark in self.frames else None
        wanted = {self.mark, self._link.status("frame"), *self.frames[-1:]}
        moments, last_second = [TimelineRow(each["frame"], each["seq"], each) for each in result["transitions"]], None
        for each in result["checkpoints"]:
            frame = each["frame"]
            if frame // _FRAMES_PER_ROW != last_second or frame in wanted or self.cursor == (frame, 0):
                moments.append(TimelineRow(frame, 0, each))
            last_second = frame // _FRAMES_PER_ROW
        return sorted(moments, key=self.identify)

    def identify(self, row: TimelineRow) -> tuple[int, int]:
        return row.frame, row.seq

    def source(self) -> Place | None:
        return place_in(self.current.facts.get("cause", "")) if self.current else None

    def picked(self, row: TimelineRow) -> None:
        self.moved.notify()

    def follow(self) -> None:
        super().follow()
        self.moved.notify()

    def placeholder(self) -> Content:
        if self._link.status("read_only"):
            return self._feed.if_empty("A read-only game cannot be recorded.")
        return self._feed.if_empty("There are no checkpoints. Press r to take them. You can then rewind.")

    def heading(self) -> Content:
        result = self._feed.result
        if self._shows_run or not result:
            return line(("   frame     time  stack", "bold"))
        size = f"{counted(len(result['frames']), 'checkpoint')}, {result['used_mb']:.1f} of {result['budget_mb']:g} MB"
        return line(("   frame  ", "bold"), (result["problem"], BAD) if result["problem"] else (size, MUTED))

    def draw(self, row: TimelineRow) -> Content:
        if row.position is not None and (track := self._game.playhead.track):
            time = clock(track.convert(row.position, "position", "seconds"))
            what = self._stack(row.facts["stack"]) if "stack" in row.facts else line((row.facts["end"], BAD))
            mark = ("  mark" if row.frame == self.mark else "", f"bold {NOTABLE}")
            return line(f" {row.frame:>7,}  ", (f"{time:>7}  ", MUTED), what, mark)
        if row.seq:
            cause = (f"  {row.facts['cause'].removeprefix('system ')}", MUTED)
            return line((f" {row.frame:>7,}  ", MUTED), transition(self._game, row.facts), cause)
        is_now = row.frame == self._link.status("frame") and self._link.status("frozen")
        labels = [
            (word, f"bold {NOTABLE}") for word, is_so in (("now ", is_now), ("mark ", row.frame == self.mark)) if is_so
        ]
        size = (f"  {counted(row.facts['entities'], 'entity', 'entities')}", MUTED)
        return line(f" {row.frame:>7,}  ", ("◇ ", MUTED), *labels, self._stack(row.facts["stack"]), size)

    def _stack(self, names: list[str]) -> Content:
        return line((" > ", MUTED)).join(line(self._game.styled(name)) for name in names) or line((NO_STATE, MUTED))

    def _rewind(self, frame: int) -> None:
        def arrive(info: dict[str, Any]) -> None:
            self._rebuild()
            if (index := self.index_of((info["frame"], 0))) is not None:
                self.go_to(index)

        self._link.send("rewind", arrive, frame=frame)

    @key("4", "", "Show the timeline", anywhere=True, when=lambda self: not self._link.is_plain)
    def open(self) -> None:
        activate(self)

    @key(
        "r",
        lambda self: "stop rec" if self._link.status("recording") else "" if self._game.past.exists else "record",
        "Start or stop taking checkpoints",
        anywhere=True,
        edits=True,
        when=lambda self: not self._link.is_plain,
    )
    def toggle_recording(self) -> None:
        method = "record.stop" if self._link.status("recording") else "record.start"
        self._link.send(method)

    @key("left", "back", writes=True, when=lambda self: self.frames)
    def step_back(self) -> None:
        self._rewind(self._link.status("frame", 0) - 1)

    @key("right", "forward", "Go forward by one checkpoint", writes=True, when=lambda self: self.frames)
    def step_forward(self) -> None:
        if later := self.frames[bisect_right(self.frames, self._link.status("frame", 0)) :]:
            self._rewind(later[0])
        else:
            say(self, "There is no later checkpoint. Press . to step, or space to run.")

    @key(
        "enter",
        lambda self: "go there" if self._shows_run else "rewind",
        "Rewind to this moment",
        writes=True,
        when=lambda self: self.current,
    )
    def rewind(self) -> None:
        if self.current and self.current.position is not None:
            self._game.playhead.go_to(self.current.position)
        elif (frame := self._require_frame()) is not None:
            self._rewind(frame)

    @key("m", "mark", "Mark this moment, to compare others with it", when=lambda self: self.current)
    def toggle_mark(self) -> None:
        if (frame := self._require_frame()) is not None:
            self.mark = None if frame == self.mark else frame
            self._rebuild()

    @key("n", "transition", "Go to the next transition", when=lambda self: self.count)
    def next_transition(self) -> None:
        places = [index for index, moment in enumerate(self.rows) if moment.seq]
        here = self.index_of(self.cursor)
        if places:
            self.go_to(places[0 if here is None else bisect_left(places, here + 1) % len(places)])
        else:
            say(self, "The recording has no transition.")

    def _require_frame(self) -> int | None:
        if self.chosen_frame is None:
            say(self, "No checkpoint follows this transition yet.")
        return self.chosen_frame
