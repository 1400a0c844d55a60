"""Reading the sensors of many baselines.

This runs after every system, so they are read in one loop in C, and a number that changed is written into its
baseline without taking a new one.
"""

from collections.abc import Callable, Collection
from itertools import compress
from operator import call, is_not, ne
from typing import Any

from debugserver.changes.baselines import Baseline, Sensor
from debugserver.changes.comparing import same_scalar
from tecs.introspect import MISSING, PLAIN_TYPES


class Sensors:
    def __init__(self, baselines: Collection[Baseline]) -> None:
        self._by_identity = _Row([sensor for each in baselines for sensor in each.by_identity], is_not)
        self._by_equality = _Row([sensor for each in baselines for sensor in each.by_equality], ne)

    def moved(self) -> list[Sensor] | None:
        """Those whose reading is new, or None if there is no telling."""
        try:
            return self._by_identity.moved() + self._by_equality.moved()
        except Exception:  # A field was deleted, or another thread changed a container.
            return None


class _Row:
    """Sensors whose readings are compared in the same way."""

    def __init__(self, sensors: list[Sensor], differ: Callable[[Any, Any], Any]) -> None:
        self._sensors = sensors
        self._differ = differ
        self._readers = [sensor.read for sensor in sensors]
        self._readings = [sensor.reading for sensor in sensors]

    def moved(self) -> list[Sensor]:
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


def is_simple(sensor: Sensor) -> bool:
    """Whether a field went from one plain value to another."""
    if sensor.copy is None:
        return False
    return type(sensor.reading) in PLAIN_TYPES and type(sensor.copy.get(sensor.name, MISSING)) in PLAIN_TYPES


def settle(sensor: Sensor) -> Any:
    """Write a simple change into its baseline. Gives the old value, or `MISSING` if the new one counts as the same."""
    assert sensor.copy is not None
    old = sensor.copy[sensor.name]
    if same_scalar(old, sensor.reading):
        return MISSING
    sensor.copy[sensor.name] = sensor.reading
    return old
