"""The loop of an esper game, whose frame is a call of `process`. That call is a gate too."""

from collections.abc import Callable
from typing import Any

from debugserver.live.adapters.esper.database import is_understood
from debugserver.live.adapters.esper.mirror import Mirror
from debugserver.live.adapters.esper.worlds import Worlds
from debugserver.live.adapters.turns import Turns
from debugserver.recording import hooks
from tecs import World

_OUR_PACKAGES = (__package__, "debugserver.live.adapters", "tecs")


class EsperTurns(Turns):
    def __init__(self, on_world: Callable[[World], object]) -> None:
        self.mirror = Mirror()
        super().__init__(self.mirror.world, on_world)
        if hooks.box.replaying:
            self.mirror.world.fill()
        self.worlds = Worlds(self.mirror, lambda: self.thread)
        self._unshown = False
        """Whether `process` has run since the last flip outside it."""
        self._flips_outside = self._flipped_inside = False

    def process(self, owner: Any, call: Callable[[], object]) -> object:
        is_shown = getattr(owner, "_entities", None) is self.mirror.world.originals
        if not (self._is_outermost() and (is_shown or is_understood(owner))):
            return call()
        if not self._served:
            self.worlds.about_to_process(owner)
            self._gate()
        self.worlds.processing(owner)
        self._flips_outside &= not self._unshown
        self._flipped_inside, self._unshown = False, True
        self.mirror.processors.stand_in(owner)
        try:
            return self._frame(call)
        except BaseException as error:
            # The game's traceback should not show the dozen calls that make a frame.
            while (trace := error.__traceback__) and trace.tb_frame.f_globals.get("__package__") in _OUR_PACKAGES:
                BaseException.with_traceback(error, trace.tb_next)
            raise
        finally:
            self.mirror.processors.withdraw()

    def before_flip(self) -> None:
        if not self._is_outermost():
            self._flipped_inside = True
            return
        # A flip after `process` only shows that frame, unless it was shown and a new turn has begun.
        self._flips_outside = self._unshown and not (self._flipped_inside and self._served)
        self._unshown = False
        if not self._flips_outside:
            if not self._served:
                self._gate()
            self.worlds.flipping()
            self._frame(lambda: None)

    def _is_drawing(self) -> bool:
        return self._unshown and self._flips_outside

    def _catch_up(self) -> None:
        self.worlds.choose()
        self.mirror.audit()

    def _serve(self) -> bool:
        try:
            return super()._serve()
        finally:
            self.mirror.serving = False
