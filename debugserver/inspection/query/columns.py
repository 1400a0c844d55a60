"""A path, followed for many entities of one table at once."""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress, islice
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debugserver.inspection.slicing import yield_to_game
from debugserver.inspection.values.chunks import paced
from debugserver.inspection.values.showing import LARGEST_EXACT_INT
from debugserver.inspection.values.steps import getter
from debugserver.protocol.paths import Step
from tecs.introspect import PLAIN_TYPES, Models, Table, View

Ids = NDArray[np.int64]
Rows = NDArray[np.intp] | None
"""Some rows of a table in rising order, or None for all of them."""

Found = tuple[list[Any], set[type]]
"""Values, and their classes. Knowing those is what makes it safe to treat the values in bulk."""

FEW = 8
"""Up to this many entities, finding each is quicker than a pass over the world."""
_ROWS_AT_ONCE = 131_072
_SEARCHED_AT_ONCE = 16_384
_NUMPY_NUMBERS = frozenset(np.dtype(code).type for code in "?efd" + np.typecodes["AllInteger"])


class Matches:
    """Some entities of one table. Like the table, it is valid until the next barrier."""

    def __init__(self, table: Table, rows: Rows = None) -> None:
        self.table = table
        self.rows = rows

    @property
    def ids(self) -> Ids:
        return self.table.ids if self.rows is None else self.table.ids[self.rows]

    def __len__(self) -> int:
        return len(self.table if self.rows is None else self.rows)

    def column(self, cls: type) -> Any:
        """A copy of these rows of `Table.column`."""
        column, rows = self.table.column(cls), self.rows
        if isinstance(column, dict):
            return {name: array.copy() if rows is None else array[rows] for name, array in column.items()}
        return list(column if rows is None else _Picked(column, rows))


def join_ids(parts: Iterable[Ids]) -> Ids:
    """The ids of several tables as one new array."""
    arrays = list(parts)
    return np.concatenate(arrays, dtype=np.int64) if arrays else np.empty(0, np.int64)


def matches_of(view: View, ids: Ids) -> list[Matches]:
    """Where the living ones among some entities are."""
    if len(ids) <= FEW:
        return [Matches(place[0], np.array([place[1]])) for place in map(view.locate, ids.tolist()) if place]
    ordered = np.sort(ids)
    parts = (Matches(table, np.flatnonzero(search(ordered, table.ids)[1])) for table in paced(view.tables()))
    return [part for part in parts if len(part)]


def search(ordered: Ids, wanted: Ids) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each wanted id is among sorted ones, of which there are some, and whether it is there at all."""
    places = np.empty(len(wanted), np.intp)
    for start in range(0, len(wanted), _SEARCHED_AT_ONCE):
        yield_to_game()
        some = slice(start, start + _SEARCHED_AT_ONCE)
        places[some] = ordered[:-1].searchsorted(wanted[some])
    return places, ordered[places] == wanted


@dataclass(slots=True)
class Cells:
    """One value for each row: an array if they are all numbers, or else a list."""

    values: NDArray[Any] | list[Any]
    is_plain: bool = True
    """Otherwise the list holds the game's own objects, whose operators must not run, or `MISSING`."""
    present: NDArray[np.bool_] | None = None
    """The rows that have a value, if some hold only a filler."""

    def tolist(self) -> list[Any]:
        if isinstance(self.values, list):
            return self.values
        return as_shown(self.values).tolist()  # type: ignore[no-any-return]


def is_narrow(array: NDArray[Any]) -> bool:
    """Whether it holds floats that are shown with fewer digits than they have as Python's floats."""
    return array.dtype.char in "ef"


def as_shown(array: NDArray[Any]) -> NDArray[Any]:
    """The numbers that a flat array's are shown as: 0.99 for the float32 that is nearest to 0.99."""
    if not is_narrow(array):
        return array
    distinct, places = np.unique(array, return_inverse=True)
    return np.array([float(str(number)) for number in paced(distinct)])[places]


def join_cells(parts: Sequence[Cells]) -> Cells:
    """The cells of several tables, end to end."""
    if len(parts) == 1:
        return parts[0]
    present = None
    if any(part.present is not None for part in parts):
        masks = [np.ones(len(part.values), np.bool_) if part.present is None else part.present for part in parts]
        present = np.concatenate(masks)
    arrays = [part.values for part in parts if isinstance(part.values, np.ndarray)]
    if len(arrays) == len(parts) and len({array.dtype for array in arrays}) == 1:
        return Cells(np.concatenate(arrays), present=present)
    values = list(paced(chain.from_iterable(part.tolist() for part in parts)))
    return Cells(values, all(part.is_plain for part in parts), present)


