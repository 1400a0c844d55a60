"""Saves a worker the time that drawing takes, by clipping the display surface to nothing.

That is done only if the game's source shows that it never looks at what it drew, and only while it *covers* each
picture: fills all of it, or blits something opaque over all of it. So one frame of drawing brings the picture back.
"""

import builtins
import collections
import contextlib
import queue
import sys
from collections.abc import Callable
from typing import Any

from debugserver.recording.patching.display import before_each_flip, has_window
from debugserver.recording.patching.wrapping import Layer, wrap
from debugserver.recording.replay_session import ReplaySession
from debugserver.replay.workers.display_uses import only_draws
from tecs import World

_COVERS_BEFORE_SKIPPING = 3
# Watching slows every blit, so a game that does not cover its pictures is looked at only now and then.
_FLIPS_BETWEEN_LOOKS = 60


class Drawing:
    def __init__(self, playback: ReplaySession) -> None:
        self._playback = playback
        self.has_picture = True
        """Whether the display surface, and what was last shown, are as in the recorded run."""
        self._pygame: Any = None
        self._code_version = -1
        self._may_skip = self._wants_skip = self._is_covered = False
        self._clipped: Any = None
        self._watching = contextlib.ExitStack()
        self._flips = self._covers = 0

    def skip(self, wanted: bool) -> None:
        """Skip drawing from here on, where that is safe, or else draw."""
        if wanted and self._code_version != self._playback.summary.code_version and has_window():
            is_first, self._pygame = self._pygame is None, sys.modules["pygame"]
            with self._playback.pause():
                self._may_skip, self._code_version = self._only_draws(), self._playback.summary.code_version
            if is_first and self._may_skip:
                before_each_flip(self._pygame, self._flipped)
        self._wants_skip = wanted and self._may_skip
        self._flips *= self._wants_skip
        if not self._wants_skip and self._clipped is not None:
            with contextlib.suppress(self._pygame.error):  # The game has closed its window.
                self._clipped.set_clip(None)
            self._clipped, self._is_covered = None, False
            self._watch()

    def _only_draws(self) -> bool:
        summary = self._playback.summary
        owners: list[object] = [module for name, module in [*sys.modules.items()] if name.startswith("pygame")]
        owners += [self._pygame.Surface, builtins, list, dict, set, collections.deque, queue.Queue, World]
        functions = {name for owner in owners for name in getattr(owner, "__dict__", ())} - {"__init__"}
        modules = [each.module for each in summary.imports]
        return not summary.code_commands and only_draws(self._playback.code.texts(), modules, functions)

    def _flipped(self) -> None:
        if self._clipped is not None and self._clipped is self._pygame.display.get_surface():
            return
        self._watching.close()
        self._flips += 1
        self._covers = self._covers + 1 if self._is_covered else 0
        self.has_picture |= self._is_covered
        self._clipped, self._is_covered = None, False
        if self._wants_skip and self._covers >= _COVERS_BEFORE_SKIPPING and has_window():
            self._clipped, self.has_picture = self._pygame.display.get_surface(), False
            self._clipped.set_clip(0, 0, 0, 0)
        elif not self.has_picture or (self._wants_skip and (self._covers or self._flips % _FLIPS_BETWEEN_LOOKS == 1)):
            self._watch()

    def _watch(self) -> None:
        """Until the picture is covered."""
        pygame = self._pygame

        def watching(inner: Callable[..., Any]) -> Callable[..., Any]:
            def draw(surface: Any, *args: Any, **kwargs: Any) -> Any:
                drawn = inner(surface, *args, **kwargs)
                is_plain = 1 <= len(args) <= 2 and not kwargs  # With no blending.
                if is_plain and surface is pygame.display.get_surface() and drawn == surface.get_rect():
                    self._is_covered |= not isinstance(args[0], pygame.Surface) or _is_opaque(pygame, args[0])
                    if self._is_covered:
                        self._watching.close()
                return drawn

            return draw

        for name in ("fill", "blit"):
            self._watching.callback(wrap(pygame.Surface, name, Layer.WINDOW, watching))


def _is_opaque(pygame: Any, surface: Any) -> bool:
    is_blended = surface.get_flags() & pygame.SRCALPHA or surface.get_alpha() not in (None, 255)
    return not is_blended and surface.get_colorkey() is None
