"""A filter's tree, turned into a predicate: a function that says which rows of a table match."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from debugserver.inspection.mirrored import search
from debugserver.inspection.query.columns import Cells, Matches, Rows
from debugserver.inspection.query.comparisons import Mask, Side, compare, truth
from debugserver.inspection.query.filter_checks import (
    check_equality,
    check_length,
    check_members,
    check_types,
    check_values,
    state_constant,
)
from debugserver.inspection.query.names import entity_id
from debugserver.inspection.query.objects import MEMBERSHIPS, holds, length_of
from debugserver.inspection.query.paths import CheckedPath, check_path, declared_fields
from debugserver.inspection.query.reading import Reading
from debugserver.inspection.query.syntax import (
    ID,
    PARENT,
    STATE,
    And,
    Comparison,
    Condition,
    Constant,
    Count,
    Length,
    Not,
    Operand,
    Or,
)
from debugserver.inspection.query.variables import find_variable
from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.hints import is_reference, sole
from debugserver.protocol.errors import CommandError
from debugserver.protocol.paths import Path
from tecs import Tag
from tecs.introspect import Kind, View


class Batch(Matches):
    """The rows under test, and the columns already read for them. A filter about the world needs no table."""

    def __init__(self, reading: Reading, table: Any = None, rows: Rows = None) -> None:
        self.reading, self.table, self.rows = reading, table, rows
        self._read: dict[CheckedPath, Side | None] = {}

    def narrowed(self, keep: NDArray[np.intp]) -> "Batch":
        return Batch(self.reading, self.table, keep if self.rows is None else self.rows[keep])

    def read(self, path: CheckedPath) -> Side | None:
        if path not in self._read:
            reading = self.reading
            self._read[path] = reading.constant(path) if path.start == "resource" else reading.cells(self, path)
        return self._read[path]


Predicate = Callable[[Batch], Mask]
_Operand = Callable[[Batch], Side | None]
"""Gives one side of a comparison, or None if no row has a value for it."""


class Compiled:
    """A filter's test, and what it names."""

    def __init__(self, view: View, condition: Condition, lenient: bool) -> None:
        self._view = view
        self._lenient = lenient
        self.is_partial = False
        self._paths: dict[Path, CheckedPath] = {}
        self._names_state = False
        self._counted: list[Compiled] = []
        self.test = self._test(condition)
        paths = self._paths.values()
        starts = {*(path.start for path in paths), *["resource"] * len(self._counted)}
        self.is_about_world = starts == {"resource"} and not self._names_state
        self.unspawned = {path.cls for path in paths if path.start == "component" and not view.was_spawned(path.cls)}

    def _test(self, node: Condition) -> Predicate:
        match node:
            case And():
                return partial(_all, [self._test(each) for each in _cheapest_first(node.operands)])
            case Or():
                negated = [self._test(Not(each)) for each in _cheapest_first(node.operands)]
                return lambda batch: _negate(_all(negated, batch))
            case Not():
                inner = self._test(node.operand)
                return lambda batch: _negate(inner(batch))
            case Constant():
                return lambda batch: bool(node.value)
        try:
            if isinstance(node, Path):
                return self._lone_path(node)
            is_about_state = any(map(self._is_state, (node.left, node.right)))
            return self._state_comparison(node) if is_about_state else self._comparison(node)
        except CommandError:
            if not self._lenient:
                raise
            self.is_partial = True
            return lambda batch: False

    def _is_state(self, node: Operand) -> bool:
        """A game with no state stack often has a variable of that name."""
        return node == STATE and not (self._view.host and find_variable(STATE))

    def _checked(self, path: Path) -> CheckedPath:
        if path not in self._paths:
            self._paths[path] = check_path(self._view, path, lenient=self._lenient)
        return self._paths[path]

    def _lone_path(self, node: Path) -> Predicate:
        if self._is_state(node):
            self._names_state = True
            return lambda batch: bool(batch.table.states)
        path = self._checked(node)
        if path.is_bare and path.then is None and path.start == "component":
            return lambda batch: path.cls in batch.table.types
        return partial(_is_there if path.is_bare else _is_true, path)

    def _comparison(self, node: Comparison) -> Predicate:
        hints = [self._hint(node.left), self._hint(node.right)]
        check_types(node, *hints)
        for hint in hints:
            check_members(self._view.models, node, hint)
        for side in (node.left, node.right):
            if isinstance(side, Path) and not self._lenient:  # The field may hold another type later.
                check_values(self._view, node, self._checked(side))
                if side not in (ID, PARENT, STATE):
                    check_equality(self._view, node, self._checked(side))
        is_entity = any(map(is_reference, hints)) or (
            node.operator in MEMBERSHIPS and is_reference(_member_hint(hints[1]))
        )
        left, right = (self._operand(side, is_entity) for side in (node.left, node.right))
        return partial(_compare, left, node.operator, right)

    def _hint(self, node: Operand) -> Any:
        if isinstance(node, Count | Length):
            return int
        if isinstance(node, Constant):
            return type(node.value)
        path, models = self._checked(node), self._view.models
        model = models.of(path.last.cls)
        if path.is_bare and model.kind is Kind.RECORD and not model.positions and self._view.is_uniform(model.cls):
            fields = declared_fields(models, model.cls)
            advice = f"one of its fields, such as {node.child(next(iter(fields)))}" if fields else "only fields"
            raise CommandError("bad_filter", f"{node} is a whole {path.last.start}. Compare {advice}.")
        return path.hint

    def _operand(self, node: Operand, is_entity: bool) -> _Operand:
        if isinstance(node, Length) and (path := self._checked(node.path)).is_bare and issubclass(path.cls, Tag):
            del self._paths[node.path]
            node = Count(node.path)  # A plain game's group.
        if isinstance(node, Count):
            self._counted.append(counted := Compiled(self._view, node.condition, self._lenient))
            self.is_partial |= counted.is_partial
            if counted.is_about_world:
                raise CommandError("bad_filter", "count() counts entities, and its filter names none. Try len().")
            return partial(_count, counted.test)
        if isinstance(node, Length):
            if not self._lenient:
                check_length(self._view, self._checked(node.path))
            return partial(_length, self._checked(node.path))
        if isinstance(node, Path):
            path = self._checked(node)
            return lambda batch: batch.read(path)
        if is_entity and isinstance(node.value, str | list):
            return lambda batch: Constant(_with_ids(batch.reading.view, node.value))
        return lambda batch: node

    def _state_comparison(self, node: Comparison) -> Predicate:
        self._names_state = True
        constant = state_constant(self._view, node)
        # An entity may have several state tags: it is in each of those states, and out of only the others.
        quantifier = all if node.operator in ("!=", "not in", "is not") else any

        def holds_for(name: str | None) -> bool:
            left, right = (name, constant) if node.left == STATE else (constant, name)
            return holds(left, node.operator, right)

        return lambda batch: quantifier(map(holds_for, batch.table.states or (None,)))


