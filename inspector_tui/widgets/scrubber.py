"""The strip under the header that shows the run, and the keys that move through it."""

import re
import sys
from collections.abc import Callable
from functools import partial

from textual import events
from textual.content import Content
from textual.widget import Widget

from inspector_tui.game.game import Game
from inspector_tui.game.track import Track
from inspector_tui.kit.charts import Cell, bars, column_of, joined, stretched
from inspector_tui.kit.footer import hint, run_clicked
from inspector_tui.kit.keys import available, key
from inspector_tui.kit.notices import say
from inspector_tui.kit.prompt import Question, ask
from inspector_tui.kit.text import BAD, MUTED, NOTABLE, clock, fit, line, rough

FRAME_BUDGET_MS = 1000 / 60

_MARGIN = 9
_RULE = "━"
_TIME = re.compile(r"([0-9]{1,6}):([0-9]{1,2}(?:\.[0-9]*)?)")
_FRAME = re.compile(r"[0-9][0-9,]{0,12}")


def _column(track: Track, position: int, width: int) -> int:
    return column_of(track.share_at(position), 0, 1, width)


def _state_cells(game: Game, track: Track, width: int) -> list[Cell]:
    """A line in the colour of each top state, named where it begins."""
    cells = [(_RULE, "$text-primary")] * width
    starts = [_column(track, span.position, width) for span in track.spans]
    for span, start, end in zip(track.spans, starts, [*starts[1:], width], strict=False):
        name, style = line(*span.stack[-1:]), game.top_style(span.stack)
        fits = name.cell_length == len(name) and 0 < len(name) < end - start - 1
        text = f"▕{name.plain}▏" if fits else _RULE
        cells[start:] = [(each, style) for each in text.ljust(width - start, _RULE)]
    return cells


def time_bars(ms: list[float], width: int, height: int = 1) -> tuple[list[list[Cell]], float]:
    """Frame times as rows of bars, and the time that fills a bar. One too slow for 60 Hz stands out."""
    values = stretched(ms, width)
    full = min(max([1, *values]), 2 * FRAME_BUDGET_MS) if height == 1 else max([0.1, *values])
    styles = [NOTABLE if each > FRAME_BUDGET_MS else "$text-primary 60%" for each in values]
    return [list(zip(row, styles, strict=True)) for row in bars(values, full, height)], full


def _can_move(scrubber: "Scrubber") -> bool:
    return scrubber.playhead.can_move


def _in_replay(label: str) -> "Callable[[Scrubber], str]":
    return lambda scrubber: label if scrubber.link.replay else ""


def _with_states(label: str) -> "Callable[[Scrubber], str]":
    return lambda scrubber: label if scrubber.link.replay and not scrubber.link.is_stateless else ""


