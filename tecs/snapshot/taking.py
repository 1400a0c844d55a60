"""The copy that takes a checkpoint. It also notes where each twin came from, and what stays by reference."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import chain, compress
from sys import getsizeof
from types import FunctionType
from typing import Any

import numpy as np

from tecs.components import Registry
from tecs.snapshot.columnar import Columnar
from tecs.snapshot.copying import FEW, SCALARS, Copier, Strategy
from tecs.snapshot.origins import Addresses, Origins, addresses_of, referred, unreferred
from tecs.snapshot.references import PutBack, SavedReferences
from tecs.values import Kind, Models
from tecs.values.attributes import attributes_of, is_plain_class, read_attributes
from tecs.values.known import known
from tecs.values.model import Copying, Model


class CheckpointCopier(Copier):
    def __init__(self, models: Models, registry: Registry, followed: dict[int, Any], failed: dict[int, Any]) -> None:
        """`followed` and `failed` are what earlier attempts have learnt, by id. This one adds to `failed`."""
        super().__init__(models, registry.transient, followed)
        self.origins = Origins()
        self.references = SavedReferences()
        self.twins_followed: set[int] = set()
        self._components = registry.names
        self._has_mixed_columns = bool(registry.mixed)
        self._failed = failed
        self._passed: dict[int, Any] = {}
        self._columns: list[Addresses] = []
        for value in failed.values():
            self.refuse(value)

    def table_column(self, values: list[Any]) -> Columnar | list[Any]:
        """Copy a table's column, as attributes alone if its objects allow."""
        kind = type(values[0])
        if len(values) > FEW and self.strategy(kind) == self.instance and self._are_alike(values):
            flags = referred(values, holders=1)
            loose = unreferred(values, flags)
            attributes = read_attributes(kind, loose) if len(loose) > FEW else None
            if attributes is not None and not self._must_stay(kind, attributes.values()):
                rows = compress(range(len(values)), flags or ())
                whole = dict(zip(rows, self.column(list(compress(values, flags or ()))), strict=True))
                copies = {key: tuple(self.column(each)) for key, each in attributes.items()}
                self._columns.append(addresses := addresses_of(loose))
                self.nbytes += sum(map(getsizeof, copies.values())) + getsizeof(whole) + addresses.nbytes
                return Columnar(kind, copies, addresses, whole)
            del loose
        return self.column(values, holders=1)

    def _are_alike(self, values: list[Any]) -> bool:
        return not self._has_mixed_columns or len(set(map(type, values))) == 1

    def follow(self, value: Any) -> Any:
        twin = super().follow(value)
        if twin is not value:
            self.twins_followed.add(id(twin))
        elif self.models.of(type(value)).is_copied and id(value) not in self.memo:
            self._passed[id(value)] = value
        return twin

    def close(self) -> dict[int, Any]:
        """End the copy. Gives the objects that `follow` left alone and that were copied after all."""
        for original in self.memo.pop(id(self.memo), ()):  # There `copy.deepcopy` keeps those that it has copied.
            self._note_referred(self.memo[id(original)], original)
        copied = {key: twin for key, twin in self.memo.items() if key != id(twin)}
        if copied:
            self.origins.add(copied.values(), np.fromiter(copied, np.uintp, len(copied)))
        return {key: self._passed[key] for key in self.origins.among(self._passed, self._columns)}

    def keep(self, value: Any) -> Any:
        self.memo[id(value)] = self.references.objects[id(value)] = value
        return value

    def refuse(self, value: Any) -> Any:
        model = self.models.of(type(value))
        if not self._hold_a_host(type(value), [attributes_of(value).values()]):
            self.references.lost.add(id(value))
        if model.kind is Kind.RECORD:
            self.references.noted[type(value)][id(value)] = model.fields(value)
        return self.keep(value)

    def fail(self, value: Any, error: Exception) -> Any:
        self._failed[id(value)] = value
        return self.keep(value)

    def _choose(self, model: Model) -> Strategy:
        if model.copying is Copying.CONSTANT and model.cls is not FunctionType:
            return _constant
        if model.copying in (Copying.REFERENCE, Copying.POINTER):
            return self.refuse
        return self._put_back if model.copying is Copying.PUT_BACK else super()._choose(model)

    def _put_back(self, value: Any) -> Any:
        def fill(twin: Any, value: Any) -> None:
            entry = known(type(value))
            state = [self.models.of(type(value)).fields(value), entry.links(value)]
            self.temporaries.append(state)
            saved = PutBack(value, *self.column(state))
            self.references.put_back.append(saved)
            self.references.noted[type(value)][id(value)] = saved.fields
            if not entry.is_whole:
                self.references.lost.add(id(value))

        return self.made(self.keep(value), value, fill)

    def _all_at_once(self, kind: type, values: Sequence[Any], flags: list[bool] | None) -> list[Any] | None:
        strategy = self.strategy(kind)
        if strategy == self.keep:
            self.references.in_bulk.append(values)
        elif strategy is not _constant:
            return super()._all_at_once(kind, values, flags)
        return list(values)

    def _note_referred(self, twin: Any, original: Any) -> None:
        if id(original) in self.memo:  # Which a callback is not: it is made anew each time.
            self.origins.hold((twin,), (original,))

    def _note_twins(self, twins: list[Any], originals: Sequence[Any], flags: list[bool] | None) -> None:
        self.origins.add(unreferred(twins, flags), addresses_of(unreferred(originals, flags)))
        if flags is not None:
            self.origins.hold(list(compress(twins, flags)), list(compress(originals, flags)))

    def _must_stay(self, kind: type, attributes: Collection[Collection[Any]]) -> bool:
        """Whether objects must stay as they are for what they hold. Declared fields are just values, so not those."""
        if not self.models.of(kind).is_closed:
            for each in set(map(type, chain.from_iterable(attributes))) - SCALARS:
                if self.models.of(each).is_pointer:
                    return True
        return self._hold_a_host(kind, attributes)

    def _hold_a_host(self, kind: type, attributes: Collection[Collection[Any]]) -> bool:
        if not self.models.hosts or kind in self._components:
            return False
        kinds = set[type]()
        for part in chain.from_iterable(attributes):
            kinds.add(type(part))
            if type(part) in (list, tuple, dict):
                kinds.update(map(type, part.values() if type(part) is dict else part))
        return any(issubclass(each, self.models.hosts) for each in kinds)


