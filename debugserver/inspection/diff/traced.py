"""The baselines of traced entities and resources, kept up to date.

A part of a component that is too large to read after every system is set *apart*, for `large` to check.
"""

from collections.abc import Collection, Iterable
from functools import partial, reduce
from typing import Any

from debugserver.inspection.diff.baselines import Baseline, Steps, TooLargeError
from debugserver.inspection.diff.differences import Difference, difference, differences, path_of, shown
from debugserver.inspection.diff.outlines import Fields
from debugserver.inspection.diff.sensors import Sensors, is_simple, settle
from debugserver.inspection.query.filters import WORLD
from debugserver.inspection.query.rows import components_of
from debugserver.inspection.query.targets import root_of
from debugserver.inspection.values.steps import descend
from debugserver.protocol.paths import Path
from tecs import EntityKey, Packed, Tag
from tecs.introspect import MISSING, PLAIN_TYPES, Kind, Models, Table, View

_LAST_VALUES_BUDGET = 10_000
_MOST_WEIGHT = (2_000, 2_000, 200)
"""For a component, its field, and that field's field. The first takes about 0.1 ms to read."""
_MOST_GROWTH = 10_000
"""The weight by which one change is followed in full, which takes about 50 ms."""


class Traced:
    """An entity; or, as `WORLD`, some resources."""

    def __init__(self, view: View, large: dict[int, Any], entity: int, table: Table | None = None) -> None:
        """`large` has, by id, the objects that are known to be so. This adds to it."""
        self._view = view
        self._large = large
        self.entity = entity
        self.types, self.states = (table.types, table.states) if table else (frozenset(), [])
        self.key = self.current_key()
        self.parent = self._current_parent()
        self.classes = components_of(view, table) if table else {}
        self.baselines: dict[str, Baseline] = {}
        self.apart: dict[str, list[Steps]] = {}
        self._weights: dict[str, float] = {}
        for name in self.classes:
            self.plan(name)

    def current_key(self) -> str | None:
        key = None if self.entity == WORLD else self._view.world.get(self.entity, EntityKey)
        return None if key is None else key.value

    def _current_parent(self) -> int | None:
        return None if self.entity == WORLD else self._view.world.parent(self.entity)

    def root(self, name: str) -> Any:
        return root_of(self._view, self.entity, self.classes[name])

    def values(self) -> Any:
        values = {name: baseline.value for name, baseline in self.baselines.items()}
        return shown(self._view, values, _LAST_VALUES_BUDGET)

    def move_to(self, table: Table) -> list[Difference]:
        """Take on a table's components and states, and the entity's present parent. Say what came and went."""
        found = []
        if (parent := self._current_parent()) != self.parent:
            found.append(difference(self._view, "parent", self.parent, parent))
            self.parent = parent
        if table.types is self.types:
            return found
        if (states := table.states) != self.states:
            found.append(difference(self._view, "state", state_value(self.states), state_value(states)))
        before = self.classes
        self.types, self.states, self.classes = table.types, states, components_of(self._view, table)
        for name in sorted(before.keys() ^ self.classes.keys()):
            found += self.retake(name)
        return found

    def retake_all(self) -> list[Difference]:
        return [found for name in self.classes for found in self.retake(name)]

    def retake(self, name: str) -> list[Difference]:
        """Take a new baseline of a component, and say how it differs from the old."""
        old = self.baselines[name].value if name in self.baselines else MISSING
        if name not in self.classes:
            self.drop(name)
            return differences(self._view, name, old, MISSING)
        if old is MISSING or self.root(name) is MISSING:
            self.plan(name)
            return differences(self._view, name, old, self.baselines[name].value)
        apart = self.apart.get(name, [])
        try:
            new = self._take(name, apart, self._weights[name] + _MOST_GROWTH)
        except TooLargeError:
            return self._outgrown(name, old, apart)
        found = [] if () in apart else differences(self._view, name, old, new.value)
        if new.weight > max(_MOST_WEIGHT[0], 2 * self._weights[name]):
            self.plan(name)
        return found

    def _outgrown(self, name: str, old: Any, was_apart: list[Steps]) -> list[Difference]:
        """Set apart what has suddenly become huge. Such a part has changed, and is not searched for where."""
        self.plan(name)
        view, root, apart = self._view, self.root(name), self.apart.get(name, [])
        found = [] if () in apart else differences(view, name, old, self.baselines[name].value)
        for steps in apart:
            before = reduce(lambda part, step: part.get(step, MISSING) if type(part) is Fields else MISSING, steps, old)
            if before is MISSING or any(steps[: len(each)] == each[: len(steps)] for each in was_apart):
                continue
            path, part = str(Path(name, steps)), descend(view.models, root, steps)
            try:
                after = Baseline(view.models, part, path, stops=[id(root)] if steps else [], most=_MOST_GROWTH)
                found += differences(view, path, before, after.value)
            except TooLargeError:
                found.append(difference(view, path, before, part))
        return found

    def drop(self, name: str) -> None:
        del self.baselines[name], self._weights[name]
        self.apart.pop(name, None)

    def plan(self, name: str) -> None:
        """Take a component's baseline, finding anew which of its parts are large."""
        self.apart.pop(name, None)
        try:
            self._weights[name] = self._take(name, [], _MOST_WEIGHT[0]).weight
        except TooLargeError:
            if apart := _large_parts(self._view.models, self.root(name), self._large, ()):
                self.apart[name] = apart
            self._weights[name] = self._take(name, apart).weight

    def _take(self, name: str, apart: list[Steps], most: float = float("inf")) -> Baseline:
        get = partial(root_of, self._view, self.entity, cls := self.classes[name])
        value = get()
        stops = [id(value)] if () in apart else []
        baseline = Baseline(self._view.models, value, name, list(filter(None, apart)), stops, most, self._large)
        if self.entity == WORLD:
            baseline.sense(baseline.by_identity, get)
        elif not issubclass(cls, Tag | Packed):  # `world.set` may replace the object.
            baseline.sense(baseline.by_identity, partial(self._view.world.get, self.entity, cls))
        for sensor in baseline.by_identity + baseline.by_equality:
            sensor.owner = self, name
        self.baselines[name] = baseline
        return baseline


