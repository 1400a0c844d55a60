"""The imprints of traced entities, kept up to date.

A *subject* is an entity that is being traced. This runs after every system, so the sensors of all subjects
are read in one loop in C, and a number that changed is written into its imprint without taking a new one.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import compress
from operator import call, is_not, ne
from typing import Any

from debugserver.access.records import MISSING
from debugserver.access.rows import components_of
from debugserver.access.shapes import PLAIN_TYPES, Shapes
from debugserver.access.values import show
from debugserver.changes.differences import Difference, difference, differences, same_scalar
from debugserver.changes.imprints import Imprint, Sensor, path_of
from tecs import EntityKey, Packed, Tag
from tecs.introspect import Table, View

_LAST_VALUES_BUDGET = 10_000


class Subject:
    def __init__(self, shapes: Shapes, entity: int, table: Table) -> None:
        self._shapes = shapes
        self._view = shapes.view
        self.entity = entity
        self.types = table.types
        self.states = table.states
        self.key = self.current_key()
        self._classes = components_of(self._view, table)
        self.imprints = {name: self._take(name) for name in self._classes}

    def current_key(self) -> str | None:
        key = self._view.world.get(self.entity, EntityKey)
        return None if key is None else key.value

    def values(self) -> Any:
        values = {name: imprint.value for name, imprint in self.imprints.items()}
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
        """Take a new imprint of a component, and say how it differs from the old."""
        old = self.imprints[name].value if name in self.imprints else MISSING
        if name in self._classes:
            self.imprints[name] = self._take(name)
            return differences(self._view, name, old, self.imprints[name].value)
        del self.imprints[name]
        return differences(self._view, name, old, MISSING)

    def _take(self, name: str) -> Imprint:
        cls = self._classes[name]
        get = partial(self._view.world.get, self.entity, cls)
        imprint = Imprint(self._shapes, get(), name)
        if not issubclass(cls, Tag | Packed):
            imprint.sense(imprint.by_identity, get)  # `world.set` may replace the object.
        return imprint


class Scanner:
    """The sensors of some subjects, good until one of them takes a new imprint."""

    def __init__(self, view: View, subjects: Iterable[Subject], large: bool = False) -> None:
        """It reads either the large imprints or all the others."""
        self._view = view
        self._owners = {
            imprint: subject
            for subject in subjects
            for imprint in subject.imprints.values()
            if imprint.is_large is large
        }
        self._by_identity = _Row([sensor for each in self._owners for sensor in each.by_identity], is_not)
        self._by_equality = _Row([sensor for each in self._owners for sensor in each.by_equality], ne)
        self.is_stale = False

    def scan(self) -> list[tuple[Subject, Difference]]:
        """What has changed since the last scan."""
        try:
            moved = self._by_identity.moved() + self._by_equality.moved()
        except Exception:  # A field was deleted, or another thread changed a container.
            return list(self._retake(list(self._owners)))
        if not moved:
            return []
        spoilt = dict.fromkeys(sensor.imprint for sensor in moved if not _is_simple(sensor))
        found = list(self._retake(list(spoilt))) if spoilt else []
        for sensor in moved:
            if sensor.copy is not None and sensor.imprint not in spoilt:
                old, new = sensor.copy[sensor.name], sensor.reading
                if not same_scalar(old, new):
                    sensor.copy[sensor.name] = new
                    sensor.path = sensor.path or path_of(sensor.trail)
                    found.append((self._owners[sensor.imprint], difference(self._view, sensor.path, old, new)))
        return found

    def _retake(self, imprints: list[Imprint]) -> Iterator[tuple[Subject, Difference]]:
        self.is_stale = True
        for imprint in imprints:
            subject = self._owners[imprint]
            for each in subject.retake(imprint.name):
                yield subject, each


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
