"""`when`: where a filter started to match."""

from collections import deque

import numpy as np
from msgspec import Struct

from debugserver.inspection.mirrored import search
from debugserver.inspection.query.columns import Ids, join_ids
from debugserver.inspection.query.filters import EntityFilter
from debugserver.inspection.query.sampling import newly_matching
from debugserver.live.blame import Actor, Blame
from debugserver.replay.workers import Probe, ReplayedGame, Replays
from tecs.introspect import Monitor, View


class Hit(Struct):
    """`entity` is null for a filter that names only resources."""

    frame: int
    update: int
    system: str | None
    entity: int | None
    cause: str


class Hits(Struct):
    """`searched_from` is the earliest frame that was looked at."""

    hits: list[Hit]
    searched_from: int


def find_hits(replays: Replays, where: str, limit: int) -> Hits:
    hits: list[Hit] = []
    searched_from = replays.now
    for start, _, found in replays.search(Matcher(where, limit)):
        searched_from = start
        hits += reversed(found)
        if len(hits) >= limit:
            break
    return Hits(hits[:limit], replays.frame_at(searched_from))


def first_hit(replays: Replays, where: str, start: int) -> Hit | None:
    found = [hits[0] for _, _, hits in replays.search(Matcher(where, 1, first=True), start, replays.updates) if hits]
    return found[-1] if found else None


class PastFilter:
    """A filter for any moment of a run, even one before the game has used all that it names."""

    def __init__(self, view: View, text: str) -> None:
        self.view = view
        self._text = text
        self._filter: EntityFilter | None = None
        self._known: object = None

    def current(self) -> EntityFilter:
        view = self.view
        if self._filter is None or self._filter.is_partial:
            search(view.world)  # A plain game's groups are named as they are found.
            known = view.version, len(view.types()), len(view.states()), len(view.world.resources)
            if self._filter is None or known != self._known:
                self._known, self._filter = known, EntityFilter(view, self._text, allow_world=True, lenient=True)
        return self._filter


class Matcher(Probe[list[Hit]], Monitor):
    """The probe of `when`.

    It gives the newest hits, oldest first. It looks after every system, since a match may not last the frame.
    """

    def __init__(self, where: str, limit: int, first: bool = False) -> None:
        self._where = where
        self._limit = limit
        self._wants_first = first
        self.hits: deque[Hit] = deque(maxlen=limit)
        self._filter: PastFilter | None = None
        self.matching = join_ids([])
        self._update = 0

    def begin(self, scene: ReplayedGame) -> None:
        self._scene, self._update = scene, max(0, scene.update)
        if scene.has_world:
            self.matching = self._follow().current().ids()

    def following(self, scene: ReplayedGame) -> None:
        self._follow()

    def entering(self, scene: ReplayedGame) -> None:
        if scene.has_world:
            self._check(self._blame.actor)
        self._update = scene.update

    def end(self, scene: ReplayedGame) -> list[Hit]:
        self.entering(scene)
        return list(self.hits)

    def despawning(self, ids: Ids, state: str | None) -> None:
        self._check(self._blame.actor)

    def loaded(self) -> None:
        actor = self._blame.actor
        self._check(actor._replace(cause=f"a load by {actor.cause}"))

    def _follow(self) -> PastFilter:
        if self._filter is not None:
            self._filter.view.world.remove_monitor(self)
        self._filter, self.matching = PastFilter(self._scene.view, self._where), join_ids([])
        self._blame = self._scene.part(Blame)
        self._blame.add(self._check)
        self._scene.world.add_monitor(self)
        return self._filter

    def _check(self, actor: Actor) -> None:
        assert self._filter is not None
        before, self.matching = self.matching, self._filter.current().ids()
        if len(fresh := newly_matching(before, self.matching)) and not (self._wants_first and self.hits):
            frame = self._filter.view.world.frame - actor.ends_frame
            for entity in np.sort(fresh)[: self._limit][::-1].tolist():
                self.hits.append(Hit(frame, self._update, actor.system, entity or None, actor.cause))
                if self._wants_first:
                    self._scene.stop()
