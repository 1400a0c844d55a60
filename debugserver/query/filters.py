"""Which entities match a filter.

A filter is checked once and becomes a *test*: a function of some rows of one table. Components and states
are settled for a whole table without reading a row, and fields are read a column at a time.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debugserver.protocol.errors import CommandError
from debugserver.protocol.paths import Path
from debugserver.query import columns
from debugserver.query.columns import Cells, Ids, Matches, Rows, join_ids
from debugserver.query.comparisons import Mask, compare, holds, truth
from debugserver.query.filter_checks import check_types, enum_comparison, list_levels, state_constant
from debugserver.query.paths import ComponentPath, check_path, declared_fields
from debugserver.query.syntax import ID, STATE, And, Comparison, Condition, Constant, Not, Or, parse_filter
from debugserver.values.shapes import Shape, Shapes
from tecs.introspect import Table, View


class EntityFilter:
    """A checked filter. It holds no entities, so it stays right as the world changes or is loaded."""

    def __init__(self, view: View, text: str) -> None:
        """Refuses a bad filter as `bad_filter`, `unknown_component`, `unknown_state` or `limit`."""
        self.text = text
        self._view = view
        self._test = _test(Shapes(view), parse_filter(text))

    def mask(self, table: Table, rows: Rows = None) -> Mask:
        """Which of a table's rows match: True, False, or an array with one answer each."""
        return self._test(_Batch(table, rows))

    def select(self, tables: Iterable[Table]) -> list[Matches]:
        """The matching rows of each table that has some."""
        found = []
        for table in tables:
            mask = self.mask(table)
            if mask is True:
                found.append(Matches(table))
            elif mask is not False and len(rows := mask.nonzero()[0]):
                found.append(Matches(table, rows))
        return found

    def ids(self, view: View | None = None) -> Ids:
        """The entities that match, in no promised order. `view` may be that of a scratch world."""
        return join_ids(part.ids for part in self.select((view or self._view).tables()))

    def count(self) -> int:
        return sum(map(len, self.select(self._view.tables())))

    def matches(self, entity: int) -> bool:
        """Whether one published entity matches."""
        place = self._view.locate(entity)
        return place is not None and bool(np.any(self.mask(place[0], np.array([place[1]]))))


class _Batch(Matches):
    """The rows under test, and the columns already read for them."""

    def __init__(self, table: Table, rows: Rows) -> None:
        super().__init__(table, rows)
        self.read: dict[object, Cells] = {}

    def narrowed(self, keep: NDArray[np.intp]) -> "_Batch":
        return _Batch(self.table, keep if self.rows is None else self.rows[keep])


_Test = Callable[[_Batch], Mask]
_Operand = Callable[[_Batch], Cells | Constant | None]
"""Gives one side of a comparison, or None if the table lacks its component."""


def _test(shapes: Shapes, node: Condition) -> _Test:
    match node:
        case And():
            return partial(_all, [_test(shapes, each) for each in _cheapest_first(node.operands)])
        case Or():
            negated = [_test(shapes, Not(each)) for each in _cheapest_first(node.operands)]
            return lambda batch: _negate(_all(negated, batch))
        case Not():
            inner = _test(shapes, node.operand)
            return lambda batch: _negate(inner(batch))
        case Comparison():
            return _comparison(shapes, node)
        case Constant():
            return lambda batch: bool(node.value)
    return _bare_path(shapes, node)


def _cheapest_first(nodes: Iterable[Condition]) -> list[Condition]:
    """Tests have no effects, so those that settle a whole table may go first."""
    return sorted(nodes, key=_reads_rows)


def _reads_rows(node: Condition) -> bool:
    match node:
        case And() | Or():
            return any(map(_reads_rows, node.operands))
        case Not():
            return _reads_rows(node.operand)
        case Comparison():
            return _reads_rows(node.left) or _reads_rows(node.right)
    return isinstance(node, Path) and (node == ID or bool(node.steps))


def _negate(mask: Mask) -> Mask:
    return not mask if isinstance(mask, bool) else ~mask


def _all(tests: list[_Test], batch: _Batch) -> Mask:
    result: Mask = True
    for test in tests:
        if isinstance(result, bool):
            result = test(batch)
        elif np.count_nonzero(result) * 2 > len(result):
            result = result & test(batch)
        else:
            # Like a loop's short circuit: when few rows are left, only they are read.
            keep = np.flatnonzero(result)
            if not len(keep):
                return False
            result = np.zeros(len(result), np.bool_)
            result[keep] = test(batch.narrowed(keep))
        if result is False:
            break
    return result


def _bare_path(shapes: Shapes, path: Path) -> _Test:
    if path in (ID, STATE):
        return lambda batch: path == ID or bool(batch.table.states)
    checked = check_path(shapes, path)
    if not checked.path.steps:
        return lambda batch: checked.cls in batch.table.types
    field = _field(shapes, checked, depth=0)
    return lambda batch: False if (cells := field(batch)) is None else truth(cells)


def _comparison(shapes: Shapes, node: Comparison) -> _Test:
    if STATE in (node.left, node.right):
        return _state_comparison(shapes.view, node)
    depth = list_levels(node)
    left, left_hint = _operand(shapes, node.left, depth)
    right, right_hint = _operand(shapes, node.right, depth)
    check_types(node, left_hint, right_hint)
    for field, hint in ((left, left_hint), (right, right_hint)):
        if by_name := enum_comparison(shapes, node, hint):
            return partial(_compare, field, by_name.operator, _operand(shapes, by_name.right, 0)[0])
    return partial(_compare, left, node.operator, right)


def _state_comparison(view: View, node: Comparison) -> _Test:
    constant = state_constant(view, node)
    # An entity may have several state tags: it is in each of those states, and out of only the others.
    quantifier = all if node.operator in ("!=", "not in", "is not") else any

    def holds_for(name: str | None) -> bool:
        left, right = (name, constant) if node.left == STATE else (constant, name)
        return holds(left, node.operator, right)

    return lambda batch: quantifier(map(holds_for, batch.table.states or (None,)))


def _compare(left: _Operand, symbol: str, right: _Operand, batch: _Batch) -> Mask:
    a = left(batch)
    b = None if a is None else right(batch)
    return False if a is None or b is None else compare(a, symbol, b)


def _operand(shapes: Shapes, node: Path | Constant, depth: int) -> tuple[_Operand, Any]:
    """One side of a comparison, and its hint."""
    if isinstance(node, Constant):
        return lambda batch: node, type(node.value)
    if node == ID:
        return lambda batch: Cells(batch.ids), int
    checked = check_path(shapes, node)
    if not checked.path.steps and shapes.of(checked.cls) is Shape.RECORD:
        fields = declared_fields(shapes, checked.cls)
        advice = f"one of its fields, such as {node.child(next(iter(fields)))}" if fields else "only fields"
        raise CommandError("bad_filter", f"{node} is a whole component. Compare {advice}.")
    return _field(shapes, checked, depth), checked.hint


def _field(shapes: Shapes, checked: ComponentPath, depth: int) -> Callable[[_Batch], Cells | None]:
    cls, steps = checked.cls, checked.path.steps
    key = (cls, steps, depth)

    def read(batch: _Batch) -> Cells | None:
        if cls not in batch.table.types:
            return None
        if key not in batch.read:
            batch.read[key] = columns.read(shapes, batch, cls, steps, depth)
        return batch.read[key]

    return read
