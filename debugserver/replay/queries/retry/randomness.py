"""Giving edited code the same random numbers as the recorded code had.

An edit that draws one more number shifts every later draw, which alone would make most crashes go away. So the state
of each generator is noted before each line that draws from it, and put back before the same line of the edited code.
A *site* is a line as both versions know it: by its function and its text. A helper may draw for many callers, so draws
are known by their update and their *route*: the sites of all the game's calls that led to them.
"""

import _random
import difflib
import gc
import pickle
import random
import sys
import zlib
from collections import Counter, defaultdict, deque
from types import CodeType, FrameType
from typing import Any

from debugserver.core.cpython import position_of
from debugserver.live.reload.versions import locate
from debugserver.replay.queries.lines import LineTracer
from debugserver.replay.workers import ReplayedGame

Site = tuple[str, str]
Route = tuple[Site, ...]
Draws = dict[tuple[int, Route], deque[dict[object, Any]]]
"""For each time that a route drew in an update, the states that the generators had before, by their names."""


class DrawTracer(LineTracer):
    """Follows the game's random draws.

    It notes the draws, or repeats those that it is given. Either way it counts the visits to each site.
    """

    def __init__(self, scene: ReplayedGame, recorded: Draws | None = None) -> None:
        super().__init__()
        self.draws: Draws = defaultdict(deque) if recorded is None else recorded
        self.visits: Counter[Site] = Counter()
        self._playback = scene.playback
        self._repeats = recorded is not None
        self._known = {site for _, route in self.draws for site in route}
        self._drawing_sites = {route[0] for _, route in self.draws}
        self._sites: dict[tuple[int, int], tuple[Site, Site]] = {}
        self._drawing: tuple[FrameType, Route | None, list[Any]] | None = None
        self._line = self._update = 0
        self._generators = _generators(scene)

    def starting(self, frame: FrameType) -> None:
        self._settle()
        site, alias = self._site(frame)
        self.visits[site] += 1
        if not self._repeats:
            if "(" in site[1]:
                self._drawing = frame, None, [each.look() for each in self._generators.values()]
                self._line, self._update = frame.f_lineno, self._playback.update
        elif alias in self._drawing_sites:
            self._update, route = self._playback.update, self._route(frame, frame.f_lineno)
            if waiting := self.draws.get((self._update, route)):
                for name, state in waiting[0].items():
                    if name in self._generators:
                        self._generators[name].restore(state)
                self._drawing = frame, route, [each.look() for each in self._generators.values()]

    def passed(self, frame: FrameType | None, line: int) -> None:
        self._settle()

    def switch(self, on: bool) -> None:
        self._settle()
        super().switch(on)

    def _route(self, frame: FrameType, line: int) -> Route:
        return (self._site(frame, line)[1], *(self._site(each)[1] for each in self.callers(frame)[1:]))

    def _site(self, frame: FrameType, line: int = 0) -> tuple[Site, Site]:
        """A line's own site, and the recorded one whose draws it gets. They differ if the line has been edited."""
        code, line = frame.f_code, line or frame.f_lineno
        if (sites := self._sites.get((id(code), line))) is None:
            site = alias = code.co_name, locate(code, line)[1]
            if self._repeats and site not in self._known:
                alias = site[0], self._edited_lines(code).get(site[1], site[1])
            sites = self._sites[id(code), line] = site, alias
        return sites

    def _edited_lines(self, code: CodeType) -> dict[str, str]:
        """For each recorded line of a function that is gone, the new line that is most like it, mapped back to it."""
        today = {locate(code, line)[1] for *_, line in code.co_lines() if line}
        then = {text for function, text in self._known if function == code.co_name}
        pairs = ((difflib.get_close_matches(old, sorted(today - then), 1), old) for old in sorted(then - today))
        return {new[0]: old for new, old in pairs if new}

    def _settle(self) -> None:
        if self._drawing is None:
            return
        (frame, route, before), self._drawing = self._drawing, None
        pairs = zip(self._generators.items(), before, strict=True)
        if drawn := {name: state for (name, each), state in pairs if each.look() != state}:
            if route is not None:
                self.draws[self._update, route].popleft()
            else:
                self.draws[self._update, self._route(frame, self._line)].append(drawn)


class _Standard:
    """A `random.Random`. Its 624 words change only now and then, so the states that it gives share them."""

    def __init__(self, generator: random.Random) -> None:
        self._generator = generator
        self._position = self._words = b""

    def look(self) -> Any:
        position, spare = position_of(self._generator), getattr(self._generator, "gauss_next", None)
        if position[4:] != self._position[4:]:
            self._words = pickle.dumps(_random.Random.getstate(self._generator)[:-1])
        self._position = position
        return position, self._words, spare

    def restore(self, state: Any) -> None:
        position, words, spare = state
        _random.Random.setstate(self._generator, (*pickle.loads(words), int.from_bytes(position[:4], sys.byteorder)))
        vars(self._generator)["gauss_next"] = spare


class _Numpys:
    def __init__(self, generator: Any) -> None:
        self._generator = generator
        self._latest = b""

    def look(self) -> Any:
        state = pickle.dumps(self._generator.state)  # It holds arrays, which `!=` cannot compare.
        self._latest = self._latest if state == self._latest else state
        return self._latest

    def restore(self, state: Any) -> None:
        self._generator.state = pickle.loads(state)


def _generators(scene: ReplayedGame) -> dict[object, _Standard | _Numpys]:
    """By a name that each has in both runs. For most, that is a hash of its state, since it has nothing else."""
    gc.unfreeze()  # The game may have hidden its objects from the collector.
    everything = gc.get_objects()
    numpys = getattr(sys.modules.get("numpy.random"), "BitGenerator", ())  # Few games import it.
    kinds = {cls for cls in set(map(type, everything)) if issubclass(cls, (random.Random, numpys))}
    names = {id(vars(random)["_inst"]): "random", id(scene.world.random): "world"}
    found: dict[object, _Standard | _Numpys] = {}
    for each in everything:
        if type(each) in kinds and not isinstance(each, random.SystemRandom):
            generator = _Standard(each) if isinstance(each, random.Random) else _Numpys(each)
            found[names.get(id(each)) or zlib.crc32(repr(generator.look()).encode())] = generator
    return found
