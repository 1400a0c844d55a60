"""The large parts of traced components, in one baseline, so that what many of them share is read once.

A change in something shared is noted for the first traced entity that has it.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from debugserver.inspection.diff.baselines import Baseline, Sensor, Steps
from debugserver.inspection.diff.comparing import MOST_LISTED, BaselineComparison, Found, Trail
from debugserver.inspection.diff.differences import Difference, difference, listed, path_of
from debugserver.inspection.diff.sensors import Sensors, is_simple, settle
from debugserver.inspection.diff.sweeps import Sweep
from debugserver.inspection.diff.traced import Traced, is_small
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.steps import descend
from debugserver.protocol.paths import Path
from tecs.introspect import MISSING, View


class _Place(NamedTuple):
    traced: Traced
    name: str
    steps: Steps

    @property
    def path(self) -> str:
        return str(Path(self.name, self.steps))


_Values = dict[_Place, Any]
_Found = list[tuple[Traced, Difference]]


class LargeParts:
    def __init__(self, view: View, traced: Mapping[int, Traced]) -> None:
        self._view = view
        self._traced = traced
        self.objects: dict[int, Any] = {}
        """By id, those that are known to be large."""
        self._values: _Values = {}
        self._baselines: dict[int, Any] = {}
        """By the id of each of those values."""
        self._whole = Baseline(view.models, None, "")
        self._sensors: Sensors | None = None
        """None once they have read something that the baselines lack."""
        self.sweep = Sweep(self._look)
        """Finds what has changed since the last one. A part that has become small goes back to its component."""
        self.has_returned_parts = False
        """Whether a part has gone back to its component, which then took a new baseline."""

    def clear(self) -> None:
        self.sweep.abandon()
        self.objects.clear()
        if self._values:
            self._values, self._baselines, self._sensors = {}, {}, None
            self._whole = Baseline(self._view.models, None, "")

    def has_baselines(self) -> bool:
        return self._values.keys() >= set(self._places())

    def _places(self) -> list[_Place]:
        traced = self._traced.values()
        return [_Place(each, name, steps) for each in traced for name in each.apart for steps in each.apart[name]]

    def _present(self) -> _Values:
        return {place: self._read(place, len(place.steps)) for place in self._places()}

    def _are_known(self, now: _Values) -> bool:
        """Whether the baselines are of just these values, each where it was."""
        is_in_place = all(self._values.get(place, value) is value for place, value in now.items())
        return is_in_place and set(map(id, now.values())) == self._baselines.keys()

    def _look(self) -> Callable[[], _Found]:
        sensors, self._sensors = self._sensors, None
        if sensors is not None:
            moved = sensors.moved() if self._are_known(self._present()) else None
            if moved is not None and all(map(is_simple, paced(moved))) and self._are_known(now := self._present()):
                return partial(self._settle, now, sensors, moved)
            sensors.release()
        return self._retake()

    def _settle(self, now: _Values, sensors: Sensors, moved: list[Sensor]) -> _Found:
        self._values, self._sensors = now, sensors
        first = {str(id(value)): place for place, value in reversed(now.items())}
        changed = [(sensor, old) for sensor in moved if (old := settle(sensor)) is not MISSING]
        found = []
        for sensor, old in changed[:MOST_LISTED]:
            place = first[_start(sensor.trail)]
            path = path_of(self._view, sensor.trail, place.path)
            found.append((place.traced, difference(self._view, path, old, sensor.reading)))
        rest = changed[MOST_LISTED:]
        starts = dict.fromkeys(_start(sensor.trail) for sensor, _ in (rest if len(first) > 1 else rest[:1]))
        return found + [self._the_rest(first[each], MISSING, self._baselines[int(each)]) for each in starts]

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

    def _retake(self) -> Callable[[], _Found]:
        models, now = self._view.models, self._present()
        holders = {place: self._holders(place) for place in now}
        distinct = {id(value): value for value in now.values()}
        whole = Baseline(models, None, "", stops={each for ids in holders.values() for each in ids})
        baselines = {key: whole.add(value, str(key)) for key, value in distinct.items()}
        sensors = Sensors.taken_from(whole)
        comparison, compared, shrunk = BaselineComparison(models, self._whole.of), set(), set()
        unequal: dict[_Place, list[Found]] = {}
        for place, value in now.items():
            was = self._values.get(place, value)
            if (pair := (id(was), id(value))) in compared or id(was) not in self._baselines:
                continue
            compared.add(pair)
            # If its holder has come or gone, the change is the holder's.
            is_whole = was is not MISSING and value is not MISSING
            unequal[place] = comparison.find(self._baselines[id(was)], baselines[id(value)]) if is_whole else []
            if (unequal[place] or was is not value) and is_small(models, value, holders[place]):
                shrunk.add(id(value))

        def conclude() -> _Found:
            found: _Found = []
            places = [place for place in self._places() if place in now]  # Some may have gone meanwhile.
            for place in filter(unequal.get, places):
                sides = self._baselines[id(self._values.get(place, now[place]))], baselines[id(now[place])]
                shown = listed(self._view, place.path, *sides, unequal[place][:MOST_LISTED])
                found += ((place.traced, each) for each in shown)
                if len(unequal[place]) > MOST_LISTED:
                    found.append(self._the_rest(place, *sides))
            self._values, self._baselines, self._whole, self._sensors = now, baselines, whole, sensors
            self.objects.clear()
            self.objects.update((key, value) for key, value in distinct.items() if key not in shrunk)
            for traced, name in {place[:2] for place in places if id(now[place]) in shrunk}:
                traced.plan(name)
                self.has_returned_parts = True
            return found

        return conclude


def _with_part(holder: Any, steps: Steps, part: Any) -> Any:
    if not steps:
        return part
    fields = holder if isinstance(holder, dict) else {}
    return {**fields, steps[0]: _with_part(fields.get(steps[0]), steps[1:], part)}


def _start(trail: Trail) -> str:
    while not isinstance(trail, str):
        trail = trail[0]
    return trail