def read(view: View, part: Matches, cls: type, steps: Sequence[Step]) -> Cells:
    """Follow steps from a component that the table has."""
    column, rows = part.table.column(cls), part.rows
    if isinstance(column, dict):
        array = column[steps[0]] if rows is None else column[steps[0]][rows]
        return Cells(array) if array.dtype.kind != "c" else Cells(list(paced(array)), is_plain=False)
    values, kinds = follow(view, column if rows is None else _Picked(column, rows), cls, steps)
    array = _as_array(values, kinds)
    return Cells(values, kinds <= PLAIN_TYPES) if array is None else Cells(array)


def follow(view: View, components: "list[Any] | _Picked", cls: type, steps: Sequence[Step]) -> Found:
    """What the steps lead to from each component of a type, with `MISSING` where they lead nowhere."""
    objects, kinds = components, {cls} if view.is_uniform(cls) else set(map(type, paced(components)))
    for step in steps:
        objects, kinds = take_step(view.models, objects, step, kinds)
    return objects if isinstance(objects, list) else list(objects), kinds


@dataclass(slots=True)
class _Picked:
    """Some rows of a column. Reading through it fetches each object from memory once, where a list takes three."""

    column: list[Any]
    rows: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Any]:
        if len(self.rows) * 8 < len(self.column):
            return map(self.column.__getitem__, self.rows.tolist())
        # Passing over every object in order is quicker than jumping between many of them.
        wanted = np.zeros(len(self.column), np.bool_)
        wanted[self.rows] = True
        return compress(self.column, wanted.tobytes())


def take_step(models: Models, values: list[Any] | _Picked, step: Step, kinds: set[type] | None = None) -> Found:
    """What one step leads to from each value. `kinds` are their classes, if those are known."""
    kinds = set(map(type, paced(values))) if kinds is None else kinds
    is_float32 = set()
    for kind in kinds:
        model = models.of(kind)
        if not (isinstance(step, str) and model.is_direct(step)):
            break
        is_float32.add(step in model.float32_fields)
    else:
        try:
            found, found_kinds = _read_in_chunks(_attribute_reader(step), values)
        except AttributeError:
            is_float32.clear()
        if is_float32 == {False}:
            return found, found_kinds
        if is_float32 == {True}:
            return list(paced(np.array(found, np.float32))), {np.float32}
    getters = {kind: getter(models, kind, step) for kind in kinds}
    children: dict[int, Any] = {}  # By holder, since a step may run a codec.
    found = []
    for value in paced(values):
        if id(value) not in children:
            children[id(value)] = getters[type(value)](value)
        found.append(children[id(value)])
    return found, set(map(type, paced(found)))


_Reader = Callable[[Iterable[Any], list[Any], set[type]], None]


def _read_in_chunks(reader: _Reader, objects: list[Any] | _Picked) -> Found:
    """Unlike `paced`, this copies no chunk, which would fetch each object from memory once more."""
    values: list[Any] = []
    kinds: set[type] = set()
    rest, left = iter(objects), len(objects)
    while (left := left - _ROWS_AT_ONCE) > 0:
        reader(islice(rest, _ROWS_AT_ONCE), values, kinds)
        yield_to_game()
    reader(rest, values, kinds)
    return values, kinds


def _read_attribute(objects: Iterable[Any], values: list[Any], kinds: set[type]) -> None:
    last = None
    for each in objects:
        value = each.ATTRIBUTE
        if type(value) is not last:
            kinds.add(last := type(value))
        values.append(value)


@lru_cache(maxsize=256)
def _attribute_reader(name: str) -> _Reader:
    """`_read_attribute` for one name.

    The interpreter specialises `each.name`, which makes it twice as fast as `attrgetter`. Only an entry of
    the function's table of names is swapped, so the name is never treated as code.
    """
    code = _read_attribute.__code__
    names = tuple(name if each == "ATTRIBUTE" else each for each in code.co_names)
    return FunctionType(code.replace(co_names=names), globals())


def _as_array(values: list[Any], kinds: set[type]) -> NDArray[Any] | None:
    """The values as an array, if they are numbers and it holds every one exactly."""
    if not (kinds <= {int, float} or kinds == {bool}):
        is_numpy = len(kinds) == 1 and kinds <= _NUMPY_NUMBERS
        return np.fromiter(paced(values), type(values[0]), len(values)) if is_numpy else None
    yield_to_game()
    code = "d" if float in kinds else "q" if int in kinds else "?"
    try:
        # Twice as fast as np.fromiter.
        array: NDArray[Any] = np.frombuffer(struct.pack(f"{len(values)}{code}", *values), code)
    except (struct.error, OverflowError):
        return None
    return None if len(kinds) > 1 and (np.abs(array) >= LARGEST_EXACT_INT).any() else array
