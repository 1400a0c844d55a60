"""The baselines of traced entities, kept up to date.

This runs after every system, so the sensors of all traced entities
are read in one loop in C, and a number that changed is written into its baseline without taking a new one.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import compress
from operator import call, is_not, ne
from typing import Any

from debugserver.changes.baselines import Baseline, Sensor, path_of
from debugserver.changes.differences import Difference, difference, differences, same_scalar
from debugserver.query.rows import components_of
from debugserver.values.records import MISSING
from debugserver.values.shapes import PLAIN_TYPES, Shapes
from debugserver.values.showing import show
from tecs import EntityKey, Packed, Tag
from tecs.introspect import Table, View

_LAST_VALUES_BUDGET = 10_000


class Traced:
    def __init__(self, shapes: Shapes, entity: int, table: Table) -> None:
        self._shapes = shapes
        self._view = shapes.view
        self.entity = entity
        self.types = table.types
        self.states = table.states
        self.key = self.current_key()
        self._classes = components_of(self._view, table)
        self.baselines = {name: self._take(name) for name in self._classes}

    def current_key(self) -> str | None:
        key = self._view.world.get(self.entity, EntityKey)
        return None if key is None else key.value

    def values(self) -> Any:
        values = {name: baseline.value for name, baseline in self.baselines.items()}
        return show(self._view, values, _LAST_VALUES_BUDGET)

    def move_to(self, table: Table) -> list[Difference]:
        """Take on a table's components and states, and say which came and went."""
        found = []
        if (states := table.states) != self.states:
            found.append(difference(self._view, "state", state_value(self.states), state_value(states)))
        before = self._classes
        self.types, self.states, self._classes = table.types, states, components_of(self._view, table)
        for name in sorted(before.keys() ^ self._classes.keys()):
            found += self.retake(name)
        return found

    def retake(self, name: str) -> list[Difference]:
        """Take a new baseline of a component, and say how it differs from the old."""
        old = self.baselines[name].value if name in self.baselines else MISSING
        if name in self._classes:
            self.baselines[name] = self._take(name)
            return differences(self._view, name, old, self.baselines[name].value)
        del self.baselines[name]
        return differences(self._view, name, old, MISSING)

    def _take(self, name: str) -> Baseline:
        cls = self._classes[name]
        get = partial(self._view.world.get, self.entity, cls)
        baseline = Baseline(self._shapes, get(), name)
        if not issubclass(cls, Tag | Packed):
            baseline.sense(baseline.by_identity, get)  # `world.set` may replace the object.
        return baseline


class Scanner:
    """The sensors of some entities, good until one of them takes a new baseline."""

    def __init__(self, view: View, entities: Iterable[Traced], large: bool = False) -> None:
        """It reads either the large baselines or all the others."""
        self._view = view
        self._owners = {
            baseline: traced
            for traced in entities
            for baseline in traced.baselines.values()
            if baseline.is_large is large
        }
        self._by_identity = _Row([sensor for each in self._owners for sensor in each.by_identity], is_not)
        self._by_equality = _Row([sensor for each in self._owners for sensor in each.by_equality], ne)
        self.is_stale = False

    def scan(self) -> list[tuple[Traced, Difference]]:
        """What has changed since the last scan."""
        try:
            moved = self._by_identity.moved() + self._by_equality.moved()
        except Exception:  # A field was deleted, or another thread changed a container.
            return list(self._retake(list(self._owners)))
        if not moved:
            return []
        spoilt = dict.fromkeys(sensor.baseline for sensor in moved if not _is_simple(sensor))
        found = list(self._retake(list(spoilt))) if spoilt else []
        for sensor in moved:
            if sensor.copy is not None and sensor.baseline not in spoilt:
                old, new = sensor.copy[sensor.name], sensor.reading
                if not same_scalar(old, new):
                    sensor.copy[sensor.name] = new
                    sensor.path = sensor.path or path_of(sensor.trail)
                    found.append((self._owners[sensor.baseline], difference(self._view, sensor.path, old, new)))
        return found

    def _retake(self, baselines: list[Baseline]) -> Iterator[tuple[Traced, Difference]]:
        self.is_stale = True
        for baseline in baselines:
            traced = self._owners[baseline]
            for each in traced.retake(baseline.name):
                yield traced, each


class _Row:
    """Sensors whose readings are compared in the same way."""

    def __init__(self, sensors: list[Sensor], differ: Callable[[Any, Any], Any]) -> None:
        self._sensors = sensors
        self._differ = differ
        self._readers = [sensor.read for sensor in sensors]
        self._readings = [sensor.reading for sensor in sensors]

    def moved(self) -> list[Sensor]:
        """Read them all, and give those whose reading is new."""
        readings = list(map(call, self._readers))
        if not any(map(self._differ, readings, self._readings)):
            return []
        moved = []
        for sensor, reading in compress(
            zip(self._sensors, readings, strict=True), map(self._differ, readings, self._readings)
        ):
            sensor.reading = reading
            moved.append(sensor)
        self._readings = readings
        return moved


def _is_simple(sensor: Sensor) -> bool:
    """Whether a field went from one plain value to another."""
    if sensor.copy is None:
        return False
    return type(sensor.reading) in PLAIN_TYPES and type(sensor.copy.get(sensor.name, MISSING)) in PLAIN_TYPES


def state_value(states: list[str]) -> str | list[str] | None:
    return states[0] if len(states) == 1 else states or None
