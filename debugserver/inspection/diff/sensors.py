"""Reading the sensors of many baselines.

This runs after every system, so they are read in one loop in C, and a number that changed is written into its
baseline without taking a new one.
"""

from collections.abc import Callable, Collection
from itertools import chain, compress, islice
from operator import call, is_not, ne
from typing import Any

from debugserver.inspection.diff.baselines import Baseline, Sensor
from debugserver.inspection.diff.comparing import same_scalar
from debugserver.inspection.slicing import yield_to_game
from tecs.introspect import MISSING, PLAIN_TYPES

_SENSORS_AT_ONCE = 2_000


class Sensors:
    def __init__(self, baselines: Collection[Baseline]) -> None:
        self._rows = _rows([each.by_identity for each in baselines], is_not)
        self._rows += _rows([each.by_equality for each in baselines], ne)
        self._is_long = len(self._rows) > 2

    def moved(self) -> list[Sensor] | None:
        """Those whose reading is new, or None if there is no telling."""
        moved: list[Sensor] = []
        try:
            # Parts before their holders: a holder that then proves unchanged did hold them when they were read.
            for row in reversed(self._rows):
                moved[:0] = row.moved()
                if self._is_long:
                    yield_to_game()
        except Exception:  # A field was deleted, or another thread changed a container.
            return None
        return moved

    @classmethod
    def taken_from(cls, baseline: Baseline) -> "Sensors":
        """Those of a large baseline, which gives them up so that `release` can free them."""
        sensors = cls([baseline])
        baseline.by_identity, baseline.by_equality = [], []
        return sensors

    def release(self) -> None:
        """Freeing a million at once would be a stall."""
        while self._rows:
            self._rows.pop()
            yield_to_game()


def _rows(groups: list[list[Sensor]], differ: Callable[[Any, Any], Any]) -> list["_Row"]:
    rows, sensors = [], chain.from_iterable(groups)
    while some := list(islice(sensors, _SENSORS_AT_ONCE)):
        rows.append(_Row(some, differ))
        yield_to_game()
    return rows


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
