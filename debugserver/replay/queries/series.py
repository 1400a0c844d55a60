"""`series`: a number in each frame of a run."""

import contextlib
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from debugserver.inspection.query.names import entity_id
from debugserver.inspection.query.sampling import Measure
from debugserver.inspection.values.showing import show_number
from debugserver.live.profiling.plots import thinned
from debugserver.protocol.errors import CommandError
from debugserver.replay.queries.values import never_lived
from debugserver.replay.queries.when import PastFilter
from debugserver.replay.workers import Probe, ReplayedGame, Replays
from tecs import World

Samples = dict[int, int | float | None]


class Series(Struct):
    """Each value is what a `seek` to its frame shows. A frame that has no such number is left out."""

    frames: list[int]
    values: list[Any]


class SeriesProbe(Probe[tuple[Samples, bool]]):
    """The probe of `series`.

    It samples a path, or else how many entities match `count`. It also says whether the entity ever lived.
    """

    def __init__(self, measure: Measure) -> None:
        self.entity, self._measure = measure.entity, measure
        self._saw_entity = measure.entity is None
        self._world: World | None = None
        self._read: Callable[[], int | float | None] | None = None
        self._samples: Samples = {}

    def begin(self, scene: ReplayedGame) -> None:
        self.entering(scene)

    def entering(self, scene: ReplayedGame) -> None:
        if scene.has_world:
            self._samples[scene.world.frame] = self._sample(scene)
            if not self._saw_entity and self.entity is not None:
                self._saw_entity = scene.world.is_alive(entity_id(scene.view, self.entity) or 0)

    def end(self, scene: ReplayedGame) -> tuple[Samples, bool]:
        # A crash stands in the middle of a frame that already has its value.
        if scene.has_world and not (scene.ended and scene.world.frame in self._samples):
            self.entering(scene)
        return self._samples, self._saw_entity

    def _sample(self, scene: ReplayedGame) -> int | float | None:
        if self._read is None or self._world is not scene.world:
            self._world, self._read = scene.world, None
            if self._measure.count is not None:  # It counts from before the game has used all that it names.
                matching = PastFilter(scene.view, self._measure.count)
                self._read = lambda: matching.current().count()
            else:
                with contextlib.suppress(CommandError):  # The game has yet to use the component.
                    self._read = self._measure.reader(scene.view)
        return None if self._read is None else self._read()


def find_series(replays: Replays, sampler: SeriesProbe, first: int | None, last: int | None, width: int) -> Series:
    places = [replays.frame_at(update) for update in range(replays.updates + 1)]
    wanted = range(first or 0, (max(places) if last is None else last) + 1)
    # After a load, a frame's number may recur, and means the newest.
    newest = {frame: update for update, frame in enumerate(places) if frame in wanted}
    if not newest:
        low, high = min(places), max(places)
        message = f"The run has none of those frames. It goes from frame {low:,} to frame {high:,}."
        raise CommandError("not_recorded", message, first=low, last=high)
    samples: Samples = {}
    start = min(min(newest.values()), replays.updates - 1)
    saw_entity = False
    for _, _, (found, saw) in replays.search(sampler, start, max(newest.values())):
        samples, saw_entity = found | samples, saw_entity or saw
    if not saw_entity and first is None and last is None:
        raise never_lived(sampler.entity)
    numbers = {frame: value for frame, value in sorted(samples.items()) if frame in newest and value is not None}
    frames, values = thinned(list(numbers), list(numbers.values()), width)
    return Series(frames, [show_number(value) for value in values])
