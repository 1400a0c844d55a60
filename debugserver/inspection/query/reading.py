"""A checked path, read for many entities, through whatever references it has."""

from typing import Any

import numpy as np

from debugserver.inspection.query.columns import (
    FEW,
    Cells,
    Ids,
    Matches,
    join_cells,
    join_ids,
    matches_of,
    read,
    search,
)
from debugserver.inspection.query.objects import Comparer, plain
from debugserver.inspection.query.paths import CheckedPath, world_root
from debugserver.inspection.query.syntax import Constant
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.steps import descend
from tecs import Packed
from tecs.introspect import MISSING, Kind, Models, View

_LARGEST_ID = 2**63 - 1


def referred(models: Models, value: object) -> int:
    """The id that a reference holds, or 0 if it refers to nothing, as None, 0 and -1 do."""
    entity = plain(models, value)
    return entity if type(entity) is int and 0 < entity <= _LARGEST_ID else 0


class Reading:
    """One pass over one moment of a world. What several rows lead to is read once."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.comparer = Comparer(view.models)
        self.counts: dict[object, int] = {}
        self._everyone: dict[CheckedPath, tuple[Ids, Any, Cells] | None] = {}

    def constant(self, path: CheckedPath) -> Constant | None:
        """What a path that starts at a resource leads to, if anything."""
        models = self.view.models
        value = descend(models, world_root(self.view, path.cls), path.steps)
        if path.then is not None:
            cells = self._through(np.array([referred(models, value)]), path.then)
            value = (
                MISSING if cells is None or (cells.present is not None and not cells.present[0]) else cells.tolist()[0]
            )
        if models.of(type(value)).kind in (Kind.SCALAR, Kind.NUMBER):
            value = plain(models, value)
        return None if value is MISSING else Constant(value)

    def cells(self, part: Matches, path: CheckedPath) -> Cells | None:
        """What a path that starts at an entity leads to in each row. None means that no row has a value."""
        if path.start == "id":
            cells = Cells(part.ids)
        elif path.start == "parent":
            cells = Cells(self.view.parents(part.ids))
            if path.then is None:
                return Cells([parent or None for parent in paced(cells.tolist())])
        elif path.cls not in part.table.types:
            return None
        elif not path.steps and issubclass(path.cls, Packed):
            return Cells(np.ones(len(part), np.bool_))
        else:
            cells = read(self.view, part, path.cls, path.steps)
        return cells if path.then is None else self._through(self._ids(cells), path.then)

    def _ids(self, references: Cells) -> Ids:
        if isinstance(references.values, np.ndarray) and references.values.dtype.kind in "iu":
            return references.values.astype(np.int64, copy=False)
        models = self.view.models
        return np.fromiter((referred(models, value) for value in paced(references.tolist())), np.int64)

    def _through(self, ids: Ids, path: CheckedPath) -> Cells | None:
        """The cells of the entities that are referred to, in the order of the references."""
        if len(ids) <= FEW:
            known = self._by_id(matches_of(self.view, ids), path)
        else:
            # They may lie in as many tables as there are references, so all that could be meant are read.
            if path not in self._everyone:
                self._everyone[path] = self._by_id(list(map(Matches, self.view.tables())), path)
            known = self._everyone[path]
        if known is None:
            return None
        ordered, order, cells = known
        places, present = search(ordered, ids)
        rows = order[places]
        if cells.present is not None:
            present &= cells.present[rows]
        if isinstance(cells.values, np.ndarray):
            return Cells(cells.values[rows], present=present)
        return Cells(list(map(cells.values.__getitem__, paced(rows.tolist()))), cells.is_plain, present)

    def _by_id(self, parts: list[Matches], path: CheckedPath) -> tuple[Ids, Any, Cells] | None:
        """The sorted ids of those that may have a value, the row of each in the cells, and the cells."""
        found = [(part.ids, cells) for part in paced(parts) if (cells := self.cells(part, path)) is not None]
        if not found:
            return None
        ids = join_ids(ids for ids, _ in found)
        order = np.argsort(ids)
        return ids[order], order, join_cells([cells for _, cells in found])
