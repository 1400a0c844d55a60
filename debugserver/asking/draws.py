"""Giving edited code the same chance as the recorded code had.

An edit that draws one more random number shifts every later draw, which alone would make most crashes go away.
So the state of each generator is noted before each line that draws from it, and put back before the same line of
the edited code. A *site* is a line as both versions know it: by its function and its text. A helper may
draw for many callers, so draws are known by their *route*: the sites of all the game's calls that led to them.
"""

import _random
import gc
import pickle
import sys
import zlib
from collections import Counter, defaultdict, deque
from random import SystemRandom
from types import FrameType
from typing import Any

from debugserver.asking.lines import LineTracer
from debugserver.reload.versions import locate

Site = tuple[str, str]
Route = tuple[Site, ...]
Draws = dict[Route, deque[dict[int, bytes]]]
"""For each time that a route drew, the states that the generators had before, each under a hash of its first state."""


class DrawTracer(LineTracer):
    """It notes the draws, or repeats those that it is given. Either way it counts the visits to each site."""

    def __init__(self, recorded: Draws | None = None) -> None:
        super().__init__()
        self.draws: Draws = defaultdict(deque) if recorded is None else recorded
        self.visits: Counter[Site] = Counter()
        self._repeats = recorded is not None
        self._drawing_sites = {route[0] for route in self.draws}
        self._sites: dict[tuple[int, int], Site] = {}
        self._drawing: tuple[Route, dict[int, Any]] | None = None
        gc.unfreeze()  # The game may have hidden its objects from the collector.
        everything = gc.get_objects()
        classes = {cls for cls in set(map(type, everything)) if _is_generator(cls)}
        # The same generator has the same state in both runs, and nothing else in common.
        self._generators = {
            zlib.crc32(pickle.dumps(_state(each))): each for each in everything if type(each) in classes
        }

    def starting(self, frame: FrameType) -> None:
        self._settle()
        site = self._site(frame)
        self.visits[site] += 1
        may_draw = site in self._drawing_sites if self._repeats else "(" in site[1]
        if not may_draw:
            return
        route = tuple(map(self._site, self.callers(frame)))
        if self._repeats:
            if not self.draws.get(route):
                return
            for name, state in self.draws[route][0].items():
                if name in self._generators:
                    _set_state(self._generators[name], pickle.loads(state))
        self._drawing = route, {name: _state(each) for name, each in self._generators.items()}

    def passed(self, frame: FrameType | None, line: int) -> None:
        if frame is None:
            self._settle()

    def switch(self, on: bool) -> None:
        self._settle()
        super().switch(on)

    def _site(self, frame: FrameType) -> Site:
        code, line = frame.f_code, frame.f_lineno
        if (site := self._sites.get((id(code), line))) is None:
            site = self._sites[id(code), line] = code.co_name, locate(code, line)[1]
        return site

    def _settle(self) -> None:
        if self._drawing is None:
            return
        (route, before), self._drawing = self._drawing, None
        if drawn := {name: state for name, state in before.items() if _state(self._generators[name]) != state}:
            if self._repeats:
                self.draws[route].popleft()
            else:
                self.draws[route].append({name: pickle.dumps(state) for name, state in drawn.items()})


def _is_generator(cls: type) -> bool:
    numpys = getattr(sys.modules.get("numpy.random"), "BitGenerator", ())  # Few games import it.
    return issubclass(cls, (_random.Random, numpys)) and not issubclass(cls, SystemRandom)


def _state(generator: Any) -> Any:
    if isinstance(generator, _random.Random):
        return _random.Random.getstate(generator)
    return pickle.dumps(generator.state)  # It holds arrays, which `!=` cannot compare.


def _set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, _random.Random):
        _random.Random.setstate(generator, state)
    else:
        generator.state = pickle.loads(state)
