"""Which entities match a filter.

A filter is checked once and becomes a predicate on some rows of one table. Components, states and
resources are settled for a whole table without reading a row, and fields are read a column at a time.

A filter that names only resources and counts is *about the world*: it holds or not, whatever entities there are.
"""

import contextlib
import copy
from collections.abc import Iterable

import numpy as np

from debugserver.inspection.mirrored import search
from debugserver.inspection.query.columns import Ids, Matches, Rows, join_ids
from debugserver.inspection.query.comparisons import Mask
from debugserver.inspection.query.paths import is_only_a_resource
from debugserver.inspection.query.predicates import Batch, Compiled
from debugserver.inspection.query.reading import Reading
from debugserver.inspection.query.syntax import parse_filter
from debugserver.inspection.slicing import yield_to_game
from debugserver.protocol.errors import CommandError, quoted
from tecs.introspect import Table, View

WORLD = 0
"""The id that stands for the world where it is what matches, or holds a value."""


class EntityFilter:
    """A checked filter. It holds no entities, so it stays right as the world changes or is loaded."""

    def __init__(self, view: View, text: str, allow_world: bool = False, lenient: bool = False) -> None:
        """Refuses a bad filter as `bad_filter`, `unknown_component`, `unknown_state` or `limit`.

        A `lenient` one is for a moment before the game has used all that it names: those parts of it are false.
        """
        self.text = text
        self._view = view
        self._allow_world = allow_world
        self._lenient = lenient
        self._compiled = self._compile()

    @property
    def is_partial(self) -> bool:
        """Whether it was lenient about something, and so should be made anew as the world learns of more."""
        return self._compiled.is_partial

    @property
    def is_about_world(self) -> bool:
        return self._current().is_about_world

    def on(self, view: View) -> "EntityFilter":
        """The same filter for another moment of the world, such as a checkpoint's scratch world."""
        moved = copy.copy(self)
        moved._view = view
        return moved

    def holds(self) -> bool:
        """Whether some entity matches, or a filter about the world is true."""
        if self.is_about_world:
            return bool(self._compiled.test(Batch(Reading(self._view))))
        return bool(self._select(self._tables(), first_only=True))

    def mask(self, table: Table, rows: Rows = None) -> Mask:
        """Which of a table's rows match: True, False, or an array with one answer each."""
        return self._current().test(Batch(Reading(self._view), table, rows))

    def select(self, tables: Iterable[Table]) -> list[Matches]:
        """The matching rows of each table that has some."""
        return self._select(tables)

    def ids(self, view: View | None = None) -> Ids:
        """The entities that match, in no promised order. For a filter about the world, `WORLD` or none."""
        if view is not None and view is not self._view:
            return self.on(view).ids()
        if self.is_about_world:
            return np.full(int(self.holds()), WORLD, np.int64)
        return join_ids(part.ids for part in self._select(self._tables()))

    def count(self) -> int:
        return int(self.holds()) if self.is_about_world else sum(map(len, self._select(self._tables())))

    def _tables(self) -> list[Table]:
        search(self._view.world)
        return self._view.tables()

    def _select(self, tables: Iterable[Table], first_only: bool = False) -> list[Matches]:
        test, reading, found = self._current().test, Reading(self._view), []
        for table in tables:
            mask = test(Batch(reading, table))
            if mask is True:
                found.append(Matches(table))
            elif mask is not False and len(rows := mask.nonzero()[0]):
                found.append(Matches(table, rows))
            if first_only and found:
                break
            yield_to_game()
        return found

    def _compile(self) -> Compiled:
        compiled = Compiled(self._view, parse_filter(self.text), self._lenient)
        if compiled.is_about_world and not self._allow_world:
            message = (
                f"The filter {quoted(self.text)} names only resources, variables and counts, so it picks no"
                " entities. It can go in `wait` with no `count`, `step until=`, `when` or a `match` breakpoint."
                " `resources` shows the values."
            )
            raise CommandError("bad_filter", message)
        return compiled

    def _current(self) -> Compiled:
        """A class that was only registered when the filter was checked may since have turned out to be a resource."""
        for cls in self._compiled.unspawned:
            if is_only_a_resource(self._view, cls):
                self._compiled.unspawned = self._compiled.unspawned - {cls}
                with contextlib.suppress(CommandError):
                    self._compiled = self._compile()
        return self._compiled
