"""How far the game has got with long work, such as a search of its past."""

import contextlib
from collections.abc import Callable, Iterator

from debugserver.client import Progress
from inspector_tui.kit.observable import Observable


class PendingWork(Observable):
    def __init__(self) -> None:
        super().__init__()
        self._reports: dict[object, Progress] = {}

    @property
    def latest(self) -> Progress | None:
        return next(reversed(self._reports.values()), None)

    @contextlib.contextmanager
    def reporting(self) -> Iterator[Callable[[Progress], None]]:
        """Give a function that takes one call's progress, which shows until the call ends."""

        def take(progress: Progress) -> None:
            self._reports[take] = progress
            self.notify()

        try:
            yield take
        finally:
            if self._reports.pop(take, None):
                self.notify()