class Scrubber(Widget, can_focus=True):
    HELP_TITLE = "The run"
    HELP = (
        "The strip shows states, stops (■), the crash (✖) and frame times. Click or drag to go there. A live game "
        "with a black box plays on while you are in its past. One with only checkpoints is rewound."
    )
    ALLOW_SELECT = False
    FOCUS_ON_CLICK = False

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game, self.playhead, self.link = game, game.playhead, game.link
        self._keys: tuple[bool, ...] = ()

    @property
    def _width(self) -> int:
        return max(1, self.size.width - _MARGIN)

    def on_mount(self) -> None:
        for source in (self.playhead, self._game.states, self.link):
            source.subscribe(self, self._take)

    def _take(self) -> None:
        keys = (self.playhead.can_move, self._game.past.can_open, self._game.past.can_leave)
        if keys != self._keys:
            self._keys = keys
            self.screen.refresh_bindings()
        # It takes its room before its track comes, so that the panes do not jump.
        self.set_class(self.playhead.can_move or self._game.past.exists, "-movable")
        self.refresh()

    def allow_focus(self) -> bool:
        return self.playhead.can_move

    def render(self) -> Content:
        if (track := self.playhead.track) is None:
            return Content()
        width = self._width
        column = partial(_column, track, width=width)
        states = _state_cells(self._game, track, width)
        for position in track.stops:
            states[column(position)] = "■", BAD
        if track.has_crash:
            states[-1] = "✖", f"bold {BAD}"
        at, at_crash = column(self.playhead.position), track.has_crash and self.playhead.position == track.last
        states[at] = ("✖", f"bold reverse {BAD}") if at_crash else ("●", "bold reverse" if self.has_focus else "bold")
        start = column(track.ms_from) if track.marks[-1].length else 0
        (times,), _ = time_bars(track.ms, width - start)
        worst = line((f"{rough(max(track.ms))} ms" if track.ms else "", MUTED))
        upper = joined(states) + fit(self._way_out(track), _MARGIN, right=True)
        return upper + "\n" + fit(joined(times).pad_left(start), width) + fit(worst, _MARGIN, right=True)

    def _way_out(self, track: Track) -> Content:
        actions = available(self.screen)
        if action := actions.get("B") or actions.get("N"):
            return hint(action)
        return line((clock(track.marks[-1].seconds) if self.link.replay else "", MUTED))

    # Mouse

    def on_click(self, event: events.Click) -> None:
        run_clicked(self, event)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.get_content_offset_capture(self).x < self._width and self._check_past():
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self.app.mouse_captured is self and (track := self.playhead.track):
            share = event.get_content_offset_capture(self).x / max(1, self._width - 1)
            self.playhead.go_to(track.position_at(share))

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_scroll_up(self) -> None:
        self._by_seconds(-1)

    def on_mouse_scroll_down(self) -> None:
        self._by_seconds(1)

    # Keys

    def _check_past(self) -> bool:
        if not self.playhead.can_move:
            say(self, "This game has no past to go to. Start it with tecs-play, or press r to take checkpoints.")
        return self.playhead.can_move

    def _by_seconds(self, seconds: float) -> None:
        if self._check_past():
            self.playhead.go_to_time(self.playhead.seconds + seconds)

    def _by_transition(self, direction: int) -> None:
        if self._check_past() and (track := self.playhead.track):
            self.playhead.go_to(track.transition_beside(self.playhead.position, direction))

    @key(",", _in_replay("back"), "Go back by a frame, or by a checkpoint", anywhere=True, writes=True)
    def frame_back(self) -> None:
        if self.link.replay or (self._game.past.exists and not self.link.status("recording")):
            if self._check_past():
                self.playhead.go_to_frame(self.playhead.frame - 1)
        else:
            self.link.send("rewind", frame=self.playhead.frame - 1)

    @key("(", _in_replay("-1s"), "Go back by a second", anywhere=True)
    def second_back(self) -> None:
        self._by_seconds(-1)

    @key(")", _in_replay("+1s"), "Go forward by a second", anywhere=True)
    def second_forward(self) -> None:
        self._by_seconds(1)

    @key("{", _with_states("prev state"), "Go to the previous transition", anywhere=True)
    def transition_back(self) -> None:
        self._by_transition(-1)

    @key("}", _with_states("next state"), "Go to the next transition", anywhere=True)
    def transition_forward(self) -> None:
        self._by_transition(1)

    @key("S", _in_replay("seek"), "Go to a frame or a time", anywhere=True)
    def seek(self) -> None:
        def go(text: str) -> None:
            if not self._check_past():
                return
            if time := _TIME.fullmatch(text.strip()):
                self.playhead.go_to_time(int(time[1]) * 60 + float(time[2]))
            elif _FRAME.fullmatch(text.strip()):
                self.playhead.go_to_frame(int(text.replace(",", "")))
            else:
                say(self, f"{text!r} is neither a frame, like 4812, nor a time, like 1:20.", error=True)

        if self._check_past():
            ask(self, Question("seek", go, placeholder="a frame, or a time like 1:20"))

    @key("left", "-1s", when=_can_move)
    def left(self) -> None:
        self._by_seconds(-1)

    @key("right", "+1s", when=_can_move)
    def right(self) -> None:
        self._by_seconds(1)

    @key("pageup", "-30s", "Go back by half a minute", when=_can_move)
    def far_back(self) -> None:
        self._by_seconds(-30)

    @key("pagedown", "+30s", "Go forward by half a minute", when=_can_move)
    def far_forward(self) -> None:
        self._by_seconds(30)

    @key("home", "start", "Go to the start of the run", when=_can_move)
    def to_start(self) -> None:
        self.playhead.go_to(0)

    @key("end", "end", "Go to the end of the run", when=_can_move)
    def to_end(self) -> None:
        self.playhead.go_to(sys.maxsize)

    @key("B", "past", "Open the game's past while it plays on", anywhere=True, when=lambda self: self._can_open())
    def open_past(self) -> None:
        self.playhead.open_past()

    def _can_open(self) -> bool:
        return self._game.past.can_open

    @key("N", "live", "Return to the live game", anywhere=True, when=lambda self: self._game.past.can_leave)
    def leave_past(self) -> None:
        self.playhead.stop()
        self._game.past.leave()
