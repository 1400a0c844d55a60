"""The deep copy behind checkpoints, which makes a *twin* of each object as its model says.

Unlike `copy.deepcopy`, it leaves alone what is not game data (a Surface, a lock, a logger), follows chains
of any length, and copies a column of like objects field by field, with the loops in C.
"""

import contextlib
import gc
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import chain, compress, repeat
from sys import getsizeof
from typing import Any, Self

from tecs.cpython import OWN_REFERENCES, getrefcount
from tecs.snapshot import containers, following, hooks
from tecs.snapshot.origins import Targets, referred
from tecs.values import Models
from tecs.values.attributes import (
    Key,
    apply_each,
    attributes_of,
    blanks,
    clear_attributes,
    has_dict,
    read_attributes,
    set_attributes,
    slots_of,
    write_attribute,
)
from tecs.values.known import known, known_base
from tecs.values.model import BY_REFERENCE, Copying, Model

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
FEW = 3
_MAX_DEPTH = 40
_DICT_BYTES = getsizeof({"x": 0})
_FLOAT_BYTES = getsizeof(0.0)
_INT_BYTES = getsizeof(1)
_FIXED_SIZE = frozenset({type(None), bool, int, float})

Strategy = Callable[[Any], Any]
Fill = Callable[[Any, Any], None]


