"""The world that shows a plain game's objects.

An object is the component of its own class, and of each of the game's classes that it derives from. A group that holds
it is a tag, which is named after the group's variable or attribute.
"""

import sys
import weakref
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from debugserver.core import scopes
from debugserver.inspection.mirrored import PLAIN, SearchedWorld
from debugserver.live.adapters.kinds import Kinds
from debugserver.live.adapters.plain.heap import Heap, is_group
from debugserver.live.adapters.plain.numbering import Numbering
from debugserver.recording.inputs.tape import Tape
from debugserver.recording.patching import hashes
from debugserver.recording.patching.wrapping import original
from tecs import Tag, World
from tecs.introspect import Host, View, has_finalizer

# A class with more instances than this is not searched for the names of groups.
_MOST_OWNERS = 50
# After so many frames with no look, the world lets go of the game's objects.
_FRAMES_KEPT = 120


class PlainWorld(SearchedWorld):
    def __init__(self, modules: scopes.Modules, tape: Tape) -> None:
        super().__init__(seed=0)
        self._host, self._tape = Host(self), tape
        self._host.take_over(PLAIN)
        self._heap, self._kinds = Heap(modules), Kinds(self)
        self.numbering = Numbering(self._heap, tape, self._meet)
        self._types: dict[type, tuple[type, ...]] = {}
        self._tags: dict[str, type] = {}
        self._shown: dict[int, tuple[object, tuple[type, ...]]] = {}
        """Each entity's object and tags."""
        self._mortal: list[int] = []
        """Those whose death the game would notice."""
        self._newborn: list[tuple[str, object]] = []
        """The watched object counts as held until the turn ends, though only its constructor may have it yet."""
        self._is_stale = False
        self._searched_at = self._sought_at = 0
        self._holders: object = None
        self._followed_at = -2
        """The frame of the last look that was no command's."""

    def game_has_run(self) -> None:
        self._is_stale = True
        self._newborn.clear()

    def game_will_run(self) -> None:
        """Let go of what the game must be able to free, unless a breakpoint or the like is following entities."""
        if self.numbering.awaited is not None or self.frame - self._followed_at <= 1:
            return
        if leaving := [*self._shown] if self.frame - self._searched_at > _FRAMES_KEPT else self._mortal:
            self._drop(leaving)
            self._mortal, self._is_stale = [], True
            self._publish()

    def fill(self) -> None:
        if self._is_stale:
            self._is_stale, self._searched_at = False, self.frame
            self._followed_at = self.frame if View(self).busy else self._followed_at
            with self._tape.pause():
                self._show(dict(self._find()))

    def watch(self, entity: int, with_holders: bool) -> None:
        is_first, self.numbering.awaited = self.numbering.awaited is None, (entity, lambda new: self._add(entity, new))
        shown = self._shown.get(entity)
        self._is_stale |= with_holders and _holders_of(shown) != self._holders
        has_come = self._sought_at < entity <= self.numbering.last and shown is None  # By a census.
        if is_first or has_come or (with_holders and shown is not None):
            self.fill()
        self._sought_at = self.numbering.last
        self._holders = _holders_of(shown)

    def _meet(self, cls: type) -> None:
        """Classes are named at a census, so a second of one name is `_2` in every replay too."""
        bases = [base for base in cls.__mro__ if base is cls or self._heap.is_games(base)]
        self._types[cls] = tuple(map(self._kinds.__getitem__, bases))

    def _find(self) -> Iterator[tuple[int, tuple[object, tuple[type, ...]]]]:
        roots = [*self._heap.roots(), *self._newborn]
        found = self._heap.reachable(value for _, value in roots)
        tags: dict[int, tuple[type, ...]] = defaultdict(tuple)
        for name, group in self._groups(roots, found):
            tag = self._tag(name)
            for sprite in View(self).models.of(type(group)).get(group, "sprites"):
                if tag not in tags[address := hashes.address_of(sprite)]:
                    tags[address] += (tag,)
        for cls in found.keys() & self._types.keys():
            for each in found[cls]:
                if (entity := self.numbering.id_of(each)) is not None:
                    yield entity, (each, tags.get(hashes.address_of(each), ()))

    def _groups(self, roots: list[tuple[str, object]], found: dict[type, list[Any]]) -> Iterator[tuple[str, Any]]:
        classes = {cls for cls in found if is_group(cls)}
        owners = [
            each for cls in found.keys() & self._types.keys() if len(found[cls]) <= _MOST_OWNERS for each in found[cls]
        ]
        models = View(self).models
        attributes = (pair for each in owners if classes for pair in models.of(type(each)).fields(each).items())
        named: set[int] = set()
        for name, value in (*roots, *attributes):
            if type(value) in classes and name != "self" and hashes.address_of(value) not in named:
                named.add(hashes.address_of(value))
                yield name, value

    def _tag(self, name: str) -> type:
        if name not in self._tags:
            self._tags[name] = type(name, (Tag,), {})
            self._kinds.name(self._tags[name])
        return self._tags[name]

    def _show(self, wanted: dict[int, tuple[object, tuple[type, ...]]]) -> None:
        shown = self._shown
        if gone := shown.keys() - wanted.keys():
            self._drop([*gone])
            self._publish()
        for entity in sorted(wanted.keys() - shown.keys()):
            self._spawn(entity, *wanted[entity])
        for entity, (each, tags) in wanted.items():
            if tags != (had := shown.get(entity, (each, tags))[1]):
                for tag in {*had} ^ {*tags}:
                    self.set(entity, tag) if tag in tags else self.remove(entity, tag)
                shown[entity] = each, tags
        self._mortal = [entity for entity, (each, _) in shown.items() if _is_mortal(each)]
        self._publish()

    def _add(self, entity: int, new: object) -> None:
        if type(new) in self._types:
            self._newborn.append(("self", new))
            with self._tape.pause():
                self._spawn(entity, new, ())
                self._publish()

    def _spawn(self, entity: int, each: object, tags: tuple[type, ...]) -> None:
        if self._host.can_spawn_as(entity):
            self._host.spawn_as(entity, dict.fromkeys(self._types[type(each)], each) | {tag: tag() for tag in tags})
            self._shown[entity] = each, tags

    def _drop(self, entities: list[int]) -> None:
        for entity in sorted(entities):
            del self._shown[entity]
            self.despawn(entity)

    def _publish(self) -> None:
        original(World, "commit")(self)  # Beneath the recorder: when somebody looked is no part of the run.


def _holders_of(shown: tuple[object, object] | None) -> object:
    """A cheap sign of who holds an object: its count of references, and a sprite's groups."""
    if shown is None:
        return None
    groups = vars(shown[0]).get("_Sprite__g", ()) if type(shown[0]).__dictoffset__ else ()
    return sys.getrefcount(shown[0]), [*map(id, groups)]


def _is_mortal(each: object) -> bool:
    if type(each).__weakrefoffset__ and (count := weakref.getweakrefcount(each)) > 1:
        return count > 1 + hashes.is_numbered(each) or has_finalizer(type(each))
    return has_finalizer(type(each))
