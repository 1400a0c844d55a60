"""Remembers transitions, and who asked for each."""

from typing import Literal

from msgspec import Struct

from debugserver.core.caller import Caller
from debugserver.core.declare import Part
from debugserver.live.callstack import current_cause
from debugserver.live.ring import Ring
from tecs.introspect import Monitor, Transition, View

_CAPACITY = 1_000


class HistoryEvent(Struct, frozen=True):
    """`state` is the one that entered, or for a pop the one that left. `stack` is the stack afterwards."""

    seq: int
    frame: int
    kind: Literal["push", "pop", "switch"]
    state: str
    stack: tuple[str, ...]
    cause: str


class History(Part, Monitor):
    def __init__(self, view: View, caller: Caller) -> None:
        self._view = view
        self._caller = caller
        self.events: Ring[HistoryEvent] = Ring(_CAPACITY)
        view.world.add_monitor(self)

    def close(self) -> None:
        self._view.world.remove_monitor(self)

    def transition_started(self, transition: Transition) -> None:
        seq, frame, cause = self.events.next_seq, self._view.world.frame, current_cause(self._view, self._caller)
        self.events.append(HistoryEvent(seq, frame, transition.kind, transition.state, transition.stack, cause))
