"""The filter of a `trace.add where=`, which says when an entity first matches it."""

import contextlib

import numpy as np

from debugserver.inspection.query.columns import Ids, join_ids
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.sampling import newly_matching
from debugserver.live.traces.log import PacedCheck
from debugserver.protocol.errors import CommandError
from tecs.introspect import View


class TraceFilter:
    def __init__(self, view: View, text: str, sampler: PacedCheck) -> None:
        self._view = view
        self.text = text
        self.sampler = sampler
        self._filter: EntityFilter | None = None
        self._version = -1
        self._living: Ids = join_ids([])
        self.entities: dict[int, None] = {}
        """The living entities that are traced because they have matched."""
        self.dismissed: set[int] = set()
        """Those whose trace a client has ended."""
        self.untraced = 0
        """How many match, and found no room."""

    def newcomers(self, room: int) -> list[tuple[int, bool]]:
        """Up to `room` entities that now match for the first time, each with whether it is new to the world."""
        if self._filter is None:
            with contextlib.suppress(CommandError):  # A replay may be at a frame before the game used its names.
                self._filter = EntityFilter(self._view, self.text)
        ids = join_ids([]) if self._filter is None else self._filter.ids()
        known = self.entities.keys() | self.dismissed
        others = newly_matching(np.fromiter(known, np.int64, len(known)), ids)
        found = np.sort(others)[:room].tolist() if room else []
        self.untraced = len(others) - len(found)
        were_living = np.isin(found, self._living).tolist() if found else []
        if self._version != self._view.version:
            self._version, self._living = self._view.version, join_ids(table.ids for table in self._view.tables())
        self.entities |= dict.fromkeys(found)
        return [(entity, not was_living) for entity, was_living in zip(found, were_living, strict=True)]
