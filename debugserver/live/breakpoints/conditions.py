"""The conditions that a breakpoint must look for, because nothing announces them."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from debugserver.inspection.diff.baselines import Baseline, Sensor
from debugserver.inspection.diff.differences import Difference, difference, differences, path_of
from debugserver.inspection.diff.sensors import Sensors, is_simple, settle
from debugserver.inspection.diff.sweeps import Sweep
from debugserver.inspection.mirrored import search
from debugserver.inspection.query.columns import Ids, Matches, join_ids
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.sampling import newly_matching
from debugserver.inspection.query.targets import Target
from debugserver.inspection.values.chunks import paced
from debugserver.live.pacing import Pacing
from tecs.introspect import MISSING, PLAIN_TYPES, Table, View

Hit = dict[str, Any]
"""The fields of a `Stop` that say what was found."""

# While under one entity in so many dies, finding each is quicker than filtering the world.
_FEW = 16
_UNREAD = object()


class MatchCondition:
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
        fresh = newly_matching(before, self._matching)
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
        search(self._view.world)
        tables = self._view.tables()
        if self._state is not None:
            tables = list(filter(self._is_in_state, tables))
        return join_ids([part.ids for part in (where.select(tables) if where else tables)])

    def _matching_of(self, part: Matches) -> Ids:
        mask = True if self._where is None else self._where.mask(part.table, part.rows)
        matching: Ids = part.ids[np.broadcast_to(mask, len(part))]
        return matching

    def _is_in_state(self, table: Table) -> bool:
        return self._state is None or self._state in table.states


class ChangeCondition:
    """One value. Its coming and going are changes too."""

    def __init__(self, view: View, target: Target, pacing: Pacing, paced: bool) -> None:
        self._is_paced = paced
        self._view = view
        self._target = target
        self._pacing = pacing
        self._original: Any = MISSING
        self._baseline: Any = _UNREAD
        self._sensors: Sensors | None = None
        """None once they have read something that the baseline lacks."""
        self._entity: int | None = None
        self.sweep = Sweep(self._look)

    def reset(self) -> None:
        self.sweep.abandon()
        self._baseline, self._sensors = _UNREAD, None
        self._advance()

    def get_ready(self) -> bool:
        """Work on its first baseline, and say whether it has one."""
        if self._baseline is _UNREAD:
            self._advance()
        return self._baseline is not _UNREAD

    def check(self) -> Hit | None:
        self._target.catch_up()
        value = self._target.read()
        if not (_is_plain(value) and _is_plain(self._baseline)) or self.sweep.is_midway:
            return self._advance()
        return self._conclude(value, value, None, [] if value is self._baseline else self._differences(value))

    def _advance(self) -> Hit | None:
        return self.sweep.advance(at_once=self._pacing.is_free or not self._is_paced)

    def _look(self) -> Callable[[], Hit | None]:
        sensors, self._sensors = self._sensors, None
        if sensors is not None:
            moved = sensors.moved() if self._target.read() is self._original else None
            if moved is not None and all(map(is_simple, paced(moved))) and self._target.read() is self._original:
                return partial(self._settle, sensors, moved)
            sensors.release()
        value = self._target.read()
        if _is_plain(value):
            return partial(self._conclude, value, value, None, self._differences(value))
        baseline = Baseline(self._view.models, value, self._target.path)
        sensors = Sensors.taken_from(baseline)
        return partial(self._conclude, value, baseline.value, sensors, self._differences(baseline.value))

    def _differences(self, new: Any) -> list[Difference]:
        return [] if self._baseline is _UNREAD else differences(self._view, self._target.path, self._baseline, new)

    def _settle(self, sensors: Sensors, moved: list[Sensor]) -> Hit | None:
        changed = [(sensor, old) for sensor in moved if (old := settle(sensor)) is not MISSING]
        view = self._view
        found = [difference(view, path_of(view, sensor.trail), old, sensor.reading) for sensor, old in changed[:1]]
        return self._conclude(self._original, self._baseline, sensors, found)

    def _conclude(self, original: Any, baseline: Any, sensors: Sensors | None, found: list[Difference]) -> Hit | None:
        self._original, self._baseline, self._sensors = original, baseline, sensors
        self._entity = self._target.entity() or self._entity
        if not found:
            return None
        return {"entity": self._entity, "path": found[0].path, "old": found[0].old, "new": found[0].new}


def _is_plain(value: object) -> bool:
    return value is MISSING or type(value) in PLAIN_TYPES
