"""Which of the game's esper worlds the mirror shows. An *owner* is a `World` of esper's, or the module."""

import threading
from collections.abc import Callable
from typing import Any

from debugserver.live.adapters.esper.database import Database, is_understood
from debugserver.live.adapters.esper.mirror import Mirror


class Worlds:
    """Chooses the esper world to show.

    It is the one that was processed or switched to last, and until there is one, the one being changed.
    """

    def __init__(self, mirror: Mirror, thread: Callable[[], int]) -> None:
        self._mirror = mirror
        self._games_thread = thread
        self._next: Any = None
        """The owner of the world to show at the next gate."""
        self._ever_processed = self._just_processed = False
        self._is_changing = False
        """Whether the world that is shown has been changed in this turn. False until the first."""
        self._turns_began = False
        self._switches = 0

    # What the game does

    def creating(self, owner: Any) -> None:
        """The first world is shown from its first entity on, so that each can be traced to the line that made it."""
        if self._mirror.database is None and threading.get_ident() == self._games_thread() and is_understood(owner):
            self._show(owner)

    def changed(self, owner: Any, entity: Any, is_new: bool = False) -> None:
        mirror = self._mirror
        if getattr(owner, "_entities", owner) is not mirror.world.originals:
            if not (self._ever_processed or self._is_changing):
                self._next = owner
        elif threading.get_ident() == self._games_thread():
            mirror.changed(entity, is_new)
            if not (self._ever_processed or self._switches):
                self._next, self._is_changing = None, self._turns_began
        else:
            mirror.elsewhere.append((entity, is_new))

    def cleared(self, owner: Any) -> None:
        if (
            getattr(owner, "_entities", owner) is self._mirror.world.originals
            and threading.get_ident() == self._games_thread()
        ):
            self._mirror.show(Database(owner))

    def switched(self, module: Any) -> None:
        self._next = module
        self._switches += 1

    # What its loop does

    def about_to_process(self, owner: Any) -> None:
        if not self._ever_processed:
            self._next = owner

    def processing(self, owner: Any) -> None:
        self._next, self._ever_processed, self._just_processed = None, True, True
        self._show(owner)

    def flipping(self) -> None:
        """A frame with no `process` is ending."""
        self._just_processed = False

    def choose(self) -> None:
        """Call it at each gate."""
        # A game that switches back and forth in every turn is left in the world that it processes.
        if self._next is not None and not (self._switches > 1 and self._just_processed):
            owner, self._next = self._next, None
            if is_understood(owner):
                self._show(owner)
        self._is_changing, self._turns_began, self._switches = False, True, 0

    def _show(self, owner: Any) -> None:
        if owner._entities is not self._mirror.world.originals:
            self._mirror.show(Database(owner))
