"""New entities on their way to a table.

A *shape* is one way to call `spawn`: the kinds in argument order, and the state tag to add. A *nursery*
holds the entities of one shape until the barrier.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tecs.builtins import EntityKey
from tecs.components import Tag, TagType, kind_of
from tecs.errors import ComponentError
from tecs.packed import Packed, packed_fields
from tecs.storage.archetype import ID, Archetype, Archetypes, Columns, Key
from tecs.storage.index import Index


class Shape:
    __slots__ = ("archetype", "key_position", "keys", "packed", "plain")

    def __init__(self, kinds: list[type], archetype: Archetype) -> None:
        self.archetype = archetype
        self.packed = [packed_fields(kind) for kind in kinds]
        self.keys: list[Key] = []
        """What each value of a row in the nursery is."""
        for kind, fields in zip(kinds, self.packed, strict=True):
            self.keys += fields or [kind]
        self.key_position = kinds.index(EntityKey) if EntityKey in kinds else None
        self.plain = not archetype.fields and self.key_position is None
        """Whether the arguments can be stored as they are, with nothing to check."""

    def flatten(self, components: Sequence[Any]) -> list[Any]:
        """One row: packed components become their checked values, so the barrier cannot fail on them."""
        row = []
        for component, fields in zip(components, self.packed, strict=True):
            if not fields:
                row.append(component)
            for field in fields:
                value = getattr(component, field.name)
                row.append(value if type(value) is field.ready else field.scalar(value))
        return row


def archetype_for(archetypes: Archetypes, kinds: list[type], state_tag: type | None) -> Archetype:
    for kind in kinds:
        if kinds.count(kind) > 1 and not issubclass(kind, Tag):
            raise ComponentError(f"{kind.__name__} is given twice, but an entity has one component of a type.")
    return archetypes.of(kinds if state_tag is None else [*kinds, state_tag])


def learn_shape(
    shapes: dict[Any, Any], archetypes: Archetypes, state_tag: type | None, components: Sequence[Any]
) -> Shape:
    """Add a shape to the nested dicts that `spawn` walks: state tag, each argument's type, then None."""
    kinds = [kind_of(component) for component in components]
    shape = Shape(kinds, archetype_for(archetypes, kinds, state_tag))
    node = shapes.setdefault(state_tag, {})
    for component in components:
        node = node.setdefault(component if type(component) is TagType else type(component), {})
    node[None] = shape
    return shape


class Nursery:
    """Rows lie end to end in one list, so that a spawn is one `extend` and keeps no container alive."""

    def __init__(self, index: Index, shape: Shape) -> None:
        self.shape = shape
        self.archetype = shape.archetype
        self.number = index.open(self)
        self.ids: list[int] = []
        self.values: list[Any] = []

    @cached_property
    def cells(self) -> Columns:
        keys = self.shape.keys
        stored: list[Key] = [*self.archetype.objects, *self.archetype.fields]
        return {key: _Strided(self.values, keys.index(key), len(keys)) for key in stored}

    def columns(self) -> Columns:
        keys = self.shape.keys
        columns: Columns = {ID: self.ids}
        for offset, key in enumerate(keys):
            columns[key] = self.values[offset :: len(keys)]
        return columns


class _Strided:
    """One column of a nursery."""

    def __init__(self, values: list[Any], offset: int, width: int) -> None:
        self._values, self._offset, self._width = values, offset, width

    def __getitem__(self, row: int) -> Any:
        return self._values[row * self._width + self._offset]

    def __setitem__(self, row: int, value: Any) -> None:
        self._values[row * self._width + self._offset] = value


def bulk_columns(count: int, components: Sequence[Any]) -> tuple[list[type], Columns]:
    """Check the arguments of `spawn_many`, and copy them into columns."""
    kinds: list[type] = []
    columns: Columns = {}
    for given in components:
        if not isinstance(given, list | tuple) or hasattr(given, "_fields"):
            kind = kind_of(given)
            if not issubclass(kind, Tag | Packed):
                raise ComponentError(
                    f"spawn_many needs a list of {count} {kind.__name__} instances, one for each entity."
                )
            columns.update({f: f.array(getattr(given, f.name), count) for f in packed_fields(kind)})
        elif len(given) != count:
            what = f"{kind_of(given[0]).__name__} instances" if given else "components"
            raise ComponentError(f"spawn_many got a list of {len(given)} {what} for {count} entities.")
        elif given:
            kind = _only_kind(given)
            columns[kind] = list(given)
            columns.update({f: f.array([getattr(c, f.name) for c in given], count) for f in packed_fields(kind)})
        else:
            continue
        kinds.append(kind)
    return kinds, columns


def _only_kind(components: Sequence[Any]) -> type:
    types = set(map(type, components))
    kinds = {kind_of(components[0])} if len(types) == 1 and TagType not in types else set(map(kind_of, components))
    if len(kinds) > 1:
        names = ", ".join(sorted(kind.__name__ for kind in kinds))
        raise ComponentError(f"a list for spawn_many holds one type of component, but this one has {names}.")
    return kinds.pop()
