"""The pane that goes with the Systems tab: recent frame times as bars, and the worst frames."""

from typing import Any

from textual.content import Content

from inspector_tui.game.game import Game
from inspector_tui.kit.charts import joined
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.reader import TextReader
from inspector_tui.kit.rows import Line, LineList
from inspector_tui.kit.text import MUTED, NOTABLE, fit, line, rough
from inspector_tui.widgets.scrubber import FRAME_BUDGET_MS, time_bars

_AXIS_CELLS = 8
_MOST_FRAMES = 30


class FramesPane(LineList):
    HELP_TITLE = "Frames"
    BORDER_TITLE = "Frames"
    weight = 3

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game
        self._recent = game.link.feed(self, "frames", lambda: {"width": max(1, self.width - _AXIS_CELLS)}, hz=2)
        self._worst = game.link.feed(self, "frames", lambda: {"slowest": True, "limit": _MOST_FRAMES}, hz=1)

    def on_mount(self) -> None:
        for feed in (self._recent, self._worst):
            feed.subscribe(self, self.rebuild)

    def resized(self) -> None:
        self._recent.sync()
        super().resized()

    def rebuild(self) -> None:
        super().rebuild()
        self.offer_cursor()

    def placeholder(self) -> Content:
        return self._worst.if_empty("No frame has run yet.")

    def build(self) -> list[Line]:
        recent, worst = ((feed.result or {}).get("frames", []) for feed in (self._recent, self._worst))
        self.border_title = "Frames, as timed in the replay" if self._game.link.replay else "Frames"
        if not recent or not worst:
            return []
        rows, full = time_bars([each["ms"] for each in recent], self.width - _AXIS_CELLS, max(2, self.page // 3))
        labels = [f"{rough(full)} ┤", *"│" * (len(rows) - 1)]
        chart = [fit(line((a, MUTED)), _AXIS_CELLS, right=True) + joined(b) for a, b in zip(labels, rows, strict=True)]
        heading = line(("  worst      ms" + ("" if self._game.link.is_plain else "  slowest systems"), "bold"))
        return [*map(Line, chart), Line(heading), *(Line(_draw(each), each["frame"], each) for each in worst)]

    @key("F", "", "Go to the worst frames", anywhere=True, when=lambda self: not self._game.link.is_plain)
    def open(self) -> None:
        activate(self)

    @key("enter", "go to frame", when=lambda self: self.current and self._game.playhead.can_move)
    def go_there(self) -> None:
        assert self.current
        self._game.playhead.go_to_frame(self.current.subject["frame"])

    @key("v enter", "view", "View where a frame's time went", when=lambda self: self.current)
    def view(self) -> None:
        assert self.current
        frame = self.current.subject
        times = [("in all", frame["ms"]), *((each["system"], each["ms"]) for each in frame["slowest"])]
        times += [("collecting garbage", frame["gc_ms"]), ("between updates", frame["outside_ms"])]
        times += [("the debugger", frame["debugger_ms"])]
        text = Content("\n").join(line(f"{ms:9.2f}", (" ms  ", MUTED), name) for name, ms in times)
        self.app.push_screen(TextReader(f"Frame {frame['frame']:,}", text))


class FramesTab(FramesPane):
    """It takes the place of the Systems tab in a game that has no systems."""

    HELP_TITLE = ""

    @key("3 F", anywhere=True, when=lambda self: self._game.link.is_plain)
    def open(self) -> None:
        activate(self)


def _draw(frame: dict[str, Any]) -> Content:
    parts = [(each["system"], each["ms"]) for each in frame["slowest"]]
    # These two also count the time between updates, which is no part of the frame's own.
    others = [("garbage collection", frame["gc_ms"]), ("the debugger", frame["debugger_ms"])]
    parts += [(name, ms) for name, ms in others if frame["ms"] / 4 < ms <= frame["ms"]]
    blamed = [line(name, (f" {ms:.1f}  ", MUTED)) for name, ms in sorted(parts, key=lambda part: -part[1])]
    time = (f"{frame['ms']:8.1f}  ", NOTABLE if frame["ms"] > FRAME_BUDGET_MS else "")
    return line((f"{frame['frame']:>7,}", MUTED), time, *blamed)