def count_matching(view: View, condition: Condition) -> int:
    """What the game has yet to use matches nothing."""
    return int(_count(Compiled(view, condition, lenient=True).test, Batch(Reading(view))).value)


def _cheapest_first(nodes: Iterable[Condition]) -> list[Condition]:
    """Tests have no effects, so those that settle a whole table may go first."""
    return sorted(nodes, key=_reads_rows)


def _reads_rows(node: Condition | Operand) -> bool:
    match node:
        case And() | Or():
            return any(map(_reads_rows, node.operands))
        case Not():
            return _reads_rows(node.operand)
        case Length():
            return True
        case Comparison():
            return _reads_rows(node.left) or _reads_rows(node.right)
    return isinstance(node, Path) and (node in (ID, PARENT) or bool(node.steps))


def _negate(mask: Mask) -> Mask:
    return not mask if isinstance(mask, bool) else ~mask


def _all(tests: list[Predicate], batch: Batch) -> Mask:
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


def _is_there(path: CheckedPath, batch: Batch) -> Mask:
    side = batch.read(path)
    if side is None or isinstance(side, Constant):
        return side is not None
    return True if side.present is None else side.present


def _is_true(path: CheckedPath, batch: Batch) -> Mask:
    side = batch.read(path)
    return False if side is None else truth(batch.reading.comparer, side)


def _count(test: Predicate, batch: Batch) -> Constant:
    reading = batch.reading
    if test not in reading.counts:
        total = 0
        search(reading.view.world)
        for table in reading.view.tables():
            mask = test(rows := Batch(reading, table))
            total += len(rows) * mask if isinstance(mask, bool) else int(np.count_nonzero(mask))
            yield_to_game()
        reading.counts[test] = total
    return Constant(reading.counts[test])


def _length(path: CheckedPath, batch: Batch) -> Side | None:
    side = batch.read(path)
    if side is None or isinstance(side, Constant):
        return None if side is None or (length := length_of(side.value)) is None else Constant(length)
    found = (-1 if (length := length_of(value)) is None else length for value in paced(side.tolist()))
    lengths = np.fromiter(found, np.int64)
    return Cells(lengths, present=lengths >= 0 if side.present is None else side.present & (lengths >= 0))


def _compare(left: _Operand, symbol: str, right: _Operand, batch: Batch) -> Mask:
    a = left(batch)
    b = None if a is None else right(batch)
    return False if a is None or b is None else compare(batch.reading.comparer, a, symbol, b)


def _member_hint(container: Any) -> Any:
    """That of what `in` looks for: a list's items, or a dict's keys."""
    return (*get_args(sole(container)), Any)[0]


def _with_ids(view: View, constant: Any) -> Any:
    """Beside an entity's id, text is a key, and stands for whoever holds it now."""
    if isinstance(constant, list):
        return [_with_ids(view, each) for each in constant]
    return (entity_id(view, constant) or constant) if isinstance(constant, str) else constant
