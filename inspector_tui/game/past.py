"""Going from a live game to a replay of its past, and back. The game plays on meanwhile."""

import asyncio
import contextlib

from textual.dom import DOMNode

from debugserver.client import ChildGame, NoGameError
from debugserver.client.replaying import start_replay
from inspector_tui.game.finding import Finder
from inspector_tui.game.link import GameLink

# So that the replay does not outlast an inspector that has left it, or was killed.
_IDLE_SECONDS = 5


class PastModel:
    def __init__(self, link: GameLink, owner: DOMNode) -> None:
        self._link = link
        self._live: Finder | None = None
        self._past: Finder | None = None
        self._children = contextlib.ExitStack()
        self._arrived = asyncio.Event()
        self._file: str | None = None
        link.info.subscribe(owner, self._take)
        link.subscribe(owner, self._take)

    @property
    def exists(self) -> bool:
        """There is a recorded run to ask about."""
        return bool(self._link.replay or self._link.status("black_box"))

    @property
    def can_open(self) -> bool:
        return self._file is not None and (self._is_gone or not self.can_leave)

    @property
    def can_leave(self) -> bool:
        return self._past is self._link.finder

    @property
    def _is_gone(self) -> bool:
        return self._link.outage is not None and self._link.outage.is_gone

    async def open(self) -> None:
        """Attach to the past. That of a game which has ended comes from its file."""
        live = self._live if self.can_leave else self._link.finder
        assert live
        assert self._file
        target: str | ChildGame
        if self._is_gone and live.is_local:
            self.close()
            target = self._children.enter_context(start_replay(self._file, listed=False))
        else:
            target = (await self._link.ask("past.open", idle=_IDLE_SECONDS))["url"]
        self._live, self._past = live, Finder(target)
        self._link.switch(self._past, is_same_run=True)
        self._arrived.clear()
        await self._arrived.wait()
        if self._past.problem:
            raise NoGameError(self._past.problem)

    def leave(self) -> None:
        assert self._live
        self._link.switch(self._live, is_same_run=True)

    def close(self) -> None:
        self._children.close()

    def _take(self) -> None:
        link = self._link
        if link.info.result and not link.outage and not (link.replay and self.can_leave):
            self._file = None if link.replay else link.status("black_box")
        if link.finder.problem or (link.replay and not link.outage):
            self._arrived.set()
