"""The part through which commands reach the past."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from debugserver.core.caller import Caller
from debugserver.core.declare import Part
from debugserver.past.replays import Replays
from debugserver.protocol.errors import CommandError
from tecs.introspect import View

T = TypeVar("T")


class Past(Part):
    def __init__(self, view: View, caller: Caller) -> None:
        self._view = view
        self._caller = caller

    @property
    def file(self) -> str | None:
        """The file that this game is being recorded to."""
        return None

    def look(self, function: Callable[[View], T]) -> T:
        """Call a function on the world where the user stands. In a replay, it and its result are pickled."""
        return function(self._view)

    def ask(self, label: str, question: Callable[[Replays], T]) -> Future[T]:
        """Put a question to the past on a thread of its own, while the game goes on."""
        message = (
            f"{label} needs a recording of this run, and there is none. Start the game with `tecs-play game.py`, "
            "or make `debugserver.blackbox()` its first line."
        )
        raise CommandError("no_black_box", message)
