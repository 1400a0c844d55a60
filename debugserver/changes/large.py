"""The large parts of traced components, in one baseline, so that what many of them share is read once.

A change in something shared is noted for the first traced entity that has it.
"""

import contextlib
import gc
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from debugserver.changes.baselines import Baseline, Steps
from debugserver.changes.comparing import MOST_LISTED, Comparison, Trail
from debugserver.changes.differences import Difference, difference, listed, path_of
from debugserver.changes.sensors import Sensors, is_simple, settle
from debugserver.changes.traced import Traced, is_small
from debugserver.protocol.paths import Path
from debugserver.values.steps import descend
from tecs.introspect import MISSING, View


class _Place(NamedTuple):
    traced: Traced
    name: str
    steps: Steps

    @property
    def path(self) -> str:
        return str(Path(self.name, self.steps))


class LargeParts:
    def __init__(self, view: View) -> None:
        self._view = view
        self.objects: dict[int, Any] = {}
        """By id, those that are known to be large."""
        self._values: dict[_Place, Any] = {}
        self._baselines: dict[int, Any] = {}
        """By the id of each of those values."""
        self._whole = Baseline(view.models, None, "")
        self._sensors = Sensors([])
        self.has_returned_parts = False
        """Whether the last scan gave a part back to its component, which then took a new baseline."""

    def clear(self) -> None:
        self.objects.clear()
        if self._values:
            self._values, self._baselines, self._sensors = {}, {}, Sensors([])
            self._whole = Baseline(self._view.models, None, "")

    def scan(self, everything: Iterable[Traced]) -> list[tuple[Traced, Difference]]:
        """What has changed since the last scan. A part that has become small goes back to its component."""
        places = [_Place(each, name, steps) for each in everything for name in each.apart for steps in each.apart[name]]
        before, self.has_returned_parts = self._values, False
        self._values = now = {place: self._read(place, len(place.steps)) for place in places}
        is_replaced = any(
            before.get(place, value) is not value or id(value) not in self._baselines for place, value in now.items()
        )
        is_released = len(set(map(id, now.values()))) < len(self._baselines)
        moved = None if is_replaced or is_released else self._sensors.moved()
        if moved is None or not all(map(is_simple, moved)):
            with _collector_paused():
                return self._retake(before)
        first = {str(id(value)): place for place, value in reversed(now.items())}
        changed = [(sensor, old) for sensor in moved if (old := settle(sensor)) is not MISSING]
        found = []
        for sensor, old in changed[:MOST_LISTED]:
            place = first[_start(sensor.trail)]
            path = path_of(self._view, sensor.trail, place.path)
            found.append((place.traced, difference(self._view, path, old, sensor.reading)))
        for place in dict.fromkeys(first[_start(sensor.trail)] for sensor, _ in changed[MOST_LISTED:]):
            found.append(self._the_rest(place, MISSING, self._baselines[id(now[place])]))
        return found

    def _the_rest(self, place: _Place, old: Any, new: Any) -> tuple[Traced, Difference]:
        """What stands for the changes that are not listed: the whole component, before and after."""
        small = place.traced.baselines[place.name].value
        before = old if old is MISSING else _with_part(small, place.steps, old)
        whole = difference(self._view, place.name, before, _with_part(small, place.steps, new))
        return place.traced, whole._replace(kind="more")

    def _read(self, place: _Place, depth: int) -> Any:
        return descend(self._view.models, place.traced.root(place.name), place.steps[:depth])

    def _holders(self, place: _Place) -> tuple[int, ...]:
        return tuple(id(self._read(place, depth)) for depth in range(len(place.steps)))

    def _retake(self, before: dict[_Place, Any]) -> list[tuple[Traced, Difference]]:
        models, old = self._view.models, self._baselines
        holders = {place: self._holders(place) for place in self._values}
        distinct = {id(value): value for value in self._values.values()}
        baseline = Baseline(models, None, "", stops={each for ids in holders.values() for each in ids})
        self._baselines = {key: baseline.add(value, str(key)) for key, value in distinct.items()}
        self._sensors = Sensors([baseline])
        self.objects.clear()
        self.objects.update(distinct)
        comparison, compared, shrunk = Comparison(models, self._whole.of), set(), {}
        self._whole = baseline
        found: list[tuple[Traced, Difference]] = []
        for place, value in self._values.items():
            was = before.get(place, value)
            if (pair := (id(was), id(value))) in compared or id(was) not in old:
                continue
            compared.add(pair)
            sides = old[id(was)], self._baselines[id(value)]
            # If its holder has come or gone, the change is the holder's.
            unequal = [] if was is MISSING or value is MISSING else comparison.find(*sides)
            found += ((place.traced, each) for each in listed(self._view, place.path, *sides, unequal[:MOST_LISTED]))
            if len(unequal) > MOST_LISTED:
                found.append(self._the_rest(place, *sides))
            if (unequal or was is not value) and is_small(models, value, holders[place]):
                shrunk[id(value)] = self.objects.pop(id(value), None)
        for traced, name in {place[:2] for place, value in self._values.items() if id(value) in shrunk}:
            traced.plan(name)
            self.has_returned_parts = True
        return found


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """A new baseline is many objects that all survive, so collections would double its cost and free nothing."""
    with contextlib.ExitStack() as stack:
        if gc.isenabled():
            gc.disable()
            stack.callback(gc.enable)
        yield


def _with_part(holder: Any, steps: Steps, part: Any) -> Any:
    if not steps:
        return part
    fields = holder if isinstance(holder, dict) else {}
    return {**fields, steps[0]: _with_part(fields.get(steps[0]), steps[1:], part)}


def _start(trail: Trail) -> str:
    while not isinstance(trail, str):
        trail = trail[0]
    return trail
