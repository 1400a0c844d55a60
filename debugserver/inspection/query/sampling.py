"""What is read from a world again and again: a number, and which entities have started to match."""

from collections.abc import Callable

import numpy as np

from debugserver.inspection.query.columns import Ids, join_ids
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.targets import Target
from debugserver.inspection.values.showing import show
from debugserver.protocol.errors import CommandError, invalid_param
from tecs.introspect import MISSING, View

Number = int | float


class Measure:
    """The number at a path, or else how many entities match `count`. Plots and `series` sample one."""

    def __init__(self, entity: int | str | None, path: str | None, count: str | None) -> None:
        """A lone word is the path, and starts at a resource."""
        if path is None and count is None and isinstance(entity, str):
            entity, path = None, entity
        if (path is None) == (count is None) or (count is not None and entity is not None):
            raise invalid_param("path", "Give a path, as in `player Health.hp` or `Run.gold`, or else `count`.")
        self.entity, self.path, self.count = entity, path, count

    def check(self, view: View) -> str | None:
        """Refuse what is not a number now, and give the path as it is written in full."""
        if self.path is None:
            self.reader(view)
            return None
        target = Target(view, self.entity, self.path)
        if (value := target.read()) is not MISSING and value is not None and target.number() is None:
            raise CommandError(
                "bad_filter", f"Only a number can be sampled, and {target.path} is {show(view, value, 80)}."
            )
        return target.path

    def reader(self, view: View) -> Callable[[], Number | None]:
        """It refuses a name that the world does not know."""
        if self.path is None:
            return EntityFilter(view, str(self.count), allow_world=True).count
        return Target(view, self.entity, self.path).number


def newly_matching(before: Ids, now: Ids) -> Ids:
    """Those of `now` that were not among `before`, in its order."""
    if not len(now) or np.array_equal(before, now):
        return join_ids([])
    fresh: Ids = now[~np.isin(now, before)]
    return fresh
