"""The game's vital signs, copied out so that the server's thread can read them without the world."""

import math
import sys
import threading
import traceback
from collections import deque

from debugserver.core.budget import FRAME_SECONDS, Budget
from debugserver.core.declare import Part
from tecs import World
from tecs.introspect import Monitor

_TICKING_SECONDS = 1.0
_FPS_SECONDS = 2.0
_FRAMES_KEPT = 60
_STACK_DEPTH = 60


class Heartbeat(Part, Monitor):
    def __init__(self, world: World, budget: Budget) -> None:
        self._budget = budget
        self._now = budget.clock.now
        self._world = world
        self._updates: deque[float] = deque(maxlen=_FRAMES_KEPT)
        self._last_seen = self._now()
        self._last_update = -math.inf
        self.updated_at = -math.inf
        """When `update` was last called, frozen or not."""
        self.thread = threading.current_thread()
        """The game's thread: the last one to update the world or serve commands."""
        self.busy: str | None = None
        """The command that is running on it."""
        self.polling_until = -math.inf
        """Until then the game has nothing to do but serve commands."""
        world.add_monitor(self)

    def close(self) -> None:
        self._world.remove_monitor(self)

    def beat(self) -> None:
        """Note that the game's thread is here and well."""
        self._last_seen = self._now()
        self.thread = threading.current_thread()
        if self._world.frozen:
            self._last_update = -math.inf
            self._updates.clear()

    def between_frames(self) -> None:
        now = self._now()
        if now - self._last_update < FRAME_SECONDS:
            self._budget.lead += FRAME_SECONDS - (now - self._last_update)
        self._last_update = self.updated_at = now
        self._updates.append(now)
        self.beat()

    @property
    def frame(self) -> int:
        """One number, which any thread may read."""
        return self._world.frame

    def is_ticking(self, now: float) -> bool:
        """Whether frames of the game's own are running, which work for a client could delay."""
        return now - self._last_update < _TICKING_SECONDS

    def idle_seconds(self) -> float:
        return max(0.0, self._now() - self._last_seen)

    def fps(self) -> float:
        since = self._now() - _FPS_SECONDS
        recent = [moment for moment in self._updates if moment > since]
        if self._world.frozen or not recent or recent[-1] == recent[0]:
            return 0.0
        return (len(recent) - 1) / (recent[-1] - recent[0])

    def stack(self) -> str:
        thread = self.thread
        frame = sys._current_frames().get(thread.ident or 0)
        # A newer thread may have taken a dead one's ident.
        if frame is None or not thread.is_alive():
            return "The game's thread has ended.\n"
        return "".join(traceback.format_stack(frame, _STACK_DEPTH))