def is_small(models: Models, value: object, holders: tuple[int, ...], large: Collection[int] = ()) -> bool:
    """Whether a part can be read after every system. `holders` are the ids of the records on the way to it."""
    try:
        Baseline(models, value, "", (), holders, _MOST_WEIGHT[len(holders)], large)
    except TooLargeError:
        return False
    return True


def _large_parts(models: Models, value: object, large: dict[int, Any], holders: tuple[int, ...]) -> list[Steps]:
    """In a value that is not small. A record is split, so that its small fields are not large with it."""
    model = models.of(type(value))
    if model.kind is not Kind.RECORD or len(holders) + 1 == len(_MOST_WEIGHT):
        large[id(value)] = value
        return [()]
    holders = (*holders, id(value))
    return [
        (name, *steps)
        for name, part in model.fields(value).items()
        if type(part) not in PLAIN_TYPES and not is_small(models, part, holders, large)
        for steps in _large_parts(models, part, large, holders)
    ]


class Scanner:
    """The sensors of all that is traced and not apart, good until something takes a new baseline."""

    def __init__(self, view: View, everything: Iterable[Traced]) -> None:
        self._view = view
        self._owners = [(traced, name) for traced in everything for name in traced.baselines]
        self._sensors = Sensors([traced.baselines[name] for traced, name in self._owners])
        self.is_stale = False

    def scan(self) -> list[tuple[Traced, Difference]]:
        """What has changed since the last scan."""
        moved = self._sensors.moved()
        if moved == []:
            return []
        spoilt = dict.fromkeys(self._owners if moved is None else (each.owner for each in moved if not is_simple(each)))
        self.is_stale |= bool(spoilt)
        found = [(traced, each) for traced, name in spoilt for each in traced.retake(name)]
        for sensor in moved or ():
            if sensor.owner not in spoilt and (old := settle(sensor)) is not MISSING:
                sensor.path = sensor.path or path_of(self._view, sensor.trail)
                found.append((sensor.owner[0], difference(self._view, sensor.path, old, sensor.reading)))
        return found


def state_value(states: list[str]) -> str | list[str] | None:
    return states[0] if len(states) == 1 else states or None
