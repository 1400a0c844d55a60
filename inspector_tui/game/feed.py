"""Feeds: the latest result of a read-only command, kept fresh while it is on screen."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from textual.content import Content
from textual.dom import DOMNode
from textual.worker import Worker

from debugserver.client import Client, CommandError, NoGameError, Update
from inspector_tui.kit.observable import Observable
from inspector_tui.kit.text import BAD, MUTED, line

Params = dict[str, Any]

_SECONDS_BEFORE_RETRY = 0.2
_SECONDS_BEFORE_OLD = 0.4


class Feed(Observable):
    """Watches a command while its owner is displayed and `params` gives some. With no `hz`, it asks once.

    Call `sync` when what `params` gives may have changed. The last result stays when the game goes.
    """

    def __init__(self, owner: DOMNode, method: str, params: Callable[[], Params | None], hz: float | None) -> None:
        super().__init__()
        self.result: Any = None
        self.error: CommandError | None = None
        self.frame = 0
        self.answered: Params | None = None
        """The params that the result or the error is for."""
        self.is_old = False
        """The result is from before the owner was hidden, or a newer one is slow to come."""
        self.aged = Observable()
        self.owner, self._method, self._params, self._hz = owner, method, params, hz
        self._client: Client | None = None
        self._wanted: Params | None = None
        self._worker: Worker[None] | None = None
        self._is_starting = False
        self._ageing: asyncio.TimerHandle | None = None

    @property
    def is_watch(self) -> bool:
        return self._hz is not None

    def attach(self, client: Client) -> None:
        """Forget the last game, and follow this one."""
        self._stop()
        self._client, self._wanted = client, None
        self.result = self.error = self.answered = None
        self._set_old(False)

    def sync(self) -> None:
        is_shown = self.owner.is_attached and all(node.display for node in self.owner.ancestors_with_self)
        params = self._params() if is_shown and self._client and not self._client.closed else None
        if params is None:
            self._set_old(not is_shown)
        if params == self._wanted:
            return
        self._wanted = params
        if params is not None and self._ageing is None:
            self._ageing = asyncio.get_running_loop().call_later(_SECONDS_BEFORE_OLD, self._set_old, True)
        # A request on its way is left to finish, so that fast scrolling cannot pile up work for the game.
        if not self._is_starting:
            self._stop()
            if params is not None:
                self._is_starting = True
                self._worker = self.owner.app.run_worker(self._follow, description=self._method)

    def ask_again(self) -> None:
        self._wanted = None
        self.sync()

    def clear(self) -> None:
        self.answered = None
        self.put(None)

    def put(self, result: Any) -> None:
        """Take a result that came another way, sooner than the watch would bring it."""
        self.result, self.error = result, None
        self._set_old(False)
        self.notify()

    def if_empty(self, advice: str) -> Content:
        """What to say where there is nothing to show."""
        if self.error and self.error.kind == "diverged":
            return line(("Not shown, as the replay has diverged.", MUTED))
        if self.error:
            return line((str(self.error), BAD))
        return line(("Waiting for the game…" if self.result is None else advice, MUTED))

    def _set_old(self, is_old: bool) -> None:
        if self._ageing:
            self._ageing.cancel()
        self._ageing, is_old = None, is_old and self.result is not None
        if is_old != self.is_old:
            self.is_old = is_old
            self.aged.notify()

    def _stop(self) -> None:
        if self._worker:
            self._worker.cancel()
        self._worker, self._is_starting = None, False

    async def _follow(self) -> None:
        while self._client and not self._client.closed and (params := self._wanted) is not None:
            try:
                async with aclosing(self._updates(self._client, params)) as updates:
                    async for update in updates:
                        if params != self._wanted:
                            break
                        self._take(params, update)
                    else:
                        return
            except NoGameError:
                await asyncio.sleep(_SECONDS_BEFORE_RETRY)
            except CommandError as error:
                if error.kind != "not_ticking" and params == self._wanted:
                    self._take(params, Update(self.frame, None, error))
                    return
        self._is_starting = False

    async def _updates(self, client: Client, params: Params) -> AsyncGenerator[Update, None]:
        if self._hz is None:
            yield Update(self.frame, await client.call(self._method, **params), None)
            return
        async with aclosing(client.watch_updates(self._method, params, self._hz)) as updates:
            async for update in updates:
                yield update

    def _take(self, params: Params, update: Update) -> None:
        self._is_starting = False
        self.frame, self.result, self.error, self.answered = *update, params
        self._set_old(False)
        self.notify()
