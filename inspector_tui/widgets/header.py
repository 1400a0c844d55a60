"""The top line: the game's vital signs, and the keys that control its time."""

from collections import deque
from functools import partial
from typing import Any

from textual import events
from textual.content import Content
from textual.widget import Widget

from inspector_tui.game.link import Link
from inspector_tui.kit.footer import run_clicked
from inspector_tui.kit.keys import key
from inspector_tui.kit.notices import say
from inspector_tui.kit.prompt import Question, ask
from inspector_tui.kit.text import BAD, GOOD, KEY, MUTED, NOTABLE, clickable, counted, fit, line, spread

_BARS = "▁▂▃▄▅▆▇█"
_SAMPLES = 8
_FRAME_BUDGET_MS = 1000 / 60
_SPEEDS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_LONGEST_NAME = 24
_FRAMES_TO_SEARCH = 10_000


class Header(Widget):
    HELP_TITLE = "Time"
    HELP = "The bars beside the frame rate show how much of a 60 Hz frame the systems take."
    ALLOW_SELECT = False

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link
        self._frame_ms: deque[float] = deque(maxlen=_SAMPLES)
        self._unanswered: deque[bool] = deque()
        """For each press of space that the game has yet to answer, whether it freezes."""

    def on_mount(self) -> None:
        self._link.subscribe(self, self.refresh)
        self._link.info.subscribe(self, self._take_info)
        self._link.attached.subscribe(self, self._frame_ms.clear)

    def on_click(self, event: events.Click) -> None:
        run_clicked(self, event)

    def _take_info(self) -> None:
        if self._link.status("fps"):
            self._frame_ms.append(self._link.status("frame_ms"))
        if self._link.status("frozen", False) != self.has_class("-frozen"):
            self.toggle_class("-frozen")
            self.screen.refresh_bindings()
        self.refresh()

    def render(self) -> Content:
        name = line((self._link.finder.name or "game", "bold"))
        parts = [line(fit(name, min(name.cell_length, _LONGEST_NAME)), " ", clickable(self._status(), "space"))]
        if info := self._link.info.result:
            parts += [line(("frame ", MUTED), f"{info['frame']:,}")]
            if info["fps"] and not info["frozen"] and not self._link.outage:
                parts.append(line(f"{info['fps']:.0f}", (" fps ", MUTED), (self._sparkline(), "$text-primary")))
            number, noun = counted(info["entities"], "entity", "entities").split()
            parts.append(line(number, (f" {noun}", MUTED)))
        return spread(Content("   ").join(parts), Content("  ").join(self._flags()), self.size.width)

    def _status(self) -> Content:
        if self._link.outage:
            return line(("○ stale", f"bold {BAD}"))
        if self._link.info.result is None:
            return line(("○ attaching", MUTED))
        if self._link.status("stopped"):
            return line(("■ stopped", f"bold {BAD}"))
        return line(("‖ frozen", f"bold {NOTABLE}") if self._link.status("frozen") else ("● live", GOOD))

    def _flags(self) -> list[Content]:
        flags = []
        if (speed := self._link.status("speed", 1)) != 1:
            flags.append(clickable(line((f"speed {speed:g}×", NOTABLE)), "="))
        if self._link.status("read_only"):
            flags.append(line((" read-only ", "reverse")))
        if self._link.status("recording"):
            flags.append(clickable(line(("● rec", BAD)), "r"))
        return [*flags, clickable(line(("≡", KEY)), "ctrl+p")]

    def _sparkline(self) -> str:
        full = max([_FRAME_BUDGET_MS, *self._frame_ms])
        return "".join(_BARS[round(each / full * (len(_BARS) - 1))] for each in self._frame_ms).rjust(_SAMPLES)

    @key(
        "space",
        lambda self: "run" if self.has_class("-frozen") else "freeze",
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
        self._link.send("step")

    @key(">", "step many", "Step many frames, or until a filter matches", anywhere=True, writes=True)
    def step_many(self) -> None:
        def run(text: str) -> None:
            if text.strip().isdecimal():
                self._link.send("step", frames=int(text))
            elif text.strip():
                last = self._link.status("frame", 0) + _FRAMES_TO_SEARCH
                self._link.send("step", partial(own_up, last), frames=_FRAMES_TO_SEARCH, until=text)

        def own_up(last: int, info: dict[str, Any]) -> None:
            if info["frame"] >= last:
                say(self, f"Gave up after {_FRAMES_TO_SEARCH:,} frames. Press > to go on.")

        ask(self, Question("step", run, placeholder="a number of frames, or a filter to wait for"))

    @key("+", "faster", "Speed the game up", anywhere=True, writes=True)
    def faster(self) -> None:
        now = self._link.status("speed", 1)
        self._link.send("speed", factor=min((each for each in _SPEEDS if each > now), default=now))

    @key("-", "slower", "Slow the game down", anywhere=True, writes=True)
    def slower(self) -> None:
        now = self._link.status("speed", 1)
        self._link.send("speed", factor=max((each for each in _SPEEDS if each < now), default=now))

    @key("=", "", "Go back to normal speed", anywhere=True, writes=True)
    def normal_speed(self) -> None:
        self._link.send("speed", factor=1)
