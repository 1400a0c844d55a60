"""What the commands `watch` and `unwatch` need of the server, which keeps the watches."""

import abc

from debugserver.core.declare import Part
from debugserver.core.jobs import ClientSession, Invocation


class WatchList(Part, abc.ABC):
    @abc.abstractmethod
    def add(self, session: ClientSession, work: Invocation, hz: float) -> int:
        """Gives the watch's id. It sends nothing until it is begun."""

    @abc.abstractmethod
    def begin(self, session: ClientSession, id: int) -> None: ...

    @abc.abstractmethod
    def remove(self, session: ClientSession, id: int) -> None: ...
