"""Notices that a game is a plain one, and follows its loop."""

import sys
from functools import partial
from types import ModuleType
from typing import Any

from debugserver.live.adapters.plain.world import PlainWorld
from debugserver.live.adapters.turns import Turns, follow_loop
from debugserver.recording.inputs.tape import Input, InputCall
from debugserver.recording.patching.display import has_window, wrap_everywhere
from debugserver.recording.patching.game_clock import clock
from debugserver.recording.patching.passing import waiting_in_laps
from debugserver.recording.patching.wrapping import Layer, when_imported
from debugserver.recording.session import Session
from tecs.introspect import View

# What another thread makes is found by a census.
_FRAMES_BETWEEN_CENSUSES = 60
_STRAYS = Input("debugserver", "strays", stand_in=lambda call, last: False)


def install(session: Session) -> None:
    when_imported("pygame", _Watch(session).patch)


class _Watch:
    """Waits until the game has a window, and reads input or flips. By then it has imported any engine."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._turns: _PlainTurns | None = None
        self._has_engine = False

    def patch(self, pygame: Any) -> None:
        self._pygame = pygame
        follow_loop(pygame, self._before_flip, self._before_input)

    def _before_flip(self) -> None:
        if turns := self._current():
            turns.before_flip()

    def _before_input(self, is_events: bool) -> None:
        if turns := self._current():
            turns.before_input(is_events)

    def _between_laps(self) -> bool:
        if turns := self._current():
            turns.waited()
        return turns is not None

    def _current(self) -> "_PlainTurns | None":
        session = self._session
        if self._has_engine or session.paused:
            return None
        if self._turns is not None:
            # A world of the game's own has taken over, as after a loading screen.
            self._has_engine = session.world not in (None, self._turns.world)
        elif has_window():
            self._has_engine = session.world is not None or _has_engine(session)
            if not self._has_engine:
                clock.install()
                self._turns = _PlainTurns(session)
                wrap_everywhere(
                    {(self._pygame.event, "wait"): partial(waiting_in_laps, self._between_laps)}, Layer.LAPS
                )
        return None if self._has_engine else self._turns


def _has_engine(session: Session) -> bool:
    """The debugger has imported tecs itself, so the game's own names are asked."""
    if any(name.rpartition(".")[2] == "esper" and not name.startswith("debugserver.") for name in [*sys.modules]):
        return True
    for names in session.modules().values():
        for value in [*names.values()]:
            if issubclass(type(value), ModuleType):
                home = object.__getattribute__(value, "__dict__").get("__name__")
            else:
                home = (value if issubclass(type(value), type) else type(value)).__module__
            if str(home).partition(".")[0] == "tecs":
                return True
    return False


class _PlainTurns(Turns):
    def __init__(self, session: Session) -> None:
        self._session = session
        self.world = PlainWorld(session.modules, session)
        self.world.numbering.install()
        super().__init__(self.world, session.advancing)

    def waited(self) -> None:
        if self._is_outermost():
            self._idle()

    def _idle(self) -> None:
        """A step must end, and a key that it holds come up, even if the game shows nothing meanwhile."""
        if View(self.world).frames_allowed:
            self._frame(lambda: None)
        self._gate()

    def _catch_up(self) -> None:
        numbering, session = self.world.numbering, self._session
        # When a thread makes an object is a matter of chance, so the decision is recorded.
        is_due = session.has_workers and session.is_active and self.world.frame % _FRAMES_BETWEEN_CENSUSES == 0
        call = InputCall(session, lambda: numbering.has_strays, (), {})
        if (is_due and session.read(_STRAYS, "strays", call)) or numbering.has_new_classes:
            numbering.census()
        self.world.game_has_run()

    def _gate(self) -> None:
        super()._gate()
        self.world.game_will_run()

    def _frame(self, body: Any) -> object:
        self.world.game_has_run()
        return super()._frame(body)