class Copier:
    """Copies values, keeping shared references shared across the calls in one `with` block. The last is `finish`."""

    def __init__(self, models: Models, transient: Collection[type] = (), followed: Collection[int] = ()) -> None:
        self.models = models
        self.followed = followed
        """The ids of the objects that callbacks and weak references must follow, even if they are met first."""
        self.memo: dict[int, Any] = {}
        """From the id of an original to its twin."""
        self.targets: Targets = {}
        """From the id of an original to an existing object that is to become its twin."""
        self.temporaries: list[Any] = []
        """Kept alive, so that their ids in the memo are not used again."""
        self.unfinished: set[int] = set()
        self.nbytes = 0
        """The memory that the twins hold, counting numbers and strings as their own."""
        self._transient = transient
        self._strategies: dict[type, Strategy] = {}
        self._depth = 0
        self._postponed: list[Callable[[], None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._strategies.clear()  # They are its own methods, and a cycle would keep all that it has met alive.

    def value(self, value: Any, is_referred: bool = True) -> Any:
        kind = type(value)
        if kind in SCALARS:
            self.nbytes += getsizeof(value)
            return value
        twin = self.memo.get(id(value))
        if twin is None:
            twin = (self._strategies.get(kind) or self.strategy(kind))(value)
            if is_referred and twin is not value:
                self._note_referred(twin, value)
        return twin

    def column(self, values: Sequence[Any], holders: int = 2) -> list[Any]:
        """Copy a list's items into a new list. Each has `holders` known references: this list and its owner."""
        kinds = set(map(type, values))
        if kinds <= SCALARS:
            self.nbytes += _size_of_scalars(values, kinds)
            return list(values)
        flags = referred(values, holders)
        if len(kinds) == 1 and len(values) > FEW and self._depth < _MAX_DEPTH and id(values[-1]) not in self.memo:
            twins = self._all_at_once(kinds.pop(), values, flags)
            if twins is not None:
                return twins
        if flags is None:
            return list(map(self.value, values, repeat(False)))
        # What is shared has mostly been copied already.
        rows = zip(values, flags, map(self.memo.get, map(id, values)), strict=True)
        return [self.value(value, flag) if twin is None else twin for value, flag, twin in rows]

    def whole(self, value: Any) -> Any:
        """A copy with nothing postponed, for the game's code to use."""
        self.temporaries.append(value)
        depth, mark, self._depth = self._depth, self.mark(), 0
        twin = self.value(value, False)
        self.finish(mark)
        self._depth = depth
        return twin

    def follow(self, value: Any) -> Any:
        """The twin of an object that is part of the world, or else the object."""
        model = self.models.of(type(value))
        is_callback = model.copying in (Copying.CALLBACK, Copying.WEAK) and model.base is None
        return self.value(value) if is_callback or id(value) in self.memo or id(value) in self.followed else value

    def made(self, twin: Any, original: Any, fill: Fill | None = None) -> Any:
        """Record a twin, then fill it: now, or later if the Python stack has grown deep."""
        self.memo[id(original)] = twin
        self.nbytes += getsizeof(original)
        if fill is not None:
            if self._depth < _MAX_DEPTH:
                self._depth += 1
                fill(twin, original)
                self._depth -= 1
            else:
                self._postponed.append(partial(fill, twin, original))
        return twin

    def mark(self) -> int:
        return len(self._postponed)

    def after(self, mark: int, action: Callable[[], None]) -> None:
        """Do something as soon as all that was postponed since the mark is done."""
        if self.mark() > mark:
            self._postponed.insert(mark, action)
        else:
            action()

    def finish(self, mark: int = 0) -> None:
        while len(self._postponed) > mark:
            self._postponed.pop()()

    def strategy(self, kind: type) -> Strategy:
        if kind not in self._strategies:
            self._strategies[kind] = self.keep if kind in self._transient else self._choose(self.models.of(kind))
        return self._strategies[kind]

    # Taking a checkpoint adds to these.

    def keep(self, value: Any) -> Any:
        return value

    def refuse(self, value: Any) -> Any:
        """Keep by reference something that can change."""
        return value

    def fail(self, value: Any, error: Exception) -> Any:
        """One of the value's hooks has raised, perhaps with half a copy made."""
        raise error

    def _note_referred(self, twin: Any, original: Any) -> None:
        pass

    def _note_twins(self, twins: list[Any], originals: Sequence[Any], flags: list[bool] | None) -> None:
        pass

    def _must_stay(self, kind: type, attributes: Collection[Collection[Any]]) -> bool:
        return False

    # Strategies

    def _choose(self, model: Model) -> Strategy:
        if model.copying in BY_REFERENCE:
            return self.keep
        weak = following.weak_container if model.base else following.weak_reference
        strategies: dict[Copying, Strategy] = {
            Copying.ATTRIBUTES: self.instance,
            Copying.NATIVE: self._native,
            Copying.CONTAINER: partial(containers.container, self),
            Copying.IMMUTABLE: partial(containers.immutable, self),
            Copying.ARRAY: partial(containers.array, self),
            Copying.CALLBACK: partial(following.callback, self),
            Copying.WEAK: partial(weak, self),
            Copying.REDUCE: partial(hooks.by_reduce, self),
            Copying.DEEPCOPY: partial(hooks.by_deepcopy, self),
            Copying.CODEC: partial(hooks.by_codec, self),
        }
        return strategies[model.copying]

    def _all_at_once(self, kind: type, values: Sequence[Any], flags: list[bool] | None) -> list[Any] | None:
        """Copy objects of one class with the loops in C. None if they are shared, or not alike."""
        strategy = self.strategy(kind)
        if kind is tuple and SCALARS.issuperset(map(type, chain.from_iterable(values))):
            self.nbytes += sum(map(getsizeof, values)) + _FLOAT_BYTES * sum(map(len, values))
            return list(values)
        is_vector = strategy == self._native and known(kind).number and known_base(kind) is kind
        if strategy != self.instance and not is_vector:
            return None
        ids = list(map(id, compress(values, flags or ())))
        if not self.memo.keys().isdisjoint(ids) or len(set(ids)) < len(ids):
            return None
        attributes = {} if is_vector else read_attributes(kind, values)
        if attributes is None or self._must_stay(kind, attributes.values()):
            return None
        found = list(map(self.targets.get, map(id, values))) if self.targets else []
        if is_vector and not found:
            twins = list(map(kind, values))
        elif is_vector:
            twins = [kind(value) if twin is None else twin for twin, value in zip(found, values, strict=True)]
            apply_each(kind.__init__, twins, values)  # type: ignore[misc]
        else:
            twins = blanks(kind, len(values), found)
        self.memo.update(zip(ids, compress(twins, flags or ()), strict=True))
        self._note_twins(twins, values, flags)
        self.nbytes += (getsizeof(twins[0]) + _DICT_BYTES * has_dict(kind)) * len(twins)
        # As in `instance`, the originals' attributes stand in for the sake of cycles.
        is_cyclic = bool(ids) and not SCALARS.issuperset(map(type, chain.from_iterable(attributes.values())))
        for key, column in attributes.items() if is_cyclic else ():
            write_attribute(kind, twins, key, column)
        self._depth += 1
        for key, column in attributes.items():
            write_attribute(kind, twins, key, self.column(column, holders=2 + is_cyclic))
        self._depth -= 1
        return twins

    def instance(self, value: Any) -> Any:
        attributes = attributes_of(value)
        if self._must_stay(type(value), [attributes.values()]):
            return self.refuse(value)
        twin = self.targets.get(id(value))
        if twin is None:
            twin = object.__new__(type(value))
        else:
            clear_attributes(twin)
        # The original's attributes stand in until they are copied, so that it can be hashed inside a cycle.
        set_attributes(twin, attributes.items())
        return self.made(twin, value, partial(self._fill_with, attributes))

    def _fill_with(self, attributes: dict[Key, Any], twin: Any, original: Any) -> None:
        """Replace the attributes that the twin has in common with the original by their copies."""
        self.nbytes += getsizeof(attributes) if type(twin).__dictoffset__ else 0
        copies = []
        for key, count in zip(attributes, map(getrefcount, attributes.values()), strict=True):
            if type(part := attributes[key]) in _FIXED_SIZE:
                self.nbytes += _FLOAT_BYTES
            else:  # It is held by the original, the twin and `attributes`.
                copies.append((key, self.value(part, count > 3 + OWN_REFERENCES)))
        set_attributes(twin, copies)

    def fill_attributes(self, twin: Any, original: Any) -> None:
        kind = type(original)
        if kind.__dictoffset__ or slots_of(kind):
            attributes = attributes_of(original)
            clear_attributes(twin)
            set_attributes(twin, attributes.items())
            self._fill_with(attributes, twin, original)

    def _native(self, value: Any) -> Any:
        entry, twin = known(type(value)), self.targets.get(id(value))
        if twin is None:
            twin = entry.blank(value)
            self.nbytes += entry.size(value) if entry.size else 0
        else:
            entry.assign(twin, value)
        return self.made(twin, value, self.fill_attributes)


def _size_of_scalars(values: Sequence[Any], kinds: set[type]) -> int:
    if kinds <= _FIXED_SIZE:
        return len(values) * (_INT_BYTES if int in kinds else _FLOAT_BYTES * (float in kinds))
    return sum(map(str.__sizeof__ if kinds == {str} else getsizeof, values))


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Making many objects that all survive would start one fruitless garbage collection after another."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
