"""Which object each copy in a checkpoint was made from, so that a restore can put the values back into it.

A checkpoint should not keep the game's objects alive. Of most it knows only the address, and finds them again
in their old place. One that something else refers to may leave its place, so it is held: weakly, if it can be.
The *target* of a copy is the living object that takes its values.
"""

import gc
import weakref
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, compress
from operator import call, not_
from sys import getsizeof
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs.cpython import OWN_REFERENCES, getrefcount
from tecs.values import PLAIN_TYPES, Kind, Models
from tecs.values.attributes import attributes_of

Addresses = NDArray[np.uintp]
_LEAVES = PLAIN_TYPES | {type}

Targets = dict[int, Any]
"""By the id of a copy."""


def addresses_of(objects: Collection[Any]) -> Addresses:
    """The `id` of each. An array of objects holds just those, and is made in a third of the time that asking takes."""
    return np.frombuffer(np.fromiter(objects, object, len(objects)).tobytes(), np.uintp)


def _joined(parts: list[Addresses]) -> Addresses:
    return np.concatenate([np.empty(0, np.uintp), *parts])


def referred(values: Sequence[Any], holders: int) -> list[bool] | None:
    """Which have references beyond their known holders; None if none has. The rest cannot be met again."""
    most = holders + OWN_REFERENCES
    return [count > most for count in map(getrefcount, values)] if max(map(getrefcount, values)) > most else None


def unreferred(values: Sequence[Any], flags: list[bool] | None) -> Sequence[Any]:
    return values if flags is None else list(compress(values, map(not_, flags)))


class Origins:
    def __init__(self) -> None:
        self._copies: list[Addresses] = []
        self._originals: list[Addresses] = []
        self._weakly_held: tuple[list[Any], list[Callable[[], Any]]] = [], []
        self._held: tuple[list[Any], list[Any]] = [], []

    def add(self, copies: Collection[Any], originals: Addresses) -> None:
        self._copies.append(addresses_of(copies))
        self._originals.append(originals)

    def hold(self, copies: Sequence[Any], originals: Sequence[Any]) -> None:
        """The originals are all of one class."""
        is_weak = type(originals[0]).__weakrefoffset__
        holder = self._weakly_held if is_weak else self._held
        holder[0].extend(copies)
        holder[1].extend(map(weakref.ref, originals) if is_weak else originals)

    def among(self, addresses: Collection[int], others: list[Addresses]) -> list[int]:
        """Those of some addresses whose objects were copied, or that are among the others."""
        if not addresses:
            return []
        wanted = np.fromiter(addresses, np.uintp, len(addresses))
        found: list[int] = wanted[np.isin(wanted, _joined(self._originals + others))].tolist()
        return found

    @property
    def nbytes(self) -> int:
        return sum(map(getsizeof, (*self._held, *self._weakly_held))) + 2 * sum(each.nbytes for each in self._copies)

    def living(self) -> list[tuple[Any, Any]]:
        """Each copy whose original is held and still alive, with that original."""
        copies, references = self._weakly_held
        held = chain(zip(*self._held, strict=True), zip(copies, map(call, references), strict=True))
        return [(copy, live) for copy, live in held if type(live) is type(copy)]

    def targets(self, models: Models, places: Iterable[tuple[Any, Any]]) -> Targets:
        """The target of every copy that has one. `places` pairs some copies with what is now in their place."""
        copies, originals = (_joined(each).tolist() for each in (self._copies, self._originals))
        addresses = dict(zip(copies, originals, strict=True))
        for copy in self._weakly_held[0]:  # If its original has died, whatever has that address now is another object.
            addresses.pop(id(copy), None)
        pending = self.living()
        targets = {id(copy): live for copy, live in pending}

        def match(copy: Any, live: Any) -> None:
            is_original = type(live) is type(copy) and addresses.get(id(copy)) == id(live)
            if is_original and live is not copy and id(copy) not in targets:
                targets[id(copy)] = live
                pending.append((copy, live))

        for copy, live in places:
            match(copy, live)
        for copy, live in pending:
            # The collector's view of an object is a quick way to see that it holds no others.
            if type(copy) is np.ndarray or not _LEAVES.issuperset(map(type, gc.get_referents(copy))):
                parts = parts_of(models, copy)
                present = {id(part): part for part in parts_of(models, live)}
                for part in parts:
                    match(part, present.get(addresses.get(id(part), 0)))
        return targets


def parts_of(models: Models, value: Any) -> list[Any]:
    """An object's attributes, private ones too, and its keys and items."""
    return [*attributes_of(value).values(), *contents_of(models, value)]


def contents_of(models: Models, value: Any) -> Iterable[Any]:
    model = models.of(type(value))
    if model.kind is Kind.ARRAY:
        return np.asarray(value).flat if value.dtype == object else ()
    return tuple.__iter__(value) if model.base is tuple else chain(model.keys(value), model.items(value))
