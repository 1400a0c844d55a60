"""What a game holds in place of packed data: a *view* of one entity's fields, or a table's *column*."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from tecs.errors import MissingComponentError, suggest
from tecs.fields import per_class
from tecs.packed import PackedField, packed_fields
from tecs.storage.index import NOWHERE, SLOT_MASK, Index, unknown_entity


class PackedView:
    """Marks the view classes. A view holds an id and no row, so it follows its entity when rows move."""

    __slots__ = ()


@per_class
def view_maker(kind: type) -> Callable[[Index, int], Any]:
    """Return the function that makes views of a packed class. They inherit its methods."""
    fields = {field.name: field for field in packed_fields(kind)}

    def write(view: Any, name: str, value: Any) -> None:
        field = fields.get(name)
        if field is None:
            if not hasattr(getattr(kind, name, None), "__set__"):
                raise AttributeError(f"{kind.__name__} has no field {name!r}.{suggest(name, fields)}")
            return object.__setattr__(view, name, value)
        index, entity = view._binding
        column = index.place_of(entity).cells.get(field)
        if column is None:
            _gone(index, entity, kind)
        column[index.rows[entity & SLOT_MASK]] = value if type(value) is field.ready else field.scalar(value)
        return None

    def detach(view: Any, protocol: int) -> tuple[Any, ...]:
        return _detached, (kind, {name: getattr(view, name) for name in fields})

    namespace = {
        "__slots__": ("_binding",),
        "__module__": kind.__module__,
        "__new__": lambda cls, *args, **values: kind(*args, **values),  # For a method's `type(self)(...)`.
        "__setattr__": write,
        "__reduce_ex__": detach,  # copy.copy(view) gives plain values.
        "__class__": property(lambda view: kind),  # Makes ==, repr and dataclasses.replace work.
        **{name: property(_reader(kind, field)) for name, field in fields.items()},
    }
    view_class: Any = type(kind)(kind.__name__, (kind, PackedView), namespace, _view=True)
    new, bind = object.__new__, view_class._binding.__set__

    def make(index: Index, entity: int) -> Any:
        view = new(view_class)
        bind(view, (index, entity))
        return view

    return make


def _detached(kind: type, values: dict[str, Any]) -> Any:
    instance: Any = object.__new__(kind)
    for name, value in values.items():
        object.__setattr__(instance, name, value)
    return instance


def _reader(kind: type, field: PackedField) -> Callable[[Any], Any]:
    def read(view: Any) -> Any:
        index, entity = view._binding
        slot = entity & SLOT_MASK
        # Index.place_of, inlined: a call would cost a third of the read.
        if slot < index.used and index.ids[slot] == entity:
            column = index.places[index.homes[slot]].cells.get(field)
            if column is not None:
                return column[index.rows[slot]]
        _gone(index, entity, kind)

    return read


def _gone(index: Index, entity: int, kind: type) -> NoReturn:
    if index.place_of(entity) is NOWHERE:
        raise unknown_entity(entity)
    raise MissingComponentError(f"entity {entity} no longer has {kind.__name__}.")


class PackedColumn:
    """One table's share of a packed component: an attribute per field, each a writable array."""

    __slots__ = ("__dict__", "__kind", "__size")  # Mangled, so that no field's name collides with them.
    __kind: type
    __size: int

    def __init__(self, kind: type, size: int, arrays: dict[str, NDArray[Any]]) -> None:
        object.__setattr__(self, "_PackedColumn__kind", kind)
        object.__setattr__(self, "_PackedColumn__size", size)
        vars(self).update(arrays)

    def __setattr__(self, name: str, value: Any) -> None:
        array = self.__dict__.get(name)
        if array is None:
            raise AttributeError(f"{self.__kind.__name__} has no field {name!r}.{suggest(name, vars(self))}")
        # `pos.x += v` assigns the array to itself; `pos.x = v` must write into it, not rebind it.
        if value is array:
            return
        if not (type(value) is np.ndarray and value.dtype == array.dtype and value.shape == array.shape):
            value = next(field for field in packed_fields(self.__kind) if field.name == name).array(value, self.__size)
        array[:] = value

    def __len__(self) -> int:
        return self.__size

    def __repr__(self) -> str:
        return f"<column of {self.__size} {self.__kind.__name__}: {', '.join(vars(self))}>"
