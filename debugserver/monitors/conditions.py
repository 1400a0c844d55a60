"""The conditions that a breakpoint must look for, because nothing announces them."""

from collections import defaultdict
from typing import Any

import numpy as np

from debugserver.changes.baselines import Baseline
from debugserver.changes.differences import differences
from debugserver.query.columns import Ids, Matches, join_ids
from debugserver.query.filters import EntityFilter
from debugserver.query.targets import Target
from tecs.introspect import MISSING, PLAIN_TYPES, Table, View

Hit = dict[str, Any]
"""The fields of a `Stop` that say what was found."""

# While under one entity in so many dies, finding each is quicker than filtering the world.
_FEW = 16


class Match:
    """The entities of a state that match a filter, or a condition on the world. Either may be left out."""

    def __init__(self, view: View, state: str | None, where: EntityFilter | None) -> None:
        self._view = view
        self._state = state
        self._where = where
        self._matching = join_ids([])

    def reset(self) -> None:
        """What matches now has not started to."""
        self._matching = self._select()

    def check(self) -> Hit | None:
        before, self._matching = self._matching, self._select()
        if not len(self._matching) or np.array_equal(before, self._matching):
            return None
        fresh = self._matching[~np.isin(self._matching, before)]
        return {"entity": int(fresh[0]) or None} if len(fresh) else None

    def first_among(self, ids: Ids) -> int | None:
        """The first of these entities that matches."""
        if len(ids) * _FEW > len(self._view.world):
            covered = self._select()
        else:
            rows = defaultdict(list)
            for table, row in filter(None, map(self._view.locate, ids.tolist())):
                rows[table].append(row)
            parts = (Matches(table, np.sort(each)) for table, each in rows.items() if self._is_in_state(table))
            covered = join_ids(map(self._matching_of, parts))
        return next(iter(ids[np.isin(ids, covered)][:1].tolist()), None)

    def _select(self) -> Ids:
        where = self._where
        if where is not None and where.is_about_world:
            return where.ids()
        tables = list(filter(self._is_in_state, self._view.tables()))
        return join_ids(part.ids for part in (where.select(tables) if where else tables))

    def _matching_of(self, part: Matches) -> Ids:
        mask = True if self._where is None else self._where.mask(part.table, part.rows)
        matching: Ids = part.ids[np.broadcast_to(mask, len(part))]
        return matching

    def _is_in_state(self, table: Table) -> bool:
        return self._state is None or self._state in table.states


class Change:
    """One value. Its coming and going are changes too."""

    def __init__(self, view: View, target: Target) -> None:
        self._view = view
        self._target = target
        self._value: Any = MISSING
        self._entity: int | None = None

    def reset(self) -> None:
        value = self._target.read()
        is_plain = value is MISSING or type(value) in PLAIN_TYPES
        self._value = value if is_plain else Baseline(self._view.models, value, self._target.path).value
        self._entity = self._target.entity() or self._entity

    def check(self) -> Hit | None:
        before = self._value
        self.reset()
        if before is self._value or not (found := differences(self._view, self._target.path, before, self._value)):
            return None
        return {"entity": self._entity, "path": found[0].path, "old": found[0].old, "new": found[0].new}