class CaptureCopier(CheckpointCopier):
    """Takes a checkpoint that is only ever read. It runs none of the game's hooks, and covers what is transient."""

    def table_column(self, values: list[Any]) -> Columnar | list[Any]:
        kind = type(values[0])
        if kind in self._transient and is_plain_class(kind) and self._are_alike(values):
            attributes = read_attributes(kind, values)
            if attributes is not None:
                return Columnar(kind, {key: tuple(each) for key, each in attributes.items()}, addresses_of(values), {})
        return super().table_column(values)

    def strategy(self, kind: type) -> Strategy:
        return self._strategies.setdefault(kind, self.refuse) if kind in self._transient else super().strategy(kind)

    def _choose(self, model: Model) -> Strategy:
        if model.copying is Copying.CODEC:
            return partial(self._encoded, model)
        if model.copying in (Copying.REDUCE, Copying.DEEPCOPY):
            return self.instance if model.kind is Kind.RECORD and is_plain_class(model.cls) else self.refuse
        return _constant if model.copying in (Copying.CALLBACK, Copying.WEAK) else super()._choose(model)

    def _encoded(self, model: Model, value: Any) -> Any:
        self.keep(value)
        try:
            data = model.encode(value)
        except Exception:  # It will fail again for whoever reads it, who knows how to say so.
            return value
        self.references.noted[model.cls][id(value)] = self.whole(data)
        return value

    def _must_stay(self, kind: type, attributes: Collection[Collection[Any]]) -> bool:
        return self._hold_a_host(kind, attributes)


def _constant(value: Any) -> Any:
    return value
