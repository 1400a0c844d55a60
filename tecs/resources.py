"""Resources: the world's single objects, such as a score or a window, found by their type."""

from collections.abc import Iterator
from typing import Any, TypeVar

from tecs.errors import ArgumentError, UnknownResourceError, namesake, suggest

T = TypeVar("T")


class Resources:
    """One object per exact type."""

    def __init__(self) -> None:
        self._objects: dict[type, Any] = {}
        # Whether each type ever added persists. A save may bring back one that has since been removed.
        self._persists: dict[type, bool] = {}

    def add(self, resource: T, persist: bool = True) -> T:
        """Add or replace the resource of this type. Saves and checkpoints skip it if `persist` is false."""
        if isinstance(resource, type):
            raise ArgumentError(f"{resource.__name__} is a class. Add an instance: {resource.__name__}(...).")
        self._objects[type(resource)] = resource
        self._persists[type(resource)] = persist
        return resource

    def get(self, kind: type[T]) -> T | None:
        return self._objects.get(kind)

    def remove(self, kind: type) -> None:
        """Remove the resource of this type, if there is one."""
        self._objects.pop(kind, None)

    def persists(self, kind: type) -> bool:
        """Whether saves and checkpoints hold the resource of this type."""
        return self._persists.get(kind, True)

    def __getitem__(self, kind: type[T]) -> T:
        try:
            resource: T = self._objects[kind]
        except KeyError:
            name = getattr(kind, "__name__", repr(kind))
            near = namesake(kind, self._objects) or suggest(name, (other.__name__ for other in self._objects))
            raise UnknownResourceError(
                f"no resource of type {name}.{near} Add one with world.resources.add(...)."
            ) from None
        return resource

    def __contains__(self, kind: object) -> bool:
        return kind in self._objects

    def __iter__(self) -> Iterator[type]:
        """The resources' types, in the order in which they were added."""
        return iter(list(self._objects))

    def __len__(self) -> int:
        return len(self._objects)
