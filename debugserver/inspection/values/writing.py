"""Writing through a path.

Of the objects that a path passes through, a write changes the innermost that can change in place. Those within it
that cannot, such as a tuple or a frozen dataclass, are replaced by copies.
"""

import copy
from typing import Any, NamedTuple, cast

import numpy as np

from debugserver.inspection.values.foreign import type_name
from debugserver.inspection.values.hints import field_hint, is_reference, item_hint, sole
from debugserver.inspection.values.keys import MAX_ITEMS, entries, find_key
from debugserver.inspection.values.steps import INDEXED, child, descend, members, opened
from debugserver.protocol.errors import CommandError, failure
from debugserver.protocol.paths import Path, Step, no_such_step
from tecs.introspect import MISSING, Kind, Models, Untyped, fields_of, is_frozen


class Stored(NamedTuple):
    """What a write did: `depth` steps along the path, `new` took the place of `old`. At depth 0 that is still to do."""

    depth: int
    old: Any
    new: Any


class _Link(NamedTuple):
    holder: Any
    depth: int
    is_encoded: bool
    """The holder is part of an encoded form, which may share its lists with the object."""


class PathWriter:
    def __init__(self, models: Models, root: object, path: Path) -> None:
        """Refuses a path that leads nowhere. It stops early at a reference, and leaves the `rest`."""
        self._models = models
        self._root = root
        self._links: list[_Link] = []
        self.rest: tuple[Step, ...] = ()
        value, hint, is_encoded = root, type(root), False
        for depth, step in enumerate(path.steps):
            if is_reference(hint) and isinstance(step, str):
                path, self.rest = Path(path.name, path.steps[:depth]), path.steps[depth:]
                break
            if (found := child(models, value, step)) is MISSING:
                raise _no_such_step(models, Path(path.name, path.steps[:depth]), value, step)
            while (model := models.of(type(value))).kind is Kind.CODED:
                self._links.append(_Link(value, depth, is_encoded))
                value, hint, is_encoded = model.encode(value), Any, True
            self._links.append(_Link(value, depth, is_encoded))
            value, hint = found, self._hint_of(self._links[-1], hint, step)
        self.path = path
        self.hint: Any = hint
        # A row of an array, or an item with named fields, is only a window on it.
        holder: Any = self._links[-1].holder if self._links else None
        is_window = models.of(type(holder)).kind is Kind.ARRAY and holder.dtype != object
        self.value: Any = cast(Any, value).copy() if is_window else value
        """What the path leads to now."""

    def write(self, new: Any) -> Stored:
        """Every check comes before the one change, so a write that is refused changes nothing."""
        old, depth = self.value, len(self.path.steps)
        for link in reversed(self._links):
            where = Path(self.path.name, self.path.steps[: link.depth + 1])
            try:
                holder = self._with(link, where, new)
            except CommandError:
                raise
            except Exception as error:
                raise failure("bad_value", f"{where} did not take the value", error) from None
            # A property may have handed out a copy, which has to be given back.
            if holder is link.holder and _is_same(descend(self._models, self._root, where.steps[:-1]), holder):
                return Stored(depth, old, new)
            old, new, depth = link.holder, holder, link.depth
        return Stored(0, old, new)

    def _hint_of(self, link: _Link, hint: Any, step: Step) -> Any:
        model = self._models.of(type(link.holder))
        if model.kind is Kind.RECORD:
            return field_hint(model, str(step))
        if model.kind is Kind.ARRAY and link.holder.dtype != object:
            return link.holder.dtype.type if link.holder.ndim == 1 else np.ndarray
        return Untyped if link.is_encoded else item_hint(sole(hint), step)

    def _with(self, link: _Link, where: Path, new: Any) -> Any:
        """The holder with a new part: itself, or its replacement."""
        holder, step = link.holder, where.steps[-1]
        model = self._models.of(type(holder))
        if model.kind is Kind.CODED and model.codec:
            return model.codec.decode(new)
        if model.kind is Kind.RECORD and model.is_frozen(str(step)):
            return _replaced(holder, where, new)
        if model.kind is Kind.ARRAY and holder.dtype.kind == "U" and np.asarray(new).itemsize > holder.itemsize:
            raise ValueError(f"its items are {holder.dtype}")
        key = find_key(self._models, holder, step) if model.kind is Kind.MAPPING else step
        return model.set(copy.copy(holder) if link.is_encoded else holder, key, new)


def _is_same(found: Any, holder: Any) -> bool:
    return found is holder or (type(found) is type(holder) is np.ndarray and np.may_share_memory(found, holder))


def _replaced(record: Any, where: Path, new: Any) -> Any:
    """As `dataclasses.replace` does it, for attrs classes, Structs and named tuples too."""
    cls, name = type(record), where.steps[-1]
    fields = {field.name: field.init for field in fields_of(cls) or () if field.init}
    if not is_frozen(cls) or name not in fields:
        raise CommandError("bad_value", f"{where} is frozen: it can only be read.")
    return cls(**{parameter: new if field == name else getattr(record, field) for field, parameter in fields.items()})


def _no_such_step(models: Models, here: Path, holder: Any, step: Step) -> CommandError:
    model = models.of(type(holder))
    fields = entries(models, holder, MAX_ITEMS) if model.kind is Kind.MAPPING else members(models, holder)
    holds = "None" if holder is None else f"of type {type_name(holder)}"
    if model.kind in INDEXED and opened(models, holder) is holder:
        holds += f" and length {model.length(holder)}"
    return no_such_step("bad_value", here, step, fields, holds)
