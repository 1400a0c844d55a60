"""The top line: the game's vital signs, and the keys that control its time."""

from collections import deque
from typing import Any

from textual import events
from textual.content import Content
from textual.widget import Widget

from inspector_tui.game.game import Game
from inspector_tui.kit.charts import bars, gauge
from inspector_tui.kit.footer import run_clicked
from inspector_tui.kit.keys import key
from inspector_tui.kit.notices import say
from inspector_tui.kit.prompt import Question, ask
from inspector_tui.kit.text import BAD, GOOD, KEY, MUTED, NOTABLE, clickable, clock, counted, fit, line, spread
from inspector_tui.widgets.scrubber import FRAME_BUDGET_MS

_SAMPLES = 8
_GAUGE_CELLS = 8
_SPEEDS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_LONGEST_NAME = 24
_FRAMES_TO_SEARCH = 10_000


def _has_speed(header: "Header") -> bool:
    return not header.screen.has_class("-stateless")


class Header(Widget):
    HELP_TITLE = "Time"
    HELP = "The bars beside the frame rate show how much of a 60 Hz frame the systems take."
    ALLOW_SELECT = False

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._link, self._playhead = game.link, game.playhead
        self._name: str = "game"
        self._frame_ms: deque[float] = deque(maxlen=_SAMPLES)
        self._unanswered: deque[bool] = deque()
        """For each press of space that the game has yet to answer, whether it freezes."""

    def on_mount(self) -> None:
        for source in (self._link, self._link.work, self._playhead):
            source.subscribe(self, self.refresh)
        self._link.info.subscribe(self, self._take_info)
        self._link.attached.subscribe(self, self._frame_ms.clear)

    def on_click(self, event: events.Click) -> None:
        run_clicked(self, event)

    def _take_info(self) -> None:
        if self._link.status("fps"):
            self._frame_ms.append(self._link.status("frame_ms"))
        self.refresh()

    def render(self) -> Content:
        self._name = self._link.finder.name or self._name
        name = line((self._name, "bold"))
        parts = [line(fit(name, min(name.cell_length, _LONGEST_NAME)), " ", clickable(self._status(), "space"))]
        if info := self._link.info.result:
            if replay := self._link.replay:
                parts.append(line(("frame ", MUTED), f"{self._playhead.frame:,}", (f" of {replay['frames']:,}", MUTED)))
                parts.append(line(clock(self._playhead.seconds)))
            else:
                parts.append(line(("frame ", MUTED), f"{info['frame']:,}"))
                if info["fps"] and not info["frozen"] and not self._link.outage:
                    parts.append(line(f"{info['fps']:.0f}", (" fps ", MUTED), (self._sparkline(), "$text-primary")))
            number, noun = counted(info["entities"], "entity", "entities").split()
            parts.append(line(number, (f" {noun}", MUTED)))
        flags = Content("  ").join(self._flags())
        if Content("   ").join(parts).cell_length + flags.cell_length >= self.size.width and len(parts) > 2:
            parts.pop()
        return spread(Content("   ").join(parts), flags, self.size.width)

    def _status(self) -> Content:
        if self._link.outage:
            return line(("○ stale", f"bold {BAD}"))
        if self._link.info.result is None:
            return line(("○ attaching", MUTED))
        if self._link.replay:
            return line(("◆ replay" if self._link.status("frozen") else "▶ replay", "bold $text-accent"))
        if self._link.stop:
            return line(("■ stopped", f"bold {BAD}"))
        return line(("‖ frozen", f"bold {NOTABLE}") if self._link.status("frozen") else ("● live", GOOD))

    def _flags(self) -> list[Content]:
        flags, progress = [], self._link.work.latest
        if progress:
            done = gauge(progress.done / (progress.total or 1), _GAUGE_CELLS)
            doing = line((progress.text, NOTABLE)).truncate(self.size.width // 4, ellipsis=True)
            flags.append(line(doing, " ", (done, NOTABLE), ("━" * (_GAUGE_CELLS - len(done)), MUTED)))
        elif self._playhead.is_moving:
            flags.append(line(("seeking…", NOTABLE)))
        elif replay := self._link.replay:
            is_verified = self._link.status("frame") <= replay["verified_to"]
            flags.append(line(("verified", GOOD) if is_verified else ("unverified", NOTABLE)))
        if (speed := self._link.status("speed", 1)) != 1:
            flags.append(clickable(line((f"speed {speed:g}×", NOTABLE)), "="))
        if self._link.status("read_only"):
            flags.append(line((" read-only ", "reverse")))
        if self._link.status("recording"):
            flags.append(clickable(line(("● rec", BAD)), "r"))
        return [*flags, clickable(line(("≡", KEY)), "ctrl+p")]

    def _sparkline(self) -> str:
        return bars(self._frame_ms, max([FRAME_BUDGET_MS, *self._frame_ms]))[0].rjust(_SAMPLES)

    @key(
        "space",
        lambda self: "run" if self._link.status("frozen") else "freeze",
        "Freeze the game, or let it run",
        anywhere=True,
        writes=True,
    )
    def toggle_freeze(self) -> None:
        def answered(_: object = None) -> None:
            self._unanswered.popleft()

        is_frozen = self._unanswered[-1] if self._unanswered else self._link.status("frozen")
        self._unanswered.append(not is_frozen)
        self._link.send("unfreeze" if is_frozen else "freeze", then=answered, refused=answered)

    @key(".", "step", "Step one frame", anywhere=True, writes=True)
    def step(self) -> None:
        if self._playhead.is_moving:
            self._playhead.go_to_frame(self._playhead.frame + 1)
        else:
            self._link.send("step")

    @key(">", "step many", "Step many frames, or until a filter matches", anywhere=True, writes=True)
    def step_many(self) -> None:
        def run(text: str) -> None:
            if text.strip().isdecimal():
                self._link.send("step", frames=int(text))
            elif text.strip():
                self._link.send("step", own_up, frames=_FRAMES_TO_SEARCH, until=text)

        def own_up(info: dict[str, Any]) -> None:
            if info["ended_by"] == "frames":
                say(self, f"Gave up after {_FRAMES_TO_SEARCH:,} frames. Press > to go on.")

        ask(self, Question("step", run, placeholder="a number of frames, or a filter to wait for"))

    @key("+", "faster", "Speed the game up", anywhere=True, writes=True, when=_has_speed)
    def faster(self) -> None:
        now = self._link.status("speed", 1)
        self._link.send("speed", factor=min((each for each in _SPEEDS if each > now), default=now))

    @key("-", "slower", "Slow the game down", anywhere=True, writes=True, when=_has_speed)
    def slower(self) -> None:
        now = self._link.status("speed", 1)
        self._link.send("speed", factor=max((each for each in _SPEEDS if each < now), default=now))

    @key("=", "", "Go back to normal speed", anywhere=True, writes=True, when=_has_speed)
    def normal_speed(self) -> None:
        self._link.send("speed", factor=1)
