"""Finding *references*: the fields and items that are annotated as `tecs.Entity`.

The search goes only where annotations say that one may be, so it does not wander into the rest of the game.
"""

from collections.abc import Callable, Iterator
from itertools import islice, repeat
from typing import Any, get_args, is_typeddict

from debugserver.inspection.query.reading import referred
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.hints import Entity, class_of, field_hint, item_hint, options
from debugserver.inspection.values.keys import key_text
from debugserver.inspection.values.showing import MAX_DEPTH
from debugserver.inspection.values.steps import INDEXED
from debugserver.protocol.paths import Path, Step
from tecs.introspect import MISSING, Kind, Models, Untyped, hints_of

_Steps = tuple[Step, ...]
_Found = list[tuple[_Steps, int]]
_Part = tuple[_Steps, Any, Any]
"""The steps to a value, the value and its hint. No step leads to a set's member or a dict's key."""

_DEEPEST_HINT = 6  # It stops at an alias that contains itself.
_PLAIN_HINTS = (int, float, str, bool, Any, Untyped)


class ReferenceFinder:
    """One search. A shared object is entered once: if it is a component or a field of one, its references count for
    every holder, and if it lies deeper, for the first."""

    def __init__(self, models: Models, is_wanted: Callable[[int], bool] = bool, most_items: int | None = None) -> None:
        self._models = models
        self._is_wanted = is_wanted
        self._most_items = most_items
        self._fields: dict[type, dict[str, Any]] = {}
        self._hints: dict[int, tuple[Any, bool, bool]] = {}
        # The entries hold their objects, so that the ids are not used again.
        self._found: dict[int, tuple[object, _Found]] = {}
        self._seen: dict[int, object] = {}

    def fields(self, cls: type) -> dict[str, Any]:
        """Those fields of a class that may hold a reference, with their hints."""
        if cls not in self._fields:
            declared = self._declared(cls)
            self._fields[cls] = {
                name: hint for name, hint in declared.items() if hint not in _PLAIN_HINTS and self.may_refer(hint)
            }
        return self._fields[cls]

    def may_refer(self, hint: Any) -> bool:
        """Whether a value of this hint is or may hold a reference."""
        return self._sort(hint)[1]

    def within(self, root: object) -> Iterator[tuple[_Steps, _Found]]:
        """The wanted references in a component or resource, field by field. The lists may be shared."""
        for steps, value, hint in self._parts(root, type(root)):
            if self._models.of(type(value)).kind is Kind.SCALAR:
                yield steps, [((), target)] if (target := self._target(value, hint)) else []
            else:
                if id(value) not in self._found:
                    self._found[id(value)] = value, self._below(value, hint, root)
                yield steps, self._found[id(value)][1]

    def paths(self, name: str, root: object) -> Iterator[tuple[Path, int]]:
        return ((Path(name, first + rest), target) for first, found in self.within(root) for rest, target in found)

    def _below(self, top: object, top_hint: Any, root: object) -> _Found:
        found = []
        self._seen.update({id(top): top, id(root): root})
        queue: list[_Part] = [((), top, top_hint)]
        for before, holder, holder_hint in queue:
            yield_to_game()
            for steps, value, hint in paced(self._parts(holder, holder_hint)):
                if self._models.of(type(value)).kind is Kind.SCALAR:
                    if target := self._target(value, hint):
                        found.append((before + steps, target))
                elif id(value) not in self._seen and len(before) < MAX_DEPTH:
                    self._seen[id(value)] = value
                    queue.append((before + steps, value, hint))
        return found

    def _target(self, value: object, hint: Any) -> int:
        target = referred(self._models, value) if self._sort(hint)[0] else 0
        return target if target and self._is_wanted(target) else 0

    def _parts(self, holder: object, hint: Any) -> Iterator[_Part]:
        model = self._models.of(type(holder))
        if model.kind is Kind.RECORD:
            for name, field in self.fields(model.cls).items():
                if (value := model.get(holder, name)) is not MISSING:
                    yield (name,), value, field
            return
        hint = next((each for each in options(hint) if self.may_refer(each)), Any)
        if model.kind is Kind.MAPPING:
            key_hint = (*get_args(hint), Any)[0]
            for key, value in islice(model.pairs(holder), self._most_items):
                step = key if type(key) in (int, str) else key_text(self._models, key)
                parts = ((), key, key_hint), ((step,), value, item_hint(hint, step))
                yield from (part for part in parts if self.may_refer(part[2]))
        else:
            hints = (
                get_args(hint) if class_of(hint) is tuple and ... not in get_args(hint) else repeat(item_hint(hint, 0))
            )
            for index, (item, each) in enumerate(
                zip(islice(model.items(holder), self._most_items), hints, strict=False)
            ):
                if self.may_refer(each):
                    yield (index,) if model.kind in INDEXED else (), item, each

    def _sort(self, hint: Any) -> tuple[bool, bool]:
        """Whether a hint is that of a reference, and whether it is or may hold one."""
        if id(hint) not in self._hints:
            self._hints[id(hint)] = hint, Entity in options(hint), self._reaches(hint, set(), _DEEPEST_HINT)
        return self._hints[id(hint)][1:]

    def _reaches(self, hint: Any, entered: set[type], levels: int) -> bool:
        if hint in _PLAIN_HINTS:
            return False
        for option in options(hint):
            cls = class_of(option)
            inner = list(get_args(option)) if cls else []
            if cls is Entity:
                return True
            if cls and cls not in entered and (is_typeddict(cls) or self._models.of(cls).kind is Kind.RECORD):
                entered.add(cls)
                related: list[Any] = [*self._declared(cls).values(), *type.__subclasses__(cls)]
                if any(self._reaches(each, entered, _DEEPEST_HINT) for each in related):
                    return True
            if levels and any(self._reaches(each, entered, levels - 1) for each in inner):
                return True
        return False

    def _declared(self, cls: type) -> dict[str, Any]:
        yield_to_game()
        model = self._models.of(cls)
        if is_typeddict(cls):
            return hints_of(cls)
        return {name: field_hint(model, name) for name in (*model.hints, *(() if model.is_closed else model.arguments))}
