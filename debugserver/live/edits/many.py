"""The change to one field of many entities. Simple values go in a column at a time."""

from dataclasses import dataclass
from itertools import compress, repeat
from operator import is_not
from typing import Any

import numpy as np

from debugserver.inspection.query.columns import Ids, Matches, follow, join_ids, search, take_step
from debugserver.inspection.query.objects import SIMPLE
from debugserver.inspection.query.paths import first_segment
from debugserver.live.edits.changes import GoneError, Operation, Operations, weigh
from debugserver.live.edits.fields import SetField, locate, plan
from debugserver.protocol.errors import CommandError, failure
from debugserver.protocol.ids import format_id
from debugserver.protocol.paths import Path, Step
from tecs import Packed, Tag
from tecs.introspect import MISSING, Models, View


def plan_for_all(view: View, selection: list[Matches], path: Path, data: Any) -> Operation:
    """The change that writes a client's data in each entity of a selection."""
    segment = first_segment(view, path, "entity")
    changes: list[Operation] = []

    def plan_one(entity: int) -> SetField:
        try:
            return plan(view, *locate(view, entity, path), data)
        except CommandError as error:
            raise CommandError(error.kind, f"Nothing was set, because of entity {format_id(entity)}. {error}") from None

    for part in selection:
        if segment.start == "component" and segment.cls not in part.table.types:
            message = f"Entity {format_id(int(part.ids[0]))} has no {segment.path.name}, so nothing was set."
            raise CommandError("unknown_component", f"{message} Add `and {segment.path.name}` to the filter.")
    if selection and segment.start == "component" and len(segment.steps) == 1 and issubclass(segment.cls, Packed):
        ids = np.sort(join_ids(part.ids for part in selection))
        first = plan_one(int(ids[0]))  # Written first, it checks the value against the field's range.
        return Operations([first, SetPacked(ids, segment.cls, str(segment.steps[0]), first.value)])
    for part in selection:
        ids = part.ids.tolist()
        is_objects = segment.start == "component" and not issubclass(segment.cls, Tag | Packed)
        holders = _plain_holders(view, part.column(segment.cls), segment.cls, segment.steps) if is_objects else None
        if holders is not None:
            # Holders and old values of the same classes take the same new value.
            kinds = list(
                zip(map(type, holders), map(type, take_step(view.models, holders, segment.steps[-1])[0]), strict=True)
            )
            values = {kind: plan_one(entity).value for kind, entity in dict(zip(kinds, ids, strict=True)).items()}
            if all(view.models.of(type(value)).kind in SIMPLE for value in values.values()):
                changes.append(SetObjects(ids, segment.cls, segment.path, [values[kind] for kind in kinds]))
                continue
        changes += map(plan_one, ids)
    return Operations(changes)


def _plain_holders(view: View, components: list[Any], cls: type, steps: tuple[Step, ...]) -> list[Any] | None:
    """What holds the last step in each component, if all the steps are stored attributes and the last is not frozen."""
    if not steps:
        return None
    holders, kinds = follow(view, components, cls, ())
    for taken, step in enumerate(steps, 1):
        models = list(map(view.models.of, kinds))
        if not all(isinstance(step, str) and model.is_direct(step) for model in models):
            return None
        if taken == len(steps):
            return None if any(model.is_frozen(str(step)) for model in models) else holders
        holders, kinds = take_step(view.models, holders, step, kinds)
    return None


@dataclass
class SetPacked(Operation):
    ids: Ids
    """In rising order."""
    cls: type
    name: str
    values: Any
    """One for all, or an array."""

    def apply(self, view: View) -> Operation:
        ids, olds = [], []
        for chunk_ids, column in view.world.query(self.cls).chunks():
            places, is_set = search(self.ids, chunk_ids)
            array = getattr(column, self.name)
            ids.append(chunk_ids[is_set])
            olds.append(array[is_set])
            array[is_set] = self.values[places[is_set]] if isinstance(self.values, np.ndarray) else self.values
        found = join_ids(ids)
        if not len(found):
            raise GoneError("unknown_entity", f"None of those entities still has a {view.name_of(self.cls)}.")
        order = np.argsort(found)
        return SetPacked(found[order], self.cls, self.name, np.concatenate(olds)[order])

    def weight(self, models: Models) -> int:
        return 2 * self.ids.nbytes


@dataclass
class SetObjects(Operation):
    """`SetField` for many entities, and ten times as fast."""

    ids: list[int]
    cls: type
    path: Path
    values: list[Any]

    def apply(self, view: View) -> Operation:
        models, name = view.models, self.path.steps[-1]
        components: list[Any] = list(map(view.world.get, self.ids, repeat(self.cls)))
        is_there = list(map(is_not, components, repeat(None)))
        ids, values, components = (list(compress(each, is_there)) for each in (self.ids, self.values, components))
        holders = _plain_holders(view, components, self.cls, self.path.steps) if ids else None
        olds, kinds = take_step(models, holders or [], name)
        if holders is None or type(MISSING) in kinds:
            each = map(SetField, self.ids, repeat(self.cls), repeat(self.path), self.values)
            return Operations(list(each), skips_the_gone=True).apply(view)
        setters = {kind: models.of(kind).set for kind in set(map(type, holders))}
        written = 0
        try:
            for holder, value in zip(holders, values, strict=True):
                setters[type(holder)](holder, name, value)
                written += 1
        except Exception as error:
            for holder, old in zip(holders[:written], olds, strict=False):
                setters[type(holder)](holder, name, old)
            raise failure("bad_value", f"{self.path} did not take the value", error) from None
        return SetObjects(ids, self.cls, self.path, olds)

    def weight(self, models: Models) -> int:
        return weigh(models, self.ids) + weigh(models, self.values)
