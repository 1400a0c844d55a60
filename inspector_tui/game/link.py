"""The link to one game: it attaches, sends commands, notices outages and attaches again.

A command that a game may have taken the name of, which is any since the first release, is called as `tecs.NAME`.
"""

import asyncio
import contextlib
import shlex
from collections.abc import Callable
from typing import Any

from textual.app import App
from textual.dom import DOMNode

from debugserver.client import ChildGame, Client, CommandError, NoGameError
from debugserver.protocol.catalog import BUILT_IN_PREFIX
from debugserver.protocol.text import printable
from inspector_tui.game.feed import Feed, Params
from inspector_tui.game.finding import Finder
from inspector_tui.game.health import Outage, gone, keep_checking
from inspector_tui.game.progress import PendingWork
from inspector_tui.kit.notices import say
from inspector_tui.kit.observable import Observable

_SECONDS_BETWEEN_LOOKS = 0.3
_SECONDS_TO_EXIT = 5.0
_GIVES_INFO = ("freeze", "unfreeze", "speed", "step", "rewind", "seek")


class GameLink(Observable):
    """Notifies when the game is found, lost, stuck or well again."""

    def __init__(self, app: App[Any], target: str | ChildGame | None) -> None:
        super().__init__()
        self.finder = Finder(target)
        self.outage: Outage | None = None
        self.attached = Observable()
        """Notifies of each new connection. Ids from before it mean nothing, unless it `is_same_run`."""
        self.is_same_run = False
        """The last connection was to the same run: the live game, or its past."""
        self.work = PendingWork()
        self.last_command = ""
        self.commanded = Observable()
        """Notifies of each command of the user's that went through."""
        self.turn = asyncio.Lock()
        """Held while a command is made ready, so that those of later keys cannot overtake it."""
        self._app = app
        self._client: Client | None = None
        self._feeds: list[Feed] = []
        self._keeps_run = False
        self._left_behind: tuple[Finder, Any] | None = None
        self.info = self.feed(app, "info", hz=5)
        self.info.subscribe(app, lambda: self.finder.know_as(self.status("name", self.finder.name)))

    @property
    def has_attached(self) -> bool:
        return self._client is not None

    @property
    def replay(self) -> dict[str, Any] | None:
        """`Info.replay`, if this is one."""
        replay: dict[str, Any] | None = self.status("replay")
        return replay

    @property
    def stop(self) -> dict[str, Any]:
        """`Info.stopped`, which is empty unless a breakpoint or a crash stopped the game."""
        return self.status("stopped") or {}

    @property
    def is_stateless(self) -> bool:
        """Whether the game is on esper or on plain pygame, which have no state stack."""
        return self.status("engine") not in (None, "tecs")

    @property
    def is_plain(self) -> bool:
        """Whether the game has no ECS, and so no systems, checkpoints, spawning or despawning."""
        return bool(self.status("engine") == "pygame")

    def status(self, name: str, default: Any = None) -> Any:
        """A field of the latest `info`."""
        return (self.info.result or {}).get(name, default)

    def feed(
        self,
        owner: DOMNode,
        method: str,
        params: Callable[[], Params | None] = dict,
        *,
        hz: float | None,
        polls: bool = False,
    ) -> Feed:
        """A feed whose owner has the class `-old` while its result is."""

        def mark() -> None:
            if feed.owner is not self._app:
                feed.owner.set_class(any(each.is_old for each in self._feeds if each.owner is feed.owner), "-old")

        feed = Feed(owner, BUILT_IN_PREFIX + method, params, hz)
        feed.aged.subscribe(owner, mark)
        self._feeds.append(feed)
        return feed

    def sync_feeds(self) -> None:
        for feed in self._feeds:
            feed.sync()

    def start(self) -> None:
        self._app.run_worker(self._stay_attached, group="link", exclusive=True)  # type: ignore[arg-type]

    def choose(self, url: str) -> None:
        """Attach to another game."""
        self.switch(Finder(url))

    def switch(self, finder: Finder, *, is_same_run: bool = False) -> None:
        is_entering_past = is_same_run and not self.replay and not self.outage
        self._left_behind = (self.finder, self.info.result) if is_entering_past else None
        self.finder, self._keeps_run = finder, is_same_run
        self.start()

    async def ask(self, method: str, /, **params: Any) -> Any:
        """Run a built-in command that changes nothing on screen."""
        return await self._ask(BUILT_IN_PREFIX + method, params)

    async def _ask(self, method: str, params: Params) -> Any:
        # A suspended game would run the command whenever it woke, long after the user had moved on.
        if self._client is None or (self.outage and (self.outage.is_suspended or self.outage.is_gone)):
            raise NoGameError(f"Not sent. {self.outage.reason if self.outage else 'There is no game yet.'}")
        with self.work.reporting() as take:
            return await self._client.call_with_progress(method, params, take)

    async def call(self, method: str, /, **params: Any) -> Any:
        """Run a built-in command, whatever names the game has taken."""
        return await self.call_as_typed(BUILT_IN_PREFIX + method, method, params)

    async def call_as_typed(self, typed: str, method: str, params: Params) -> Any:
        """`method` is the built-in command that the typed name stands for, or empty for the game's own."""
        result = await self._ask(typed, params)
        if method in _GIVES_INFO:
            self.info.put(result)
        # The user wants to see what a command did at once, not at the next update.
        for feed in self._feeds:
            if feed.is_watch:
                feed.ask_again()
        self.last_command = method
        self.commanded.notify()
        return result

    async def _call_in_turn(self, method: str, params: Params) -> Any:
        async with self.turn:
            pass  # Holding it for the answer too would make every key wait for a slow command.
        return await self.call(method, **params)

    def send(
        self,
        method: str,
        /,
        then: Callable[[Any], object] | None = None,
        refused: Callable[[], object] | None = None,
        **params: Any,
    ) -> None:
        """Run a command for the user, and show the game's message if it is refused."""

        async def run() -> None:
            try:
                result = await self._call_in_turn(method, params)
            except (CommandError, NoGameError) as error:
                say(self._app, str(error), error=True)
                if refused:
                    refused()
            else:
                if then:
                    then(result)

        self._app.run_worker(run)  # type: ignore[arg-type]

    async def exit_note(self) -> str | None:
        """What to tell a user who quits, if the game will stay frozen behind them."""
        finder, info = self._left_behind or (self.finder, self.info.result)
        if isinstance(finder.target, ChildGame) or (self.outage and self.outage.is_gone):
            return None
        if self._client and not self.outage and not self._left_behind:
            with contextlib.suppress(CommandError, NoGameError, TimeoutError):
                # As a task, it goes out after any command that the key before this one sent.
                info = await asyncio.wait_for(asyncio.create_task(self._call_in_turn("info", {})), _SECONDS_TO_EXIT)
        if not info or not info["frozen"] or info.get("replay"):
            return None
        which = f"--game {shlex.quote(info['name'])}" if finder.is_local else "--url URL"
        note = f"{info['name']} is still frozen, at frame {info['frame']:,}. To let it run:"
        return f"{printable(note)}\n    tecs-debug {printable(which)} unfreeze"

    async def _stay_attached(self) -> None:
        finder = self.finder
        while True:
            while not (client := await finder.look()):
                if self.has_attached:
                    self._report(self._loss())
                self.notify()
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            try:
                self._attach(client)
                self._app.run_worker(self._await_opening)  # type: ignore[arg-type]
                await keep_checking(client, self._report)
            finally:
                if finder is self.finder:
                    self._report(self._loss())
                await client.close()

    async def _await_opening(self) -> None:
        """A replay answers once it has run to its end. Unlike a watch, a call hears how far it has got."""
        with contextlib.suppress(CommandError, NoGameError):
            await self.ask("info")

    def _attach(self, client: Client) -> None:
        self._client, self.outage = client, None
        self.is_same_run, self._keeps_run = self._keeps_run, False
        for feed in self._feeds:
            feed.attach(client)
        self.attached.notify()
        for feed in self._feeds:
            feed.notify()
        self.sync_feeds()
        self.notify()

    def _loss(self) -> Outage:
        return gone(self.finder.target.output() if isinstance(self.finder.target, ChildGame) else "")

    def _report(self, outage: Outage | None) -> None:
        if outage != self.outage:
            self.outage = outage
            self.notify()
