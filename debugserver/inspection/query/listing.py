"""The order in which entities are listed: the world's own, a path's, or that of their families."""

from collections.abc import Iterator, Sequence
from itertools import islice
from operator import indexOf

import numpy as np

from debugserver.inspection.query.columns import Matches, join_ids, search
from debugserver.inspection.query.sorting import sorted_page
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from tecs.introspect import View

_LISTED_AT_ONCE = 20_000


class Listing:
    def __init__(self, view: View, selection: Sequence[Matches], sort: str | None, is_tree: bool) -> None:
        self._view = view
        self._selection = selection
        self._sort = sort
        self._is_tree = is_tree and view.has_children
        self.total = sum(map(len, selection))

    def page(self, start: int, stop: int) -> dict[int, int]:
        """The entities from place `start` up to place `stop`, each with its depth in the tree."""
        if self._is_tree:
            return dict(islice(paced(islice(self._depth_first(stop), stop)), start, None))
        return dict.fromkeys(self._flat(self._selection, start, stop), 0)

    def place_of(self, entity: int) -> int | None:
        ids = join_ids(part.ids for part in self._selection)
        if entity not in ids:
            return None
        if self._sort is None and not self._is_tree:
            return int(np.count_nonzero(self._view.rank(ids) < self._view.rank(np.array([entity]))))
        order = (
            (each for each, _ in self._depth_first(self.total))
            if self._is_tree
            else self._first(self._selection, self.total)
        )
        return indexOf(paced(order), entity)

    def _first(self, selection: Sequence[Matches], count: int) -> Iterator[int]:
        for start in range(0, min(count, sum(map(len, selection))), _LISTED_AT_ONCE):
            yield_to_game()
            yield from self._flat(selection, start, min(count, start + _LISTED_AT_ONCE))

    def _flat(self, selection: Sequence[Matches], start: int, stop: int) -> list[int]:
        if self._sort is not None:
            return sorted_page(self._view, selection, self._sort, start, stop)
        return self._view.page(
            [part.table if part.rows is None else part.ids for part in selection], start, stop - start
        )

    def _depth_first(self, most: int) -> Iterator[tuple[int, int]]:
        """An entity whose parent is not listed is a root. Only the roots are sorted."""
        view, ids = self._view, np.sort(join_ids(part.ids for part in self._selection))
        roots = []
        for part in paced(self._selection):
            rows = np.flatnonzero(~search(ids, view.parents(part.ids))[1])
            roots += [Matches(part.table, rows if part.rows is None else part.rows[rows])] if len(rows) else []
        listed = set(paced(ids.tolist()))
        stack = [self._first(roots, most)]
        while stack:
            if (entity := next(stack[-1], None)) is None:
                stack.pop()
            else:
                yield entity, len(stack) - 1
                stack.append(filter(listed.__contains__, view.world.children(entity)))
