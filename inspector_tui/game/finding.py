"""Finding the game to attach to, at first and after it restarts."""

import contextlib

from debugserver.client import ChildGame, Client, CommandError, NoGameError, RunningGame, connect, running_games
from debugserver.client.replaying import replay_url

_SECONDS_TO_OPEN = 5


class Finder:
    """Looks for one game. With no target, that is the only one running."""

    def __init__(self, target: str | ChildGame | None) -> None:
        self.target = target
        self.games: list[RunningGame] = []
        self.problem = ""
        """Why the last look found nothing, if that is more than there being no game."""
        self.name: str | None = None
        """The name of the game that was found."""
        self.is_local = False
        """It has a runtime file here."""
        self._url: str | None = None
        self._namesakes: set[str] = set()
        self._must_choose = False

    async def look(self) -> Client | None:
        self.games = running_games()
        try:
            client = await (self._first_look() if self._url is None else self._look_again(self._url))
        except NoGameError as error:
            self.problem = str(error)
            return None
        if client:
            self._url, self.problem = client.url, ""
            self.games = running_games()
            local = next((game for game in self.games if client.url.startswith(game.url)), None)
            self.is_local = local is not None
            self.know_as(local.name if local else self.name)
        return client

    def know_as(self, name: str | None) -> None:
        if name != self.name:
            # A game that has been running beside this one is not this one restarted.
            self._namesakes = {
                game.url for game in self.games if game.name == name and not (self._url or "").startswith(game.url)
            }
        self.name = name

    async def _first_look(self) -> Client | None:
        if isinstance(self.target, ChildGame):
            return await _open(await _url_of(self.target))
        if self.target:
            return await _open(self.target)
        # Once there was a choice to make, one game's ending does not make it.
        self._must_choose = bool(self.games) and (self._must_choose or len(self.games) > 1)
        return await _open(self.games[0].url) if self.games and not self._must_choose else None

    async def _look_again(self, last_url: str) -> Client | None:
        urls = [game.url for game in self.games if game.name == self.name and game.url not in self._namesakes]
        if not self.is_local:  # A game on another machine can come back only at the same address.
            urls.append(last_url)
        for url in urls:
            with contextlib.suppress(NoGameError):
                return await _open(url)
        return None


async def _open(target: str) -> Client:
    return await connect(target, timeout=_SECONDS_TO_OPEN)


async def _url_of(child: ChildGame) -> str:
    try:
        return await child.wait_for_url_async()
    except NoGameError:
        try:
            return replay_url(child, timeout=0)
        except CommandError as refusal:
            raise NoGameError(str(refusal)) from None
