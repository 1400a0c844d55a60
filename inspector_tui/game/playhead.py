"""The *playhead*: where on its track the user stands, or is about to.

It moves at once, and the game follows: a replay by `seek`, a live game with a black box by opening its past, and any
other by `rewind`.
"""

import asyncio
from typing import Any

from textual.app import App
from textual.worker import Worker

from debugserver.client import CommandError, NoGameError
from inspector_tui.game.feed import Feed, Params
from inspector_tui.game.link import GameLink
from inspector_tui.game.past import PastModel
from inspector_tui.game.track import Span, Track
from inspector_tui.kit.notices import say
from inspector_tui.kit.observable import Observable

_STRETCHES = 240
_FRAMES_KEPT = 3_600
_SECONDS_TO_GATHER = 0.05
_SECONDS_BEFORE_OVERTAKING = 0.5


class Playhead(Observable):
    def __init__(self, link: GameLink, app: App[Any], past: PastModel, states: Feed, history: Feed) -> None:
        super().__init__()
        self.track: Track | None = None
        self.is_slow = False
        """The game has been a while on its way, so the panes show where it was."""
        self._link, self._app, self._past, self._states, self._history = link, app, past, states, history
        self._goal: Params | None = None
        self._goal_position = 0
        self._sender: Worker[None] | None = None
        self._overview = link.feed(app, "overview", lambda: {"width": _STRETCHES} if past.exists else None, hz=1)
        self._timeline = link.feed(app, "timeline", lambda: {} if self._has_checkpoints() else None, hz=1)
        self._frames = link.feed(app, "frames", self._frames_params, hz=1)
        for feed in (link.info, self._overview, self._timeline, self._frames, history):
            feed.subscribe(app, self._take)
        for source in (states, self._overview):
            source.subscribe(app, self._leave_divergence)

    # Where it stands

    @property
    def position(self) -> int:
        if self._goal is not None:
            return self._goal_position
        if replay := self._link.replay:
            return int(replay["update"])
        return self.track.last if self.track and self._past.exists else int(self._link.status("frame", 0))

    @property
    def is_moving(self) -> bool:
        return self._goal is not None

    @property
    def frame(self) -> int:
        if self._goal is None or self.track is None:
            return int(self._link.status("frame", 0))
        return int(self._goal.get("frame", round(self.track.convert(self.position, "position", "frame"))))

    @property
    def seconds(self) -> float:
        if self._goal is None and (replay := self._link.replay):
            return float(replay["seconds"])
        return self.track.convert(self.position, "position", "seconds") if self.track else 0

    @property
    def checkpoints(self) -> list[int]:
        return list(self._timeline.result["frames"]) if self._timeline.result else []

    @property
    def can_move(self) -> bool:
        return self.track is not None and (self._past.exists or self._past.can_leave or bool(self.checkpoints))

    def _has_checkpoints(self) -> bool:
        return not self._past.exists and bool(self._link.status("recording") or self.checkpoints)

    def _frames_params(self) -> Params | None:
        is_wanted = self._has_checkpoints() or self._app.screen_stack[0].has_class("-tall")
        params = {"width": _STRETCHES, "systems": False}
        return params if is_wanted and self._link.info.result and not self._past.exists else None

    def _take(self) -> None:
        if self._link.info.result is None and self._link.is_same_run:
            return  # The track outlasts the move between a game and its past.
        for feed in (self._overview, self._timeline, self._frames):
            feed.sync()
        if not self._past.exists:
            self.track = self._recent_track() if self._link.info.result else None
        elif self._overview.result:
            self.track = Track.of_overview(self._overview.result)
        self.notify()

    def _recent_track(self) -> Track:
        now, stop = self._link.status("frame"), self._link.stop
        first, last = max(0, min([now - _FRAMES_KEPT, *self.checkpoints[:1]])), max([now, *self.checkpoints[-1:]])
        events = [each for each in (self._history.result or {}).get("events", []) if each["frame"] <= last]
        spans = [Span(each["frame"], each["frame"], each["stack"]) for each in events]
        if not events and self._states.result:
            spans = [Span(first, first, self._states.result["stack"])]
        elif events and events[0]["kind"] != "switch":
            event = events[0]
            before = event["stack"][:-1] if event["kind"] == "push" else [*event["stack"], event["state"]]
            spans.insert(0, Span(first, first, before))
        frames = (self._frames.result or {}).get("frames", [])
        return Track.of_frames(first, last, spans, frames, [stop["frame"]] if stop else [])

    # Moving

    def go_to(self, position: float) -> None:
        assert self.track
        position = max(self.track.first, min(round(position), self.track.last))
        if self._past.exists or self._past.can_leave:
            self._aim({} if position == self.track.last else {"update": position}, position)
        else:
            # A rewind goes back to a checkpoint, which from here could be no way at all.
            ahead = [frame for frame in self.checkpoints if frame >= position > self.position]
            frame = ahead[0] if ahead else max(position, self.checkpoints[0])
            self._aim({"frame": frame}, frame)

    def open_past(self) -> None:
        """At its end. It needs no track, which a game that crashed at once has never given."""
        self._aim({}, self.track.last if self.track else 0)

    def go_to_frame(self, frame: int) -> None:
        assert self.track
        if not self._past.exists or frame >= self.track.marks[-1].frame:
            self.go_to(self.track.convert(frame, "frame", "position"))
        else:
            frame = max(frame, min(mark.frame for mark in self.track.marks))
            self._aim({"frame": frame}, round(self.track.convert(frame, "frame", "position")))

    def go_to_time(self, seconds: float) -> None:
        assert self.track
        self.go_to(self.track.convert(seconds, "seconds", "position"))

    def _leave_divergence(self) -> None:
        """Past a divergence nothing is shown, so go to the last frame that is true."""
        error, replay = self._states.error, self._link.replay
        if error and error.kind == "diverged" and replay and self.track and not self.is_moving:
            self.go_to_frame(replay["verified_to"])

    def stop(self) -> None:
        if self._sender:
            self._sender.cancel()
        self._goal = None

    def _aim(self, goal: Params, position: int) -> None:
        self._goal, self._goal_position = goal, position
        if self._sender is None or self._sender.is_finished:
            self._sender = self._app.run_worker(self._send)
        self.notify()

    async def _send(self) -> None:
        """Follow the goal until the game stands at it. A burst of keys is one seek, and a slow seek is overtaken."""
        try:
            if self._past.can_open:
                self.is_slow = True
                await self._past.open()
            while True:
                await asyncio.sleep(_SECONDS_TO_GATHER)
                goal = self._goal
                assert goal is not None
                if await self._reach(goal) and goal is self._goal:
                    return
        except (CommandError, NoGameError) as error:
            say(self._app, str(error), error=True)
        finally:
            self._goal, self._sender, self.is_slow = None, None, False
            self.notify()

    async def _reach(self, goal: Params) -> bool:
        task = asyncio.create_task(self._link.call("seek" if self._link.replay else "rewind", **goal))
        try:
            while not (await asyncio.wait([task], timeout=_SECONDS_BEFORE_OVERTAKING))[0]:
                self.is_slow = True
                self.notify()
                if goal is not self._goal:
                    return False
            task.result()
            return True
        finally:
            task.cancel()
