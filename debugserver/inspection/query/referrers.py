"""Searching a whole world for the references to one entity, or to dead ones."""

from collections.abc import Iterator
from itertools import islice, repeat

import numpy as np
from msgspec import Struct

from debugserver.inspection.query.columns import Ids, join_ids, search
from debugserver.inspection.query.filters import WORLD
from debugserver.inspection.query.names import resource_types
from debugserver.inspection.query.references import ReferenceFinder
from debugserver.inspection.query.rows import components_of
from debugserver.inspection.values.chunks import paced
from debugserver.protocol.paths import Path
from tecs import Packed, Tag
from tecs.introspect import View


class Reference(Struct):
    """`path` in `entity` refers to `target`, and `alive` says whether that lives."""

    entity: int
    path: str
    target: int
    alive: bool


def find_references(view: View, target: int | None, limit: int) -> tuple[list[Reference], int]:
    """The first references to `target`, or to any dead entity, and how many there are."""
    is_alive = view.world.is_alive
    finder = ReferenceFinder(view.models, (lambda each: not is_alive(each)) if target is None else target.__eq__)
    found: list[tuple[int, Path, int]] = []
    total = 0
    for holder, name, root in paced(_objects(view, finder)):
        for first, group in finder.within(root):
            total += len(group)
            found += [(holder, Path(name, first + rest), each) for rest, each in group[: limit - len(found)]]
    for holders, path, targets in _packed(view, finder, target):
        total += len(holders)
        found += islice(zip(map(int, holders), repeat(path), map(int, targets)), limit - len(found))
    return [Reference(holder, str(path), each, is_alive(each)) for holder, path, each in found], total


def _objects(view: View, finder: ReferenceFinder) -> Iterator[tuple[int, str, object]]:
    """Each resource and object component that may hold a reference, with its entity and its name."""
    for name, cls in resource_types(view).items():
        yield WORLD, name, view.world.resources[cls]
    for table in paced(view.tables()):
        for name, cls in components_of(view, table).items():
            if not issubclass(cls, Tag | Packed) and (finder.fields(cls) or not view.is_uniform(cls)):
                yield from zip(table.ids.tolist(), repeat(name), table.column(cls))


def _packed(view: View, finder: ReferenceFinder, target: int | None) -> Iterator[tuple[Ids, Path, Ids]]:
    living = np.sort(join_ids(table.ids for table in view.tables()))
    for table in paced(view.tables()):
        for name, cls in components_of(view, table).items():
            for field in finder.fields(cls) if issubclass(cls, Packed) else ():
                targets = table.column(cls)[field]
                is_wanted = (targets > 0) & (~search(living, targets)[1] if target is None else targets == target)
                yield table.ids[is_wanted], Path(name, (field,)), targets[is_wanted]
