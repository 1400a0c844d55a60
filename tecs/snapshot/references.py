"""What a checkpoint keeps by reference: its size, what it held at the time, and what no restore will rewind."""

import contextlib
import gc
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from sys import getsizeof
from types import CellType, FunctionType
from typing import Any, NamedTuple

from tecs.snapshot.origins import contents_of
from tecs.values import MISSING, PLAIN_TYPES, Kind, Model, Models
from tecs.values.attributes import attributes_of, has_dict, key_name, own_dict
from tecs.values.known import known
from tecs.values.model import Copying

# How far into what is kept by reference the search for assets goes. Beyond that is the rest of the program.
_SEARCH_DEPTH = 5
_SEARCH_WIDTH = 2_000
_SMALL = 256


class PutBack(NamedTuple):
    """An object that stays by reference, with copies of its fields and links."""

    value: Any
    fields: dict[str, Any]
    links: Any


class SavedReferences:
    def __init__(self) -> None:
        self.objects: dict[int, Any] = {}
        """By id, those that are not constants. A restore keeps them by reference too."""
        self.in_bulk: list[Sequence[Any]] = []
        """Columns of assets, functions or transient components."""
        self.lost: set[int] = set()
        """The ids of those that can change, and will not be changed back."""
        self.put_back: list[PutBack] = []
        self.noted: defaultdict[type, dict[int, Any]] = defaultdict(dict)
        """By class and id, the fields that each had, or its encoded form."""

    @property
    def nbytes(self) -> int:
        notes = [note for notes in self.noted.values() for note in notes.values()]
        return getsizeof(self.objects) + sum(map(getsizeof, notes))

    def sizes(self, models: Models) -> dict[int, int]:
        """By id, the bytes of each asset, array or other large object that these keep alive."""
        if not (self.objects or self.in_bulk):
            return {}
        level = [*self.objects.values(), *(each for column in self.in_bulk for each in column)]
        self.in_bulk = []
        sizes: dict[int, int] = {}
        width = _SEARCH_WIDTH + 8 * len(level)
        for _ in range(_SEARCH_DEPTH):
            if not (kinds := set(map(type, level)) - PLAIN_TYPES):
                break
            for kind in kinds:
                if measure := _measure(models.of(kind)):
                    found = {id(each): each for each in level if type(each) is kind}
                    sizes |= {key: size for key, each in found.items() if (size := measure(each)) > _SMALL}
            entered = {kind for kind in kinds if _is_searched(models, kind)}
            cells = [
                part
                for each in (level if FunctionType in kinds else ())
                if type(each) is FunctionType
                for part in (each.__closure__, each.__defaults__)
            ]
            holders = level if entered == kinds else [each for each in level if type(each) in entered]
            level = [*gc.get_referents(*holders)[:width], *cells] if entered else cells
        return sizes

    def paths(self, models: Models, roots: Iterable[tuple[str, Any]]) -> list[str]:
        """The paths of the lost objects, from named copies. A path ends at the first container on the way."""
        paths: set[str] = set()
        seen: set[int] = set()
        pending = deque((path, False, value) for path, value in roots)
        put_back = {id(each.value): each.fields for each in self.put_back}
        while pending:
            path, has_ended, value = pending.popleft()
            if id(value) in self.lost:
                paths.add(path)
            elif id(value) not in seen and (models.of(type(value)).is_copied or id(value) in put_back):
                seen.add(id(value))
                if id(value) in put_back or id(value) not in self.objects:
                    for name, part in put_back.get(id(value), {}).items() or _named_parts(models, value):
                        ends = has_ended or not name
                        if type(part) not in PLAIN_TYPES:
                            pending.append((path if ends else f"{path}.{name}", ends, part))
        return sorted(paths)


def _named_parts(models: Models, value: Any) -> Iterator[tuple[str, Any]]:
    """Items have no name."""
    model = models.of(type(value))
    if model.kind is Kind.OPAQUE:  # What an iterator or a callback holds is in no attribute.
        yield from (("", part) for part in gc.get_referents(value))
        return
    yield from ((key_name(key), part) for key, part in attributes_of(value).items())
    if model.base is tuple and model.kind is Kind.RECORD:
        yield from zip(model.positions, contents_of(models, value), strict=True)
    else:
        yield from (("", part) for part in contents_of(models, value))


def _measure(model: Model) -> Callable[[Any], int] | None:
    is_native = model.kind is Kind.OPAQUE and model.copying in (Copying.REFERENCE, Copying.NATIVE)
    return model.size if model.measure else getsizeof if is_native or model.cls is bytes else None


def _is_searched(models: Models, kind: type) -> bool:
    model = models.of(kind)
    return kind is CellType or model.copying not in (Copying.CONSTANT, Copying.ASSET, Copying.WEAK)


def put_back(models: Models, saved: Sequence[PutBack]) -> None:
    """Write their fields back into objects. Linking may reset a field, and a shape is found by where it was linked."""
    _relink(saved)
    for value, fields, _ in saved:
        model = models.of(type(value))
        for name in model.fields(value).keys() - fields.keys() if has_dict(type(value)) else ():
            own_dict(value).pop(name, None)
        for name, part in fields.items():
            if not model.is_frozen(name) and not _is_same(model.get(value, name), part):
                with contextlib.suppress(Exception):  # The game has deleted it from its library.
                    model.set(value, name, part)
    _relink(saved)


def _relink(saved: Sequence[PutBack]) -> None:
    for value, _, links in saved:
        known(type(value)).relink(value, links)


def _is_same(now: Any, then: Any) -> bool:
    return now is then or (now is not MISSING and type(now) is type(then) in PLAIN_TYPES and now == then)
